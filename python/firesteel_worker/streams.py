"""What streaming queries run: readers, foreach, foreachBatch and applyInPandasWithState."""

import copy
import itertools
import json
import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, DataSourceStreamReader, InputPartition
from pyspark.sql.types import Row, StructType
from pyspark.taskcontext import TaskContext

from firesteel_worker.dialects import Coerced, Pandas
from firesteel_worker.sources import check_type, create_source
from firesteel_worker.task import (
    Batches,
    Task,
    answer,
    batch_of,
    element_type,
    failure,
    groups_of,
    in_batches,
    iterable,
)


def request_of(batches: Batches) -> Any:
    """What python_peer_ask sent."""
    (row,) = batches
    return json.loads(row.column(0)[0].as_py())


# ---- Data sources


class PlannedRange(DataSourceReader):
    """A range of a stream, as a bounded source and its reader."""

    def __init__(self, stream_reader: Any, partitions: list[Any]) -> None:
        self.stream_reader, self.planned = stream_reader, partitions

    def reader(self, _: StructType) -> "PlannedRange":
        return self

    def partitions(self) -> list[Any]:
        return self.planned

    def read(self, partition: Any) -> Any:
        return self.stream_reader.read(partition) if self.planned else iter(())


class Fetched:
    def __init__(self, records: list[Any]) -> None:
        self.records = records

    def read(self, _: Any) -> Iterator[Any]:
        return iter(self.records)


class SimpleReader:
    """A simple reader gives rows together with their end, so they wait here for their batch."""

    def __init__(self, simple: Any) -> None:
        self.simple = simple
        self.fetched: tuple[Any, list[Any]] = (None, [])

    def initial(self) -> Any:
        return self.simple.initialOffset()

    def latest(self, start: Any) -> Any:
        records, end = self.simple.read(copy.deepcopy(start))
        self.fetched = (start, list(records))
        if self.fetched[1] and end == start:
            offset = json.dumps(start)
            condition = "SIMPLE_STREAM_READER_OFFSET_DID_NOT_ADVANCE"
            raise failure(condition, start_offset=offset, end_offset=offset)
        return end

    def plan(self, start: Any, end: Any) -> PlannedRange:
        (fetched_from, records), self.fetched = self.fetched, (None, [])
        if fetched_from != start:
            records = list(self.simple.readBetweenOffsets(start, end))
        return PlannedRange(Fetched(records), [InputPartition(0)])

    def commit(self, end: Any) -> None:
        self.simple.commit(end)


class PartitionedReader:
    def __init__(self, reader: Any) -> None:
        self.reader = check_type(reader, DataSourceStreamReader, "the stream reader")

    def initial(self) -> Any:
        return self.reader.initialOffset()

    def latest(self, _: Any) -> Any:
        return self.reader.latestOffset()

    def plan(self, start: Any, end: Any) -> PlannedRange:
        return PlannedRange(self.reader, list(self.reader.partitions(start, end)))

    def commit(self, end: Any) -> None:
        self.reader.commit(end)


def create_reader(task: Task) -> SimpleReader | PartitionedReader:
    source, schema = create_source(task), StructType.fromJson(task.options["schema"])
    try:
        return PartitionedReader(source.streamReader(schema))
    except NotImplementedError:
        return SimpleReader(source.simpleStreamReader(schema))


def stream_reader(task: Task, batches: Batches) -> Batches:
    request = request_of(batches)
    question, start, end = request["question"], request["start"], request["end"]
    if question == "stop":
        if isinstance(task.kept, PartitionedReader):
            task.kept.reader.stop()
        yield answer(None)
        return
    reader = task.kept = task.kept or create_reader(task)
    if question == "plan":
        yield answer(None, reader.plan(start, end))
    elif question == "commit":
        yield answer(reader.commit(end))
    else:
        offset = reader.initial() if question == "initial" else reader.latest(start)
        yield answer(check_type(offset, dict, "an offset"))


# ---- Sinks


def foreach(task: Task, batches: Batches) -> Batches:
    context = TaskContext._getOrCreate()
    vars(context)["_localProperties"] = {"streaming.sql.batchId": str(task.options["batch"])}
    read = Coerced(task).reader(task.input_types[0])
    rows = itertools.chain.from_iterable(read(batch.column(0)) for batch in batches)
    for _ in task.function.load()[0](task.partition, rows):
        pass
    yield from ()


def connect(task: Task) -> Any:
    """A client of the session that started the query."""
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    options = task.options
    channel = DefaultChannelBuilder(f"sc://localhost:{options['port']}")
    channel.set("token", options["token"])
    channel.set("session_id", options["session"])
    session = SparkSession(channel, userId=options["user"])
    SparkSession._set_default_and_active_session(session)
    return session


def foreach_batch(task: Task, batches: Batches) -> Batches:
    request = request_of(batches)
    session = task.kept = task.kept or connect(task)
    task.function.loaded(session._create_remote_dataframe(request["rows"]), request["batch"])
    yield answer(None)


# ---- applyInPandasWithState


def new_state(task: Task, value: Any, old_timeout: int, declared: StructType) -> Any:
    from pyspark.sql.streaming.state import GroupState

    options = task.options
    state = GroupState(
        optionalValue=value,
        batchProcessingTimeMs=options["now"],
        eventTimeWatermarkMs=options["watermark"],
        timeoutConf=("NoTimeout", "ProcessingTimeTimeout", "EventTimeTimeout")[options["timeout"]],
        hasTimedOut=bool(options["timed_out"]),
        watermarkPresent=options["watermark"] >= 0,
        defined=value is not None,
        updated=False,
        removed=False,
        timeoutTimestamp=GroupState.NO_TIMESTAMP,
        keyAsUnsafe=b"",
        valueSchema=declared,
    )
    state._old_timeout_timestamp = old_timeout
    return state


def groups_with_state(task: Task, batches: Batches) -> Batches:
    """A row has a group's keys, state, timeout and rows; its result has rows, state and timeout."""
    body, declared = task.function.loaded
    *key_types, state_type, _, rows_type = task.input_types
    assert isinstance(state_type, StructType)
    pandas, coerced = Pandas(task), Coerced(task)
    key_readers = [pandas.series_reader(key) for key in key_types]
    read_rows = pandas.reader(element_type(rows_type))
    write_rows = pandas.columns_writer(declared, spare_columns=False)
    row_type = task.arrow_type(declared)
    for batch in batches:
        keys = [read(batch.column(i)) for i, read in enumerate(key_readers)]
        values = coerced.reader(state_type)(batch.column(len(keys)))
        old_timeouts = batch.column(len(keys) + 1).to_pylist()
        pieces, ends, states, timeouts = [pa.array([], row_type)], [0], [], []
        for i, group in enumerate(groups_of(batch.column(len(keys) + 2))):
            state = new_state(task, values[i], old_timeouts[i], state_type)
            parts = in_batches(group, task.batch_rows) if len(group) > 0 else [group]
            frames = body(tuple(key[i] for key in keys), map(read_rows, parts), state)
            ends.append(ends[-1])
            for frame in iterable(frames, "pandas.DataFrame"):
                if columns := write_rows(frame):
                    whole = batch_of(columns, len(frame)).columns
                    pieces.append(pa.StructArray.from_arrays(whole, fields=list(row_type)))
                    ends[-1] += len(frame)
            states.append(Row(*state.get) if state.exists else None)
            timeouts.append(None if state._timeout_timestamp < 0 else int(state._timeout_timestamp))
        rows = pa.ListArray.from_arrays(pa.array(ends, pa.int32()), pa.concat_arrays(pieces))
        columns = [rows, coerced.writer(state_type)(states), pa.array(timeouts, pa.int64())]
        yield batch_of(columns, batch.num_rows)
