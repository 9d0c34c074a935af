"""Valid inputs for the fuzz targets to start from, all made here or taken from our own tests.

The module NAME has a function `seeds(spark, scratch)` that yields the inputs of the target NAME.
`spark` is a session on our own server, and `scratch` an empty folder.
"""

import importlib
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]


def in_each_variant(count, inputs):
    """For a target that starts with fuzz_choose."""
    return (bytes([variant]) + data for data in inputs for variant in range(count))


def own_files(folder):
    return [path.read_bytes() for path in sorted((TESTS / "data" / folder).rglob(f"*.{folder}"))]


def write_seeds(target, spark, folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    with tempfile.TemporaryDirectory() as scratch:
        for data in importlib.import_module(f"{__name__}.{target}").seeds(spark, Path(scratch)):
            paths.append(folder / f"seed-{len(paths)}")
            paths[-1].write_bytes(data)
    return paths
