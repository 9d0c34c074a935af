import struct
import zlib

ID = b"0b1e7a52-6c1f-4c55-9a35-3f0e5d7c2a10"


def text(value):
    return struct.pack("<I", len(value)) + value


def numbers(*values):
    return struct.pack(f"<{len(values)}q", *values)


def addition(serial, key, value):
    return b"\1" + numbers(serial, 7 - serial) + text(key) + text(value)


def seeds(spark, scratch):
    one = struct.pack("<I", 1)
    shape = one + text(b"rate") + one + text(b"globalLimit") + text(b"()") + text(b"(bigint)")
    pair = b"\1\1" + struct.pack("<d", 1.5) + b"\1" + text(b"a string that is long")
    row = b"\1" + numbers(3) + b"\1" + one + b"\1" + one + b"\1" + one + pair
    metadata = text(ID) + numbers(0) + shape
    files = [
        [metadata],
        [text(ID) + numbers(0) + text(b"1700000000000")],
        [
            text(ID) + numbers(0, 0, 0, 0, 0) + text(b"1"),
            addition(0, b"", row) + addition(1, b"k", b"\0\0") + b"\0" + numbers(2),
        ],
        [
            text(ID) + numbers(1, 0, 9, 0, 1) + text(b"2"),
            b"\2" + numbers(0),
            addition(3, b"k", row) + b"\0" + numbers(4),
        ],
        [text(ID) + numbers(2, 1700000003000) + text(b"3") + text(b"")],
    ]
    yield b"\0" + b"".join(text(frame) for frames in files for frame in [*frames, b""])
    check = zlib.crc32(metadata)
    whole = struct.pack("<II", len(metadata), check) + metadata + struct.pack("<II", 0, check)
    yield b"\1Firesteel checkpoint v1\n" + whole
    entry = b'{"path":"file:///t/a=1%20+/p.csv","size":5,"modificationTime":7,"action":"add"}'
    yield b"\2v1\n" + entry + b"\n" + entry
