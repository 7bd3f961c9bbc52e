"""Sup, L1 and L2 errors, against values on a grid and against each other."""

import pickle
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import fmpq

from exactsig import evaluate
from exactsig.calculus.extrema import maximize
from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import number
from exactsig.numbers import Grade, Value, precision, refine_all
from exactsig.sigmoidal import approximate
from exactsig.sigmoidal.accuracy.errors import ErrorCurve

WAVE = "exp(x)*sin(5*x)"
OPERATORS = [
    ("S", WAVE, "bspline(3)", "5*pi/2", (0, 1)),
    ("S", "sqrt(x)", "bspline(2)", 5, (0, 1)),
    ("S", "abs(cos(3*x))", "bspline(4)", 6, (-2, 1)),
    ("G", "1 + abs(x - 1/3)", "bspline(6)", 2, (0, 1)),
    ("S", WAVE, "fejer", 6, (0, 1)),
    ("G", "1 + x**2", "fejer", 5, (0, 1), 8),
    ("S", WAVE, "spline_scaling(2)", 8, (0, 1)),
    ("S", "abs(x)", "spline_scaling(1)", 4, (-1, 1), 3),
    ("N", "1/(1 + 25*x**2)", "logistic", 8, (-1, 1), 10),
    ("F", "sin(x)", "tanh", 3, (0, "pi")),
    ("N", "sin(2*x)", "gompertz(2, 1)", 4, (-1, 1), 6),
    ("S", "sin(x)", {"phi": "cos(pi*x/2)**2", "support": [-1, 1]}, 5, (0, 1)),
    ("F", "x**2", "bspline(3)", 4, (0, 1)),
]


def errors_at(operator, points):
    values = [value - operator.function(x) for x, value in zip(points, operator.values(points), strict=True)]
    refine_all(values, 12)
    return np.array([float(value.bounds(12)[0]) for value in values])


@pytest.mark.parametrize("case", OPERATORS, ids=str)
def test_errors_agree_with_a_grid_and_lie_under_the_bound(case):
    operator = approximate(*case)
    left, right = operator.interval
    sizes = abs(errors_at(operator, [left + (right - left) * fmpq(2 * j + 1, 400) for j in range(200)]))
    error, step = operator.sup_error(), float(right - left) / 200
    assert sizes.max() <= float(error) <= float(operator.error_bound())
    place = error.locations(10)[0]
    place = place if place.grade is Grade.EXACT else Value(place.bounds(10)[0])
    assert abs(errors_at(operator, [place])[0]) == pytest.approx(float(error), rel=1e-9)
    assert float(operator.l1_error().digits(6)) == pytest.approx(sizes.sum() * step, rel=2e-2)
    assert float(operator.l2_error().digits(6)) == pytest.approx(np.sqrt((sizes**2).sum() * step), rel=2e-2)


def test_the_known_value_through_a_problem_file():
    problem = {"kind": "approximation", "operator": "S", "kernel": "bspline(4)", "f": WAVE, "w": 20}
    results = evaluate({**problem, "interval": [0, 1], "compute": ["sup_error"]}, digits=50).results
    assert results["sup_error"].digits(50) == "0.085586361725505348041736076943388463880662967255740"


def test_fejer_error_has_its_logarithm():
    error = approximate("S", "x", "fejer", 10, (0, 1)).sup_error()
    assert ((10 * error).digits(5), error.locations(6)) == ("1.8334", [0, 1])


@pytest.mark.parametrize(
    "seed", [1, 2, 3, 4, *(pytest.param(n, marks=pytest.mark.slow) for n in range(5, 25))]
)
def test_exact_errors_agree_with_the_certified_ones(seed):
    rng = random.Random(seed)
    a, b, c = (rng.randint(-5, 5) for _ in range(3))
    f = f"{a}*x**3 + {b}*abs(x - {rng.randint(1, 6)}/7) + {c}*x**2*(1 - x)**2 + 1"
    settings = (f"bspline({rng.randint(1, 5)})", Fraction(rng.randint(3, 25), 2), (0, 1))
    name = rng.choice("SGF")
    exact = approximate(name, f, *settings)
    hidden = approximate(name, f"({f})*(sin(x)**2 + cos(x)**2)", *settings)
    for measure in ("sup_error", "l1_error", "l2_error"):
        first, second = getattr(exact, measure)(exact=True), getattr(hidden, measure)()
        assert (first.grade, second.grade) == (Grade.EXACT, Grade.CERTIFIED)
        lower, upper = second.bounds(25)
        assert lower <= first <= upper < lower + fmpq(1, 10**22)


def test_a_jump_is_approached_from_one_side():
    operator = approximate("F", "Heaviside(x - 1/2)", "bspline(3)", 10, (0, 1))
    error = operator.sup_error()
    assert (error, error.locations()) == (operator("1/2"), [fmpq(1, 2)])


def test_a_value_at_one_point_counts():
    error = approximate("F", "Piecewise((5, x == 1/3), (0, True))", "bspline(2)", 4, (0, 1)).sup_error()
    assert (error, error.location) == (5, fmpq(1, 3))


@pytest.mark.parametrize(("name", "kernel"), [("S", "fejer"), ("G", "bspline(2)"), ("F", "logistic")])
def test_zero_error_is_exact(name, kernel):
    operator = approximate(name, "pi", kernel, 10, (0, 1))
    assert operator.sup_error().rational == operator.l1_error().rational == operator.l2_error().rational == 0


def test_a_maximum_that_repeats_in_every_cell():
    error = approximate("F", "x", "logistic", 5, (0, 1)).sup_error()
    assert [float(x.digits(4)) for x in error.locations(12)] == pytest.approx([0.05, 0.25, 0.45, 0.65, 0.85])


def test_a_function_that_grows_nearly_as_fast_as_the_kernel_falls():
    # c_k = exp(k/2) π/2, by the logistic distribution's moment generating function. The error peaks at x = 1.
    with mpmath.workdps(30):
        terms = (
            mpmath.exp(k / 2) * (mpmath.tanh((3 - k) / 2) - mpmath.tanh((2 - k) / 2)) for k in range(-60, 40)
        )
        expected = float(mpmath.fsum(terms) * mpmath.pi / 4 - mpmath.e)
    assert float(approximate("F", "exp(x)", "logistic", 2, (0, 1)).sup_error()) == pytest.approx(
        expected, rel=1e-7
    )


def test_an_affine_function_needs_one_period():
    small, large = (
        approximate("F", "pi*x + 1", "gompertz(2, 3)", w, (0, 1)).sup_error() for w in (1, 10**12)
    )
    assert (large * 10**12).digits(30) == small.digits(30)
    assert (large.location * 10**12).digits(30) == small.location.digits(30)


def test_a_crowd_of_peaks_is_refined_together():
    error = approximate("N", "x", "tanh", 20, (0, 1), 80).sup_error()
    assert error.digits(30) == approximate("F", "x", "tanh", 20, (0, 1)).sup_error().digits(30)


def test_the_place_comes_roughly_unless_it_is_asked_for():
    problem = {"kind": "approximation", "operator": "F", "kernel": "bspline(2)", "f": "sin(3*x)", "w": 10}
    rough, fine = (
        evaluate({**problem, "interval": [0, 1], "compute": [name]}, digits=60)
        .results["sup_error_at"]
        .bounds(70)
        for name in ("sup_error", "sup_error_at")
    )
    assert rough[0] <= fine[0] <= fine[1] <= rough[1] < rough[0] + fmpq(1, 10**30)
    assert fine[1] - fine[0] < fmpq(1, 10**60)


@pytest.mark.parametrize(
    "case",
    [
        ("S", "cos(pi*x)", "bspline(1)", 300, (0, 1)),
        ("S", "cos(pi*x)", "bspline(4)", 300, (0, 1)),
        ("S", "cos(pi*x)", "spline_scaling(1)", 512, (0, 1)),
        ("F", "x**2*sin(4*x)", "bspline(2)", 300, (0, 1)),
        ("N", "sin(4*x)", "tanh", 300, (0, 1), 250),
    ],
    ids=str,
)
def test_the_block_bound_holds(case):
    operator = approximate(*case)
    lower, upper = fmpq(9, 20), fmpq(11, 20)
    with precision(64):
        bound = ErrorCurve(operator).bound(lower, upper)
    largest = abs(errors_at(operator, [lower + fmpq(j, 370) for j in range(38)])).max()
    assert largest < bound < (1e-4 if "scaling" in case[2] else 2 * largest)


def test_ruling_out_blocks_changes_nothing():
    operator = approximate("S", "cos(pi*x)*x**2*(1 - x)**2", "bspline(3)", 1000, (0, 1))
    plain = ErrorCurve(operator)
    plain.blocks = None
    assert operator.sup_error().digits(30) == maximize(plain, (1, -1)).digits(30)


def test_a_huge_w_needs_only_the_ends():
    error = approximate("S", WAVE, "bspline(4)", 10**12, (0, 1)).sup_error()
    assert (error * 10**12).digits(10) == Value(fmpq(5 * 95, 2 * 144)).digits(10)


def test_a_huge_w_with_an_error_of_second_order():
    error = approximate("S", "cos(pi*x)", "bspline(4)", 10**9, (0, 1)).sup_error()
    assert (error * 10**18).digits(10) == number("pi**2/3").digits(10)


def test_a_callable_gives_an_estimate():
    error = approximate("S", mpmath.sin, "bspline(4)", 10, (0, 1)).sup_error()
    assert error.grade is Grade.ESTIMATED
    assert error.digits(20) == approximate("S", "sin(x)", "bspline(4)", 10, (0, 1)).sup_error().digits(20)


def test_the_error_pickles():
    error = approximate("S", WAVE, "bspline(4)", 20, (0, 1)).sup_error()
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.digits(40), copy.location) == (error.digits(40), 0)


def test_refusals():
    with pytest.raises(InputError, match="interval"):
        approximate("F", "x", "logistic", 10).sup_error()
    with pytest.raises(Unsupported, match="no exact form"):
        approximate("S", WAVE, "bspline(2)", 10, (0, 1)).sup_error(exact=True)
    with pytest.raises(LimitError):
        approximate("S", WAVE, "bspline(2)", 10**12, (0, 1)).l2_error()


def test_a_maximum_at_a_transcendental_kink_to_many_digits():
    s = approximate("S", "abs(cos(2*x) - x)", "bspline(5)", "10*pi", (0, 2))
    error = s.sup_error()
    (place,) = error.locations(1000)
    assert error.digits(1000) == s(place).digits(1000)
    assert place.digits(15) == "0.514933264661129"
