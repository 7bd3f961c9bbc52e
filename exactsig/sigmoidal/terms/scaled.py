"""A piecewise function seen in the variable t = wx."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from flint import arb, arb_poly, arb_series, fmpq, fmpq_poly

from exactsig.calculus import Function, taylor_polynomial
from exactsig.formulas import Formula, enclose, taylor
from exactsig.numbers import Value, working_bits
from exactsig.sigmoidal.terms.products import trimmed
from exactsig.sigmoidal.terms.runs import hull


class Span(NamedTuple):
    """One smooth piece, on [left, right] in x and [start, end] in t."""

    formula: Formula
    polynomial: fmpq_poly | None
    left: Value
    right: Value
    start: Value
    end: Value


class Scaled:
    """g(t/w) for a `Function` g, and zero outside its interval."""

    def __init__(self, function: Function, w: Value) -> None:
        self.function, self.w = function, w
        self.spans = [
            Span(piece.formula, piece.polynomial, piece.left, piece.right, w * piece.left, w * piece.right)
            for piece in function.pieces
            if piece.polynomial is None or not piece.polynomial.is_zero()
        ]
        self._starts = [hull(span.start)[0].floor() for span in self.spans]
        self._ends = [hull(span.end)[1].ceil() for span in self.spans]

    @property
    def cells(self) -> range:
        """The integers n for which g may be other than zero on [n, n + 1)."""
        return range(int(self._starts[0]) - 1, int(self._ends[-1]) + 1) if self.spans else range(0)

    def near(self, lower: fmpq, upper: fmpq) -> list[Span]:
        """The pieces, other than zero, that may meet (lower, upper)."""
        return self.spans[bisect_right(self._ends, lower) : bisect_left(self._starts, upper)]

    def taylor(self, span: Span, center: arb, terms: int) -> arb_poly:
        """The Taylor polynomial of a piece, in t - center."""
        step = 1 / self.w.ball()
        return taylor(span.formula, {"x": arb_series([center * step, step], prec=2)}, terms)

    def expansion(self, span: Span, center: int, radius: fmpq) -> tuple[arb_poly, arb] | None:
        """A polynomial in t - center and its error within `radius`, which is small beside the piece there."""
        if span.polynomial is not None:
            return self.taylor(span, arb(center), span.polynomial.length()), arb(0)
        step = 1 / self.w.ball()
        size = enclose(span.formula, {"x": arb(center, radius) * step}).abs_upper()
        if not size.is_finite():
            return None
        tolerance = size * arb((1, -working_bits()))
        if (found := taylor_polynomial(span.formula, center * step, radius * step, tolerance)) is None:
            return None
        # Cauchy's estimate asks for more terms than the series turns out to need.
        polynomial, dropped = trimmed(found[0](arb_poly([0, step])), arb(radius), tolerance)
        return polynomial, found[1] + dropped
