"""Python data sources. The state goes from the source, to its reader or writer, to each run."""

import itertools
import pickle
import traceback
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql.types import Row, StructType

from firesteel_worker.dialects import Coerced, Plain
from firesteel_worker.task import Batches, Task, answer, batch_of, failure, rows_of


def check_type(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        expected, actual = f"{what} to be a {kind.__name__}", f"'{type(value).__name__}'"
        raise failure("DATA_SOURCE_TYPE_MISMATCH", expected=expected, actual=actual)
    return value


def create_source(task: Task) -> Any:
    from pyspark.sql.datasource import CaseInsensitiveDict

    return task.function.load()(options=CaseInsensitiveDict(task.options["options"]))


# ---- Reading


def open_source(task: Task, _: Batches) -> Batches:
    source = create_source(task)
    if not task.options["wants_schema"]:
        yield answer({}, source)
    elif isinstance(schema := source.schema(), str):
        yield answer({"ddl": schema}, source)
    else:
        yield answer({"json": check_type(schema, StructType, "the schema").json()}, source)


def make_filter(description: dict[str, Any], constants: list[Any]) -> Any:
    from pyspark.sql import datasource

    kind, given = description["kind"], constants[description["start"] : description["end"]]
    operands = [tuple(given)] if kind == "In" else given
    made = getattr(datasource, kind)(tuple(description["path"]), *operands)
    return datasource.Not(made) if description["negated"] else made


def push_filters(task: Task, reader: Any, row: pa.RecordBatch) -> None:
    from pyspark.sql.datasource import DataSourceReader

    own = getattr(type(reader), "pushFilters", None)
    if own is getattr(DataSourceReader, "pushFilters", None):
        return
    if not task.flag("python.filterPushdown.enabled"):
        setting = "spark.sql.python.filterPushdown.enabled"
        raise failure("DATA_SOURCE_PUSHDOWN_DISABLED", type=type(reader).__name__, conf=setting)
    plain = Plain(task)
    constants = [plain.reader(t)(c)[0] for t, c in zip(task.input_types, row.columns, strict=True)]
    filters = [make_filter(description, constants) for description in task.options["filters"]]
    if filters:
        list(reader.pushFilters(filters))  # the engine checks every row again


def plan_read(task: Task, batches: Batches) -> Batches:
    from pyspark.sql.datasource import DataSourceReader, InputPartition

    (row,) = batches
    schema = StructType.fromJson(task.options["schema"])
    reader = check_type(pickle.loads(task.state).reader(schema), DataSourceReader, "the reader")
    push_filters(task, reader, row)
    try:
        partitions = check_type(reader.partitions(), list, "the partitions")
    except NotImplementedError:
        partitions = []
    for partition in partitions:
        check_type(partition, InputPartition, "each partition")
    partitions = partitions or [None]
    yield answer([None] * len(partitions), (reader, partitions))


def raise_unless(expected: Any, actual: Any) -> None:
    if expected != actual:
        raise failure("DATA_SOURCE_RETURN_SCHEMA_MISMATCH", expected=expected, actual=actual)


def wrong_record(task: Task, record: Any, supported: str) -> Exception:
    return failure(
        "DATA_SOURCE_INVALID_RETURN_TYPE",
        type=type(record).__name__,
        name=task.function.name,
        supported_types=supported,
    )


def in_order(task: Task, record: Any) -> Any:
    names = task.result.names
    if not isinstance(record, list | tuple):
        raise wrong_record(task, record, "tuple, list, Row, pyarrow.RecordBatch")
    raise_unless(len(names), len(record))
    if not (isinstance(record, Row) and hasattr(record, "__fields__")):
        return record
    raise_unless(sorted(names), sorted(record.__fields__))
    return [record[name] for name in names]


def read(task: Task, _: Batches) -> Batches:
    reader, partitions = pickle.loads(task.state)
    records = reader.read(partitions[task.partition])
    if not isinstance(records, Iterator):
        raise wrong_record(task, records, "iterator")
    writers = [Coerced(task).writer(field.dataType) for field in task.result]
    for is_batch, run in itertools.groupby(records, lambda r: isinstance(r, pa.RecordBatch)):
        for batch in run if is_batch else ():
            raise_unless(sorted(task.result.names), sorted(batch.schema.names))
            yield batch.select(task.result.names)
        while rows := [in_order(task, r) for r in itertools.islice(run, task.batch_rows)]:
            columns = zip(writers, zip(*rows, strict=True), strict=True)
            yield batch_of([write(list(column)) for write, column in columns], len(rows))


# ---- Writing


def plan_write(task: Task, _: Batches) -> Batches:
    """The state is the writer, and what follows the messages in its `commit` and `abort`."""
    from pyspark.sql.datasource import DataSourceStreamWriter, DataSourceWriter

    schema, batch = StructType.fromJson(task.options["schema"]), task.options["batch"]
    source, overwrite = create_source(task), bool(task.options["overwrite"])
    if batch < 0:
        writer = check_type(source.writer(schema, overwrite), DataSourceWriter, "the writer")
        yield answer({}, (writer, ()))
    else:
        writer = source.streamWriter(schema, overwrite)
        yield answer({}, (check_type(writer, DataSourceStreamWriter, "the writer"), (batch,)))


def write(task: Task, batches: Batches) -> Batches:
    """Gives a message or a traceback, so that `abort` learns what the other partitions wrote."""
    from pyspark.sql import datasource
    from pyspark.sql.datasource import WriterCommitMessage

    writer, _ = pickle.loads(task.state)
    structs = (batch.column(0) for batch in batches)
    if isinstance(
        writer,
        (datasource.DataSourceArrowWriter, getattr(datasource, "DataSourceStreamArrowWriter", ())),
    ):
        rows: Iterator[Any] = map(rows_of, structs)
    else:
        rows = itertools.chain.from_iterable(
            map(Coerced(task).reader(task.input_types[0]), structs)
        )
    message = problem = None
    try:
        message = check_type(writer.write(rows), WriterCommitMessage, "the result of `write`")
    except Exception:
        problem = traceback.format_exc()
    yield batch_of([pa.array([cloudpickle.dumps((message, problem))])], 1)


def finish_write(task: Task, batches: Batches) -> Batches:
    writer, rest = pickle.loads(task.state)
    outcomes = [pickle.loads(one) for batch in batches for one in batch.column(0).to_pylist()]
    messages = [message for message, _ in outcomes]
    problem = next((problem for _, problem in outcomes if problem), None)
    try:
        if problem:
            raise RuntimeError(f"Writing a partition failed.\n{problem}")
        writer.commit(messages, *rest)
    except Exception:
        writer.abort(messages, *rest)
        raise
    yield answer({})


def abort_write(task: Task, _: Batches) -> Batches:
    writer, rest = pickle.loads(task.state)
    writer.abort([], *rest)
    yield answer({})
