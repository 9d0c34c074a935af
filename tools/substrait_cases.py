"""Reads the function cases of the Substrait specification, and makes a JSON plan of each."""

import base64
import datetime
import decimal
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

Message = dict[str, Any]
EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
EXACT = decimal.Context(prec=60)

# A type's short name: its field in a Type, its field in a Literal, and its Arrow type.
SCALARS = {
    "bool": ("bool", "boolean", pa.bool_()),
    "i8": ("i8", "i8", pa.int8()),
    "i16": ("i16", "i16", pa.int16()),
    "i32": ("i32", "i32", pa.int32()),
    "i64": ("i64", "i64", pa.int64()),
    "fp32": ("fp32", "fp32", pa.float32()),
    "fp64": ("fp64", "fp64", pa.float64()),
    "str": ("string", "string", pa.string()),
    "string": ("string", "string", pa.string()),
    "date": ("date", "date", pa.date32()),
    "pt": ("precisionTime", "precisionTime", pa.time64("ns")),
    "pts": ("precisionTimestamp", "precisionTimestamp", pa.timestamp("us")),
    "ptstz": ("precisionTimestampTz", "precisionTimestampTz", pa.timestamp("us", "UTC")),
    "iday": ("intervalDay", "intervalDayToSecond", pa.duration("us")),
    "iyear": ("intervalYear", "intervalYearToMonth", None),
}


def split(text: str, separator: str) -> list[str]:
    """At each separator that is outside quotes and brackets."""
    parts, depth = [""], 0
    for token in re.findall(rf"'[^']*'|->|{re.escape(separator)}|.", text):
        depth += (token in tuple("([<")) - (token in tuple(")]>"))
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


@dataclass
class Kind:
    name: str
    parameters: list[str]

    @staticmethod
    def of(text: str) -> "Kind":
        name, _, rest = text.replace("?", "").partition("<")
        return Kind(name, split(rest[:-1], ","))

    def digits(self) -> Message:
        precision, scale = map(int, self.parameters or ["38", "0"])
        return {"precision": precision, "scale": scale}

    def message(self) -> Message:
        if self.name == "func":
            return {"func": {}}
        if self.name == "list":
            return {"list": {"type": Kind.of(self.parameters[0]).message()}}
        return {"decimal": self.digits()} if self.name == "dec" else {SCALARS[self.name][0]: {}}

    def value(self, text: str) -> Any:
        if text.lower() == "null":
            return None
        if self.name == "list":
            return [Kind.of(self.parameters[0]).value(item) for item in split(text[1:-1], ",")]
        if self.name in ("iday", "iyear"):
            days, _, time = text.partition("T")
            count = {unit: int(n) for n, unit in re.findall(r"(\d+)(\w)", days + time.lower())}.get
            if self.name == "iyear":
                return 12 * count("Y", 0) + count("M", 0)
            seconds = 3600 * count("h", 0) + 60 * count("m", 0) + count("s", 0)
            return datetime.timedelta(count("D", 0), seconds)
        readers: dict[str, Any] = {
            "bool": lambda word: word == "true",
            "dec": decimal.Decimal,
            "fp": float,
            "i": int,
            "date": datetime.date.fromisoformat,
            "pts": datetime.datetime.fromisoformat,
            "pt": datetime.time.fromisoformat,
            "str": lambda quoted: quoted[1:-1],
        }
        return next(read for start, read in readers.items() if self.name.startswith(start))(text)

    def literal(self, value: Any) -> Message:
        if value is None:
            return {"null": self.message()}
        if self.name == "list":
            items = [Kind.of(self.parameters[0]).literal(item) for item in value]
            return {"list": {"values": items}} if items else {"emptyList": self.message()["list"]}
        if self.name == "dec":
            unscaled = int(value.scaleb(self.digits()["scale"], EXACT))
            digits = base64.b64encode(unscaled.to_bytes(16, "little", signed=True)).decode()
            return {"decimal": {"value": digits, **self.digits()}}
        if self.name == "date":
            value = (value - EPOCH.date()).days
        elif self.name.startswith("pt"):
            moment = datetime.datetime.combine(EPOCH, value) if self.name == "pt" else value
            since = moment - (EPOCH.replace(tzinfo=datetime.UTC) if moment.tzinfo else EPOCH)
            value = {"precision": 6, "value": since // MICROSECOND}
        elif self.name == "iday":
            value = {"days": value.days, "seconds": value.seconds}
        elif self.name == "iyear":
            value = {"months": value}
        elif isinstance(value, float) and not math.isfinite(value):
            value = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}[str(value)]
        return {SCALARS[self.name][1]: value}

    def suits(self, arrow: pa.DataType) -> bool:
        if self.name == "list":
            return pa.types.is_list(arrow) and Kind.of(self.parameters[0]).suits(arrow.value_type)
        wanted = pa.decimal128(**self.digits()) if self.name == "dec" else SCALARS[self.name][2]
        return bool(arrow == wanted) if wanted else "interval" in str(arrow)


def field_at(position: int, **root: Message) -> Message:
    return {"selection": {"directReference": {"structField": {"field": position}}, **root}}


@dataclass
class Case:
    urn: str
    text: str
    is_aggregate: bool
    rows: list[list[str]] = field(default_factory=list)  # an aggregate's input, as written
    columns: list[Kind] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.source, _, self.expected = self.text.rpartition(" = ")

    def argument(self, text: str, functions: list[tuple[str, str]], variable: str) -> Message:
        if text == variable:
            return {"value": field_at(0, lambdaParameterReference={})}
        if re.fullmatch(r"\w+\(.*\)", text):
            return {"value": {"scalarFunction": self.call(text, functions, variable)}}
        written, spelled = split(text, "::")
        kind = Kind.of(spelled)
        if kind.name == "enum":
            return {"enum": written}
        if kind.name == "func" and written != "null":
            name, body = split(written[1:-1], "->")
            parameter = Kind.of(split(kind.parameters[0], "->")[0]).message()
            value = self.argument(body, functions, name)["value"]
            return {"value": {"lambda": {"parameters": {"types": [parameter]}, "body": value}}}
        if not self.is_aggregate:
            return {"value": {"literal": kind.literal(kind.value(written))}}
        if written.startswith("("):
            self.rows = [[item] for item in split(written[1:-1], ",")]
        self.columns.append(kind)
        return {"value": field_at(len(self.columns) - 1, rootReference={})}

    def call(self, text: str, functions: list[tuple[str, str]], variable: str = "") -> Message:
        name, _, arguments = text.partition("(")
        functions.append((self.urn, name))
        return {
            "functionReference": len(functions),
            "arguments": [
                self.argument(x, functions, variable) for x in split(arguments[:-1], ",")
            ],
        }

    def relation(self, functions: list[tuple[str, str]]) -> Message:
        """One row of one field, with no type declared, so that the engine's own is checked."""
        self.rows, self.columns, options = [], [], []
        parts = split(self.source, " ")
        if parts[-1].startswith("["):
            pairs = (pair.split(":") for pair in split(parts.pop()[1:-1], ","))
            options = [{"name": name, "preference": [choice]} for name, choice in pairs]
        if len(parts) == 2:
            rows = (split(row[1:-1], ",") for row in split(parts[0][1:-1], ","))
            self.rows = [row for row in rows if row]
        call = self.call(parts[-1], functions) | {"options": options}
        records = [
            {
                "fields": [
                    {"literal": k.literal(k.value(x))}
                    for k, x in zip(self.columns, row, strict=True)
                ]
            }
            for row in (self.rows if self.is_aggregate else [[]])
        ]
        names = [f"col{i}" for i in range(len(self.columns))]
        schema = {"names": names, "struct": {"types": [kind.message() for kind in self.columns]}}
        read = {"read": {"baseSchema": schema, "virtualTable": {"expressions": records}}}
        if self.is_aggregate:
            return {"aggregate": {"input": read, "measures": [{"measure": call}]}}
        return {"project": {"input": read, "expressions": [{"scalarFunction": call}]}}

    def accepts(self, column: pa.ChunkedArray) -> bool:
        if self.expected.startswith("<!"):
            return self.expected == "<!UNDEFINED>"
        written, spelled = split(self.expected, "::")
        kind = Kind.of(spelled)
        wanted, found = kind.value(written), column[0].as_py()
        if isinstance(wanted, float) and isinstance(found, float):
            tolerance = 1e-6 if kind.name == "fp32" else 1e-12
            same = math.isclose(wanted, found, rel_tol=tolerance) or str(wanted) == str(found)
            return same and kind.suits(column.type)
        return bool(wanted == found) and kind.suits(column.type)


def plan_of(cases: list[Case]) -> Message:
    """One row, with a field for each case."""
    functions: list[tuple[str, str]] = []
    relation, *others = (case.relation(functions) for case in cases)
    for other in others:
        relation = {"cross": {"left": relation, "right": other}}
    return {
        "extensionUrns": [{"extensionUrnAnchor": 1, "urn": cases[0].urn}],
        "extensions": [
            {"extensionFunction": {"extensionUrnReference": 1, "functionAnchor": i, "name": name}}
            for i, (_, name) in enumerate(functions, 1)
        ],
        "relations": [{"root": {"input": relation, "names": [str(i) for i in range(len(cases))]}}],
    }


def read_cases(path: Path) -> list[Case]:
    """Leaves out those of user-defined types, which Spark does not have."""
    text = path.read_text(encoding="utf-8")
    urn = text.split("SUBSTRAIT_INCLUDE:")[1].split()[0]
    lines = [split(line, "#")[0] for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    return [Case(urn, line, "AGGREGATE_TEST" in text) for line in lines if "::u!" not in line]
