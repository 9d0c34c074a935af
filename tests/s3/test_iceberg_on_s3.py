import iceberg_server

KEY = "spark.sql.catalog.lake"
CHANGES = """
CREATE TABLE lake.db.t PARTITIONED BY (bucket(2, id)) AS SELECT * FROM range(4);
INSERT INTO lake.db.t VALUES (9);
DELETE FROM lake.db.t WHERE id < 2;
CREATE TEMP VIEW v AS SELECT sum(id) FROM lake.db.t;
SELECT * FROM v
"""


def catalog(**options):
    named = {f"{KEY}.{key}": value for key, value in options.items()}
    return {KEY: "org.apache.iceberg.spark.SparkCatalog", **named}


def test_a_hadoop_catalog(sql, keys):
    settings = keys | catalog(type="hadoop", warehouse="s3a://lake/iceberg")
    assert sql(CHANGES, settings) == [(14,)]
    assert sql("SHOW TABLES IN lake.db", settings) == [("db", "t", False)]
    sql("DROP TABLE lake.db.t", settings)
    assert "TABLE_OR_VIEW_NOT_FOUND" in sql("TABLE lake.db.t", settings, fails=True)


def test_credentials_that_a_rest_catalog_hands_out(sql, keys):
    names = {"s3.access-key-id": "fs.s3a.access.key", "s3.secret-access-key": "fs.s3a.secret.key"}
    granted = {name: keys[key] for name, key in names.items()}
    with iceberg_server.serve("s3://lake/rest") as server:
        server.namespaces["db",] = {}
        server.with_each_table = {
            "storage-credentials": [{"prefix": "s3://lake", "config": granted}]
        }
        settings = catalog(type="rest", uri=server.url)
        assert sql(CHANGES, settings) == [(14,)]
        sql("TABLE lake.db.t; SELECT * FROM text.`s3://lake/ready`", settings, fails=True)
