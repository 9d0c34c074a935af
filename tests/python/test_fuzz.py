"""A quick, repeatable run of each fuzz target."""

import os
import subprocess
from pathlib import Path

import pytest
from seeds import write_seeds

FUZZ = Path(__file__).resolve().parents[1] / "fuzz"
TARGETS = sorted(p.stem for p in (FUZZ / "seeds").glob("*.py") if "def seeds(" in p.read_text())
MOST_SEEDS, CHANGED_RUNS = 400, 1500


@pytest.fixture
def fuzzer(program):
    return Path(program).with_name("fuzz")


def test_every_target_has_seeds(fuzzer):
    assert sorted(subprocess.check_output(fuzzer, text=True).split()) == TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_changed_inputs_end_cleanly(fuzzer, target, spark, tmp_path):
    seeds = write_seeds(target, spark, tmp_path)
    inputs = [*sorted(FUZZ.glob(f"findings/{target}/*")), *seeds[:: len(seeds) // MOST_SEEDS + 1]]
    ended = subprocess.run(
        [fuzzer, f"-runs={CHANGED_RUNS}", *inputs],
        env={**os.environ, "FUZZ_TARGET": target},
        capture_output=True,
        timeout=120,
    )
    assert ended.returncode == 0, ended.stderr.decode(errors="replace")[-4000:]
