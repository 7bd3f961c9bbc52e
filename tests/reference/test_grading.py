import json

import ml_dtypes
import numpy as np
import pytest

from exactsig.errors import InputError, Undecided
from exactsig.reference import check, write_table

PROBLEM = {
    "kind": "kernel",
    "kernel": "logistic",
    "compute": ["sigma", "phi_derivative"],
    "points": {"linspace": [-4, 4, 33]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables")
    for name in ("t.json", "t.npz", "t.csv"):
        write_table(PROBLEM, path / name)
    for dtype in ("float64", "float32", "float16", "bfloat16"):
        write_table(PROBLEM, path / f"{dtype}.npz", dtype=dtype)
    return path


def right(folder, dtype="float64"):
    with np.load(folder / f"{dtype}.npz") as table:
        return {name: table[name] for name in ("points", "sigma", "phi_derivative")}


@pytest.mark.parametrize("table", ["t.json", "t.npz", "t.csv"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_the_verdict_turns_at_the_tolerance(folder, table, dtype):
    outputs = right(folder, dtype)
    for steps in range(6):
        report = check(folder / table, outputs)
        summary = report.to_json()["quantities"]["sigma"]
        assert (report.passed, summary["max_ulps"], summary["dtype"]) == (steps <= 4, steps, dtype)
        outputs["sigma"][3] = np.nextafter(outputs["sigma"][3], 1)
    assert summary["histogram"]["0"] == 32
    assert summary["histogram"]["5-16"] == 1
    assert summary["worst"][0]["point"] == -3.25
    assert "x = -3.25" in str(report)


def test_outputs_in_every_format(folder, tmp_path):
    outputs = right(folder)
    np.savez(tmp_path / "o.npz", **outputs)
    (tmp_path / "o.json").write_text(json.dumps({name: array.tolist() for name, array in outputs.items()}))
    np.savetxt(
        tmp_path / "o.csv", np.column_stack([*outputs.values()]), delimiter=",", header=",".join(outputs)
    )
    np.save(tmp_path / "o.npy", outputs["sigma"])
    for name in ("o.npz", "o.json", "o.csv"):
        assert check(folder / "t.json", tmp_path / name, ulps=0).passed
    assert check(folder / "t.json", tmp_path / "o.npy", ulps=0, only="sigma").passed
    with pytest.raises(InputError, match="--only"):
        check(folder / "t.json", tmp_path / "o.npy")


def test_bfloat16_survives_numpy_files(folder, tmp_path):
    outputs = {name: array.astype(ml_dtypes.bfloat16) for name, array in right(folder, "bfloat16").items()}
    np.savez(tmp_path / "o.npz", **outputs)
    for source in (outputs, tmp_path / "o.npz"):
        report = check(folder / "t.json", source, ulps=0)
        assert report.passed
        assert report.errors["sigma"].dtype == "bfloat16"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda o: o["sigma"].put(2, np.nan), "1 NaN"),
        (lambda o: o["sigma"].put(2, np.inf), "inf ULPs"),
        (lambda o: o.pop("sigma"), "missing"),
        (lambda o: o.update(sigma=o["sigma"][:-1]), "shape"),
        (lambda o: o.update(sigma=o["sigma"][:, None]), "shape"),
        (lambda o: o.update(sigma=np.float64(0.5)), "shape"),
        (lambda o: o["points"].put(0, -4.001), "other points"),
    ],
)
def test_what_never_passes(folder, spoil, message):
    outputs = right(folder)
    spoil(outputs)
    report = check(folder / "t.npz", outputs, ulps=1e300, atol=1e300)
    assert not report.passed
    assert message in str(report)
    json.dumps(report.to_json(), allow_nan=False)


def test_near_a_zero_the_absolute_error_is_given(folder):
    outputs = right(folder)
    outputs["phi_derivative"][16] = 1e-17
    report = check(folder / "t.json", outputs)
    assert not report.passed
    assert "near a zero" in str(report)
    assert "at most 1e-17" in str(report)
    assert check(folder / "t.json", outputs, atol=1e-16).passed


def test_a_coarse_table_says_so(folder, tmp_path):
    assert "graded as float32" in str(check(folder / "float32.npz", right(folder)))
    write_table(PROBLEM, tmp_path / "short.json", digits=12)
    with pytest.raises(Undecided, match="too few digits"):
        check(tmp_path / "short.json", right(folder))
    assert check(tmp_path / "short.json", right(folder, "float32"), ulps=0).passed


def test_bad_requests(folder, tmp_path):
    np.savez(tmp_path / "o.npz", sigma=np.array([print], dtype=object))
    with pytest.raises(InputError, match="pickles are never loaded"):
        check(folder / "t.npz", tmp_path / "o.npz")
    np.savez(tmp_path / "o.npz", **right(folder))
    with pytest.raises(InputError, match="not a reference table"):
        check(tmp_path / "o.npz", folder / "t.npz")
    with pytest.raises(InputError, match="finite"):
        check(folder / "t.npz", right(folder), ulps=float("nan"))
    with pytest.raises(InputError, match="sigma: expected real numbers"):
        check(folder / "t.npz", {"sigma": np.ones(33, complex)})
