"""Functions from the rows of a partition, a group or two groups to any other rows."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.types import StructType

from firesteel_worker import eval_types
from firesteel_worker.dialects import Pandas, check_names
from firesteel_worker.task import (
    Batches,
    Task,
    batch_of,
    element_type,
    failure,
    groups_of,
    in_batches,
    iterable,
    rows_of,
    wrong_return_type,
)

GROUPS_PANDAS = eval_types.GROUP_PANDAS, eval_types.GROUP_ITERATOR_PANDAS, eval_types.COGROUP_PANDAS
GROUPS_ARROW = eval_types.GROUP_ARROW, eval_types.GROUP_ITERATOR_ARROW, eval_types.COGROUP_ARROW
GROUP_ITERATORS = eval_types.GROUP_ITERATOR_PANDAS, eval_types.GROUP_ITERATOR_ARROW
COGROUPS = eval_types.COGROUP_PANDAS, eval_types.COGROUP_ARROW

Writer = Callable[[Any], list[pa.RecordBatch]]


def frame_writer(task: Task, declared: StructType, spare_columns: bool) -> Writer:
    write = Pandas(task).columns_writer(declared, spare_columns)
    return lambda frame: [batch_of(write(frame), len(frame))]


def table_writer(task: Task, declared: StructType, kind: Any) -> Writer:
    expected = task.arrow_type(declared)
    by_name = task.flag("legacy.execution.pandas.groupedMap.assignColumnsByName")

    def write(result: Any) -> list[pa.RecordBatch]:
        if not isinstance(result, kind):
            raise wrong_return_type(f"pyarrow.{kind.__name__}", type(result).__name__)
        if result.num_columns == result.num_rows == 0:
            return []
        if by_name:
            check_names(declared.names, result.schema.names)
            result = result.select(declared.names)
        mismatches = [
            f"column '{field.name}' (expected {field.type}, actual {actual})"
            for field, actual in zip(expected, result.schema.types, strict=False)
            if not same_type(actual, field.type)
        ]
        if mismatches:
            raise failure("RESULT_COLUMN_TYPES_MISMATCH", mismatch=", ".join(mismatches))
        return [batch_of(result.columns, result.num_rows)]

    return write


def same_type(actual: pa.DataType, expected: pa.DataType) -> bool:
    """A timestamp comes labelled with the session's time zone, and may go back so."""
    if pa.types.is_timestamp(actual) and pa.types.is_timestamp(expected):
        return bool(actual.unit == expected.unit and bool(actual.tz) == bool(expected.tz))
    return bool(actual == expected)


def map_partition(task: Task, batches: Batches) -> Batches:
    """The one argument is a struct of the input's columns."""
    body, declared = task.function.load()
    structs = (batch.column(task.passed) for batch in batches)
    if task.function.eval_type == eval_types.MAP_PANDAS:
        read = Pandas(task).reader(task.input_types[task.passed])
        write = frame_writer(task, declared, spare_columns=True)
        for frame in iterable(body(map(read, structs)), "pandas.DataFrame"):
            yield from write(frame)
        return
    for result in iterable(body(map(rows_of, structs)), "pyarrow.RecordBatch"):
        if not isinstance(result, pa.RecordBatch):
            actual = type(result).__name__
            raise wrong_return_type("iterator of pyarrow.RecordBatch", f"iterator of {actual}")
        yield result.select(range(min(result.num_columns, len(declared))))  # spare ones are ignored


def joined(pieces: list[pa.RecordBatch]) -> Batches:
    """Many small results make one message."""
    if pieces:
        table = pa.Table.from_batches(pieces)
        yield batch_of(table.columns, table.num_rows)
        pieces.clear()


def map_groups(task: Task, batches: Batches) -> Batches:
    """A row has a group's keys, and then its rows as an array, or two arrays for a cogroup."""
    body, declared = task.function.loaded
    eval_type = task.function.eval_type
    if eval_type not in GROUPS_PANDAS + GROUPS_ARROW:
        raise TypeError(f"{task.function.name} is of a kind that cannot be applied to groups.")
    sides, iterates = 2 if eval_type in COGROUPS else 1, eval_type in GROUP_ITERATORS
    takes_key = len(inspect.getfullargspec(body).args) > sides
    key_types = task.input_types[:-sides] if takes_key else []
    if eval_type in GROUPS_PANDAS:
        pandas = Pandas(task)
        key_readers = [pandas.series_reader(key) for key in key_types]
        readers = [pandas.reader(element_type(lists)) for lists in task.input_types[-sides:]]
        write = frame_writer(task, declared, spare_columns=False)
    else:
        key_readers = [lambda array: array] * len(key_types)
        readers = [rows_of if iterates else lambda s: pa.Table.from_batches([rows_of(s)])] * sides
        write = table_writer(task, declared, pa.RecordBatch if iterates else pa.Table)

    def apply(keys: pa.RecordBatch, groups: tuple[pa.StructArray, ...]) -> Iterator[Any]:
        key = tuple(read(keys.column(i))[0] for i, read in enumerate(key_readers))
        first = [key] if takes_key else []
        if iterates:
            parts = map(readers[0], in_batches(groups[0], task.batch_rows))
            return iterable(body(*first, parts), "tables")
        return iter([body(*first, *(read(g) for read, g in zip(readers, groups, strict=True)))])

    pieces: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        for row, groups in enumerate(zip(*map(groups_of, batch.columns[-sides:]), strict=True)):
            for result in apply(batch[row : row + 1], groups) if any(groups) else ():
                for piece in write(result):
                    if rows >= task.batch_rows or (pieces and piece.schema != pieces[0].schema):
                        yield from joined(pieces)
                        rows = 0
                    pieces.append(piece)
                    rows += piece.num_rows
    yield from joined(pieces)
