"""A worker's life: it is given a task, and then runs it over one stretch of rows after another."""

import itertools
import json
import os
import sys
import traceback
from collections.abc import Callable

import pyarrow as pa
from pyspark.taskcontext import TaskContext

from firesteel_worker import artifacts, functions, groups, sources, tables
from firesteel_worker.channel import (
    BEGIN,
    DONE,
    END,
    NEXT,
    RAISED,
    ROWS,
    TASK,
    Channel,
    EngineGone,
)
from firesteel_worker.task import Batches, Task


def streaming(task: Task, batches: Batches) -> Batches:
    """Imported on first use, since it needs a newer PySpark than the rest."""
    from firesteel_worker import streams

    yield from getattr(streams, task.description["action"])(task, batches)


ACTIONS: dict[str, Callable[[Task, Batches], Batches]] = {
    "scalar": functions.scalar,
    "iterate": functions.iterate,
    "aggregate": functions.aggregate,
    "map": groups.map_partition,
    "groups": groups.map_groups,
    "analyze": tables.analyze,
    "table": tables.generate,
    "open_source": sources.open_source,
    "plan_read": sources.plan_read,
    "read": sources.read,
    "plan_write": sources.plan_write,
    "write": sources.write,
    "finish_write": sources.finish_write,
    "abort_write": sources.abort_write,
    "stream_reader": streaming,
    "foreach": streaming,
    "foreach_batch": streaming,
    "groups_with_state": streaming,
}

LONGEST_TRACEBACK = 3800  # bytes; the engine's messages have a limit
ENVIRONMENT_PREFIX = "spark.executorEnv."
ATTEMPTS = itertools.count()


def receive_batches(channel: Channel) -> Batches:
    while True:
        channel.send(NEXT)
        kind, body = channel.receive()
        if kind == END:
            return
        yield pa.ipc.open_stream(pa.py_buffer(body)).read_next_batch()


def send_batch(channel: Channel, batch: pa.RecordBatch) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    channel.send(ROWS, memoryview(sink.getvalue()))


def enter(task: Task) -> None:
    for key, value in task.settings.items():
        if key.startswith(ENVIRONMENT_PREFIX):
            os.environ[key.removeprefix(ENVIRONMENT_PREFIX)] = value
    artifacts.install(task.description["folder"], task.description["artifacts"])
    artifacts.include(task.description["folder"], task.description["includes"])
    vars(TaskContext._getOrCreate()).update(
        _stageId=0,
        _partitionId=task.partition,
        _attemptNumber=0,
        _taskAttemptId=os.getpid() << 32 | next(ATTEMPTS),
        _cpus=1,
        _resources={},
        _localProperties={},
    )


def describe(error: BaseException) -> bytes:
    """A traceback that is too long loses its middle."""
    text = "".join(traceback.format_exception(error)).encode(errors="backslashreplace")
    if len(text) > LONGEST_TRACEBACK:
        half = LONGEST_TRACEBACK // 2
        text = text[:half] + b"\n...\n" + text[-half:]
    return text.decode(errors="ignore").replace("\0", "\\0").encode()


def run(channel: Channel, task: Task) -> tuple[bytes, bytes]:
    try:
        enter(task)
        for batch in ACTIONS[task.description["action"]](task, receive_batches(channel)):
            if batch.num_rows > 0:
                send_batch(channel, batch)
    except EngineGone:
        raise
    except BaseException as error:
        return RAISED, describe(error)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return DONE, b""


def serve(channel: Channel) -> None:
    while True:
        kind, body = channel.receive()
        if kind == TASK:
            description = json.loads(body)
            count = len(description["functions"]) + 1
            task = Task(description, [channel.receive()[1] for _ in range(count)])
        elif kind == BEGIN:
            task.partition = int.from_bytes(body, "little")
            channel.send(*run(channel, task))
