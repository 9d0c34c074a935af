"""Follows a page of the manual as a reader would, in a scratch folder and a process of its own."""

import atexit
import contextlib
import multiprocessing
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from firesteel.engine import find_program
from manual_pages import ROOT, blocks_of
from servers import free_port

SECONDS_FOR_A_PAGE = 240
PORTS_IN_THE_MANUAL = ("4040", "15002", "32010")

# Each page is forked from one interpreter, so that PySpark is imported only once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["pytest", "pyspark.sql.connect.session"])


def matches(shown, printed):
    """In what is shown, `...` stands for anything. Blanks at the ends of lines do not count."""
    shown, printed = (re.sub(r"(?m) +$", "", text).strip("\n") for text in (shown, printed))
    return bool(re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL))


class Reader:
    """The page's Python blocks share their names, and its shell blocks their exports."""

    def __init__(self, folder, servers):
        self.folder, self.servers, self.names = folder, servers, {"__name__": "__main__"}
        self.streams = {}
        for name, descriptor in (("output", 1), ("errors", 2)):
            with (folder / name).open("a") as file:
                os.dup2(file.fileno(), descriptor)
            self.streams[name] = servers.enter_context((folder / name).open(errors="replace"))

    def follow(self, block):
        if block.kind == "file":
            Path(block.marks["file"]).write_text(block.code)
            return
        run = self.start_server if "server" in block.marks else getattr(self, block.language)
        status = run(block)
        assert bool(status) == ("fails" in block.marks), f"{block.place} ended with {status}"
        for name, stream in self.streams.items():
            printed = stream.read()
            shown = block.shown.get(name, "...")
            assert matches(shown, printed), f"{block.place} shows\n{shown}but printed\n{printed}"

    def python(self, block):
        exec(compile(block.code, block.place, "exec"), self.names)
        sys.stdout.flush()
        sys.stderr.flush()

    def sh(self, block):
        exports = self.folder / "exports"
        script = f"{block.code}env -0 > {shlex.quote(str(exports))}"
        status = subprocess.call(["bash", "-euo", "pipefail", "-c", script])
        if status == 0:
            os.environ.update(entry.split("=", 1) for entry in exports.read_text().split("\0")[:-1])
        return status

    def sql(self, block):
        """The warehouse keeps tables from block to block, as a reader's one shell would."""
        warehouse = f"--conf=spark.sql.warehouse.dir={self.folder / 'warehouse'}"
        return subprocess.call(["firesteel", "sql", "--silent", warehouse, "-e", block.code])

    def start_server(self, block):
        command = ["bash", "-c", f"exec env {block.code}"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.servers.enter_context(server)
        self.servers.callback(self.stop_server, server)
        print(server.stdout.readline(), end="", flush=True)
        return server.poll()

    @staticmethod
    def stop_server(server):
        server.terminate()
        assert server.wait() == 0


def follow_blocks(blocks, folder, environment):
    os.chdir(folder / "work")
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    with contextlib.ExitStack() as servers:
        reader = Reader(folder, servers)
        servers.callback(atexit._run_exitfuncs)  # stops the engines, which a fork's end would not
        for block in blocks:
            reader.follow(block)


def write_command(path, *words):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    path.chmod(0o755)


def lay_out(folder, python_environment):
    """`work` has what the examples use of a checkout, and `bin` the commands under test."""
    shutil.copytree(ROOT / "examples", folder / "work/examples")
    (folder / "work/build").symlink_to(find_program().parent)
    (folder / "bin").mkdir()
    (folder / "bin/firesteel").symlink_to(find_program())
    preloads = [f"{key}={value}" for key, value in python_environment.items()]
    write_command(folder / "bin/python", "env", *preloads, sys.executable)
    write_command(folder / "bin/pytest", sys.executable, "-m", "pytest")


def environment_in(folder):
    unwanted = ("AWS_", "PG", "PYTEST_", "SPARK_CONNECT_", "SPARK_REMOTE")
    return {key: value for key, value in os.environ.items() if not key.startswith(unwanted)} | {
        "FIRESTEEL_BINARY": str(find_program()),
        "HOME": str(folder),
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "PYSPARK_PYTHON": sys.executable,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # ours is loaded by name, installed or not
        "PYTEST_PLUGINS": "firesteel.pytest_plugin",
        "PYTHONPATH": str(ROOT / "python"),
        "TZ": "UTC",
    }


def run_blocks(blocks, folder, replacements=None, environment=None, python_environment=None):
    """`replacements` turn the addresses and passwords of a page into those of the test's server."""
    own = {port: str(free_port()) for port in PORTS_IN_THE_MANUAL} | {"0.0.0.0": "127.0.0.1"}
    replacements = own | (replacements or {})
    pattern = re.compile("|".join(map(re.escape, replacements)))

    def replace(text):
        return pattern.sub(lambda found: replacements[found[0]], text)

    for block in blocks:
        block.code = replace(block.code)
        block.shown = {name: replace(text) for name, text in block.shown.items()}
    lay_out(folder, python_environment or {})
    arguments = blocks, folder, environment_in(folder) | (environment or {})
    reader = PROCESSES.Process(target=follow_blocks, args=arguments)
    reader.start()
    reader.join(SECONDS_FOR_A_PAGE)
    reader.kill()
    errors = (folder / "errors").read_text(errors="replace")
    assert reader.exitcode == 0 and "Sanitizer" not in errors, errors


def run_page(page, folder, service=None, **options):
    """Runs the blocks that need `service`, with those that need none."""
    blocks = [block for block in blocks_of(page) if block.kind in ("run", "file")]
    run_blocks([b for b in blocks if b.marks.get("needs") in (None, service)], folder, **options)
