"""Closed forms that are huge, deep or secretly zero."""

import pytest

from exactsig.errors import Undecided
from exactsig.formulas import formula, number
from exactsig.numbers import Value


@pytest.mark.parametrize(
    ("text", "decimal"),
    [
        ("sqrt(2)**10**9", "6.7919e+150514997"),
        ("exp(10**9*log(2))", "4.6130e+301029995"),
        ("(2/3)**(10**9 + 1/2)*3**(10**9 + 1/2)", "6.5237e+301029995"),
        ("1/sqrt(10**5000 + 1) - (10**3000 + 1)**(1/3)", "-1.0000e+1000"),
        ("sqrt(1 + " * 90 + "1" + ")" * 90, "1.6180"),
    ],
    ids=range(5),
)
def test_a_closed_form_that_would_stall_sympy_prints_and_reads_back(text, decimal):
    shown = number(text).to_json(5)
    assert shown["decimal"] == number(shown["exact"]).digits(5) == decimal


def test_an_untidied_closed_form_is_still_a_sympy_number():
    assert number("1 + sqrt(10**300 + 1)/1e150").to_sympy().evalf(5) == pytest.approx(2)


def test_deep_and_huge_formulas_print():
    assert str(formula("1 + 2*exp(1 + x*" * 98 + "x" + ")" * 98)).count("exp") == 98
    assert "1000000000" in str(formula("(2*x)**10**9"))


def test_an_exponent_may_have_more_digits_than_python_prints():
    figures, exponent = number("exp(-exp(10000))").digits(5).split("e-")
    assert (figures, len(exponent)) == ("2.9328", 4343)


def test_the_sine_of_a_long_integer():
    assert number("sin(10**50000)**2 + cos(10**50000)**2").digits(10) == "1.000000000"


@pytest.mark.parametrize(
    "text", ["erf(1) + erf(-1)", "(erf(pi + 1) - 1)**2 - erf(1 + pi)**2 + 2*erf(1 + pi) - 1"]
)
def test_like_parts_cancel_whatever_the_function(text):
    assert number(text).sign() == 0


def test_unlike_parts_do_not_cancel():
    assert number("erf(1) - erf(1 + 1e-200)").sign() == -1


def test_a_function_of_an_undefined_value_is_undefined():
    with pytest.raises(Undecided, match="undefined"):
        Value.between(-2, -1).apply("log").apply("sinc").digits(5)
