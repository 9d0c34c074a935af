"""CSV files as people save them. tests/sql/csv/saved.test has Spark's rows for the same files."""

import datetime
import subprocess
import sys
from pathlib import Path

import pytest
from pyspark.errors import PySparkException

SAVED = Path(__file__).parents[1] / "data" / "csv" / "saved"
CLEAN = [(1, "Zoë", 1234.5), (2, "Ash, dry", 0.25), (3, "Elm", 7.0)]

# Each file with its true rows, what Spark's reader must warn of, and the options that it names.
WAYS = {
    "clean": (CLEAN, None, {}),
    "bom_crlf": (CLEAN, None, {}),
    "utf16": (CLEAN, "UTF-16.*encoding=UTF-16", {"encoding": "UTF-16", "multiLine": True}),
    "cp1252": (CLEAN, "not valid UTF-8.*encoding=windows-1252", {"encoding": "windows-1252"}),
    "semicolons": (CLEAN, "semicolons.*sep=';'", {"autoDetect": True}),
    "tabs": (CLEAN, r"tabs.*sep='\\t'", {"sep": "\\t"}),
    "title": (CLEAN, "title.*skipRows=3", {"skipRows": 3}),
    "doubled_quotes": ([(1, '6" nail, bent')], "doubled quotes.*escape='\"'", {"escape": '"'}),
    "line_break": ([(1, "two\nlines")], "line break.*multiLine=true", {"multiLine": True}),
    "leading_zeros": ([("007", "Bond"), ("12", "Moneypenny")], "zeros.*007", {"autoDetect": True}),
}


@pytest.fixture
def strict(spark):
    spark.conf.set("firesteel.warnings", "error")
    return spark


@pytest.fixture
def detect(strict, tmp_path):
    def read(content, schema=None, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return strict.read.options(autoDetect=True, **options).csv(str(path), schema=schema)

    return read


@pytest.mark.parametrize("way", WAYS)
def test_nothing_is_misread_in_silence(strict, way):
    rows, warning, remedy = WAYS[way]
    path = str(SAVED / f"{way}.csv")
    assert strict.sql(f"SELECT * FROM '{path}'").collect() == rows
    assert strict.read.options(**remedy).csv(path, header=True, inferSchema=True).collect() == rows
    if warning:
        with pytest.raises(PySparkException, match=f"{way}.csv.*{warning}"):
            strict.read.csv(path, header=True, inferSchema=True).collect()


@pytest.mark.parametrize(
    "content",
    [
        ' id , name , price \n 1 , Zoë , 1234.5\n\n2, "Ash, dry" ,0.25\n,,\n3,Elm,7\n\n',
        'id,name,price,,\r1,Zoë,"1,234.50",,\r2,"Ash, dry",0.25,,\r3,Elm,7,,',
        "sep=;\nid;name;price\n1;Zoë;1.234,5\n2;Ash, dry;0,25\n3;Elm;7\n",
        "Report\n\nid|name|price\n1|Zoë|1\u00a0234,50\n2|Ash, dry|,25\n3|Elm|7\n".encode("cp1252"),
        '"id"\t"name"\t"price"\r\n"1"\t"Zoë"\t"1\'234.5"\r\n2\tAsh, dry\t.25\r\n3\tElm\t7'.encode(
            "utf-16-le"
        ),
    ],
)
def test_detection_gives_the_clean_table(detect, content):
    frame = detect(content)
    assert frame.dtypes == [("id", "int"), ("name", "string"), ("price", "double")]
    assert frame.collect() == CLEAN


@pytest.mark.parametrize(
    "spelling", ["%Y/%m/%d", "%d.%m.%Y", "%-m/%-d/%Y", "%d-%b-%Y", "%B %-d, %Y", "%a, %d %b %Y"]
)
def test_dates_in_any_spelling(detect, spelling):
    moments = [datetime.datetime(2024, 2, 1, 17, 5), datetime.datetime(2023, 12, 25, 0, 30)]
    lines = [moment.strftime(f"{spelling};{spelling} %-I:%M %p") for moment in moments]
    frame = detect("\n".join(["day;at", *lines, "N/A;"]))
    assert frame.collect() == [(moment.date(), moment) for moment in moments] + [(None, None)]


@pytest.mark.parametrize(
    ("content", "message", "options", "rows"),
    [
        (
            "n,day\n1,01/02/2024\n",
            "01/02/2024 in the column `day`.*dateFormat",
            {"dateFormat": "dd/MM/yyyy"},
            [(1, datetime.date(2024, 2, 1))],
        ),
        (
            "n,day\n1,01/02/24\n",
            "two-digit year",
            {"dateFormat": "MM/dd/yy"},
            [(1, datetime.date(2024, 1, 2))],
        ),
        ("a;b\nx;1.234\n", "1.234.*decimalSeparator", {"decimalSeparator": ","}, [("x", 1234)]),
        ('a,b\nx,"1,234"\n', "1,234.*decimalSeparator", {"decimalSeparator": "."}, [("x", 1234)]),
        ("a;b,c\nx;y,z\n", "separator may be ',' or ';'", {"sep": ";"}, [("x", "y,z")]),
        (
            "a,b\n1,Привет\n".encode("cp1251"),
            "line 2, column 3.*encoding",
            {"encoding": "cp1251"},
            [(1, "Привет")],
        ),
        ("1,2\n3,4\n", "no header", {"header": False}, [(1, 2), (3, 4)]),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4.*3 values", {"mode": "DROPMALFORMED"}, [(1, 2), (3, 4)]),
        (
            "a,b\nx,1\ny,2\nz,oops\n",
            "`b` is left as text.*oops",
            {"inferSchema": False},
            [("x", "1"), ("y", "2"), ("z", "oops")],
        ),
    ],
)
def test_what_is_ambiguous_is_named(detect, content, message, options, rows):
    with pytest.raises(PySparkException, match=f"data.csv.*{message}"):
        detect(content).collect()
    assert detect(content, **options).collect() == rows


def test_other_columns_settle_a_doubt(detect):
    frame = detect("a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n")
    assert frame.collect() == [(1234, 0.5, datetime.date(2024, 2, 1), datetime.date(2024, 1, 31))]


def test_a_schema_gives_the_types(detect):
    frame = detect("a;b;c\n007;1.234,50;31.01.2024\n", "a INT, b DECIMAL(8,2), c DATE")
    assert frame.collect() == [(7, 1234.5, datetime.date(2024, 1, 31))]


def test_decimal_commas_are_warned_of(strict):
    reader = strict.read.schema("id INT, name STRING, price DOUBLE").options(sep=";", header=True)
    with pytest.raises(PySparkException, match="decimal commas in the column `price`"):
        reader.csv(str(SAVED / "semicolons.csv")).collect()


def test_habits_that_show_late_are_found(detect):
    frame = detect("n,s\n" + "1,plain text\n" * 50_000 + '2,"say \\"hi\\",\nyou"\n3,é\n')
    assert frame.where("n > 1").collect() == [(2, 'say "hi",\nyou'), (3, "é")]


def test_files_whose_columns_differ_in_order(strict):
    parts = str(SAVED.parent / "parts")
    with pytest.raises(PySparkException, match=r"b.csv has `id` as column 2"):
        strict.read.csv(parts, header=True).collect()
    with pytest.raises(PySparkException, match=r"b.csv.*header is not that of the other"):
        strict.read.option("autoDetect", True).csv(parts).collect()


def test_users_see_a_warning_once(program):
    query = f"SELECT count(*) FROM csv.`{SAVED / 'semicolons.csv'}`"
    script = f"import firesteel; s = firesteel.session(); s.sql({query!r}).collect()"
    for command in ([program, "sql", "-e", f"{query}; {query}"], [sys.executable, "-c", script]):
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert result.stderr.count("semicolons.csv seems to be separated by semicolons") == 1
