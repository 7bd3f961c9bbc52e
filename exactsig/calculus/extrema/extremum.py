"""A supremum as a `Value` that also tells where it is attained."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from flint import arb

from exactsig.calculus.extrema import exact as exactly
from exactsig.calculus.extrema.curve import Curve, ExactPiece
from exactsig.calculus.extrema.search import Search
from exactsig.errors import Undecided, Unsupported
from exactsig.numbers import Grade, Value, dumps, loads, precision, working_bits

# Each doubling of the precision is dear, so a result that seems to be zero is given up on early.
REACH = 256
_DIGITS = 30


class Extremum(Value):
    """A supremum or infimum, with the points at which it is attained or approached from one side."""

    __slots__ = ("_locate",)

    def __init__(self, value: Value, locate: Callable[[int, int | None], list[Value]]) -> None:
        """`locate(digits, most)` gives `locations(digits)[:most]`."""
        super().__init__(value)
        self._locate = locate

    def locations(self, digits: int = _DIGITS, most: int | None = None) -> list[Value]:
        """Where it is attained, ascending, or only the first `most` of those places.

        An exact extremum lists exactly its points, and the ends of each piece that is level at that height.
        Otherwise every such point lies in one of the listed enclosures, and each enclosure holds a point
        whose height matches the extremum to `digits` digits.
        """
        return self._locate(digits, most)

    @property
    def location(self) -> Value:
        """The first of `locations()`."""
        return self.locations(most=1)[0]

    def rough_location(self, digits: int) -> Value:
        """The first place, as finding `digits` digits of the height fixes it: to at least about half as many."""
        place = self.locations(max(digits, _DIGITS), most=1)[0]
        if place.grade is Grade.EXACT:
            return place
        with precision(_DIGITS):  # So few bits ask for no further search.
            ball = place.ball()
        return Value.computed(lambda: ball, place.grade, reach=0)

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
        return Extremum(found[0], lambda _, most: found[1][:most])
    if exact:
        raise Unsupported("no exact form of the supremum is known: that takes rational piecewise polynomials")
    value = Value.computed(search.enclosure, curve.grade, REACH)
    return Extremum(value, partial(_locations, search, value))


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


def _locations(search: Search, value: Value, digits: int, most: int | None) -> list[Value]:
    value.refine(digits)
    return list(islice(map(_place, _summits(search)), most))


def _summits(search: Search) -> Iterator[Search]:
    """A search in each window, but for those that are only the flank of a peak in another."""
    for window in search.windows:
        part = search.within(window)
        if len(search.windows) > 1:
            # All outside the windows is below the lower bound, so what stays above it is a peak of its own.
            part.advance(part.bits + 1)
        if part.windows:
            yield part


def _place(part: Search) -> Value:
    """Where the curve is highest within one window."""
    if (corner := part.corner()) is not None:
        return corner

    def enclose() -> arb:
        # A smooth maximum fixes its place to half as many bits as its height.
        part.advance(2 * working_bits())
        return part.span()

    return Value.computed(enclose, part.curve.grade, reach=0)
