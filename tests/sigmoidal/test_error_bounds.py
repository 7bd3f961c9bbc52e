"""At a low precision the bounds on truncation decide whether a ball is right, so a fault in one shows."""

import random

import pytest
from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import enclose_all, precision
from exactsig.sigmoidal import approximate
from exactsig.sigmoidal.terms.products import fixed_product

CONTINUOUS = [
    "exp({c}*x)*cos({n}*x)",
    "1/(1 + {n}**2*(x - {c})**2)",
    "abs(x - {c})*cos(x) + 1",
    "max(sin({n}*x), {c}/3)",
    "sqrt(abs(x - {c}))",
    "atan({n}*x) + x**2",
    "exp(-{n}*x**2)",
    "max(0, 1 - abs(x*{n} - {c}))",
    "abs(x**2 - 2)",
]
JUMPING = ["Heaviside(x - {c})*cos(x)", "sign(x - sqrt(2))/(2 + sin(x))"]
SERIES = [
    "bspline(1)",
    "bspline(2)",
    "bspline(5)",
    "bspline(8)",
    "fejer",
    "spline_scaling(1)",
    "spline_scaling(4)",
]
AVERAGES = ["logistic", "tanh", "gompertz(2, 3)", "gompertz(1/3, 1/2)", "bspline(3)"]


def draw(seed):
    rng = random.Random(seed)
    name = rng.choice("SGFN")
    shape = rng.choice(CONTINUOUS + (JUMPING if name in "FN" else []))
    f = shape.format(c=f"({rng.randint(-5, 5)}/7)", n=rng.choice([1, 2, 9]))
    w = rng.choice(["1", "7/3", "pi", "8", "10*sqrt(2)", "50", "1000"] + ([] if "exp" in f else ["1/5"]))
    N = rng.choice([3, 20]) if name in "GN" or rng.random() < 0.2 else None
    interval = rng.choice([(0, 1), ("-2/3", "pi/2")])
    kernel = rng.choice(SERIES if name in "SG" else AVERAGES)
    points = [fmpq(rng.randint(-100, 200), 101) for _ in range(2)]
    points += [fmpq(i, 2000) for i in range(rng.choice([0, 0, 160]))]
    return (name, f, kernel, w, interval, N), min(N or 12, 12), points


def results(arguments, reach, points, bits):
    s = approximate(*arguments)
    values = [*s.coefficients.between(-reach, reach).values(), *s.values(points), *s.derivatives(points)]
    with precision(bits):
        enclose_all(values)
        return [value.ball() for value in values]


def check(seed):
    case = draw(seed)
    for rough, fine in zip(results(*case, 6 + seed % 20), results(*case, 80), strict=True):
        assert fine.rad() < 1e-12 and rough.is_finite() and rough.overlaps(fine), case[0]


@pytest.mark.parametrize("seed", range(12))
def test_a_rough_ball_holds_the_fine_one(seed):
    check(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12, 300))
def test_many_more(seed):
    check(seed)


@pytest.mark.parametrize("seed", range(20))
def test_a_fixed_point_product_holds_every_product_of_points_in_the_balls(seed):
    rng = random.Random(seed)
    width, spread = rng.choice([4, 30, 100]), rng.choice([0, 3, 300])

    def draw_points():
        count = rng.choice([1, 5, 200])
        return [fmpq(rng.randint(-99, 99), 7 << rng.randint(0, spread)) for _ in range(count)]

    def blurred(points):
        # Each point lies at the edge of its ball.
        return [arb(x + abs(x) / 2**width, abs(x) / 2**width) for x in points]

    pairs = [(draw_points(), draw_points()) for _ in range(3)]
    exact = sum((fmpq_poly(first) * fmpq_poly(second) for first, second in pairs), fmpq_poly())
    with precision(128):
        balls = fixed_product([tuple(map(blurred, pair)) for pair in pairs], range(400), width)
    with precision(1000):
        for i, ball in enumerate(balls):
            assert ball.contains(arb(exact[i])) and ball.rad() < 2.0 ** (36 - width)


def test_a_polynomial_on_the_unit_ball_bounds_the_sum_of_its_sizes():
    """`fixed_product` relies on this, which goes beyond the range of the polynomial."""
    rng = random.Random(0)
    for length in (2, 3, 30, 3000):
        for bits in (40, 5000):
            with precision(bits):
                signs = arb_poly([arb(rng.choice([-3, 3])) / 3 for _ in range(length)])
                assert signs(arb(0, 1)).abs_upper() >= length


def test_a_series_is_flat_beyond_the_interval():
    s = approximate("S", "x**x", "bspline(3)", "pi", (0, 1))
    assert [value.bounds(20) for value in (*s.derivatives([-3, 5]), s.coefficients[-2])] == [(0, 0)] * 3
