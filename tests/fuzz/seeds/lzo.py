from . import snappy


def seeds(spark, scratch):
    yield b"\x15abcd\x28\x0c\x00\x6d\x00e\x00\x00\x11\x00\x00"
    yield b"flint and steel, " * 40 + bytes(700)
    yield from snappy.seeds(spark, scratch)
