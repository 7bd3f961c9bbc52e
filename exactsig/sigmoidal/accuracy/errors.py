"""The sup, L1 and L2 errors of an operator on its interval."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import accumulate

from flint import arb, fmpq

from exactsig.calculus import Function
from exactsig.calculus.extrema import (
    Curve,
    ExactPiece,
    Extremum,
    FunctionCurve,
    Recentred,
    Tube,
    Window,
    lp_norm,
    maximize,
)
from exactsig.errors import LimitError
from exactsig.formulas import Formula, exact_coefficients
from exactsig.numbers import Grade, Value, precision
from exactsig.sigmoidal.accuracy.blocks import block_bound
from exactsig.sigmoidal.kernels import BSpline
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.terms.runs import hull

# The largest w (b - a) for which every unit interval is visited.
MAX_CELLS = 10**7
_SLOPE_BITS = 32
# From this many peaks on, each within a few unit intervals of the last, sharing expansions of the kernel pays.
_CROWD, _CROWD_GAP = 16, 4


def sup_error(operator: Operator, exact: bool = False) -> Extremum:
    """The supremum of |operator - f| on the interval. `.location` and `.locations()` tell where it is attained."""
    curve = ErrorCurve(operator)
    if _reproduces(operator):
        return Extremum(Value(0), lambda _, most: [curve.start, curve.stop][:most])
    if (period := _first_period(operator)) is None:
        return _searched(curve, exact)
    error = maximize(ErrorCurve(operator, period), (1, -1), exact)
    return Extremum(
        error, lambda digits, most: (error if most == 1 else _searched(curve, exact)).locations(digits, most)
    )


def _is_affine(f: Formula) -> bool:
    coefficients = exact_coefficients(f)
    return coefficients is not None and len(coefficients) <= 2


def _first_period(operator: Operator) -> Function | None:
    """f on a stretch that shows all of the error: for an affine f, the error of F has the period 1/w."""
    function, f = operator.function, operator.formula
    if operator.name != "F" or not _is_affine(f):
        return None
    end = Value((function.left + 2 / operator.w).bounds(40 + operator.w.floor().bit_length())[1])
    return function.restricted(function.left, end) if end.compare(function.right) == -1 else None


def _searched(curve: ErrorCurve, exact: bool) -> Extremum:
    if curve.blocks is None:
        curve.check_size()
    return maximize(curve, (1, -1), exact)


def l1_error(operator: Operator, exact: bool = False) -> Value:
    """The integral of |operator - f| over the interval."""
    return _norm(operator, 1, exact)


def l2_error(operator: Operator, exact: bool = False) -> Value:
    """The square root of the integral of (operator - f)**2 over the interval."""
    return _norm(operator, 2, exact)


def _norm(operator: Operator, p: int, exact: bool) -> Value:
    curve = ErrorCurve(operator)
    if _reproduces(operator):
        return Value(0)
    curve.check_size()
    return lp_norm(curve, p, exact)


def _reproduces(operator: Operator) -> bool:
    """Whether f is a constant that the operator leaves as it is, whatever the kernel."""
    support = operator.kernel.support
    if operator.name == "S" or (
        operator.name == "G" and support is not None and operator.w.compare(support[1]) in (0, 1)
    ):
        first, *others = {piece.formula for piece in operator.function.pieces}
        return not others and first.value is not None and not FunctionCurve(operator.function).isolated
    value = operator.formula.value
    return value is not None and (operator.name == "F" or value.rational == 0)


class ErrorCurve(Curve):
    """operator - f, on the interval or on a `part` of f."""

    def __init__(self, operator: Operator, part: Function | None = None) -> None:
        self.operator, self.target = operator, FunctionCurve(part or operator.function)
        self.start, self.stop = self.target.start, self.target.stop
        self.resolution = self.target.resolution
        self.grade = Grade.weakest([operator.grade, self.target.grade])
        self._w = operator.w.bounds(6)[1]
        self._cells = int((self._w * (self.stop - self.start).bounds(6)[1]).ceil())
        # The error of F and N is about f/w, and that of S and G may be as small as f/w**2.
        order = 2 if operator.name in "SG" else 1
        self.guard_bits = self.target.guard_bits + order * self._cells.bit_length()
        self.blocks = block_bound(operator)
        # With slow decay every batch sums over all the terms, so there should be few batches.
        self._cells_at_once = 128 if self.blocks else 1024 if operator.kernel.decay.exponential else 2**17

    def check_size(self) -> None:
        if self._cells > MAX_CELLS:
            raise LimitError(f"this error is limited to w (b - a) <= {MAX_CELLS:,}")

    @cached_property
    def isolated(self) -> list[tuple[Value, Value]]:  # type: ignore[override]
        return [(x, self.operator(x) - value) for x, value in self.target.isolated]

    def is_short(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> bool:
        # A B-spline needs no terms from far away, so its block bound is worth trying on short windows too.
        is_local = not in_mean and self.blocks is not None and isinstance(self.operator.kernel, BSpline)
        return bool((upper - lower) * self._w <= (12 if is_local else self._cells_at_once))

    def gathered(self, windows: list[Window]) -> list[Window]:
        crowds: list[list[Window]] = []
        for window in windows:
            if not crowds or (window[0] - crowds[-1][-1][1]) * self._w > _CROWD_GAP:
                crowds.append([])
            crowds[-1].append(window)
        return [
            window
            for crowd in crowds
            for window in (crowd if len(crowd) < _CROWD else [(crowd[0][0], crowd[-1][1])])
        ]

    def bound(self, lower: fmpq, upper: fmpq) -> arb:
        return arb.pos_inf() if self.blocks is None else self.blocks.on(lower, upper)

    def _clipped(self, lower: fmpq, upper: fmpq) -> tuple[Value, Value]:
        return max(self.start, Value(lower)), min(self.stop, Value(upper))

    def tubes(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> Iterator[Tube]:
        left, right = self._clipped(lower, upper)
        if not left < right:
            return
        if (upper - lower) * self._w > 1:
            # Whole unit intervals share their expansions of the kernel.
            w = self.operator.w
            left, right = Value(hull(w * left)[0].floor()) / w, Value(hull(w * right)[1].ceil()) / w
        patches = [
            Recentred(
                Tube(patch.left.ball(), patch.right.ball(), patch.center, patch.polynomial, patch.error)
            )
            for patch in self.operator.patches(left, right)
        ]
        ends = list(accumulate((patch.tube.right.upper() for patch in patches), max))
        starts = list(accumulate((patch.tube.left.lower() for patch in reversed(patches)), min))[::-1]
        for tube in self.target.tubes(lower, upper, in_mean):
            own = Recentred(tube)
            for patch in patches[
                bisect_left(ends, tube.left.lower()) : bisect_right(starts, tube.right.upper())
            ]:
                if not (difference := _difference(patch, own)).left > difference.right:
                    yield difference

    def exact_pieces(self, lower: fmpq, upper: fmpq) -> list[ExactPiece] | None:
        own = self.target.exact_pieces(lower, upper)
        if own is None:
            return None
        pieces = []
        for left, right, polynomial in own:
            found = self.operator.exact_pieces(left, right)
            if found is None:
                return None
            cut = ((max(start, left), min(stop, right), part - polynomial) for start, stop, part in found)
            pieces += [piece for piece in cut if piece[0] < piece[1]]
        return pieces

    def corner(self, lower: fmpq, upper: fmpq) -> Value | None:
        if (upper - lower) * self._w > 1:
            return None
        return self.target.corner(lower, upper, self._slopes(*self._clipped(lower, upper)))

    def _slopes(self, left: Value, right: Value) -> arb:
        """The range of the operator's derivative."""
        if isinstance(self.operator.kernel, BSpline) and left < right:
            # The search has the terms of these patches at hand. One without an error is the operator itself.
            patches = self.operator.patches(left, right)
            if all(patch.error.is_zero() for patch in patches):
                ranges = (
                    p.polynomial.derivative()(p.left.ball().union(p.right.ball()) - p.center) for p in patches
                )
                return reduce(arb.union, ranges)
        with precision(_SLOPE_BITS + self.guard_bits):
            return self.operator.derivative(Value.between(left, right)).ball()


def _difference(first: Recentred, second: Recentred) -> Tube:
    left, right = first.tube.left.max(second.tube.left), first.tube.right.min(second.tube.right)
    # A tube that lies mostly in the overlap keeps its centre, which saves expanding it again.
    kept = (
        tube.center for tube in (first.tube, second.tube) if tube.right - tube.left < (right - left) * 1.25
    )
    center = next(kept, ((left + right) / 2).mid())
    radius = (right - center).max(center - left).abs_upper()
    (one, error), (other, other_error) = first.about(center, radius), second.about(center, radius)
    return Tube(left, right, center, one - other, error + other_error)
