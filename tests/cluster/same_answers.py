"""Checks that queries and jobs give local mode's answers on three raylets, distribution forced on.

tools/loopback-only python tests/cluster/same_answers.py --suite DATA QUERIES [--jobs FOLDER]
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

import nodes
import servers
from answers import agrees
from engines import Track, connect
from firesteel.engine import find_program
from pyspark.errors import PySparkException


def outcome(engine, sql):
    """The rows, or the condition of an error, such as small data's division by zero."""
    try:
        return engine(sql)
    except PySparkException as error:
        return error.getCondition() or str(error)


def count_differences(local, cluster, data, queries):
    tables = sorted(data.resolve().glob("*.parquet"))
    here, there = (connect(Track(tables, 1, server.url)) for server in (local, cluster))
    paths = sorted(queries.glob("*.sql"))
    assert tables and paths, f"there is nothing in {data} or {queries}"
    different = 0
    for path in paths:
        sql = path.read_text(encoding="utf-8").strip().rstrip(";")
        staged, expected = outcome(there, sql), outcome(here, sql)
        if errors := [answer for answer in (staged, expected) if isinstance(answer, str)]:
            print(f"{path} raises {errors}", flush=True)
            same = len(errors) == 2 and staged == expected
        else:
            same = agrees(sql, staged, expected, here)
        if not same:
            print(f"{path} differs", flush=True)
            different += 1
    print(f"{queries}: {len(paths) - different} of {len(paths)} the same", flush=True)
    return different


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--suite", nargs=2, type=Path, action="append", default=[], metavar=("DATA", "QUERIES"))
    add("--jobs", type=Path, help="a folder of jobs with their run.py")
    add("--conf", action="append", default=[], metavar="KEY=VALUE", help="for the cluster")
    add("--in-process", action="store_true", help="workers inside the engine, and no Ray")
    add("--shuffle-folder", action="store_true", help="in place of Ray's object store")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        stack.enter_context(nodes.isolated())
        settings = ["firesteel.cluster.always=true", *arguments.conf]
        if arguments.in_process:
            settings.append("firesteel.cluster.inProcessWorkers=3")
        else:
            address = stack.enter_context(nodes.ray_nodes(3)).address
            settings.append(f"firesteel.cluster=ray://{address}")
        if arguments.shuffle_folder:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            settings.append(f"firesteel.shuffle.dir={folder}")
        flags = [f"--conf={setting}" for setting in settings]
        local = stack.enter_context(servers.firesteel(find_program(), 2))
        cluster = stack.enter_context(servers.firesteel(find_program(), 2, *flags))
        failures = sum(count_differences(local, cluster, *suite) for suite in arguments.suite)
        if arguments.jobs:
            runner = [sys.executable, arguments.jobs / "run.py", "--remote", cluster.url]
            failures += subprocess.call(runner)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
