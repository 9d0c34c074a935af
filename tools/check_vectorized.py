"""Checks that the compiler still makes vector loops of the hot kernels in a release build.

A small change to a loop can make it scalar, and several times slower, with no test failing.
"""

import platform
import re
import subprocess
import sys

KERNELS = [
    *("add_ints", "multiply_ints", "less_ints", "equal_ints", "less_reals", "multiply_reals"),
    *("lanes_add", "lanes_multiply", "date_year", "integer_to_double"),
    *("decode", "keep_flagged", "flag_steps", "find_range", "rank_keys", "test_values"),
]


def main(program: str) -> int:
    if platform.machine() != "x86_64":
        print("Skipping the check of vector loops, which knows only AVX2")
        return 0
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", program], text=True)
    functions = re.findall(r"(?m)^\w+ <(\w+)_avx2[.\w]*>:\n((?:.+\n)+)", listing)
    vectorized = {name for name, body in functions if "%ymm" in body}
    lost = [name for name in KERNELS if name not in vectorized]
    for name in lost:
        print(f"{name}_avx2 is missing, or has no 256-bit instruction")
    return 1 if lost else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
