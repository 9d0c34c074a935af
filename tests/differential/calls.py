"""Makes random calls from signatures, and queries from calls."""

import itertools
import re
from dataclasses import dataclass, field

import samples

GROUP_ROWS = 5
EXAMPLE_SHARE = 0.35  # of arguments, which are taken from the function's documented example
MISTYPED_SHARE = 0.04
INFIX = re.compile(r"\W+$|(and|or|div)$")

# These make a result as large as an integer argument, so they get no extreme ones.
SIZED = re.compile(
    r"repeat|space|[lr]pad|sequence|array_insert|stack|round|ceil|floor|format_number|top_k|sketch"
)
# Parameters that must be constants, although their signatures leave that to the function.
CONSTANT = re.compile(
    r"\.(schema|options|type|relativeSD|lgConfigK|lgNomEntries|maxItems\w+|k)$|hll_union_agg\.allow"
)
# A tiny value for one of these keeps Spark busy for many minutes.
PRECISION = re.compile(r"relativeSD|epsilon")
HUGE = re.compile(r"\d{5}")


@dataclass
class Call:
    name: str
    kind: str
    template: str  # with <<n>> in place of each column
    columns: list[list[str]]  # their values, row by row
    number: int = field(default_factory=itertools.count().__next__)

    @property
    def row_count(self):
        return GROUP_ROWS if self.kind in ("aggregate", "window") else 1


def query(calls):
    """The calls are all of one kind. A column has the same name in whichever query it is."""
    items, columns = [], {"n": [str(row) for row in range(calls[0].row_count)]}
    for call in calls:
        items.append(re.sub(r"<<(\d+)>>", rf"c{call.number}_\1", call.template))
        columns |= {f"c{call.number}_{at}": values for at, values in enumerate(call.columns)}
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*columns.values(), strict=True))
    return f"SELECT {', '.join(items)} FROM VALUES {rows} AS t({', '.join(columns)})"


def example_arguments(example):
    """The constant arguments of a call like f(a, b), by position."""
    if not re.fullmatch(r"\w+\(.*\)", example) or " FROM " in example or "aes_encrypt" in example:
        return {}
    arguments, depth = [""], 0
    for token in re.findall(r"'(?:\\.|[^'\\])*'|.", example[example.index("(") + 1 : -1], re.S):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return {}
        if token == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += token
    return {
        at: text.strip()
        for at, text in enumerate(arguments)
        if text.strip() and not re.search(r"[-=]>|window\(", text)
    }


class CallMaker:
    def __init__(self, random, overload):
        self.random, self.overload = random, overload
        self.variables = {}
        self.call = Call(overload.name, overload.kind, "", [])

    def pick_type(self, pattern):
        name, parts = pattern.name, pattern.parts
        if name == "choice":
            return self.pick_type(self.random.choice(parts))
        if len(name) == 1:
            if name not in self.variables:
                bound = (
                    self.pick_type(parts[0])
                    if parts
                    else self.random.choice(samples.CLASSES["orderable"])
                )
                self.variables[name] = bound
            return self.variables[name]
        if parts:
            return (name, *map(self.pick_type, parts))
        return self.random.choice(samples.CLASSES.get(name, [name]))

    def make_lambda(self, pattern):
        *parameters, result = pattern.parts
        names = "xyz"[: len(parameters)]
        bodies = [f"{names[-1]} IS NULL", f"x <=> {names[-1]}", "hash(x) > 0"]
        if result.name != "boolean":
            same = [
                name
                for name, each in zip(names, parameters, strict=True)
                if each.name == result.name
            ]
            bodies = same or (
                [f"int(sign(hash(x)) - sign(hash({names[-1]})))"]
                if result.name in ("int", "any")
                else [*names, "array(x)"]
            )
        return f"({', '.join(names)}) -> {self.random.choice(bodies)}"

    def make_value(self, parameter, kind):
        place = f"{self.overload.name}.{parameter.name}"
        texts = samples.suited(samples.TEXTS, place)
        expressions = samples.suited(samples.EXPRESSIONS, place)
        if expressions and (PRECISION.search(place) or self.random.random() < 0.9):
            return self.random.choice(expressions)
        if texts and kind in ("string", "binary") and self.random.random() < 0.9:
            return samples.quoted(self.random.choice(texts.split(";")))
        value = samples.value(self.random, kind)
        return (
            self.make_value(parameter, kind)
            if SIZED.search(self.overload.name) and HUGE.search(value)
            else value
        )

    def make_argument(self, parameter, example, as_column):
        if parameter.pattern.name == "lambda":
            return self.make_lambda(parameter.pattern)
        kind = self.pick_type(parameter.pattern)
        place = f"{self.overload.name}.{parameter.name}"
        if parameter.pattern.name == "any":
            narrowed = samples.suited(samples.KINDS, place)
            kind = self.random.choice(narrowed) if narrowed else kind
        if self.random.random() < MISTYPED_SHARE:
            kind = self.random.choice([*samples.CLASSES["any"], "void", "string"])
        values = [self.make_value(parameter, kind) for _ in range(self.call.row_count)]
        if example and self.random.random() < (0.8 if parameter.constant else EXAMPLE_SHARE):
            values = [example] * len(values)
        if parameter.constant or CONSTANT.search(place) or not as_column:
            return values[0]
        self.call.columns.append(values)
        return f"<<{len(self.call.columns) - 1}>>"

    def make(self):
        random, overload = self.random, self.overload
        examples = example_arguments(overload.example)
        column_share = 1 if self.call.row_count > 1 else random.choice([0, 0.6, 1])
        arguments = []
        for parameter in overload.parameters:
            if parameter.optional and not parameter.variadic and random.random() < 0.4:
                break
            for _ in range(random.choice([1, 1, 2, 3]) if parameter.variadic else 1):
                example = examples.get(len(arguments))
                arguments.append(
                    self.make_argument(parameter, example, random.random() < column_share)
                )
        self.call.template = self.spell(arguments)
        if overload.name.startswith("variant_explode"):  # only a table function
            sql = re.sub(
                r"<<(\d+)>>", lambda at: self.call.columns[int(at[1])][0], self.call.template
            )
            return Call(
                overload.name,
                "subquery",
                f"(SELECT to_json(collect_list(struct(*))) FROM {sql})",
                [],
            )
        return self.call

    def spell(self, arguments):
        name = self.overload.name
        if INFIX.match(name):
            return (
                f"({f' {name} '.join(arguments)})"
                if len(arguments) > 1
                else f"({name} {''.join(arguments)})"
            )
        if name in ("when", "case"):
            return f"CASE WHEN {arguments[0]} THEN {arguments[1]} ELSE {arguments[-1]} END"
        text = f"`{name}`({', '.join(arguments)})"
        if "WITHIN GROUP" in self.overload.example and name.startswith("percentile"):
            kind = self.random.choice(samples.NUMERIC)
            self.call.columns.append([samples.value(self.random, kind) for _ in range(GROUP_ROWS)])
            text += f" WITHIN GROUP (ORDER BY <<{len(self.call.columns) - 1}>>)"
        if name == "mode" and arguments:  # which of a tie Spark picks is left open
            return f"mode({arguments[0]}, true)"
        if name == "aes_encrypt":  # the other modes are random
            return f"aes_encrypt({arguments[0]}, {arguments[1]}, 'ECB')"
        if name == "hll_union_agg":  # its bytes have a field that nothing reads
            return f"hll_sketch_estimate({text})"
        if name == "collect_set":  # Spark promises no order
            return f"sort_array({text})"
        return f"{text} OVER (ORDER BY n)" if self.overload.kind == "window" else text


def make_cast(random):
    source, target = (random.choice(samples.CLASSES["any"]) for _ in range(2))
    if random.random() < 0.5:
        source, target = random.choice([(source, "string"), ("string", target)])
    template = f"{random.choice(['CAST', 'TRY_CAST'])}(<<0>> AS {samples.type_sql(target)})"
    return Call("cast", "scalar", template, [[samples.value(random, source)]])


def sql_value(random, kinds):
    return samples.value(random, random.choice(samples.CLASSES[kinds]))


def make_concatenation(random):
    columns = [[sql_value(random, "atomic")] for _ in range(2)]
    return Call("||", "scalar", "(<<0>> || <<1>>)", columns)


def make_grouping(random, name):
    keys = ", ".join(sql_value(random, "orderable") for _ in range(2))
    call = f"{name}({random.choice(['a', 'b'] if name == 'grouping' else ['', 'a, b'])})"
    sets = random.choice(["ROLLUP", "CUBE"])
    rows = f"SELECT {call} AS g FROM VALUES ({keys}) AS t(a, b) GROUP BY {sets}(a, b)"
    return Call(name, "subquery", f"(SELECT sum(g * g) FROM ({rows}))", [])


def make_range(random):
    bounds = ", ".join(str(random.randint(-9, 30)) for _ in range(random.randint(1, 3)))
    return Call("range", "subquery", f"(SELECT sum(id * id) FROM range({bounds}))", [])


# What the parser and the analyzer know, and the registry does not.
SYNTAX = {
    "cast": make_cast,
    "||": make_concatenation,
    "grouping": lambda random: make_grouping(random, "grouping"),
    "grouping_id": lambda random: make_grouping(random, "grouping_id"),
    "range": make_range,
}


def make_call(random, name, overloads):
    return (
        SYNTAX[name](random)
        if name in SYNTAX
        else CallMaker(random, random.choice(overloads)).make()
    )
