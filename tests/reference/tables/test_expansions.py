import numpy as np
import pytest
from flint import arb, arb_poly

from exactsig.reference import evaluate
from exactsig.reference.floats import FLOAT_TYPES
from exactsig.reference.problem import Piece, Problem
from exactsig.reference.tables.expansions import rounded_by_expansions


@pytest.mark.parametrize(
    "kernel", ["bspline(1)", "bspline(5)", "fejer", "logistic", "tanh", "gompertz(2, 3)"]
)
@pytest.mark.parametrize("quantity", ["phi", "sigma", "psi_derivative"])
def test_expansions_round_as_single_values_do(kernel, quantity):
    random = np.random.default_rng(3)
    points = np.concatenate(
        [random.uniform(-0.3, 0.3, 300), random.uniform(2.45, 2.55, 60), [0, 0.5, -1e-300]]
    )
    assert_rounds_alike({"kind": "kernel", "kernel": kernel}, quantity, points)


@pytest.mark.parametrize(
    ("operator", "kernel", "f", "w", "quantity"),
    [
        ("S", "bspline(4)", "exp(x)*sin(5*x)", 3, "values"),
        ("S", "bspline(1)", "abs(x - 1/3) + x**2", 4, "derivatives"),
        ("G", "bspline(7)", "2 + x**3", "3/2", "derivatives"),
        ("F", "bspline(3)", "sign(x) + x", "1/1000", "values"),
        ("F", "logistic", "1/(1 + x**2)", "7/3", "values"),
        ("S", "fejer", "cos(x)", 2, "values"),
        ("S", "spline_scaling(2)", "x**4", 4, "values"),
    ],
)
def test_an_operator_s_patches_round_as_single_values_do(operator, kernel, f, w, quantity):
    knots = np.arange(-3, 7) / 4
    near = [knots, np.nextafter(knots, 9), np.nextafter(knots, -9)]
    points = np.concatenate([np.random.default_rng(4).uniform(-0.7, 1.6, 250), *near])
    fields = {"operator": operator, "kernel": kernel, "f": f, "w": w, "interval": [-0.5, 1]}
    assert_rounds_alike({"kind": "approximation"} | fields, quantity, points)


def assert_rounds_alike(fields, quantity, points):
    problem = fields | {"compute": quantity, "points": points}
    values = evaluate(problem).results[quantity]
    expansions = Problem(problem).solve()[quantity].expansions
    for dtype in FLOAT_TYPES:
        fast = rounded_by_expansions(expansions, points, dtype)
        proved = ~np.isnan(fast)
        assert proved.mean() > 0.5
        assert np.array_equal(fast[proved], np.array([value.to_float(dtype) for value in values])[proved])


@pytest.mark.parametrize(("dtype", "tie"), [("float64", 2.0**-53), ("float32", 2.0**-24)])
def test_a_rounding_within_the_error_is_left_open(dtype, tie):
    points = np.linspace(0.01, 0.24, 20)

    def rounded(excess, error):
        def constant(_):
            return [Piece(arb(0), arb(1), arb(0), arb_poly([arb(1) + tie + excess]), arb(error))]

        return rounded_by_expansions([constant], points, dtype)

    assert (rounded(tie / 8, tie / 32) == 1 + 2 * tie).all()
    assert np.isnan(rounded(tie / 8, tie / 4)).all()
    assert np.isnan(rounded(2.0**-100, 0)).all()


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_negative_value_is_never_rounded_to_the_positive_zero(dtype):
    def rounded(error):
        def constant(_):
            return [Piece(arb(0), arb(1), arb(0), arb_poly([-1e-60]), arb(error))]

        return rounded_by_expansions([constant], np.array([0.5]), dtype)[0]

    assert repr(float(rounded(1e-70))) == "-0.0"
    assert np.isnan(rounded(1e-55))
