"""Suprema and norms of formulas."""

import pickle
import random

import mpmath
import pytest
from flint import fmpq

from exactsig.calculus import Function, integrate
from exactsig.calculus.extrema import FunctionCurve, infimum, lp_norm, sup_norm, supremum
from exactsig.errors import InputError, Unsupported
from exactsig.formulas import number
from exactsig.numbers import Grade


@pytest.mark.parametrize(
    ("find", "f", "interval", "value", "places"),
    [
        (supremum, "x**2 - 3*Heaviside(x - 3/2)", (0, 2), "9/4", ["3/2"]),
        (supremum, "floor(x)", (0, 2), "2", ["2"]),
        (infimum, "sign(x)", (0, 1), "0", ["0"]),
        (sup_norm, "4*x**3 - 3*x", (-1, 1), "1", ["-1", "-1/2", "1/2", "1"]),
        (supremum, "x - x**3", (0, 1), "2/sqrt(27)", ["1/sqrt(3)"]),
        (supremum, "min(x, 1, 3 - x)", (0, 3), "1", ["1", "2"]),
        (sup_norm, "0", (0, 1), "0", ["0", "1"]),
    ],
)
def test_piecewise_polynomials_are_exact(find, f, interval, value, places):
    found = find(f, *interval, exact=True)
    assert found.grade is Grade.EXACT
    assert found == number(value)
    assert found.locations() == [number(place) for place in places]


@pytest.mark.parametrize(
    ("find", "f", "interval", "value", "place"),
    [
        (supremum, "x*exp(-x)", (0, 50), "1/E", "1"),
        (supremum, "exp(x)", (0, "pi"), "exp(pi)", "pi"),
        (supremum, "exp(-400*(x - 37)**2)/3", (-200, 300), "1/3", "37"),
        (sup_norm, "exp(-x)", (750, 760), "exp(-750)", "750"),
        (supremum, "pi - sqrt(x)", (0, 1), "pi", "0"),
        (supremum, "sqrt(x) - 3000000*x", (0, 1), "1/12000000", "1/36e12"),
        (infimum, "x*log(x)", (0, 1), "-1/E", "1/E"),
        (supremum, "pi + x*log(x)", (0, "1/2"), "pi", "0"),
        (supremum, "pi*sin(x)/x", (-1, 2), "pi", "0"),
        (supremum, "pi - x + x**1.5", (0, "1/2"), "pi", "0"),
        (supremum, "pi - abs(x**2 - 2)**(1/3)", (0, 2), "pi", "sqrt(2)"),
        (supremum, "exp(x)*Heaviside(cos(x))", (0, 3), "exp(pi/2)", "pi/2"),
    ],
)
def test_other_formulas_are_certified(find, f, interval, value, place):
    found = find(f, *interval)
    assert found.digits(60) == number(value).digits(60)
    assert [x.digits(25) for x in found.locations()] == [number(place).digits(25)]


def test_a_repeated_maximum_lists_every_place():
    found = sup_norm("sin(x)/3", 0, 40)
    assert [x.digits(20) for x in found.locations()] == [
        number(f"pi*{k}/2").digits(20) for k in range(1, 26, 2)
    ]


def test_a_near_tie_is_broken():
    assert supremum("sin(x) + x/10**25", 0, 20).location.digits(10) == number("9*pi/2").digits(10)


def test_flat_tops_and_hidden_zeros():
    assert supremum("pi + cos(x) - 1 + x**2/2 - x**4/12", -1, 1).digits(50) == number("pi").digits(50)
    lower, upper = sup_norm("sin(x)**2 + cos(x)**2 - 1", 0, 1).bounds(30)
    assert lower == 0 and upper < fmpq(1, 10**60)


@pytest.mark.parametrize("seed", range(20))
def test_random_sums_match_a_polished_grid(seed):
    rng = random.Random(seed)
    a, b, c, d = (rng.randint(1, 9) for _ in range(4))

    def f(x):
        return mpmath.sin(a * x) + mpmath.cos(b * x * x) * c / 5 - abs(x - mpmath.mpf(d) / 5) / 3

    found = supremum(f"sin({a}*x) + cos({b}*x**2)*{c}/5 - abs(x - {d}/5)/3", 0, 2)
    with mpmath.workdps(40):
        assert abs(f(found.location.to_mpmath(25)) - found.to_mpmath(30)) < 1e-23
        assert max(f(mpmath.mpf(j) / 200) for j in range(401)) <= found.to_mpmath(35) + 1e-30


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize(
    "f",
    [
        "sqrt(x) - 1/2",
        "sqrt(abs(x - 1/3)) - 1/2",
        "sin(7*x)",
        "sin(x)/x - 0.9",
        "(x - 1/3)**2*exp(x)",
        "x**3 - abs(x - 1/2)",
    ],
)
def test_norms_match_integrals(f, p):
    found = lp_norm(FunctionCurve(Function(f, 0, 1)), p)
    assert (found**p).digits(25) == integrate(f"abs({f})**{p}", 0, 1).digits(25)
    assert (found.grade is Grade.EXACT) == f.startswith("x**3")


def test_a_callable_is_estimated():
    found = supremum(lambda x: x * mpmath.exp(-x), 0, 3)
    assert (found.grade, found.digits(20)) == (Grade.ESTIMATED, number("1/E").digits(20))


def test_it_pickles_with_its_place():
    copy = pickle.loads(pickle.dumps(supremum("x*exp(-3*x)", 0, 3)))
    assert (copy.digits(40), copy.location.digits(5)) == (number("1/(3*E)").digits(40), "0.33333")


def test_refusals():
    with pytest.raises(InputError, match="unbounded"):
        sup_norm("1/x", 0, 1)
    with pytest.raises(InputError, match="positive length"):
        sup_norm("x", 1, 1)
    with pytest.raises(Unsupported, match="no exact form"):
        sup_norm("sin(x)", 0, 2, exact=True)


def test_the_flank_of_a_peak_is_not_listed():
    (place,) = supremum("(1 - cos(x))/x**2", -1, 2).locations()
    lower, upper = place.bounds(20)
    assert -fmpq(1, 10**20) < lower <= 0 <= upper < fmpq(1, 10**20)


def test_a_place_has_any_number_of_digits():
    assert supremum("-x*log(x)", 0, 1).location.digits(100) == number("exp(-1)").digits(100)
