"""JSON files as people save them, large ones, and written ones, against Python's json."""

import gzip
import json
import random

import pytest
from pyspark.errors import PySparkException

ROWS = [
    {"id": 1, "name": "café au lait", "size": {"w": 1.5}, "tags": ["a", "]"]},
    {"id": 2, "name": 'a "b"\n', "size": None, "tags": []},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
ARRAY = json.dumps(ROWS, indent=2, ensure_ascii=False)

# Each with what Spark's reader must warn of, or None if it reads the file well.
SAVED = {
    "lines": (LINES.encode(), None),
    "bom and crlf": (LINES.replace("\n", "\r\n").encode("utf-8-sig"), None),
    "blank lines": (("\n \n" + LINES.replace("\n", "\n\n")).encode(), None),
    "commas": (LINES.replace("\n", ",\n").encode(), None),
    "array on a line": (json.dumps(ROWS).encode(), None),
    "array": (ARRAY.encode(), "multiLine=true"),
    "array of lines": (("[" + LINES.strip().replace("\n", ",\n") + "]").encode(), "multiLine=true"),
    "pretty": ("\n".join(json.dumps(row, indent=2) for row in ROWS).encode(), "span lines"),
    "joined": (LINES.replace("\n", "").encode(), "followed by others"),
    "utf-16": (LINES.encode("utf-16"), "UTF-16"),
    "utf-16 array": (ARRAY.encode("utf-16-be"), "UTF-16"),
    "cp1252": (LINES.encode("cp1252"), "cp1252"),
}


def rows_of(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.json"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("way", SAVED)
def test_detection_gives_the_clean_rows(spark, save, way):
    spark.conf.set("firesteel.warnings", "error")
    assert rows_of(spark.read.option("autoDetect", True).json(save(SAVED[way][0]))) == ROWS


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("schema", [None, "id LONG, name STRING"])
def test_nothing_is_misread_in_silence(spark, save, way, schema):
    content, warning = SAVED[way]
    spark.conf.set("firesteel.warnings", "error")
    frame = spark.read.json(save(content), schema=schema)
    if warning:
        with pytest.raises(PySparkException, match=f"data.json.*{warning}"):
            frame.collect()
    else:
        assert [row.name for row in frame.collect()] == [row["name"] for row in ROWS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": oops}\n', "line 2, column 7"),
        ('[\n{"a": 1},\n{"a" 2}]', "line 3, column 6.*colon"),
        ('{"a": 1,}', "comma comes before"),
        ('[\n{"a": 1},\n{"a": 2}', "ends inside an array"),
        ('{"a": 1}\n{"a": 2}{"a": 3}\n', "line 2, column 9.*several values"),
    ],
)
def test_detection_names_what_it_cannot_read(spark, save, content, message):
    with pytest.raises(PySparkException, match=f"data.json.*{message}"):
        spark.read.option("autoDetect", True).json(save(content)).collect()


def test_detection_does_not_turn_a_misfit_into_null(spark, save):
    reader = spark.read.option("autoDetect", True).schema("day DATE")
    path = save('[\n{"day": "31/01/2024"}]')
    with pytest.raises(PySparkException, match="line 2, column 9"):
        reader.json(path).collect()
    assert reader.json(path, mode="PERMISSIVE").first().day is None


def random_record(generator, number):
    values = {
        "n": number,
        "real": generator.choice([round(generator.uniform(-99, 99), 2), generator.random() * 1e-7]),
        "text": generator.choice(["", "plain", 'q"\\', "é😀", "long " * 9, None]),
        "inner": {"list": list(range(number % 3)), "flag": number % 2 == 0},
    }
    keys = [key for key in values if key == "n" or generator.random() < 0.9]
    if generator.random() < 0.1:
        generator.shuffle(keys)
    return {key: values[key] for key in keys}


@pytest.mark.parametrize("layout", ["lines", "multiLine", "autoDetect"])
def test_many_blocks_and_pieces(spark, save, layout):
    generator = random.Random(1)
    records = [random_record(generator, number) for number in range(12_000)]
    records[-1]["late"] = 1
    spacings = [(",", ":"), (", ", ": ")]
    lines = "\n".join(json.dumps(row, separators=generator.choice(spacings)) for row in records)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 100_000)
    path = save(lines if layout == "lines" else json.dumps(records, indent=1))
    frame = spark.read.option(layout, True).json(path).orderBy("n")
    missing = dict.fromkeys(["inner", "late", "real", "text"])
    assert frame.toArrow().to_pylist() == [missing | record for record in records]


def test_an_error_far_into_a_file_has_its_place(spark, save):
    spark.conf.set("spark.sql.files.maxPartitionBytes", 10_000)
    path = save('{"a": 1}\n' * 5000 + '{"b": 2, "a": "x"}\n')
    with pytest.raises(PySparkException, match=r"data\.json, line 5001, column 15"):
        spark.read.json(path, schema="a INT", mode="FAILFAST").collect()


def test_sampling_passes_over_records(spark, save):
    path = save('{"a": 1}\n{"b": 2}\n{"c": 3}\n')
    assert spark.read.json(path, samplingRatio=0.5).columns == ["a", "c"]


def test_writing(spark, save, tmp_path):
    frame = spark.read.json(save(LINES))
    frame.write.json(str(tmp_path / "out"), compression="gzip", ignoreNullFields=False)
    (part,) = (tmp_path / "out").glob("part-*.json.gz")
    assert [json.loads(line) for line in gzip.decompress(part.read_bytes()).splitlines()] == ROWS
    assert rows_of(spark.read.json(str(tmp_path / "out"))) == ROWS
