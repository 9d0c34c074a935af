"""Times whole PySpark jobs on Firesteel and on Apache Spark: python bench/jobs.py JOBS [SKIPPED...]

JOBS is a folder with run.py, which runs a job as a process of its own and checks what it prints.
Each engine is started beforehand, so the time includes the client's start-up and not the server's.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import servers


def seconds_for(runner: Path, url: str, job: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-B", str(runner), "--remote", url, "--only", job]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=Path)
    parser.add_argument("skipped", nargs="*", help="names of jobs to leave out")
    parser.add_argument("--binary", type=Path, default=servers.DEFAULT_BINARY)
    arguments = parser.parse_args()
    names = sorted({path.stem for path in arguments.jobs.rglob("*.out")} - {*arguments.skipped})
    threads, runner = servers.CORES, arguments.jobs / "run.py"
    with servers.firesteel(arguments.binary, threads) as server:
        ours = [seconds_for(runner, server.url, name) for name in names]
    with servers.spark(threads) as server:
        theirs = [seconds_for(runner, server.url, name) for name in names]
    print(f"{'':28}{'firesteel':>10}{'spark':>10}")
    for name, own, other in zip(names, ours, theirs, strict=True):
        print(f"{name:28}{own:10.2f}{other:10.2f}")
    print(f"{'all':28}{sum(ours):10.2f}{sum(theirs):10.2f}{sum(theirs) / sum(ours):8.1f}x")


if __name__ == "__main__":
    main()
