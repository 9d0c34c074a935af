"""Each word is a field, as targets/arrow_schema.c reads them."""


def seeds(spark, scratch):
    for fields in (
        "4+s 0n 0L 0vu 0tsn:UTC",
        "3+s 0d:38,10 0d:9,2,32 0w:16",
        "2+s 1+w:3 0g 1+L 9c 0u",
        "1+s 1+m 2+s 0i 1+l 0tin",
    ):
        yield fields.replace(" ", "\n").encode()
