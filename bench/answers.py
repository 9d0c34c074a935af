"""Decides whether an engine's answer is one that the query allows, given a reference engine."""

import datetime
import decimal
import math
import re
from collections.abc import Callable

import pyarrow as pa

Row = tuple[object, ...]


def plain(value: object) -> object:
    if isinstance(value, decimal.Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    return value


def rows_of(table: pa.Table) -> list[Row]:
    return list(zip(*([plain(v) for v in c.to_pylist()] for c in table.columns), strict=True))


def same(a: object, b: object) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, int | float) and isinstance(b, int | float):
        # Spark rounds a decimal average or quotient to six places, where DuckDB returns a double.
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-6) or (math.isnan(a) and math.isnan(b))
    return a == b


def same_rows(ours: list[Row], theirs: list[Row]) -> bool:
    return all(all(map(same, a, b)) for a, b in zip(ours, theirs, strict=True))


def same_bag(ours: list[Row], theirs: list[Row]) -> bool:
    def order(row: Row) -> tuple[str, list[float]]:
        numbers = [float(v) for v in row if isinstance(v, int | float)]
        return repr([0 if isinstance(v, int | float) else v for v in row]), numbers

    return same_rows(sorted(ours, key=order), sorted(theirs, key=order))


def sort_keys_end(sql: str) -> int | None:
    """Where the keys of the outermost ORDER BY end, if there is one."""
    masked = re.sub(r"--.*", lambda found: " " * len(found[0]), sql)
    masked = re.sub(r"'[^']*'|`[^`]*`", lambda found: "_" * len(found[0]), masked)
    changed = 1
    while changed:
        masked, changed = re.subn(r"\([^()]*\)", lambda found: "_" * len(found[0]), masked)
    clause = re.search(r"(?is)\border\s+by\b.*?(?=\s+(limit|offset)\b|\s*$)", masked)
    return clause.end() if clause else None


def allowed_order(ours: list[Row], rising: list[Row], falling: list[Row]) -> bool:
    """`rising` and `falling` break ties in opposite ways, so a tie ends where their rows agree."""
    start = 0
    for end in range(1, len(ours) + 1):
        closes = same_rows([rising[start]], [falling[end - 1]])
        if closes and same_bag(rising[start:end], falling[start:end]):
            if not same_bag(ours[start:end], rising[start:end]):
                return False
            start = end
    # What is left is a tie that the LIMIT cut: any rows will do that share what all of these do.
    tied = zip(*rising[start:], *falling[start:], strict=True)
    shared = {i: c[0] for i, c in enumerate(tied) if all(same(c[0], value) for value in c)}
    return all(same(row[i], value) for row in ours[start:] for i, value in shared.items())


def agrees(
    sql: str, table: pa.Table, expected: pa.Table, reference: Callable[[str], pa.Table]
) -> bool:
    if table.shape != expected.shape:
        return False
    ours, theirs, cut = rows_of(table), rows_of(expected), sort_keys_end(sql)
    if cut is None:
        return same_bag(ours, theirs)
    if same_rows(ours, theirs):
        return True

    def with_ties_broken(direction: str) -> list[Row]:
        keys = "".join(f", {i + 1} {direction}" for i in range(table.num_columns))
        return rows_of(reference(sql[:cut] + keys + sql[cut:]))

    return allowed_order(ours, with_ties_broken("ASC"), with_ties_broken("DESC"))
