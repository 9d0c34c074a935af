"""Prints docs/settings.md from the table of settings in src/base/settings.def."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src" / "base" / "settings.def"
ENTRY = re.compile(r'((?:// .*\n)*)SETTING\("([^"]+)", (?:NULL|"(.*?)"), (.+), (\w+)\)\n')

INTRODUCTION = """# Settings

Spark's keys keep Spark's meanings and defaults, and Firesteel's own begin with `firesteel.`. Give a
setting with `--conf`, `--properties-file`, `firesteel.session()`, `spark.conf.set` or `SET`.

```sh
firesteel sql --conf spark.sql.ansi.enabled=false -e 'SELECT 1 / 0 AS quotient' --format json
```

```text output
{"quotient":null}
```

A time without a unit is in milliseconds, and a size without one is in bytes.

A key that is not on this page may hold any text, unless it begins with `firesteel.`, which is taken
for a slip and refused. The pages on [S3](sources/s3.md), [Parquet](sources/parquet.md),
[ORC](sources/orc.md), [Delta Lake](lakehouse/delta.md), [Iceberg](lakehouse/iceberg.md) and
[Python functions](python.md#workers) describe their own families of keys, and a
[plug-in](plugins.md) can add more. `make docs` writes this page from
[settings.def](../src/base/settings.def).
"""

# For Spark's keys, by their use in the table: a heading, and what goes under it.
SECTIONS = {
    "ENGINE": ("Spark's settings that are honoured", "A session may change these at any time."),
    "STATIC": ("Spark's settings for the start", "These can be given only when the engine starts."),
    "CLIENT": ("Read by PySpark", "The engine keeps these for the client, which acts on them."),
    "HINT": ("Accepted without effect", "These tune Spark without changing its answers."),
    "CLUSTER": (
        "Accepted at the start without effect",
        "These describe a cluster of JVMs. Use `--threads` and `--memory-limit` instead.",
    ),
    "FIXED": (
        "Held to their defaults",
        "Any other value would change answers in a way that is not built, so it is refused.",
    ),
}

VALUES = {
    "FLAG": "`true` or `false`",
    "INTEGER": "an integer",
    "COUNT": "a positive integer",
    "BYTES": "a size, such as `64m`",
    "DURATION": "a time, such as `30s` or `10min`",
    "TEXT": "text",
}


@dataclass
class Setting:
    key: str
    default: str
    kind: str
    use: str
    note: str

    @property
    def values(self) -> str:
        choices = re.findall(r'"(\w+)"', self.kind)
        return ", ".join(f"`{choice}`" for choice in choices) if choices else VALUES[self.kind]


def read_settings() -> list[Setting]:
    text = TABLE.read_text(encoding="utf-8")
    settings = [
        Setting(key, default, kind, use, " ".join(line[3:] for line in comment.splitlines()))
        for comment, key, default, kind, use in ENTRY.findall(text)
    ]
    if len(settings) != text.count("\nSETTING("):
        sys.exit(f"{TABLE} has an entry that is not understood")
    return settings


def table(settings: list[Setting]) -> list[str]:
    columns = {
        "Key": [f"`{setting.key}`" for setting in settings],
        "Default": [setting.default and f"`{setting.default}`" for setting in settings],
        "Takes": [s.values if s.use in ("ENGINE", "STATIC") else "" for s in settings],
        "Notes": [setting.note for setting in settings],
    }
    filled = [[heading, *cells] for heading, cells in columns.items() if any(cells)]
    heading, *rows = (f"| {' | '.join(row)} |" for row in zip(*filled, strict=True))
    return [heading, "|" + "---|" * len(filled), *rows, ""]


def page() -> str:
    settings = read_settings()
    own = [setting for setting in settings if setting.key.startswith("firesteel.")]
    for setting in own:
        if not setting.note:
            sys.exit(f"{TABLE} needs a comment above {setting.key} that says what it does")
        if setting.use == "STATIC":
            setting.note += " It can be given only when the engine starts."
    lines = [INTRODUCTION, "## Firesteel's own\n", *table(own)]
    for use in sorted({setting.use for setting in settings}, key=list(SECTIONS).index):
        heading, text = SECTIONS[use]
        lines += [f"## {heading}\n", f"{text}\n"]
        lines += table([s for s in settings if s.use == use and s not in own])
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
