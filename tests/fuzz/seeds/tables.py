"""Small tables of every type, for the seeds of file formats."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa

ROWS = range(40)
COLUMNS = [
    (pa.bool_(), lambda n: n % 3 == 0),
    (pa.int8(), lambda n: n - 20),
    (pa.int64(), lambda n: n**9),
    (pa.float32(), lambda n: n / 4),
    (pa.float64(), lambda n: n / 3),
    (pa.decimal128(9, 2), lambda n: Decimal(n) / 4),
    (pa.decimal128(38, 4), lambda n: Decimal(n**15)),
    (pa.date32(), lambda n: date(1500 + 20 * n, 1, 1)),
    (pa.timestamp("us", "UTC"), lambda n: datetime(2024, 1, 1) + timedelta(n)),
    (pa.binary(), lambda n: b"longer than a view holds"[: n % 25]),
    (pa.list_(pa.list_(pa.int32())), lambda n: [[n, None], [], None][: n % 4]),
    (pa.map_(pa.string(), pa.int32()), lambda n: [("a", n), ("b", None)][: n % 3]),
    (pa.struct([("a", pa.int16()), ("b", pa.string())]), lambda n: {"a": n, "b": str(n)}),
]


def table_of(kind, value):
    """The columns k and s, which the targets filter by, and one of this type."""
    values = pa.array([None if n % 7 == 3 else value(n) for n in ROWS], kind)
    return pa.table({"k": pa.array(ROWS, "int32"), "s": [f"v{n % 9}" for n in ROWS], "v": values})


def tables():
    return [table_of(*column) for column in COLUMNS]
