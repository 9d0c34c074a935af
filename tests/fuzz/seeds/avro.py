import io
from decimal import Decimal

import fastavro

from . import in_each_variant

CENTS = {"logicalType": "decimal", "precision": 9, "scale": 2}
COLUMNS = [
    (["null", "boolean", "float", "string"], lambda n: [None, True, 0.5, "flint"][n % 4]),
    ({"type": "bytes", **CENTS}, lambda n: Decimal(n) / 4),
    ({"type": "fixed", "name": "f", "size": 4, **CENTS}, lambda n: Decimal(-n)),
    ({"type": "enum", "name": "e", "symbols": ["a", "b"]}, lambda n: "ab"[n % 2]),
    ({"type": "int", "logicalType": "date"}, lambda n: -n * 20000),
    ({"type": "long", "logicalType": "timestamp-millis"}, lambda n: n**9),
    ({"type": "array", "items": {"type": "array", "items": "null"}}, lambda n: [[None] * n, []]),
    ({"type": "map", "values": ["double", "null"]}, lambda n: {str(k): k / 3 for k in range(n)}),
    (["null", "r"], lambda n: {"k": n, "v": {"k": 0, "v": None}} if n % 2 else None),
]


def files():
    layouts = [(column, "null") for column in COLUMNS]
    layouts += [(COLUMNS[0], codec) for codec in ("deflate", "snappy", "bzip2", "xz")]
    for (kind, value), codec in layouts:
        fields = [{"name": "k", "type": "int"}, {"name": "v", "type": kind}]
        rows = [{"k": n, "v": value(n)} for n in range(20)]
        sink = io.BytesIO()
        schema = {"type": "record", "name": "r", "fields": fields}
        fastavro.writer(sink, schema, rows, codec, sync_interval=99, sync_marker=b"sync" * 4)
        yield sink.getvalue()


def seeds(spark, scratch):
    return in_each_variant(3, files())
