"""Engines as they take part in a race: started when needed, and stopped if they pass a cap."""

import contextlib
import os
import signal
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from threading import Event, Thread
from time import monotonic

import pyarrow as pa
import servers
from engines import Engine, Racer, Track, peak_megabytes

WATCH_SECONDS = 0.25


@dataclass
class Caps:
    seconds: float  # for one run
    megabytes: float
    repeat_seconds: float  # a run that takes longer is not repeated


class Entrant(contextlib.AbstractContextManager["Entrant"]):
    def __init__(
        self,
        opener: Callable[[Track], Engine],
        track: Track,
        caps: Caps,
        server: servers.Starter | None = None,
    ) -> None:
        self.opener, self.track, self.caps, self.server = opener, track, caps, server
        self.stack = contextlib.ExitStack()
        self.racer: Racer | None = None
        # Peak megabytes by process, over the queries that it finished.
        self.memory: dict[str, float] = {}

    def __exit__(self, *_: object) -> None:
        self.racer = None
        self.stack.close()

    def start(self) -> Racer:
        if not self.racer:
            server = self.stack.enter_context(self.server()) if self.server else None
            track = replace(self.track, url=server.url) if server else self.track
            racer = Racer(self.opener, track, server.pid if server else None)
            self.racer = self.stack.enter_context(racer)
        return self.racer

    def watch(self, racer: Racer, finished: Event, faults: list[str]) -> None:
        deadline = monotonic() + self.caps.seconds
        while not finished.wait(WATCH_SECONDS):
            if monotonic() > deadline:
                faults.append(f"it took over {self.caps.seconds:.0f} s")
            if (peak_megabytes(racer.server_pid or racer.pid) or 0) > self.caps.megabytes:
                faults.append(f"it took over {self.caps.megabytes:.0f} MB")
            if faults:
                os.kill(racer.pid, signal.SIGKILL)
                return

    def run_once(self, sql: str) -> tuple[float, pa.Table]:
        racer, finished = self.start(), Event()
        faults: list[str] = []
        watcher = Thread(target=self.watch, args=(racer, finished, faults))
        watcher.start()
        try:
            return racer.race(sql, 1)
        except BrokenProcessPool:
            self.__exit__()
            raise RuntimeError(faults[0] if faults else "it crashed") from None
        finally:
            finished.set()
            watcher.join()

    def race(self, sql: str, runs: int) -> tuple[float, pa.Table]:
        best, table = self.run_once(sql)
        for _ in range(runs - 1 if best < self.caps.repeat_seconds else 0):
            best = min(best, self.run_once(sql)[0])
        for role, peak in self.start().memory().items():
            self.memory[role] = max(peak, self.memory.get(role, 0))
        return best, table
