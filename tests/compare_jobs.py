"""`firesteel compare` agrees on each job in a folder, and catches a difference that is planted.

A job is NAME.py, beside a NAME.out, and takes an empty folder. Other flags go to the command.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PLANTED = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
is_firesteel = spark.catalog.tableExists("firesteel.queries")
spark.range(1000).selectExpr(f"id + IF(id = 617, {int(is_firesteel)}, 0) AS n").collect()
"""


def compare(job, flags):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "firesteel", "compare", *flags, job.resolve(), folder],
            env=os.environ | {"TZ": "UTC"},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert not any(Path(folder).iterdir()), f"{job.name} wrote to its real folder"
    return done


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("jobs", type=Path)
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--skip", action="append", default=[], metavar="NAME")
    arguments, flags = parser.parse_known_args()
    outputs = sorted(arguments.jobs.glob(f"{arguments.only}.out"))
    jobs = [path.with_suffix(".py") for path in outputs if path.stem not in arguments.skip]
    agreed = 0
    for job in jobs:
        done = compare(job, flags)
        agreed += done.returncode == 0
        summary = [line for line in done.stdout.splitlines() if "actions agree" in line]
        print(f"{job.stem}: {summary[0] if done.returncode == 0 else done.stdout}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        (job := Path(folder) / "planted.py").write_text(PLANTED)
        done = compare(job, flags)
    is_caught = done.returncode == 1 and "(617,)" in done.stdout
    print(f"{agreed} of {len(jobs)} jobs agree")
    print(f"The planted difference is {'caught' if is_caught else 'MISSED'}")
    return 0 if jobs and agreed == len(jobs) and is_caught else 1


if __name__ == "__main__":
    sys.exit(main())
