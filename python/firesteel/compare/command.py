"""The command: two trials, and the report."""

import argparse
import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NoReturn

from firesteel import submit
from firesteel.client import require_pyspark
from firesteel.compare import actions, references
from firesteel.engine import EngineError, find_program

EXIT_DIFFERENT, EXIT_UNDECIDED = 1, 2
SHOWN_ERROR_LINES, REMARK_WIDTH = 12, 300


def give_up(reason: str) -> NoReturn:
    print(f"firesteel compare: {reason}", file=sys.stderr)
    sys.exit(EXIT_UNDECIDED)


def reference_of(text: str) -> str:
    if re.fullmatch(r"sc://[^/;]+:\d+/?", text):
        return text.rstrip("/")
    if not shutil.which(text):
        raise argparse.ArgumentTypeError(f"{text} is neither sc://HOST:PORT nor a program")
    return str(Path(str(shutil.which(text))).resolve())


def make_parser() -> argparse.ArgumentParser:
    parser = submit.make_parser(
        "firesteel compare",
        "Runs a PySpark script on Firesteel and on Apache Spark, and says of each action whether "
        "the results agree. Whatever the script writes goes to scratch copies.",
    )
    add = parser.add_argument
    add(
        "--reference",
        type=reference_of,
        help="in place of a new Spark: sc://HOST:PORT, for a job that only reads, "
        "or another Firesteel's program",
    )
    add("--scratch", type=submit.existing_path, metavar="FOLDER", help="where the copies go")
    return parser


# ---- Trials


def copy_bytes(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(channel: socket.socket, url: str) -> None:
    """Gives a trial, which has no network, its way to that one server."""
    host, _, port = url.removeprefix("sc://").rpartition(":")
    for descriptor in socket.recv_fds(channel, 1, 1)[1]:
        listener = socket.socket(fileno=descriptor)
        while True:
            inner = listener.accept()[0]
            try:
                outer = socket.create_connection((host.strip("[]"), int(port)))
            except OSError:
                inner.close()
                continue
            for ends in ((inner, outer), (outer, inner)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=copy_bytes, args=ends, daemon=True).start()


def run_trial(folder: Path, engine: str, words: list[str]) -> bool:
    """Returns whether the job ran to its end."""
    folder.mkdir()
    own_end, trials_end = socket.socketpair()
    if engine.startswith("sc://"):
        threading.Thread(target=relay, args=(own_end, engine), daemon=True).start()
        engine = "sc://"
    command = [sys.executable, "-m", "firesteel.compare.trial", str(folder), engine]
    with (
        trials_end,
        (folder / "stdout").open("wb") as output,
        (folder / "stderr").open("wb") as errors,
        subprocess.Popen(
            [*command, str(trials_end.fileno()), *words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env={"PYTHONHASHSEED": "0"} | os.environ,
            pass_fds=[trials_end.fileno()],
            start_new_session=True,
        ) as trial,
    ):
        try:
            trial.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(trial.pid, signal.SIGKILL)  # with its Spark, and whatever it left
    if (folder / actions.REFUSAL).exists():
        give_up(f"refused, because {(folder / actions.REFUSAL).read_text(encoding='utf-8')}")
    return trial.returncode == 0


# ---- The report


def seconds_text(action: actions.Action | None) -> str:
    return f"{action.seconds:9.3f}s" if action and action.seconds else " " * 10


def report_actions(folders: tuple[Path, Path], reference: str) -> list[str]:
    """Returns the word of each verdict."""
    from firesteel.compare.results import judge

    ours, theirs = map(actions.load, folders)
    words = []
    print(f"{'':9} {'firesteel':>10} {reference:>10}  action")
    for key, action in (ours | theirs).items():
        verdict = judge(ours.get(key), theirs.get(key), folders)
        if action.is_analysis and verdict.word == "agree" and not verdict.remarks:
            continue
        words.append(verdict.word)
        times = f"{seconds_text(ours.get(key))} {seconds_text(theirs.get(key))}"
        print(f"{verdict.word:9} {times}  {action.place} {action.name}")
        for remark in verdict.remarks:
            print(f"{'':35}{remark[:REMARK_WIDTH]}")
    totals = [sum(action.seconds for action in run.values()) for run in (ours, theirs)]
    print(f"{'':9} {totals[0]:9.3f}s {totals[1]:9.3f}s  in all")
    return words


def report(folders: tuple[Path, Path], ended: list[bool], reference: str) -> int:
    words = report_actions(folders, reference)
    for folder, name, has_ended in zip(folders, ("firesteel", reference), ended, strict=True):
        if not has_ended:
            lines = (folder / "stderr").read_text(errors="replace").splitlines()
            print(f"\nThe job failed on {name}:", *lines[-SHOWN_ERROR_LINES:], sep="\n  ")
    print(f"\n{words.count('agree')} of {len(words)} actions agree.")
    if (folders[0] / "stdout").read_bytes() != (folders[1] / "stdout").read_bytes():
        print("What the job printed is not the same.")
    if "DIFFER" in words or ended[0] != ended[1]:
        return EXIT_DIFFERENT
    return 0 if all(ended) and set(words) == {"agree"} else EXIT_UNDECIDED


def compare(words: list[str]) -> None:
    parser = make_parser()
    arguments = submit.parse_arguments(words, parser)
    if arguments.cluster:
        parser.error("a cluster's writes cannot be sent to scratch copies")
    try:
        require_pyspark()
        find_program()
        if not arguments.reference:
            references.find_spark()
    except (ImportError, EngineError) as error:
        give_up(str(error))
    reference = arguments.reference or "spark"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    with tempfile.TemporaryDirectory(prefix="firesteel-compare-", dir=arguments.scratch) as scratch:
        folders = Path(scratch).resolve() / "firesteel", Path(scratch).resolve() / "reference"
        ended = [run_trial(folders[0], "firesteel", words), run_trial(folders[1], reference, words)]
        status = report(folders, ended, "reference" if arguments.reference else "spark")
    sys.exit(status)
