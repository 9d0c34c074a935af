import pyarrow as pa


def field(tag, value):
    return tag + bytes([len(value) & 127 | 128, len(value) >> 7]) + value


def seeds(spark, scratch):
    words = pa.array(["a", None, "bc"]).dictionary_encode()
    table = pa.table({"n": pa.array([1, 2, None], pa.uint8()), "s": words, "l": [[1.5], [], None]})
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write(table)
    upload = b""
    for message in pa.ipc.MessageReader.open_stream(stream.getvalue()):
        data = field(b"\x12", message.metadata.to_pybytes())
        data += field(b"\xc2\x3e", message.body.to_pybytes() if message.body else b"")
        upload += len(data).to_bytes(2, "little") + data
    return [upload]
