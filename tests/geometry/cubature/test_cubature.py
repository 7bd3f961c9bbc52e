import random
import re

import mpmath
import pytest
from flint import arb

from exactsig.errors import Undecided
from exactsig.formulas import number
from exactsig.geometry import integrate
from exactsig.numbers import precision

UNIT = [[0, 1], [0, 1]]
SQUARE = [[-1, 1], [-1, 1]]
DISC = {"center": [0, 0], "radius": 1}
TRIANGLE = {"vertices": [[0, 0], [1, 0], [0, 1]]}
TETRAHEDRON = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}
slow = pytest.mark.slow

CASES = [
    # Smooth.
    ("exp(x1 + 2*x2)", TRIANGLE, "(E - 1)**2/2"),
    ("exp(-x1**2 - x2**2)", DISC, "pi*(1 - 1/E)"),
    ("cos(40*x1 + x2)", UNIT, "(cos(40) + cos(1) - cos(41) - 1)/40"),
    ("exp(-400*((x1 - 37)**2 + (x2 - 5)**2))", [[-200, 300]] * 2, "pi/400"),
    ("exp(x1 + x2)", [[-760, -750], [0, 1]], "(exp(-750) - exp(-760))*(E - 1)"),
    ("exp(x1 + x2 + x3)", TETRAHEDRON, "E/2 - 1"),
    ("1/(1 + x1 + x2 + x3)**3", TETRAHEDRON, "log(2)/2 - 5/16"),
    ("exp(x1)*Heaviside(x2 + x3 - 1/2)", [[0, 1]] * 3, "7*(E - 1)/8"),
    ("exp(x1)", {"center": [0, 0, 0], "radius": 1}, "4*pi/E"),
    ("sin(x1)*exp(x2)*x4", [[0, 1]] * 6, "(1 - cos(1))*(E - 1)/2"),
    # Singular at a point or along a line.
    ("sqrt(x1**2 + x2**2)", SQUARE, "4*(sqrt(2) + log(1 + sqrt(2)))/3"),
    ("1/sqrt((x1 - 1/2)**2 + (x2 - 1/2)**2)", UNIT, "4*log(1 + sqrt(2))"),
    ("1/(1 - x1*x2)", UNIT, "pi**2/6"),
    ("log(x1 + x2)", UNIT, "2*log(2) - 3/2"),
    ("log(abs(x1 - x2))", UNIT, "-3/2"),
    ("abs(x1 - x2)**1.37", UNIT, "2/(2.37*3.37)"),
    ("x1**(-0.9)*x2**pi", UNIT, "10/(pi + 1)"),
    ("1/sqrt(x1*x2*(1 - x1 - x2))", TRIANGLE, "2*pi"),
    ("sqrt(1 - x1**2 - x2**2)", DISC, "2*pi/3"),
    ("sqrt(x1 + x2 + x3)", TETRAHEDRON, "1/7"),
    ("sin(x1 + x2)/(x1 + x2)", TRIANGLE, "1 - cos(1)"),
    ("(1 - cos(x1 + x2))/(x1 + x2)", TRIANGLE, "1 - sin(1)"),
    ("atan(x2/x1)", UNIT, "pi/4"),
    ("atan(x2/x1)**2", DISC, "pi**3/12"),
    ("atan(1/x1)*x2", UNIT, "pi/8 + log(2)/4"),
    ("exp(-1/(x1 + x2))*(1/(x1 + x2) + 2)", TRIANGLE, "1/E"),
    pytest.param("x1**x2", UNIT, "log(2)", marks=slow),
    # Discs cut by lines.
    ("Heaviside(x1 - 1/2)", DISC, "pi/3 - sqrt(3)/4"),
    ("Heaviside(1/2 - x1)", DISC, "2*pi/3 + sqrt(3)/4"),
    ("Heaviside(1 - abs(x1) - abs(x2))", DISC, "2"),
    ("relu(x1)*Heaviside(x2)*sqrt(x1**2 + x2**2)", DISC, "1/4"),
    # Curves: across a corner, tangent to the sides, along a side, and crossing.
    ("abs(x1*x2 - 1/2)", UNIT, "1/8 + log(2)/4"),
    ("abs(x2 - x1**2)", UNIT, "11/30"),
    ("Heaviside(1 - x1**2 - x2**2)", SQUARE, "pi"),
    ("abs(exp(x1) - exp(x2))*Heaviside(x1 - x2)", UNIT, "3 - E"),
    ("abs(sin(x1)*sin(x2))", [[0, 4], [0, 4]], "(3 + cos(4))**2"),
    ("Heaviside(x2 - x1**2)*Heaviside(1/2 - x1**2 - x2)", SQUARE, "1/3"),
    ("abs(sqrt(x1) - x2)", UNIT, "1/3"),
    ("abs(x1**2 + x2**2 - 1/2)", DISC, "pi/4"),
    ("floor(2*x1*x2)", UNIT, "(1 - log(2))/2"),
    ("relu(1 + x1**2 - x2)**1.5", [[0, 1], [0, 3]], "(67*sqrt(2) + 15*log(1 + sqrt(2)))/120"),
    pytest.param("sqrt(max(0, 1 - x1**2 - x2**2))", SQUARE, "2*pi/3", marks=slow),
    pytest.param("abs(x1**2 - 2*x2**2)", SQUARE, "4*(1 + sqrt(2)/2)/3", marks=slow),
]


@pytest.mark.parametrize(("integrand", "domain", "value"), CASES)
def test_enclosures_are_right_and_tight(integrand, domain, value):
    found, expected = integrate(integrand, domain), number(value)
    assert found.grade == "certified"
    # At low precision the error bounds are nearly attained, so a wrong one shows.
    for bits in (24, 112):
        with precision(bits):
            ball = found.ball()
        with precision(300):
            assert ball.contains(expected.ball())
        assert ball.rel_accuracy_bits() > bits - 14


def test_a_tiny_region_is_not_missed():
    value = integrate("Heaviside(1e-12 - (x1 - 0.3)**2 - (x2 - 0.6)**2)", UNIT)
    assert value.digits(12) == number("pi*1e-12").digits(12)


def test_a_radial_density_on_an_irrational_disc():
    value = integrate("Heaviside(x2)", {"center": ["pi/4", 0], "radius": "sqrt(2)"}, "r")
    assert value.digits(20) == number("2*sqrt(2)*pi/3").digits(20)


def test_a_switch_that_is_constant_along_a_side():
    assert integrate("Heaviside(sinc(4*x1*x2))", UNIT).digits(20) == number("pi/4*(1 - log(pi/4))").digits(20)


def test_many_digits():
    with mpmath.workdps(320):
        error = integrate("exp(x1*x2)", UNIT).to_mpmath(310) - mpmath.ei(1) + mpmath.euler
        assert abs(error) < mpmath.mpf(10) ** -300


def test_zero_comes_back_as_a_tight_enclosure():
    low, high = integrate("sin(x1*x2)", SQUARE).bounds(30)
    assert low <= 0 <= high
    assert arb(high - low) < 1e-60


def test_the_limit_on_work(monkeypatch):
    monkeypatch.setattr("exactsig.geometry.cubature.adaptive.MAX_WORK", 0)
    with pytest.raises(Undecided, match="limit on work"):
        integrate("sin(1e4*x1*x2)", UNIT).digits(10)


def random_graphs(rng):
    """Three polynomials, of which the later ones touch the first to a high order or run close to it."""
    first = " + ".join(f"({rng.randint(-4, 4)}/4)*x**{k}" for k in range(rng.randint(3, 4)))
    gaps = (
        f"({rng.choice([-1, 1, '1/1000'])})*(x - {rng.randint(-3, 3)}/3)**{rng.randint(1, 5)}"
        f" + {rng.choice([0, 0, '1e-9', '-1e-9', '1/5'])}"
        for _ in range(2)
    )
    return [f"({first})", *(f"({first} + {gap})" for gap in gaps)]


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=slow) for seed in range(4, 40))])
def test_touching_curves_against_one_variable(seed):
    """The area between graphs is an exact integral in x, which shares nothing with the cubature."""
    low, high, other = random_graphs(random.Random(seed))
    area = integrate(f"relu(min({high}, 1) - max({low}, {other}, -1))", [-1, 1])
    walls = f"Heaviside(x2 - {low})*Heaviside(sinh({high}) - sinh(x2))*Heaviside(x2 - {other})"
    with precision(64):
        ball = integrate(re.sub(r"\bx\b", "x1", walls), SQUARE).ball()
    with precision(200):
        assert ball.contains(area.ball())
    assert ball.rad() < 1e-15


def random_case(rng):
    def small():
        return f"({rng.randint(-4, 4)}/{rng.choice([1, 2, 4])})"

    def line():
        return f"({small()}*x1 + {small()}*x2 + {small()})"

    def switch():
        curved = ["x1*x2", "x1**2", "x1**2 + x2**2", "sin(2*x1)", "exp(x1*x2)", "x2**3", f"cos({line()})"]
        return f"({rng.choice(curved)} + {line()})"

    shapes = [
        "abs({0})",
        "Heaviside({0})*{2}",
        "max({0}, {1})",
        "abs({0} - relu({2}))",
        "relu({0})*exp({2})",
        "Piecewise(({0}**2, abs({0}) < 1/2), (abs({0}), True))",
    ]
    domain = rng.choice([UNIT, SQUARE, TRIANGLE, DISC])
    return rng.choice(shapes).format(switch(), switch(), line()), domain


def check_against_a_cut_domain(seed, bits):
    """A cut in a general direction changes every chart, tile and strip."""
    integrand, domain = random_case(random.Random(seed))
    cut = "(17*x1 - 11*x2 - 3)"
    sources = [integrand, f"({integrand})*Heaviside({cut})", f"({integrand})*Heaviside(-{cut})"]
    with precision(bits):
        whole, first, second = (integrate(source, domain).ball() for source in sources)
        assert whole.overlaps(first + second), (integrand, domain)
        assert (whole - first - second).rad() < 2.0 ** (16 - bits) * (1 + abs(whole)), (integrand, domain)


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=slow) for seed in range(8, 100))])
def test_random_curves(seed):
    check_against_a_cut_domain(seed, 48)
