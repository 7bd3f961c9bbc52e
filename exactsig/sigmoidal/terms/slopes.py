"""The coefficients of S_w and G_w for a kernel that is not a spline: integrals of φ(wy - k) f'(y)."""

from itertools import pairwise

from flint import arb

from exactsig.progress import track
from exactsig.sigmoidal.kernels import Fejer, Kernel
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.lattice import Lattices
from exactsig.sigmoidal.terms.profiles import BandLimited, Profile
from exactsig.sigmoidal.terms.runs import blocks, widened
from exactsig.sigmoidal.terms.scaled import Scaled


class Slopes(Terms):
    """`slope` is f' on [a, b]."""

    def __init__(self, kernel: Kernel, profile: Profile | None, slope: Scaled) -> None:
        super().__init__()
        self._kernel, self._slope = kernel, slope
        self._lattices = None if profile is None else Lattices(slope, profile)
        self.gap = 1 if profile is None else 256

    def _enclose(self, ks: range) -> list[arb]:
        if self._lattices is None:
            integrals = direct_integrals(self._kernel, self._slope, ks)
        else:
            # Every block meets the whole interval, so short blocks would cost quadratic time.
            parts = track(list(blocks(ks, max(len(self._slope.cells), 1024))), "coefficients")
            integrals = [ball for part in parts for ball in self._lattices.integrals(part, arb(0))]
        step = 1 / self._slope.w.ball()
        return [integral * step for integral in integrals]


class FejerByParts(Slopes):
    """For an f whose derivative has no model: c_k is [φ(wy - k) f(y)] less the integral of φ'(t - k) f(t/w) dt."""

    def __init__(self, kernel: Fejer, scaled: Scaled) -> None:
        super().__init__(kernel, BandLimited(1, derivative=1), scaled)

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
