"""A supremum as a `Value` that also tells where it is attained."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exactsig.calculus.extrema import exact as exactly
from exactsig.calculus.extrema.curve import Curve, ExactPiece
from exactsig.calculus.extrema.search import Search
from exactsig.errors import Undecided, Unsupported
from exactsig.numbers import Grade, Value, bits_for, dumps, loads

# Each doubling of the precision is dear, so a result that seems to be zero is given up on early.
REACH = 256
_SPARE_BITS = 32


class Extremum(Value):
    """A supremum or infimum, with the points at which it is attained or approached from one side."""

    __slots__ = ("_locate",)

    def __init__(self, value: Value, locate: Callable[[int], list[Value]]) -> None:
        super().__init__(value)
        self._locate = locate

    def locations(self, digits: int = 30) -> list[Value]:
        """Where it is attained, ascending.

        An exact extremum lists exactly its points, and the ends of each piece that is level at that height.
        Otherwise every such point lies in one of the listed enclosures, and each enclosure holds a point
        whose height matches the extremum to `digits` digits.
        """
        return self._locate(digits)

    @property
    def location(self) -> Value:
        """The first of `locations()`."""
        return self.locations()[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (dumps((Value(self), self._locate)),)


def _restore(state: bytes) -> Extremum:
    return Extremum(*loads(state))


def maximize(curve: Curve, signs: tuple[int, ...] = (1,), exact: bool = False) -> Extremum:
    """The supremum of the curve times any of the signs: (1, -1) gives the sup norm."""
    search = Search(curve, signs)
    search.advance()
    found = _exact_maximum(search)
    if found is not None:
        return Extremum(found[0], lambda _: list(found[1]))
    if exact:
        raise Unsupported("no exact form of the supremum is known: that takes rational piecewise polynomials")
    value = Value.computed(search.enclosure, curve.grade, REACH)
    return Extremum(value, lambda digits: _locations(search, value, digits))


def _exact_maximum(search: Search) -> tuple[Value, list[Value]] | None:
    pieces: list[ExactPiece] = []
    for window in search.windows:
        found = search.curve.exact_pieces(*window)
        if found is None:
            return None
        pieces += found
    try:
        best, places = exactly.highest([*exactly.candidates(pieces), *search.curve.isolated], search.signs)
    except Undecided:
        return None
    return (best, places) if best.grade is Grade.EXACT else None


def _locations(search: Search, value: Value, digits: int) -> list[Value]:
    curve = search.curve
    value.refine(digits)
    corners = search.corners()
    if any(corner is None for corner in corners):
        # A smooth maximum fixes its place to half as many digits as its height.
        search.advance(2 * bits_for(digits) + _SPARE_BITS)
        corners = search.corners()
    return [
        _inside(curve, Value(lower), Value(upper)) if corner is None else corner
        for corner, (lower, upper) in zip(corners, search.windows, strict=True)
    ]


def _inside(curve: Curve, lower: Value, upper: Value) -> Value:
    ends = max(lower, curve.start), min(upper, curve.stop)
    return Value.computed(lambda: ends[0].ball().union(ends[1].ball()), curve.grade, reach=0)
