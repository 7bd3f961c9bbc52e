"""The coefficients of S_w and G_w for a kernel that is not a spline: integrals of φ(wy - k) f'(y)."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from flint import arb

from exactsig.progress import track
from exactsig.sigmoidal.kernels import Fejer, Kernel
from exactsig.sigmoidal.terms.band import BandIntegrals
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.lattice import Lattices
from exactsig.sigmoidal.terms.profiles import Profile
from exactsig.sigmoidal.terms.runs import blocks, widened
from exactsig.sigmoidal.terms.scaled import Scaled


class Slopes(Terms):
    """`slope` is f' on [a, b], and `integrals` gives its integrals against φ(t - k)."""

    def __init__(self, slope: Scaled, integrals: Callable[[range], list[arb]], gap: int = 256) -> None:
        super().__init__()
        self._slope, self._integrals, self.gap = slope, integrals, gap

    def _enclose(self, ks: range) -> list[arb]:
        # Every block meets the whole interval, so short blocks would cost quadratic time.
        parts = track(list(blocks(ks, max(len(self._slope.cells), 1024))), "coefficients")
        step = 1 / self._slope.w.ball()
        return [integral * step for part in parts for integral in self._integrals(part)]


def formula_slopes(kernel: Kernel, profile: Profile | None, slope: Scaled) -> Slopes:
    if profile is None:
        return Slopes(slope, partial(direct_integrals, kernel, slope), gap=1)
    return Slopes(slope, Lattices(slope, profile).integrals)


class FejerSlopes(Slopes):
    def __init__(self, slope: Scaled, order: int = 0) -> None:
        band = BandIntegrals(slope, 1)
        super().__init__(slope, lambda ks: band.taylor(ks, arb(0), range(order, order + 1))[0])


class FejerByParts(FejerSlopes):
    """For an f whose derivative has no model: c_k is [φ(wy - k) f(y)] less the integral of φ'(t - k) f(t/w) dt."""

    def __init__(self, kernel: Fejer, scaled: Scaled) -> None:
        super().__init__(scaled, order=1)
        self._kernel = kernel

    def _enclose(self, ks: range) -> list[arb]:
        function, w, phi = self._slope.function, self._slope.w.ball(), self._kernel.phi_ball
        (start, first), (end, last) = (
            (w * x.ball(), function(x).ball()) for x in (function.left, function.right)
        )
        integrals = zip(ks, super()._enclose(ks), strict=True)
        return [last * phi(end - k) - first * phi(start - k) - w * integral for k, integral in integrals]


class Differences(Terms):
    """P_(k+1) - P_k, which is c_k without a derivative of f."""

    def __init__(self, levels: Terms) -> None:
        super().__init__()
        self._levels = levels

    def _enclose(self, ks: range) -> list[arb]:
        return [after - before for before, after in pairwise(self._levels.balls(widened(ks, 0, 1)))]
