"""XML files: the bytes that Spark 4.1.2 writes, large files, and what is never fetched."""

import pytest
from pyspark.errors import PySparkException

DECLARED = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, DECLARED + '<ROWS>\n    <r k="1">\n        <b>é</b>\n    </r>\n</ROWS>'),
        (
            {"indent": "", "declaration": "", "rootTag": 'R k="v"'},
            '<R k="v">\n<r k="1"><b>é</b></r>\n</R>',
        ),
    ],
)
def test_writing(spark, tmp_path, options, expected):
    writer = spark.sql("SELECT 1 AS _k, 'é' AS b").write.options(**options)
    writer.xml(str(tmp_path / "out"), rowTag="r")
    (part,) = (tmp_path / "out").glob("part-*.xml")
    assert part.read_text() == expected + "\n"


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"encoding": "windows-1252"}])
def test_a_file_of_many_blocks_reads_back(spark, tmp_path, options):
    frame = spark.range(0, 20_000, 1, 1).selectExpr("id", "concat('€ <', id) AS text")
    frame.write.options(**options).xml(str(tmp_path / "out"), rowTag="r")
    assert spark.read.xml(str(tmp_path / "out"), rowTag="r").collect() == frame.collect()


def test_a_flaw_has_its_place(spark, tmp_path):
    path = tmp_path / "bad.xml"
    path.write_text("<all>\n<r><a>1</a></r>\n<r><a>2</b></r>\n</all>")
    with pytest.raises(PySparkException, match=r"bad\.xml, line 3, column 10.*mismatched tag"):
        spark.read.xml(str(path), rowTag="r", mode="FAILFAST").collect()
    spark.conf.set("firesteel.warnings", "error")
    with pytest.raises(PySparkException, match="rest of the file is not read"):
        spark.read.xml(str(path), rowTag="r").collect()


def test_external_entities_are_not_read(spark, tmp_path):
    (tmp_path / "other.txt").write_text("other")
    xml = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{tmp_path}/other.txt">]><r><a>x&e;</a></r>'
    query = "SELECT xpath_string(:xml, 'r/a'), from_xml(:xml, 'a STRING').a"
    assert tuple(spark.sql(query, args={"xml": xml}).first()) == ("x", None)
