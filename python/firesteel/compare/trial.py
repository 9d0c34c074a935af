"""One run of the job: python -m firesteel.compare.trial FOLDER ENGINE CHANNEL ARGUMENTS...

ENGINE is firesteel, spark, the path of a program, or sc://. For the last, it hands a
listening socket back through the descriptor CHANNEL, and the command relays what arrives there.
"""

import os
import random
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from firesteel import submit
from firesteel.client import Launcher, apply_settings
from firesteel.compare import references, sandbox
from firesteel.compare.actions import REFUSAL
from firesteel.compare.command import make_parser


def paths_among(words: list[str]) -> list[Path]:
    return [Path(word.rpartition("=")[2]) for word in words if "/" in word and len(word) < 255]


def use_running_server(launcher: Launcher, channel: int) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    socket.send_fds(socket.socket(fileno=channel), [b"!"], [listener.fileno()])
    given: dict[str, str] = {}
    greet = launcher.on_start

    def start(_: object, settings: Mapping[str, str]) -> references.RunningServer:
        given.update(
            {k: v for k, v in settings.items() if k not in ("spark.app.name", "spark.master")}
        )
        return references.RunningServer(listener.getsockname()[1])

    def configure(spark: Any) -> None:
        apply_settings(spark, given)
        greet(spark)

    launcher.start_engine, launcher.on_start = start, configure


def main() -> None:
    folder, engine, channel, *words = sys.argv[1:]
    arguments = submit.parse_arguments(words, make_parser())
    try:
        scratch = sandbox.confine(Path(folder), paths_among(arguments.command))
    except OSError as error:
        (Path(folder) / REFUSAL).write_text(
            f"this system does not let the job be kept from its real outputs ({error}). That takes "
            "Linux 5.12 or later, with user namespaces allowed."
        )
        sys.exit(1)

    launcher = submit.make_launcher(arguments)
    launcher.ignores_remotes = True
    if engine == "spark":
        launcher.start_engine = references.start_spark
    elif engine == "sc://":
        use_running_server(launcher, int(channel))
    elif engine != "firesteel":
        os.environ["FIRESTEEL_BINARY"] = engine

    from firesteel.compare.recorder import Recorder  # only now, since PySpark starts threads

    Recorder(scratch, may_write=engine != "sc://").install()
    random.seed(0)  # the client draws the seeds of rand() and sample() from it
    submit.run_script(arguments, launcher)


if __name__ == "__main__":
    main()
