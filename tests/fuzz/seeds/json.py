from . import in_each_variant, own_files


def seeds(spark, scratch):
    record = rb"""{"a": 1, "b": "\u00e9\n", "c": 2.50, "d": "2024-02-29", "f": NaN, "g": true,
        "e": "2024-01-01T10:00:00Z", "h": [{"a": -5}, null], "i": {"k": "AAE="}, "j": [1e3, {}]}"""
    return in_each_variant(7, [record, b"$.a[0]['b']", *own_files("json")])
