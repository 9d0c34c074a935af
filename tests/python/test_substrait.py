"""Relations and expressions, with the answers that the Substrait specification gives for them."""

import json
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf.json_format import ParseDict
from substrait_plans import (
    BINARY,
    FP64,
    I32,
    I64,
    SPARK,
    STRING,
    Enum,
    Program,
    Refusal,
    aggregate,
    ascending,
    call,
    emit,
    field,
    function,
    literal,
    outer,
    plan,
    project,
    schema,
    table,
    values,
    where,
    with_common,
)

from substrait import plan_pb2

LEFT, RIGHT = values([1, 2, None]), values([(2, 20), (3, 30)])
ON_KEYS = call("equal", field(0), field(1))
OLD_READING = "--conf=firesteel.substrait.postJoinFilter=inMatch"


@pytest.fixture(scope="module")
def run(program):
    return Program(program)


def join(kind, form="join", **more):
    return {form: {"left": LEFT, "right": RIGHT, "type": f"JOIN_TYPE_{kind}", **more}}


def binary(document):
    return ParseDict(json.loads(json.dumps(document)), plan_pb2.Plan()).SerializeToString()


def test_a_project_appends_and_any_relation_emits(run):
    doubled = project(RIGHT, call("add", field(0), field(0)))
    assert run.rows(doubled) == [(2, 20, 4), (3, 30, 6)]
    kept = emit(where(doubled, call("gt", field(2), 4)), 2, 0, 0)
    assert run.rows(binary(plan(kept))) == [(6, 3, 3)]


def test_names_come_from_the_root_or_else_a_hint(run):
    pair = {"nested": {"struct": {"fields": [field(0), field(1)]}}}
    nested = run.table(plan(emit(project(RIGHT, pair), 2, 0), names=["pair", "x", "y", "key"]))
    assert nested.to_pylist()[0] == {"pair": {"x": 2, "y": 20}, "key": 2}
    assert run.table(with_common(RIGHT, hint={"outputNames": ["a", "b"]})).column_names == [
        "a",
        "b",
    ]
    assert run.rows(with_common(RIGHT, hint={"outputNames": ["wrong"]})) == [(2, 20), (3, 30)]


JOINS = {
    "INNER": [(2, 2, 20)],
    "LEFT": [(1, None, None), (2, 2, 20), (None, None, None)],
    "RIGHT": [(2, 2, 20), (None, 3, 30)],
    "OUTER": [(1, None, None), (2, 2, 20), (None, 3, 30), (None, None, None)],
    "LEFT_SEMI": [2],
    "LEFT_ANTI": [1, None],
    "RIGHT_SEMI": [(2, 20)],
    "RIGHT_ANTI": [(3, 30)],
    "LEFT_SINGLE": [(1, None, None), (2, 2, 20), (None, None, None)],
    "RIGHT_SINGLE": [(2, 2, 20), (None, 3, 30)],
    "LEFT_MARK": [(1, False), (2, True), (None, None)],
    "RIGHT_MARK": [(2, 20, True), (3, 30, None)],
}


@pytest.mark.parametrize("kind", JOINS)
def test_join_types(run, kind):
    key = {"left": field(0)["selection"], "right": field(0)["selection"]}
    keys = [key | {"comparison": {"simple": "SIMPLE_COMPARISON_TYPE_EQ"}}]
    for relation in join(kind, expression=ON_KEYS), join(kind, "hashJoin", keys=keys):
        assert run.bag(binary(plan(relation))) == JOINS[kind]


def test_other_physical_joins(run):
    key = {"left": field(0)["selection"], "right": field(0)["selection"]}
    below = key | {"comparison": {"customFunctionReference": function("lt")["functionReference"]}}
    residual = call("gt", field(2), 25)
    merged = join("INNER", "mergeJoin", keys=[below], residualExpression=residual)
    assert run.bag(merged) == [(1, 3, 30), (2, 3, 30)]
    assert run.bag(join("LEFT_ANTI", "nestedLoopJoin", expression=ON_KEYS)) == [1, None]


def test_a_post_join_filter_comes_after_the_padding(run):
    left = join("LEFT", expression=ON_KEYS, postJoinFilter=call("gt", field(2), 25))
    assert run.bag(left) == []
    assert run.bag(left, OLD_READING) == [(1, None, None), (2, None, None), (None, None, None)]
    full = join("OUTER", expression=ON_KEYS, postJoinFilter=call("is_null", field(0)))
    assert run.bag(full) == [(None, 3, 30), (None, None, None)]
    assert len(run.bag(full, OLD_READING)) == 5
    anti = join("RIGHT_ANTI", expression=ON_KEYS, postJoinFilter=call("equal", field(1), 30))
    assert run.bag(emit(anti, 0)) == [3]


def test_a_lateral_join(run):
    key = field(0, outerReference={"relReference": 7})
    right = aggregate(where(RIGHT, call("gt", field(0), key)), function("count"))
    lateral = {"lateralJoin": {"left": LEFT, "right": right, "type": "JOIN_TYPE_INNER"}}
    assert run.bag(with_common(lateral, relAnchor=7)) == [(1, 2), (2, 1), (None, 0)]


@pytest.mark.parametrize(
    ("operation", "inputs", "expected"),
    [
        ("MINUS_PRIMARY", [[1, 2, 2, 4, 4, None], [1, None], [2]], [4]),
        ("MINUS_PRIMARY_ALL", [[1, 2, 2, 3, 3, 3], [1, 2, 3], [3]], [2, 3]),
        ("MINUS_MULTISET", [[1, 2, 3, 3], [1, 2], [1, 3]], [2, 3, 3]),
        ("INTERSECTION_PRIMARY", [[1, 1, 2, 3], [1], [2]], [1, 2]),
        ("INTERSECTION_MULTISET", [[1, 2, 2, None], [1, 2, None], [2, None]], [2, None]),
        ("INTERSECTION_MULTISET_ALL", [[2, 2, 3, 3, 3], [2, 3, 3], [2, 2, 3, 3]], [2, 3, 3]),
        ("UNION_DISTINCT", [[1, 1], [1, 2]], [1, 2]),
        ("UNION_ALL", [[1, 1], [1], [2]], [1, 1, 1, 2]),
    ],
)
def test_set_operations(run, operation, inputs, expected):
    relation = {"set": {"op": f"SET_OP_{operation}", "inputs": list(map(values, inputs))}}
    assert run.bag(relation) == expected


def test_grouping_sets_end_with_their_index(run):
    measures = function("sum", field(1)), function("count")
    totals = aggregate(RIGHT, *measures, keys=[0], sets=[[0], []])
    assert run.bag(totals) == [(2, 20, 1, 0), (3, 30, 1, 0), (None, 50, 2, 1)]
    of_nothing = aggregate(values([], I32, I32), *measures, keys=[0], sets=[[0], []])
    assert run.bag(of_nothing) == [(None, None, 0, 1)]


def test_measures_with_clauses(run):
    rows = values([(1, "b"), (1, "c"), (2, "a")], I32, STRING)
    distinct = function("count", field(0), more={"invocation": "AGGREGATION_INVOCATION_DISTINCT"})
    filtered = {"measure": function("sum0", field(0)), "filter": call("gt", field(0), 5)}
    ordered = function("string_agg", field(1), "-", more={"sorts": [ascending(1)]})
    assert run.rows(aggregate(rows, distinct, filtered, ordered)) == [(2, 0, "a-b-c")]


def test_aggregation_in_phases(run, tmp_path):
    def step(source, phase, *measures):
        for measure in measures:
            measure["phase"] = f"AGGREGATION_PHASE_{phase}"
        return aggregate(source, *measures, keys=[0])

    def measures(*positions):
        a, b, c, d, e = map(field, positions)
        spread = function("variance", Enum("POPULATION"), d)
        largest = function("max", e, urn=SPARK)
        if positions[-1] > 1:
            largest["arguments"].append({"type": FP64})
        return [function("sum", a), function("count", b), function("avg", c), spread, largest]

    parts = [[(1, 1.0), (2, 8.0)], [(1, 3.0), (2, None)]]
    partials = [
        step(values(x, I32, FP64), "INITIAL_TO_INTERMEDIATE", *measures(*[1] * 5)) for x in parts
    ]
    names = ["key", "sum", "count", "mean", "total", "number", "spread", "largest"]
    states = pa.concat_tables(run.table(plan(x, names=names)) for x in partials)
    assert states.to_pylist()[0]["mean"] == {"total": 1.0, "number": 1}
    with pa.ipc.new_file(tmp_path / "states.arrow", states.schema) as writer:
        writer.write_table(states)
    types = [I32, FP64, I64, {"struct": {"types": [FP64, I64]}}, BINARY, BINARY]
    read = table("states")
    read["read"]["baseSchema"] = {"names": names, "struct": {"types": types}}
    merged = step(read, "INTERMEDIATE_TO_INTERMEDIATE", *measures(1, 2, 3, 4, 5))
    final = step(merged, "INTERMEDIATE_TO_RESULT", *measures(1, 2, 3, 4, 5))
    rows = run.bag(final, f"--table=states={tmp_path}/states.arrow")
    assert rows == [(1, 4.0, 2, 2.0, 1.0, 3.0), (2, 8.0, 1, 8.0, 0.0, 8.0)]


def test_windows(run):
    def frame(kind, lower):
        bounds = {"lowerBound": {"preceding": lower}, "upperBound": {"currentRow": {}}}
        return {"boundsType": f"BOUNDS_TYPE_{kind}", **bounds}

    rows, order = values([1, 2, 2, 5]), {"sorts": [ascending(0)]}
    functions = [
        function("sum", field(0), more=frame("ROWS", {"offset": 1})),
        function("sum", field(0), more=frame("RANGE", {"offsetExpr": literal(1)})),
        function("rank"),
        function("lag", field(0), 1, 0),
    ]
    expected = [(1, 1, 1, 1, 0), (2, 3, 5, 2, 1), (2, 4, 5, 2, 2), (5, 7, 5, 4, 2)]
    assert run.bag({"window": {"input": rows, "windowFunctions": functions, **order}}) == expected
    assert run.bag(project(rows, *({"windowFunction": x | order} for x in functions))) == expected


def test_fetch_top_n_expand_and_exchange(run):
    rows = values([3, 1, 2, 2])
    assert run.rows({"fetch": {"input": rows, "offset": 1, "count": -1}}) == [1, 2, 2]
    assert run.rows({"fetch": {"input": rows, "countExpr": literal(1)}}) == [3]
    top = {"input": rows, "sorts": [ascending(0)], "count": literal(2)}
    assert run.rows({"topN": top}) == [1, 2]
    assert run.rows({"topN": top | {"mode": "FETCH_MODE_WITH_TIES"}}) == [1, 2, 2]
    fields = [{"switchingField": {"duplicates": [field(0), literal(None)]}}]
    copies = [(2, 20, 0), (3, 30, 0), (None, 20, 1), (None, 30, 1)]
    assert run.bag({"expand": {"input": RIGHT, "fields": fields}}) == copies
    assert run.rows({"exchange": {"input": rows, "roundRobin": {}}}) == [3, 1, 2, 2]


def test_references_and_detached_parts(run):
    reference = {"reference": {"subtreeOrdinal": 0}}
    pairs = {"cross": {"left": reference, "right": reference}}
    assert run.bag(plan(values([1, 2]), pairs)) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    document = plan(project({"detachedRelOrdinal": 0}, {"detachedExpressionOrdinal": 0}))
    document["relations"][0] |= {"detachedRels": [values([1])], "detachedExpressions": [literal(2)]}
    assert run.rows(document) == [(1, 2)]


def test_subqueries_have_three_values(run):
    def member_of(rows):
        return {"subquery": {"inPredicate": {"needles": [field(0)], "haystack": values(rows)}}}

    def compared(reduction, comparison, rows):
        operations = {
            "reductionOp": f"REDUCTION_OP_{reduction}",
            "comparisonOp": f"COMPARISON_OP_{comparison}",
        }
        return {
            "subquery": {"setComparison": {**operations, "left": field(0), "right": values(rows)}}
        }

    def unique(rows):
        return {
            "subquery": {
                "setPredicate": {"predicateOp": "PREDICATE_OP_UNIQUE", "tuples": values(rows)}
            }
        }

    matching = emit(where(RIGHT, call("equal", field(0), outer(0))), 1)
    cases = [
        (member_of([2]), [False, True, None]),
        (member_of([2, None]), [None, True, None]),
        (call("not", member_of([2, None])), [None, False, None]),
        (member_of([]), [False, False, False]),
        (compared("ANY", "GT", [1, None]), [None, True, None]),
        (compared("ALL", "LT", [2, 3]), [True, False, None]),
        (compared("ALL", "NE", [2]), [True, False, None]),
        (unique([1, None, None]), [True] * 3),
        (unique([1, 1]), [False] * 3),
        ({"subquery": {"scalar": {"input": matching}}}, [None, 20, None]),
    ]
    rows = run.bag(project(LEFT, *(expression for expression, _ in cases)))
    assert [list(column) for column in zip(*rows, strict=True)][1:] == [x for _, x in cases]
    assert run.rows(where(LEFT, call("not", member_of([2, None])))) == []


def test_other_expressions(run):
    cases = [{"if": {"i32": 2}, "then": literal("two")}]
    records = [{"fields": [literal(3), literal(30)]}]
    last = {"directReference": {"listElement": {"offset": -1}}, "expression": literal([7, 8])}
    plus_one = call("add", field(0, lambdaParameterReference={}), 1)
    applied = {"lambda": {"parameters": {"types": [I32]}, "body": plus_one}}
    lenient = {
        "type": I32,
        "input": literal("x"),
        "failureBehavior": "FAILURE_BEHAVIOR_RETURN_NULL",
    }
    expressions = [
        {"switchExpression": {"match": field(0), "ifs": cases}},
        {"multiOrList": {"value": [field(0), field(1)], "options": records}},
        {"selection": last},
        {"lambdaInvocation": {**applied, "arguments": {"fields": [field(1)]}}},
        {"cast": lenient},
        {
            "dynamicParameter": {
                "type": {"alias": {"typeAliasReference": 4}},
                "parameterReference": 1,
            }
        },
    ]
    document = plan(
        project(RIGHT, *expressions),
        typeAliases=[{"typeAliasAnchor": 4, "type": STRING}],
        parameterBindings=[{"parameterAnchor": 1, "value": {"string": "p"}}],
    )
    rows = [(2, 20, "two", False, 8, 21, None, "p"), (3, 30, None, True, 8, 31, None, "p")]
    assert run.rows(document) == rows


def test_a_cast_to_an_alias_has_its_length(run):
    cast = {"cast": {"type": {"alias": {"typeAliasReference": 1}}, "input": literal("abcdef")}}
    aliases = [{"typeAliasAnchor": 1, "type": {"varchar": {"length": 3}}}]
    assert run.rows(plan(project(values([()]), cast), typeAliases=aliases)) == ["abc"]


def test_a_cast_has_the_length_or_precision_of_its_type(run):
    def cast(value, **kind):
        return run.rows(project(values([()]), {"cast": {"type": kind, "input": value}}))

    assert cast(literal("abc"), fixedBinary={"length": 2}) == [b"ab"]
    assert cast(literal("abc"), fixedBinary={"length": 4}) == [b"abc\0"]
    span = {"seconds": -1, "subseconds": -234567, "precision": 6}
    span = {"literal": {"intervalDayToSecond": span}}
    assert cast(span, intervalDay={"precision": 3}) == [timedelta(milliseconds=-1234)]
    assert cast(span, intervalDay={"precision": 0}) == [timedelta(seconds=-1)]
    assert cast(span, intervalDay={}) == [timedelta(microseconds=-1234567)]


def test_tables_and_files(run, tmp_path):
    pq.write_table(pa.table({"s": ["a", "b"], "n": [1, 2]}), tmp_path / "t.parquet")
    (tmp_path / "t.txt").write_text("n|s\n3|\n4|NA\n")
    read = table("T", N=I32, S=STRING)
    mask = {"select": {"structItems": [{"field": 1}]}}
    read["read"] |= {"filter": call("gt", field(0), 1), "projection": mask}
    assert run.rows(read, "--table", f"t={tmp_path}/t.parquet") == ["b"]
    with pytest.raises(Refusal, match="column `m`"):
        run.rows(table("t", m=I32), "--table", f"t={tmp_path}/t.parquet")

    text = {"fieldDelimiter": "|", "headerLinesToSkip": 1, "valueTreatedAsNull": "NA"}
    items = [
        {"uriFile": f"file://{tmp_path}/t.parquet", "parquet": {}},
        {"uriPathGlob": f"{tmp_path}/*.txt", "text": text},
    ]
    files = {"read": {"baseSchema": schema(n=I32, s=STRING), "localFiles": {"items": items}}}
    assert run.bag(files) == [(1, "a"), (2, "b"), (3, ""), (4, None)]
    items[0]["length"] = 10
    with pytest.raises(Refusal, match="part of a file"):
        run.rows(files)


def test_only_a_glob_is_a_pattern(run, tmp_path):
    def read(form, *names):
        items = [{form: f"file://{tmp_path}/{name}", "parquet": {}} for name in names]
        return run.bag({"read": {"baseSchema": schema(n=I64), "localFiles": {"items": items}}})

    for n, name in enumerate(["a1", "a[1]", "{b}", "_c"]):
        pq.write_table(pa.table({"n": [n]}), tmp_path / name)
    assert read("uriPathGlob", "a[1]") == [0]
    assert read("uriFile", "a[1]", "{b}") == [1, 2]
    with pytest.raises(Refusal, match="hidden"):
        read("uriFile", "a1", "_c")


def test_nested_fields_are_neither_swapped_nor_rounded(run, tmp_path):
    def read(names, kind):
        relation = table("t")
        relation["read"]["baseSchema"] = {"names": names, "struct": {"types": [kind]}}
        return run.rows(plan(relation, names=names), f"--table=t={tmp_path}/t.parquet")

    record = {"a": 1, "b": 2, "c": 0.5}
    pq.write_table(pa.table({"s": [record], "l": [[record]]}), tmp_path / "t.parquet")
    pair, triple = ({"struct": {"types": x}} for x in ([I64, I64], [I64, I64, FP64]))
    assert read(["s", "b", "a"], pair) == [{"b": 2, "a": 1}]
    assert read(["l", "a", "b", "c"], {"list": {"type": triple}}) == [[record]]
    with pytest.raises(Refusal, match="in another order"):
        read(["l", "b", "a", "c"], {"list": {"type": triple}})
    with pytest.raises(Refusal, match="the plan reads it as"):
        read(["s", "a", "c"], pair)
    with pytest.raises(Refusal, match="the plan reads it as"):
        read(["s", "c"], {"struct": {"types": [{"fp32": {}}]}})


def test_commands(run, tmp_path):
    warehouse, name = f"--conf=spark.sql.warehouse.dir={tmp_path}", {"names": ["t"]}
    write = {"namedTable": name, "tableSchema": schema(a=I32, b=I32), "input": RIGHT}
    run.table({"write": write | {"op": "WRITE_OP_CTAS"}}, warehouse)
    insert = plan({"write": write | {"op": "WRITE_OP_INSERT"}})
    run.call("substrait", "validate", "-", warehouse, given=insert)
    run.table(insert, warehouse)
    assert run.bag(table("t", b=I32), warehouse) == [20, 20, 30, 30]
    ddl = {"namedObject": name, "object": "DDL_OBJECT_TABLE"}
    run.table({"ddl": ddl | {"op": "DDL_OP_DROP"}}, warehouse)
    run.table({"ddl": ddl | {"op": "DDL_OP_CREATE", "tableSchema": schema(c=I32)}}, warehouse)
    assert run.rows(table("t", c=I32), warehouse) == []


def test_updates_and_deletes(run, tmp_path):
    warehouse = f"--conf=spark.sql.warehouse.dir={tmp_path}"
    rows = "VALUES (1, 10), (2, NULL), (2, NULL), (3, 30) v(a, b)"
    run.call("sql", warehouse, "-e", f"CREATE TABLE t USING delta AS {rows}")
    target = {"namedTable": {"names": ["t"]}, "tableSchema": schema(a=I32, b=I32)}
    doubling = [{"columnTarget": 1, "transformation": call("multiply", field(0), 2)}]
    update = target | {"condition": call("gt", field(0), 1), "transformations": doubling}
    assert run.rows({"update": update}, warehouse)[0][0] == 3
    run.table(
        {"write": target | {"op": "WRITE_OP_DELETE", "input": values([(3, 6), (1, 0)])}}, warehouse
    )
    assert run.bag(table("t", a=I32, b=I32), warehouse) == [(1, 10), (2, 4), (2, 4)]


def test_an_iceberg_metadata_file(run, tmp_path):
    flags = [
        f"-c=spark.sql.catalog.c{x}"
        for x in (
            "=org.apache.iceberg.spark.SparkCatalog",
            ".type=hadoop",
            f".warehouse={tmp_path}",
        )
    ]
    inserts = "INSERT INTO c.d.t VALUES (1); INSERT INTO c.d.t VALUES (2)"
    run.call("sql", *flags, "-e", f"CREATE TABLE c.d.t (n INT); {inserts}")
    newest = max(tmp_path.glob("d/t/metadata/*.metadata.json"))
    first = min(json.loads(newest.read_text())["snapshots"], key=lambda x: x["sequence-number"])
    for choice, expected in ({}, [1, 2]), ({"snapshotId": str(first["snapshot-id"])}, [1]):
        direct = {"metadataUri": str(newest), **choice}
        assert (
            run.bag({"read": {"baseSchema": schema(n=I32), "icebergTable": {"direct": direct}}})
            == expected
        )


def test_the_old_layout_is_only_for_its_producers(run):
    relation = project(RIGHT, field(1))
    assert run.rows(plan(relation, version={"producer": "DuckDB", "minorNumber": 53})) == [20, 30]
    for version in {"producer": "DuckDB", "minorNumber": 90}, {"producer": "x", "minorNumber": 53}:
        assert run.rows(plan(relation, version=version))[0] == (2, 20, 20)


def test_retired_fields(run):
    read = {"baseSchema": schema(n=I32), "virtualTable": {"values": [{"fields": [{"i32": 4}]}]}}
    negated = {"scalarFunction": {"args": [field(0)]}}
    document = {
        "extension_uris": [{"extension_uri_anchor": 1, "uri": "/functions_arithmetic.yaml"}],
        "extensions": [{"extensionFunction": {"extensionUriReference": 1, "name": "negate:i32"}}],
        "relations": [{"rel": project({"read": read}, negated)}],
    }
    assert run.rows(document) == [(4, -4)]


DISTINCT_STATES = {
    "invocation": "AGGREGATION_INVOCATION_DISTINCT",
    "phase": "AGGREGATION_PHASE_INTERMEDIATE_TO_RESULT",
}
REFUSALS = {
    "in a later phase": plan(aggregate(LEFT, function("count", field(0), more=DISTINCT_STATES))),
    "no grouping refers to key 1": plan(aggregate(RIGHT, keys=[0, 1], sets=[[0]])),
    "Rel.extension_leaf": plan({"extensionLeaf": {}}),
    "AdvancedExtension.enhancement": plan(with_common(LEFT, advancedExtension={"enhancement": {}})),
    "Type.uuid": plan(table("t", id={"uuid": {}})),
    "variation 3": plan(table("t", id={"i32": {"typeVariationReference": 3}})),
    "`quantile`": plan(aggregate(LEFT, function("quantile"))),
    "extension:x:y": plan(project(LEFT, call("add", 1, 1, urn="extension:x:y"))),
    "option speed": plan(project(LEFT, call("add", 1, 1, speed="HIGH"))),
    "rounding:FLOOR": plan(project(LEFT, call("add", 1.0, 1.0, rounding="FLOOR"))),
    "WRITE_OP_UPDATE": plan({"write": {"op": "WRITE_OP_UPDATE"}}),
    "field 5 of only 1": plan(project(LEFT, field(5))),
    "2 names for 1 fields": plan(LEFT, names=["a", "b"]),
    "reads itself": plan({"reference": {}}),
    "`colour` of the message Plan": plan(LEFT, colour=1),
    "Field 99 of the message Plan": binary(plan(LEFT)) + b"\x98\x06\x01",
    "malformed": binary(plan(LEFT))[:-1],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_validation_names_the_cause(run, cause):
    with pytest.raises(Refusal) as refusal:
        run.call("substrait", "validate", "-", given=REFUSALS[cause])
    assert cause in str(refusal.value)


def test_validation_runs_nothing(run):
    document = plan(project(table("later", n=I32), call("divide", 1, 0)), names=["n", "q"])
    assert b"struct<n:int,q:int>" in run.call("substrait", "validate", "-", given=document)
    with pytest.raises(Refusal, match="TABLE_OR_VIEW_NOT_FOUND"):
        run.rows(document)
