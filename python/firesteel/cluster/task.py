"""What runs in a Ray worker: it hands a fragment and its pieces to an engine that stays warm."""

import os
import socket
import subprocess
from dataclasses import dataclass

from firesteel.cluster import link
from firesteel.cluster.link import EngineLost, FragmentError, Link, Piece
from firesteel.engine import engine_environment, find_program


@dataclass(frozen=True)
class Setup:
    threads: int
    memory: int
    settings: bytes


class WorkerEngine:
    """It ends when its socket closes, which the kernel sees to if this process is killed."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        flags = ["--threads", str(setup.threads), "--memory-limit", str(setup.memory)]
        environment = engine_environment()
        if "FIRESTEEL_HOME" in environment:  # see private_ray_environment
            environment["HOME"] = environment["FIRESTEEL_HOME"]
        ours, theirs = socket.socketpair()
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, link.SOCKET_BUFFER)
        with theirs:
            self.process = subprocess.Popen(
                [str(find_program()), "worker", *flags], stdin=theirs.fileno(), env=environment
            )
        self.link = Link(ours)
        self.is_set_up = False

    def stop(self) -> None:
        self.link.socket.close()
        self.process.kill()
        self.process.wait()

    def ask(
        self, kind: bytes, body: bytes, inputs: dict[int, Piece], outputs: dict[int, Piece]
    ) -> bytes:
        self.link.send(kind, body)
        while True:
            kind, body = self.link.receive()
            if kind == link.READ:
                (piece, frame), _ = link.unpack(body, 2)
                self.link.send(link.FRAME, inputs[piece].frame(frame))
            elif kind == link.APPEND:
                (piece,), rest = link.unpack(body, 1)
                outputs[piece].frames.append(rest)
            elif kind == link.DONE:
                return body
            else:
                raise FragmentError(body)

    def run(self, fragment: bytes, inputs: dict[int, Piece], outputs: dict[int, Piece]) -> bytes:
        if not self.is_set_up:
            self.ask(link.SETUP, self.setup.settings, {}, {})
            self.is_set_up = True
        return self.ask(link.RUN, fragment, inputs, outputs)


engine: WorkerEngine | None = None


def stop_engine() -> None:
    global engine
    if engine:
        engine.stop()
    engine = None


def run_fragment(
    setup: Setup, fragment: bytes, made: range, numbers: tuple[int, ...], *pieces: Piece
) -> object:
    """Gives the outcome, and then each piece that it made."""
    global engine
    if engine and (engine.setup != setup or engine.process.poll() is not None):
        stop_engine()
    engine = engine or WorkerEngine(setup)
    outputs = {number: Piece() for number in made}
    try:
        outcome = engine.run(fragment, dict(zip(numbers, pieces, strict=True)), outputs)
    except BaseException as error:
        if not isinstance(error, FragmentError) or not engine.is_set_up:
            stop_engine()
        if isinstance(error, ConnectionError):
            raise EngineLost(f"the engine of a worker on {os.uname().nodename} ended") from None
        raise
    return (outcome, *outputs.values()) if outputs else outcome
