import io

from pyarrow import orc

from . import in_each_variant
from .tables import tables

LAYOUTS = [
    {"file_version": "0.11", "row_index_stride": 16},
    {"dictionary_key_size_threshold": 1, "row_index_stride": 16, "bloom_filter_columns": [2]},
    {"compression": "zlib", "compression_strategy": "compression"},
]


def files(spark, scratch):
    for table in tables():
        for layout in LAYOUTS:
            sink = io.BytesIO()
            orc.write_table(table, sink, **layout)
            yield sink.getvalue()
    rows = spark.range(0, 1100, 1, 1).selectExpr(
        "int(id) k", "'v' || id DIV 200 s", "array(nullif(id DIV 500, 1)) v"
    )
    options = {"orc.row.index.stride": 1000, "orc.compress.size": 64}
    rows.write.options(**options).orc(f"{scratch}/t", compression="lzo")
    yield next(scratch.glob("t/*.orc")).read_bytes()


def seeds(spark, scratch):
    return in_each_variant(3, files(spark, scratch))
