"""Between Arrow arrays and the values of plain functions, by the rules of Spark's pickled rows.

Both directions go a column at a time, through PySpark's internal form of values: numbers for dates
and times, and tuples for structs. A result of the wrong type becomes NULL.
"""

import array as arrays
import datetime
import decimal
import itertools
import math
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import types

NULL = type(None)
KNOWN = {NULL, bool, int, float, str, bytes, bytearray, list, tuple, dict, set, decimal.Decimal}
KNOWN |= {datetime.date, datetime.datetime, datetime.time, datetime.timedelta, arrays.array}
KNOWN |= {frozenset, complex}
VARIANT = pa.struct(
    [
        pa.field("value", pa.binary(), nullable=False),
        pa.field("metadata", pa.binary(), nullable=False, metadata={"variant": "true"}),
    ]
)
INTEGERS = {
    "ByteType": pa.int8(),
    "ShortType": pa.int16(),
    "IntegerType": pa.int32(),
    "LongType": pa.int64(),
    "DateType": pa.date32(),
    "TimeType": pa.time64("ns"),
    "TimestampType": pa.timestamp("us", "UTC"),
    "TimestampNTZType": pa.timestamp("us"),
    "DayTimeIntervalType": pa.duration("us"),
    "YearMonthIntervalType": pa.int32(),
}

# ---- To Python


def with_nulls(values: list[Any], array: pa.Array) -> list[Any]:
    if array.null_count > 0:
        for row in array.is_null().to_numpy(zero_copy_only=False).nonzero()[0].tolist():
            values[row] = None
    return values


def read_numbers(array: pa.Array) -> list[Any]:
    if pa.types.is_temporal(array.type):
        array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    dense = pa.Array.from_buffers(
        array.type, len(array), [None, array.buffers()[1]], 0, array.offset
    )
    return with_nulls(dense.to_numpy(zero_copy_only=False).tolist(), array)


def read_strings(array: pa.Array) -> list[Any]:
    try:
        return list(array.to_numpy(zero_copy_only=False).tolist())
    except (pa.ArrowException, UnicodeError):  # a STRING need not be valid UTF-8
        texts = array.cast(pa.large_binary()).to_pylist()
        return [None if text is None else text.decode(errors="replace") for text in texts]


def read_nested(array: pa.Array, declared: Any, binary: type) -> list[Any]:
    if isinstance(declared, types.StructType):
        fields = [read(array.field(i), f.dataType, binary) for i, f in enumerate(declared)]
        return list(zip(*fields, strict=True)) if fields else [()] * len(array)
    offsets = array.offsets.to_pylist()
    first = offsets[0]
    used = array.values[first : offsets[-1]]
    spans = [slice(start - first, end - first) for start, end in itertools.pairwise(offsets)]
    if isinstance(declared, types.ArrayType):
        elements = read(used, declared.elementType, binary)
        return [elements[span] for span in spans]
    keys = read(used.field(0), declared.keyType, binary)
    items = read(used.field(1), declared.valueType, binary)
    return [dict(zip(keys[span], items[span], strict=True)) for span in spans]


def read(array: pa.Array, declared: types.DataType, binary: type) -> list[Any]:
    if len(array) == array.null_count:
        return [None] * len(array)
    if isinstance(declared, types.UserDefinedType):
        return read(array, declared.sqlType(), binary)
    if isinstance(declared, types.StructType | types.ArrayType | types.MapType):
        return with_nulls(read_nested(array, declared, binary), array)
    if isinstance(declared, types.StringType):
        return read_strings(array)
    if isinstance(declared, types.BinaryType):
        return [None if value is None else binary(value) for value in array.to_pylist()]
    if type(declared).__name__ in (*INTEGERS, "BooleanType", "FloatType", "DoubleType"):
        return read_numbers(array)
    return list(array.to_pylist())


def to_values(array: pa.Array, declared: types.DataType, as_bytes: bool) -> list[Any]:
    values = read(array, declared, bytes if as_bytes else bytearray)
    return list(map(declared.fromInternal, values)) if declared.needConversion() else values


# ---- From Python


def java_float(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    exact = decimal.Decimal(repr(value))
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"{'-' if value < 0 else ''}{digits[0]}.{digits[1:] or '0'}E{exact.adjusted()}"


def java_text(value: Any) -> str:
    """Spark prints a result that is no string in the JVM."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return java_float(value)
    if isinstance(value, list | set):
        return f"[{', '.join(map(java_text, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{java_text(k)}={java_text(v)}' for k, v in value.items())}}}"
    return str(value)


def check_portable(value: Any) -> None:
    """Spark's JVM cannot unpickle an object whose constructor takes data, such as a range."""
    recipe, kind = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL), type(value)
    if not isinstance(recipe, str) and not all(isinstance(part, type) for part in recipe[1]):
        raise TypeError(
            f"A plain Python function returned a {kind.__module__}.{kind.__name__}, which Spark "
            "cannot unpickle. Convert it to a built-in type, as with .item() or list()."
        )


def keep(values: Sequence[Any], wanted: type, other: Callable[[Any], Any]) -> Sequence[Any]:
    """The values of the wanted type, and what `other` makes of the rest."""
    kinds = set(map(type, values))
    if kinds <= {wanted, NULL}:
        return values
    for kind in kinds - KNOWN:
        if not issubclass(kind, dict | tuple):
            check_portable(next(value for value in values if type(value) is kind))
    return [v if v is None or type(v) is wanted else other(v) for v in values]


def nothing(_: Any) -> None:
    return None


def write_integers(values: Sequence[Any], target: pa.DataType) -> pa.Array:
    """A number that is too large wraps, unless it is too large for any integer type."""
    values = keep(values, int, nothing)
    try:
        longs = pa.array(values, pa.int64())
    except (OverflowError, pa.ArrowInvalid):
        fitting = [v if v is not None and -(2**63) <= v < 2**63 else None for v in values]
        longs = pa.array(fitting, pa.int64())
    return longs.cast(pa.type_for_alias(f"int{target.bit_width}"), safe=False).view(target)


def write_decimals(values: Sequence[Any], declared: types.DecimalType) -> pa.Array:
    context = decimal.Context(declared.precision, decimal.ROUND_HALF_UP)
    unit = decimal.Decimal(1).scaleb(-declared.scale)

    def fit(value: decimal.Decimal) -> decimal.Decimal:
        try:
            return context.quantize(value, unit)
        except decimal.InvalidOperation:
            raise ArithmeticError(f"{value} does not fit {declared.simpleString()}") from None

    decimals = keep(values, decimal.Decimal, nothing)
    fitted = [None if v is None or v.is_nan() else fit(v) for v in decimals]
    return pa.array(fitted, pa.decimal128(declared.precision, declared.scale))


def to_binary(value: Any) -> bytes | None:
    if isinstance(value, str):
        return value.encode()
    return bytes(value) if isinstance(value, bytearray) else None


def to_list(value: Any) -> list[Any] | None:
    if isinstance(value, bytes | bytearray):  # an array of signed bytes to the JVM
        value = arrays.array("b", value)
    return list(value) if isinstance(value, tuple | arrays.array) else None


def offsets_of(containers: Sequence[Any]) -> pa.Array:
    """A NULL offset makes a NULL container."""
    ends = list(itertools.accumulate((len(c or ()) for c in containers), initial=0))
    return pa.array(ends, pa.int32(), mask=pa.array([c is None for c in containers] + [False]))


def write_fields(rows: Sequence[Any], declared: types.StructType) -> list[pa.Array]:
    blank = (None,) * len(declared)
    for row in rows:
        if row is not None and len(row) != len(blank):
            raise ValueError(
                "[STRUCT_ARRAY_LENGTH_MISMATCH] Input row doesn't have expected number of values "
                f"required by the schema. {len(blank)} fields are required while {len(row)} values "
                "are provided."
            )
    columns = list(zip(*(blank if row is None else row for row in rows), strict=True))
    return [write(columns[i] if rows else (), f.dataType) for i, f in enumerate(declared)]


def write_structs(values: Sequence[Any], declared: types.StructType) -> pa.Array:
    rows = keep(values, tuple, lambda value: value if isinstance(value, tuple) else None)
    fields = write_fields(rows, declared)
    if not fields:
        return pa.array([None if row is None else {} for row in rows], pa.struct([]))
    mask = pa.array([row is None for row in rows], pa.bool_())
    return pa.StructArray.from_arrays(fields, declared.names, mask=mask)


def write(values: Sequence[Any], declared: types.DataType) -> pa.Array:
    if type(declared).__name__ in INTEGERS:
        return write_integers(values, INTEGERS[type(declared).__name__])
    match declared:
        case types.StringType():
            return pa.array(keep(values, str, java_text), pa.string())
        case types.DoubleType():
            return pa.array(keep(values, float, nothing), pa.float64())
        case types.FloatType():
            return write(values, types.DoubleType()).cast(pa.float32(), safe=False)
        case types.BooleanType():
            return pa.array(keep(values, bool, nothing), pa.bool_())
        case types.BinaryType():
            return pa.array(keep(values, bytes, to_binary), pa.binary())
        case types.DecimalType():
            return write_decimals(values, declared)
        case types.ArrayType():
            lists = keep(values, list, to_list)
            elements = write([e for one in lists if one for e in one], declared.elementType)
            return pa.ListArray.from_arrays(offsets_of(lists), elements)
        case types.MapType():
            maps = keep(values, dict, lambda value: value if isinstance(value, dict) else None)
            keys = write([k for one in maps if one for k in one], declared.keyType)
            items = write([v for one in maps if one for v in one.values()], declared.valueType)
            return pa.MapArray.from_arrays(offsets_of(maps), keys, items)
        case types.StructType():
            return write_structs(values, declared)
        case types.UserDefinedType():
            return write(values, declared.sqlType())
        case types.NullType():
            return pa.nulls(len(values))
    if declared.typeName() == "variant":
        return pa.array(keep(values, dict, nothing), VARIANT)
    raise TypeError(f"A Python function cannot return {declared.simpleString()}.")


def from_values(values: list[Any], declared: types.DataType) -> pa.Array:
    internal = list(map(declared.toInternal, values)) if declared.needConversion() else values
    return write(internal, declared)
