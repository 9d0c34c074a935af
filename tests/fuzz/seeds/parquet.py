import io

import pyarrow.parquet as pq

from . import in_each_variant
from .tables import tables

DELTAS = {"k": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY"}
SPLIT = {"k": "BYTE_STREAM_SPLIT", "s": "DELTA_LENGTH_BYTE_ARRAY"}
LAYOUTS = [
    {"compression": "none", "write_page_index": True, "data_page_size": 1, "write_batch_size": 15},
    {"compression": "none", "use_dictionary": False, "column_encoding": DELTAS},
    {"data_page_version": "2.0", "use_dictionary": False, "column_encoding": SPLIT},
    {"compression": "lz4", "use_deprecated_int96_timestamps": True, "row_group_size": 25},
]


def files(spark, scratch):
    for table in tables():
        for layout in LAYOUTS:
            sink = io.BytesIO()
            pq.write_table(table, sink, store_schema=False, **layout)
            yield sink.getvalue()
    rows = spark.range(0, 40, 1, 1).selectExpr(
        "int(id) k", "'v' || id % 9 s", "to_variant_object(struct(id, array(string(id)) a)) v"
    )
    options = {"compression": "none", "parquet.bloom.filter.enabled#k": "true"}
    rows.write.options(**options, **{"parquet.bloom.filter.max.bytes": 64}).parquet(f"{scratch}/t")
    yield next(scratch.glob("t/*.parquet")).read_bytes()


def seeds(spark, scratch):
    return in_each_variant(4, files(spark, scratch))
