"""Builds Substrait plans in their JSON form, and runs them with the program."""

import base64
import datetime
import decimal
import json
import subprocess

import pyarrow as pa

SPARK = "extension:firesteel:functions_spark"
STANDARD = "extension:io.substrait:functions_arithmetic"
I32, I64, FP64, STRING, BINARY = ({x: {}} for x in ("i32", "i64", "fp64", "string", "binary"))


def decimal_type(precision, scale):
    return {"decimal": {"precision": precision, "scale": scale}}


def literal(value, kind=I32):
    """Anything that is not an expression yet becomes one. `kind` is for NULL and integers."""
    if isinstance(value, dict):
        return value
    if value is None:
        content = {"null": kind}
    elif isinstance(value, decimal.Decimal):
        _, digits, exponent = value.as_tuple()
        unscaled = int(f"{value:f}".replace(".", "")).to_bytes(16, "little", signed=True)
        size = {"precision": max(len(digits), -exponent), "scale": -exponent}
        content = {"decimal": {"value": base64.b64encode(unscaled).decode(), **size}}
    elif isinstance(value, datetime.datetime):
        micros = (value.replace(tzinfo=None) - datetime.datetime(1970, 1, 1)) // value.resolution
        name = "precisionTimestampTz" if value.tzinfo else "precisionTimestamp"
        content = {name: {"precision": 6, "value": micros}}
    elif isinstance(value, datetime.date):
        content = {"date": (value - datetime.date(1970, 1, 1)).days}
    elif isinstance(value, list):
        content = {"list": {"values": [literal(item)["literal"] for item in value]}}
    else:
        names = {bool: "boolean", float: "fp64", str: "string", int: next(iter(kind))}
        content = {names[type(value)]: value}
    return {"literal": content}


def field(position, child=None, **root):
    segment = {"structField": {"field": position, "child": child}}
    return {"selection": {"directReference": segment, **(root or {"rootReference": {}})}}


def outer(position):
    return field(position, outerReference={"stepsOut": 1})


class Enum(str):
    pass


def function(name, *arguments, gives=None, urn=STANDARD, more=None, **options):
    """`plan` turns the name into an anchor. An option's preferences are separated by spaces."""
    return {
        "functionReference": (urn, name),
        "arguments": [
            {"enum": x} if isinstance(x, Enum) else {"value": literal(x)} for x in arguments
        ],
        "options": [{"name": key, "preference": value.split()} for key, value in options.items()],
        "outputType": gives,
        **(more or {}),
    }


def call(name, *arguments, **rest):
    return {"scalarFunction": function(name, *arguments, **rest)}


def schema(**types):
    return {"names": list(types), "struct": {"types": list(types.values())}}


def values(rows, *types):
    """Of integers unless the types are given. A row of one value need not be a tuple."""
    rows = [row if isinstance(row, tuple) else (row,) for row in rows]
    types = types or [I32] * (len(rows[0]) if rows else 1)
    records = [{"fields": list(map(literal, row, types))} for row in rows]
    columns = schema(**{f"c{i}": kind for i, kind in enumerate(types)})
    return {"read": {"baseSchema": columns, "virtualTable": {"expressions": records}}}


def table(name, **types):
    return {"read": {"baseSchema": schema(**types), "namedTable": {"names": [name]}}}


def project(source, *expressions):
    return {"project": {"input": source, "expressions": list(map(literal, expressions))}}


def where(source, condition):
    return {"filter": {"input": source, "condition": condition}}


def aggregate(source, *measures, keys=(), sets=None):
    groupings = [{"expressionReferences": list(x)} for x in sets or [range(len(keys))]]
    return {
        "aggregate": {
            "input": source,
            "groupingExpressions": list(map(field, keys)),
            "groupings": groupings,
            "measures": [x if "measure" in x else {"measure": x} for x in measures],
        }
    }


def ascending(position):
    return {"expr": field(position), "direction": "SORT_DIRECTION_ASC_NULLS_LAST"}


def with_common(relation, **common):
    ((kind, body),) = relation.items()
    return {kind: {**body, "common": common}}


def emit(relation, *positions):
    return with_common(relation, emit={"outputMapping": positions})


def plan(*relations, names=None, **more):
    """The last relation is the result: the root, if it has names."""
    functions = []

    def anchored(part):
        if isinstance(part, list):
            return list(map(anchored, part))
        if not isinstance(part, dict):
            return part
        part = {key: anchored(value) for key, value in part.items() if value is not None}
        for key in {"functionReference", "customFunctionReference"} & part.keys():
            functions.append(part[key])
            part[key] = len(functions)
        return part

    entries = [{"rel": anchored(relation)} for relation in relations]
    if names:
        entries[-1] = {"root": {"input": entries[-1]["rel"], "names": names}}
    urns = sorted({urn for urn, _ in functions})
    declarations = [
        {"extensionUrnReference": urns.index(urn), "functionAnchor": anchor, "name": name}
        for anchor, (urn, name) in enumerate(functions, 1)
    ]
    return {
        "extensionUrns": [{"extensionUrnAnchor": i, "urn": urn} for i, urn in enumerate(urns)],
        "extensions": [{"extensionFunction": declaration} for declaration in declarations],
        "relations": entries,
        **more,
    }


class Refusal(Exception):
    pass


class Program:
    def __init__(self, path):
        self.path = path

    def call(self, *words, given=None):
        given = json.dumps(given).encode() if isinstance(given, dict) else given
        done = subprocess.run([self.path, *map(str, words)], input=given, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        if done.returncode:
            assert b"INTERNAL_ERROR" not in done.stderr and b"Sanitizer" not in done.stderr
            raise Refusal(done.stderr.decode())
        return done.stdout

    def table(self, given, *flags):
        if isinstance(given, dict) and "relations" not in given:
            given = plan(given)
        stream = self.call("substrait", "run", "-", "--format", "arrow", *flags, given=given)
        return pa.ipc.open_stream(stream).read_all()

    def rows(self, given, *flags):
        columns = [column.to_pylist() for column in self.table(given, *flags).columns]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    def bag(self, given, *flags):
        """The rows, in the order of their text."""
        return sorted(self.rows(given, *flags), key=str)

    def value(self, expression, *flags):
        return self.rows(project(values([()]), expression), *flags)[0]
