"""Runs the scoreboards in a shared folder, and holds each count of passes to its floor."""

import argparse
import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FLOORS = ROOT / ".ci" / "floors.txt"


@dataclass
class Board:
    command: str  # a script, from the shared folder; it gets a server at {url}, or runs {start}
    counts: dict[str, str]  # for each floor, the pattern of its count in the last line
    sample: str = ""  # the arguments that cut it down for CI


BOARDS = {
    "golden": Board(
        "conformance/sql_suite.py --suite golden --start {start}",
        {
            "queries": r"result queries (\d+)",
            "errors": r"expected errors (\d+)",
            "commands": r"commands (\d+)",
        },
    ),
    "functions": Board(
        "conformance/sql_suite.py --suite functions --start {start}",
        {"queries": r"result queries (\d+)"},
    ),
    "doctests": Board(
        "conformance/doctests.py --min 0 --start {start}",
        {"passed": r"doctests: (\d+)"},
        "--only sql.dataframe.* --only sql.column.* --only sql.functions.builtin.[a-c]*",
    ),
    "jobs": Board(
        "jobs/run.py --min 0 --timeout 60 --remote {url}",
        {"passed": r"jobs: (\d+)"},
        "--only pitfalls_*",
    ),
    "parquet": Board(
        "formats/parquet_suite.py --min 0 --remote {url}", {"read": r"parquet: (\d+)"}
    ),
    "delta": Board(
        "{root}/tests/lakehouse/delta_tables.py {shared}/formats/delta --remote {url}",
        {"tables": r"delta: (\d+)"},
    ),
    "substrait": Board(
        "{root}/tools/substrait_suite.py {shared}/substrait --binary {program}",
        {name: rf"{name} (\d+)" for name in ("standard", "legacy", "functions")},
    ),
    "tpch": Board(
        "bench/race.py {root}/data/tpch-0.01 {shared}/bench/tpch --runs 1 --connect ours={url}",
        {"right": r"(\d+) of \d+ right"},
    ),
}


@contextlib.contextmanager
def server(program: Path, folder: str) -> Iterator[str]:
    command = [str(program), "server", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


def run_board(board: Board, arguments: argparse.Namespace) -> str:
    program, shared = arguments.binary.resolve(), arguments.shared.resolve()
    words = board.command.split() + ([] if arguments.whole else board.sample.split())
    start = shlex.join([str(program), "server", "--port"]) + " {port}"
    with tempfile.TemporaryDirectory() as folder, server(program, folder) as url:
        values = {"url": url, "start": start, "root": ROOT, "shared": shared, "program": program}
        script, *words = (word.format(**values) for word in words)
        command = [sys.executable, "-B", shared / script, *words]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return done.stderr[-2000:] + done.stdout


def read_floors() -> dict[str, int]:
    lines = FLOORS.read_text(encoding="utf-8").splitlines()
    return {name: int(count) for name, count in (x.split() for x in lines if x[:1].isalpha())}


def write_floors(floors: dict[str, int]) -> None:
    heading = (
        "# The fewest passes that CI accepts. `make scoreboards BOARDS=--raise` raises them.\n"
    )
    lines = [f"{name} {count}\n" for name, count in sorted(floors.items())]
    FLOORS.write_text(heading + "".join(lines), encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds the scoreboards")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "firesteel")
    parser.add_argument("--only", action="append", choices=BOARDS, help="repeatable")
    parser.add_argument("--whole", action="store_true", help="every case, not CI's samples")
    parser.add_argument("--raise", action="store_true", dest="raising", help="raise the floors")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if not arguments.shared.is_dir():
        print(f"Skipping the scoreboards: there is no {arguments.shared}")
        return 0
    os.environ.update(TZ="UTC", PYSPARK_PYTHON=sys.executable)
    floors, fell = read_floors(), False
    for name in arguments.only or BOARDS:
        board = BOARDS[name]
        output = run_board(board, arguments)
        summary = output.strip().rpartition("\n")[2]
        print(summary, flush=True)
        for part, pattern in board.counts.items():
            key = f"{name}{'.sample' if board.sample and not arguments.whole else ''}.{part}"
            found, floor = re.search(pattern, summary), floors.get(key, 0)
            if not found or int(found[1]) < floor:
                print(f"{output[-6000:]}\nFAIL {key}: its floor is {floor}\n")
                fell = True
            else:
                floors[key] = int(found[1])
    if arguments.raising:
        write_floors(floors)
    return 1 if fell else 0


if __name__ == "__main__":
    sys.exit(main())
