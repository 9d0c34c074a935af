"""An engine in a child process, which admits only this process and does not outlive it."""

import atexit
import contextlib
import importlib.resources
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

SECONDS_TO_STOP = 5


class EngineError(RuntimeError):
    """The engine could not be found or started."""


def find_program() -> Path:
    """The native program: the one that FIRESTEEL_BINARY names, the wheel's, or the checkout's."""
    package = Path(__file__).resolve().parent
    named = os.environ.get("FIRESTEEL_BINARY")
    built = package.parent.parent / "build" / "firesteel"
    places = [Path(named).resolve()] if named else [package / "bin" / "firesteel", built]
    for place in places:
        if place.is_file() and os.access(place, os.X_OK):
            return place
    tried = " or ".join(map(str, places))
    raise EngineError(f"there is no program at {tried}; in a checkout, run `make`")


def program_environment() -> dict[str, str]:
    """Ours, and where the program finds Python, time zones and certificate authorities."""
    defaults = {"PYSPARK_PYTHON": sys.executable}
    if not Path("/usr/share/zoneinfo").is_dir():
        defaults["TZDIR"] = str(importlib.resources.files("tzdata") / "zoneinfo")
    # A wheel's libraries look only where the system that built them keeps its certificates.
    if not Path("/etc/ssl/certs/ca-certificates.crt").is_file():
        import ssl

        if authorities := ssl.get_default_verify_paths().cafile:
            defaults["SSL_CERT_FILE"] = authorities
    return defaults | os.environ


def engine_environment() -> dict[str, str]:
    """Its Python workers import from the same places as we do."""
    own = (sys.prefix, sys.base_prefix)
    added = [str(Path(entry).resolve()) for entry in sys.path if not entry.startswith(own)]
    places = filter(None, [*added, os.environ.get("PYTHONPATH")])
    return program_environment() | {"PYTHONPATH": os.pathsep.join(places)}


def relay_output(pipe: int) -> None:
    """What a stream's console sink prints."""
    with open(pipe, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            with contextlib.suppress(OSError, ValueError):
                print(line, end="", flush=True)


class Engine:
    def __init__(self, flags: Sequence[str], settings: Mapping[str, str]) -> None:
        self.token = secrets.token_hex(32)
        entries = [self.token, *(f"{key}={value}" for key, value in settings.items()), ""]
        if any("\0" in entry for entry in entries) or any("=" in key for key in settings):
            raise EngineError("a setting cannot hold a NUL, nor its key an equals sign")
        # The token and the settings go through a pipe, where no other process can see them. The
        # engine stops when the pipe closes, which the kernel sees to even if we are killed.
        self.process = subprocess.Popen(
            [find_program(), "server", "--port", "0", "--attached", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=engine_environment(),
            start_new_session=True,  # Ctrl-C is for the client, which interrupts the query
        )
        assert self.process.stdin and self.process.stdout
        self.pipe = self.process.stdin
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self.disown)
        with contextlib.suppress(BrokenPipeError):
            self.pipe.write("".join(f"{entry}\0" for entry in entries).encode())
            self.pipe.flush()
        _, listening, self.address = (
            self.process.stdout.readline().decode().strip().partition("://")
        )
        if not listening:
            self.stop()
            raise EngineError("the engine did not start; it wrote why to standard error")
        self.ui_url = None
        if "--ui-port" in flags:  # a browser keeps the part after the # to itself
            page = self.process.stdout.readline().decode().split()[-1]
            self.ui_url = f"{page}/#token={self.token}"
        output = os.dup(self.process.stdout.fileno())
        threading.Thread(target=relay_output, args=(output,), daemon=True).start()

    def disown(self) -> None:
        atexit.unregister(self.stop)
        with contextlib.suppress(BrokenPipeError):
            self.pipe.close()

    def stop(self) -> None:
        self.disown()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(SECONDS_TO_STOP)
        self.process.kill()
        with self.process:  # closes its pipes, and waits
            pass
