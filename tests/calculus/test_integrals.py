import math
import pickle
import random
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import acb, arb, arb_poly, fmpq

from exactsig.calculus import Function, growth_bound, integrate
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import enclose, formula, number
from exactsig.numbers import Grade, Value, precision


@pytest.mark.parametrize(
    ("integrand", "left", "right", "expected"),
    [
        ("max(1 - abs(x - 7), 0)", 0, 5000, "1"),
        ("abs(x)", -1, 2, "5/2"),
        ("abs(x**2 - 2)", 0, 2, "(8*sqrt(2) - 4)/3"),
        ("floor(x**2)", 0, 2, "5 - sqrt(2) - sqrt(3)"),
        ("(-1)**floor(x)", 0, 5, "1"),
        ("x**2", 0, "pi", "pi**3/3"),
        ("abs(x - sqrt(2))", 0, 2, "4 - 2*sqrt(2)"),
        ("Heaviside(x**3 - 2)", 0, 2, "2 - 2**(1/3)"),
        ("sign(sin(x))", 0, 4, "2*pi - 4"),
        ("max(sin(x), 1)", 0, 3, "3"),
        ("floor(exp(x))", 0, "log(4.5)", "4*log(4.5) - log(24)"),
        ("x", 1, 1, "0"),
    ],
)
def test_piecewise_polynomials_are_exact(integrand, left, right, expected):
    value = integrate(integrand, left, right)
    assert value.grade is Grade.EXACT
    assert value.digits(100) == number(expected).digits(100) == number(value.to_sympy()).digits(100)


@pytest.mark.parametrize(
    ("integrand", "left", "right", "expected"),
    [
        ("abs(cos(3*x))", -2, 1, "(6 + sin(6) - sin(3))/3"),
        ("exp(-400*(x - 37)**2)", -200, 300, "sqrt(pi)/20"),
        ("exp(-x)/(1 + exp(-x))**2", -760, -750, "1/(1 + exp(750)) - 1/(1 + exp(760))"),
        ("sqrt(x)", 1, 4, "14/3"),
        ("x**(1/3)", 0, 1, "3/4"),
        ("x**-0.999", 0, 1, "1000"),
        ("x**pi", 0, 1, "1/(1 + pi)"),
        ("log(x)**3/sqrt(x)", 0, 1, "-96"),
        ("x*log(x)*log(1 - x)", 0, 1, "1 - pi**2/12"),
        ("1/sqrt(1 - x**2)", -1, 1, "pi"),
        ("sqrt(2 - x**2)", 0, "sqrt(2)", "pi/2"),
        ("log(sin(x))", 0, "pi", "-pi*log(2)"),
        ("sqrt(tan(x))", 0, "pi/2", "pi/sqrt(2)"),
        ("1/sqrt(abs(x - 1/3))", 0, 1, "2*sqrt(1/3) + 2*sqrt(2/3)"),
        ("exp(x)/sqrt(abs(exp(x) - 2))", 0, 1, "2 + 2*sqrt(E - 2)"),
        ("x**2/abs(x**3 - 2)**(1/3)", 0, 2, "(2**(2/3) + 6**(2/3))/2"),
        ("(x*cos(x) - sin(x))/x**2", -1, 2, "sin(2)/2 - sin(1)"),
        ("1/x - 1/(exp(x) - 1)", 0, 1, "-log(1 - 1/E)"),
        ("cos(sqrt(x))", 0, 4, "4*sin(2) + 2*cos(2) - 2"),
        ("atan(1/x)", 0, 1, "pi/4 + log(2)/2"),
        ("sqrt(-log(x))", 0, 1, "sqrt(pi)/2"),
        ("(x - 1)/log(x)", 0, 1, "log(2)"),
        ("x**x*(1 + log(x))", 0, 2, "3"),
        ("exp(-1/x)/x**2", 0, 1, "1/E"),
        ("abs(log(x))", 0, 2, "2*log(2)"),
        ("abs(1 - cos(x))", -1, 7, "8 - sin(7) - sin(1)"),
        ("abs(exp(2*x) - 4*exp(x) + 4)", 0, 1, "E**2/2 - 4*E + 15/2"),
        ("abs(exp(x) - 2)*Heaviside(x - log(2))", 0, 1, "E - 4 + 2*log(2)"),
        ("Heaviside(exp(x) - 2)*Heaviside(4 - exp(2*x)) + exp(x)", 0, 1, "E - 1"),
        ("floor(x*exp(x))*(1 + x)*exp(x)", 0, 1, "2*E - 3"),
        ("Piecewise((sqrt(x), x > 0), (0, True))", -1, 1, "2/3"),
        ("1/(x + 1e-50)", 0, 1, "log(1 + 1e50)"),
        ("sin(1000*x)", 0, 3, "(1 - cos(3000))/1000"),
        ("sin(x)", -1, "1 + 1e-100", "cos(1) - cos(1 + 1e-100)"),
        ("x**100000", 0, 1, "1/100001"),
    ],
)
def test_certified_digits(integrand, left, right, expected):
    value, truth = integrate(integrand, left, right), number(expected)
    assert value.grade is Grade.CERTIFIED
    assert value.digits(40) == truth.digits(40)
    lower, upper = value.bounds(40)
    assert lower <= truth <= upper


def test_the_three_spikes():
    spikes = "sech(10*(x-0.2))**2 + sech(100*(x-0.4))**4 + sech(1000*(x-0.6))**6"
    assert integrate(spikes, 0, 1).digits(33) == "0.210802735500549277375643255705729"


def test_a_thousand_digits_at_a_singularity():
    assert integrate("sqrt(1 - x**2)", 0, 1).digits(1000) == number("pi/4").digits(1000)


def test_an_integral_that_vanishes_is_a_tight_enclosure():
    lower, upper = integrate("sin(x)", -1, 1).bounds(30)
    assert -fmpq(1, 10**500) < lower <= 0 <= upper < fmpq(1, 10**500)


@pytest.mark.parametrize(
    ("integrand", "left", "right", "error", "message"),
    [
        ("1/x", -1, 1, InputError, "diverges at x = 0"),
        ("1/(3*x - 1)**2", 0, 1, InputError, "diverges at x = 1/3"),
        ("tan(x)", 0, 2, InputError, "diverges at x = 1.570796"),
        ("1/(cos(x) - x)", 0, 1, InputError, "diverges at x = 0.739085"),
        ("1/(x*log(x))", 0, "1/2", InputError, "diverges at x = 0"),
        ("exp(1/x)", 0, 1, InputError, "diverges at x = 0"),
        ("sqrt(x)", -1, 1, InputError, "not real between x = -1 and x = 0"),
        ("log(cos(x))", 0, 2, InputError, "not real between x = 1.570796"),
        ("sqrt((x - 1/2)**2 - 1e-60)", 0, 1, InputError, "not real"),
        ("Piecewise((1, x < 1/2))", 0, 1, InputError, "undefined between x = 1/2 and x = 1"),
        ("x", 1, 0, InputError, "reversed"),
        ("x", 0, "oo", InputError, "finite"),
        ("floor(1/x)", 0, 1, LimitError, "pieces"),
        ("sin(1/x)", 0, 1, Undecided, "oscillates"),
    ],
)
def test_errors_say_where(integrand, left, right, error, message):
    with pytest.raises(error, match=message):
        integrate(integrand, left, right)


def test_callables_are_estimated():
    third = Fraction(1, 3)
    assert integrate(mpmath.sin, 0, 1).grade is Grade.ESTIMATED
    assert integrate(mpmath.sin, 0, 1).digits(60) == number("1 - cos(1)").digits(60)
    assert integrate(lambda x: abs(3 * x - 1), 0, third * 2).digits(20) == Value(third).digits(20)
    assert integrate(mpmath.log, 0, 1).digits(15) == "-1.00000000000000"


def test_a_callable_in_floats_shows_no_more_than_float_digits():
    shown = integrate(lambda x: x * math.cos(x), 0, 1).digits(30)
    assert 12 < len(shown) < 20
    assert float(shown) == pytest.approx(math.sin(1) + math.cos(1) - 1, abs=1e-11)


def test_an_interrupt_inside_a_callable_is_not_swallowed():
    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        integrate(interrupted, 0, 1).digits(10)


def test_a_pickled_integral_refines():
    value = pickle.loads(pickle.dumps(integrate("sqrt(abs(exp(x) - 2))*exp(x)", 0, 1).refine(10)))
    assert value.digits(50) == number("2*(1 + (E - 2)**1.5)/3").digits(50)


def test_kinked_integrands_agree_with_arbs_quadrature():
    generator = random.Random(3)
    for _ in range(15):
        a, b, c = (generator.randint(1, 9) for _ in range(3))
        value = integrate(f"abs(sin({a}*x) - x/{b})/(1 + {c}*x**2)", -1, 2)
        with precision(100):

            def integrand(x, analytic, a=a, b=b, c=c):
                return ((a * x).sin() - x / b).real_abs(analytic) / (1 + c * x * x)

            assert abs(value.refine(30).ball() - acb.integral(integrand, -1, 2).real) < 1e-25


def test_values_and_limits_at_special_points():
    f = Function("sin(x)/x + Heaviside(x - 1) + atan(1/(x + 1))", -2, 2)
    assert f(0) == number("1 + pi/4")
    assert f(1) - f.limit(1, -1) == f.limit(1, 1) - f(1) == Fraction(1, 2)
    assert Function("x**x", 0, 1)(0).digits(20) == "1.0000000000000000000"
    with pytest.raises(InputError, match="jumps"):
        f(-1)
    with pytest.raises(InputError, match="unbounded"):
        Function("log(x)", 0, 1)(0)


def test_zeros_include_multiple_ones():
    zeros = Function("(1 - cos(x))*(x**2 - 2)", -1, 7).zeros()
    assert [zero.to_sympy() for zero in zeros] == [0, sympy.sqrt(2), 2 * sympy.pi]


def test_a_model_integrates_against_weights_between_any_limits():
    f = Function("log(abs(x - 1/3))", 0, 1)
    with precision(120):
        weighted = f.model().integral(Value("1/3"), arb(0.375), arb_poly([0, 1]), arb(1) / 3)
        assert abs(weighted - number("(log(1/24)/2 - 1/4)/24**2").ball()) < 1e-33
        assert f.model().absolute_integral() >= -f.integral().ball()
        assert f.restricted("1/2", 1).derivative().model().integral().overlaps(arb(4).log())


@pytest.mark.parametrize(
    "text", ["x**3*sin(x)", "exp(x/2)/(1 + x**2)", "abs(x)*sech(x)", "exp(-x**2)", "floor(x)"]
)
@pytest.mark.parametrize("side", [-1, 1])
def test_growth_bounds_hold(text, side):
    scale, power, rate = growth_bound(formula(text), 4, side)
    assert power <= 3 and rate <= fmpq(1, 2) and scale < 10
    with precision(100):
        for y in map(arb, [4, 4.7, 11, 100.5, 10**4 + 0.25]):
            assert not abs(enclose(formula(text), {"x": side * y})) > scale * y**power * (rate * y).exp()
