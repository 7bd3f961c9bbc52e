import random

import mpmath
import pytest
import sympy
from flint import acb, arb, arb_series

from exactsig.formulas import derivative, enclose, enclose_analytic, formula, taylor
from exactsig.numbers import FUNCTIONS, precision

SMOOTH = [f"{name}(1/3 + x**2)" for name in FUNCTIONS] + [
    "x**x",
    "sqrt(x)/(1 + x)**3",
    "sinc(x - 1/2)",
    "sinc(90*x)",
]


@pytest.mark.parametrize("text", SMOOTH)
def test_taylor_coefficients_agree_with_mpmath(text):
    function = sympy.lambdify("x", sympy.sympify(text), [{"sinc": mpmath.sinc}, "mpmath"])
    with mpmath.workdps(60), precision(200):
        series = taylor(formula(text), {"x": arb_series([0.5, 1])}, 14)
        for k, expected in enumerate(mpmath.taylor(function, 0.5, 13)):
            assert abs(series[k] - arb(expected)) < 1e-40 * (1 + abs(arb(expected)))
        assert abs(enclose(derivative(formula(text)), {"x": arb(0.5)}) - series[1]) < 1e-50


@pytest.mark.parametrize(
    "text", [*SMOOTH, "abs(x - 1/2)", "max(x, 1 - x) * floor(4*x)", "sqrt(abs(x - 1/2))", "2"]
)
def test_ranges_hold_every_value(text):
    generator, function = random.Random(text), formula(text)
    with precision(100):
        points = [arb(generator.uniform(0.4, 0.6)) for _ in range(30)]
        whole = enclose(function, {"x": arb(0.5, 0.1)})
        assert whole.rad() < 3
        for value in (enclose(function, {"x": point}) for point in points):
            assert value.rad() < 1e-25
            assert whole.overlaps(value)


@pytest.mark.parametrize(
    ("text", "center"),
    [
        ("sqrt(x)", -1),
        ("x**(1/3)", 0),
        ("log(x)", -2),
        ("abs(x)", 3j),
        ("max(x, 0)", 0),
        ("floor(x)", 1),
        ("atan(x)", 2j),
        ("1/x", 0),
        ("tan(x)", 1.57),
        ("tanh(x)", 1.57j),
        ("sech(x)", 1.57j),
        ("sinc(1/x)", 0),
        ("0*log(x)", 0),
    ],
)
def test_cuts_kinks_and_poles_are_never_called_analytic(text, center):
    with precision(64):
        blur = acb(arb(0, 0.1), arb(0, 0.1))
        assert not enclose_analytic(formula(text), {"x": center + blur}).is_finite()
        assert enclose_analytic(formula(text), {"x": 0.5 + blur}).is_finite()


def test_a_series_that_starts_with_exact_zero_does_not_hide_a_singularity():
    with precision(64):
        assert not taylor(formula("x*log(x)"), {"x": arb_series([0, 1])}, 1)[0].is_finite()
