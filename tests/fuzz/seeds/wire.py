import struct

INT, STRING, BINARY, ARRAY = b"\x05", b"\x0a\x00\x00\x00", b"\x0b", b"\x13"


def sized(data):
    return bytes([len(data)]) + data


def name(text):
    return b"\x01" + sized(text)


def seeds(spark, scratch):
    numbers = b"\x03" + sized(b"\x05") + sized(struct.pack("<3i", 7, 0, -9))
    texts = b"\x02\x00" + sized(b"flint") + sized(b"longer than an inline string")
    spans = b"\x02\x00" + sized(struct.pack("<4I", 0, 1, 1, 2))
    yield b"\x00" + INT + numbers
    yield b"\x00" + STRING + texts
    yield b"\x00" + ARRAY + b"\x01" + name(b"element") + INT + b"\x01\x00" + spans + numbers
    pieces = b"\x01\x04" + name(b"/shuffle/a") + bytes([9, 20, 1, 3, 40, 30, 0])
    yield b"\x01" + pieces + b"\x00\x01" + BINARY + texts + sized(b"") + bytes([1, 0, 3, 12, 0, 99])
    yield (
        b"\x02"
        + name(b"DIVIDE_BY_ZERO")
        + b"\x03"
        + name(b"No.")
        + name(b"SELECT 1/0")
        + b"\x07\x03"
    )
    yield b"\x03" + name(b"Firesteel 0.1.0 fragment 1") + name(b"1") + bytes(8)
