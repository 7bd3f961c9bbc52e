import math
import random

import pytest
from flint import fmpq

from exactsig.errors import InputError, Unsupported
from exactsig.formulas import number
from exactsig.geometry import HalfSpace, integrate, measure, polynomial_ring

SQUARE = [[-1, 1], [-1, 1]]
DISC = {"center": [0, 0], "radius": 1}


@pytest.mark.parametrize(
    ("domain", "mass"),
    [
        ([0, "pi/2"], "pi/2"),
        ([1, 1], 0),
        ([[0, "pi"], [1, 3]], "2*pi"),
        ({"vertices": [3, 1, 2]}, 2),
        ({"vertices": [[0, 0], ["sqrt(2)", 0], [0, 1], [0.1, 0.1], [1, 0]]}, "sqrt(2)/2"),
        ({"polygon": [[0, 0], [0, 2], [1, 2], [1, 1], [2, 1], [2, 0], [1, 0], [0, 0]]}, 3),
        ({"polygon": [[0, 0], [1, 1], [2, 2]]}, 0),
        ({"polygon": [[0, 0], ["pi", 0], [1, 1], [0, "pi"]]}, "pi"),
        ({"inequalities": ["0 <= x1 <= x2 < 1", "x1 <= 7"]}, "1/2"),
        ({"inequalities": ["x >= 0", "2*x <= 1"]}, "1/2"),
        ({"inequalities": ["abs(x1) + abs(x2) + abs(x3) <= 1"]}, "4/3"),
        ({"inequalities": ["0 <= x1 <= 1", "x1 == x2"]}, 0),
        ({"center": [1], "radius": 2}, 4),
        ({"center": [0, 1], "radius": "sqrt(2)"}, "2*pi"),
        ({"center": [0, 0, 5], "radius": 3}, "36*pi"),
        ({"center": [0] * 4, "radius": 1}, "pi**2/2"),
        ({"union": [[0, 2], [1, 3], [5, 6], [0.5, 1]]}, 4),
        ({"union": [[[0, 2], [0, 2]], [[1, 3], [1, 3]]]}, 7),
        ({"union": [DISC, {"center": [2, 0], "radius": 1, "density": 2}]}, "3*pi"),
        ({"union": [SQUARE, DISC]}, 4),
        ({"union": [[0, 1], {"points": [5, 6], "weights": [1, "1/2"]}]}, "5/2"),
        ({"gaussian": 3}, 1),
    ],
)
def test_exact_masses(domain, mass):
    assert integrate(1, domain, exact=True) == number(mass)


@pytest.mark.parametrize(
    ("domain", "mass"),
    [
        ({"union": [DISC, {"center": [1, 0], "radius": 1}]}, "4*pi/3 + sqrt(3)/2"),
        ({"union": [DISC, [[0, 2], [0, 2]]]}, "4 + 3*pi/4"),
        ({"union": [[[0, "pi"], [0, 1]], [[3, 4], [0, 2]]]}, "5"),
        ({"inequalities": ["0 <= x1 <= 1", "0 <= x2 <= 1", "x2 >= x1**2"]}, "2/3"),
        ({"inequalities": ["0 <= x2 <= x1 <= pi"]}, "pi**2/2"),
    ],
)
def test_certified_masses(domain, mass):
    assert integrate(1, domain).digits(20) == number(mass).digits(20)


def test_star_shaped_polygons_have_the_shoelace_area():
    rng = random.Random(0)
    directions = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1]
    directions.sort(key=lambda v: math.atan2(*v))
    for _ in range(40):
        ring = [(k * x, k * y) for x, y in directions if (k := rng.randint(1, 3))][:: rng.choice([1, -1])]
        area = abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(ring, ring[1:] + ring[:1], strict=True)))
        assert integrate(2, {"polygon": ring}).rational == area


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ([1, 0], "reversed"),
        ([0, 1, 2], "two ends"),
        ([[0, 1], [0]], "row 2"),
        ([], "not empty"),
        ("square", "expected"),
        ([0, float("nan")], "finite"),
        ({"vertexes": [[0, 0]]}, "did you mean 'vertices'"),
        ({"center": [0, 0], "radious": 1}, "did you mean 'radius'"),
        ({"center": [0, 0]}, "needs a radius"),
        ({"center": [0, 0], "radius": -1}, "negative"),
        ({"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "not simple"),
        ({"polygon": [[0, 0], [2, 0], [1, 0], [1, 1]]}, "not simple"),
        ({"inequalities": ["x1 >= 0", "x2 >= 0"]}, "unbounded"),
        ({"inequalities": ["x1**2 <= x2"]}, "unbounded"),
        ({"points": [1, 2], "weights": [1]}, "2 points but 1 weights"),
        ({"points": [1], "weights": [-1]}, "negative"),
        ({"union": [[0, 1], SQUARE]}, "different dimensions"),
        ({"gaussian": 2, "covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"gaussian": 10**6}, "limited"),
    ],
)
def test_bad_domains(domain, message):
    with pytest.raises(InputError, match=message):
        measure(domain)


def test_irrational_vertices_in_space_are_unsupported():
    with pytest.raises(Unsupported):
        measure({"vertices": [[0, 0, 0], ["pi", 0, 0], [0, 1, 0], [0, 0, 1]]})


@pytest.mark.parametrize(
    ("domain", "density"),
    [
        ([0, 1], -1),
        ([0, 1], "(x - 1/3)**2 - 1e-40"),
        ([0, 4], "sin(x)"),
        (SQUARE, "x1*x2"),
        (SQUARE, "(x1 - 1/3)**2 + (x2 - 1/7)**2 - 1e-30"),
        (SQUARE, "1 - 2*exp(-1e6*((x1 - 0.3)**2 + x2**2))"),
        ([[0, "pi"], [0, 1]], "3.14 - x1"),
        (DISC, "0.999 - r"),
        (DISC, "1.41 - x1 - x2"),
        ({"points": [1, -1]}, "x"),
        (SQUARE, lambda x, y: x),
    ],
)
def test_negative_densities_are_refused(domain, density):
    with pytest.raises(InputError, match="density is negative"):
        measure(domain, density)


@pytest.mark.parametrize(
    ("domain", "density", "mass"),
    [
        ([-1, 1], "1 - x**2", "4/3"),
        ([0, "2*pi"], "1 + sin(x)", "2*pi"),
        (SQUARE, "(x1 - x2)**2", "8/3"),
        (SQUARE, "2 - x1**2 - x2**2", "16/3"),
        (SQUARE, "max(0, 1 - abs(x1) - abs(x2))", "2/3"),
        (SQUARE, "x1**4*x2**2 + x1**2*x2**4 - 3*x1**2*x2**2 + 1", "16/5"),
        ([[0, "pi"], [0, "pi"]], "sin(x1)*sin(x2)", 4),
        ([[0, "pi"], [0, "pi"]], "1 + cos(x1 + x2)", "pi**2 - 4"),
        (DISC, "1 - r", "pi/3"),
        (DISC, "1/r", "2*pi"),
        (DISC, "1.42 - x1 - x2", "1.42*pi"),
    ],
)
def test_densities_that_touch_zero_are_accepted(domain, density, mass):
    assert integrate(1, domain, density).digits(20) == number(mass).digits(20)


def test_polynomial_parts():
    parts = measure(SQUARE, "relu(x1 + x2)").polynomial_parts()
    assert [(polytope.volume, density) for polytope, density in parts] == [
        (2, sum(polynomial_ring(2).gens()))
    ]
    assert measure(DISC).polynomial_parts() is None
    assert measure(SQUARE, "exp(x1)").polynomial_parts() is None


@pytest.mark.parametrize(
    "domain", [SQUARE, DISC, [["-pi", "pi"], [0, 1]], {"points": [[1, 2], [-1, 0]]}, [-1, 1]]
)
def test_restriction_halves_a_symmetric_measure(domain):
    whole = measure(domain)
    half = whole.restricted(HalfSpace([1, 0][: whole.dimension]))
    assert integrate(2, half).digits(20) == integrate(1, whole).digits(20)


def test_gaussian_moments():
    assert integrate("x1**4*x2**2 + x3", {"gaussian": 3}).rational == 3
    skewed = {"gaussian": 2, "mean": [1, 2], "covariance": [[2, "1/2"], ["1/2", 3]]}
    assert integrate("x1*x2", skewed).rational == fmpq(5, 2)
    # Isserlis: var1 var2 + 2 cov**2.
    assert integrate("(x1 - 1)**2*(x2 - 2)**2", skewed).rational == fmpq(13, 2)
