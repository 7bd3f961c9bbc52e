"""Correctly rounded floats for dense points, from one polynomial with a proved error for each short cell.

The polynomials are evaluated in NumPy at twice the precision of float64. A point whose rounding that leaves
open is reported as such, and goes the ordinary way.
"""

import numpy as np
from flint import arb, arb_poly, fmpq

from exactsig.numbers import precision
from exactsig.reference.floats import FLOAT_TYPES, Floats
from exactsig.reference.problem import Expansion

# Powers of two, each tried on the points that the one before left open.
_WIDTHS = (2.0**-2, 2.0**-4, 2.0**-7)
_TERMS = 24
_BITS = 128
# With fewer points, a cell's polynomial costs more than it saves.
_LEAST_POINTS = 12
# Compensated Horner errs by at most (2n + 3)^2 2^-106 < 2^-94 of the sum of the terms' sizes (Graillat,
# Langlois and Louvet), plus a few times n 2^-1074 if anything underflows.
_RELATIVE_ERROR = 2.0**-90
_UNDERFLOW_ERROR = 2.0**-1000


def rounded_by_expansion(expansion: Expansion, points: Floats, dtype: str) -> Floats:
    """The function at each point, rounded to `dtype`, or NaN where that is not proved."""
    rounded = np.full(len(points), np.nan)
    for width in _WIDTHS:
        rest = np.isnan(rounded)
        if np.count_nonzero(rest) < _LEAST_POINTS:
            break
        rounded[rest] = _rounded(expansion, points[rest], dtype, width)
    return rounded


def _rounded(expansion: Expansion, points: Floats, dtype: str, width: float) -> Floats:
    # Each point lies `offset` from a multiple of the width, away from zero. Both parts are exact.
    offsets = np.fmod(points, width)
    middles = (points - offsets) + np.copysign(width / 2, points)
    usable = (offsets != 0) & (np.abs(points) < 2.0**40)
    cells, cell_of, counts = np.unique(np.where(usable, middles, 0), return_inverse=True, return_counts=True)
    rows = np.full((len(cells), 2 * _TERMS + 1), np.nan)
    with precision(_BITS):
        for i in np.flatnonzero((counts >= _LEAST_POINTS) & (cells != 0)).tolist():
            rows[i] = _cell(expansion, cells[i].item(), width)
    if np.isnan(rows[:, -1]).all():
        return np.full(len(points), np.nan)
    kind, by_term = FLOAT_TYPES[dtype], rows.T.copy()
    with np.errstate(all="ignore"):
        head, tail = _horner(by_term[:_TERMS], by_term[_TERMS:-1], cell_of, offsets)
        # Doubling covers the rounding of tail ± error, and rounding is monotonic.
        error = 2 * by_term[-1][cell_of]
        low, high = head + (tail - error), head + (tail + error)
    rounded = kind.round(high)
    proved = np.isfinite(high) & (kind.round(low) == rounded) & ~kind.is_tie(low) & ~kind.is_tie(high)
    return np.where(proved, rounded, np.nan)


def _cell(expansion: Expansion, middle: float, width: float) -> list[float] | float:
    """The heads and tails of the coefficients in the offset, then a bound of every error."""
    centre, half = fmpq(*middle.as_integer_ratio()), fmpq(*(width / 2).as_integer_ratio())
    found = expansion(centre, half, _TERMS)
    if found is None:
        return np.nan
    polynomial, remainder = found
    shifted = polynomial(arb_poly([half if middle < 0 else -half, 1]))
    heads = list(map(float, shifted.coeffs()))
    rest = shifted - arb_poly(heads)
    tails = list(map(float, rest.coeffs()))
    sizes = arb_poly(list(map(abs, heads)))(arb(width))
    error = abs((rest - arb_poly(tails))(arb(0, width))) + sizes * arb(_RELATIVE_ERROR) + remainder
    if not error.is_finite():
        return np.nan
    bound = 0.0 if error.is_zero() else float(error.upper()) * (1 + 2.0**-40) + _UNDERFLOW_ERROR
    return [*heads, *[0.0] * (_TERMS - len(heads)), *tails, *[0.0] * (_TERMS - len(tails)), bound]


def _horner(heads: Floats, tails: Floats, cell_of: np.ndarray, x: Floats) -> tuple[Floats, Floats]:
    x_high, x_low = _split(x)
    head, tail = np.zeros_like(x), np.zeros_like(x)
    degree = np.flatnonzero(np.nan_to_num(heads).any(axis=1)).max(initial=0)
    for j in range(degree, -1, -1):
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
