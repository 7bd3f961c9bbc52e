import numpy as np
import pytest
from flint import arb, arb_poly

from exactsig.reference import evaluate
from exactsig.reference.floats import FLOAT_TYPES
from exactsig.reference.problem import Problem
from exactsig.reference.tables.expansions import rounded_by_expansion


@pytest.mark.parametrize(
    "kernel", ["bspline(1)", "bspline(5)", "fejer", "logistic", "tanh", "gompertz(2, 3)"]
)
@pytest.mark.parametrize("quantity", ["phi", "sigma", "psi_derivative"])
def test_expansions_round_as_single_values_do(kernel, quantity):
    random = np.random.default_rng(3)
    points = np.concatenate(
        [random.uniform(-0.3, 0.3, 300), random.uniform(2.45, 2.55, 60), [0, 0.5, -1e-300]]
    )
    problem = {"kind": "kernel", "kernel": kernel, "compute": quantity, "points": points}
    values = evaluate(problem).results[quantity]
    expansion = Problem(problem).solve()[quantity].expansion
    for dtype in FLOAT_TYPES:
        fast = rounded_by_expansion(expansion, points, dtype)
        proved = ~np.isnan(fast)
        assert proved.mean() > 0.5
        assert np.array_equal(fast[proved], np.array([value.to_float(dtype) for value in values])[proved])


@pytest.mark.parametrize(("dtype", "tie"), [("float64", 2.0**-53), ("float32", 2.0**-24)])
def test_a_rounding_within_the_error_is_left_open(dtype, tie):
    points = np.linspace(0.01, 0.24, 20)

    def rounded(excess, error):
        return rounded_by_expansion(lambda *_: (arb_poly([arb(1) + tie + excess]), arb(error)), points, dtype)

    assert (rounded(tie / 8, tie / 32) == 1 + 2 * tie).all()
    assert np.isnan(rounded(tie / 8, tie / 4)).all()
    assert np.isnan(rounded(2.0**-100, 0)).all()
