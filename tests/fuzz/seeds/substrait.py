import json
import sys

from firesteel.engine import find_program

from . import TESTS


def seeds(spark, scratch):
    sys.path.append(str(TESTS / "python"))
    from substrait_plans import Program, plan, project, values
    from test_substrait import JOINS, ON_KEYS, binary, join
    from test_substrait_emit import QUERIES, WITH_T
    from test_substrait_functions import CASES

    for sql in QUERIES:
        yield Program(find_program()).call("substrait", "emit", "-e", f"{WITH_T} {sql}")
    documents = [plan(join(kind, expression=ON_KEYS)) for kind in JOINS]
    documents += [
        plan(project(values([()]), call)) for cases in CASES.values() for call, _ in cases
    ]
    yield from map(binary, documents)
    yield from (json.dumps(document).encode() for document in documents[::8])
