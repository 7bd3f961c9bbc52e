"""Gompertz coefficients where f falls so fast that they come from the doubly exponential side of φ.

The lattice rule bounds φ on a strip, where it is far larger on that side, so each gets an integral of its own,
or far beyond the support of f, an asymptotic series.
"""

from contextlib import suppress

from flint import arb

from exactsig.errors import Undecided
from exactsig.numbers import magnitude_bits, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import Gompertz
from exactsig.sigmoidal.terms.averages import Tails
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.beyond import beyond_support
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.runs import GUARD_BITS, runs, within

_FEW_PIECES = 8
_DEEPEST = 2**36


class Steep(Terms):
    """The `inner` terms of a bounded f, with all their digits. A sum of the series has no need of those."""

    def __init__(self, kernel: Gompertz, tails: Tails, inner: Terms) -> None:
        super().__init__()
        self._kernel, self._tails, self._inner, self.gap = kernel, tails, inner, inner.gap

    def balls(self, ks: range) -> list[arb]:
        balls, goal = self._inner.balls(ks), working_bits() - GUARD_BITS
        poor = (k for k, ball in zip(ks, balls, strict=True) if ball.rel_accuracy_bits() < goal)
        for run in runs(filter(self._tails.is_steep, poor)):
            for k, ball in zip(run, super().balls(run), strict=True):
                balls[k - ks.start] = ball if ball.is_finite() else balls[k - ks.start]
        return balls

    def read_ahead(self, k: int, stop: int | None) -> None:
        self._inner.read_ahead(k, stop)

    def _enclose(self, ks: range) -> list[arb]:
        """A term is not finite where neither way serves."""
        whole, found = self._tails.whole, {}
        if whole is not None:
            found = dict(beyond_support(self._kernel, whole, self._tails.line.height(), ks))
        for k in track(ks, "coefficients"):
            if k not in found or found[k].rel_accuracy_bits() < working_bits() - 3 * GUARD_BITS:
                with suppress(Undecided):
                    found[k] = self._alone(k)
        return [found.get(k, arb.nan()) for k in ks]

    def _alone(self, k: int) -> arb:
        """The first window shows the size of the term, and so how wide the next must be."""
        kernel, whole, depth = self._kernel, self._tails.whole, working_bits()
        if whole is not None and not kernel.sigma_ball((whole.spans[-1].end - k).ball()) > arb(
            (1, -_DEEPEST)
        ):
            raise Undecided("the term is too small for an integral")
        for _ in range(3):
            left, right = kernel.reach(depth)
            scaled = whole or self._tails.window(k + left, k + right)[0]
            if len(scaled.spans) > _FEW_PIECES:
                break
            total = direct_integrals(kernel, scaled, range(k, k + 1))[0]
            rest = arb(0) if whole else self._tails.line.height() * arb((1, 1 - depth))
            if whole or (lacking := magnitude_bits(rest) + working_bits() - magnitude_bits(total)) <= 0:
                return total + within(rest)
            if (depth := depth + lacking + GUARD_BITS) > _DEEPEST:
                break
        raise Undecided("no window of f was found that makes up the term")
