"""An engine's Ray driver. Each query comes as a socket, and is served by a thread.

It holds references to pieces, and fetches only those that the engine asks for: the result.
"""

import contextlib
import functools
import socket
import threading
from collections.abc import Iterator
from typing import Any

from firesteel.cluster import link
from firesteel.cluster.connect import ClusterError, connected, import_ray
from firesteel.cluster.link import EngineLost, FragmentError, Link, Piece
from firesteel.cluster.task import Setup, run_fragment

RETRIES = 4
# The rest of a node's memory is for Python, and for the pieces that tasks are making.
ENGINE_SHARE_OF_MEMORY = 0.7
LEAST_MEMORY = 64 << 20
FETCHED_PIECES_KEPT = 4


def read_greeting(body: bytes) -> tuple[str, Setup]:
    (threads, memory, length), rest = link.unpack(body, 3)
    return bytes(rest[:length]).decode(), Setup(threads, memory, bytes(rest[length:]))


@functools.cache
def remote_function(threads: int, piece_count: int) -> Any:
    options = {"num_cpus": threads, "num_returns": 1 + piece_count, "max_retries": RETRIES}
    return import_ray().remote(**options, retry_exceptions=[EngineLost])(run_fragment)


def measure_cluster(setup: Setup) -> tuple[int, int]:
    """How many tasks can run at once, and the memory of each on the node that has least."""
    nodes = [node["Resources"] for node in import_ray().nodes() if node["Alive"]]
    slots = [(int(node.get("CPU", 0)) // setup.threads, node.get("memory", 0)) for node in nodes]
    shares = [int(memory * ENGINE_SHARE_OF_MEMORY / count) for count, memory in slots if count]
    if not shares:
        raise ClusterError(f"No node of the Ray cluster has the {setup.threads} CPUs of a task.")
    return sum(count for count, _ in slots), max(setup.memory or min(shares), LEAST_MEMORY)


class Query:
    def __init__(self, peer: Link, setup: Setup) -> None:
        self.ray = import_ray()
        self.link = peer
        self.setup = setup
        self.pieces: dict[int, Any] = {}  # references into Ray's store
        self.own: dict[int, Piece] = {}  # those that the engine is making itself
        self.fetched: dict[int, Piece] = {}
        self.running: dict[Any, int] = {}  # each task's number, by the reference to its outcome
        self.task_count = 0

    def reference(self, piece: int) -> Any:
        if piece in self.own:
            self.pieces[piece] = self.ray.put(self.own.pop(piece))
        return self.pieces[piece]

    def first_ready(self, references: list[Any]) -> Any:
        """The engine says nothing while it waits, unless it has hung up."""
        while not self.link.is_readable(0):
            ready, _ = self.ray.wait(references, timeout=link.SECONDS_BETWEEN_CHECKS)
            if ready:
                return ready[0]
        raise ConnectionError

    def submit(self, body: bytes) -> None:
        (first, count, input_count), rest = link.unpack(body, 3)
        numbers, fragment = link.unpack(rest, input_count)
        made = range(first, first + count)
        results = remote_function(self.setup.threads, count).remote(
            self.setup, bytes(fragment), made, numbers, *map(self.reference, numbers)
        )
        outcome, *pieces = results if count else [results]
        self.pieces.update(zip(made, pieces, strict=True))
        self.running[outcome] = self.task_count
        self.task_count += 1

    def wait(self, _: bytes) -> None:
        ready = self.first_ready(list(self.running))
        self.link.send(link.DONE, link.pack(self.running.pop(ready)) + self.ray.get(ready))

    def read(self, body: bytes) -> None:
        (piece, frame), _ = link.unpack(body, 2)
        if piece not in self.fetched:
            if len(self.fetched) == FETCHED_PIECES_KEPT:
                del self.fetched[next(iter(self.fetched))]
            self.fetched[piece] = self.ray.get(self.first_ready([self.reference(piece)]))
        self.link.send(link.FRAME, self.fetched[piece].frame(frame))

    def append(self, body: bytes) -> None:
        (piece,), frame = link.unpack(body, 1)
        self.own.setdefault(piece, Piece()).frames.append(frame)

    def forget(self, body: bytes) -> None:
        (first, count), _ = link.unpack(body, 2)
        for piece in range(first, first + count):
            self.pieces.pop(piece, None)

    def serve(self) -> None:
        handlers = {
            link.SUBMIT: self.submit,
            link.WAIT: self.wait,
            link.READ: self.read,
            link.APPEND: self.append,
            link.FORGET: self.forget,
        }
        try:
            while True:
                kind, body = self.link.receive()
                handlers[kind](body)
        finally:
            for outcome in self.running:
                self.ray.cancel(outcome)


def describe(error: Exception) -> tuple[bytes, bytes]:
    cause = getattr(error, "cause", error)  # Ray wraps what a task raises
    if isinstance(cause, FragmentError):
        return link.FAILED, cause.args[0]
    if isinstance(cause, ClusterError):
        return link.BROKEN, str(cause).encode()
    is_lost = isinstance(cause, import_ray().exceptions.ObjectLostError)
    text = f"A task failed on the Ray cluster: {type(cause).__name__}: {cause}"
    return link.LOST if is_lost else link.BROKEN, text.encode()


@contextlib.contextmanager
def reporting_to(peer: Link) -> Iterator[None]:
    """An error is the answer to whatever the engine asks next. Then it hangs up."""
    with peer.socket, contextlib.suppress(ConnectionError):
        try:
            yield
        except Exception as error:
            peer.send(*describe(error))
            while True:
                peer.receive()


def serve_query(peer: Link, setup: Setup) -> None:
    with reporting_to(peer):
        slots, memory = measure_cluster(setup)
        peer.send(link.HELLO, link.pack(slots, memory))
        Query(peer, Setup(setup.threads, memory, setup.settings)).serve()


def incoming(control: socket.socket) -> Iterator[tuple[Link, str, Setup]]:
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        peer = Link(socket.socket(fileno=descriptors[0]))
        peer.socket.set_inheritable(False)
        with contextlib.suppress(ConnectionError):
            yield peer, *read_greeting(peer.receive()[1])


def main(descriptor: int) -> None:
    """It runs until the engine closes the socket that the others come through."""
    control = socket.socket(fileno=descriptor)
    control.set_inheritable(False)
    is_connected = False
    with contextlib.ExitStack() as cluster:
        for peer, address, setup in incoming(control):
            try:
                if not is_connected:
                    cluster.enter_context(connected(address, setup.threads))
            except ClusterError:
                with reporting_to(peer):
                    raise
            else:
                is_connected = True
                threading.Thread(target=serve_query, args=(peer, setup), daemon=True).start()
