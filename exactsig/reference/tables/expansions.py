"""Correctly rounded floats for dense points, from one polynomial with a proved error for each short cell.

The polynomials are evaluated in NumPy at twice the precision of float64. A point whose rounding that leaves
open is reported as such, and goes the ordinary way.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly

from exactsig.numbers import precision
from exactsig.reference.floats import FLOAT_TYPES, Floats
from exactsig.reference.problem import Expansion, Piece

_BITS = 100
_MOST_TERMS = 64
# For |u| <= 1, compensated Horner errs by at most (2n + 3)^2 2^-106 < 2^-91 of the sum of the terms'
# sizes (Graillat, Langlois and Louvet), plus a few times n 2^-1074 if anything underflows.
_RELATIVE_ERROR = 2.0**-90
_UNDERFLOW_ERROR = 2.0**-1000


class _Cell(NamedTuple):
    """For a float x from low to high, a polynomial in u = (x - origin) / scale, where |u| <= 1."""

    low: float
    high: float
    origin: float
    scale: float
    error: float
    heads: list[float]
    tails: list[float]


def rounded_by_expansions(expansions: Sequence[Expansion], points: Floats, dtype: str) -> Floats:
    """The function at each point, rounded to `dtype`, or NaN where that is not proved."""
    rounded = np.full(len(points), np.nan)
    for expansion in expansions:
        rest = np.isnan(rounded)
        with precision(_BITS):
            cells = [cell for piece in expansion(points[rest]) if (cell := _cell(piece))]
        if cells:
            rounded[rest] = _rounded(cells, points[rest], dtype)
    return rounded


def _rounded(cells: list[_Cell], points: Floats, dtype: str) -> Floats:
    lows, highs, origins, scales, errors = np.array([cell[:5] for cell in cells]).T
    heads, tails = np.zeros((2, max(len(cell.heads) for cell in cells), len(cells)))
    for i, cell in enumerate(cells):
        heads[: len(cell.heads), i], tails[: len(cell.tails), i] = cell.heads, cell.tails
    kind, cell_of = FLOAT_TYPES[dtype], np.searchsorted(lows, points, "right") - 1
    with np.errstate(all="ignore"):
        head, tail = _horner(heads, tails, cell_of, (points - origins[cell_of]) / scales[cell_of])
        # Doubling covers the rounding of tail ± error, and rounding is monotonic.
        error = 2 * errors[cell_of]
        low, high = head + (tail - error), head + (tail + error)
    rounded, inside = kind.round(high), (lows[cell_of] <= points) & (points <= highs[cell_of])
    proved = np.isfinite(high) & (kind.round(low) == rounded) & ~kind.is_tie(low) & ~kind.is_tie(high)
    # The two zeros compare equal, but a negative number rounds to -0.
    proved &= np.signbit(low) == np.signbit(high)
    return np.where(inside & proved, rounded, np.nan)


def _cell(piece: Piece) -> _Cell | None:
    low = math.nextafter(float(piece.left.upper()), math.inf)
    high = math.nextafter(float(piece.right.lower()), -math.inf)
    if not -(2.0**1000) < low <= high < 2.0**1000:
        return None
    # A multiple of every point's ulp that lies between it and zero, so that the subtraction is exact.
    nearest = min(max(0.0, low), high)
    origin = nearest - math.fmod(nearest, math.ulp(max(-low, high)))
    farthest = max(origin - low, high - origin)
    scale = 2.0 ** max(math.frexp(farthest)[1], -1000)
    shifted = piece.polynomial(arb_poly([origin - piece.centre, scale]))
    heads = list(map(float, shifted.coeffs()[:_MOST_TERMS]))
    # Whatever is left out here counts in the error.
    negligible = _RELATIVE_ERROR * max(map(abs, heads), default=0.0)
    while heads and abs(heads[-1]) < negligible:
        heads.pop()
    rest = shifted - arb_poly(heads)
    tails = list(map(float, rest.coeffs()[: len(heads)]))
    reach = arb(farthest) / scale
    sizes = arb_poly(list(map(abs, heads)))(reach)
    error = abs((rest - arb_poly(tails))(arb(0, reach))) + sizes * arb(_RELATIVE_ERROR) + abs(piece.error)
    if not error.is_finite():
        return None
    bound = 0.0 if error.is_zero() else float(error.upper()) * (1 + 2.0**-40) + _UNDERFLOW_ERROR
    return _Cell(low, high, origin, scale, bound, heads, tails)


def _horner(heads: Floats, tails: Floats, cell_of: np.ndarray, x: Floats) -> tuple[Floats, Floats]:
    x_high, x_low = _split(x)
    head, tail = np.zeros_like(x), np.zeros_like(x)
    for j in reversed(range(len(heads))):
        # Dekker's product and Knuth's sum each return their rounding error exactly.
        high, low = _split(head)
        product = head * x
        lost = low * x_low - (((product - high * x_high) - low * x_high) - high * x_low)
        head, carry = _two_sum(product, heads[j][cell_of])
        tail = tail * x + (lost + carry + tails[j][cell_of])
    return _two_sum(head, tail)


def _split(x: Floats) -> tuple[Floats, Floats]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)
