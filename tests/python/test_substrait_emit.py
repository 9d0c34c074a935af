"""A query gives the same rows as a Substrait plan as it does as SQL."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf.json_format import Parse
from substrait_plans import SPARK, Program, Refusal

from substrait import plan_pb2

WITH_T = """WITH t AS (
  VALUES (1, 'a', 1.50), (2, 'b', 2.25), (2, NULL, NULL), (NULL, 'c%', 4.00) t(n, s, d))"""
PARAGRAPHS = r"""
SELECT n + 1, n / 2, n div 2, n % 2, -n, d * d, d / 3, d / n, n * 1e0, abs(d) FROM t

SELECT s LIKE 'c\\%', s LIKE 'a%', s || 'x', upper(s), length(s), substr(s, -1), s RLIKE '.'
  FROM t

SELECT if(n IN (1, 3), s, 'z'), nvl(n, 0), least(n, 1), try_cast(s AS int), try_divide(n, 0)
  FROM t

SELECT date_add(DATE'2024-01-31', n) + INTERVAL 1 DAY, month(make_date(2024, n, 1)),
  make_timestamp(2024, n, 1, 0, 0, 0) - INTERVAL '1:30' HOUR TO MINUTE, X'00ff' FROM t

SELECT to_json(struct(n, named_struct('k', 1) AS c)), struct(n, s).s, map('a', n)['a'],
  array(array(1), array()), transform(array(n, 1), (x, i) -> exists(array(x), y -> y > i + n))
  FROM t

SELECT n, count(*), count(DISTINCT s), sum(d), avg(d), avg(d * 100000000), avg(n), max(s),
  stddev(n), sum(n) FILTER (WHERE s > 'a'), percentile(d, 0.5), listagg(s, '-') WITHIN GROUP
  (ORDER BY s) FROM t GROUP BY n

SELECT from_json('{a: ' || n || '}', 'a INT, `b c` STRING', map('allowUnquotedFieldNames',
  'true')), from_csv(s, 'x STRING').x FROM t

SELECT n, s, grouping(s), sum(d) FROM t GROUP BY CUBE(n, s)

SELECT n, rank() OVER (ORDER BY n DESC), sum(d) OVER (PARTITION BY n), lag(s) IGNORE NULLS OVER
  (ORDER BY d), count(*) OVER (ORDER BY n DESC RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING),
  sum(n) OVER (ORDER BY d RANGE 1 PRECEDING), max(d) OVER (ORDER BY d ROWS 1 PRECEDING) FROM t

SELECT * FROM t a FULL JOIN t b USING (n) LEFT ANTI JOIN range(2) c ON c.id = n

SELECT n, n IN (SELECT n + 1 FROM t), n NOT IN (SELECT n + 1 FROM t), (SELECT max(d) FROM t b
  WHERE b.n = a.n) FROM t a

SELECT * FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.n > a.n) AND NOT (n = 7 OR s IN
  (SELECT 'a'))

SELECT * FROM t a, LATERAL (SELECT count(*) FROM t b WHERE b.n <= a.n)

(SELECT n FROM t EXCEPT ALL SELECT 2) UNION ALL (SELECT n FROM t INTERSECT SELECT 2)

SELECT s FROM t ORDER BY d DESC NULLS FIRST LIMIT 2 OFFSET 1
"""
QUERIES = PARAGRAPHS.split("\n\n")


@pytest.fixture(scope="module")
def run(program):
    return Program(program)


def round_trip(run, sql, *flags):
    expected = pa.ipc.open_stream(
        run.call("sql", "-S", "--format=arrow", "-e", sql, *flags)
    ).read_all()
    document = run.call("substrait", "emit", "-e", sql, "--format=json", *flags)
    found = run.table(Parse(document, plan_pb2.Plan()).SerializeToString())
    assert found.column_names == expected.column_names
    rows = [
        sorted(zip(*(c.to_pylist() for c in x.columns), strict=True), key=str)
        for x in (found, expected)
    ]
    assert str(rows[0]) == str(rows[1]) and rows[0]


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_round_trip(run, sql):
    round_trip(run, f"{WITH_T} {sql}")


def test_a_plan_keeps_the_ansi_setting_that_it_was_written_under(run):
    sql = f"{WITH_T} SELECT n + 2147483647, n / 0, cast(s AS int), sum(n) OVER () FROM t"
    round_trip(run, sql, "--conf=spark.sql.ansi.enabled=false")


def test_standard_functions_are_used_where_they_mean_the_same(run):
    sql = f"{WITH_T} SELECT sum(d * 2), max(n % 2) FROM t WHERE s LIKE 'a%'"
    document = json.loads(run.call("substrait", "emit", "-e", sql, "--format=json"))
    urns = {
        x["extensionUrnAnchor"]: x["urn"].removeprefix("extension:io.substrait:")
        for x in document["extensionUrns"]
    }
    functions = [x["extensionFunction"] for x in document["extensions"]]
    assert {x["name"]: urns[x["extensionUrnReference"]] for x in functions} == {
        "like:str_str": "functions_string",
        "multiply:dec_dec": "functions_arithmetic_decimal",
        "sum:dec": "functions_arithmetic_decimal",
        "max:i32": "functions_arithmetic",
        "%:any": SPARK,
    }


def test_tables_go_by_name_and_files_by_path(run, tmp_path):
    for n in 1, 2:
        pq.write_table(pa.table({"n": [n]}), tmp_path / f"{n}.parquet")
    sql = f"SELECT * FROM t, parquet.`{tmp_path}/1.parquet`"
    written = run.call("substrait", "emit", "-e", sql, "--table", f"t={tmp_path}/1.parquet")
    assert run.rows(written, "--table", f"T={tmp_path}/2.parquet") == [(2, 1)]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT explode(array(1))", "a generator"),
        ("SELECT parse_json('1')", "VARIANT"),
        ("SELECT 'a' COLLATE UTF8_LCASE", "UTF8_LCASE"),
        ("DROP TABLE IF EXISTS t", "a command"),
    ],
)
def test_what_has_no_form_is_refused(run, sql, cause):
    with pytest.raises(Refusal, match=cause):
        run.call("substrait", "emit", "-e", sql)
