"""From B-splines to spline scaling functions, which are sums of their shifts with weights α_m."""

from flint import arb

from exactsig.numbers import working_bits
from exactsig.sigmoidal.kernels import SplineScaling
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.products import slide
from exactsig.sigmoidal.terms.runs import GUARD_BITS, overlap, widened, within

# How far past the usual reach a tiny term looks for the weights that make it up.
_FARTHEST = 2**14


class Filtered(Terms):
    """The sum of α_m b_(k+m) over all m, where |b_k| <= bound, and b_k = 0 outside `support` if given."""

    def __init__(self, kernel: SplineScaling, inner: Terms, bound: arb, support: range | None = None) -> None:
        super().__init__()
        self._weights, self._inner, self._bound, self._support = kernel.weights, inner, bound, support
        self.bound = 2 * self._weights.tail(0) * bound
        """An upper bound of the size of every term."""

    def _enclose(self, ks: range) -> list[arb]:
        reach, support = self._weights.reach(working_bits()), self._support
        if support is None:
            return self._summed(widened(ks, reach, reach), ks, reach)[0]
        if not support:
            return [arb(0)] * len(ks)
        distance = max(support.start - ks.start, ks.stop - support.stop, 0)
        while True:
            held = overlap(widened(ks, distance + reach, distance + reach), support)
            terms, rest = self._summed(held, ks, distance + reach)
            least = rest * arb(2) ** (working_bits() - 3 * GUARD_BITS)
            if reach > _FARTHEST or not any(term.abs_upper() < least for term in terms):
                return terms
            reach *= 2

    def _summed(self, held: range, ks: range, reach: int) -> tuple[list[arb], arb]:
        """The terms from the weights with |m| <= reach, and the bound on the others that they include."""
        every = range(held[0] - ks[-1], held[-1] - ks[0] + 1)
        offsets = overlap(every, range(-reach, reach + 1))
        complete = held == self._support and offsets == every
        rest = arb(0) if complete else 2 * self._weights.tail(reach + 1) * self._bound
        pair = self._inner.balls(held), self._weights.between(offsets[0], offsets[-1])
        error = within(rest)
        return [term + error for term in slide([pair], held, offsets, ks)], rest
