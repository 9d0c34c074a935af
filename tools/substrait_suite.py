"""Runs the Substrait plans and the specification's function cases in a shared folder."""

import argparse
import decimal
import json
import math
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from substrait_cases import Case, plan_of, read_cases

ROOT = Path(__file__).resolve().parent.parent
Outcome = tuple[str, str, str]  # the group, the case, and why it failed if it did


def run_plan(program: Path, plan: bytes, *flags: str) -> pa.Table | str:
    command = [str(program), "substrait", "run", "-", "--format", "arrow", "--threads", "2", *flags]
    done = subprocess.run(command, input=plan, capture_output=True)
    if done.returncode not in (0, 1):
        sys.exit(f"The program crashed: {done.stderr.decode()}")
    return (
        done.stderr.decode().strip()
        if done.returncode
        else pa.ipc.open_stream(done.stdout).read_all()
    )


# ---- Plans


def tpch_folder(data: Path, scale: str) -> Path:
    folder = data / f"tpch-{scale}"
    if not folder.is_dir():
        generator, partial = Path(sys.executable).with_name("tpchgen-cli"), f"{folder}.part"
        subprocess.run(
            [generator, "parquet", "--scale-factor", scale, "--output-dir", partial], check=True
        )
        Path(partial).rename(folder)
    return folder


def recompute(case: dict[str, Any], folder: Path) -> None:
    """Below scale 0.001, generators disagree about how many rows there are."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for name in case["tables"]:
            database.read_parquet(f"{folder / name}.parquet").create_view(name)
        case["rows"] = database.sql(case["sql"]).fetchall()


def same_value(found: Any, wanted: Any) -> bool:
    if isinstance(found, int | float | decimal.Decimal) and wanted is not None:
        return math.isclose(found, float(wanted), rel_tol=1e-6)
    return str(found) == str(wanted)


def difference(table: pa.Table, case: dict[str, Any]) -> str:
    found = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
    wanted = list(case["rows"])
    if (len(found), table.num_columns) != (len(wanted), len(case["columns"])):
        return f"{table.shape} for {(len(wanted), len(case['columns']))}"
    is_ordered = re.search(r"(?i)order by[^()]*$", case["sql"])
    for row in found:
        candidates = wanted[:1] if is_ordered else wanted
        match = next((x for x in candidates if all(map(same_value, row, x))), None)
        if match is None:
            return f"{row} for {wanted[0]}"
        wanted.remove(match)
    return ""


def run_plans(arguments: argparse.Namespace) -> Iterator[Outcome]:
    for case in json.loads((arguments.folder / "cases.json").read_text(encoding="utf-8")):
        folder = tpch_folder(arguments.data, case["scale"])
        if float(case["scale"]) < 0.001:
            recompute(case, folder)
        flags = [f"--table={name}={folder / name}.parquet" for name in case["tables"]]
        for plan in (plan for plan in case["plans"] if arguments.only in plan["plan"]):
            why = ""
            for form in arguments.form or ["pb", "json"]:
                content = (arguments.folder / f"{plan['plan']}.{form}").read_bytes()
                result = run_plan(arguments.binary, content, *flags)
                why = why or (result if isinstance(result, str) else difference(result, case))
            yield plan["reading"], plan["plan"], why


# ---- Function cases


def run_together(program: Path, cases: list[Case]) -> Iterator[Outcome]:
    """As one plan or, if that fails, one by one."""
    result = run_plan(program, json.dumps(plan_of(cases)).encode())
    if isinstance(result, pa.Table):
        for case, column in zip(cases, result.columns, strict=True):
            is_right = case.accepts(column)
            yield "functions", case.text, "" if is_right else f"gave {column[0]}: {column.type}"
    elif len(cases) > 1:
        for case in cases:
            yield from run_together(program, [case])
    else:  # a refusal is not the error that a case asks for
        is_right = cases[0].expected == "<!ERROR>" and not re.search("supported|not valid", result)
        yield "functions", cases[0].text, "" if is_right else result


def run_functions(arguments: argparse.Namespace) -> Iterator[Outcome]:
    for path in sorted(arguments.folder.glob("functions/*/*.test")):
        cases = read_cases(path) if arguments.only in str(path) else []
        groups = [[case] for case in cases if case.expected == "<!ERROR>"]
        groups.append([case for case in cases if case.expected != "<!ERROR>"])
        for group in filter(None, groups):
            yield from run_together(arguments.binary, group)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one with cases.json, plans/ and functions/")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "firesteel")
    parser.add_argument("--data", type=Path, default=ROOT / "data", help="where to keep TPC-H")
    parser.add_argument("--only", default="", help="text that the path of a plan or a case holds")
    parser.add_argument("--form", action="append", choices=["pb", "json"], help="default: both")
    arguments = parser.parse_args()
    passed, total = Counter[str](), Counter[str]()
    for group, name, why in (*run_plans(arguments), *run_functions(arguments)):
        total[group] += 1
        passed[group] += not why
        if why:
            print(f"FAIL {name}: {why[:300]}")
    groups = ["standard", "legacy", "functions"]
    print("substrait:", ", ".join(f"{x} {passed[x]} of {total[x]}" for x in groups))
    return 0


if __name__ == "__main__":
    sys.exit(main())
