"""`Function`: a formula in x on a closed interval, split into smooth pieces."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactsig.calculus.arches import without_arch
from exactsig.calculus.model import Model
from exactsig.calculus.paving import integral_over
from exactsig.calculus.pieces import Piece, distinct_in_order, split
from exactsig.calculus.points import is_regular, shown, value_at
from exactsig.calculus.singularities import SingularEnd
from exactsig.calculus.zeros import factors, zeros_of
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import (
    Formula,
    FormulaLike,
    NumberLike,
    derivative,
    exact_coefficients,
    formula,
    nodes,
    number,
)
from exactsig.numbers import Grade, Value, polynomial_sum, precision, working_bits


class Function:
    """
    >>> f = Function("abs(x**2 - 2)", 0, 2)
    >>> f.breakpoints, f.integral()
    ([<exact 0>, <exact sqrt(2)>, <exact 2>], <exact -4/3 + 8*sqrt(2)/3>)
    """

    def __init__(
        self, source: FormulaLike, left: NumberLike, right: NumberLike, pieces: list[Piece] | None = None
    ) -> None:
        self.formula: Formula = formula(source)
        self.left, self.right = number(left), number(right)
        if self.left > self.right:
            raise InputError(f"the interval from {shown(self.left)} to {shown(self.right)} is reversed")
        if pieces is None:
            pieces = split(self.formula, self.left, self.right) if self.left < self.right else []
        self.pieces = pieces
        self.grade = Grade.weakest([self.formula.grade, self.left.grade, self.right.grade])
        self._model: Model | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": None}

    @property
    def breakpoints(self) -> list[Value]:
        """The ends of all the pieces, the interval's own included."""
        return [self.left, *(piece.right for piece in self.pieces)]

    def restricted(self, left: NumberLike, right: NumberLike) -> "Function":
        """The function on a subinterval, with no new search for kinks."""
        left, right = self._inside(left), self._inside(right)
        first = bisect_right(self.pieces, left, key=lambda piece: piece.right)
        last = bisect_left(self.pieces, right, key=lambda piece: piece.left)
        pieces = self.pieces[first:last] if left < right else []
        if pieces:
            pieces[0] = replace(pieces[0], left=left)
            pieces[-1] = replace(pieces[-1], right=right)
        return Function(self.formula, left, right, pieces)

    def derivative(self) -> "Function":
        """The derivative on each piece. Jumps contribute nothing."""
        pieces = []
        for piece in self.pieces:
            slope = replace(piece, formula=derivative(piece.formula))
            has_new_switch = piece.is_smooth and any(node.op == "select" for node in nodes(slope.formula))
            pieces += split(slope.formula, piece.left, piece.right) if has_new_switch else [slope]
        return Function(derivative(self.formula), self.left, self.right, pieces)

    def _inside(self, point: NumberLike) -> Value:
        x = number(point)
        if not self.left <= x <= self.right:
            raise InputError(
                f"x = {shown(x)} is outside the interval from {shown(self.left)} to {shown(self.right)}"
            )
        return x

    def limit(self, point: NumberLike, side: int) -> Value:
        """The limit from the right (side 1) or from the left (side -1)."""
        x = self._inside(point)
        index = (bisect_right if side > 0 else bisect_left)(self.pieces, x, key=lambda piece: piece.left) - 1
        if index < 0 or (side > 0 and x == self.right):
            raise InputError(f"the interval has no points on that side of x = {shown(x)}")
        piece = self.pieces[index]
        if piece.formula.grade is Grade.ESTIMATED or is_regular(piece.formula, x):
            return value_at(piece.formula, x)
        return SingularEnd(piece.formula, x, side).limit()

    def __call__(self, point: NumberLike) -> Value:
        """The formula's value, or where it has none, the limit that its sides share."""
        x = self._inside(point)
        try:
            value = value_at(self.formula, x)
            with precision(128):
                if value.grade is not Grade.CERTIFIED or value.ball().is_finite():
                    return value
        except LimitError:
            raise
        except InputError:
            if not self.pieces:
                raise
        first, *others = (self.limit(x, side) for side, end in ((-1, self.left), (1, self.right)) if x != end)
        if any(first != other for other in others):
            raise InputError(f"the formula is undefined at x = {shown(x)}, where it jumps")
        return first

    def zeros(self) -> list[Value]:
        """The zeros in order. Where the function vanishes on a whole piece, only that piece's ends are listed."""
        points = []
        for piece in self.pieces:
            searches = [
                zeros_of(factor, piece.left, piece.right)
                for factor in factors(piece.formula)
                if piece.is_smooth
            ]
            if not piece.is_smooth or any(search.doubts for search in searches):
                raise Undecided(
                    f"can't isolate the zeros between x = {shown(piece.left)} and x = {shown(piece.right)}"
                )
            if not any(search.is_everywhere for search in searches):
                points += [point for search in searches for point in search.points]
        for point in self.breakpoints:
            with suppress(InputError):
                points += [point] if self(point) == 0 else []
        return distinct_in_order(points)

    def model(self) -> Model:
        """Panels for at least the working precision."""
        if self._model is None or self._model.bits < working_bits():
            self._model = Model(self.pieces)
        return self._model

    def integral(self) -> Value:
        """Exact on polynomial pieces, and certified on the others."""
        at_points, closed_forms, others = [], [], []
        for piece in self.pieces:
            if piece.polynomial is not None:
                primitive = piece.polynomial.integral()
                at_points += [(primitive, piece.right), (-primitive, piece.left)]
            elif (coefficients := exact_coefficients(piece.formula)) is not None:
                closed_forms += [
                    c * (piece.right**k - piece.left**k) / k for k, c in enumerate(coefficients, 1)
                ]
            else:
                others.append(without_arch(piece))
        if others:
            _check_integrable(others)
            closed_forms.append(Value.computed(lambda: integral_over(others), self.grade))
        return Value.sum([polynomial_sum(at_points), *closed_forms])


def _check_integrable(pieces: list[Piece]) -> None:
    """Report divergence when the integral is asked for, and not later when its digits are."""
    for piece in pieces:
        for point, side in ((piece.left, 1), (piece.right, -1)):
            if piece.may_be_singular_at(point):
                SingularEnd(piece.formula, point, side).check_integrable()


def integrate(source: FormulaLike, left: NumberLike, right: NumberLike) -> Value:
    """
    >>> integrate("log(x)/sqrt(x)", 0, 1).digits(20)
    '-4.0000000000000000000'
    """
    return Function(source, left, right).integral()
