import pyarrow as pa

from .tables import table_of, tables

OTHER_LAYOUTS = [
    (pa.dictionary(pa.int8(), pa.string()), lambda n: str(n % 4)),
    (pa.string_view(), lambda n: "longer than a view holds"[: n % 25]),
    (pa.large_list(pa.large_string()), lambda n: ["a"] * (n % 3)),
    (pa.duration("us"), lambda n: n),
    (pa.null(), lambda n: None),
]


def written(open_writer, table, compression=None):
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with open_writer(sink, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=25)
    return sink.getvalue().to_pybytes()


def seeds(spark, scratch):
    for table in [*tables(), *(table_of(*layout) for layout in OTHER_LAYOUTS)]:
        yield b"\0" + written(pa.ipc.new_stream, table)
        yield b"\1" + written(pa.ipc.new_stream, table, "lz4")
        yield b"\1" + written(pa.ipc.new_file, table)
