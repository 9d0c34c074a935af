"""Runs libFuzzer on each target, from fresh seeds and what earlier runs kept."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import firesteel
from seeds import write_seeds


def fuzz(program, target, seconds):
    folder = program.parent / "corpus" / target
    limits = [f"-max_total_time={seconds}", "-timeout=25", "-max_len=8192", "-rss_limit_mb=3000"]
    command = [program, folder, *limits, f"-artifact_prefix={program.parent}/finding-{target}-"]
    log = program.parent / f"{target}.log"
    with log.open("w") as output:
        ended = subprocess.run(command, env={**os.environ, "FUZZ_TARGET": target}, stderr=output)
    print(f"{target}: {log.read_text(errors='replace').splitlines()[-1]}", flush=True)
    return ended.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the fuzz program, built with libFuzzer")
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="for each; 0 only writes seeds")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    targets = arguments.targets or subprocess.check_output(program, text=True).split()
    spark = firesteel.session()
    for target in targets:
        write_seeds(target, spark, program.parent / "corpus" / target)
    spark.stop()
    results = [fuzz(program, target, arguments.seconds) for target in targets if arguments.seconds]
    return 0 if all(results) else 1


sys.exit(main())
