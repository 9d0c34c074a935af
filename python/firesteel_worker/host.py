"""Forks a worker for each socket that the engine sends, and kills it when that socket closes."""

import contextlib
import ctypes
import gc
import importlib
import os
import select
import signal
import socket
import sys
import traceback
from typing import NoReturn

from firesteel_worker.channel import KILLED, Channel, EngineGone

PR_SET_PDEATHSIG = 1
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

# What is missing here is reported by the first task that needs it.
PRELOADED = ("pyarrow.compute", "pandas", "firesteel_worker.worker", "pyspark.sql.conversion")


def describe_exit(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"


def work(connection: socket.socket) -> NoReturn:
    channel = Channel(connection)
    try:
        from firesteel_worker.worker import serve

        serve(channel)
    except ImportError as error:
        channel.send(KILLED, f"{sys.executable} lacks what a worker needs: {error}".encode())
    except EngineGone:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


class Host:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.workers: dict[int, socket.socket] = {}  # by process id
        self.wakeup, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self.waker.fileno(), warn_on_full_buffer=False)
        self.events = select.poll()
        self.events.register(control, select.POLLIN)
        self.events.register(self.wakeup, select.POLLIN)

    def become_worker(self) -> None:
        os.setpgid(0, 0)  # so that what it starts is killed with it
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for other in (self.control, self.wakeup, self.waker, *self.workers.values()):
            other.close()
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()

    def fork(self, descriptor: int) -> None:
        connection = socket.socket(fileno=descriptor)
        connection.set_inheritable(False)
        process = os.fork()
        if process == 0:
            self.become_worker()
            work(connection)
        with contextlib.suppress(OSError):
            os.setpgid(process, process)
        self.workers[process] = connection
        self.events.register(connection, select.POLLRDHUP)

    def end(self, process: int) -> None:
        with contextlib.suppress(OSError):
            os.killpg(process, signal.SIGKILL)
        with self.workers.pop(process) as connection:
            self.events.unregister(connection)

    def reap(self) -> None:
        self.wakeup.recv(4096)
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
                process, status = ended
                if process in self.workers:
                    self.workers[process].setblocking(False)
                    with contextlib.suppress(EngineGone):
                        Channel(self.workers[process]).send(KILLED, describe_exit(status).encode())
                    self.end(process)

    def serve(self) -> None:
        while True:
            ready = {descriptor for descriptor, _ in self.events.poll()}
            for process in [p for p, worker in self.workers.items() if worker.fileno() in ready]:
                self.end(process)
            if self.wakeup.fileno() in ready:
                self.reap()
            if self.control.fileno() in ready:
                request, descriptors, _, _ = socket.recv_fds(self.control, 1, 1)
                if not request:
                    return
                for descriptor in descriptors:
                    self.fork(descriptor)

    def stop(self) -> None:
        for process in list(self.workers):
            self.end(process)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()


def keep_freed_memory() -> None:
    """Otherwise malloc hands each batch's pages back, and the next batch faults them in again."""
    with contextlib.suppress(AttributeError):  # only glibc has it
        configure = ctypes.CDLL(None).mallopt
        configure(M_TRIM_THRESHOLD, 64 << 20)
        configure(M_MMAP_THRESHOLD, 16 << 20)


def main(control: int) -> NoReturn:
    keep_freed_memory()
    gc.disable()
    for name in PRELOADED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()  # or each worker's collector would copy every page
    gc.enable()
    host = Host(socket.socket(fileno=control))
    try:
        host.serve()
    finally:
        host.stop()
    os._exit(0)
