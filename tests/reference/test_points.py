"""Evenly spaced exact points, which are made on demand."""

from fractions import Fraction

import pytest

from exactsig.numbers import Value, dumps, loads
from exactsig.reference.problem import Problem


def grid(*axis):
    return Problem({"kind": "kernel", "kernel": "logistic", "points": {"linspace": list(axis)}})


def points_of(problem):
    problem.solve()
    return problem.points


@pytest.mark.parametrize(
    ("first", "last", "count"),
    [
        ("-1/3", "5/7", 12),
        ("9", "-1", 7),
        ("2", "2", 3),
        ("1/3", "4", 1),
        ("-1e-322", "1e-322", 90),
        ("0", "1e309", 13),
    ],
)
def test_a_grid_holds_its_fractions_and_rounds_each_once(first, last, count):
    step = (Fraction(last) - Fraction(first)) / max(count - 1, 1)
    expected = [Fraction(first) + step * i for i in range(count)]
    points = points_of(grid(first, last, count))
    assert [x.to_fraction() for x in points.values()] == expected
    assert [x.to_fraction() for x in loads(dumps(points.part(1, 5))).values()] == expected[1:5]
    assert points.picked([count - 1]).values()[0].to_fraction() == expected[-1]
    assert [y.hex() for y in points.floats("float64")] == [Value(x).to_float().hex() for x in expected]


def test_a_long_grid_is_small():
    assert len(dumps(points_of(grid(0, 1, 10**7)))) < 1000
