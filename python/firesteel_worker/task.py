"""A task from the engine, and what all actions share."""

import functools
import json
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkRuntimeError, PySparkTypeError
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import ArrayType, DataType, StructType

Batches = Iterator[pa.RecordBatch]


def failure(condition: str, **parameters: object) -> Exception:
    """One of PySpark's own errors, which users' tests look for by name."""
    return PySparkRuntimeError(None, condition, {k: str(v) for k, v in parameters.items()})


def wrong_return_type(expected: str, actual: str) -> Exception:
    return PySparkTypeError(None, "UDF_RETURN_TYPE", {"expected": expected, "actual": actual})


def iterable(result: Any, of: str) -> Iterator[Any]:
    if not hasattr(result, "__iter__"):
        raise wrong_return_type(f"iterator of {of}", type(result).__name__)
    items: Iterator[Any] = iter(result)
    return items


@dataclass
class Function:
    name: str
    eval_type: int
    version: str
    keywords: list[str | None]
    source: int  # from 1: an earlier function whose result is the one argument
    is_hidden: bool  # its result is only a source
    command: bytearray
    columns: slice  # its arguments, in the input

    def load(self) -> Any:
        own = "{}.{}".format(*sys.version_info)
        if self.version != own:
            raise failure(
                "PYTHON_VERSION_MISMATCH", worker_version=own, driver_version=self.version
            )
        return pickle.loads(self.command)

    @functools.cached_property
    def loaded(self) -> Any:
        return self.load()

    def split(self, values: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        """The arguments that go by position, and those that go by name."""
        named = {key: value for key, value in zip(self.keywords, values, strict=True) if key}
        return values[: len(values) - len(named)], named

    def positional(self, body: Callable[..., Any]) -> Callable[..., Any]:
        if not any(self.keywords):
            return body

        def call(*values: Any) -> Any:
            arguments, named = self.split(values)
            return body(*arguments, **named)

        return call


class Task:
    def __init__(self, description: dict[str, Any], pickles: list[bytearray]) -> None:
        self.description = description
        self.options: dict[str, Any] = description["options"]
        self.settings: dict[str, str] = description["settings"]
        self.time_zone: str = description["time_zone"]
        self.passed: int = description["passed"]
        self.outer: bool = description["outer"]
        self.state = pickles[-1]
        self.partition = 0
        self.kept: Any = None  # by an action, from one run to the next
        self.functions: list[Function] = []
        start = self.passed
        for entry, command in zip(description["functions"], pickles, strict=False):
            end = start + len(entry["keywords"])
            self.functions.append(Function(**entry, command=command, columns=slice(start, end)))
            start = end
        self.function = self.functions[0]

    @functools.cached_property
    def input_types(self) -> list[DataType]:
        return [field.dataType for field in StructType.fromJson(self.description["input"])]

    @functools.cached_property
    def result(self) -> StructType:
        return StructType.fromJson(self.description["result"])

    @property
    def batch_rows(self) -> int:
        rows = int(self.settings["spark.sql.execution.arrow.maxRecordsPerBatch"])
        return rows if rows > 0 else sys.maxsize

    def flag(self, key: str) -> bool:
        return self.settings[f"spark.sql.{key}"].strip().lower() == "true"

    def arrow_type(self, declared: DataType) -> pa.DataType:
        if self.flag("execution.arrow.useLargeVarTypes"):
            return to_arrow_type(declared, prefers_large_types=True)
        return to_arrow_type(declared)


def batch_of(columns: Sequence[pa.Array], count: int) -> pa.RecordBatch:
    """The engine takes columns by position."""
    if not columns:
        return pa.RecordBatch.from_struct_array(pa.repeat(pa.scalar({}, pa.struct([])), count))
    whole = [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in columns]
    return pa.RecordBatch.from_arrays(whole, [f"_{i}" for i in range(len(whole))])


def rows_of(structs: pa.StructArray) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(structs)


def groups_of(lists: pa.ListArray) -> Iterator[pa.Array]:
    values, offsets = lists.values, lists.offsets.to_pylist()
    return (values[start:end] for start, end in zip(offsets, offsets[1:], strict=False))


def element_type(declared: DataType) -> DataType:
    assert isinstance(declared, ArrayType)
    return declared.elementType


def in_batches(structs: pa.StructArray, rows: int) -> Iterator[pa.StructArray]:
    return (structs[start : start + rows] for start in range(0, len(structs), rows))


def answer(description: object, state: Any = None) -> pa.RecordBatch:
    """What python_ask expects."""
    from pyspark import cloudpickle

    return batch_of([pa.array([json.dumps(description)]), pa.array([cloudpickle.dumps(state)])], 1)
