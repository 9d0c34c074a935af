"""Makes random queries whose answer is one definite multiset of rows, and that cannot fail."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = ["a", "b", "c"]
TABLE_COUNT = 9
JOINS = ["JOIN"] * 4 + ["LEFT JOIN"] * 2 + ["RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]
COMPARISONS = ["="] * 4 + ["<", "<=", ">", ">=", "<>", "<=>"]
SET_OPERATIONS = ["UNION ALL"] * 3 + ["UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"]


def table_statements(seed: int, folder: Path) -> list[str]:
    """All tables have a few rows. The last ones look large, so that choices by cost vary."""
    rng = random.Random(seed)
    bodies = ["SELECT * FROM VALUES (1, 1, 1) WHERE false"]
    for nulls in 0, 0.2, 0.3:
        cells = [
            ["NULL" if rng.random() < nulls else rng.randrange(5) for _ in COLUMNS]
            for _ in range(6)
        ]
        rows = ", ".join(f"({', '.join(f'CAST({cell} AS INT)' for cell in row)})" for row in cells)
        bodies.append(f"VALUES {rows}")
    for step in 101, 1009, 3001:
        cells = [f"CAST(nullif(id % {m}, {rng.randrange(m + 2)}) AS INT)" for m in (3, 4, 5)]
        bodies.append(f"SELECT {', '.join(cells)} FROM range({7 * step}) WHERE id % {step} = 0")
    for nulls, step in (0, 2143), (0.2, 503):  # files have statistics
        path = folder / f"{seed}-{step}.parquet"
        ids = range(7 * step)
        values = {
            c: [None if rng.random() < nulls else rng.randrange(5) for _ in ids] for c in COLUMNS
        }
        columns = {c: pa.array(values[c], pa.int32()) for c in COLUMNS}
        pq.write_table(pa.table({"id": ids, **columns}), path, row_group_size=4000)
        bodies.append(f"SELECT a, b, c FROM parquet.`{path}` WHERE id % {step} < 1")
    return [f"CREATE TEMP VIEW t{i}(a, b, c) AS {body}" for i, body in enumerate(bodies)]


@dataclass
class Scope:
    own: list[str]
    outer: list[str]
    depth: int  # how many more levels of queries may be nested

    def plain(self) -> "Scope":
        return Scope(self.own, [], 0)


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.aliases = 0
        self.shared: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, makers = zip(*options, strict=True)
        return self.rng.choices(makers, weights)[0]()

    def alias(self) -> str:
        self.aliases += 1
        return f"r{self.aliases}"

    def literal(self) -> str:
        return str(self.rng.randrange(5))

    def column(self, scope: Scope) -> str:
        return self.rng.choice(scope.outer if scope.outer and self.chance(0.1) else scope.own)

    def value(self, scope: Scope) -> str:
        simple = Scope(scope.own, scope.outer, 0)
        return self.pick(
            (14, lambda: self.column(scope)),
            (1, lambda: f"({self.literal()} + 0)"),  # a bare number could be read as an ordinal
            (2, lambda: f"({self.value(scope)} {self.rng.choice('+-')} {self.value(simple)})"),
            (1, lambda: f"coalesce({self.value(scope)}, {self.literal()})"),
            (1, lambda: f"CASE WHEN {self.condition(scope)} THEN {self.value(simple)} END"),
            (2 * (scope.depth > 0), lambda: self.scalar_subquery(scope)),
        )

    def condition(self, scope: Scope) -> str:
        rng, nested = self.rng, scope.depth > 0
        negation = "NOT " if self.chance(0.4) else ""
        return self.pick(
            (5, lambda: f"{self.value(scope)} {rng.choice(COMPARISONS)} {self.value(scope)}"),
            (4, lambda: f"{self.value(scope)} {rng.choice(COMPARISONS)} {self.literal()}"),
            (1, lambda: f"{self.value(scope)} IS {negation}NULL"),
            (1, lambda: f"{self.column(scope)} {negation}IN (1, {self.literal()}, 3)"),
            (2, lambda: f"{negation}({self.condition(scope)} OR {self.condition(scope)})"),
            (1, lambda: f"{negation}({self.condition(scope)} AND {self.condition(scope)})"),
            (3 * nested, lambda: f"{negation}EXISTS ({self.subquery(scope, 1)})"),
            (3 * nested, lambda: self.membership(scope, negation)),
        )

    def membership(self, scope: Scope, negation: str) -> str:
        width = 2 if self.chance(0.2) else 1
        values = ", ".join(self.rng.choice(scope.own) for _ in range(width))
        return f"({values}) {negation}IN ({self.subquery(scope, width)})"

    def visible_outside(self, scope: Scope) -> list[str]:
        return scope.own if self.chance(0.8) else []

    def subquery(self, scope: Scope, width: int) -> str:
        return self.query(self.visible_outside(scope), scope.depth - 1, width)

    def scalar_subquery(self, scope: Scope) -> str:
        source, inner = self.source(self.visible_outside(scope), scope.depth - 1)
        if self.chance(0.2):
            return f"(SELECT {self.rng.choice(inner.own)} {source} ORDER BY 1 LIMIT 1)"
        having = f" HAVING {self.aggregate(inner)} < 3" if self.chance(0.15) else ""
        return f"(SELECT {self.aggregate(inner)} {source}{having})"

    def aggregate(self, scope: Scope) -> str:
        function = self.rng.choice(["count", "count", "sum", "sum", "min", "max", "avg"])
        distinct = "DISTINCT " if self.chance(0.15) else ""
        argument = f"{distinct}{self.value(scope.plain())}"
        call = "count(*)" if self.chance(0.2) else f"{function}({argument})"
        if self.chance(0.08):
            call += f" FILTER (WHERE {self.condition(scope.plain())})"
        return f"CAST({call} % 7 AS INT)"

    def window(self, scope: Scope) -> str:
        function = self.rng.choice(["rank()", "dense_rank()", "sum({})", "count({})", "max({})"])
        argument, key, order = (self.rng.choice(scope.own) for _ in range(3))
        partition = f"PARTITION BY {key} " if self.chance(0.7) else ""
        return f"CAST({function.format(argument)} OVER ({partition}ORDER BY {order}) % 7 AS INT)"

    def relation(self, outer: list[str], depth: int) -> tuple[str, list[str]]:
        alias = self.alias()
        body = self.pick(
            (0.3, lambda: "t0"),
            (10, lambda: f"t{self.rng.randrange(1, TABLE_COUNT)}"),
            (4 * bool(self.shared), lambda: self.rng.choice(self.shared)),
            (4 * (depth > 0), lambda: f"({self.query(outer, depth - 1, len(COLUMNS))})"),
        )
        return f"{body} AS {alias}", [f"{alias}.{name}" for name in COLUMNS]

    def join(self, left: list[str], outer: list[str], depth: int) -> tuple[str, list[str]]:
        kind = self.rng.choice(JOINS)
        if depth > 0 and kind in ("JOIN", "LEFT JOIN") and self.chance(0.15):
            alias = self.alias()
            text = f"LATERAL ({self.query(left, depth - 1, len(COLUMNS))}) AS {alias}"
            right = [f"{alias}.{name}" for name in COLUMNS]
        else:
            text, right = self.relation(outer, depth)
        parts = [f"{self.rng.choice(left)} = {self.rng.choice(right)}"] * self.chance(0.85)
        if not parts or self.chance(0.4):
            parts.append(self.condition(Scope(left + right, [], 0)))
        if depth > 0 and self.chance(0.1):
            side = Scope(self.rng.choice([left, right]), [], 1)
            parts.append(self.membership(side, "NOT " * self.chance(0.4)))
        kept = left if kind in ("SEMI JOIN", "ANTI JOIN") else left + right
        return f" {kind} {text} ON {' AND '.join(parts)}", kept

    def source(self, outer: list[str], depth: int) -> tuple[str, Scope]:
        """FROM and WHERE."""
        text, own = self.relation(outer, depth)
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2, 3] if depth > 0 else [0, 0, 0, 1])):
            more, own = self.join(own, outer, depth)
            text += more
        if self.chance(0.05):
            alias, elements = self.alias(), ", ".join(self.rng.sample(own, 2))
            text += f" LATERAL VIEW explode(array({elements})) {alias} AS a"
            own = [*own, f"{alias}.a"]
        scope = Scope(own, outer, depth)
        parts = [
            f"{self.rng.choice(own)} {self.rng.choice(COMPARISONS)} {self.rng.choice(outer)}"
            for _ in range(self.rng.choice([0, 1, 1, 1, 2]) if outer else 0)
        ]
        parts += [self.condition(scope) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]
        return f"FROM {text}" + (f" WHERE {' AND '.join(parts)}" if parts else ""), scope

    def select(self, outer: list[str], depth: int, width: int) -> str:
        source, scope = self.source(outer, depth)
        tail = ""
        if self.chance(0.3):
            keys = self.rng.sample(scope.own, self.rng.choice([0, 1, 1, 2]))
            items = [
                self.rng.choice(keys) if keys and self.chance(0.5) else self.aggregate(scope)
                for _ in range(width)
            ]
            if keys:
                rollup = " WITH ROLLUP" if not outer and self.chance(0.15) else ""
                tail = f" GROUP BY {', '.join(keys)}{rollup}"
            if self.chance(0.25):
                tail += f" HAVING {self.aggregate(scope)} {self.rng.choice(COMPARISONS)} 2"
        else:
            scope.outer = []  # Spark takes outer columns only in filters
            items = [
                self.window(scope) if self.chance(0.05) else self.value(scope) for _ in range(width)
            ]
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, COLUMNS, strict=False))
        return f"SELECT {'DISTINCT ' * self.chance(0.1)}{listed} {source}{tail}"

    def query(self, outer: list[str], depth: int, width: int) -> str:
        text = self.select(outer, depth, width)
        if self.chance(0.12):
            text = f"({text}) {self.rng.choice(SET_OPERATIONS)} ({self.select(outer, 0, width)})"
        if self.chance(0.1):  # ordered by every column, so that ties are the same row
            keys = [f"{i + 1}{' DESC' * self.chance(0.5)}" for i in range(width)]
            text += f" ORDER BY {', '.join(keys)} LIMIT {self.rng.randrange(5)}"
            text += " OFFSET 1" * self.chance(0.3)
        return text

    def statement(self) -> str:
        prefix = ""
        if self.chance(0.05):  # the same input twice
            source, scope = self.source([], 1)
            both = [f"SELECT {self.aggregate(scope)} AS a {source}" for _ in range(2)]
            return " UNION ALL ".join(both)
        if self.chance(0.15):
            prefix = f"WITH shared AS ({self.query([], 1, len(COLUMNS))}) "
            self.shared = ["shared"]
        return prefix + self.query([], self.rng.choice([1, 1, 2]), self.rng.randint(1, 3))
