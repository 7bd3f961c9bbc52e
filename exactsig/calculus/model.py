"""`Model`: a function on an interval as a row of panels, at one precision."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from flint import arb, arb_poly

from exactsig.calculus.panels import Limit, Panel
from exactsig.calculus.paving import guard_bits, pave
from exactsig.calculus.pieces import Piece
from exactsig.numbers import Value, precision, working_bits


class Model:
    """Limits of integration have lower <= upper, and are clipped to the interval; None stands for its end.

    Give a limit that may be a singular point as a `Value`, so that it can be recognised exactly.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.bits = working_bits()
        self.panels: list[Panel] = pave(pieces)

    def integral(
        self, lower: Limit = None, upper: Limit = None, weight: arb_poly | None = None, origin: arb | int = 0
    ) -> arb:
        """The integral of f(y) weight(y - origin)."""
        return self.integrals(lower, upper, [arb_poly([1]) if weight is None else weight], origin)[0]

    def moments(self, lower: Limit, upper: Limit, origin: arb | int, count: int) -> list[arb]:
        """The integrals of f(y) (y - origin)**j for j < count."""
        return self.integrals(lower, upper, [arb_poly([0] * j + [1]) for j in range(count)], origin)

    def integrals(
        self, lower: Limit, upper: Limit, weights: list[arb_poly], origin: arb | int = 0
    ) -> list[arb]:
        totals = [arb(0)] * len(weights)
        with precision(working_bits() + guard_bits(self.bits)):
            for panel, start, stop in self._meeting(lower, upper):
                parts = panel.integrals(start, stop, weights, arb(origin))
                totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return totals

    def absolute_integral(self, lower: Limit = None, upper: Limit = None) -> arb:
        """An upper bound on the integral of |f|."""
        with precision(working_bits() + guard_bits(self.bits)):
            parts = (
                panel.absolute_integral(start, stop) for panel, start, stop in self._meeting(lower, upper)
            )
            return sum(parts, arb(0)).abs_upper()

    @cached_property
    def _reaches(self) -> tuple[list[arb], list[arb]]:
        """Exact ascending bounds: panel k and the later ones start after the first, the earlier end by the second."""
        starts = list(accumulate((panel.left.lower() for panel in reversed(self.panels)), min))[::-1]
        return starts, list(accumulate((panel.right.upper() for panel in self.panels), max))

    def _meeting(self, lower: Limit, upper: Limit) -> Iterator[tuple[Panel, Limit, Limit]]:
        """The panels that may meet [lower, upper], each with the limits that may cut it."""
        start, stop = (limit.ball() if isinstance(limit, Value) else limit for limit in (lower, upper))
        first = 0 if start is None or not start.is_finite() else bisect_right(self._reaches[1], start.lower())
        last = None if stop is None or not stop.is_finite() else bisect_left(self._reaches[0], stop.upper())
        for panel in self.panels[first:last]:
            yield (
                panel,
                None if start is None or start <= panel.left else lower,
                None if stop is None or stop >= panel.right else upper,
            )
