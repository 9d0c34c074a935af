"""Prints docs/functions.md from the registry of the given firesteel program."""

import json
import subprocess
import sys
from collections import defaultdict
from typing import Any

Entry = dict[str, Any]

INTRODUCTION = """# Functions

`make docs` writes this page from the registry. Names are not case-sensitive. In a signature, `T`
stands for any one type, `?` marks an optional parameter (or a result that depends on the
arguments), and `const` a parameter that must be a constant.
[compatibility.md](compatibility.md) lists where answers differ from Spark's.
"""


def code(text: str) -> str:
    text = " ".join(text.split()).replace("|", "\\|")
    return f"`` {text} ``" if "`" in text else f"`{text}`" if text else "empty"


def row(names: str, overloads: list[Entry]) -> str:
    signatures = "<br>".join(code(entry["signature"]) for entry in overloads)
    described = next((entry for entry in overloads if "doc" in entry), {})
    text = described.get("doc", "").replace("|", "\\|")
    if "example" in described:
        text += "<br>" + code(described["example"])
    if "result" in described:
        text += " gives " + code(described["result"])
    return f"| {', '.join(map(code, names.split()))} | {signatures} | {text} |"


def page(program: str) -> str:
    listing = subprocess.run([program, "functions"], check=True, capture_output=True, text=True)
    families: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in map(json.loads, listing.stdout.splitlines()):
        families[entry["family"]][entry["names"]].append(entry)
    lines = [INTRODUCTION]
    for heading, functions in sorted(families.items()):
        lines += [f"## {heading}\n", "| Name | Signatures | What it gives |", "|---|---|---|"]
        lines += [row(names, overloads) for names, overloads in sorted(functions.items())]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(sys.argv[1]), end="")
