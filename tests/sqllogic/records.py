"""Reads, checks and rewrites the records of a test file. tests/README.md has the format."""

import difflib
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from client import Failure, Table

DIVIDER = "----"
HEADER = re.compile(r"(statement (ok|error)|query|plan)( [\w. ]+)?|set \S+ [^=]*")
REAL = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|-?\d+e[-+]\d+)")


@dataclass
class Record:
    line: int
    comments: list[str]
    header: list[str]  # empty for SQL that has not been recorded yet
    sql: str
    sections: list[list[str]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.header[0] if self.header else ""

    @property
    def is_own(self) -> bool:
        """Whether it is about Firesteel alone, so that Spark cannot answer it."""
        return self.kind == "plan" or "own" in self.header[1:]

    def __str__(self) -> str:
        lines = [*self.comments, *filter(None, [" ".join(self.header), self.sql])]
        for section in self.sections:
            lines += [DIVIDER, *section]
        return "\n".join(lines)


def parse_record(line: int, lines: list[str]) -> Record:
    comments = []
    while lines and lines[0].startswith("#"):
        comments.append(lines.pop(0))
    header = lines.pop(0).split(" ") if lines and HEADER.fullmatch(lines[0]) else []
    sections: list[list[str]] = [[]]
    for text in lines:
        if text == DIVIDER:
            sections.append([])
        else:
            sections[-1].append(text)
    return Record(line + len(comments), comments, header, "\n".join(sections[0]), sections[1:])


def read_records(path: Path) -> list[Record]:
    text = path.read_text(encoding="utf-8")
    records = []
    for block in re.finditer(r"[^\n]+(?:\n[^\n]+)*", text):
        record = parse_record(text.count("\n", 0, block.start()) + 1, block[0].split("\n"))
        while record.kind == "set" and record.sql:  # settings need no blank line after them
            records.append(replace(record, sql="", sections=[]))
            rest = replace(record, comments=[], header=[])
            record = parse_record(record.line + 1, str(rest).split("\n"))
        records.append(record)
    return records


def write_records(path: Path, records: list[Record]) -> None:
    path.write_text("\n\n".join(map(str, records)) + "\n", encoding="utf-8")


def same_cell(column: str, expected: str, actual: str) -> bool:
    """The last digits of a float or double may differ, as they do with the order of a sum."""
    types = column.partition(": ")[2]
    if expected == actual or not re.search(r"\b(float|double)\b", types):
        return expected == actual
    tolerance = 1e-6 if "float" in types else 1e-12
    wanted, given = REAL.split(expected), REAL.split(actual)
    return wanted[::2] == given[::2] and all(
        a == b or (float(a) != 0 and math.isclose(float(a), float(b), rel_tol=tolerance))
        for a, b in zip(wanted[1::2], given[1::2], strict=True)
    )


def same_row(columns: list[str], expected: str, actual: str) -> bool:
    wanted, given = expected.split(" | "), actual.split(" | ")
    return len(wanted) == len(given) and all(map(same_cell, columns, wanted, given))


def difference(expected: list[str], actual: list[str]) -> str:
    lines = difflib.unified_diff(expected, actual, "expected", "actual", n=1, lineterm="")
    return "\n".join(list(lines)[:30])


def check_query(record: Record, table: Table) -> str | None:
    columns, rows = [*record.sections, [], []][:2]
    if columns != table.columns:
        return difference(columns, table.columns)
    if "schema" in record.header:
        return None
    arrange = list if "ordered" in record.header else sorted
    expected, actual = arrange(rows), arrange(table.rows)
    same = len(expected) == len(actual) and all(
        same_row(columns, *pair) for pair in zip(expected, actual, strict=True)
    )
    return None if same else difference(expected, actual)


def check_error(record: Record, answer: Table | Failure) -> str | None:
    names = [word for word in record.header[2:] if word != "own"]
    if isinstance(answer, Table):
        return f"expected {' '.join(names)}, got the rows {answer.rows[:5]}"
    known = {answer.condition, (answer.condition or "").split(".")[0], answer.exception}
    refused = not record.is_own and answer.condition == "NOT_IMPLEMENTED"
    phrases = [line for section in record.sections for line in section]
    if names and known >= set(names) and not refused and all(p in answer.message for p in phrases):
        return None
    return f"expected {' '.join(names + phrases)}, got {answer.exception}: {answer.message}"


def check_plan(record: Record, table: Table) -> str | None:
    plan = "\n".join(table.rows).replace("\\n", "\n")
    claims = [line for section in record.sections for line in section]
    false = [claim for claim in claims if bool(re.search(claim[2:], plan)) != (claim[0] == "+")]
    return "\n".join([*false, "does not hold of", plan]) if false or not claims else None


def check(record: Record, answer: Table | Failure) -> str | None:
    """Says how the answer differs from the record, if it does."""
    if not record.header:
        return "no answer has been recorded"
    if record.header[:2] == ["statement", "error"]:
        return check_error(record, answer)
    if isinstance(answer, Failure):
        return f"{answer.exception}: {answer.message}"
    if record.kind == "query":
        return check_query(record, answer)
    return check_plan(record, answer) if record.kind == "plan" else None


def ends_in_order_by(sql: str) -> bool:
    outermost, removed = re.sub(r"'(\\.|[^'\\])*'", "", sql), 1
    while removed:
        outermost, removed = re.subn(r"\([^()]*\)", " ", outermost)
    return bool(re.search(r"\bORDER\s+BY\b", outermost, re.IGNORECASE))


def with_answer(record: Record, answer: Table | Failure) -> Record:
    if isinstance(answer, Failure):
        names = filter(None, [answer.condition, answer.exception])
        return replace(record, header=["statement", "error", *names], sections=[])
    if record.kind == "query":
        header = record.header
    elif answer.columns:
        header = ["query", "ordered"] if ends_in_order_by(record.sql) else ["query"]
    else:
        return replace(record, header=["statement", "ok"], sections=[])
    rows = [] if "schema" in header else [answer.rows]
    return replace(record, header=header, sections=[answer.columns, *rows])
