"""The manual's pages and their fenced blocks. docs/contributing.md says how a block is marked."""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What a block may need, and the file of the test that provides it.
SERVICES = {
    "iceberg": "tests/python/test_iceberg_rest.py",
    "kafka": "tests/kafka/test_kafka_manual.py",
    "postgres": "tests/python/test_postgres.py",
    "ray": "tests/cluster/test_ray_manual.py",
    "s3": "tests/s3/test_s3_manual.py",
    "spark": "tests/spark/test_spark_manual.py",
}

# The marks that a block which is run may have, by its language.
RUN_MARKS = {"sh": {"needs", "fails", "server"}, "sql": {"needs", "fails"}, "python": {"needs"}}

# These take minutes, so test_docs.py only checks what they name.
BUILD_COMMANDS = ("make ", "pip install ", ". .venv/bin/activate ", "python bench/")


@dataclass
class Block:
    place: str
    language: str
    marks: dict[str, str]
    code: str
    shown: dict[str, str] = field(default_factory=dict)  # under "output" and "errors"

    @property
    def commands(self):
        lines = re.split(r"\n|&&", re.sub(r"(?m)\\\n|(^|\s)#.*", " ", self.code))
        return [line.strip() for line in lines if line.strip()]

    @property
    def kind(self):
        """What is done with it, or None if nothing would be."""
        marks = set(self.marks)
        if marks - {"needs"} == {"file"}:
            return "file"
        if marks == {"from"}:
            return "excerpt"
        if self.language == "text":
            return marks.pop() if marks in ({"output"}, {"errors"}, {"diagram"}) else None
        is_build = all(f"{command} ".startswith(BUILD_COMMANDS) for command in self.commands)
        if self.language == "sh" and is_build:
            return None if marks else "build"
        return "run" if self.language in RUN_MARKS and marks <= RUN_MARKS[self.language] else None


FENCE = re.compile(r"(?ms)^([ >]*)(`{3,}|~{3,})([^\n`]*)\n(.*?)^\1\2 *$")


def blocks_in(text, name):
    """What a page shows as printed goes into the block before it, if that is one that is run."""
    blocks = []
    for found in FENCE.finditer(text):
        indent, _, heading, code = found.groups()
        language, *marks = heading.split() or [""]
        line = text.count("\n", 0, found.start()) + 1
        marks = dict(mark.partition("=")[::2] for mark in marks)
        block = Block(f"{name}:{line}", language, marks, re.sub(f"(?m)^{indent}", "", code))
        takes_it = blocks and blocks[-1].kind == "run" and block.kind not in blocks[-1].shown
        if block.kind in ("output", "errors") and takes_it:
            blocks[-1].shown[block.kind] = block.code
        else:
            blocks.append(block)
    return blocks


def prose_in(text):
    return FENCE.sub("", text)


def unaccounted_for(text, name):
    """A message for each block that no test would run or check."""
    blocks = blocks_in(text, name)
    if re.search(r"```|~~~", prose_in(text)):
        yield f"{name}: a fence is not closed"
    for index, block in enumerate(blocks):
        later = [other.code for other in blocks[index:] if other.kind == "run"]
        if block.kind is None:
            yield f"{block.place}: its language or its marks are not known"
        elif block.kind in ("output", "errors"):
            yield f"{block.place}: it does not follow a block that is run"
        elif block.kind == "file" and not any(block.marks["file"] in code for code in later):
            yield f"{block.place}: no later block uses the file"
        elif "needs" in block.marks and block.marks["needs"] not in SERVICES:
            yield f"{block.place}: no suite provides what it needs"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_of(page):
    return blocks_in(text_of(page), page)


def markdown_under(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*.md"))
    return sorted(str(path.relative_to(ROOT)) for path in found)


PAGES = ["README.md", *markdown_under("docs")]


def pages_needing(service):
    """The pages with a block to run that needs this service, or with None one that needs none."""
    return [
        page
        for page in PAGES
        if any(b.kind == "run" and b.marks.get("needs") == service for b in blocks_of(page))
    ]
