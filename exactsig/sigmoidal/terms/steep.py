"""Gompertz coefficients where f falls so fast that they come from the doubly exponential side of φ.

The lattice rule bounds φ on a strip, where it is far larger on that side, so each gets an integral of its own.
"""

from itertools import takewhile

from flint import arb

from exactsig.numbers import magnitude_bits, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.terms.averages import Tails
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.runs import GUARD_BITS, runs, within

_FEW_PIECES = 8
_DEEPEST = 2**48


class Steep(Terms):
    """The `inner` terms of a bounded f, with all their digits. A sum of the series has no need of those."""

    def __init__(self, tails: Tails, inner: Terms) -> None:
        super().__init__()
        self._tails, self._inner, self.gap = tails, inner, inner.gap

    def balls(self, ks: range) -> list[arb]:
        return super().balls(ks) if ks and self._tails.is_steep(ks[-1]) else self._inner.balls(ks)

    def read_ahead(self, k: int, stop: int | None) -> None:
        if not self._tails.is_steep(k):
            self._inner.read_ahead(k, stop)

    def _enclose(self, ks: range) -> list[arb]:
        steep = track(list(takewhile(self._tails.is_steep, reversed(ks))), "coefficients")
        found = {k: ball for k in steep if (ball := self._alone(k)) is not None}
        for run in runs(k for k in ks if k not in found):
            found.update(zip(run, self._inner.balls(run), strict=True))
        return list(map(found.__getitem__, ks))

    def _alone(self, k: int) -> arb | None:
        """The first window shows the size of the term, and so how wide the next must be."""
        kernel, depth = self._tails.kernel, working_bits()
        for _ in range(3):
            left, right = kernel.reach(depth)
            scaled, complete = self._tails.window(k + left, k + right)
            if len(scaled.spans) > _FEW_PIECES:
                break
            total = direct_integrals(kernel, scaled, range(k, k + 1))[0]
            rest = self._tails.line.height() * arb((1, 1 - depth))
            if complete or (lacking := magnitude_bits(rest) + working_bits() - magnitude_bits(total)) <= 0:
                return total if complete else total + within(rest)
            if (depth := depth + lacking + GUARD_BITS) > _DEEPEST:
                break
        return None
