from concurrent.futures import ThreadPoolExecutor


def test_each_kind_of_command(sql):
    table = "delta.`s3://lake/delta/changed`"
    sql(
        f"CREATE TABLE {table} USING delta PARTITIONED BY (p) "
        "TBLPROPERTIES (delta.enableDeletionVectors = true, delta.checkpointInterval = 2, "
        "delta.deletedFileRetentionDuration = '0 days') "
        "AS SELECT id, concat('a b', id % 2) AS p FROM range(6);"
        f"DELETE FROM {table} WHERE id = 0; UPDATE {table} SET id = 9 WHERE id = 1;"
        f"OPTIMIZE {table}; VACUUM {table}"
    )
    assert sql(f"SELECT id FROM {table} ORDER BY id") == [(2,), (3,), (4,), (5,), (9,)]


def test_writers_that_race_for_a_version_each_get_their_own(sql):
    table = "delta.`s3://lake/delta/raced`"
    sql(f"CREATE TABLE {table} (id INT) USING delta")
    scripts = [f"INSERT INTO {table} VALUES ({writer});" * 5 for writer in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sql, scripts))
    assert sql(f"SELECT id, count(*) FROM {table} GROUP BY id ORDER BY id") == [
        (writer, 5) for writer in range(4)
    ]
