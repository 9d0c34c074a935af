"""The standard functions where they differ from Spark's, as their extensions define them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import yaml
from substrait_plans import (
    I64,
    SPARK,
    STRING,
    Enum,
    Program,
    Refusal,
    aggregate,
    call,
    decimal_type,
    field,
    function,
    literal,
    project,
    values,
)

LARGEST = 2**31 - 1
NOON = datetime(2024, 3, 9, 12, 34, 56, 789012)
INSTANT = NOON.replace(tzinfo=UTC)
ZONE = "America/New_York"
ONE_DAY = {"literal": {"intervalDayToSecond": {"days": 1}}}
ONE_MONTH = {"literal": {"intervalYearToMonth": {"months": 1}}}
NO_TEXT = literal(None, STRING)


@pytest.fixture(scope="module")
def run(program):
    return Program(program)


def words(text):
    return map(Enum, text.split())


ROUNDINGS = {
    "TIE_TO_EVEN": (2, -2),
    "TIE_TO_ODD": (3, -3),
    "TIE_AWAY_FROM_ZERO": (3, -3),
    "TIE_TOWARDS_ZERO": (2, -2),
    "TIE_UP": (3, -2),
    "TIE_DOWN": (2, -3),
    "TRUNCATE": (2, -2),
    "AWAY_FROM_ZERO": (3, -3),
    "CEILING": (3, -2),
    "FLOOR": (2, -3),
}
CASES = {
    "numbers": [
        (call("divide", -7, 2), -3),
        (call("divide", 1, 0, on_division_by_zero="NULL"), None),
        (call("divide", 1.0, 0.0), float("inf")),
        (call("add", LARGEST, 1, overflow="SATURATE"), LARGEST),
        (call("add", LARGEST, 1, overflow="WHISPER SILENT ERROR"), -LARGEST - 1),
        (call("modulus", -7, 3, division_type="FLOOR"), 2),
        (call("power", literal(-3, I64), literal(41, I64), overflow="SATURATE"), -(2**63)),
        (call("shift_left", 1, 32), 0),
        (call("ceil", 1.5), 2.0),
        (call("sign", -4), -1),
        (call("ln", -1.0, on_domain_error="NULL"), None),
        (call("divide", Decimal("1.00"), Decimal("3.0")), Decimal("0.333333")),
        (call("add", Decimal("9" * 38), Decimal(1), overflow="SATURATE"), Decimal("9" * 38)),
    ],
    "rounding": [
        (call("round", sign * number, places, rounding=mode), results[sign < 0] * unit)
        for mode, results in ROUNDINGS.items()
        for sign in (1, -1)
        for number, places, unit in [(2.5, 0, 1.0), (Decimal("2.5"), 0, Decimal(1)), (25, -1, 10)]
    ],
    "conditions": [
        (call("least", 1, None), None),
        (call("least_skip_null", 1, None), 1),
        (call("between", 5, None, 1), None),
        (call("index_in", 8, [7, 8]), 1),
        (call("index_in", 9, [7, 8]), None),
        (call("sort", [1, None, 2], direction="DESC_NULLS_FIRST"), [None, 2, 1]),
    ],
    "strings": [
        (call("concat", "a", NO_TEXT), None),
        (call("concat", "a", NO_TEXT, null_handling="IGNORE_NULLS"), "a"),
        (call("substring", "abcd", 0, 2), "a"),
        (call("substring", "abcd", -2, negative_start="WRAP_FROM_END"), "cd"),
        (call("like", "a\\b", "a\\_"), True),
        (call("like", "ÄB", "ä_", case_sensitivity="CASE_INSENSITIVE"), True),
        (call("strpos", "éÄb", "äB", case_sensitivity="CASE_INSENSITIVE"), 2),
        (call("contains", "Ä", "ä", case_sensitivity="CASE_INSENSITIVE_ASCII"), False),
        (call("count_substring", "aaaaa", "aa"), 2),
        (call("replace", "aAb", "a", "-", case_sensitivity="CASE_INSENSITIVE"), "--b"),
        (call("replace_slice", "abcd", 2, 2, "é"), "aéd"),
        (call("center", "ab", 5, "*"), "*ab**"),
        (call("upper", "éa", char_set="ASCII_ONLY"), "éA"),
        (call("title", "the end of the road"), "The End Of the Road"),
        (call("regexp_match_substring", "éa1 b2", "(\\w)\\d", 1, 2, 1), "b"),
        (call("regexp_match_substring", "é!", "\\w"), "é"),  # Java's \w is only ASCII
        (call("regexp_match_substring_all", "a1b2c3", "\\d", 3, 0), ["2", "3"]),
        (call("regexp_strpos", "éaa", "a", 1, 2), 3),
        (call("regexp_replace", "a1b2", "(\\d)", "<$1>", 1, 2), "a1b<2>"),
        (call("regexp_count_substring", "a\nb", "^.", multiline="MULTILINE_ENABLED"), 2),
    ],
    "times": [
        (call("extract", *words("MONTH ZERO"), NOON), 2),
        (call("extract", *words("ISO_WEEK ONE"), date(2021, 1, 1)), 53),
        (call("extract", *words("SUNDAY_DAY_OF_WEEK ONE"), NOON), 7),
        (call("extract", *words("MICROSECOND"), NOON), 12),
        (call("extract", *words("HOUR"), INSTANT, ZONE), 7),
        (call("extract_boolean", *words("IS_DST"), INSTANT, ZONE), False),
        (call("add", date(2024, 2, 28), ONE_DAY), datetime(2024, 2, 29)),
        (call("add", INSTANT, ONE_DAY), INSTANT.replace(day=10)),
        (call("add", INSTANT, ONE_MONTH, ZONE), INSTANT.replace(month=4, hour=11)),
        (call("assume_timezone", NOON, ZONE), INSTANT.replace(hour=17)),
        (call("strftime", INSTANT, "%F %H %Z", ZONE), "2024-03-09 07 EST"),
        (call("strptime_date", "9 Mar 2024", "%d %b %Y"), NOON.date()),
        (
            call("round_calendar", NOON, *words("CEIL MINUTE HOUR"), 15),
            datetime(2024, 3, 9, 12, 45),
        ),
        (
            call("round_temporal", NOON.date(), *words("FLOOR MONTH"), 2, date(2023, 12, 15)),
            date(2024, 2, 15),
        ),
    ],
    "spark": [
        (call("/", -7, 2, urn=SPARK), -3.5),
        (call("least", 1, None, urn=SPARK), 1),
        (call("+", LARGEST, 1, urn=SPARK, ansi="FALSE"), -LARGEST - 1),
        (call("from_json", "[1]", "array<int>", urn=SPARK), [1]),
        (call("nvl2", 1, "a", "b", urn=SPARK), "a"),
    ],
}


@pytest.mark.parametrize("family", CASES)
def test_scalars(run, family):
    calls, expected = zip(*CASES[family], strict=True)
    # Neither the session's zone nor its ANSI setting has a say.
    flags = [f"--conf=spark.sql.session.timeZone={ZONE}", "--conf=spark.sql.ansi.enabled=false"]
    assert run.rows(project(values([()]), *calls), *flags) == [expected]


@pytest.mark.parametrize(
    ("expression", "condition"),
    [
        (call("add", LARGEST, 1), "ARITHMETIC_OVERFLOW"),
        (call("divide", 1, 0), "DIVIDE_BY_ZERO"),
        (call("sqrt", -1.0, on_domain_error="ERROR"), "INVALID_PARAMETER_VALUE"),
        (call("regexp_replace", "a", "(", ""), "INVALID_PARAMETER_VALUE.PATTERN"),
    ],
)
def test_errors(run, expression, condition):
    with pytest.raises(Refusal, match=condition):
        run.value(expression, "--conf=spark.sql.ansi.enabled=false")


def test_aggregates(run):
    big = 2**63 - 1
    rows = values(
        [(1, Decimal("1.00"), big), (4, Decimal("1.01"), big)], I64, decimal_type(3, 2), I64
    )
    measures = [
        function("avg", field(0)),
        function("median", Enum("EXACT"), field(0), rounding="CEILING"),
        function("sum", field(1)),
        function("avg", field(1), gives=decimal_type(38, 2)),
        function("sum", field(2), overflow="SATURATE"),
    ]
    result = run.table(aggregate(rows, *measures))
    assert [column[0].as_py() for column in result.columns] == [
        2,
        3,
        Decimal("2.01"),
        Decimal("1.01"),
        big,
    ]
    assert result.schema.types[2:4] == [pa.decimal128(38, 2)] * 2
    estimated = function("avg", field(1), gives=decimal_type(3, 2))
    assert run.rows(aggregate(rows, estimated)) == [Decimal("1.005")]


def test_the_extension_declares_sparks_functions(run):
    extension = yaml.safe_load(run.call("substrait", "extension"))
    assert extension["urn"] == SPARK
    for kind, name in ("scalar", "<=>"), ("aggregate", "collect_list"), ("window", "ntile"):
        assert any(x["name"] == name and x["impls"] for x in extension[f"{kind}_functions"])
