import pickle
from fractions import Fraction

import pytest
import sympy

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import as_polynomial, evaluate, formula, number, relation

x = sympy.Symbol("x")


def at(source, point):
    return evaluate(formula(source), {"x": Fraction(point)}).to_fraction()


@pytest.mark.parametrize(
    ("text", "point", "expected"),
    [
        ("0.1 + x", 0, "1/10"),
        ("-x**2", 3, -9),
        ("2^3^x + 1", 2, 513),
        ("2**-x * 4", 1, 2),
        ("1/2/x", 4, "1/8"),
        ("1 - x - 1", 4, -4),
        ("0x1.8p1 * 1_000 * .5e-1 − x", 0, 150),
        ("max(x, 1, 2) + Min(x, 0) + relu(-x) + Abs(x)", -3, 5),
        ("sign(x) + Heaviside(x) + Heaviside(x, 7)", 0, "15/2"),
        ("floor(x) + sinc(0)", "-1/2", 0),
        ("Piecewise((1/x, x > 0 & x < 1), (5, x == 0), (7, True))", 0, 5),
        ("Piecewise((1, 0 < x <= 1 or not x > -5), (2, True))", -5, 1),
        ("Piecewise((1, Or(Eq(x, 2), x > 9)), (2, True))", 3, 2),
        ("log(x, 2) + cos(pi)", 8, 2),
    ],
)
def test_the_language(text, point, expected):
    assert at(text, point) == Fraction(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('true')", "unexpected"),
        ("x.real", "unexpected"),
        ("2x", r"write \* for a product"),
        ("sinn(x)", "did you mean sin"),
        ("y + 1", "the variables here are x"),
        ("sin(x, 1)", "takes 1 argument"),
        ("(x + 1", "ends too early"),
        ("", "empty"),
        ("x > 1", "needs an expression"),
        ("sqrt(-1)*x", "not real"),
        ("x/0", "division by zero"),
        ("inf", "finite"),
    ],
)
def test_bad_formulas_name_their_fault(text, message):
    with pytest.raises(InputError, match=message):
        formula(text)


@pytest.mark.parametrize(
    "text",
    ["9**9**9**9", "1e999999999", "sin(" * 20_000 + "x" + ")" * 20_000, "-" * 500 + "x", "x+" * 10**6 + "x"],
    ids=["tower", "exponent", "calls", "signs", "length"],
)
def test_limits(text):
    with pytest.raises(LimitError):
        formula(text)


def test_a_long_sum_is_no_deep_tree():
    long_sum = formula("+".join(f"{k}*(x - {k})" for k in range(5000)))
    assert as_polynomial(long_sum)[1] == sum(range(5000))
    assert pickle.loads(pickle.dumps(long_sum)) is long_sum


@pytest.mark.parametrize("text", ["x/x", "log(x) - log(x)", "0*log(x)", "(1/x)**0", "exp(log(x))"])
def test_nothing_is_simplified_past_its_domain(text):
    with pytest.raises(InputError, match="undefined at x = 0"):
        at(text, 0)


@pytest.mark.parametrize(
    "expression",
    [
        sympy.Abs(x - sympy.Rational(1, 3)) * sympy.Max(x, x**2) + sympy.sign(x),
        sympy.Piecewise((x, (x > 0) & (x < 1)), (2, sympy.Eq(x, 2)), (x**3, True)),
        sympy.Heaviside(x) * sympy.floor(x) + sympy.Float(0.5),
    ],
)
def test_sympy_goes_in_and_out(expression):
    for point in map(sympy.Rational, ["-3/2", 0, "1/2", 1, 2]):
        expected = sympy.Rational(expression.subs(x, point))
        assert at(expression, str(point)) == at(formula(expression).to_sympy(), str(point)) == expected


def test_sympy_outside_the_language():
    with pytest.raises(Unsupported, match="gamma"):
        formula(sympy.gamma(x))
    with pytest.raises(InputError, match="real"):
        formula(sympy.I * x)
    assert number(sympy.CRootOf(x**3 - 2, 0)) ** 3 == 2


def test_a_relation_compares_to_zero():
    assert relation("x >= 1") == (formula("1 - x"), "<=")
    assert relation(sympy.Eq(x, 1))[1] == "=="
