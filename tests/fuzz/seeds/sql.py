import re

from . import TESTS

STATEMENT = re.compile(r"(?m)^(?:query|statement).*\n((?:(?!----).+\n)+)")


def seeds(spark, scratch):
    for path in sorted((TESTS / "sql").rglob("*.test")):
        for sql in STATEMENT.findall(path.read_text(encoding="utf-8")):
            if len(sql) < 600 and not re.search(r"\d{5}\)", sql):  # a large range is only slow
                yield sql.encode()
