"""`firesteel submit`: runs a PySpark script, unchanged, on an engine of its own."""

import argparse
import os
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from firesteel import stand_ins
from firesteel.client import Launcher, require_pyspark

CLUSTER_FLAGS = (
    "--deploy-mode --driver-cores --driver-java-options --driver-memory --executor-cores "
    "--executor-memory --num-executors --queue --total-executor-cores"
)
JVM_FLAGS = "--driver-class-path --jars --packages --repositories"


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"a setting is KEY=VALUE, not '{text}'")
    return key, value


def existing_path(text: str) -> str:
    if not Path(text.removeprefix("file://")).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return text


def existing_paths(text: str) -> list[str]:
    return [existing_path(path) for path in text.split(",") if path]


def read_properties(path: str) -> dict[str, str]:
    text = Path(path).read_text(encoding="utf-8")
    return dict(re.findall(r"(?m)^[ \t]*([^#!\s=:][^\s=:]*)[ \t=:]*(.*?)[ \t]*$", text))


def make_parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description, allow_abbrev=False)
    add = parser.add_argument
    add("--threads", type=int, metavar="N", help="default: one for each core")
    add("--memory-limit", metavar="SIZE", help="such as 4g; default: four fifths of the machine's")
    add("--cluster", metavar="WHERE", help="run large queries on Ray: local:N or ray://HOST:PORT")
    add("--ui-port", type=int, metavar="PORT", help="serve the web page; 0 for any free port")
    add("-c", "--conf", type=assignment, action="append", default=[], metavar="KEY=VALUE")
    add("--properties-file", type=existing_path, metavar="FILE", help="settings, one to a line")
    add("--plugin", action="append", default=[], metavar="FILE", help="a plug-in to load")
    add("--name", help="the application's name")
    add("--master", help="local[N] asks for N threads; any other has no effect")
    add("--py-files", type=existing_paths, default=[], metavar="A,B", help="modules and archives")
    add("--files", type=existing_paths, default=[], metavar="A,B", help="files for SparkFiles.get")
    add("-v", "--verbose", action="store_true", help="log each statement")
    add(*CLUSTER_FLAGS.split(), dest="sizing", help=argparse.SUPPRESS)
    add(*JVM_FLAGS.split(), dest="jvm", action="append", default=[], help=argparse.SUPPRESS)
    # The script and all that follows it, whatever that looks like.
    add("command", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGUMENTS]")
    return parser


def parse_arguments(words: list[str], parser: argparse.ArgumentParser) -> argparse.Namespace:
    arguments = parser.parse_args(words)
    if not arguments.command:
        parser.error("name a script to run")
    script = Path(arguments.command[0])
    if not script.is_file():
        parser.error(f"{script} does not exist")
    if script.suffix in (".jar", ".R"):
        parser.error(f"{script} is not a Python script")
    return arguments


def default_settings(arguments: argparse.Namespace) -> dict[str, str]:
    """What the script's own builder may override."""
    settings = {"spark.app.name": Path(arguments.command[0]).name}
    if arguments.properties_file:
        settings |= read_properties(arguments.properties_file)
    settings |= dict(arguments.conf)
    flags = {
        "spark.app.name": arguments.name,
        "spark.master": arguments.master,
        "firesteel.cluster": arguments.cluster,
        "firesteel.log.level": arguments.verbose and "debug",
    }
    return settings | {key: value for key, value in flags.items() if value}


def share_files(arguments: argparse.Namespace, script: Path) -> None:
    sys.path[0] = str(script.resolve().parent)
    for path in arguments.py_files:
        stand_ins.make_importable(path)
    for path in arguments.files:
        stand_ins.SparkFiles.add(path)


def greet(spark: Any) -> None:
    stand_ins.SparkContext.attach(spark)
    if spark.ui_url:
        print(f"firesteel: the web page is at {spark.ui_url}", file=sys.stderr)


def make_launcher(arguments: argparse.Namespace) -> Launcher:
    """The engine starts with the script's first session, whose builder may give static settings."""
    return Launcher(
        arguments.threads,
        arguments.memory_limit,
        default_settings(arguments),
        on_start=greet,
        ui_port=arguments.ui_port,
        plugins=[Path(path).resolve() for path in arguments.plugin],
    )


def run_script(arguments: argparse.Namespace, launcher: Launcher) -> None:
    for value in arguments.jvm:
        print(f"firesteel: ignoring {value}, as there is no JVM to load it", file=sys.stderr)
    try:
        require_pyspark()
    except ImportError as error:
        sys.exit(f"firesteel: {error} (this is {sys.executable})")
    os.environ.pop("SPARK_REMOTE", None)
    stand_ins.install()
    launcher.serve_builders()
    share_files(arguments, Path(arguments.command[0]))
    sys.argv = arguments.command
    runpy.run_path(sys.argv[0], run_name="__main__")


def submit(words: list[str]) -> None:
    parser = make_parser(
        "firesteel submit",
        "Runs a PySpark script. spark-submit's flags for sizing a cluster are accepted and have no "
        "effect.",
    )
    arguments = parse_arguments(words, parser)
    run_script(arguments, make_launcher(arguments))
