"""The benchmark must not count a wrong answer as right, nor a right one as wrong."""

import duckdb
import pyarrow as pa
import pytest
from answers import agrees

ROWS = "SELECT * FROM (VALUES (1, 'a'), (2, 'b'), (2, 'c'), (3, 'd'), (3, 'e')) t(k, v)"


@pytest.mark.parametrize(
    ("clause", "answer", "is_right"),
    [
        ("", "3e 2b 1a 3d 2c", True),
        ("", "3e 2b 1a 3d 2b", False),
        ("ORDER BY k", "1a 2c 2b 3e 3d", True),
        ("ORDER BY k", "2b 1a 2c 3d 3e", False),
        ("ORDER BY k + 0 LIMIT 4", "1a 2c 2b 3e", True),
        ("ORDER BY k LIMIT 4", "1a 2c 2b 4e", False),
        ("ORDER BY k LIMIT 4", "1a 2c 2b", False),
    ],
)
def test_agrees(clause, answer, is_right):
    db = duckdb.connect(config={"autoinstall_known_extensions": False})

    def reference(sql):
        return db.sql(sql).to_arrow_table()

    table = pa.Table.from_pylist([{"k": int(k), "v": v} for k, v in answer.split()])
    sql = f"{ROWS} {clause}"
    assert agrees(sql, table, reference(sql), reference) == is_right
