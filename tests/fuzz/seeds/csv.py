from . import in_each_variant, own_files


def seeds(spark, scratch):
    row = b'1,"a ""b""",2.50,2024-02-29,2024-01-01T10:00:00Z,1e3,true'
    return in_each_variant(8, [row, *own_files("csv")])
