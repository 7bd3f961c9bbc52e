"""Integrals that take a primitive or one series, against Arb's quadrature and against closed forms."""

import random

import pytest
from flint import acb, arb, fmpq

from exactsig.calculus import Function, integrate
from exactsig.calculus.arches import without_arch
from exactsig.calculus.primitives import by_primitive
from exactsig.calculus.quadrature import series_mean
from exactsig.calculus.singularities import SingularEnd
from exactsig.errors import InputError, Undecided
from exactsig.formulas import enclose_analytic, formula, number
from exactsig.numbers import Value, precision


def by_quadrature(root, left, right):
    return acb.integral(lambda x, _: enclose_analytic(root, {"x": x}), left, right).real


def random_waves(rng, depth):
    if depth == 0:
        name = rng.choice(["exp", "sin", "cos", "sinh", "cosh", "", ""])
        return f"{name}({rng.choice(['1', '-1', '2', 'pi', '1/3'])}*x + {rng.choice(['0', '1', 'sqrt(2)'])})"
    template = rng.choice(["({} + {})", "({} - {})", "({} * {})", "({}**2 - {})"])
    return template.format(random_waves(rng, depth - 1), random_waves(rng, rng.randrange(depth)))


def random_ratio(rng):
    """Its poles are repeated, and may be real or close to the interval [-1, 2]."""
    factors = ["x + 3/2", "x - 21/10", "x**2 + 1/100", "x**2 - x + 1", "x**3 - 10", "x**4 + 1"]
    below = "*".join(f"({factor})**{rng.randint(1, 3)}" for factor in rng.sample(factors, 2))
    return f"(x**{rng.randrange(12)} - {rng.randint(2, 9)}*x)/({below}) + 1/(1 + 1/(x + 4))"


@pytest.mark.parametrize("seed", range(40))
def test_primitives_are_right_and_tight(seed):
    rng = random.Random(seed)
    root = formula(random_ratio(rng) if seed % 2 else random_waves(rng, 2))
    with precision(1024):
        found = by_primitive(root, arb(-1), arb(2))
    with precision(150):
        expected = by_quadrature(root, -1, 2)
        assert found.overlaps(expected)
        assert expected.rad() < 1e-25 * (1 + abs(expected))
        assert found.rad() < 1e-290 * (1 + abs(expected))


@pytest.mark.parametrize("text", ["exp(x**2)", "exp(exp(x))", "sin(x)/(2 + x)", "1/(pi + x)", "sqrt(2 + x)"])
def test_other_formulas_have_no_primitive(text):
    with precision(200):
        assert by_primitive(formula(text), arb(0), arb(1)) is None


@pytest.mark.parametrize(
    ("integrand", "left", "right", "expected"),
    [
        ("x*sin(1e9*x)", 0, 1, "sin(1e9)/1e18 - cos(1e9)/1e9"),
        ("sin(pi*x)*sin(4*atan(1)*x)", 0, 1, "1/2"),
        ("exp(x)*exp(-(1 + 1e-80)*x)", 0, 1, "(1 - exp(-1e-80))*1e80"),
        ("x**9*exp(1e-40*x)", 0, "1e-9", "1e-91 + 1e-139/11 + 1e-188/24"),
        ("1/(x**2 + 1e-60)", -1, 1, "2e30*atan(1e30)"),
        ("(x**3 - 1)/((x - 1)*(x + 1))", 0, 1, "1/2 + log(2)"),
        ("1/x**3", "1e-20", "pi", "5e39 - 1/(2*pi**2)"),
        ("log(x)*(1 + x)", 0, 5, "35*log(5)/2 - 45/4"),
        ("log(3 - x)**3", -4, 3, "7*(log(7)**3 - 3*log(7)**2 + 6*log(7) - 6)"),
        ("exp(-x)/sqrt(x)", 0, 40, "sqrt(pi)*erf(sqrt(40))"),
        ("exp(-900*x)/sqrt(x)", 0, 1, "sqrt(pi)*erf(30)/30"),
        ("x**2*sqrt(4 - x**2) + x + 1", -2, 2, "2*pi + 4"),
        ("1/((3 + x)*sqrt(1 - x**2))", -1, 1, "pi/sqrt(8)"),
        ("(6*(x - 1)*(4 - x))**(3/2)", 1, 4, "6**(3/2)*243*pi/128"),
        ("log(x)/sqrt(x*(1 - x))", 0, 1, "-2*pi*log(2)"),
        ("sqrt(1 - x**2)/(1 + x)", -1, 1, "pi"),
        ("cos(sqrt(x))/sqrt(x)", 0, "pi", "2*sin(sqrt(pi))"),
        ("x**(1e-60 - 1)", 0, 2, "1e60*2**1e-60"),
        ("log(1 - x)*(1 - x)**(1e-200 - 1)*x", 0, 1, "1/(1 + 1e-200)**2 - 1e400"),
        ("(1 + x/1e300)**-1000/3", 0, 1, "1/3"),
        ("1/((x + 1e9000)**30 + x)/3", 0, 1, "exp(-270000*log(10))/3"),
        ("(x + 1e9000)**-1000/3", 0, 1, "exp(-9000000*log(10))/3"),
    ],
)
def test_closed_forms(integrand, left, right, expected):
    assert integrate(integrand, left, right).digits(100) == number(expected).digits(100)


def test_a_root_at_both_ends_is_substituted_away():
    (piece,) = Function("exp(x)/sqrt(1 - x**2)", -1, 1).pieces
    assert without_arch(piece).formula.is_total
    with precision(3400):
        found = integrate(piece.formula, -1, 1).ball()
        assert found.overlaps(arb.pi() * arb(1).bessel_i(0))
        assert found.rel_accuracy_bits() > 3380
    with pytest.raises(InputError, match="diverges at x = -1"):
        integrate("(1 - x**2)**(-3/2)", -1, 1)
    with pytest.raises(Undecided, match=r"too fast near x = 10[01]\."):
        integrate("sqrt((x - 100)*(102 - x))*sin(1e9*x**2)", 100, 102).digits(15)


@pytest.mark.parametrize("layer", ["exp(-1e12*x)", "exp(1e12*(x - 2))"])
def test_a_thin_layer_under_a_root_at_both_ends(layer):
    # pi exp(-z) I_0(z), by its asymptotic series.
    expected = number("sqrt(pi/2e12)*(1 + 1/8e12 + 9/128e24)")
    assert integrate(f"{layer}/sqrt(x*(2 - x))", 0, 2).digits(30) == expected.digits(30)


def test_a_huge_power_of_a_root_at_both_ends_is_left_alone():
    (piece,) = Function("(4 - 4*x**2)**(1e7 + 1/2)", -1, 1).pieces
    assert without_arch(piece) is piece


def test_one_series_crosses_a_piece():
    with precision(2000):
        found = SingularEnd(formula("log(x)*cos(x)"), Value(0), 1).integral_across(arb(7))
        assert found.overlaps(arb(7).log() * arb(7).sin() - arb(7).si())
        assert found.rel_accuracy_bits() > 1950
        assert SingularEnd(formula("log(x)/(1 + x)"), Value(0), 1).integral_across(arb(7)) is None


def test_a_series_gives_the_mean_on_part_of_its_span():
    with precision(2000):
        left, right = arb(fmpq(1, 3)), arb(1)
        found = series_mean(formula("exp(-x**2)"), left, right, arb(0.5, 0.5), arb(2) ** -1700)
        assert found.overlaps((right.erf() - left.erf()) * arb.pi().sqrt() / 2 / (right - left))
        assert found.rad() < arb(2) ** -1699
