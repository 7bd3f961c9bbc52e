"""Switches that vanish identically or touch zero, exponentials out of all proportion, and hopeless work."""

import pytest
from flint import fmpq

from exactsig.calculus import Function, growth_bound, integrate
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import formula, number, vanishes_around
from exactsig.numbers import Grade


@pytest.mark.parametrize(
    ("integrand", "left", "right", "expected"),
    [
        # Identically zero switches.
        ("max(sqrt(x**2), x)", -1, 1, "1"),
        ("Heaviside(sqrt(x**2) - x)", -1, 1, "3/2"),
        ("abs(sin(x)**2 + cos(x)**2 - 1) + 1", 0, 1, "1"),
        ("max(sin(2*x), 2*sin(x)*cos(x))", 0, 1, "sin(1)**2"),
        ("max(x*sqrt(x), sqrt(x**3), log(exp(x)) - x)", 0, 1, "2/5"),
        ("floor(cosh(x)**2 - sinh(x)**2)", 0, 1, "1"),
        ("sqrt(sin(pi)/x) + 1", -1, 1, "2"),
        # Zeros that are tangential, shared, or hidden by cancellation.
        ("sqrt(1 - sin(3*x + 1))", "-1/3", "(pi - 1)/3", "(4*sqrt(2) - 4)/3"),
        ("x*sqrt(1 + cos(x**2))", 0, "sqrt(2*pi)", "2*sqrt(2)"),
        ("(2*x + 1)*sqrt(1 + cos(x**2 + x))", 0, 2, "2*sqrt(2)*(2 - sin(3))"),
        ("(exp(2*x) - 4)/(exp(x) - 2)", 0, 1, "E + 1"),
        ("sin(x + 1)/tan(x + 1)", 0, 3, "sin(4) - sin(1)"),
        ("Heaviside(cos(x) - 1 + 1e-100)", -1, 1, "4*atan(sqrt(1e-100/(2 - 1e-100)))"),
        ("exp(-x**2)/sqrt(erf(x) - erf(1))", 1, 2, "sqrt(pi*(erf(2) - erf(1)))"),
        (
            "(cos(x) - x*sin(x))/sqrt(abs(x*cos(x) - cos(1/3)/3))",
            "1/3",
            2,
            "-2*sqrt(cos(1/3)/3 - 2*cos(2))",
        ),
        ("sqrt(1 - x**x)*x**x*(1 + log(x))", 0, "1/2", "-2*(1 - sqrt(1/2))**1.5/3"),
        ("abs(sin(log(x)))", 0, 1, "1/tanh(pi/2)/2"),
        ("(1 - cos(x))/(x - sin(x))", "1e-40", 1, "log((1 - sin(1))/(1e-40 - sin(1e-40)))"),
        ("pi*x**(pi - 2)*exp(x**pi) - (exp(x**pi) - 1)/x**2", 0, 1, "E - 1"),
        ("pi*x**(pi - 2)/(1 + x**pi) - log(1 + x**pi)/x**2", 0, 1, "log(2)"),
        ("x*x**(x - 1) + x**x*log(x)", 0, 2, "3"),
        ("x**(sqrt(2)**2)", -1, 1, "2/3"),
        # Exponentials that dwarf everything else.
        ("1/(exp(1/x) + 1)", -1, 1, "1"),
        ("exp(1/x)/(1 + exp(1/x))", -1, 1, "1"),
        ("1/(x**2*(exp(1/x) - 1))", 0, 1, "-log(1 - 1/E)"),
        ("sech(1/x)/x**2", 0, 1, "2*atan(1/E)"),
        ("log(1 + exp(1e6*x))", -1, 1, "1e6/2 + pi**2/6e6"),
        ("x*exp(x)/(1 + exp(x))", 0, "1e6", "1e12/2 - pi**2/12"),
        ("sign(x**1999 - 1/2) + x", 0, 1, "3/2 - 2*(1/2)**(1/1999)"),
    ],
)
def test_digits(integrand, left, right, expected):
    assert integrate(integrand, left, right).digits(25) == number(expected).digits(25)


@pytest.mark.parametrize(
    "text",
    [
        "sin(x)**2 + cos(x)**2 - 1 + 1e-90",
        "sqrt(x**2) + x",
        "(x - 1/2)**9*exp(x)",
        "sin(x - 1/2)",
        "1e-90*(2*x - 1)",
    ],
)
def test_what_is_only_small_or_flat_is_not_taken_for_zero(text):
    assert not vanishes_around(formula(text), fmpq(1, 2))


def test_many_kinks_stay_exact():
    ramps = " + ".join(f"relu(x - {k}/100) + abs(x - {k}/200)" for k in range(100))
    expected = (
        sum((1 - fmpq(k, 100)) ** 2 + fmpq(k, 200) ** 2 + (1 - fmpq(k, 200)) ** 2 for k in range(100)) / 2
    )
    assert integrate(ramps, 0, 1).rational == expected
    tangents = ", ".join(f"{2 * k}*x - {k * k}" for k in range(41))
    assert integrate(f"max({tangents})", 0, 40).rational == fmpq(40**3, 3) - fmpq(40, 12)


@pytest.mark.parametrize(
    ("integrand", "error", "message"),
    [
        ("sinh(1/x)", InputError, "diverges at x = 0"),
        ("x**(x - 1)", InputError, "diverges at x = 0"),
        ("floor(log(x))", LimitError, "pieces"),
        ("x**10**10**5", LimitError, "exponent"),
        ("sin(1e9*x**2)", Undecided, "too fast"),
        ("abs(sin(1e9*x))", Undecided, "too fast"),
        ("sign(sin(1/x))", Undecided, "too fast"),
        ("exp(exp(exp(100*x)))", Undecided, "too fast"),
    ],
)
def test_hopeless_work_is_refused(integrand, error, message):
    with pytest.raises(error, match=message):
        integrate(integrand, 0, 1).digits(30)


def test_a_kink_that_has_no_closed_form_is_a_zero():
    function = Function("abs(cos(x) - x)", 0, 1)
    (zero,) = function.zeros()
    assert zero.digits(20) == "0.73908513321516064166"
    assert function(zero).grade is Grade.EXACT and function(zero) == 0


def test_a_value_given_to_one_point_does_not_set_the_slope():
    assert Function("sinc(x)", -1, 1).derivative().derivative()(0) == fmpq(-1, 3)


def test_a_long_piecewise_has_a_growth_bound():
    steps = formula("Piecewise(" + ", ".join(f"({k}, x < {k})" for k in range(500)) + ", (0, True))")
    bound = growth_bound(steps, 1, 1)
    assert 499 <= bound.scale < 500 and bound.power == bound.rate == 0
