"""Records each action of a job, at the one place in PySpark's client that they all pass."""

import collections
import itertools
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import pyarrow as pa
import pyspark
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.types import StructType

from firesteel.compare import plans
from firesteel.compare.actions import REFUSAL, Action

PYSPARK = str(Path(pyspark.__file__).parent)
LIBRARIES = (PYSPARK, str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<")
FILE_FORMATS = {"", "parquet", "orc", "json", "csv", "text", "avro", "xml", "delta"}
WRITES = ("write_operation", "write_operation_v2", "merge_into_table_command")
EXECUTE = SparkConnectClient._execute_and_fetch_as_iterator
ANALYZE = SparkConnectClient._analyze


def relations_written(command: Any) -> list[Any]:
    """Relations that read back what the command wrote."""
    write = command.write_operation
    tables = [
        *plans.tables_written(plans.statement_of(command.sql_command.input)),
        write.table.table_name,
        command.write_operation_v2.table_name,
        command.merge_into_table_command.target_table_name,
    ]
    if any(tables) or not command.HasField("write_operation"):
        named = (proto.Read.NamedTable(unparsed_identifier=name) for name in tables if name)
        return [proto.Relation(read=proto.Read(named_table=table)) for table in named]
    if write.source.lower() not in FILE_FORMATS:
        return [write.input]
    options = dict(write.options) | ({"multiLine": "true"} if write.source == "csv" else {})
    paths = [write.path] if write.path else []
    source = proto.Read.DataSource(format=write.source or None, options=options, paths=paths)
    return [proto.Relation(read=proto.Read(data_source=source))]


class Recorder:
    def __init__(self, folder: Path, may_write: bool) -> None:
        self.folder, self.may_write = folder, may_write
        self.uses: collections.Counter[str] = collections.Counter()
        self.file_numbers = itertools.count()
        self.lock = threading.Lock()

    def refuse(self, reason: str) -> NoReturn:
        """At once, since the job might catch an exception and go on."""
        (self.folder / REFUSAL).write_text(reason, encoding="utf-8")
        sys.stdout.flush()
        os._exit(1)

    def check(self, plan: Any, place: str) -> None:
        if use := plans.network_use(plan):
            self.refuse(f"{place} uses {use}. Only local files can be given scratch copies.")
        if not self.may_write and (effect := plans.possible_effect(plan)):
            self.refuse(
                f"{place} has {effect}. A server that is already running cannot be kept from the "
                "job's real outputs, so leave out --reference."
            )

    def new_action(self) -> Action | None:
        """None for what PySpark does of its own accord, as at exit."""
        stack = traceback.StackSummary.extract(traceback.walk_stack(None), lookup_lines=False)
        own = [frame for frame in stack if not frame.filename.startswith(LIBRARIES)]
        if not own or any(frame.name == "__del__" for frame in stack):
            return None
        inner = itertools.takewhile(lambda frame: frame is not own[0], stack)
        calls = [frame.name for frame in inner if frame.filename.startswith(PYSPARK)]
        name = next((call for call in reversed(calls) if call not in ("wrapper", "wrapped")), "")
        trail = " ".join([*(f"{frame.filename}:{frame.lineno}" for frame in own), name])
        with self.lock:
            self.uses[trail] += 1
            place = f"{Path(own[0].filename).name}:{own[0].lineno}"
            return Action(f"{trail} {self.uses[trail]}", place, name)

    def save(self, action: Action) -> None:
        with self.lock:
            action.save(self.folder)

    def capture(self, action: Action, responses: Iterator[Any]) -> Iterator[Any]:
        """Passes the responses on. Only the wait for each counts towards the time."""
        writer = None
        try:
            while True:
                start = time.perf_counter()
                try:
                    response = next(responses, None)
                finally:
                    action.seconds += time.perf_counter() - start
                if response is None:
                    return
                if isinstance(response, StructType):
                    action.columns = response.simpleString()
                elif isinstance(response, pa.RecordBatch) and not action.is_analysis:
                    action.rows = action.rows or f"{next(self.file_numbers)}.arrow"
                    writer = writer or pa.ipc.new_stream(self.folder / action.rows, response.schema)
                    writer.write_batch(response)
                yield response
        except PySparkException as error:
            note_error(action, error)
            raise
        finally:
            if writer:
                writer.close()

    def read_back(self, client: Any, write: Action, command: Any) -> None:
        for number, relation in enumerate(relations_written(command)):
            action = Action(f"{write.key} {number}", write.place, f"{write.name}: rows written")
            request = client._execute_plan_request_with_metadata()
            request.plan.root.CopyFrom(relation)
            try:
                collections.deque(self.capture(action, EXECUTE(client, request, {})), 0)
            except PySparkException:
                if action.error != "UNABLE_TO_INFER_SCHEMA":  # which says that there are no rows
                    action.unchecked = f"they could not be read back: {action.message}"
            action.seconds = 0.0
            self.save(action)

    def execute(self, client: Any, request: Any, *more: Any, **named: Any) -> Iterator[Any]:
        action, plan = self.new_action(), request.plan
        if action or not plan.command.HasField("ml_command"):
            self.check(plan, action.place if action else "the job")
        responses = EXECUTE(client, request, *more, **named)
        if not action:
            yield from responses
            return
        describe(action, plan)
        try:
            yield from self.capture(action, responses)
        finally:
            self.save(action)
        self.read_back(client, action, plan.command)

    def analyze(self, client: Any, method: str, **details: Any) -> Any:
        action = self.new_action()
        for plan in details.values():  # analysing SQL may run it
            if hasattr(plan, "ListFields"):
                self.check(plan, action.place if action else "the job")
        try:
            return ANALYZE(client, method, **details)
        except PySparkException as error:
            if action:
                note_error(action, error)
                self.save(action)
            raise

    def install(self) -> None:
        def unbound(method: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *given, **named: method(*given, **named)

        client: Any = SparkConnectClient
        client._execute_and_fetch_as_iterator = unbound(self.execute)
        client._analyze = unbound(self.analyze)
        client._get_plan_compression_threshold_and_algorithm = lambda _: (-1, "NONE")


def note_error(action: Action, error: PySparkException) -> None:
    condition = error.getCondition()
    is_named = condition and not condition.startswith("_LEGACY")
    action.error = condition if is_named else type(error).__name__
    action.message = str(error).strip().partition("\n")[0]


def describe(action: Action, plan: Any) -> None:
    kind = plan.command.WhichOneof("command_type")
    sql = plans.statement_of(plan.command.sql_command.input)
    action.is_sorted = plans.is_sorted(plan.root)
    action.is_shown = plan.root.HasField("show_string")
    action.is_summary = plans.has_summary(plan)
    is_query = plans.IS_QUERY.match(sql) and not plans.tables_written(sql)
    action.is_analysis = bool(is_query or (kind and kind != "sql_command" and kind not in WRITES))
    if kind == "write_stream_operation_start":
        action.unchecked = "what a stream writes is not captured"
