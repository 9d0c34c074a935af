"""Starts servers, and sends them SQL through Spark Connect's gRPC stub."""

import contextlib
import os
import re
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status
from pyspark.errors.exceptions.connect import convert_exception
from pyspark.sql.connect import proto
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type
from pyspark.sql.types import StructType
from values import field_text, row_texts

TIMEOUT_SECONDS = 120


@dataclass
class Table:
    columns: list[str]
    rows: list[str]


@dataclass
class Failure:
    condition: str | None
    exception: str
    message: str


class ServerLost(Exception):
    """It crashed or hung."""


class Server:
    """A connection to a running server, or to a program that is started here."""

    def __init__(self, target: str | Path, environment: dict[str, str]) -> None:
        self.process: subprocess.Popen[str] | None = None
        if isinstance(target, Path):
            self.process = subprocess.Popen(
                [target.resolve(), "server", "--port", "0"],
                env=os.environ | environment,
                stdout=subprocess.PIPE,
                text=True,
            )
            assert self.process.stdout
            target = self.process.stdout.readline()
        address = re.search(r"sc://([^\s/]+)", target)
        if not address:
            raise ServerLost("it did not start")
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(address[1], options)
        self.stub = proto.base_pb2_grpc.SparkConnectServiceStub(self.channel)

    def stop(self) -> int:
        """Returns the exit status, through which the sanitizers report leaks."""
        self.channel.close()
        if not self.process:
            return 0
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.process.kill()
        return self.process.wait()


def failure_of(error: grpc.RpcError) -> Failure:
    message = (error.details() or "").strip()
    if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
        raise ServerLost(message)
    info = ErrorInfo()
    status = rpc_status.from_call(error)
    for detail in status.details if status else ():
        detail.Unpack(info)
    bracketed = re.match(r"\[([A-Z][\w.]+)\]", message)
    condition = info.metadata.get("errorClass") or (bracketed[1] if bracketed else "")
    exception = type(convert_exception(info, message, None)).__name__
    return Failure(condition if condition[:1].isalpha() else None, exception, message)


class Session:
    def __init__(self, server: Server) -> None:
        self.stub = server.stub
        self.identity: dict[str, Any] = {
            "session_id": str(uuid.uuid4()),
            "user_context": proto.UserContext(user_id="tests"),
        }

    def release(self) -> None:
        with contextlib.suppress(grpc.RpcError):
            request = proto.ReleaseSessionRequest(**self.identity)
            self.stub.ReleaseSession(request, timeout=TIMEOUT_SECONDS)

    def set(self, key: str, value: str) -> Table | Failure:
        request = proto.ConfigRequest(**self.identity)
        request.operation.set.pairs.add(key=key, value=value)
        try:
            self.stub.Config(request, timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            return failure_of(error)
        return Table([], [])

    def run(self, sql: str) -> Table | Failure:
        request = proto.ExecutePlanRequest(**self.identity)
        request.plan.root.sql.query = sql  # no plan id, by which Spark would cache its analysis
        table = Table([], [])
        try:
            for response in self.stub.ExecutePlan(request, timeout=TIMEOUT_SECONDS):
                if response.HasField("schema"):
                    schema = proto_schema_to_pyspark_data_type(response.schema)
                    assert isinstance(schema, StructType)
                    table.columns = [field_text(field) for field in schema]
                if response.HasField("arrow_batch"):
                    table.rows += row_texts(response.arrow_batch.data)
        except grpc.RpcError as error:
            return failure_of(error)
        return table
