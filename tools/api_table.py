"""Rewrites the table of PySpark's API in docs/compatibility.md from a run of its docstrings.

The input is what the doctests scoreboard writes with --json: one result for each docstring.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import TypedDict

PAGE = Path(__file__).resolve().parent.parent / "docs" / "compatibility.md"
TABLE = re.compile(r"(?<=<!-- tools/api_table.py -->\n).*?(?=<!-- end -->)", re.DOTALL)
# An example that starts a stream may hide the refusal behind a later error.
REFUSALS = ("[NOT_IMPLEMENTED]", "writeStream", "readStream")


class Case(TypedDict):
    name: str
    passed: bool
    reason: str
    detail: str


def split_name(name: str) -> tuple[str, str]:
    """The class or module that a docstring belongs to, and its own name."""
    package, *parts = name.split(".")
    owner = next((part for part in parts if part[0].isupper()), None)
    if owner is None:
        return f"{package}.{parts[0]}", parts[-1]
    return owner if package == "sql" else f"{package}.{owner}", parts[-1]


def listed(cases: list[Case]) -> str:
    return ", ".join(f"`{split_name(case['name'])[1]}`" for case in cases)


def row(owner: str, cases: list[Case]) -> str:
    failed = [case for case in cases if not case["passed"]]
    refused = [c for c in failed if any(sign in c["reason"] + c["detail"] for sign in REFUSALS)]
    differing = [case for case in failed if case not in refused]
    refusals = "all" if len(refused) == len(cases) else listed(refused)
    working = f"{len(cases) - len(failed)} of {len(cases)}"
    return f"| `{owner}` | {working} | {refusals} | {listed(differing)} |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    owners: dict[str, list[Case]] = defaultdict(list)
    for path in parser.parse_args().results:
        for case in json.loads(path.read_text()):
            owners[split_name(case["name"])[0]].append(case)
    table = "| API | Work | Refused | Fail otherwise |\n|---|---|---|---|\n"
    table += "".join(row(owner, owners[owner]) for owner in sorted(owners))
    page, count = TABLE.subn(lambda _: table, PAGE.read_text())
    if count != 1:
        raise SystemExit(f"{PAGE} has no place for the table")
    PAGE.write_text(page)


if __name__ == "__main__":
    main()
