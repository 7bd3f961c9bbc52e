import mpmath
import numpy as np
import pytest

from exactsig.reference import evaluate, verify, write_table

KERNELS = ["bspline(3)", "fejer", "logistic", "tanh", "gompertz(2, 3)", "spline_scaling(1)"]


def test_the_logistic_derivative_where_floats_cancel():
    problem = {"kind": "kernel", "kernel": "logistic", "points": [37.42994775023705]}
    assert evaluate(problem).results["phi"][0].digits(16) == "5.551115123125775e-17"


def test_every_quantity_against_mpmath():
    def sigma(t):
        return mpmath.exp(-2 * mpmath.exp(-3 * t))

    functions = {
        "sigma": sigma,
        "phi": lambda t: 6 * mpmath.exp(-3 * t) * sigma(t),
        "psi": lambda t: sigma(t + 1) - sigma(t),
    }
    compute = [name + suffix for name in functions for suffix in ("", "_derivative")]
    problem = {"kind": "kernel", "kernel": "gompertz(2, 3)", "points": [0.75], "derivative": 2}
    results = evaluate(problem | {"compute": compute}).results
    with mpmath.workdps(50):
        for name, function in functions.items():
            for quantity, order in ((name, 0), (f"{name}_derivative", 2)):
                assert (
                    abs(results[quantity][0].to_mpmath(30) / mpmath.diff(function, 0.75, order) - 1) < 1e-29
                )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_hard_points_of_every_kernel(tmp_path, kernel, dtype):
    problem = {"kind": "kernel", "kernel": kernel, "compute": ["phi", "sigma"], "points": {"hard": True}}
    write_table(problem, tmp_path / "t.npz", dtype=dtype)
    with np.load(tmp_path / "t.npz") as table:
        assert {0.0, 0.5, -1.5} < set(table["points"].tolist())
        assert np.isfinite(table["phi"]).all()
        assert np.abs(table["phi"][[0, -1]]).max() < 1e-37
        assert table["sigma"][-1] == 1


def test_hard_points_hold_the_floats_beside_each_knot(tmp_path):
    problem = {"kind": "kernel", "kernel": "bspline(4)", "points": {"hard": True, "dtype": "float32"}}
    write_table(problem, tmp_path / "t.npz")
    knots = np.float32([-2, -1, 0, 1, 2])
    with np.load(tmp_path / "t.npz") as table:
        assert np.isin([knots, np.nextafter(knots, 9), np.nextafter(knots, -9)], table["points"]).all()
    assert verify(tmp_path / "t.npz") == []
