"""Checks what no compiler does: the layering of folders, file sizes and the table of settings."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
MOST_LINES = 1000

# A folder includes headers only from itself and from those before it.
LAYERS = [
    *("base", "encoding", "types", "vector", "formats", "task", "storage", "pyworker"),
    *("functions", "plan", "eval", "spec", "sql", "sources", "catalog", "analyzer", "optimizer"),
    *("exec", "cluster", "substrait", "streaming", "session", "api", "server", "cli"),
]

Sources = dict[Path, str]


def check_layers(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        folder = path.parts[0]
        if folder not in LAYERS:
            yield f"{path}: the folder {folder} has no place in the layers"
            continue
        for header in re.findall(r'(?m)^\s*#\s*include "([^"]+)"', text):
            layer = header.split("/")[0]
            if header != "firesteel.h" and layer not in LAYERS[: LAYERS.index(folder) + 1]:
                yield f"{path}: includes {header}, which is not from {folder} or a layer under it"


def check_sizes(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        if text.count("\n") > MOST_LINES:
            yield f"{path}: has more than {MOST_LINES} lines"


def check_settings(sources: Sources) -> Iterator[str]:
    """A setting is accepted exactly when the engine honours it."""
    table = (SOURCE / "base" / "settings.def").read_text(encoding="utf-8")
    entries = re.findall(r'(?m)^SETTING\("([^"]+)".*, (\w+)\)$', table)
    if [key for key, _ in entries] != sorted({key for key, _ in entries}):
        yield "base/settings.def: the keys are not sorted, or one is repeated"
    uses = dict(entries)
    code = "\n".join(sources.values())
    mentioned = set(re.findall(r'"((?:spark|firesteel)\.[\w.-]+)"', code))
    read = re.findall(r'\bsetting_(?:text|flag|integer)\([^"();]*"([^"]+)"', code)
    for key in sorted(set(read) - uses.keys()):
        yield f"base/settings.def: lacks {key}, which the engine reads"
    for key, use in uses.items():
        if use == "ENGINE" and key not in mentioned:
            yield f"base/settings.def: nothing reads {key}, so it should be FIXED or HINT"
        if use in ("FIXED", "HINT") and key in mentioned:
            yield f"base/settings.def: the engine reads {key}, so it should be ENGINE"


def main() -> int:
    sources = {
        path.relative_to(SOURCE): path.read_text(encoding="utf-8")
        for path in sorted(SOURCE.rglob("*.[ch]"))
    }
    problems = [*check_layers(sources), *check_sizes(sources), *check_settings(sources)]
    for problem in problems:
        print(f"src/{problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
