"""Spark's types and Arrow results as the text that test files hold."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types as spark

NEEDS_QUOTES = re.compile(r'^$|^NULL$|^-{4}$|^[\s"#]|\s$|\|')


def type_text(data_type: spark.DataType, nullable: bool) -> str:
    """The type's usual name, with `not null` wherever that holds."""
    if isinstance(data_type, spark.ArrayType):
        text = f"array<{type_text(data_type.elementType, data_type.containsNull)}>"
    elif isinstance(data_type, spark.MapType):
        value = type_text(data_type.valueType, data_type.valueContainsNull)
        text = f"map<{type_text(data_type.keyType, True)}, {value}>"
    elif isinstance(data_type, spark.StructType):
        text = f"struct<{', '.join(map(field_text, data_type.fields))}>"
    else:
        text = data_type.simpleString()
    return text if nullable else f"{text} not null"


def field_text(field: spark.StructField) -> str:
    return f"{bare(field.name)}: {type_text(field.dataType, field.nullable)}"


def quoted(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False).replace("|", "\\u007c")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped)


def bare(text: str) -> str:
    """The text itself, unless it could be mistaken for something else."""
    return quoted(text) if NEEDS_QUOTES.search(text) or not text.isprintable() else text


@dataclass
class Printer:
    """Python's own classes cannot hold every value, so a column is read as `storage`."""

    storage: pa.DataType
    print_value: Callable[[Any], str]

    def __call__(self, value: Any) -> str:
        return "NULL" if value is None else self.print_value(value)


def instant(count: int, unit: Any) -> str:
    text = str(np.datetime64(count, unit)).replace("T", " ")
    return text.rstrip("0").rstrip(".") if "." in text else text


def nested_printer(arrow: pa.DataType) -> Printer:
    if pa.types.is_map(arrow):
        key, item = printer(arrow.key_type), printer(arrow.item_type)
        return Printer(
            pa.map_(key.storage, item.storage),
            lambda pairs: "{" + ", ".join(f"{key(k)} -> {item(v)}" for k, v in pairs) + "}",
        )
    if pa.types.is_list(arrow):
        item = printer(arrow.value_type)
        return Printer(pa.list_(item.storage), lambda items: f"[{', '.join(map(item, items))}]")
    if any(b"variant" in (field.metadata or {}) for field in arrow):
        return Printer(arrow, lambda parts: spark.VariantVal(**parts).toJson())
    fields = [printer(field.type) for field in arrow]
    return Printer(
        pa.struct([(f"field{i}", field.storage) for i, field in enumerate(fields)]),
        lambda row: "{" + ", ".join(f(v) for f, v in zip(fields, row.values(), strict=True)) + "}",
    )


def printer(arrow: pa.DataType, string: Callable[[str], str] = quoted) -> Printer:
    if pa.types.is_nested(arrow):
        return nested_printer(arrow)
    if pa.types.is_decimal(arrow):
        return Printer(arrow, lambda number: f"{number:f}")
    if pa.types.is_timestamp(arrow):
        zone = "Z" if arrow.tz else ""
        return Printer(pa.int64(), lambda count: instant(count, "us") + zone)
    scalars = {
        "bool": Printer(arrow, json.dumps),
        "float": Printer(arrow, lambda number: str(np.float32(number))),
        "string": Printer(pa.binary(), lambda data: string(data.decode(errors="surrogateescape"))),
        "binary": Printer(arrow, lambda data: f"X'{data.hex().upper()}'"),
        "date32[day]": Printer(pa.int32(), lambda days: instant(days, "D")),
        "time64[ns]": Printer(pa.int64(), lambda count: instant(count, "ns").split()[1]),
        "duration[us]": Printer(pa.int64(), "{}us".format),
        "month_interval": Printer(pa.int32(), "{}mo".format),
        "month_day_nano_interval": Printer(arrow, lambda parts: "{}mo {}d {}ns".format(*parts)),
    }
    return scalars.get(str(arrow), Printer(arrow, str))


def row_texts(stream: bytes) -> list[str]:
    """One line for each row of an Arrow IPC stream."""
    head, *messages = pa.ipc.MessageReader.open_stream(stream)
    printers = [printer(field.type, bare) for field in pa.ipc.read_schema(head)]
    storage = pa.schema([(f"column{i}", each.storage) for i, each in enumerate(printers)])
    lines = []
    for message in messages:
        batch = pa.ipc.read_record_batch(message, storage)
        batch.validate(full=True)
        columns = [list(map(p, c.to_pylist())) for p, c in zip(printers, batch, strict=True)]
        lines += [" | ".join(c[row] for c in columns) or "()" for row in range(batch.num_rows)]
    return lines
