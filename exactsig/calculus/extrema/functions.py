"""The supremum, infimum and sup norm of a formula on an interval."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.calculus.envelopes import closeness_within
from exactsig.calculus.extrema.curve import Curve, ExactPiece, Tube
from exactsig.calculus.extrema.extremum import Extremum, maximize
from exactsig.calculus.extrema.singular import Cusp
from exactsig.calculus.function import Function
from exactsig.calculus.model import Model
from exactsig.calculus.panels import Panel, TaylorPanel
from exactsig.calculus.pieces import Piece
from exactsig.calculus.points import gap, hull, is_regular, shown
from exactsig.errors import InputError, Unsupported
from exactsig.formulas import Formula, FormulaLike, NumberLike, nodes, taylor
from exactsig.numbers import Grade, Value, magnitude_bits, working_bits

# Within this many halvings of a singular point, a window gets tubes of full accuracy.
_ACCURATE_HALVINGS = 16
_RESOLUTION_BITS = 12
# A comparison with a computed number gives up at about twice this many bits.
_COMPARED_BITS = 1024


class FunctionCurve(Curve):
    """A bounded `Function` as a curve."""

    def __init__(self, function: Function) -> None:
        if not function.pieces:
            raise InputError("the interval must have positive length")
        self.function, self.start, self.stop = function, function.left, function.right
        self.grade = function.grade
        lower, upper = gap(self.start, self.stop)
        self.guard_bits += int((max(abs(lower), abs(upper)) / (upper - lower)).ceil().bit_length())
        if any(x.rational is None for x in function.breakpoints):
            self.resolution = min(upper - lower, fmpq(1)) / 2**_COMPARED_BITS
        self._cusps: dict[tuple[Formula, int], list[Cusp]] = {}
        for piece in function.pieces:
            for point, side in ((piece.left, 1), (piece.right, -1)):
                if piece.is_smooth and not piece.formula.is_total and not is_regular(piece.formula, point):
                    self._cusps.setdefault((piece.formula, side), []).append(Cusp(piece.formula, point, side))

    @cached_property
    def isolated(self) -> list[tuple[Value, Value]]:  # type: ignore[override]
        function = self.function
        points = [(cusp.point, cusp.limit) for cusps in self._cusps.values() for cusp in cusps]
        if not any(node.op in ("select", "floor") for node in nodes(function.formula)):
            return points
        for index, x in enumerate(function.breakpoints):
            with suppress(InputError):  # The formula may have no value where it jumps.
                value, limit = function(x), function.limit(x, -1 if index else 1)
                if (
                    value.grade is not Grade.EXACT
                    or limit.grade is not Grade.EXACT
                    or value.compare(limit) != 0
                ):
                    points.append((x, value))
        return points

    def pieces(self, lower: fmpq, upper: fmpq) -> list[Piece]:
        """The function's pieces, cut to the window."""
        left, right = max(self.start, Value(lower)), min(self.stop, Value(upper))
        return self.function.restricted(left, right).pieces if left < right else []

    def tubes(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> Iterator[Tube]:
        if self.function.formula.grade is Grade.ESTIMATED:
            # A callable may be noisy, which a narrow window would take for the function.
            low, high = arb(lower), arb(upper)
            for tube in map(_tube, self.function.model().panels):
                if not (tube.right < low or tube.left > high):
                    yield tube._replace(left=tube.left.max(low), right=tube.right.min(high))
            return
        inner = []
        for piece in self.pieces(lower, upper):
            cusps = self._cusps_of(piece)
            for cusp in (cusp for cusp in cusps if not cusp.is_removable):
                closeness = self._closeness(piece, cusp, in_mean)
                yield from [cusp.core(closeness)] if in_mean else cusp.shells(closeness)
                cut = cusp.point + fmpq(cusp.side, 2**closeness)
                piece = replace(piece, left=cut) if cusp.side > 0 else replace(piece, right=cut)
            if not any(cusp.is_removable for cusp in cusps):
                # Marked so, the piece is not searched for singular ends, which a very near one would mislead.
                piece = replace(piece, is_smooth=piece.is_smooth and piece.formula.is_total)
            inner.append(piece)
        if inner:
            yield from map(_tube, Model(inner).panels)

    def _closeness(self, piece: Piece, cusp: Cusp, in_mean: bool) -> int:
        """Accurate tubes begin at the distance 2**-closeness from the singular point."""
        start, stop = gap(piece.left, piece.right)
        least = closeness_within((stop - start) / 4)
        if not in_mean:
            return least + _ACCURATE_HALVINGS
        # As near as the working precision can tell x from the point.
        size = abs(cusp.point.ball()) + (self.stop - self.start).ball()
        return max(least, working_bits() - _RESOLUTION_BITS - magnitude_bits(size))

    def _cusps_of(self, piece: Piece) -> list[Cusp]:
        return [
            cusp
            for point, side in ((piece.left, 1), (piece.right, -1))
            for cusp in self._cusps.get((piece.formula, side), ())
            if cusp.point.compare(point) == 0
        ]

    def exact_pieces(self, lower: fmpq, upper: fmpq) -> list[ExactPiece] | None:
        pieces = self.pieces(lower, upper)
        exact = [(piece.left, piece.right, p) for piece in pieces if (p := piece.polynomial) is not None]
        return exact if len(exact) == len(pieces) else None

    def corner(self, lower: fmpq, upper: fmpq, tilt: arb | None = None) -> Value | None:
        """With `tilt`, for the function minus any other whose slopes on the window lie in that ball."""
        pieces, tilt = self.pieces(lower, upper), arb(0) if tilt is None else tilt
        ends = [piece.left for piece in pieces] + [piece.right for piece in pieces[-1:]]
        corners = [
            end for end in ends if end.rational not in (lower, upper) or end is self.start or end is self.stop
        ]
        if len(corners) != 1 or not all(self._is_steep(piece, lower, upper, tilt) for piece in pieces):
            return None
        return corners[0]

    def _is_steep(self, piece: Piece, lower: fmpq, upper: fmpq, tilt: arb) -> bool:
        if cusps := self._cusps_of(piece):
            closeness = closeness_within(upper - lower) - 2
            return upper - lower < fmpq(1, 32) and cusps[0].is_steeper_than(tilt, closeness)
        slope = taylor(piece.formula, {"x": arb_series([hull(lower, upper), 1])}, 2)[1]
        return slope.is_finite() and tilt.is_finite() and slope != tilt


def _tube(panel: Panel) -> Tube:
    if isinstance(panel, TaylorPanel):
        return Tube(panel.left, panel.right, panel.center, panel.polynomial, panel.error)
    # What is left of the singular panels are removable singularities, where x = point + side t.
    center = ((panel.left + panel.right) / 2).mid()
    local = arb_poly([(center - panel.point.ball()) * panel.side, panel.side])
    total, error = arb_poly(), arb(0)
    for term in panel.terms:
        power = term.power.unique_fmpz()
        if panel.ramification != 1 or term.logs or not term.power.is_exact() or power is None or power < 0:
            raise Unsupported(f"can't bound the function near x = {shown(panel.point)}")
        total += term.polynomial.left_shift(int(power))(local)
        error += term.error
    return Tube(panel.left, panel.right, center, total, error)


def supremum(source: FormulaLike, left: NumberLike, right: NumberLike, exact: bool = False) -> Extremum:
    """The least upper bound of a bounded formula in x on [left, right].

    >>> top = supremum("x**2 - 3*Heaviside(x - 3/2)", 0, 2)
    >>> top, top.location
    (<exact 9/4>, <exact 3/2>)
    """
    return maximize(FunctionCurve(Function(source, left, right)), (1,), exact)


def infimum(source: FormulaLike, left: NumberLike, right: NumberLike, exact: bool = False) -> Extremum:
    """The greatest lower bound of a bounded formula in x on [left, right]."""
    top = maximize(FunctionCurve(Function(source, left, right)), (-1,), exact)
    return Extremum(-top, top.locations)


def sup_norm(source: FormulaLike, left: NumberLike, right: NumberLike, exact: bool = False) -> Extremum:
    """The least upper bound of a formula's absolute value on [left, right]."""
    return maximize(FunctionCurve(Function(source, left, right)), (1, -1), exact)
