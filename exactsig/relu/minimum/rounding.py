"""Arrays of floats that bound balls, and operations that keep them bounds.

IEEE 754 rounds +, *, / and sqrt to the nearest float, so the next float outward bounds the true result.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

TINY = 1e-300
"""Added to every radius: it covers underflow, and keeps 0 * inf from arising."""


def up(x: Any) -> Floats:
    result: Floats = np.nextafter(x, np.inf)
    return result


def down(x: Floats) -> Floats:
    """The next float below. Infinity stays, since it marks what is impossible."""
    return np.where(x == np.inf, x, np.nextafter(x, -np.inf))


def sum_up(*terms: Floats) -> Floats:
    return reduce(lambda a, b: up(a + b), terms)


def product_up(*factors: Floats) -> Floats:
    """An upper bound on a product of positive numbers."""
    return reduce(lambda a, b: up(a * b), factors)


def root_up(x: Floats) -> Floats:
    return up(np.sqrt(x))


def approximate(balls: Iterable[arb]) -> tuple[Floats, Floats]:
    """Finite centres, and radii around them that cover the balls."""
    listed = list(balls)
    centres = np.array([float(ball) for ball in listed], dtype=np.float64)
    radii = np.array([float(ball.rad()) for ball in listed], dtype=np.float64)
    known = np.isfinite(centres) & np.isfinite(radii)
    radii = (radii + np.abs(centres) * 2.0**-51) * (1 + 2.0**-50) + TINY
    return np.where(known, centres, 0.0), np.where(known, radii, np.inf)


def magnitude(balls: Iterable[arb]) -> Floats:
    """Upper bounds on absolute values."""
    centres, radii = approximate(balls)
    return up(np.abs(centres) + radii)


def at_least(balls: Iterable[arb]) -> Floats:
    """Lower bounds on numbers that are known not to be negative."""
    centres, radii = approximate(balls)
    return np.maximum(down(centres - radii), 0.0)


def lost_bits(ball: arb, bits: int) -> int:
    """What cancellation has cost a ball that was computed with so many bits."""
    return min(max(bits - int(ball.rel_accuracy_bits()), 0), bits)
