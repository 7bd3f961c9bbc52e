import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import fmpq

from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import number
from exactsig.geometry import integrate

UNIT = [[0, 1], [0, 1]]
CUBE = [[0, 1]] * 3
TRIANGLE = {"vertices": [[0, 0], [1, 0], [0, 1]]}
CROSS = ["abs(x1) + abs(x2) + abs(x3) + abs(x4) <= 2", *(f"abs(x{i}) <= 1" for i in (1, 2, 3, 4))]
HEPTAGON = "1.220,-0.827 -1.490,-4.503 -3.766,-1.622 -4.240,-0.091 -3.160,4 -0.981,4.447 0.132,4.027"


def hypersimplex(n, k):
    names = [f"x{i}" for i in range(1, n)]
    return {"inequalities": [f"{k - 1} <= {'+'.join(names)} <= {k}", *(f"0 <= {x} <= 1" for x in names)]}


@pytest.mark.parametrize(
    ("integrand", "domain", "value"),
    [
        ("Heaviside(x1 - 2*x2)**2", UNIT, "1/4"),
        ("x1**2*x2 + 1", {"vertices": [[1, 2], [0, 0], [3, 0]]}, "33/5"),
        ("x1*x2 + x3**2", {"vertices": [[0, 3, 0], [0, 0, 0], [0, 0, 1], [2, 0, 0]]}, "2/5"),
        ("x1 + x2 + 1", {"vertices": [[0, 0], [1, 2], [3, 6]]}, "0"),
        # The LattE manual, and LattE's tests.
        ("x1**2*x2**2*x3**4*x4**8 - 3*x2**2/8", {"inequalities": CROSS}, "-110535307/170059500"),
        (1, hypersimplex(5, 2), "11/24"),
        (1, hypersimplex(6, 3), "11/20"),
        (1, hypersimplex(7, 3), "151/360"),
        # Chin, Lasserre and Sukumar, as in SymPy's tests.
        (
            "x1**2 + x1*x2 + x2**2",
            {"polygon": [point.split(",") for point in HEPTAGON.split()]},
            "2031627344735367/8000000000000",
        ),
        ("max(x1, x2, x3)", CUBE, "3/4"),
        ("abs(x1**2 - x2**2)", UNIT, "1/3"),
        ("abs(x1*x2 - 1/2)**2", UNIT, "1/9"),
        ("abs(1 - x1**2 - x2**2)", TRIANGLE, "1/3"),
        ("floor(3*x1 + x2)", UNIT, "3/2"),
        ("Heaviside(x1 - x1) + sign((x1 - x2)**2)", UNIT, "3/2"),
        ("Piecewise((x1, x1 < x2), (0, True))", UNIT, "1/6"),
        ("+".join(f"abs(x{i} - 1/2)" for i in range(1, 21)), [[0, 1]] * 20, "5"),
    ],
)
def test_rational_values(integrand, domain, value):
    assert integrate(integrand, domain, exact=True).to_fraction() == Fraction(value)


def test_closed_forms():
    assert integrate("pi*relu(x1 - x2) + sqrt(2)", UNIT, exact=True) == number("pi/6 + sqrt(2)")
    assert integrate("abs(x1 - x2)", [[0, "pi/2"]] * 2, exact=True) == number("pi**3/24")
    assert integrate("x2**2", {"center": [0, 1], "radius": 1}, "r", exact=True) == number("13*pi/15")


def test_sympy_input():
    x1, x2 = sympy.symbols("x1 x2")
    assert integrate(abs(x1 - x2), {"inequalities": [x1 >= 0, x2 >= 0, x1 + x2 <= 1]}) == number("1/6")


def test_a_kink_with_irrational_slope_in_space():
    assert integrate("x3*relu(x1 - pi*x2)", CUBE).digits(60) == number("1/(12*pi)").digits(60)


def test_a_switch_that_vanishes_on_an_open_set_is_not_taken_for_positive():
    assert integrate("sign(sqrt(x1**2) - x1)", [[-1, 1], [0, 1]]).digits(5) == "1.0000"


def test_example_3_4_of_djk():
    discs = {"union": [{"center": center, "radius": 1} for center in ([0, 1], [1, -1], [-1, -1])]}
    assert integrate(1, discs, "r", exact=True) == number("2*pi")
    assert integrate("(Heaviside(x2) - Heaviside(3*x2))**2", discs, "r", exact=True) == 0
    # A ramp of width 1/4 in place of the step, against polar coordinates about (0, 1).
    value = integrate("(Heaviside(x2) - relu(4*x2) + relu(4*x2 - 1))**2", discs, "r")
    with mpmath.workdps(30):

        def ray(angle):
            primitive = [16 * mpmath.cos(angle) ** 2 / 5, -6 * mpmath.cos(angle), 3, 0, 0, 0]
            return mpmath.polyval(primitive, 1) - mpmath.polyval(primitive, 3 / (4 * mpmath.cos(angle)))

        assert abs(value.to_mpmath(30) / (2 * mpmath.quad(ray, [0, mpmath.acos(0.75)])) - 1) < 1e-25


@pytest.mark.parametrize(
    ("integrand", "domain", "value", "digits"),
    [
        ("abs(x1*x2*x3 - 1/2)", CUBE, "1/16 + 3*log(2)/8 + log(2)**2/8", 3),
        ("relu(x1)", {"center": [0, 0, 0], "radius": 1}, "pi/4", 2),
        ("cos(x1 + x2)", {"gaussian": 2, "covariance": [[1, 0.5], [0.5, 2]]}, "exp(-2)", 12),
        ("exp(x1*(x2 - x2**2) + x3 + x4 + x5 - x1*x2*(1 - x2))", [[0, 1]] * 5, "(E - 1)**3", 9),
    ],
)
def test_unsupported_integrals_can_be_estimated(integrand, domain, value, digits):
    with pytest.raises(Unsupported, match="estimate"):
        integrate(integrand, domain)
    estimate = integrate(integrand, domain, estimate=True)
    assert estimate.grade == "estimated"
    low, high = estimate.bounds(digits + 2)
    assert low < number(value) < high < low * (1 + fmpq(1, 10**digits))


def test_a_callable_is_estimated():
    value = integrate(lambda x, y: mpmath.exp(x + y), TRIANGLE)
    assert (value.grade, value.digits(20)) == ("estimated", "1.0000000000000000000")


def test_asking_for_an_estimate_does_not_lower_a_grade():
    assert integrate("exp(x1*x2)", UNIT, estimate=True).grade == "certified"


def test_exact_fails_clearly():
    with pytest.raises(Unsupported, match="no exact form"):
        integrate("exp(x1*x2)", UNIT, exact=True)


@pytest.mark.parametrize(
    ("integrand", "error", "message"),
    [
        ("1/(x1 + x2)**2", InputError, "diverges at x1 = 0, x2 = 0"),
        ("1/(x1 - x2)", InputError, "diverges"),
        ("sqrt(x1 - x2)", InputError, "not real"),
        ("sqrt(x1*x2 - 1/2)", InputError, "not real"),
        ("log(x1**2 + x2**2 - 1/4)", InputError, "not real"),
        ("sqrt((x1 - 1/3)**2 + (x2 - 1/3)**2 - 1e-60)", InputError, "not real at x1 = 0.333333"),
        ("exp(-300*x1)*sqrt(0.95 - x1*x2)", InputError, "not real"),
        ("Heaviside(sqrt(x1 - 1/2))", InputError, "not real"),
        ("Piecewise((1, Eq(sin(x1)**2 + cos(x1)**2, 1)), (0, True))", Undecided, "limit on work"),
        ("sin(1e6*x1*x2)", Undecided, "limit on work"),
        ("Piecewise((1, x1 < x2))", InputError, "undefined"),
        ("1/(x1**2 + x2**2 - 1/2)", Undecided, "could not be bounded"),
        ("floor(1e9*x1)", InputError, "more than"),
    ],
)
def test_bad_integrands(integrand, error, message):
    with pytest.raises(error, match=message):
        integrate(integrand, UNIT).digits(10)


@pytest.mark.parametrize(
    ("integrand", "domain", "value"),
    [
        ("Piecewise((1, Eq(sqrt(x1**2), x1)), (0, True))", [[-1, 1], [-1, 1]], "2"),
        ("1", {"union": [{"inequalities": ["0 <= x1 <= 1", "0 <= x2 <= x1**2", "x2 <= 1"]}, UNIT]}, "1"),
        ("1", {"union": [{"inequalities": ["0 <= x <= 2", "x**2 <= 2"]}, [1, 3]]}, "3"),
        ("1", {"inequalities": ["-1 <= x1 <= 1", "0 <= x2 <= 1", "relu(x1) > 0"]}, "1"),
        ("1", {"inequalities": ["(x1 - 9)**2 + x2**2 < 1"]}, "pi"),
        ("1", {"inequalities": ["x1 >= 0", "x2 >= 0", "x1 + sqrt(2)*x2 <= 1"]}, "sqrt(2)/4"),
        ("sqrt(x1)", {"inequalities": ["x2**2 <= x1 <= 1"]}, "1"),
        ("sqrt(2 - (x1 - pi)**2 - x2**2)", {"center": ["pi", 0], "radius": "sqrt(2)"}, "2*pi*sqrt(8)/3"),
        ("sqrt(sin(x1)*sin(x2))*(x1 + cos(x1)**2 - x2 - cos(x2)**2) + 1", [[0, "pi"]] * 2, "pi**2"),
        ("abs(x1 + x2 - x30)", [[0, 1]] * 30, "7/12"),
        ("Heaviside(" + "+".join(f"x{i}" for i in range(1, 11)) + " - 5)", [[0, 1]] * 10, "1/2"),
    ],
)
def test_degenerate_sets_and_switches(integrand, domain, value):
    assert integrate(integrand, domain).digits(15) == number(value).digits(15)


def test_too_many_digits_are_refused_before_any_node_is_computed():
    with pytest.raises(Undecided, match="ask for fewer"):
        integrate("exp(x1*x2)", UNIT).digits(20000)


def test_a_value_refines_further_after_pickling():
    value = integrate("abs(x1*x2 - 1/2)", UNIT)
    value.refine(10)
    assert pickle.loads(pickle.dumps(value)).digits(50) == number("1/8 + log(2)/4").digits(50)
