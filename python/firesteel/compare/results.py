"""Whether two results agree."""

import collections
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from firesteel.compare.actions import Action

TOLERANCE = 1e-9  # the order of a sum changes its last digits
SHOWN_TOLERANCE = 1e-13  # less, since text does not say whether it was a decimal
Row = tuple[Any, ...]


@dataclass
class Verdict:
    word: str  # agree, DIFFER or UNCHECKED
    remarks: tuple[str, ...] = ()


def differ(*remarks: str) -> Verdict:
    return Verdict("DIFFER", remarks)


def plain(value: Any) -> Any:
    """Hashable, and equal to itself."""
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    if isinstance(value, dict):
        return plain(list(value.values()))
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def values_of(column: Any) -> list[Any]:
    kind = column.type
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):  # Python's range is smaller
        column = column.cast(pa.string() if not pa.types.is_duration(kind) else pa.int64())
    values = column.to_pylist()
    if pa.types.is_map(kind):  # whose entries have no order
        return [entries and sorted(entries, key=repr) for entries in values]
    return list(values)


def rows_of(table: Any, is_shown: bool) -> list[Row]:
    if is_shown:
        lines = (line for line in table[0][0].as_py().splitlines() if line.strip("+-"))
        return [tuple(cell.strip() for cell in line.strip("|").split("|")) for line in lines]
    if table.num_columns == 0:
        return [()] * int(table.num_rows)
    return [plain(row) for row in zip(*map(values_of, table.columns), strict=True)]


def is_double_text(value: Any) -> bool:
    """It has all the digits of one, and no more."""
    return isinstance(value, str) and bool(
        re.fullmatch(r"-?(?=[\d.]{17,21}(E|$))\d+\.\d+(E-?\d+)?", value)
    )


def are_close(ours: Any, theirs: Any, has_numbers_as_text: bool) -> bool:
    if isinstance(ours, tuple) and isinstance(theirs, tuple) and len(ours) == len(theirs):
        return all(are_close(a, b, has_numbers_as_text) for a, b in zip(ours, theirs, strict=True))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=TOLERANCE)
    if has_numbers_as_text and ours != theirs and (is_double_text(ours) or is_double_text(theirs)):
        try:
            return math.isclose(float(ours), float(theirs), rel_tol=SHOWN_TOLERANCE)
        except (TypeError, ValueError):
            return False
    return bool(ours == theirs)


def sort_key(row: Row) -> tuple[str, str]:
    """Rows that differ only in the last digits of doubles come next to each other."""
    exact = [v for v in row if not isinstance(v, float | tuple) and not is_double_text(v)]
    return repr(exact), repr([f"{v:.6e}" if isinstance(v, float) else v for v in row])


def only_in(rows: list[Row], others: list[Row]) -> list[Row]:
    return sorted(
        (collections.Counter(rows) - collections.Counter(others)).elements(), key=sort_key
    )


def compare_rows(ours: list[Row], theirs: list[Row], action: Action) -> Verdict:
    if are_close(tuple(ours), tuple(theirs), action.has_numbers_as_text):
        return Verdict("agree")
    extra, missing = only_in(ours, theirs), only_in(theirs, ours)
    if are_close(tuple(extra), tuple(missing), action.has_numbers_as_text):
        if action.is_sorted:
            return differ("the same rows in another order; do the sort keys have ties?")
        return Verdict("agree")
    while extra and missing and are_close(extra[0], missing[0], action.has_numbers_as_text):
        extra, missing = extra[1:], missing[1:]
    counts = [f"{len(ours)} rows, against {len(theirs)}"] if len(ours) != len(theirs) else []
    return differ(
        *counts,
        *(f"only Firesteel: {row}" for row in extra[:2]),
        *(f"only reference: {row}" for row in missing[:2]),
    )


def read_table(folder: Path, action: Action) -> Any:
    return pa.ipc.open_stream(pa.memory_map(str(folder / str(action.rows)))).read_all()


def outcome(action: Action | None) -> str:
    return "not reached, or no error" if not action else action.message or "no error"


def judge(ours: Action | None, theirs: Action | None, folders: tuple[Path, Path]) -> Verdict:
    if not ours or not theirs or ours.error != theirs.error:
        return differ(f"Firesteel: {outcome(ours)}", f"reference: {outcome(theirs)}")
    if ours.unchecked:
        return Verdict("UNCHECKED", (ours.unchecked,))
    if ours.error:
        return Verdict("agree", (f"both fail with {ours.error}",))
    if not ours.rows and not theirs.rows:
        return Verdict("agree")
    if ours.columns != theirs.columns or not ours.rows or not theirs.rows:
        return differ(
            f"Firesteel's columns: {ours.columns}", f"reference's columns: {theirs.columns}"
        )
    tables = read_table(folders[0], ours), read_table(folders[1], theirs)
    if tables[0].equals(tables[1]):
        return Verdict("agree")
    try:
        return compare_rows(
            rows_of(tables[0], ours.is_shown), rows_of(tables[1], ours.is_shown), ours
        )
    except (pa.ArrowException, OverflowError, KeyError, ValueError) as error:
        return Verdict("UNCHECKED", (f"Python cannot hold its values: {error}",))
