from fractions import Fraction

import pytest
import sympy

from exactsig.errors import InputError
from exactsig.formulas import ONE
from exactsig.numbers import Grade, Value, precision
from proofs import decide, for_all
from proofs.decision.question import Holds, read_box, read_question
from proofs.decision.univariate import by_roots

UNIT = {"x": (0, 1)}
SQUARE = dict.fromkeys("xy", (0, 1))
PLANE = dict.fromkeys("xy", (-2, 2))
QUADRANT = dict.fromkeys("xy", ("1/2", 3))


def x(lower, upper):
    return {"x": (lower, upper)}


TRUE = [
    ("sin(x) <= x", x(0, 10)),
    ("exp(x) >= 1 + x", x(-5, 5)),
    ("exp(x) >= 1 + x", x(-1000, 1000)),
    ("log(x) <= x - 1", x("1/100", 50)),
    ("cos(x) >= 1 - x**2/2", x(-7, 7)),
    ("sin(x) >= x - x**3/6", x(0, 5)),
    ("sin(x) <= x - x**3/6 + x**5/120", x(0, 5)),
    ("cos(x) <= 1-x**2/2+x**4/24-x**6/720+x**8/40320", x(-3, 3)),
    ("sin(x) >= 2*x/pi", x(0, "pi/2")),
    ("sin(x) >= 0", x(0, "pi")),
    ("sin(x) <= 1", x(-100, 100)),
    ("sin(x) + cos(x) <= sqrt(2)", x(0, 7)),
    ("3*sin(x)+4*cos(x) <= 5", x(-7, 7)),
    ("x*exp(-x) <= 1/E", x(0, 10)),
    ("log(x) <= x/E", x(1, 10)),
    ("x**x >= exp(-1/E)", x("1/100", 2)),
    ("x**x >= 0.69", UNIT),
    ("x*log(x) >= -1/E", x("1e-9", 2)),
    ("exp(x) >= 2*x + 2 - 2*log(2)", x(-3, 3)),
    ("tan(x) >= x", x(0, "3/2")),
    ("tanh(x) <= x", x(0, 20)),
    ("atan(x) <= x", x(0, 20)),
    ("cosh(x) <= exp(x**2/2)", x(-3, 3)),
    ("sqrt(x) >= log(1+x)", x(0, 10)),
    ("sqrt(x) >= sin(x)", x(0, 3)),
    ("sinc(x) <= 1", x(0, 4)),
    ("erf(x) <= 2*x/sqrt(pi)", x(0, 4)),
    ("abs(sin(x)) <= abs(x)", x(-4, 4)),
    ("sqrt(1-x**2) <= cos(x)", x(-1, 1)),
    ("2*sin(x)+tan(x) >= 3*x", x(0, "3/2")),
    ("sin(x)*(2+cos(x))**-1*3 <= x", x(0, 3)),
    ("log(1+x) >= x/(1+x)", x("-1/2", 9)),
    ("log(1+x) >= 2*x/(2+x)", x(0, 9)),
    ("exp(x) > 1 + x - 1e-40", x(-1, 2)),
    ("exp(x-0.123456789) >= x+0.876543211", UNIT),
    ("sin(x)**2 + cos(x)**2 == 1", x(-9, 9)),
    ("sin(2*x) == 2*sin(x)*cos(x)", x(-9, 9)),
    ("atan(x) + atan(1/x) == pi/2", x("1/2", 9)),
    ("tanh(x) == 2/(1+exp(-2*x)) - 1", x(-9, 9)),
    ("log(exp(x)) == x", x(-3, 3)),
    ("exp(log(x)) == x", x(1, 3)),
    ("cosh(x)**2-sinh(x)**2 <= 1", x(-3, 3)),
    ("erf(-x) == -erf(x)", x(-3, 3)),
    ("tan(x) == sin(x)/cos(x)", x(-1, 1)),
    ("1-exp(-1e12*(x-0.3)**2) >= 0", UNIT),
    ("exp(-1e12*(x-0.3)**2) < 1 + 1e-30", UNIT),
    ("exp(x) != x", x(-9, 9)),
    ("exp(x) > 0", x(-1000, 1000)),
    ("floor(x) <= x", x(-5, 5)),
    ("floor(exp(x)) <= exp(x)", x(0, 2)),
    ("x - floor(x) < 1", x(-5, 5)),
    ("max(sin(x),cos(x)) >= -sqrt(2)/2", x(0, 7)),
    ("0 <= sin(x) <= x", x(0, 3)),
    ("(cos(x)-x)**2 >= 0", x(0, 2)),
    ("abs(cos(x)-x) >= cos(x)-x", x(0, 2)),
    ("2**x >= 1 + x*log(2)", x(-3, 3)),
    ("2**x <= 1+x", UNIT),
    ("(1+1/x)**x < E", x(1, 1000)),
    ("(1+x)**pi >= 1+pi*x", x(-1, 3)),
    ("sin(x) <= 4*x*(pi-x)/pi**2", x(0, "pi")),
    ("sin(100*x) + x**2 > -1", x(-3, 3)),
    ("exp(x) >= 1+x+x**2/2", x(0, "oo")),
    ("exp(x) >= 1+x", x("-oo", "oo")),
    ("x**2*exp(-x) <= 4/E**2", x(0, "oo")),
    ("sin(x) <= x", x(0, "oo")),
    ("x*exp(-x**2) <= 1/sqrt(2*E)", x(-3, 3)),
    ("exp(x)+exp(y) >= 2+x+y", PLANE),
    ("exp(x+y) >= 1+x+y", PLANE),
    ("exp(x*y) >= 1+x*y", PLANE),
    ("exp(x)*exp(y) == exp(x+y)", PLANE),
    ("sin(x+y) == sin(x)*cos(y)+cos(x)*sin(y)", PLANE),
    ("log(x*y) == log(x)+log(y)", QUADRANT),
    ("sin(x+y) <= sin(x)+sin(y)", SQUARE),
    ("sin(x+y) <= sin(x)+sin(y)", dict.fromkeys("xy", (0, "pi"))),
    ("exp((x+y)/2) <= (exp(x)+exp(y))/2", PLANE),
    ("abs(sin(x)-sin(y)) <= abs(x-y)", PLANE),
    ("sin(x)*sin(y) <= x*y", SQUARE),
    ("log(1+x*y) <= x*y", SQUARE),
    ("cos(x)+cos(y) <= 2", PLANE),
    ("cos(x)*cos(y) <= 1", PLANE),
    ("log(x)+log(y) <= 2*log((x+y)/2)", QUADRANT),
    ("exp(y) >= exp(x)*(1+y-x)", PLANE),
    ("x*exp(y) >= x", SQUARE),
    ("cosh(x)+cosh(y)+x*y/2 >= 2", PLANE),
    ("sin(x)+sin(y)+sin(x+y) <= 3*sqrt(3)/2", dict.fromkeys("xy", (0, 2))),
    ("cos(x-y) >= 1-(x-y)**2/2", PLANE),
    ("sin(x+y) >= x+y-(x+y)**3/6", SQUARE),
    ("exp(x*y) >= 1+x*y+(x*y)**2/2+(x*y)**3/6", PLANE),
    ("(x-y)*(exp(x)-exp(y)) >= 0", PLANE),
    ("tanh(x+y) <= tanh(x)+tanh(y)", SQUARE),
    ("log(1+x+y) <= log(1+x)+log(1+y)", SQUARE),
    ("exp(x**2+y**2) >= 1+x**2+y**2", PLANE),
    ("x**y <= 1", SQUARE),
    ("max(x,y) <= log(exp(x)+exp(y))", PLANE),
    ("sin(x*y*z)+exp(x+y)*cos(z) < 7.9", dict.fromkeys("xyz", (0, 1))),
    ("exp(x)+exp(y)+exp(z) >= 3+x+y+z", dict.fromkeys("xyz", (-1, 1))),
    ("x**2+y**2 >= 2*x*y", PLANE),
    ("x**4*y**2+x**2*y**4+1 >= 3*x**2*y**2", PLANE),
    ("x**3+y**3+z**3 >= 3*x*y*z", dict.fromkeys("xyz", (0, 5))),
    ("sqrt(x*y) <= (x+y)/2", SQUARE),
    ("abs(x+y) <= abs(x)+abs(y)", PLANE),
    ("(x**2-2)**2 >= 0", x(0, 2)),
    ("x/(y+z)+y/(x+z)+z/(x+y) >= 3/2", dict.fromkeys("xyz", (1, 5))),
    ("(a*c+b*d)**2 <= (a**2+b**2)*(c**2+d**2)", dict.fromkeys("abcd", (-3, 3))),
    ("x*(x-y)*(x-z)+y*(y-x)*(y-z)+z*(z-x)*(z-y) >= 0", dict.fromkeys("xyz", (0, 3))),
    ("exp(x) >= x**E", x(0, 9)),
    ("x**1000 <= x", UNIT),
    ("x**100000 <= 1", UNIT),
    ("x*(pi-x) <= pi**2/4", x(0, "pi")),
    ("x**2 <= 2", x(0, "sqrt(2)")),
    ("x < 3.14159265358979323846264338327950288419717", x(0, "pi")),
    ("pi < 22/7", {}),
    ("E**pi > pi**E", {}),
    ("x == 1", x(1, 1)),
    ("(a+b+c+d+e)**2 <= 5*(a**2+b**2+c**2+d**2+e**2)", dict.fromkeys("abcde", (-1, 1))),
    ("(x+y+z)**6 == (x**2+y**2+z**2+2*x*y+2*y*z+2*x*z)**3", dict.fromkeys("xyz", (0, 3))),
    ("x**(1/3) >= x", UNIT),
    ("sqrt(x+y) <= sqrt(x)+sqrt(y)", SQUARE),
    ("sin(x)+cos(x) == sqrt(2)*sin(x+pi/4)", x(0, 7)),
    ("log(1+exp(x)) - log(1+exp(-x)) == x", x(-5, 5)),
]
SLOW_AND_TRUE = [
    ("sin(tan(x)) <= tan(sin(x))", UNIT),
    ("x**400-2*x**200/3+1/9 >= 0", UNIT),
    ("sinc(x) >= cos(x)", x(-3, 3)),
    ("a**4+b**4+c**4+d**4 >= 4*a*b*c*d", dict.fromkeys("abcd", (-3, 3))),
    ("log(exp(x)+exp(y)) <= max(x,y)+log(2)", PLANE),
    ("sin(sqrt(x**2+y**2)) <= sqrt(x**2+y**2)", PLANE),
    ("cosh(x+y) <= cosh(x)*cosh(y)*2", PLANE),
    ("x*log(x/y) >= x-y", QUADRANT),
    ("x*y <= exp(x)+y*log(y)-y", {"x": (-1, 1), "y": ("1/2", 3)}),
    ("(1+x)**200 >= 1+200*x", x(-1, 3)),
    ("sqrt(1-cos(x)**2) == abs(sin(x))", x(-1, 4)),
]
SLOW_AND_FALSE = [
    ("x**400-2*x**200/3+1/9 > 0", UNIT),
]
FALSE = [
    ("floor(sin(x)) <= 0", x(0, 2)),
    ("cosh(cos(x)-x) > 1", UNIT),
    ("0**x == 0", UNIT),
    ("sin(x) < x", x(0, 10)),
    ("sin(x) <= x", x(-1, 10)),
    ("exp(x) > 1+x", x(-1, 2)),
    ("exp(x) >= 1+x+1e-40", x(-1, 2)),
    ("exp(x) >= 1+x+exp(-1000)", x(-1, 2)),
    ("exp(x-1/3) >= 2/3+x+1e-40", x(-1, 2)),
    ("exp(x-pi) > 1+x-pi", x(0, 5)),
    ("sin(x) < 1", x(0, 2)),
    ("sin(x) <= 1-1e-40", x(0, 2)),
    ("sin(x) > 0", x(1, "pi")),
    ("sin(x) >= 0", x(0, "pi+1e-40")),
    ("exp(-1e12*(x-0.3)**2) < 1/2", UNIT),
    ("exp(-1e12*(x-1/sqrt(7))**2) <= 1/2", UNIT),
    ("exp(-1e12*(cos(x)-x)**2) <= 1/2", UNIT),
    ("max(0,1-1e6*abs(x-0.7123)) + sin(x) <= 1", UNIT),
    ("(x**2-2)**2 > 0", x(0, 2)),
    ("x**2 != 2", x(0, 2)),
    ("(x**5-x-1)**2 > 0", x(0, 2)),
    ("cos(x) != x", UNIT),
    ("abs(cos(x)-x) > 0", UNIT),
    ("(cos(x)-x)**2 > 0", UNIT),
    ("exp(x) != 2", UNIT),
    ("(exp(x)-2)**2 >= 1e-40", UNIT),
    ("Piecewise((1, x == 1/3), (0, True)) <= 0", UNIT),
    ("Piecewise((2, x == pi/4), (sin(x), True)) <= 1", UNIT),
    ("Piecewise((2, cos(x) == x), (sin(x), True)) <= 1", UNIT),
    ("sign(x-1/3)**2 == 1", UNIT),
    ("Heaviside(sin(x)-1/2) != 1/2", UNIT),
    ("floor(x) < 1", UNIT),
    ("floor(x)+sin(x) < 1", UNIT),
    ("sin(x)**2+cos(x)**2 == 1+1e-40", UNIT),
    ("sin(x)**2+cos(x)**2+exp(-1e12*(x-0.3)**2) == 1", UNIT),
    ("sin(x) == x", x(0, "1e-20")),
    ("sqrt(x**2) == x", x(-1, 1)),
    ("atan(tan(x)) == x", x(2, 3)),
    ("atan(x)+atan(1/x) == pi/2", x(-2, -1)),
    ("log(x**2) == 2*log(abs(x))+1e-60*x", x(1, 2)),
    ("1/x <= 1e30", UNIT),
    ("tan(x) >= 0", x(0, 2)),
    ("log(x) >= -100", UNIT),
    ("x*exp(-x) < 1/E", x(0, 3)),
    ("x**x > exp(-1/E)", x("1/10", 1)),
    ("3*sin(x)+4*cos(x) < 5", UNIT),
    ("sin(x) >= x-x**3/6+x**5/120", UNIT),
    ("sin(1000*x) < 0.9999999999", UNIT),
    ("x <= 3.14159265358979323846264338327950288419716", x(0, "pi")),
    ("x < pi", x(0, "pi")),
    ("(x-pi)**2 > 0", x(0, 4)),
    ("(x-E)**2*(x+1) > 0", x(0, 4)),
    ("x**2+y**2 > 2*x*y", PLANE),
    ("(x-1/3)**2+(y-1/7)**2 >= 1e-40", PLANE),
    ("(x**2-2)**2+(y**2-3)**2 > 0", PLANE),
    ("exp(x)+exp(y) > 2+x+y", {"x": (-1, 2), "y": (-1, 3)}),
    ("exp(x)+exp(y) >= 2+x+y+1e-40", {"x": (-1, 2), "y": (-1, 3)}),
    ("exp(x+y) >= 1+x+y+1e-40", PLANE),
    ("exp(-1e12*((x-0.3)**2+(y-0.7)**2)) < 1/2", SQUARE),
    ("sin(x)+sin(y) < 2", dict.fromkeys("xy", (0, 2))),
    ("exp(x) != y+2", SQUARE),
    ("exp(-1e12*((x+y-0.777)**2+(x-2*y-0.1)**2)) < 1/2", SQUARE),
    ("sin(x)+x*sin(y) <= 2.7595", dict.fromkeys("xy", (0, 2))),
    ("x**y < 1", SQUARE),
    ("exp(x) <= 1e100", x(0, "oo")),
    ("x**2 >= x", x("-oo", "oo")),
    ("pi > 22/7", {}),
    ("0 < sin(x) <= x", x(0, 3)),
    ("sinc(x) < 1", x(-1, 2)),
    ("x**1000 < 1/2", UNIT),
    ("x*sin(x) <= 1.8197057411596530", x(0, 3)),
    ("erf(x) < erf(1)", UNIT),
]
UNDEFINED = [
    ("x/x == 1", x(-1, 1)),
    ("sqrt(x) >= 0", x(-1, 1)),
    ("log(x) <= x", UNIT),
    ("sin(x)/x <= 1", x(-1, 2)),
    ("1/(x-pi)**2 > 0", x(0, 4)),
    ("tan(x)**2 >= 0", x(0, 2)),
    ("0*log(x) == 0", x(-1, 1)),
    ("exp(log(x)) == x", x(-1, 1)),
    ("1/(cos(x)-x)**2 > 0", UNIT),
    ("sqrt(x)**2 == x", x(-1, 1)),
    ("1/(x-y)**2 > 0", PLANE),
    ("sqrt(sin(x)) <= 1", x(0, 4)),
    ("exp(x+sqrt(-exp(-1e9)+erf(1)-erf(1))) >= 0", UNIT),
]


def slow(cases):
    return [pytest.param(*case, marks=pytest.mark.slow) for case in cases]


@pytest.mark.parametrize(("statement", "ranges"), TRUE + slow(SLOW_AND_TRUE))
def test_true_statement_is_proved(statement, ranges):
    proof = decide(statement, **ranges)
    assert (proof.verdict, proof.witness) == ("proved", None), proof


@pytest.mark.parametrize(("statement", "ranges"), FALSE + slow(SLOW_AND_FALSE))
def test_false_statement_is_refuted_at_a_point_in_range(statement, ranges):
    proof = decide(statement, **ranges)
    assert proof.verdict == "refuted", proof
    for name, (lower, upper) in ranges.items():
        value = proof.witness[name]
        value = value.to_mpmath(30) if isinstance(value, Value) else value
        assert sympy.S(lower) <= sympy.S(value) <= sympy.S(upper) + sympy.Rational(1, 10**39)


@pytest.mark.parametrize(("statement", "ranges"), UNDEFINED)
def test_statement_that_is_undefined_somewhere_is_undecided(statement, ranges):
    assert decide(statement, seconds=0.1, **ranges).verdict == "undecided"


def test_witnesses_are_exact_where_they_can_be():
    assert decide("exp(x - 1/3) > x + 2/3", x=(0, 1)).witness == {"x": Fraction(1, 3)}
    assert decide("x**2 != 2", x=(0, 2)).witness == {"x": sympy.sqrt(2)}
    assert decide("exp(x) != 2", x=(0, 1)).witness == {"x": sympy.log(2)}
    fixed_point = decide("cos(x) != x", x=(0, 1)).witness["x"]
    assert fixed_point.digits(25) == "0.7390851332151606416553121"


def test_long_witness_prints():
    assert len(repr(decide("x < 1e5000", x=(0, "1e5000")))) > 5000


def test_undefined_point_is_named():
    assert "undefined at x = 0" in decide("x/x == 1", x=(-1, 1)).reason


def test_hypotheses():
    assert decide("exp(x) <= exp(y)", given="x <= y", **PLANE).verdict == "proved"
    assert decide("sin(x)/x < 1", given="x != 0", x=(-3, 3)).verdict == "proved"
    assert decide("x + y <= sqrt(2)", given=["x**2 + y**2 <= 1"], **PLANE).verdict == "proved"
    witness = decide("x + y <= 1.414", given=["x**2 + y**2 <= 1"], **PLANE).witness
    assert witness["x"] ** 2 + witness["y"] ** 2 <= 1
    assert witness["x"] + witness["y"] > Fraction("1.414")


@pytest.mark.parametrize("given", [["x > 2"], ["x > 1/2", "x < 1/2"], ["sin(x) > 1"], ["1 < 0"]])
def test_contradictory_hypotheses_prove_nothing(given):
    proof = decide("x < 0", given=given, x=(0, 1))
    assert proof.verdict == "undecided"
    assert "hypotheses" in proof.reason


def test_sympy_statements_and_assumptions():
    t, n = sympy.Symbol("t", positive=True), sympy.Symbol("n", integer=True)
    u = sympy.Symbol("u")
    assert for_all(t + 1 / t >= 2).verdict == "proved"
    assert for_all(u + 1 / u >= 2).verdict == "refuted"
    assert for_all(sympy.Implies(u**2 < 1, (u < 1) & ~(u < -1))).verdict == "proved"
    assert for_all((u < 0) | (u > 0)).witness == {"u": 0}
    assert for_all(n**2 >= n).verdict == "undecided"
    assert decide(sympy.sin(u) <= u, u=(0, sympy.oo)).verdict == "proved"


def test_relation_that_sympy_settled_says_so():
    u = sympy.Symbol("u", real=True)
    assert "automatic evaluation" in for_all(u**2 >= 0).trusts[0]
    assert not for_all("u**2 >= 0").trusts


def test_witness_meets_every_assumption():
    even, q = sympy.Symbol("n", even=True), sympy.Symbol("q", rational=True)
    assert for_all(even**2 - 2 * even + 1 >= sympy.Rational(1, 2)).verdict == "undecided"
    assert for_all(sympy.Ne(q**2, 2)).verdict == "undecided"
    assert for_all(sympy.Ne(q**2, 4)).verdict == "refuted"
    t = sympy.Symbol("t", positive=True)
    assert decide(sympy.Ne(sympy.cos(t), t), t=(0, 1)).verdict == "refuted"


def test_polynomial_of_high_degree_is_decided_by_its_roots():
    with precision(256):
        question = read_question("x**302 - 2*x**151/3 + 1/9 > 0", ONE, read_box(UNIT))
        assert by_roots(question).point["x"].digits(6) == "0.992751"
        assert isinstance(by_roots(read_question("x**302 <= x", ONE, read_box(UNIT))), Holds)


def test_float_is_its_binary_value():
    assert decide("x <= 0.1", x=(0, "0.1")).verdict == "proved"
    assert decide("x <= 0.1", x=(0, 0.1)).verdict == "refuted"


def test_estimated_end_proves_nothing():
    end = Value.computed(Value(1).ball, Grade.ESTIMATED)
    assert decide("x <= 2", x=(0, end)).verdict == "undecided"


@pytest.mark.parametrize(
    ("statement", "ranges", "message"),
    [
        ("x <= y", UNIT, "'y' is not a known constant and has no range"),
        ("x <= 1", x(1, 0), "range of x is empty"),
        ("x <= 1", x("oo", "oo"), "range of x is empty"),
        ("x <= 1", x(0, float("nan")), "range of x"),
        ("x <= 1", {"x": 3}, "must be a pair"),
        ("x + 1", UNIT, "needs a condition"),
        ("x > 5)), (1, (True", UNIT, "unexpected"),
        ("", UNIT, "empty"),
        (True, UNIT, "Python's True"),
        (abs, UNIT, "text or a SymPy relation"),
        ("x <= 1", {**UNIT, "seconds": 0}, "seconds"),
    ],
)
def test_bad_input_is_refused(statement, ranges, message):
    with pytest.raises(InputError, match=message):
        decide(statement, **ranges)
