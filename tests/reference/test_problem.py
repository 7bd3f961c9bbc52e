import json
from fractions import Fraction

import numpy as np
import pytest

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.reference import evaluate, files
from exactsig.reference.fields import Fields

HAT = {"kind": "kernel", "kernel": "bspline(2)"}
HAT_TOML = 'kind = "kernel"\nkernel = "bspline(2)"\npoints = [0.1, "1/3", "0x1p-2"]\n'


def phi(problem):
    return [value.to_fraction() for value in evaluate(problem).results["phi"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.toml", HAT_TOML),
        ("P.TOML", "\ufeff" + HAT_TOML.replace("\n", "\r\n").replace("bspline", "BSpline")),
        ("p.json", "\ufeff" + json.dumps(HAT | {"kind": " Kernel", "points": [0.1, "1/3", "0x1p-2"]})),
    ],
)
def test_text_is_decimal(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert phi(tmp_path / name) == [Fraction(9, 10), Fraction(2, 3), Fraction(3, 4)]


def test_a_python_float_is_binary():
    assert phi(HAT | {"points": [0.1]}) == [1 - Fraction(0.1)]
    assert phi(HAT | {"points": np.float32([0.1])}) == [1 - Fraction(float(np.float32(0.1)))]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pionts": [0]}, "unknown field 'pionts'; did you mean 'points'"),
        ({"kind": "kernal"}, "kind: 'kernal' is unknown; did you mean 'kernel'"),
        ({"points": None}, "'points' is missing"),
        ({"points": 3}, "points: expected a list"),
        ({"points": [0, float("nan")]}, "points: entry 2: .*finite"),
        ({"points": [True]}, "points: entry 1: expected a number"),
        ({"points": [[1, 2]]}, "points: entry 1: expected a point of dimension 1"),
        ({"points": {"linespace": [0, 1, 3]}}, "in points; did you mean 'linspace'"),
        ({"points": {"linspace": [0, 1, 2.5]}}, "points.linspace: expected a whole number"),
        ({"points": {"linspace": [0, 1, 0]}}, "points.linspace: must be at least 1"),
        ({"points": {"linspace": [0, 1, 10**9]}}, "points.linspace: more points than the limit"),
        ({"points": {"linspace": [0, 10**6, 3], "dtype": "float16"}}, "past the range of float16"),
        ({"points": {"hard": True, "dtype": "float31"}}, "points.dtype: .*did you mean"),
        ({"points": {"list": [0], "compute": "phi"}}, "'compute' is inside points; in TOML, put it above"),
        ({"points": []}, "points: there are no points"),
        ({"points": {}}, "points: give at least one"),
        ({"compute": ["sigmas"]}, "compute: .*did you mean 'sigma'"),
        ({"compute": []}, "compute: is empty"),
    ],
)
def test_errors_name_the_field(change, message):
    with pytest.raises(InputError, match=message):
        evaluate(HAT | {"points": [0]} | change)


def test_matrices_and_intervals():
    fields = Fields({"m": [[1, 2], [3]], "i": [2, "1/2"]}, ["m", "i"], "network.")
    with pytest.raises(InputError, match=r"network\.m: row 2 has length 1"):
        fields.matrix("m")
    with pytest.raises(InputError, match=r"network\.i: the interval is reversed"):
        fields.interval("i")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.toml", b"kind = kernel", "invalid TOML.*line 1.*near 'kind = kernel'"),
        ("p.toml", HAT_TOML.encode("utf-16"), "not UTF-8"),
        ("p.toml", b"a = " + b"9" * 5000, "put it in quotes"),
        ("p.toml", b"a = " + b"[" * 20000, "nesting"),
        ("p.toml", HAT_TOML.replace("0.1", "1e999999999").encode(), "points: entry 1: .*limit"),
        ("p.toml", HAT_TOML.replace("0.1", "1e" + "9" * 30).encode(), "exponent"),
        ("p.json", b"[" * 200000, "nesting"),
        ("p.json", b'{"kind": "risk", "kind": "kernel"}', "appears twice"),
        ("p.json", b"[1]", "table of fields"),
        ("p.json", b" ", "the file is empty"),
        ("p.yaml", b"", "must end in .toml or .json"),
    ],
    ids=range(11),
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path / name)


def test_limits(tmp_path):
    with (tmp_path / "large.toml").open("wb") as file:
        file.truncate(files.MAX_PROBLEM_BYTES + 1)
    with pytest.raises(LimitError, match="64 MiB"):
        evaluate(tmp_path / "large.toml")
    with pytest.raises(LimitError, match="digits"):
        evaluate(HAT | {"points": [0]}, digits=10**9)


def test_exact_insists():
    problem = {"kind": "kernel", "kernel": "logistic", "points": [1]}
    assert evaluate(problem, exact=True).results["phi"][0].grade == "exact"
    with pytest.raises(Unsupported, match="no exact form"):
        evaluate(problem | {"kernel": "fejer", "compute": "sigma"}, exact=True)


def test_a_grid_without_a_type_is_exact():
    assert phi(HAT | {"points": {"linspace": [0, 1, 4]}}) == [1, Fraction(2, 3), Fraction(1, 3), 0]


def test_a_grid_is_rounded_once():
    # Through float64 the middle point would land on a tie, and go down to 1/2.
    middle = Fraction(1, 2) + Fraction(1, 2**25) + Fraction(1, 2**70)
    points = {"linspace": [0, 2 * middle, 3], "dtype": "float32"}
    assert 1 - phi(HAT | {"points": points})[1] == Fraction(1, 2) + Fraction(1, 2**24)


def test_points_from_a_file_beside_the_problem(tmp_path):
    (tmp_path / "x.csv").write_text("My points\n\nPoints;weight\n0,1;3\n0,25;4\n")
    (tmp_path / "p.json").write_text(json.dumps(HAT | {"points": {"file": "x.csv"}}))
    assert phi(tmp_path / "p.json") == [Fraction(9, 10), Fraction(3, 4)]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def pieces():
        yield b"new"
        raise KeyboardInterrupt

    (tmp_path / "t.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        files.write_file(tmp_path / "t.json", pieces())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.json", "old")]
