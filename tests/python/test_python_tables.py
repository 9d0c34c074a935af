"""Python table functions and data sources. The expected answers are Apache Spark 4.1.2's."""

import json

import pyarrow as pa
import pytest
from frames import rows
from pyspark.errors import AnalysisException, PySparkException, PythonException
from pyspark.sql import Row, datasource
from pyspark.sql import functions as F
from pyspark.sql.types import StructType


@pytest.mark.parametrize("arrow", [False, True])
def test_a_table_function_alone_and_in_lateral_joins(spark, arrow):
    @F.udtf(returnType="n int, word string", useArrow=arrow)
    class Words:
        def eval(self, text, start=0):
            yield from enumerate(text.split(), start)

    spark.udtf.register("words", Words)
    assert rows(Words(F.lit("a b"), start=F.lit(1))) == [(1, "a"), (2, "b")]
    assert spark.sql("SELECT * FROM words('a') AS w(x, y)").columns == ["x", "y"]
    texts = "VALUES (1, 'a b'), (2, ''), (3, 'c') AS t(id, text)"
    joined = spark.sql(f"SELECT id, word FROM {texts}, LATERAL words(text)")
    assert rows(joined) == [(1, "a"), (1, "b"), (3, "c")]
    outer = spark.sql(f"SELECT id, word FROM {texts} LEFT JOIN LATERAL words(text) ON n = 0")
    assert sorted(rows(outer)) == [(1, "a"), (2, None), (3, "c")]


def test_table_arguments_are_partitioned_and_ordered(spark):
    @F.udtf(returnType="ids array<long>, tag string")
    class Gather:
        def __init__(self):
            self.ids = []

        def eval(self, tag, row):
            self.ids.append(row["id"])
            self.tag = tag
            if len(self.ids) == 3:
                raise F.SkipRestOfInputTableException

        def terminate(self):
            yield self.ids, self.tag

    spark.udtf.register("gather", Gather)
    call = "SELECT * FROM gather('t', TABLE(SELECT * FROM range(8)) {} ORDER BY id DESC)"
    assert rows(spark.sql(call.format("WITH SINGLE PARTITION"))) == [([7, 6, 5], "t")]
    by_parity = [([6, 4, 2], "t"), ([7, 5, 3], "t")]
    assert sorted(rows(spark.sql(call.format("PARTITION BY id % 2")))) == by_parity
    empty = spark.range(4).where("id * id < 0").asTable().withSinglePartition()
    assert rows(Gather(F.lit("u"), empty)) == []
    table = spark.range(4).asTable().partitionBy(F.col("id") > 0).orderBy("id")
    assert sorted(rows(Gather(F.lit("u"), table))) == [([0], "u"), ([1, 2, 3], "u")]


def test_analyze_decides_the_schema_and_the_partitions(spark):
    @F.udtf
    class Last:
        def __init__(self, analysis):
            self.width = len(analysis.schema)

        @staticmethod
        def analyze(table, name):
            if not name.isConstantExpression or not table.isTable:
                raise ValueError("wrong arguments")
            return F.AnalyzeResult(
                StructType().add(name.value, table.dataType["id"].dataType).add("width", "integer"),
                partitionBy=[F.PartitioningColumn("id div 3")],
                orderBy=[F.OrderingColumn("id", ascending=False)],
                select=[F.SelectedColumn("id * 10", "ten"), F.SelectedColumn("id")],
            )

        def eval(self, row, name):
            self.last = row["ten"]

        def terminate(self):
            yield self.last, self.width

    spark.udtf.register("last_of", Last)
    frame = spark.sql("SELECT * FROM last_of(TABLE(SELECT * FROM range(5)), 'lo' || 'w')")
    assert frame.dtypes == [("low", "bigint"), ("width", "int")]
    assert sorted(rows(frame)) == [(0, 2), (30, 2)]
    with pytest.raises(AnalysisException, match="(?s)FAILED_TO_ANALYZE_IN_PYTHON.*wrong arguments"):
        spark.sql("SELECT * FROM last_of(1, 2)").collect()


def test_an_arrow_table_function_takes_batches(spark):
    @F.arrow_udtf(returnType="n long")
    class Count:
        def eval(self, batch):
            yield pa.table({"n": pa.array([batch.num_rows], pa.int32())})

    assert rows(Count(spark.range(0, 5, 1, 1).asTable())) == [(5,)]


def test_a_row_of_the_wrong_width_is_refused(spark):
    @F.udtf(returnType="a int, b int")
    class Narrow:
        def eval(self):
            yield (1,)

    with pytest.raises(PythonException, match="UDTF_RETURN_SCHEMA_MISMATCH"):
        Narrow().collect()


# ---- Data sources


def test_a_source_is_read_partition_by_partition(spark):
    class Reader(datasource.DataSourceReader):
        def __init__(self, options):
            self.word = options["WORD"]

        def partitions(self):
            return [datasource.InputPartition(n) for n in range(3)]

        def read(self, partition):
            if partition.value == 0:
                yield 0, self.word
            elif partition.value == 1:
                yield Row(word="row", n=1)
            else:
                yield pa.record_batch({"n": pa.array([2], pa.int32()), "word": ["batch"]})

    class Three(datasource.DataSource):
        def schema(self):
            return "n int, word string"

        def reader(self, schema):
            return Reader(self.options)

    spark.dataSource.register(Three)
    frame = spark.read.format("Three").option("word", "tuple").load()
    assert rows(frame) == [(0, "tuple"), (1, "row"), (2, "batch")]
    assert (rows(frame.where("n > 1").select("word")), frame.count()) == ([("batch",)], 3)


def test_filters_are_offered_to_a_reader(spark):
    class Reader(datasource.DataSourceReader):
        def pushFilters(self, filters):
            self.seen = sorted(repr(f) for f in filters if not isinstance(f, datasource.IsNotNull))
            return filters

        def read(self, partition):
            yield from ((n, "abc", self.seen) for n in range(4))

    class Seen(datasource.DataSource):
        def schema(self):
            return "n int, s string, seen array<string>"

        def reader(self, schema):
            return Reader()

    spark.conf.set("spark.sql.python.filterPushdown.enabled", True)
    spark.dataSource.register(Seen)
    frame = spark.read.format("Seen").load().where("n > 1 AND n != 3 AND n % 2 = 0 AND s LIKE 'a%'")
    expected = [
        datasource.GreaterThan(("n",), 1),
        datasource.Not(datasource.EqualTo(("n",), 3)),
        datasource.StringStartsWith(("s",), "a"),
    ]
    assert rows(frame) == [(2, "abc", [repr(one) for one in expected])]


def test_a_write_is_committed_or_aborted(spark, tmp_path):
    class Count(datasource.WriterCommitMessage):
        def __init__(self, count):
            self.count = count

    class Writer(datasource.DataSourceWriter):
        def __init__(self, path, overwrite):
            self.log, self.overwrite = tmp_path / path, overwrite

        def write(self, iterator):
            return Count(sum(row.id // row.id for row in iterator))

        def commit(self, messages):
            self.log.write_text(json.dumps([self.overwrite, [one.count for one in messages]]))

        def abort(self, messages):
            self.log.write_text("aborted")

    class Counter(datasource.DataSource):
        def writer(self, schema, overwrite):
            return Writer(self.options["path"], overwrite)

    spark.dataSource.register(Counter)
    spark.range(1, 6, 1, 2).write.format("Counter").mode("overwrite").save("good")
    assert (tmp_path / "good").read_text() == "[true, [2, 3]]"
    with pytest.raises(PySparkException, match="ZeroDivisionError"):
        spark.range(3).write.format("Counter").mode("append").save("bad")
    assert (tmp_path / "bad").read_text() == "aborted"
    with pytest.raises(AnalysisException, match="UNSUPPORTED_DATA_SOURCE_SAVE_MODE"):
        spark.range(3).write.format("Counter").save("other")
