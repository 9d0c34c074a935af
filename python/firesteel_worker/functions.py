"""Functions that give one value for each row or group."""

import collections
import functools
import itertools
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import cloudpickle

from firesteel_worker import eval_types, values
from firesteel_worker.dialects import Arrow, Coerced, Dialect, Pandas, Plain, Reader
from firesteel_worker.task import (
    Batches,
    Function,
    Task,
    batch_of,
    element_type,
    failure,
    groups_of,
    iterable,
)

DIALECTS: dict[int, type[Dialect]] = {
    eval_types.PLAIN: Plain,
    eval_types.COERCED: Coerced,
    eval_types.SCALAR_PANDAS: Pandas,
    eval_types.ITERATOR_PANDAS: Pandas,
    eval_types.AGGREGATE_PANDAS: Pandas,
    eval_types.SCALAR_ARROW: Arrow,
    eval_types.ITERATOR_ARROW: Arrow,
    eval_types.AGGREGATE_ARROW: Arrow,
}


def dialect_of(task: Task, function: Function) -> Dialect:
    if function.eval_type not in DIALECTS:
        raise TypeError(f"{function.name} is of a kind that cannot be called in an expression.")
    return DIALECTS[function.eval_type](task)


def numbered(readers: list[Reader]) -> list[Reader]:
    """Each Series is named for its place, which labels its column once it is put in a frame."""

    def read_as(name: str, read: Reader, array: pa.Array) -> Any:
        argument = read(array)
        if isinstance(argument, pd.Series):
            argument.name = name
        return argument

    return [functools.partial(read_as, f"_{i}", read) for i, read in enumerate(readers)]


def arguments_reader(task: Task, function: Function) -> Callable[[pa.RecordBatch], list[Any]]:
    dialect = dialect_of(task, function)
    readers = numbered([dialect.reader(one) for one in task.input_types[function.columns]])
    return lambda batch: [
        read(array) for read, array in zip(readers, batch.columns[function.columns], strict=True)
    ]


def call_rows(body: Callable[..., Any], columns: list[list[Any]], count: int) -> list[Any]:
    calls = map(body, *columns) if columns else itertools.starmap(body, [()] * count)
    results = list(calls)  # a StopIteration from the function only cuts this short
    if len(results) < count:
        raise failure("STOP_ITERATION_OCCURRED", exc="StopIteration")
    return results


class Step:
    """One of a task's scalar functions."""

    def __init__(self, task: Task, number: int, function: Function) -> None:
        body, declared = function.loaded
        self.function, self.body = function, function.positional(body)
        self.dialect = dialect_of(task, function)
        self.read = arguments_reader(task, function)
        self.takers = sum(other.source == number for other in task.functions)
        if function.is_hidden:
            return
        self.write = self.dialect.writer(declared)
        if isinstance(self.dialect, Plain) and declared.needConversion() and not self.takers:
            # At once, because the function may fill the same object again for the next row.
            given = self.body
            self.body = lambda *arguments: declared.toInternal(given(*arguments))
            self.write = lambda results: values.write(results, declared)

    def call(self, arguments: list[Any], count: int) -> Any:
        if isinstance(self.dialect, Plain | Coerced):
            return call_rows(self.body, arguments, count)
        return self.body(*arguments)

    def hand_on(self, result: Any) -> Any:
        """A function may change its argument, which others must not notice."""
        is_shared = self.takers > 1 or not self.function.is_hidden
        return pickle.loads(cloudpickle.dumps(result)) if is_shared else result

    def column(self, result: Any, count: int) -> pa.Array:
        column = self.write(result)
        if len(column) != count:
            raise failure(
                "SCHEMA_MISMATCH_FOR_PANDAS_UDF",
                udf_type="pandas_udf" if isinstance(self.dialect, Pandas) else "arrow_udf",
                expected=count,
                actual=len(column),
            )
        return column


def scalar(task: Task, batches: Batches) -> Batches:
    steps = [Step(task, number, one) for number, one in enumerate(task.functions, 1)]
    for batch in batches:
        columns, count = batch.columns[: task.passed], batch.num_rows
        results: list[Any] = []
        for step in steps:
            at = step.function.source - 1
            arguments = step.read(batch) if at < 0 else [steps[at].hand_on(results[at])]
            results.append(step.call(arguments, count))
            if not step.function.is_hidden:
                columns.append(step.column(results[-1], count))
        yield batch_of(columns, count)


def iterate(task: Task, batches: Batches) -> Batches:
    """The function may read ahead, and cut its results anywhere."""
    body, declared = task.function.load()
    dialect = dialect_of(task, task.function)
    read, write = arguments_reader(task, task.function), dialect.writer(declared)
    waiting: collections.deque[pa.RecordBatch] = collections.deque()
    given = 0

    def arguments() -> Iterator[Any]:
        for batch in batches:
            waiting.append(batch)
            columns = read(batch)
            yield columns[0] if len(columns) == 1 else tuple(columns)

    unit = "pandas.Series" if isinstance(dialect, Pandas) else "pyarrow.Array"
    for results in map(write, iterable(body(arguments()), unit)):
        while len(results) > 0:
            if not waiting:
                raise failure("OUTPUT_EXCEEDS_INPUT_ROWS")
            rows = waiting.popleft()
            count = min(len(results), rows.num_rows)
            if count < rows.num_rows:
                waiting.appendleft(rows[count:])
            yield batch_of([*rows[:count].columns[: task.passed], results[:count]], count)
            results, given = results[count:], given + count
    if next(batches, None) is not None:
        raise failure("INPUT_NOT_FULLY_CONSUMED")
    if waiting:
        taken = given + sum(rows.num_rows for rows in waiting)
        raise failure("RESULT_ROWS_MISMATCH", output_length=given, input_length=taken)


def aggregate(task: Task, batches: Batches) -> Batches:
    """Each argument is an array with a group's values."""
    body, declared = task.function.loaded
    body = task.function.positional(body)
    dialect = dialect_of(task, task.function)
    reader = dialect.series_reader if isinstance(dialect, Pandas) else dialect.reader
    readers = numbered([reader(element_type(lists)) for lists in task.input_types])
    write = dialect.writer(declared)
    column_of: Any = pd.Series if isinstance(dialect, Pandas) else pa.array
    for batch in batches:
        groups = [map(r, groups_of(lists)) for r, lists in zip(readers, batch.columns, strict=True)]
        results = [body(*arguments) for arguments in zip(*groups, strict=True)]
        # Results of different types would otherwise be widened to a common one.
        runs = [write(column_of(list(run))) for _, run in itertools.groupby(results, type)]
        yield batch_of([pa.concat_arrays(runs)], batch.num_rows)
