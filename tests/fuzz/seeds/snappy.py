import pyarrow as pa


def seeds(spark, scratch):
    keys = b"".join((n * 3).to_bytes(8, "little") for n in range(400))
    words = b" ".join(b"flint steel"[n % 5 : n % 7 + 5] for n in range(500))
    noise = bytes(n * n * n % 251 for n in range(300))
    for plain in b"", b"a" * 500, keys, words, noise, noise + words + keys + noise:
        yield pa.compress(plain, "snappy", asbytes=True)
