"""Table functions."""

import contextlib
import dataclasses
import inspect
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types

from firesteel_worker import values
from firesteel_worker.dialects import Coerced, Plain
from firesteel_worker.eval_types import TABLE_ARROW, TABLE_COERCED, TABLE_PLAIN
from firesteel_worker.task import (
    Batches,
    Task,
    answer,
    batch_of,
    element_type,
    failure,
    groups_of,
    in_batches,
    rows_of,
)

# ---- analyze


def check_analysis(result: Any, has_table: bool) -> None:
    from pyspark.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn, SelectedColumn

    if not isinstance(result, AnalyzeResult):
        raise PySparkValueError(
            "The static 'analyze' method expects a result of type pyspark.sql.udtf.AnalyzeResult, "
            f"not {type(result)}."
        )
    if not isinstance(result.schema, types.StructType):
        raise PySparkValueError(f"The 'schema' must be a StructType, not {type(result.schema)}.")
    kinds = {"partitionBy": PartitioningColumn, "orderBy": OrderingColumn, "select": SelectedColumn}
    for name, kind in kinds.items():
        columns = getattr(result, name)
        if not isinstance(columns, list | tuple) or not all(isinstance(c, kind) for c in columns):
            raise PySparkValueError(f"'{name}' must be a list or tuple of '{kind.__name__}'.")
    if not has_table and (result.withSinglePartition or result.partitionBy):
        raise PySparkValueError(
            "'analyze' asks for partitions, but the call has no table argument."
        )


def describe_order(column: Any) -> dict[str, Any]:
    first = column.ascending if column.overrideNullsFirst is None else column.overrideNullsFirst
    return {"name": column.name, "descending": not column.ascending, "nulls_last": not first}


def analyze(task: Task, batches: Batches) -> Batches:
    from pyspark.sql.udtf import AnalyzeArgument

    (row,) = batches
    kinds, plain = task.options["kinds"], Plain(task)
    arguments, named = task.function.split(
        [
            AnalyzeArgument(
                declared, plain.reader(declared)(array)[0], kind == "table", kind == "constant"
            )
            for declared, array, kind in zip(task.input_types, row.columns, kinds, strict=True)
        ]
    )
    result = task.function.load().analyze(*arguments, **named)
    check_analysis(result, "table" in kinds)
    description = {
        "schema": result.schema.json(),
        "single": bool(result.withSinglePartition),
        "partition": [{"name": column.name} for column in result.partitionBy],
        "order": [describe_order(column) for column in result.orderBy],
        "select": [
            {"name": c.name} | ({"alias": c.alias} if c.alias else {}) for c in result.select
        ],
    }
    yield answer(description, result)


# ---- Calling the class


class Handler:
    """The user's class, with Spark's errors for what it does wrong."""

    def __init__(self, task: Task) -> None:
        from pyspark.sql.udtf import SkipRestOfInputTableException

        self.function = task.function
        self.skip = SkipRestOfInputTableException
        self.kind = task.function.load()
        self.analysis = pickle.loads(task.state) if task.state else None
        self.parameters = len(inspect.getfullargspec(self.kind).args) - 1
        if self.parameters > (1 if task.state else 0):
            problem = "IMPLEMENTS_ANALYZE_METHOD" if task.state else "NO_ANALYZE_METHOD"
            raise failure(f"UDTF_CONSTRUCTOR_INVALID_{problem}", name=self.function.name)

    def attempt(self, name: str, method: Callable[..., Any], arguments: Sequence[Any] = ()) -> Any:
        try:
            return method(*arguments)
        except self.skip:
            raise
        except Exception as error:
            raise failure("UDTF_EXEC_ERROR", method_name=name, error=error) from error

    def call(self, name: str, method: Callable[..., Any], arguments: Sequence[Any] = ()) -> Any:
        results = self.attempt(name, method, arguments)
        if results is not None and not isinstance(results, Iterable):
            raise failure("UDTF_RETURN_NOT_ITERABLE", type=type(results).__name__, func=name)
        return () if results is None else results

    def construct(self) -> Any:
        given = [dataclasses.replace(self.analysis)] if self.parameters > 0 else []  # type: ignore[type-var]
        instance = self.attempt("__init__", self.kind, given)
        arguments, named = self.function.split(self.function.keywords)
        try:
            inspect.signature(instance.eval).bind(*arguments, **named)
        except TypeError as error:
            condition = "UDTF_EVAL_METHOD_ARGUMENTS_DO_NOT_MATCH_SIGNATURE"
            raise failure(condition, name=self.function.name, reason=error) from None
        return instance

    def run(self, calls: Iterable[tuple[Any, Sequence[Any]]], outer: bool) -> Iterator[Any]:
        """One instance's life. Gives (place, method, result); `terminate` has the last place."""
        instance = self.construct()
        evaluate = self.function.positional(instance.eval)
        try:
            with contextlib.suppress(self.skip):
                for place, arguments in calls:
                    is_empty = True
                    for result in self.call("eval", evaluate, arguments):
                        is_empty = False
                        yield place, "eval", result
                    if is_empty and outer:
                        yield place, "eval", None
            if hasattr(instance, "terminate"):
                for result in self.call("terminate", instance.terminate):
                    yield place, "terminate", result
        finally:
            if hasattr(instance, "cleanup"):
                instance.cleanup()


# ---- Arguments. A call's place is the batch and the row that it came from.

Call = tuple[tuple[pa.RecordBatch, int], Sequence[Any]]


def calls_maker(task: Task, declared: list[types.DataType]) -> Callable[..., Iterable[Any]]:
    """It turns a column for each argument into the arguments of each call."""
    table = task.options.get("table")
    if task.function.eval_type == TABLE_ARROW:
        return lambda columns, _: [[rows_of(c) if i == table else c for i, c in enumerate(columns)]]
    dialect = Plain(task) if task.function.eval_type == TABLE_PLAIN else Coerced(task)
    readers = [dialect.reader(one) for one in declared]
    return lambda columns, count: (
        zip(*(read(column) for read, column in zip(readers, columns, strict=True)), strict=True)
        if columns
        else [()] * count
    )


def partition_calls(task: Task, batches: Batches) -> Iterator[Iterator[Call]]:
    """An empty partition gets no instance, so nothing comes of its `terminate`."""
    make = calls_maker(task, task.input_types[task.passed :])
    if (first := next(batches, None)) is not None:
        yield (
            ((batch, row), arguments)
            for batch in itertools.chain([first], batches)
            for row, arguments in enumerate(make(batch.columns[task.passed :], batch.num_rows))
        )


def group_calls(task: Task, batches: Batches) -> Iterator[Iterator[Call]]:
    table, declared = task.options["table"], task.input_types[task.passed :]
    declared[table] = element_type(declared[table])
    make = calls_maker(task, declared)

    def calls(batch: pa.RecordBatch, row: int, group: pa.StructArray) -> Iterator[Call]:
        for part in in_batches(group, task.batch_rows):
            repeated = pa.repeat(row, len(part))
            given = enumerate(batch.columns[task.passed :])
            columns = [part if i == table else column.take(repeated) for i, column in given]
            yield from (((batch, row), arguments) for arguments in make(columns, len(part)))

    for batch in batches:
        for row, group in enumerate(groups_of(batch.column(task.passed + table))):
            yield calls(batch, row, group)


# ---- Results


def check_row(task: Task, method: str, row: Any) -> Any:
    width = len(task.result)
    if task.function.eval_type == TABLE_COERCED and width == 1 and not isinstance(row, tuple):
        return (row,)
    if row is None:
        return None
    if hasattr(row, "__len__") and len(row) != width:
        raise failure("UDTF_RETURN_SCHEMA_MISMATCH", expected=width, actual=len(row), func=method)
    if not isinstance(row, list | dict | tuple) and not hasattr(row, "__dict__"):
        raise failure("UDTF_INVALID_OUTPUT_ROW_TYPE", type=type(row).__name__, func=method)
    return row


def convert_rows(task: Task, rows: list[Any]) -> list[pa.Array]:
    if task.function.eval_type == TABLE_PLAIN:
        return values.write_fields(rows, task.result)
    from pyspark.sql.conversion import LocalDataToArrowConversion

    try:
        return list(LocalDataToArrowConversion.convert(rows, task.result, False).columns)
    except Exception as error:
        raise failure(
            "UDTF_ARROW_TYPE_CONVERSION_ERROR",
            data=rows[:10],
            schema=task.result.simpleString(),
            arrow_schema=task.arrow_type(task.result),
        ) from error


def write_rows(
    task: Task, source: pa.RecordBatch, owners: list[int], rows: list[Any]
) -> pa.RecordBatch:
    """Each row follows the passed columns of its owner, which is a row of `source`."""
    columns = convert_rows(task, rows)
    for index, (field, column) in enumerate(zip(task.result, columns, strict=True)):
        if not field.nullable and column.null_count > 0:
            problem = (
                f"Column {index} within a returned row had a value of None, but is not nullable."
            )
            raise failure("UDTF_EXEC_ERROR", method_name="eval' or 'terminate", error=problem)
    passed = [column.take(owners) for column in source.columns[: task.passed]]
    return batch_of(passed + columns, len(rows))


def gather_rows(task: Task, results: Iterable[Any]) -> Batches:
    source, most = None, task.batch_rows
    owners: list[int] = []
    rows: list[Any] = []
    # A plain row is converted at once, because the function may go on to change it.
    freeze = task.result.toInternal if task.function.eval_type == TABLE_PLAIN else lambda row: row
    for (batch, owner), method, result in results:
        if rows and (batch is not source or len(rows) == most):
            yield write_rows(task, source, owners, rows)
            owners, rows = [], []
        source = batch
        owners.append(owner)
        rows.append(freeze(check_row(task, method, result)))
    if rows:
        yield write_rows(task, source, owners, rows)


def write_table(task: Task, method: str, table: Any) -> pa.RecordBatch:
    if not isinstance(table, pa.Table | pa.RecordBatch):
        raise PySparkTypeError(f"'{method}' must yield Arrow tables, not {type(table).__name__}.")
    width, names = len(task.result), table.schema.names
    if len(names) != width:
        raise failure("UDTF_RETURN_SCHEMA_MISMATCH", expected=width, actual=len(names), func=method)
    if names != task.result.names:
        raise PySparkTypeError(f"The columns must be named {task.result.names}, not {names}.")
    columns = []
    for column, field in zip(table.columns, task.arrow_type(task.result), strict=True):
        try:
            columns.append(column.cast(field.type))
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            condition = "RESULT_COLUMNS_MISMATCH_FOR_ARROW_UDTF"
            raise failure(condition, expected=field.type, actual=column.type) from error
    return batch_of(columns, table.num_rows)


def generate(task: Task, batches: Batches) -> Batches:
    handler = Handler(task)
    grouped = task.options.get("grouped")
    lives = group_calls(task, batches) if grouped else partition_calls(task, batches)
    results = (result for calls in lives for result in handler.run(calls, task.outer))
    if task.function.eval_type != TABLE_ARROW:
        return gather_rows(task, results)
    if task.passed > 0:
        raise PySparkTypeError("[LATERAL_JOIN_WITH_ARROW_UDTF_UNSUPPORTED] It needs a plain UDTF.")
    return (write_table(task, method, table) for _, method, table in results)
