"""Polynomial facts about points on the graphs of transcendental functions, for z3.

Each is a consequence of convexity or of a bound on the derivative. They can prove a statement, never refute it.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import z3

# The argument and then the values, as z3 terms.
Graph = Sequence[tuple[Any, ...]]


# With more points than this, each is compared only with the one at 0.
_MAX_PAIRED = 10


def _pairs(at_zero: tuple[int, ...], points: Graph, ordered: bool = True) -> Iterator[tuple[Any, Any]]:
    groups = [[at_zero, *points]] if len(points) <= _MAX_PAIRED else [[at_zero, point] for point in points]
    for group in groups:
        yield from itertools.permutations(group, 2) if ordered else itertools.combinations(group, 2)


def exponential(points: Graph) -> Iterator[Any]:
    """exp is positive, and lies strictly above each of its tangents."""
    yield from (value > 0 for _, value in points)
    for (a, exp_a), (b, exp_b) in _pairs((0, 1), points):
        yield z3.If(a == b, exp_a == exp_b, exp_a > exp_b * (1 + a - b))
        yield (a < b) == (exp_a < exp_b)


def circle(points: Graph) -> Iterator[Any]:
    """(cos, sin) is on the unit circle, where a chord is shorter than its arc."""
    yield from (z3.And(value >= -1, value <= 1) for _, *values in points for value in values)
    yield from (cos * cos + sin * sin == 1 for _, cos, sin in points)
    for (a, cos_a, sin_a), (b, cos_b, sin_b) in _pairs((0, 1, 0), points, ordered=False):
        arc, across, up = z3.Abs(a - b), cos_a - cos_b, sin_a - sin_b
        shorter = z3.And(z3.Abs(across) < arc, z3.Abs(up) < arc)
        yield z3.If(a == b, z3.And(across == 0, up == 0), shorter)
    yield from (2 * cos >= 2 - a * a for a, cos, _ in points)


def _sigmoid(bound: Fraction, slope: Fraction) -> Callable[[Graph], Iterator[Any]]:
    def facts(points: Graph) -> Iterator[Any]:
        """An increasing function through the origin, below `bound` in size, whose secants are below `slope`."""
        yield from (z3.Abs(value) * bound.denominator < bound.numerator for _, value in points)
        for (a, at_a), (b, at_b) in _pairs((0, 0), points):
            rise = at_b - at_a
            yield (a < b) == (rise > 0)
            yield z3.Implies(a < b, rise * slope.denominator < slope.numerator * (b - a))

    return facts


FACTS: dict[str, Callable[[Graph], Iterator[Any]]] = {
    "exp": exponential,
    "circle": circle,
    "tanh": _sigmoid(bound=Fraction(1), slope=Fraction(1)),
    "atan": _sigmoid(bound=Fraction(11, 7), slope=Fraction(1)),
    "erf": _sigmoid(bound=Fraction(1), slope=Fraction(113, 100)),
}
