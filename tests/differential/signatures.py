"""Reads the registry's signatures, whose grammar is in src/functions/signature.h."""

import json
import re
import subprocess
from dataclasses import dataclass, field

TOKEN = re.compile(
    r"decimal\(\d+,\s*\d+\)|'(?:[^']|'')*'|\.\.\.|->|[\w.$-]+?(?=\.\.\.|[^\w.]|$)|\S"
)
# A function that is a rewrite does not say what kind it is.
KIND_OF_FAMILY = {"Aggregates": "aggregate", "Generators": "generator"}


@dataclass
class Pattern:
    name: str  # a type, a class, a variable, "choice", "array", "map" or "lambda"
    parts: list["Pattern"] = field(default_factory=list)


@dataclass
class Parameter:
    name: str
    pattern: Pattern
    constant: bool
    optional: bool
    variadic: bool


@dataclass
class Overload:
    name: str
    kind: str
    parameters: list[Parameter]
    example: str


class Reader:
    def __init__(self, text):
        self.tokens = TOKEN.findall(text)

    def take(self, *wanted):
        return (
            self.tokens.pop(0) if self.tokens and (not wanted or self.tokens[0] in wanted) else None
        )

    def patterns(self, end):
        parts = []
        while not self.take(end):
            if not self.take(",", "?", "not", "null"):
                parts.append(self.pattern())
        return parts

    def choice(self):
        name = self.take()
        if name == "lambda" and self.take("("):
            parameters = self.patterns(")")
            self.take("->")
            return Pattern(name, [*parameters, self.pattern()])
        if self.take("<"):
            return Pattern(name, self.patterns(">"))
        return Pattern(name, [self.pattern()] if self.take(":") else [])

    def pattern(self):
        choices = [self.choice()]
        while self.take("|"):
            choices.append(self.choice())
        return Pattern("choice", choices) if len(choices) > 1 else choices[0]

    def parameters(self):
        self.take("(")
        while not self.take(")"):
            name, constant = self.take(), bool(self.take("const"))
            self.take("strict")
            pattern, suffix = self.pattern(), self.take("...", "?", "=")
            if suffix == "=":
                self.take()
            self.take(",")
            yield Parameter(name, pattern, constant, bool(suffix), suffix == "...")


def deterministic_functions(program):
    """From each name to its overloads."""
    listing = subprocess.run([program, "functions"], check=True, capture_output=True, text=True)
    entries = [json.loads(line) for line in listing.stdout.splitlines()]
    functions, examples = {}, {}
    for entry in entries:
        example = examples.setdefault(entry["names"], entry.get("example", ""))
        kind = KIND_OF_FAMILY.get(entry["family"], entry["kind"])
        parameters = list(Reader(entry["signature"]).parameters())
        names = entry["names"].split()
        if kind == "generator":
            names += [f"{name}_outer" for name in names]
        for name in names if entry["deterministic"] or names == ["aes_encrypt"] else ():
            functions.setdefault(name, []).append(Overload(name, kind, parameters, example))
    return functions
