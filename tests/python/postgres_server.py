"""A real PostgreSQL server on loopback, in a folder of its own, that logs each statement."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from servers import free_port

PASSWORD = "s3cr3t pa'ss"


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    assert found, "PostgreSQL is not installed: run `make servers`"
    return str(found)


class Postgres:
    def __init__(self, port, log):
        self.port, self.log = port, log
        self.url = f"jdbc:postgresql://127.0.0.1:{port}/postgres"
        self.options = {"url": self.url, "user": "tester", "password": PASSWORD}

    def run(self, sql):
        """Gives the rows as lines of text."""
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "tester", "postgres"]
        return subprocess.run(
            [find_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", *address],
            input=sql,
            stdout=subprocess.PIPE,
            env={**os.environ, "PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8", "PGTZ": "UTC"},
            text=True,
            check=True,
        ).stdout.splitlines()

    @contextlib.contextmanager
    def copies(self):
        """A list that gets the COPY statements which reach the server during the block."""
        start, found = self.log.stat().st_size, []
        yield found
        lines = self.log.read_bytes()[start:].decode().splitlines()
        found += [line for line in lines if "execute <unnamed>: COPY" in line]


@contextlib.contextmanager
def start_postgres():
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "password").write_text(PASSWORD)
        user = {"cwd": folder}
        if os.geteuid() == 0:  # the server refuses to run as root
            user["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = ["-U", "tester", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        create += ["--locale=C", "--no-sync", "data"]
        subprocess.run([find_program("initdb"), *create], capture_output=True, check=True, **user)
        serve = [find_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-F"]
        serve += ["-k", "", "-c", "log_statement=all"]
        log = folder / "log"
        with log.open("w") as output, subprocess.Popen(serve, stderr=output, **user) as server:
            try:
                while "ready to accept connections" not in log.read_text():
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.02)
                yield Postgres(port, log)
            finally:
                server.send_signal(signal.SIGINT)
