"""The installed libraries, and the examples that are built on them."""

import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from installation import ROOT, STRICT, output_of

# Names may be added here. None may ever go.
EXPORTED = """
    aggregate alias as bigint binary boolean builder_cancel builder_free builder_new call cast col
    create_view distinct double engine_free engine_new error_condition error_free error_message
    error_sqlstate execute explain filter free int join limit named null order parse read
    read_stream run schema select session_cancel session_free session_get session_new session_set
    show sort sql stream_error string substrait_emit substrait_execute substrait_validate table
    union version write
"""


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.parquet"
    priorities = ["high", "low", "high", "low", "high", "none"]
    prices = [200000, 150000, 300000, 5, 100001, 100000]
    pq.write_table(pa.table({"o_orderpriority": priorities, "o_totalprice": prices}), path)
    return path


@pytest.mark.parametrize("suffix", [".so", ".a"])
def test_only_the_api_is_exported(installation, suffix):
    table = "--dynamic" if suffix == ".so" else "--extern-only"
    listed = output_of("nm", table, "--defined-only", installation.library.with_suffix(suffix))
    names = set(re.findall(r"(?m)^\w+ [^A] (\w+)", listed))
    expected = {f"firesteel_{name}" for name in EXPORTED.split()}
    assert names == expected | {"AdbcDriverInit", "AdbcFiresteelInit"}


def test_the_soname_has_the_abi_version(installation):
    assert "[libfiresteel.so.1]" in output_of("readelf", "--dynamic", installation.library)


@pytest.mark.parametrize("language", [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++11")])
def test_the_header_stands_alone(installation, language):
    compiler, name, standard = language
    source = '#include <firesteel.h>\nFIRESTEEL_PLUGIN("empty", 0)\n'
    flags = [standard, "-pedantic", "-fsyntax-only", *STRICT, *installation.flags("--cflags")]
    output_of(compiler, *flags, "-x", name, "-", input=source)


def test_thirty_lines_query_a_parquet_file(installation, orders, tmp_path):
    assert len((ROOT / "examples/query_parquet.c").read_text().splitlines()) <= 30
    program = installation.program("examples/query_parquet.c")
    shown = output_of(program, orders, "SELECT sum(o_totalprice) AS total FROM t", cwd=tmp_path)
    assert shown == "+------+\n|total |\n+------+\n|850006|\n+------+\n"
    failed = subprocess.run(
        [program, orders, "SELECT x FROM t"], capture_output=True, text=True, cwd=tmp_path
    )
    assert failed.returncode == 1
    assert failed.stderr.startswith("[UNRESOLVED_COLUMN.WITH_SUGGESTION]")
    assert "Sanitizer" not in failed.stderr


def test_the_cmake_package_and_two_ways_to_one_plan(installation, orders, tmp_path):
    examples, found = installation.copy_of("examples"), f"-DCMAKE_PREFIX_PATH={installation.prefix}"
    output_of("cmake", "-S", examples, "-B", tmp_path, found)
    output_of("cmake", "--build", tmp_path)
    shown = output_of(tmp_path / "sql_and_dataframe", orders, cwd=tmp_path)
    _, as_sql, as_dataframe = re.split(r"#### \w+\n", shown)
    assert as_sql == as_dataframe
    assert "== Optimized Logical Plan ==" in as_sql
    assert re.findall(r"\|(\w+) *\|(\d+)", as_sql) == [("high", "3"), ("low", "1")]

    static = tmp_path / "query_parquet"
    assert "libfiresteel" not in output_of("readelf", "--dynamic", static)
    assert "|6 " in output_of(static, orders, "SELECT count(*) FROM t", cwd=tmp_path)
