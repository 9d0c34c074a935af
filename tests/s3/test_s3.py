import http.server
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

ROWS = 1_000_000
WIDE = "parquet.`s3a://lake/wide.parquet`"
READY = "SELECT length(value) FROM text.`s3://lake/ready`"


def names(store, folder):
    found = store.get_file_info(fs.FileSelector(folder, recursive=True, allow_not_found=True))
    return sorted(entry.path.removeprefix(folder + "/") for entry in found if entry.is_file)


@pytest.fixture(scope="module")
def wide(store):
    random = np.random.default_rng(1)
    columns = {f"c{i}": random.integers(0, 2**40, ROWS) for i in range(4)}
    table = pa.table({"id": np.arange(ROWS), "key": random.integers(0, 9, ROWS), **columns})
    pq.write_table(table, "lake/wide.parquet", filesystem=store, row_group_size=40_000)
    return table


@pytest.mark.parametrize("condition", ["id BETWEEN 500000 AND 500009", "key * 2 = 7 OR key = 99"])
def test_a_selective_query_fetches_little(sql, proxy, store, wide, condition):
    rows = sql(f"SELECT * FROM {WIDE} WHERE {condition}")
    expected = wide.slice(500_000, 10 if "id" in condition else 0)
    assert rows == [tuple(row.values()) for row in expected.to_pylist()]
    share = sum(size for *_, size in proxy.requests) / store.get_file_info("lake/wide.parquet").size
    print(f"fetched {share:.1%} in {len(proxy.requests)} requests")
    assert 0 < share < 0.1


def test_a_whole_scan_takes_about_one_request_for_each_row_group(sql, proxy, wide):
    sums = ", ".join(f"sum({name})" for name in wide.column_names)
    assert sql(f"SELECT {sums} FROM {WIDE}") == [tuple(c.to_numpy().sum() for c in wide.columns)]
    assert len(proxy.requests) < 25 + 8  # for 150 column chunks


def test_odd_names_partitions_and_globs(sql, store):
    rows = "SELECT id, element_at(array('a b+c', 'é&<x>/%', NULL), int(id) + 1) p FROM range(3)"
    sql(f"CREATE TABLE t USING parquet PARTITIONED BY (p) LOCATION 's3a://lake/odd =+' AS {rows}")
    folders = [name.split("/")[0] for name in names(store, "lake/odd =+")]
    assert folders == ["_SUCCESS", "p=__HIVE_DEFAULT_PARTITION__", "p=a b+c", "p=é&<x>%2F%25"]
    read = "SELECT id, ifnull(p, '-') FROM parquet.`s3://lake/odd =+` ORDER BY id"
    assert sql(read) == [(0, "a b+c"), (1, "é&<x>/%"), (2, "-")]
    assert sql("SELECT id FROM parquet.`s3://lake/odd*/p={a,b}*/*.parquet`") == [(0,)]
    assert "PATH_NOT_FOUND" in sql("SELECT * FROM parquet.`s3://lake/odd`", fails=True)
    assert "NoSuchBucket" in sql("SELECT * FROM parquet.`s3://absent/x`", fails=True)


def test_listing_and_removing_go_past_one_page(sql, store):
    def put(number):
        with store.open_output_stream(f"lake/many/{number}.txt") as file:
            file.write(b"%d\n" % number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, range(1010)))
    assert sql("SELECT sum(int(value)) FROM text.`s3://lake/many`") == [(sum(range(1010)),)]
    sql("INSERT OVERWRITE DIRECTORY 's3://lake/many' USING text SELECT 'x'")
    assert len(names(store, "lake/many")) == 2


def test_a_large_file_goes_up_in_parts(sql, proxy, store, keys):
    rows = "SELECT id, xxhash64(id) h FROM range(0, 1200000, 1, 1)"
    write = f"INSERT OVERWRITE DIRECTORY 's3://lake/large' USING parquet {rows}"
    sql(write, {**keys, "spark.hadoop.fs.s3a.multipart.size": "5M"})
    assert any("partNumber=3" in path for _, path, _ in proxy.requests)
    assert pq.read_table("lake/large", filesystem=store)["id"].to_pylist() == list(range(1200000))
    sql("INSERT OVERWRITE DIRECTORY 's3://lake/lines' USING json SELECT id FROM range(900000)")
    total = "SELECT sum(id) FROM json.`s3://lake/lines`"
    assert sql(total) == [(sum(range(900000)),)]


def test_modes_and_failed_writes(sql, proxy, store):
    table = (
        "CREATE TABLE t (n BIGINT, p INT) USING parquet PARTITIONED BY (p) LOCATION 's3://lake/t';"
    )
    dynamic = "INSERT OVERWRITE t WITH ('partitionOverwriteMode' = 'dynamic') VALUES (5, 1);"
    read = "SELECT * FROM parquet.`s3://lake/t` ORDER BY n"
    fill = "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT INTO t VALUES (4, 2);"
    empty = "INSERT OVERWRITE t PARTITION (p = 3) SELECT 1 WHERE false;"
    assert sql(table + fill + dynamic + empty + read) == [(2, 2), (4, 2), (5, 1)]
    replace = "INSERT OVERWRITE DIRECTORY 's3://lake/t' USING parquet "
    before = names(store, "lake/t")
    failing = "SELECT 1 div (399999 - id) n FROM range(0, 400000, 1, 4)"
    for _ in range(5):  # on a busy machine, the error may come before any upload has begun
        proxy.requests.clear()
        assert "DIVIDE_BY_ZERO" in sql(replace + failing, fails=True)
        begun = [path for _, path, _ in proxy.requests if path.endswith("?uploads=")]
        aborted = [path for method, path, _ in proxy.requests if method == "DELETE"]
        assert names(store, "lake/t") == before and len(aborted) == len(begun)
        if begun:
            break
    assert begun
    itself = "SELECT sum(n) n FROM parquet.`s3://lake/t`;"
    assert sql(replace + itself + read) == [(11,)]


def test_a_busy_server_is_asked_again(sql, proxy, keys):
    proxy.refuses = lambda method, path: len(proxy.requests) % 3 < 2
    assert sql(READY) == [(3000,)]
    proxy.refuses = lambda method, path: "/ready" in path and method == "GET"
    lenient = {**keys, "spark.sql.files.ignoreCorruptFiles": True, "fs.s3a.attempts.maximum": 2}
    assert "status 503" in sql(READY, lenient, fails=True)


def test_credentials_come_from_settings_variables_and_files(sql, keys, tmp_path):
    access, secret = keys.values()
    assert "No credentials" in sql(READY, {}, fails=True)
    wrong = {**keys, "fs.s3a.secret.key": secret + "!"}
    assert "SignatureDoesNotMatch" in sql(READY, wrong, fails=True)
    assert sql(READY, {**wrong, "fs.s3a.bucket.lake.secret.key": secret}) == [(3000,)]
    variables = {"AWS_ACCESS_KEY_ID": access, "AWS_SECRET_ACCESS_KEY": secret}
    assert sql(READY, {}, variables) == [(3000,)]
    (tmp_path / ".aws").mkdir()
    profile = f"[work]\naws_access_key_id = {access}\r\naws_secret_access_key={secret}\n"
    (tmp_path / ".aws/credentials").write_text(profile + "[default]\naws_access_key_id = x\n")
    assert sql(READY, {}, {"AWS_PROFILE": "work"}) == [(3000,)]
    assert "both" in sql(READY, {}, fails=True)


def test_the_metadata_service_is_asked_only_on_request(sql, keys, serve):
    access, secret = keys.values()
    answers = {
        "/latest/api/token": "proof",
        "/latest/meta-data/iam/security-credentials/": "reader",
        "/latest/meta-data/iam/security-credentials/reader": json.dumps(
            {"AccessKeyId": access, "SecretAccessKey": secret}
        ),
    }

    class Mock(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.server.requests.append(self.headers["X-aws-ec2-metadata-token"])
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + answers[self.path].encode())

        do_GET = do_PUT = answer

    with serve(Mock) as mock:
        variables = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": mock.url}
        assert "No credentials" in sql(READY, {}, variables, fails=True)
        assert mock.requests == []
        assert sql(READY, {"firesteel.s3.instanceMetadata.enabled": True}, variables) == [(3000,)]
        assert mock.requests == [None, "proof", "proof"]


def test_no_secret_is_shown(sql, keys):
    """The fixture looks for the secret in all that is printed."""
    loud = {**keys, "firesteel.log.level": "debug"}
    shown = sql(
        f"SET; SET fs.s3a.session.token = s3cr3t; RESET fs.s3a.session.token; EXPLAIN {READY}", loud
    )
    assert ("fs.s3a.secret.key", "*********(redacted)") in shown
    assert "cannot hold credentials" in sql(
        "SELECT * FROM text.`s3a://me:s3cr3t@lake/x`", fails=True
    )


def test_the_tasks_of_a_cluster_read_shuffle_and_write(sql, proxy, store, keys, wide):
    settings = keys | {
        "firesteel.cluster.inProcessWorkers": "3",
        "firesteel.cluster.always": "true",
        "firesteel.shuffle.dir": "s3://lake/shuffle",
    }
    rows = f"SELECT /*+ REPARTITION(4, key) */ id, key FROM {WIDE} WHERE id % 10 = 0"
    sql(f"INSERT OVERWRITE DIRECTORY 's3://lake/staged' USING parquet {rows}", settings)
    written = pq.read_table("lake/staged", filesystem=store)["id"].to_pylist()
    assert sorted(written) == list(range(0, ROWS, 10))
    assert any(method == "GET" and "/shuffle/" in path for method, path, _ in proxy.requests)
    assert names(store, "lake/shuffle") == []
