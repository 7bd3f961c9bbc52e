"""The walk round a polygon against the sum over pairs, which shares none of its formulas."""

from fractions import Fraction
from random import Random

import pytest

from exactsig.relu import Network
from exactsig.relu.risk import pairs, planar, polyhedral, risk, risk_gradient, sums

POLYGONS = [
    [(-1, 1), (-1, 1)],
    {"vertices": [(0, 0), (3, 0), (1, 2)]},
    {"vertices": [(2, 0), (1, 2), (-1, 2), (-2, 0), (-1, -2), (1, -2)]},
]
POOLS = [
    [-2, -1, 0, 1, 2],
    [Fraction(k, 7) for k in range(-9, 10)],
    [0, 1, -1, 1 + Fraction(1, 10**30), Fraction(1, 10**30), 2**62, 0.1],
]


def results(seed, **options):
    draw = Random(seed)
    rows = [draw.choices(POOLS[seed % 3], k=4) for _ in range(draw.choice([1, 5, 40]))]
    rows = [[1, 1, 0, 1], *(row for row in rows if any(row[:3]))]
    network = Network([r[:2] for r in rows], [r[2] for r in rows], [r[3] for r in rows], [1, "1/3"], -1)
    problem = network, draw.choice(["0", "x1*x2**2 - 1"]), POLYGONS[seed // 3 % 3], "3/2"
    gradient = risk_gradient(*problem, **options)
    weights = [entry for row in gradient["weights"] for entry in row]
    return [risk(*problem, **options), *weights, *gradient["biases"], *gradient["skip"], gradient["offset"]]


@pytest.mark.parametrize("seed", range(18))
def test_against_pairs(seed, monkeypatch):
    monkeypatch.setattr(planar, "_FIRST_ROWS", 2)
    monkeypatch.setattr(planar, "_PAIRS_PER_JOB", 200)
    walked = [value.to_fraction() for value in results(seed, exact=True)]
    monkeypatch.setattr(polyhedral, "PlanarIntegrals", pairs.PairIntegrals)
    assert walked == [value.to_fraction() for value in results(seed, exact=True)]


@pytest.mark.parametrize("seed", [1, 7])
def test_balls_give_the_exact_digits(seed, monkeypatch):
    expected = [value.digits(200) for value in results(seed)]
    monkeypatch.setattr(sums, "PARTIAL_BITS", 0)
    quick = results(seed)
    assert quick[0].grade == "certified"
    assert [value.digits(200) for value in quick] == expected
