"""S, G, F and N with piecewise-polynomial kernels, against their definitions."""

import random
from fractions import Fraction
from itertools import pairwise
from math import comb, factorial

import mpmath
import pytest
import sympy
from flint import fmpq, fmpq_poly

from exactsig.numbers import Grade, Value, enclose_all, precision, refine_all
from exactsig.sigmoidal import approximate, multiresolution_series, sigmoidal_network, sigmoidal_series
from exactsig.sigmoidal.kernels import BSpline, custom_kernel


def truncated_powers(n, t, degree):
    """M_n for degree n - 1, and its sigmoid for degree n, from the paper's formula."""
    shifts = ((i, t + fmpq(n, 2) - i) for i in range(n + 1))
    return sum((-1) ** i * comb(n, i) * s**degree for i, s in shifts if s >= 0) / fmpq(factorial(degree))


def integral(n, pieces, w, k):
    """The integral of M_n(wy - k) g(y), one truncated power at a time."""
    total = fmpq(0)
    for left, right, g in pieces:
        for i in range(n + 1):
            start = max(left, (k - fmpq(n, 2) + i) / w)
            primitive = (g * fmpq_poly([fmpq(n, 2) - i - k, w]) ** (n - 1)).integral()
            if start < right:
                total += (-1) ** i * comb(n, i) * (primitive(right) - primitive(start)) / factorial(n - 1)
    return total


def random_case(seed):
    rng = random.Random(seed)
    a = fmpq(rng.randint(-6, 3), rng.choice([1, 2, 3, 7]))
    b = a + fmpq(rng.randint(1, 6), rng.choice([1, 2, 5]))
    kink = a + (b - a) * fmpq(rng.randint(1, 7), 8)
    p, q = (fmpq_poly([rng.randint(-3, 3) for _ in range(rng.randint(1, 4))]) for _ in range(2))
    bend = q * fmpq_poly([-kink, 1])
    w = rng.choice([fmpq(1, 3), fmpq(1), fmpq(5, 2), fmpq(4), fmpq(22, 7), fmpq(12)])
    points = [a, b, kink, a - 2, b + 9, fmpq((w * a).ceil()) / w, a + (b - a) * fmpq(rng.randint(1, 96), 97)]
    return rng.randint(1, 7), f"{p} + ({q})*abs(x - ({kink}))", w, (a, kink, b), (p - bend, p + bend), points


@pytest.mark.parametrize("seed", range(30))
def test_series_of_rational_data_is_exact(seed):
    n, f, w, (a, kink, b), (before, after), points = random_case(seed)
    name, N = "SG"[seed % 2], [None, None, 3][seed % 3]
    s = approximate(name, f, BSpline(n), w, (a, b), N)
    slope = [(a, kink, before.derivative()), (kink, b, after.derivative())]
    expected = {k: integral(n, slope, w, k) for k in s.coefficients}
    assert {k: c.rational for k, c in s.coefficients.items()} == expected
    for x, value, rise in zip(points, s.values(points), s.derivatives(points), strict=True):
        start = [truncated_powers(n, w * (x - a + 1), d) for d in (n, n - 1)] if name == "G" else [1, 0]
        sums = [sum(c * truncated_powers(n, w * x - k, d) for k, c in expected.items()) for d in (n, n - 1)]
        assert value.rational == before(a) * start[0] + sums[0]
        assert rise.rational == w * (before(a) * start[1] + sums[1])
    for left, right, polynomial in s.exact_pieces():
        x = (2 * left + right) / 3
        assert polynomial(x.rational) == s(x).rational


@pytest.mark.parametrize("seed", range(12))
def test_averages_of_rational_data_are_exact(seed):
    n, f, w, (_, kink, _), (before, after), points = random_case(seed)
    N = [None, 4][seed % 2]
    s = approximate("F", f, BSpline(n), w, N=N)
    pieces = [(fmpq(-1000), kink, before), (kink, fmpq(1000), after)]
    for x, value in zip(points, s.values(points), strict=True):
        ks = [
            k
            for k in range(int((w * x).floor()) - n, int((w * x).floor()) + n + 2)
            if N is None or abs(k) <= N
        ]
        psi = [truncated_powers(n + 1, w * x - k + fmpq(1, 2), n) for k in ks]
        assert value.rational == sum(w * integral(n, pieces, w, k) * p for k, p in zip(ks, psi, strict=True))


@pytest.mark.parametrize("seed", range(30, 50))
def test_balls_enclose_the_exact_results_tightly(seed):
    n, f, w, (a, _, b), _, points = random_case(seed)
    name, N = "SGF"[seed % 3], [None, 3][seed % 2]
    # The factor is 1, but no polynomial.
    exact, ball = (
        approximate(name, g, BSpline(n), w, (a, b), N) for g in (f, f"({f})*(sin(x)**2 + cos(x)**2)")
    )
    results = [
        [*s.coefficients.between(-3, 3).values(), *s.values(points), *s.derivatives(points)]
        for s in (exact, ball)
    ]
    with precision(150):
        enclose_all(results[1])
        for true, found in zip(*results, strict=True):
            assert true.ball().overlaps(found.ball()) and found.ball().rad() < 1e-35


def test_known_values():
    s = sigmoidal_series("x**5 - 2*x**2 + x", BSpline(4), w=100, interval=(0, 1))
    assert s.coefficients[0].to_fraction() == Fraction(588800009, 120000000000)
    assert s.coefficients[50].to_fraction() == Fraction(-137449997, 20000000000)
    assert list(s.coefficients) == list(range(-2, 103))
    c = sigmoidal_series("exp(x)*sin(5*x)", BSpline(4), w=1000, interval=(0, 1)).coefficients[500]
    assert c.grade is Grade.CERTIFIED
    assert c.digits(50) == "-0.0056175867989361380848673787064502014047215441290567"


def quadrature(n, slope, w, k, cuts):
    def spline(t):
        shifts = ((i, t + mpmath.mpf(n) / 2 - i) for i in range(n + 1))
        return sum((-1) ** i * comb(n, i) * s ** (n - 1) for i, s in shifts if s > 0) / factorial(n - 1)

    knots = [(k - mpmath.mpf(n) / 2 + j) / w for j in range(n + 1)]
    inside = sorted({p for p in knots + cuts if max(knots[0], cuts[0]) <= p <= min(knots[-1], cuts[-1])})
    return sum(mpmath.quad(lambda y: spline(w * y - k) * slope(y), ends) for ends in pairwise(inside))


@pytest.mark.parametrize(
    ("f", "slope", "w", "cuts"),
    [
        ("sqrt(x)", lambda y: 1 / (2 * mpmath.sqrt(y)), "7", ["0", "1"]),
        ("x*log(x)", lambda y: mpmath.log(y) + 1, "sqrt(30)", ["0", "1"]),
        (
            "abs(cos(3*x))",
            lambda y: -3 * mpmath.sin(3 * y) * mpmath.sign(mpmath.cos(3 * y)),
            "pi",
            ["0", "pi/6", "1"],
        ),
        ("x**x", lambda y: y**y * (mpmath.log(y) + 1), "2", ["0", "1"]),
        ("exp(x)", mpmath.exp, "1/1000", ["-1", "pi/2"]),
        ("x**3", lambda y: 3 * y**2, "E", ["0", "2"]),
    ],
)
def test_singular_and_kinked_functions_and_irrational_weights(f, slope, w, cuts):
    s = sigmoidal_series(f, BSpline(3), w, (cuts[0], cuts[-1]))
    with mpmath.workdps(45):
        weight, *places = (mpmath.mpf(sympy.sympify(text).evalf(50)) for text in [w, *cuts])
        expected = {k: quadrature(3, slope, weight, k, places) for k in s.coefficients}
        for k, c in s.coefficients.items():
            assert abs(c.to_mpmath(30) - expected[k]) <= 1e-20 * abs(expected[k])
        sigmas = {k: s.kernel.sigma(s.w * Value("0.4") - k).to_mpmath(40) for k in expected}
        total = s.function(cuts[0]).to_mpmath(40) + sum(expected[k] * sigmas[k] for k in expected)
        assert abs(s("0.4").to_mpmath(30) - total) < 1e-20


def test_algebraic_kinks_and_irrational_points_stay_exact():
    s = sigmoidal_series("abs(x**2 - 2)", BSpline(3), w=3, interval=(0, 2))
    coefficients = s.coefficients.all()
    assert all(c.grade is Grade.EXACT for c in coefficients.values()) and coefficients[4].rational is None
    assert Value.sum(coefficients.values()) == 0
    for x in ("3/2", "sqrt(2)", "pi/4"):
        value, t = s(x), 3 * Value(sympy.sympify(x).evalf(60))
        assert value.grade is Grade.EXACT
        assert value.digits(40) == (
            2 + Value.sum(c * s.kernel.sigma(t - k) for k, c in coefficients.items())
        ).digits(40)


def test_tiny_coefficients_and_values_keep_their_digits():
    s = sigmoidal_series("exp(-3000*x)", BSpline(4), w=1000, interval=(0, 1))
    coefficients = s.coefficients.all()
    refine_all(coefficients.values(), 30)
    with mpmath.workdps(50):
        transform = mpmath.sinh(1.5) / 1.5
        for k in (2, 333, 998):
            assert abs(coefficients[k].to_mpmath() / (-3 * mpmath.exp(-3 * k) * transform**4) - 1) < 1e-29
    assert (s("0.9") / s("0.1")).digits(30) == Value(-2400).apply("exp").digits(30)


def test_a_sliver_of_a_high_order_spline_keeps_its_digits():
    end = 1 + fmpq(1, 10**30)
    exact, ball = (sigmoidal_series(f, BSpline(50), 1, (0, end)) for f in ("x", "log(exp(x))"))
    assert ball.coefficients[26].digits(30) == exact.coefficients[26].digits(30)


@pytest.mark.parametrize(
    "result",
    [
        lambda: sigmoidal_series("sin(2*pi*x)", BSpline(4), 100, (0, 1)).coefficients[25],
        lambda: sigmoidal_series("exp(x*(1 - x))", BSpline(5), 2, (0, 1)).coefficients[1],
        lambda: sigmoidal_series("sin(x)", BSpline(4), "pi", (-1, 1))(0),
        lambda: sigmoidal_series("cos(abs(x))", BSpline(3), 7, (-1, 2)).derivative(0),
        lambda: sigmoidal_series("exp(x)", BSpline(4), 10, (0, 1)).coefficients[-2],
    ],
)
def test_zeros_by_symmetry_are_found(result):
    assert result().bounds(30) == (0, 0)


def test_a_corner_is_no_zero_by_symmetry():
    # The slope is too small for the first precision to tell from zero.
    s = sigmoidal_series("cos(x - 1/2)**2 + sin(x - 1/2)**2 + (x - 1/2)**2/10**60", BSpline(1), 1, (0, 1))
    assert s.derivative("1/2").digits(5) == "2.5000e-61"


def test_a_huge_weight_costs_nothing_more():
    w = 10**12
    s = sigmoidal_series("x**3", BSpline(4), w, (0, 1))
    assert s.coefficients[w // 2].rational == fmpq(3 * (w // 2) ** 2 + 1, w**3)
    smooth = sigmoidal_network("exp(x)", BSpline(4), w, (0, 1))
    # exp(x) is an eigenfunction, up to a ripple of order w**-5.
    assert ((smooth("1/3") / Value("1/3").apply("exp") - 1) * w**2).digits(20) == "0.33333333333333333333"


def test_the_network_equals_the_series_once_w_passes_the_support():
    s, g = (build("2 + x", BSpline(4), 3, (0, 1)) for build in (sigmoidal_series, sigmoidal_network))
    assert s(0) == g(0)
    assert sigmoidal_series("2 + x", BSpline(4), 1, (0, 1))(0) - sigmoidal_network(
        "2 + x", BSpline(4), 1, (0, 1)
    )(0) == fmpq(1, 12)


def test_a_callable_is_estimated():
    estimate, proved = (sigmoidal_series(f, BSpline(4), 10, (0, 1)) for f in (mpmath.exp, "exp(x)"))
    for result in (lambda s: s.coefficients[3], lambda s: s(0.5), lambda s: s.derivative(0.5)):
        assert result(estimate).grade is Grade.ESTIMATED
        assert result(estimate).digits(25) == result(proved).digits(25)


@pytest.mark.parametrize(
    "phi",
    [
        "Piecewise((0, x < -1/3), (1/2, x < 5/3), (0, True))",
        "(max(1 - abs(x), 0) + max(1 - abs(x - 1/3), 0))/2",
        "Piecewise((cos(pi*x/2)**2, abs(x) < 1), (0, True))",
    ],
)
def test_a_users_kernel_matches_its_own_neurons(phi):
    s = sigmoidal_series("1 + x**2", custom_kernel(phi), "5/2", (0, 1))
    assert Value.sum(s.coefficients.values()).digits(20) == "1.0000000000000000000"
    for x in (fmpq(0), fmpq(2, 7), fmpq(1)):
        total = Value.sum(c * s.kernel.sigma(w * x - theta) for w, theta, c in s.neurons())
        assert s(x).digits(20) == total.digits(20)


@pytest.mark.parametrize(("r", "N"), [(1, None), (2, None), (3, 2)])
def test_scaling_series_match_their_definition(r, N):
    s = multiresolution_series("1 + abs(x - 1/3)", f"spline_scaling({r})", 2, (0, 1), N)
    sigma, reach = s.kernel.sigma, 110 if N is None else N
    coefficients = s.coefficients.between(-reach, reach)
    for k in (-reach, -1, 2, reach):
        # f' is ±1, and in the tail to the right of the kernel's centre, 1 - σ has the digits.
        rise = (lambda t: -s.kernel.complement(t)) if k < 0 else sigma
        expected = (rise(4 - k) - 2 * rise(fmpq(4, 3) - k) + rise(-k)) / 4
        assert coefficients[k].digits(25) == expected.digits(25)
    for derivative, value in enumerate([s("0.3"), s.derivative("0.3") / 4]):
        total = Value.sum(c * sigma(fmpq(6, 5) - k, derivative) for k, c in coefficients.items())
        assert value.digits(25) == (total if derivative else total + fmpq(4, 3)).digits(25)


def test_a_scaling_coefficient_far_from_where_f_varies_keeps_its_digits():
    s = multiresolution_series("relu(x - 1/2)", "spline_scaling(1)", 12, (0, 1))
    expected = (s.kernel.complement(2048) - s.kernel.complement(4096)) / 4096
    assert s.coefficients[0].digits(20) == expected.digits(20)
