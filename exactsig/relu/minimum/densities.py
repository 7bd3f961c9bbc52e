"""A measure on the line as one density, and the intervals on which it has mass."""

from collections.abc import Sequence
from itertools import groupby

from flint import fmpq

from exactsig.calculus import Function, Piece, shown
from exactsig.errors import Undecided
from exactsig.formulas import ZERO, Formula, add, evaluate, exact_coefficients, select, variable
from exactsig.numbers import Value

_SAMPLE = fmpq(38197, 100003)
"""A fraction of a piece at which an ordinary density has no reason to vanish."""


def density_function(intervals: Sequence[tuple[Value, Value, Formula]]) -> Function:
    """The sum of densities on intervals, over their hull."""
    if len(intervals) < 2:
        low, high, density = intervals[0] if intervals else (Value(0), Value(0), ZERO)
        return Function(density, low, high)
    lows, highs, _ = zip(*intervals, strict=True)
    return Function(add(only_on(*interval) for interval in intervals), min(lows), max(highs))


def only_on(low: Value, high: Value, inside: Formula) -> Formula:
    x = variable("x")
    return select(x - low, ZERO, ZERO, select(x - high, inside, ZERO, ZERO))


def support(density: Function) -> list[tuple[Value, Value]]:
    """The largest intervals on which the density is positive almost everywhere."""
    runs = [list(run) for has_mass, run in groupby(density.pieces, _has_mass) if has_mass]
    return [(run[0].left, run[-1].right) for run in runs]


def _has_mass(piece: Piece) -> bool:
    """An analytic function that is not zero at one point is zero almost nowhere."""
    if piece.formula.op == "mul" and ZERO in piece.formula.args:
        return False
    if (coefficients := exact_coefficients(piece.formula)) is not None:
        return any(coefficient != 0 for coefficient in coefficients)
    sample = piece.left + (piece.right - piece.left) * _SAMPLE
    if piece.is_smooth and not evaluate(piece.formula, {"x": sample}).sign():
        raise Undecided(
            f"can't tell whether the density vanishes from {shown(piece.left)} to {shown(piece.right)}"
        )
    return True
