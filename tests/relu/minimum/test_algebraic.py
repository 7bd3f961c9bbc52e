from fractions import Fraction

import pytest
from flint import arb, fmpq

from exactsig.geometry import measure
from exactsig.relu.minimum.algebraic import Zones
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.search import Search

WHOLE = fmpq(0), fmpq(1)


def regression(target, density=1):
    return Regression(target, measure((-1, 1), density))


@pytest.mark.parametrize(
    ("target", "density", "neurons"),
    [("x**3", 1, 2), ("x*abs(x)", "2 + x", 1), ("x**4 + x**3", 1, 2), ("x**2 + sign(x - 1/3)", 1, 3)],
)
def test_elimination_agrees_with_the_isolated_root(target, density, neurons):
    search = Search(regression(target, density), neurons)
    search.run()
    lower, upper = (float(end) for end in search.bounds())
    assert (
        float(search.closed_form().risk) == pytest.approx(lower, rel=1e-13) == pytest.approx(upper, rel=1e-13)
    )


def test_nothing_is_claimed_while_two_critical_values_are_left():
    zones = Zones.of(regression("x**3"))
    assert zones.least([[WHOLE] * 2], arb(0.5, 0.5), 10**5) is None
    assert zones.least([[WHOLE]], arb(0.03, 0.003), 10**5).risk.to_fraction() == Fraction(43, 1400)
    assert zones.least([[WHOLE]], arb(0.03, 0.003), 1) is None


def test_a_resultant_that_would_take_minutes_is_not_begun():
    search = Search(regression("floor(2*x)", "1 - abs(x)"), 4)
    search.run()
    assert search.roots and search.closed_form() is None


@pytest.mark.parametrize("target", ["exp(x)", "pi*x**2 + x**3", "abs(x**2 - 1/2)"])
def test_only_rational_polynomial_data_has_zones(target):
    assert Zones.of(regression(target)) is None
