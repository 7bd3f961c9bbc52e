"""The partial sums P_k = f(a) + the sum of c_i over i < k, which turn S_w f into the sum of P_k ψ(t - k).

With Λ(u) = the sum of φ(u - j) over j < 0, P_k - f(a) is the integral of Λ(wy - k) f'(y). By parts,
P_k = f(a) (1 - Λ(wa - k)) + f(b) Λ(wb - k) - the integral of f dΛ. By (φ2), Λ falls from 1 to 0 within the
support of φ, so P_k depends on f near k/w alone, and needs no derivative of f.
"""

from functools import cached_property
from itertools import accumulate, pairwise

from flint import arb, fmpq, fmpq_poly

from exactsig.numbers import Value
from exactsig.sigmoidal.kernels import PiecewiseKernel
from exactsig.sigmoidal.terms.base import Exact, Terms, as_ball, plain
from exactsig.sigmoidal.terms.compact import StencilTerms
from exactsig.sigmoidal.terms.scaled import Scaled
from exactsig.sigmoidal.terms.stencil import Stencil, shifted


def knot_phases(kernel: PiecewiseKernel) -> list[fmpq]:
    """Where the knots fall between two integers, ascending."""
    return sorted({knot - knot.floor() for knot in kernel.knots})


def _fall(kernel: PiecewiseKernel) -> tuple[Stencil, list[tuple[fmpq, fmpq]]]:
    """-dΛ: its density, and its point masses as (place, mass), which only a kernel with jumps has."""
    (left, right), phases = kernel.support, knot_phases(kernel)
    grid = (n + phase for n in range(int(left.floor()), int(right.ceil())) for phase in phases)
    knots = [knot for knot in grid if left <= knot <= right - 1]
    pieces = [fmpq_poly([1])] * len(phases)
    for knot in knots:  # Λ(u) = Λ(u - 1) - φ(u)
        pieces.append(shifted(pieces[-len(phases)], -1) - kernel.sigma_piece(kernel.piece_index(knot), 1))
    sides = pairwise(pieces[len(phases) - 1 :])
    masses = [(knot, (before - after)(knot)) for knot, (before, after) in zip(knots, sides, strict=True)]
    density = [-piece.derivative() for piece in pieces[len(phases) : -1]]
    return Stencil(knots, density), [(knot, mass) for knot, mass in masses if mass != 0]


class _End:
    """Λ(t - k) for each k, at one end t of the interval."""

    def __init__(self, kernel: PiecewiseKernel, t: Value) -> None:
        left, right = kernel.support
        self._ks = range((t - right).floor() + 1, (t - left).floor() + 1)
        self._sums = list(accumulate((plain(kernel.phi(t - k)) for k in self._ks), initial=fmpq(0)))

    def __getitem__(self, k: int) -> Exact:
        if k >= self._ks.stop:
            return fmpq(1)
        return self._sums[max(k - self._ks.start, 0)]


class Levels(Terms):
    """P_k, for a piecewise-polynomial kernel."""

    def __init__(self, kernel: PiecewiseKernel, scaled: Scaled, interval: tuple[Value, Value]) -> None:
        super().__init__()
        self._kernel, self._scaled, self._interval = kernel, scaled, interval

    @cached_property
    def _parts(self) -> tuple[StencilTerms, list[tuple[fmpq, fmpq]]]:
        stencil, masses = _fall(self._kernel)
        return StencilTerms(stencil, lambda *_: self._scaled, Value(1)), masses

    @cached_property
    def _ends(self) -> list[tuple[Exact, _End]]:
        function, w = self._scaled.function, self._scaled.w
        return [(plain(function(x)), _End(self._kernel, w * x)) for x in self._interval]

    def _point_terms(self, k: int) -> list[Exact]:
        """What the ends of the interval and the point masses add to P_k."""
        (at_start, start), (at_end, end) = self._ends
        parts = [(at_start, 1 - start[k]), (at_end, end[k])]
        terms = [height * share for height, share in parts if isinstance(share, Value) or share != 0]
        for place, mass in self._parts[1]:
            x = Value(k + place) / self._scaled.w
            if self._interval[0] < x <= self._interval[1]:
                terms.append(mass * plain(self._scaled.function(x)))
        return terms

    def exact(self, ks: range) -> list[Exact] | None:
        integrals = self._parts[0].exact(ks)
        if integrals is None:
            return None
        return [sum(self._point_terms(k), integral) for k, integral in zip(ks, integrals, strict=True)]

    def _enclose(self, ks: range) -> list[arb]:
        integrals = zip(ks, self._parts[0].balls(ks), strict=True)
        return [sum(map(as_ball, self._point_terms(k)), integral) for k, integral in integrals]


class Clamped(Terms):
    """The levels of a series that keeps only the terms `kept`: flat outside them, and starting at `base`."""

    def __init__(self, levels: Terms, kept: range, base: Value) -> None:
        super().__init__()
        self._levels, self._kept, self._base = levels, kept, base

    def _clamp(self, k: int) -> int:
        return min(max(k, self._kept.start), self._kept.stop)

    def _needed(self, ks: range) -> tuple[range, range]:
        first = self._kept.start
        return range(first, first + 1), range(self._clamp(ks[0]), self._clamp(ks[-1]) + 1)

    def exact(self, ks: range) -> list[Exact] | None:
        first, held = self._needed(ks)
        start, levels = self._levels.exact(first), self._levels.exact(held)
        if start is None or levels is None:
            return None
        offset = plain(self._base - start[0])
        return [levels[self._clamp(k) - held.start] + offset for k in ks]

    def _enclose(self, ks: range) -> list[arb]:
        first, held = self._needed(ks)
        base, levels = self._base.ball(), self._levels.balls(held)
        offset = base - self._levels.balls(first)[0]
        return [base if k <= first.start else levels[self._clamp(k) - held.start] + offset for k in ks]
