"""Messages to and from an engine: a letter, a 64-bit length, and that many bytes.

src/cluster/link.h says what each one holds.
"""

import pickle
import select
import socket
import struct
from dataclasses import dataclass, field

APPEND, READ, FRAME = b"A", b"R", b"B"
HELLO, SUBMIT, WAIT, FORGET = b"H", b"T", b"W", b"G"
SETUP, RUN, DONE = b"S", b"U", b"D"
FAILED, LOST, BROKEN = b"F", b"L", b"X"

HEADER = struct.Struct("<cQ")
SOCKET_BUFFER = 4 << 20
SECONDS_BETWEEN_CHECKS = 0.05

Bytes = bytes | memoryview


@dataclass
class Piece:
    frames: list[Bytes] = field(default_factory=list)

    def __reduce__(self) -> tuple[object, ...]:
        """Ray copies such buffers straight into its store, and maps them for readers."""
        return Piece, ([pickle.PickleBuffer(frame) for frame in self.frames],)

    def frame(self, number: int) -> memoryview:
        """Any number past the end stands for the last."""
        return memoryview(self.frames[min(number, len(self.frames) - 1)])


class FragmentError(Exception):
    """The engine's own error, as bytes. Another attempt would end the same way."""


class EngineLost(Exception):
    """The engine's process ended in the middle of a task."""


def pack(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}Q", *words)


def unpack(body: Bytes, count: int) -> tuple[tuple[int, ...], memoryview]:
    """The first words, and the rest."""
    return struct.unpack_from(f"<{count}Q", body), memoryview(body)[8 * count :]


class Link:
    def __init__(self, peer: socket.socket) -> None:
        self.socket = peer
        self.socket.setblocking(True)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
        self.poller = select.poll()
        self.poller.register(peer, select.POLLIN)

    def is_readable(self, seconds: float) -> bool:
        return bool(self.poller.poll(seconds * 1000))

    def send(self, kind: bytes, body: Bytes = b"") -> None:
        self.socket.sendall(HEADER.pack(kind, len(body)))
        if len(body) > 0:
            self.socket.sendall(body)

    def take(self, size: int) -> bytes:
        data = self.socket.recv(size, socket.MSG_WAITALL) if size else b""
        while len(data) < size:
            more = self.socket.recv(size - len(data), socket.MSG_WAITALL)
            if not more:
                raise ConnectionError("the engine has closed its socket")
            data += more
        return data

    def receive(self) -> tuple[bytes, bytes]:
        # Ray cancels a task with an interrupt that no system call notices.
        while not self.is_readable(SECONDS_BETWEEN_CHECKS):
            pass
        kind, size = HEADER.unpack(self.take(HEADER.size))
        return kind, self.take(size)
