"""At a low precision the bounds on truncation decide whether a ball is right, so a fault in one shows."""

import random

import pytest
from flint import fmpq

from exactsig.numbers import enclose_all, precision
from exactsig.sigmoidal import approximate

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
