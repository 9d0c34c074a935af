"""Messages to and from the engine. src/pyworker/channel.h says what they mean."""

import socket
import struct

HEADER = struct.Struct("<cQ")
ROWS, NEXT, DONE, RAISED, KILLED = b"R", b"N", b"D", b"X", b"K"
TASK, BEGIN, END = b"T", b"B", b"E"


class EngineGone(BaseException):
    """Not an Exception, so that a user's handler does not swallow it."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def send(self, kind: bytes, body: bytes | memoryview = b"") -> None:
        try:
            self.connection.sendall(HEADER.pack(kind, len(body)))
            if len(body) > 0:
                self.connection.sendall(body)
        except OSError:
            raise EngineGone from None

    def read(self, size: int) -> bytearray:
        result = bytearray(size)
        rest = memoryview(result)
        while rest:
            try:
                count = self.connection.recv_into(rest)
            except ConnectionResetError:  # it closed with a message of ours unread
                raise EngineGone from None
            if count == 0:
                raise EngineGone
            rest = rest[count:]
        return result

    def receive(self) -> tuple[bytes, bytearray]:
        kind, size = HEADER.unpack(self.read(HEADER.size))
        return kind, self.read(size)
