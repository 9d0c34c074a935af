"""format("jdbc") on a real PostgreSQL server."""

import datetime
from decimal import Decimal

import pytest
from manual_pages import pages_needing
from manual_reader import run_page
from postgres_server import PASSWORD, start_postgres
from pyspark.errors import AnalysisException, PySparkException

SWITCHES = ("pushDownPredicate", "pushDownAggregate", "pushDownLimit", "pushDownTableSample")
OFF = dict.fromkeys(SWITCHES, "false")
IN_FOUR = {"partitionColumn": "id", "lowerBound": 100, "upperBound": 902, "numPartitions": 4}

# The names sort otherwise in English than by their bytes, and `loose` ignores letter case.
TABLES = r"""
CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE sales AS SELECT
    i AS id,
    (ARRAY['apple', 'Banana', 'é''x\', 'APPLE', '50%', NULL])[i % 6 + 1] COLLATE "en-x-icu" AS name,
    (ARRAY['a', 'A', 'b'])[i % 3 + 1] COLLATE loose AS tag,
    (ARRAY['a', 'ab'])[i % 2 + 1]::char(3) AS code,
    (i % 97 * 1.25)::numeric(9, 2) AS price,
    i / 3.0::numeric(40, 30) AS third,
    (ARRAY['NaN', '-0', '0', '1.5', '-Infinity', NULL])[i % 6 + 1]::float8 AS score,
    i % 2 = 0 AS even,
    date '2024-01-01' + i % 40 AS day,
    timestamp '2024-01-01' + i * interval '1 hour' AS moment
FROM generate_series(1, 1000) i;
"""


@pytest.fixture(scope="module")
def postgres():
    with start_postgres() as server:
        server.run(TABLES)
        yield server


def read(spark, postgres, table="sales", **options):
    options = {**postgres.options, **({"dbtable": table} if table else {}), **options}
    return spark.read.format("jdbc").options(**options).load()


def write(frame, postgres, table, mode="error", **options):
    frame.write.format("jdbc").options(**postgres.options, dbtable=table, **options).save(mode=mode)


def rows_of(spark, query):
    rows = [repr(tuple(row)) for row in spark.sql(query).collect()]
    return rows if "ORDER BY" in query else sorted(rows)


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("SELECT id, day FROM t", 'SELECT "id", "day" FROM sales)'),
        ("SELECT id FROM t WHERE id > 990 AND hash(id) > 0", 'WHERE ("id" > 990))'),
        ("SELECT id FROM t WHERE name > 'a'", """("name" COLLATE "C") > 'a'"""),
        (r"SELECT id FROM t WHERE name IN ('é\'x\\', 'apple')", r"E'é''x\\'"),
        ("SELECT id FROM t WHERE tag = 'a' OR name IS NULL", '"tag" COLLATE "C"'),
        ("SELECT id FROM t WHERE code = 'a' OR endswith(name, '%')", r"LIKE E'%\\%'"),
        ("SELECT id FROM t WHERE name LIKE '_pp%' AND even", "LIKE '_pp%'"),
        ("SELECT id FROM t WHERE score > 1 OR score <=> 0", "'1.0'::float8"),
        ("SELECT id FROM t WHERE score = double('NaN')", "FROM sales)"),
        ("SELECT id FROM t WHERE third = 0.333333333333333333", 'round("third", 18) ='),
        ("SELECT id FROM t WHERE day < '2024-01-03' AND moment > '2024-02-01'", "::timestamptz"),
        ("SELECT count(*), count(name), min(name), max(score), max(even) FROM t", "bool_or"),
        ("SELECT tag, sum(price), avg(price), avg(id), sum(id) FROM t GROUP BY tag", "GROUP BY 1"),
        ("SELECT score, count(DISTINCT tag) FROM t GROUP BY score", "GROUP BY 1"),
        ("SELECT sum(id) FILTER (WHERE even), count(*) FROM t WHERE id < 0", "FILTER (WHERE"),
        ("SELECT DISTINCT code, even FROM t", "GROUP BY 1, 2"),
        ("SELECT median(id) FROM t", 'SELECT "id" FROM sales)'),
        ("SELECT id FROM t ORDER BY name DESC, id LIMIT 3 OFFSET 2", "NULLS FIRST LIMIT 5"),
        ("SELECT name, max(id) m FROM t GROUP BY name ORDER BY m LIMIT 2", "GROUP BY 1"),
        ("SELECT 1 FROM t WHERE even LIMIT 4", "LIMIT 4"),
        ("SELECT count(*) FROM t TABLESAMPLE (100 PERCENT)", "TABLESAMPLE BERNOULLI (100.0)"),
    ],
)
def test_pushed_work_reaches_the_server_and_changes_no_row(spark, postgres, query, sent):
    read(spark, postgres, **OFF).createOrReplaceTempView("t")
    with postgres.copies() as unpushed:
        expected = rows_of(spark, query)
    assert expected and unpushed[0].endswith("FROM sales) TO STDOUT (FORMAT binary)")
    read(spark, postgres).createOrReplaceTempView("t")
    with postgres.copies() as pushed:
        assert rows_of(spark, query) == expected
    assert sent in pushed[0]
    if "GROUP" in query or "LIMIT" in query:
        read(spark, postgres, **IN_FOUR).createOrReplaceTempView("t")
        assert rows_of(spark, query) == expected


def test_a_sample_is_repeatable_and_a_split_is_whole(spark, postgres):
    sales = read(spark, postgres)
    sample = sales.sample(fraction=0.2, seed=7).select("id")
    with postgres.copies() as sent:
        rows = sample.collect()
    assert "BERNOULLI (20.0) REPEATABLE (7)" in sent[0]
    assert 140 < len(rows) < 260 and sample.collect() == rows
    parts = sales.select("id").randomSplit([1.0, 1.0], seed=1)
    assert sorted(row.id for part in parts for row in part.collect()) == list(range(1, 1001))


def test_plans_show_what_was_pushed_even_with_the_optimizer_off(spark, postgres):
    spark.conf.set("firesteel.optimizer.enabled", "false")
    frame = (
        read(spark, postgres).sample(fraction=0.5, seed=3).where("id > 5").groupBy("tag").count()
    )
    plan = frame.orderBy("tag").limit(2)._explain_string()
    for part in ("Sample: 50%", "Filters: [(id > 5)]", "Aggregates", "GroupBy", "TopN", "LIMIT 2"):
        assert part in plan
    assert PASSWORD not in plan


def test_partitions_are_sparks(spark, postgres):
    sales = read(spark, postgres, **IN_FOUR)
    sizes = sales.selectExpr("spark_partition_id() p").groupBy("p").count().orderBy("p").collect()
    assert [row[1] for row in sizes] == [300, 200, 200, 300]
    with postgres.copies() as sent:
        assert sales.agg({"id": "avg"}).first()[0] == 500.5
    assert len(sent) == 4 and all("sum(" in query for query in sent)
    by_day = {"partitionColumn": "day", "lowerBound": "2024-01-05", "upperBound": "2024-01-20"}
    assert read(spark, postgres, numPartitions=3, **by_day).count() == 1000
    chosen = spark.read.jdbc(
        postgres.url,
        "sales",
        predicates=["id < 3", "id = 9 OR id = 10"],
        properties=postgres.options,
    )
    assert [row.id for row in chosen.where("id <> 10").collect()] == [1, 2, 9]


def test_types_are_read_as_spark_reads_them(spark, postgres):
    cases = [
        ("int2", "-2", "smallint", "-2"),
        ("float4", "1.5", "float", "1.5"),
        ("numeric", "-12345.678", "decimal(38,18)", "-12345.678000000000000000"),
        ("numeric(5,-2)", "1200", "decimal(7,0)", "1200"),
        ("numeric(41,5)", "0.005", "decimal(38,2)", "0.01"),
        ("oid", "4000000000", "decimal(20,0)", "4000000000"),
        ("char(3)", "a", "string", "a  "),
        ("bytea", "ab", "binary", "ab"),
        ("bit(1)", "1", "boolean", "true"),
        ("bit(3)", "101", "binary", "101"),
        ("date", "1999-12-31", "date", "1999-12-31"),
        ("timestamptz", "2024-01-01 00:00:00.5+02", "timestamp", "2023-12-31 22:00:00.5"),
        ("timestamp", "infinity", "timestamp", "9999-12-31 23:59:59.999"),
        ("timestamptz", "-infinity", "timestamp", "0001-01-03 00:00:00"),
        ("time", "01:02:03.456789", "timestamp", "1970-01-01 01:02:03.456"),
        ("interval", "1 day", "string", "1 day"),
        ("jsonb", '{"a":1}', "string", '{"a": 1}'),
        ("inet", "127.0.0.1", "string", "127.0.0.1"),
        ("int4[]", "{1,NULL}", "array<int>", "[1, null]"),
        ("text[][]", "{{a,b},{c,d}}", "array<array<string>>", "[[a, b], [c, d]]"),
        ("numeric[]", "{}", "array<decimal(38,18)>", "[]"),
        ("time[]", "{01:00}", "array<timestamp>", "[1970-01-01 01:00:00]"),
        ("json[]", "{1}", "array<string>", "[1]"),
    ]
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(cases))
    values = ", ".join(f"'{case[1]}'" for case in cases)
    postgres.run(f"CREATE TABLE kinds ({columns}); INSERT INTO kinds VALUES ({values});")
    postgres.run("INSERT INTO kinds DEFAULT VALUES")
    kinds = read(spark, postgres, "kinds")
    assert [name for _, name in kinds.dtypes] == [case[2] for case in cases]
    full, empty = kinds.select([kinds[name].cast("string") for name in kinds.columns]).collect()
    assert list(full) == [case[3] for case in cases]
    assert set(empty) == {None}


def test_reading_options(spark, postgres):
    frame = read(
        spark,
        postgres,
        None,
        prepareQuery="WITH w AS (SELECT 2.7 AS n)",
        query="SELECT n, current_setting('my.word') AS word, timestamp '2024-01-01' AS t FROM w",
        sessionInitStatement="SET my.word = 'x'; SET my.word = 'hello'",
        customSchema="N INT",
        preferTimestampNTZ=True,
    )
    assert frame.dtypes == [("n", "int"), ("word", "string"), ("t", "timestamp_ntz")]
    assert frame.collect() == [(2, "hello", datetime.datetime(2024, 1, 1))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "absent"}, '"absent" does not exist'),
        ({"table": "sales; DROP TABLE sales; SELECT 1"}, "multiple commands"),
        ({"table": "(SELECT 'NaN'::numeric AS n) t"}, "`n` holds a value"),
        ({"table": "(SELECT ARRAY[[1]] AS a) t"}, "`a` holds a value"),
        ({"table": "(SELECT pg_sleep(9)::text) t", "queryTimeout": 1}, "statement timeout"),
        ({"query": "SELECT 1"}, "Exactly one"),
        ({"partitionColumn": "id"}, "go together"),
        ({**IN_FOUR, "partitionColumn": "name"}, "must be a number"),
        ({"password": PASSWORD + "!"}, "authentication failed"),
        ({"url": f"jdbc:mysql://127.0.0.1/x?password={PASSWORD}"}, "not supported"),
    ],
)
def test_failures_name_the_cause_and_no_secret(spark, postgres, options, message):
    with pytest.raises(PySparkException, match=message) as failure:
        read(spark, postgres, **options).collect()
    assert "s3cr3t" not in str(failure.value)


def test_written_values_come_back(spark, postgres):
    schema = (
        '`we"ird; name` string, n bigint, d double, m decimal(30,10), b binary, t timestamp, '
        "z timestamp_ntz, day date, a array<string>, g array<array<int>>, f boolean"
    )
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 456)
    text = "tab\tline\n\\N\\.'\"é"
    row = (text, -(2**63), float("inf"), Decimal("1E-10"), b"\0\\\xff", moment, moment)
    row += (moment.date(), [text, "NULL", None, ""], [[1, 2], [None, 4]], True)
    frame = spark.createDataFrame([row, (None,) * 11], schema)
    write(frame, postgres, 'public."Odd table"')
    back = read(spark, postgres, '"Odd table"', preferTimestampNTZ=True)
    assert back.schema == frame.schema
    assert sorted(back.collect(), key=lambda row: row.n is None) == frame.collect()


def test_save_modes(spark, postgres):
    def contents():
        return postgres.run("SELECT id FROM modes ORDER BY id")

    write(spark.range(1), postgres, "modes", createTableColumnTypes="id INT")
    with pytest.raises(AnalysisException, match="already exists"):
        write(spark.range(1), postgres, "modes")
    write(spark.range(5), postgres, "modes", "ignore")
    write(spark.sql("SELECT 7.0D AS ID"), postgres, "modes", "append")
    assert contents() == ["0", "7"]
    doubled = read(spark, postgres, "modes").selectExpr("id * 2L AS id")
    write(doubled, postgres, "modes", "overwrite", truncate=True)
    assert contents() == ["0", "14"] and read(spark, postgres, "modes").dtypes == [("id", "int")]
    write(doubled, postgres, "modes", "overwrite")
    assert contents() == ["0", "28"] and read(spark, postgres, "modes").dtypes == [("id", "bigint")]
    options = ", ".join(f'{key} "{value}"' for key, value in postgres.options.items())
    for kind in ("TEMPORARY VIEW v", "TABLE remote"):
        spark.sql(f"CREATE {kind} USING jdbc OPTIONS ({options}, dbtable 'modes')")
        spark.sql(f"INSERT INTO {kind.split()[-1]} VALUES (3)")
    assert spark.table("remote").count() == 4 and contents() == ["0", "3", "3", "28"]
    for command in ("DESCRIBE EXTENDED remote", "SHOW CREATE TABLE remote", "DROP TABLE remote"):
        assert "s3cr3t" not in str(spark.sql(command).collect())


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_failed_write_changes_nothing(spark, postgres, mode):
    write(spark.range(3), postgres, "kept", "overwrite")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        write(spark.range(9000).selectExpr("1 div (8000 - id) AS id"), postgres, "kept", mode)
    with pytest.raises(PySparkException, match="not a valid identifier"):
        write(spark.range(1), postgres, "kept, sales", mode)
    assert postgres.run("SELECT count(*) FROM kept") == ["3"]
    assert postgres.run("SELECT relname FROM pg_class WHERE relname LIKE 'firesteel%'") == []


def test_a_custom_schema_converts_the_stored_value(spark, postgres):
    small = "0.000000000123456789012345678901234"
    cases = [
        ("numeric", small, "STRING", small),
        ("numeric", small, "DOUBLE", "1.2345678901234568E-10"),
        ("numeric", small, "DECIMAL(38,25)", "0.0000000001234567890123457"),
        ("real", "1234567.9", "DOUBLE", "1234567.9"),
        ("real", "1234567.9", "DECIMAL(8,1)", "1234567.9"),
        ("float8", "0.12345678901234568", "DECIMAL(18,17)", "0.12345678901234568"),
        ("money", "12.5", "DOUBLE", "12.5"),
        ("boolean", "true", "STRING", "t"),
        ("time", "01:02:03.456789", "STRING", "01:02:03.456789"),
        ("bit(3)", "101", "STRING", "101"),
        ("text", r"a\\b", "BINARY", r"a\\b"),
    ]
    query = "SELECT " + ", ".join(f"'{c[1]}'::{c[0]} AS c{i}" for i, c in enumerate(cases))
    schema = ", ".join(f"c{i} {case[2]}" for i, case in enumerate(cases))
    frame = read(spark, postgres, None, query=query, customSchema=schema)
    row = frame.select([frame[name].cast("string") for name in frame.columns]).first()
    assert list(row) == [case[3] for case in cases]


def test_the_databases_date_style_changes_no_text(spark, postgres):
    postgres.run("CREATE DATABASE german; ALTER DATABASE german SET DateStyle = German")
    url = postgres.url.removesuffix("postgres") + "german"
    frame = read(spark, postgres, None, url=url, query="SELECT daterange('2024-01-02', NULL)")
    assert frame.first()[0] == "[2024-01-02,)"


def test_a_sort_key_may_have_the_name_of_a_function(spark, postgres):
    games = read(spark, postgres, "(VALUES (2, 1.5), (1, 2.5), (3, 0.5)) AS t(round, score)")
    assert games.orderBy("round").limit(1).collect() == [(1, 2.5)]
    assert games.orderBy("round").select("score").limit(1).collect() == [(2.5,)]


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_an_infinity_equals_the_value_that_it_is_read_as(spark, postgres, kind):
    pairs = "('infinity', '9999-12-31 23:59:59.999+00'), ('-infinity', '0001-01-03 00:00+00')"
    postgres.run(
        f"CREATE TABLE ends_{kind} (a {kind}, b {kind}); INSERT INTO ends_{kind} VALUES {pairs};"
        f"INSERT INTO ends_{kind} SELECT b, a FROM ends_{kind}"
    )
    ends = read(spark, postgres, f"ends_{kind}", preferTimestampNTZ=True)
    assert ends.groupBy("a").count().select("count").collect() == [(2,), (2,)]
    assert ends.selectExpr("count(DISTINCT a)").first()[0] == 2
    assert ends.where("a = b").count() == 4


def test_chosen_column_types_convert_as_an_insert_does(spark, postgres):
    frame = spark.sql("SELECT 1.6D a, 0.1F b, 2.50 c, 1e10D d")
    types = "a INT, b DOUBLE, c BIGINT, d STRING"
    for mode in ("error", "overwrite"):
        write(frame, postgres, "chosen", mode, createTableColumnTypes=types)
        assert postgres.run("TABLE chosen") == ["2|0.10000000149011612|3|10000000000"]


def test_an_append_obeys_rules_views_and_identities(spark, postgres):
    postgres.run("""
        CREATE TABLE front (id bigint); CREATE TABLE back (id bigint);
        CREATE RULE onward AS ON INSERT TO front DO INSTEAD INSERT INTO back VALUES (new.id);
        CREATE VIEW pane AS TABLE back;
        CREATE TABLE counted (id bigint GENERATED ALWAYS AS IDENTITY)""")
    write(spark.range(1), postgres, "front", "append")
    write(spark.range(1, 2), postgres, "pane", "append")
    assert postgres.run("TABLE front") == [] and postgres.run("TABLE back") == ["0", "1"]
    with pytest.raises(PySparkException, match="GENERATED ALWAYS"):
        write(spark.range(1), postgres, "counted", "append")


def test_far_years_are_written(spark, postgres):
    days = spark.sql("SELECT make_date(y, 3, 15) d FROM VALUES (-43), (0), (10000) t(y)")
    write(days.selectExpr("d", "d::timestamp_ntz n", "array(d::timestamp) a"), postgres, "far")
    assert postgres.run("SELECT d, n = d, a[1]::date - d IN (-1, 0) FROM far ORDER BY d") == [
        f"{day}|t|t" for day in ("0044-03-15 BC", "0001-03-15 BC", "10000-03-15")
    ]


@pytest.mark.parametrize("page", pages_needing("postgres"))
def test_the_manuals_examples_run(page, postgres, tmp_path):
    postgres.run("CREATE USER ann PASSWORD 'her secret'; CREATE DATABASE shop OWNER ann")
    ours = {"localhost:5432": f"127.0.0.1:{postgres.port}"}
    run_page(page, tmp_path, "postgres", replacements=ours)
