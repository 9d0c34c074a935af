"""Plug-ins, built against the installed header and loaded into the program."""

import math
import os
import random
import re
import subprocess
import sys

import pytest
from installation import output_of
from pyspark.errors import PySparkException
from pyspark.sql.connect import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.expressions import Expression
from pyspark.sql.connect.plan import LogicalPlan


@pytest.fixture(scope="module")
def everything(installation):
    return installation.plugin("tests/plugins/everything.c")


@pytest.fixture(scope="module")
def spatial(installation):
    return installation.plugin("examples/spatial")


@pytest.fixture(scope="module")
def adjusted(installation, program):
    plugin = installation.plugin("tests/plugins/adjustable.c")

    def run(sql="SELECT 1", **environment):
        command = [program, "sql", "--plugin", plugin, "-e", sql]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)

    return run


@pytest.fixture(scope="module")
def server_url(start_server, everything, spatial):
    with start_server("--plugin", everything, "--plugin", spatial) as url:
        yield url


def rows(spark, sql):
    return [tuple(row) for row in spark.sql(sql).collect()]


def plan(spark, sql):
    return spark.sql(f"EXPLAIN {sql}").first()[0].partition("== Physical Plan ==")[2]


# ---- Functions


def test_scalar_functions(spark):
    long = "more than twelve bytes"
    words = f"VALUES ('a', 3), (NULL, -1), ('{long}', 1), ('b', 0) AS t(word, n)"
    assert rows(spark, f"SELECT repeat_word(word, n) FROM {words}") == [
        (["a"] * 3,),
        (None,),
        ([long],),
        ([],),
    ]
    assert rows(spark, "SELECT repeat_word(7), repeat_word(count => 1, word => 'x')") == [
        (["7", "7"], ["x"])
    ]
    assert rows(spark, "SELECT type_of(NULL), type_of(map(1, 2.5))") == [
        ("void", "map<int,decimal(2,1)>")
    ]
    assert rows(spark, "SELECT soundex('replaces a built-in')") == [("hello",)]
    assert "The word, often." in str(rows(spark, "DESCRIBE FUNCTION EXTENDED repeat_word"))
    with pytest.raises(
        PySparkException, match="`repeat_word` of the plug-in everything.*-2 is neg"
    ):
        rows(spark, "SELECT repeat_word('a', -2)")


@pytest.mark.parametrize("spills", [False, True])
def test_aggregate_and_window_functions(spark, spills):
    spark.conf.set("firesteel.spill.always", spills)
    spark.conf.set("firesteel.batch.rows", 3)
    glued = "SELECT id % 2 AS k, glue(nullif(id, 4)) FROM range(0, 10, 1, 3) GROUP BY k ORDER BY k"
    assert rows(spark, glued) == [(0, "0268"), (1, "13579")]
    over = "glue(id) OVER (ORDER BY id ROWS 1 PRECEDING), "
    over += "mirrored(id) OVER (PARTITION BY id % 2 ORDER BY id)"
    assert rows(spark, f"SELECT {over} FROM range(5) ORDER BY id") == [
        ("0", 4),
        ("01", 3),
        ("12", 2),
        ("23", 1),
        ("34", 0),
    ]


def test_extension_types_mark_their_columns(spark):
    marks = {"ARROW:extension:name": "test.text", "ARROW:extension:metadata": "v1"}
    frame = spark.sql("SELECT greeting(), glue('a') AS b, glue('a') OVER () AS c, upper('a') AS d")
    assert [field.metadata for field in frame.select("*").schema] == [marks, marks, marks, {}]
    added = frame.withColumns({"e": F.expr("greeting()"), "f": frame.b})
    assert added.schema["e"].metadata == added.schema["f"].metadata == marks


def test_settings_and_state_belong_to_a_session(spark):
    other = type(spark)(spark.client._builder)
    other.client.set_retry_policies([])
    assert spark.conf.get("test.greeting") == "hello"
    spark.conf.set("test.greeting", "hej")
    with pytest.raises(PySparkException, match="INVALID_CONF_VALUE.*at most 10 bytes"):
        spark.conf.set("test.greeting", "a very good morning")
    assert rows(spark, "SELECT greeting(), tally(5)") == [("hej", 5)]
    assert rows(other, "SELECT greeting(), tally(1)") == [("hello", 1)]
    assert rows(spark, "SELECT tally(5)") == [(10,)]
    other.stop()


# ---- Sources


@pytest.mark.parametrize(
    ("query", "expected", "shown", "absent"),
    [
        ("SELECT square FROM t WHERE n < 3", [0, 1, 4], r"\[square\] PushedFilters", "Filter \\["),
        (
            "SELECT n FROM t WHERE n > 9997",
            [9998, 9999],
            "PushedFilters.*PostScanFilters",
            "square\\b",
        ),
        ("SELECT n FROM t WHERE square = 49", [7], "PostScanFilters", "PushedFilters"),
        ("SELECT count(*) FROM t WHERE n < 77", [77], "PushedAggregates", "PostScan"),
        ("SELECT max(n) FROM t", [9999], "Aggregate", "PushedAggregates"),
        ("SELECT n FROM t LIMIT 2", [0, 1], "PushedLimit", "PushedTopN"),
        ("SELECT n FROM t ORDER BY n DESC LIMIT 2", [9999, 9998], "PushedTopN", "^Top|- Top"),
        ("SELECT max(n) FROM t TABLESAMPLE (50 PERCENT)", [4999], "PushedSample", "- Sample"),
    ],
)
def test_pushdown(spark, query, expected, shown, absent):
    spark.read.format("SQUARES").option("Count", 10000).load().createTempView("t")
    assert [value for (value,) in rows(spark, query)] == expected
    physical = plan(spark, query)
    assert re.search(shown, physical) and not re.search(absent, physical), physical


def test_table_function(spark):
    assert rows(spark, "SELECT b FROM squares(1 + 2) AS t(a, b)") == [(0,), (1,), (4,)]
    for sql, error in [
        ("SELECT * FROM squares()", "It needs a count"),
        ("SELECT * FROM squares(rand())", "NON_FOLDABLE_ARGUMENT"),
        ("CREATE TABLE lasting USING squares OPTIONS (count 3)", "not supported"),
    ]:
        with pytest.raises(PySparkException, match=error):
            rows(spark, sql)


# ---- Rules and nodes


def test_a_rule_in_each_phase(spark):
    spark.conf.set("test.rules", "hide")
    spark.conf.set("firesteel.optimizer.enabled", False)
    assert rows(spark, "SELECT n, (SELECT min(n) FROM squares(9)) FROM squares(5)") == [
        (3, 3),
        (4, 3),
    ]
    spark.conf.unset("firesteel.optimizer.enabled")

    spark.conf.set("test.rules", "count")
    for count in (0, 5000):
        query = f"SELECT count(*) + 1 FROM range({count}) WHERE id % 1000 > 0"
        assert rows(spark, query) == [(count - count // 1000 + 1,)]
        assert "Extension CountWhole" in plan(spark, query)
    with pytest.raises(PySparkException, match="`count_whole`.*has other columns"):
        rows(spark, "SELECT avg(id) FROM range(3)")
    spark.conf.set("spark.sql.optimizer.excludedRules", "count_whole")
    assert rows(spark, "SELECT avg(id) FROM range(3)") == [(1.0,)]

    spark.conf.set("test.rules", "meter")
    assert rows(spark, "SELECT collect_list(n) FROM squares(4)") == [([0, 1, 2, 3],)]
    assert rows(spark, "SELECT tally(0)") == [(4,)]


def test_the_order_of_rules(adjusted):
    rules = "d,, b,a, a,decorrelate, c,,b e,,merge_projects f,simplify,"
    traced = re.findall(r"-- (\w+)", adjusted("EXPLAIN VERBOSE SELECT 1", RULES=rules).stdout)
    order = " ".join(traced)
    assert "chain_python e merge_projects" in order
    assert "decorrelate a c b inline_shared" in order
    assert "filter_shared simplify f unwrap_casts" in order
    assert order.endswith(" d build_scans")


@pytest.mark.parametrize(
    ("environment", "error"),
    [
        ({"RULES": "a,b, b,c, c,a,"}, "is in a cycle"),
        ({"RULES": "a,a,"}, "is in a cycle"),
        ({"RULES": "a,order_joins,decorrelate"}, "is in a cycle"),
        ({"RULES": "a,order_joins, b,a,decorrelate"}, "is in a cycle"),
        ({"RULES": "a,,add_exchanges"}, "`add_exchanges`, which is no rule of its phase"),
        ({"RULES": "a,build_scans,"}, "always the last"),
        ({"RULES": "a,, a,,"}, "registered already"),
        ({"RULES": "simplify,,"}, "a built-in rule named"),
        ({"LATER_ABI": "1"}, "built for ABI version 2, and this engine has version 1"),
        ({"LATER_TABLE": "1"}, "built for a later release"),
        ({"SIGNATURE": "(x no.such) -> int"}, "adjustable.so cannot be loaded"),
        ({"SIGNATURE": "(x int) -> ?"}, "no result"),
        ({"SIGNATURE": "(x int) -> int"}, "It gave no reason"),
    ],
)
def test_faulty_plugins(adjusted, environment, error):
    done = adjusted("SELECT fails(1)", **environment)
    assert done.returncode in (1, 2) and error in done.stderr, done.stderr


# ---- Spark Connect's extension messages


def pack(extension, value, name="test.Message"):
    extension.type_url, extension.value = f"type.googleapis.com/{name}", value


class FirstTwo(LogicalPlan):
    def plan(self, session):
        relation = self._create_proto_relation()
        pack(relation.extension, self._child.plan(session).SerializeToString())
        return relation


class Doubled(Expression):
    def __init__(self, column):
        super().__init__()
        self.column = column

    def to_plan(self, session):
        expression = proto.Expression()
        pack(expression.extension, self.column.to_plan(session).SerializeToString())
        return expression


def test_extension_messages(spark):
    numbers = spark.range(5, 50)
    frame = DataFrame(FirstTwo(numbers._plan), spark).select(Column(Doubled(numbers.id + 1)))
    assert [row[0] for row in frame.collect()] == [12, 14]

    def send(*message):
        command = proto.Command()
        pack(command.extension, *message)
        spark.client.execute_command(command)

    send(b"CREATE TEMP VIEW made AS SELECT 42")
    assert rows(spark, "SELECT * FROM made") == [(42,)]
    with pytest.raises(PySparkException, match="The message is empty"):
        send(b"")
    with pytest.raises(PySparkException, match="No plug-in .* handles .*other.Message"):
        send(b"", "other.Message")


# ---- Loading


def test_a_client_cannot_load_one(spark, everything):
    with pytest.raises(PySparkException, match="CANNOT_MODIFY"):
        spark.conf.set("firesteel.plugins", str(everything))


def test_what_is_no_plugin(program, installation, tmp_path):
    for path, error in [
        (tmp_path / "missing.so", "No such file"),
        ("libm.so.6", "No such file"),
        (installation.library, "no entry point"),
        ("a,b", "comma"),
    ]:
        done = subprocess.run(
            [program, "sql", "--plugin", path],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == 2 and error in done.stderr, done.stderr


def test_entry_points_and_submit(program, everything, spatial, tmp_path):
    (tmp_path / "offer.py").write_text(f"def path():\n    return {str(spatial)!r}\n")
    (info := tmp_path / "offer-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: offer\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[firesteel.plugins]\nspatial = offer:path\n")
    query = "SELECT greeting() || st_x(st_point(3, 4))"
    (tmp_path / "job.py").write_text(
        "from pyspark.sql import SparkSession\n"
        f"print(SparkSession.builder.getOrCreate().sql({query!r}).first()[0])\n"
    )
    found = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    assert "hello3.0" in output_of(
        program, "submit", "--plugin", everything, tmp_path / "job.py", env=found
    )
    twice = ["--plugin", everything, "--plugin", spatial, "-e", query]
    assert "hello3.0" in output_of(sys.executable, "-m", "firesteel", "sql", *twice, env=found)


# ---- examples/spatial


def test_spatial_functions(spark):
    points = "VALUES (st_point(0, 0)), (st_point(6, 8)), (st_point(NULL, 1)), (NULL) AS t(p)"
    distances = f"SELECT st_distance(p, st_point(3, 4)), st_y(p) FROM {points}"
    assert rows(spark, distances) == [(5, 0), (5, 8), (None, None), (None, None)]
    centroid = spark.sql(f"SELECT st_centroid_agg(p) AS c FROM {points}")
    assert tuple(centroid.first().c) == (3, 4)
    assert centroid.schema["c"].metadata["ARROW:extension:name"] == "spatial.point"
    with pytest.raises(PySparkException, match="UNEXPECTED_INPUT_TYPE"):
        rows(spark, "SELECT st_x(named_struct('y', 1d, 'x', 2d))")


def test_a_node_travels_to_workers(spark):
    spark.conf.set("firesteel.cluster.inProcessWorkers", 2)
    spark.conf.set("firesteel.cluster.always", True)
    near = "st_dwithin(st_point(a.id, 0), st_point(b.id, 0), 2)"
    query = f"SELECT count(*), glue('') FROM range(0, 100, 1, 4) a JOIN range(100) b ON {near}"
    assert rows(spark, query) == [(5 * 100 - 6, "")]
    stages = spark.sql(f"EXPLAIN ANALYZE {query}").first()[0]
    assert re.search(r"(?s)Stage.*GridJoin within 2", stages), stages
    assert rows(spark, "SELECT sum(square) FROM squares(4)") == [(14,)]


@pytest.mark.parametrize("radius", [0.0, 1.0, 30.0])
def test_grid_join(spark, radius):
    draw = random.Random(7)
    edges = [
        (0.0, 0.0),
        (1.0, 0.0),
        (-1.0, 0.0),
        (math.nan, 0.0),
        (math.inf, 0.0),
        (1e150, 1.0),
        (None, 1.0),
    ]

    def side(name):
        points = edges + [(draw.uniform(-9, 9), draw.uniform(-9, 9)) for _ in range(120)]
        frame = spark.createDataFrame(
            [(i, *point) for i, point in enumerate(points)], f"{name} int, x double, y double"
        )
        return points, frame.select(name, F.call_function("st_point", "x", "y").alias(f"{name}_at"))

    (lefts, left), (rights, right) = side("a"), side("b")
    expected = [
        (a, b)
        for a, p in enumerate(lefts)
        for b, q in enumerate(rights)
        if None not in (*p, *q) and math.dist(p, q) <= radius and a != b + 1
    ]
    for near in (f"st_dwithin(b_at, a_at, {radius})", f"{radius} >= st_distance(a_at, b_at)"):
        pairs = left.join(right, F.expr(f"a != b + 1 AND {near}")).select("a", "b")
        assert f"Extension GridJoin within {radius:g}" in pairs._explain_string()
        assert sorted(map(tuple, pairs.collect())) == expected
    spark.conf.set("spark.sql.optimizer.excludedRules", "spatial_grid_join")
    assert "GridJoin" not in pairs._explain_string()
    assert pairs.count() == len(expected)
