import csv
import json
import re
import tracemalloc
from fractions import Fraction
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from exactsig.errors import InputError, Unsupported
from exactsig.reference import check, evaluate, verify, write_table

STORED = Path(__file__).parent / "version1"
SCHEMA = json.loads(files("exactsig.reference.tables").joinpath("schema.json").read_text())
PROBLEMS = {path.stem: path for path in sorted(STORED.glob("*.toml"))}
FORMATS = [(".json", None), (".json", "float32"), (".npz", None), (".csv", None), (".csv", "float16")]


def constant(value):
    return {"kind": "integral", "integrand": value, "domain": [0, 1]}


@pytest.mark.parametrize("kind", ["integral", "approximation", "kernel", "risk", "minimum"])
def test_every_kind_in_every_format(tmp_path, kind):
    for suffix, dtype in FORMATS:
        first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
        write_table(PROBLEMS[kind], first, digits=20, dtype=dtype)
        write_table(PROBLEMS[kind], second, digits=20, dtype=dtype)
        assert first.read_bytes() == second.read_bytes()
        assert verify(first) == []
        if suffix == ".json":
            jsonschema.validate(json.loads(first.read_text()), SCHEMA)
    assert check(tmp_path / "first.npz", tmp_path / "second.npz", ulps=0).passed


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("*.table.*")))
def test_tables_of_format_version_1_still_open(name):
    assert verify(STORED / name) == []
    assert check(STORED / name, STORED / f"{name.partition('.')[0]}.table.npz", ulps=0).passed


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        ("1 + 2^-24 + 2^-60", "float32", 1 + 2**-23),
        ("1 + 2^-8 + 2^-90", "bfloat16", 1 + 2**-7),
        ("1 + 2^-11", "float16", 1.0),
        ("2^-1075 + 2^-1200", "float64", 5e-324),
        ("-3 * 2^-150", "float32", -(2.0**-148)),
        ("65520", "float16", np.inf),
        ("65520 - 2^-80", "float16", 65504.0),
    ],
)
def test_values_are_rounded_once(tmp_path, value, dtype, expected):
    for suffix in (".npz", ".csv", ".json"):
        write_table(constant(value), tmp_path / f"t{suffix}", dtype=dtype)
    with np.load(tmp_path / "t.npz") as table:
        assert table["integral"] == expected
        assert table["integral"].dtype == dtype.replace("bfloat16", "float32")
    assert float(next(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))["integral"]) == expected
    assert float(json.loads((tmp_path / "t.json").read_text())["results"]["integral"]["rounded"]) == expected


def test_generated_points_take_the_tables_type(tmp_path):
    hat = {"kind": "kernel", "kernel": "bspline(2)", "points": {"linspace": ["0.9", 1, 8]}}
    write_table(hat, tmp_path / "t.npz", dtype="float32")
    with np.load(tmp_path / "t.npz") as table:
        assert table["points"].dtype == np.float32
        assert np.array_equal(table["phi"], 1 - table["points"])


def test_listed_points_stay_exact_and_the_report_says_so(tmp_path):
    write_table({"kind": "kernel", "kernel": "bspline(2)", "points": ["0.999"]}, tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz") as table:
        assert table["phi"][0] == 0.001
    write_table({"kind": "kernel", "kernel": "bspline(2)", "points": ["0.999"]}, tmp_path / "t.json")
    for name in ("t.npz", "t.json"):
        assert "include the rounding of inputs" in str(check(tmp_path / name, np.array([1 - 0.999])))


def test_a_table_holds_its_whole_problem(tmp_path):
    np.savez(tmp_path / "n.npz", weights=[0.1, -1], biases=[0, 0.3], outputs=[1, 2])
    problem = {"kind": "risk", "target": "x", "domain": [Fraction(-1, 3), 0.7], "network": tmp_path / "n.npz"}
    expected = evaluate(problem).results["risk"].to_fraction()
    write_table(problem, tmp_path / "t.json")
    (tmp_path / "n.npz").unlink()
    assert verify(tmp_path / "t.json") == []
    stored = json.loads((tmp_path / "t.json").read_text())
    assert evaluate(stored["problem"]).results["risk"].to_fraction() == expected


@pytest.mark.parametrize("part", ["decimal", "lower", "upper", "exact", "grade"])
def test_verify_finds_a_changed_entry(tmp_path, part):
    write_table(constant("1/3"), tmp_path / "t.json")
    table = json.loads((tmp_path / "t.json").read_text())
    changes = {"decimal": "0." + "3" * 29 + "4", "lower": "0.34", "upper": "0.33", "exact": "2/3"}
    table["results"]["integral"][part] = changes.get(part, "estimated")
    (tmp_path / "t.json").write_text(json.dumps(table))
    assert len(verify(tmp_path / "t.json")) == 1


@pytest.mark.parametrize("name", ["phi", "points"])
def test_verify_finds_a_changed_float(tmp_path, name):
    arrays = dict(np.load(STORED / "kernel.table.npz"))
    arrays[name][2] += 2**-54 if name == "phi" else 2**-20
    np.savez(tmp_path / "t.npz", **arrays)
    assert "phi, entry 3" in verify(tmp_path / "t.npz")[0]


def test_other_versions_and_damage(tmp_path):
    table = json.loads((STORED / "integral.table.json").read_text())
    for change, error in [
        ({"version": 2}, Unsupported),
        ({"format": "other"}, InputError),
        ({"results": {}}, InputError),
        ({"results": {"integral": {"grade": "exact"}}}, InputError),
    ]:
        (tmp_path / "t.json").write_text(json.dumps(table | change))
        with pytest.raises(error):
            verify(tmp_path / "t.json")
        assert change == {"results": {}} or not jsonschema.Draft202012Validator(SCHEMA).is_valid(
            table | change
        )


def test_no_csv_cell_is_a_spreadsheet_formula(tmp_path):
    write_table(constant("-x" + " " * 70000 + "+1"), tmp_path / "t.csv")
    cells = [cell for row in csv.reader((tmp_path / "t.csv").read_text().splitlines()) for cell in row]
    assert all(re.fullmatch(r"|[a-z:]+|-?[\d.]+|\|.*\|", cell) and len(cell) < 32767 for cell in cells)
    assert verify(tmp_path / "t.csv") == []


def test_an_exact_number_of_100000_digits(tmp_path):
    write_table(constant("(10^100000 + 1)/3"), tmp_path / "t.json", digits=100_000, exact=True)
    entry = json.loads((tmp_path / "t.json").read_text())["results"]["integral"]
    assert entry["exact"] == "1" + "0" * 99_999 + "1/3"
    assert entry["decimal"] == "3" * 99_999 + "4"
    assert verify(tmp_path / "t.json") == []


@pytest.mark.slow
def test_memory_is_proportional_to_the_output(tmp_path):
    problem = {"kind": "kernel", "kernel": "logistic", "points": {"linspace": [-9, 9, 300_000]}}
    tracemalloc.start()
    write_table(problem, tmp_path / "t.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * (tmp_path / "t.npz").stat().st_size


def test_a_table_of_formulas_verifies_but_grades_nothing(tmp_path):
    network = {"weights": [1], "biases": [0], "outputs": ["l"]}
    table = tmp_path / "table.json"
    write_table({"kind": "risk", "symbol": "l", "target": 0, "domain": [0, 1], "network": network}, table)
    assert verify(table) == []
    with pytest.raises(InputError, match="no numbers"):
        check(table, {})
    table.write_text(table.read_text().replace("l**2/3", "l**2/4"))
    assert "formulas" in verify(table)[0]
