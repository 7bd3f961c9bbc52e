"""The coefficients of F_w and N_{N,w} for a kernel without end: integrals of φ(t - k) f(t/w) over the line."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from operator import truediv

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.errors import InputError
from exactsig.formulas import enclose
from exactsig.numbers import Grade, Value, magnitude_bits, precision, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import AnalyticKernel, Decay, Gompertz, Kernel
from exactsig.sigmoidal.line import ADVICE, Line
from exactsig.sigmoidal.terms.base import Exact, Terms, plain
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.lattice import Lattice
from exactsig.sigmoidal.terms.products import around_zero
from exactsig.sigmoidal.terms.profiles import Profile
from exactsig.sigmoidal.terms.runs import (
    BOUND_BITS,
    GUARD_BITS,
    blocks,
    guard_bits,
    hull,
    overlap,
    runs,
    within,
)
from exactsig.sigmoidal.terms.scaled import Scaled, Span
from exactsig.sigmoidal.terms.stencil import differentiated, factorials

_BLOCK, _SHORT_BLOCK = 2048, 256
_BOX_BITS = 56
# f is steep if it falls by this factor while the kernel's tail falls by e.
_STEEP = 16
# How far in t from its own index a tiny term looks for the part of f that makes it up.
FARTHEST = 2**15
# The same limit, in bits that the kernel has lost.
DEEPEST = 2**24


def most_bits(decay: Decay) -> int | None:
    """The precision that is worth using for a sum or an integral that cuts off a tail like a power."""
    if decay.exponential:
        return None
    with precision(BOUND_BITS):
        return max(2 * GUARD_BITS - magnitude_bits(decay.tail(arb(FARTHEST // 16))), 32)


class Tails:
    """How much f, far from a stretch of t, can add to an integral against the kernel."""

    def __init__(self, kernel: Kernel, line: Line, w: Value) -> None:
        self.kernel, self.line, self.w = kernel, line, w
        with precision(64):
            self._least_w, self._rate = hull(w)[0], hull(kernel.decay.rate)[0]
        if kernel.support is not None:
            return
        self._room = self._rate - line.rate / self._least_w
        if not (self._room > 0 or (line.rate == 0 and kernel.decay.power - line.power_bound()[1] > 1)):
            raise InputError(
                f"f: it may grow too fast for the integrals against {kernel} to converge; {ADVICE}"
            )

    def in_x(self, lower: int, upper: int) -> tuple[fmpq, fmpq]:
        """Short rationals in x around a stretch of t."""
        with precision(BOUND_BITS + max(abs(lower), abs(upper)).bit_length()):
            return hull(Value(lower) / self.w)[0], hull(Value(upper) / self.w)[1]

    def around(self, ts: range) -> tuple[arb, Decay]:
        """(C, bound) such that |φ(u) f((t + u)/w)| <= C bound(u) for t in the closed stretch.

        C bounds what lies beyond the kernel's reach, and so is 0 for a compact support.
        """
        if self.kernel.support is not None:
            return arb(0), self.kernel.decay
        decay, (lower, upper) = self.kernel.decay, self.in_x(ts.start, ts.stop)
        if not decay.exponential and not self.line.is_bounded:
            # max(1, |t + u|/w) is at most `largest` times 1 + |u|.
            (size, power), largest = self.line.power_bound(), max(-lower, upper, 1 / self._least_w, fmpq(1))
            return (size * arb(largest) ** arb(power)).upper(), replace(decay, power=decay.power - power)
        slack = self._least_w * min(self._room / 8, fmpq(1, 256)) if self._room > 0 else fmpq(1)
        size, rate = self.line.envelope(lower, upper, slack)
        return size, replace(decay, rate=Value(self._rate - rate / self._least_w))

    def reach(self, bits: int, slowed: Decay) -> tuple[int, int]:
        """The offsets outside which the kernel, times the growth of f, has lost that many bits."""
        if slowed.exponential:
            return self.kernel.reach(self.own_loss(bits, slowed))
        left, right = self.kernel.reach(bits)
        return max(left, -FARTHEST // 16), min(right, FARTHEST // 16)

    def may_widen(self, depth: int) -> bool:
        """Whether to look beyond where the kernel has lost that many bits, for the digits of a tiny result."""
        if self.kernel.support is not None or not self.kernel.decay.exponential:
            return False
        return depth < (3 * working_bits() if self.line.is_guessed else DEEPEST)

    def own_loss(self, bits: int, slowed: Decay) -> int:
        """The bits that the kernel alone loses, while its product with the growth of f loses that many."""
        return int(bits * self._rate / hull(slowed.rate)[0]) if slowed.exponential else bits

    def likely_fall(self, ks: range, size: arb) -> int:
        """A guess at how many bits below `size` the least of the terms is, which only steers the work."""
        with precision(BOUND_BITS + max(abs(ks.start), abs(ks.stop)).bit_length()):
            places = (arb(k, 2) / self.w.ball() for k in (ks[0], ks[-1]))
            ends = [ball for x in places if (ball := enclose(self.line.formula, {"x": x})).is_finite()]
        if not ends or size.is_zero():
            return 0
        fall = magnitude_bits(size) - min(map(magnitude_bits, ends))
        return min(max(fall, 0), 3 * GUARD_BITS + int(len(ks) * self._rate * 3 / 4))

    @cached_property
    def whole(self) -> Scaled | None:
        """All of f, if its support is compact."""
        radius = self.line.radius
        return None if radius is None else Scaled(self.line.on(fmpq(-radius), fmpq(radius)), self.w)

    def is_steep(self, k: int) -> bool:
        """A guess at whether the term comes from the doubly exponential side of a Gompertz kernel."""
        if not (isinstance(self.kernel, Gompertz) and self.line.is_bounded and not self.line.is_guessed):
            return False
        if self.whole is not None and self.whole.spans and k > hull(self.whole.spans[-1].end)[0]:
            return True
        with precision(BOUND_BITS + abs(k).bit_length()):
            places = (arb(k - fmpq(1, 7) - back) / self.w.ball() for back in (1 / self._rate, 0))
            before, here = (enclose(self.line.formula, {"x": x}) for x in places)
            return bool(here != 0 and abs(before) > abs(here) * _STEEP)

    def floor(self, ks: range, size: arb) -> arb:
        """How small a term is worth resolving. The far side of ψ outweighs any that falls faster than that does."""
        if not self.is_steep(ks[-1]):
            return arb(0)
        return size * arb((1, -GUARD_BITS - int((abs(ks[-1]) + len(ks) // 2) * self._rate * 3 / 2)))

    def window(self, lower: int, upper: int) -> tuple[Scaled, bool]:
        """f on a stretch of t, and whether it vanishes outside."""
        left, right = self.in_x(lower, upper)
        radius = self.line.radius if self.kernel.support is None else None
        if radius is None:
            return Scaled(self.line.on(left, right), self.w), False
        complete = left <= -radius and radius <= right
        left, right = (min(max(end, fmpq(-radius)), fmpq(radius)) for end in (left, right))
        return Scaled(self.line.on(left, right), self.w), complete


class Averages(Terms):
    """For any f that the kernel's decay outweighs."""

    def __init__(self, tails: Tails, profile: Profile | None) -> None:
        super().__init__()
        self._tails, self._profile = tails, profile
        self.gap = 1 if profile is None else _SHORT_BLOCK
        self._moments: tuple[int, list[arb]] = (0, [])

    def _enclose(self, ks: range) -> list[arb]:
        found: dict[int, arb] = {}
        for block in track(list(blocks(ks, _BLOCK)), "coefficients"):
            if isinstance(self._tails.kernel, AnalyticKernel):
                found.update(self._where_slow(block))
            for run in runs([k for k in block if k not in found], self.gap):
                found.update(zip(run, self._block(run), strict=True))
        return list(map(found.__getitem__, ks))

    def _where_slow(self, ks: range) -> Iterator[tuple[int, arb]]:
        """The terms for which f varies so slowly that one polynomial P holds as far as the kernel reaches."""
        size, slowed = self._tails.around(ks)
        reach = max(map(abs, self._tails.reach(working_bits() + GUARD_BITS, slowed)))
        # P outgrows f at the edge, and a quarter more reach usually makes up for that.
        longer = reach + reach // 4
        scaled, _ = self._tails.window(ks[0] - longer - 2, ks[-1] + longer + 2)
        for span, block in _blocks_inside(scaled, ks, reach + 1):
            for tried in (reach, longer) if _inside(span, block, longer + 1) == block else (reach,):
                balls = self._from_polynomial(scaled, span, block, tried, size * slowed.tail(arb(tried)))
                if balls is None:
                    break
                # Where f falls steeply, the lattice rule keeps more digits.
                least = balls[len(balls) // 2].rad() * arb((1, _goal(ks) - 2 * GUARD_BITS))
                if all(sum(map(abs, end), arb(0)) > least for end in (balls[:2], balls[-2:])):
                    yield from zip(block, balls, strict=True)
                    break

    def _from_polynomial(
        self, scaled: Scaled, span: Span, ks: range, reach: int, tail: arb
    ) -> list[arb] | None:
        """The integral of φ(t - k) P(t) is a polynomial in k, made of the kernel's moments.

        `tail` bounds what f adds beyond the reach on one side.
        """
        center, radius, decay = ks[len(ks) // 2], fmpq(len(ks) // 2 + reach), self._tails.kernel.decay
        if (expansion := scaled.expansion(span, center, radius)) is None:
            return None
        polynomial, error = expansion
        if not (room := decay.rate.ball() - polynomial.length() / radius) > 0:
            return None
        # At a distance s beyond the radius, |P| <= peak exp(s degree/radius).
        peak = arb_poly([abs(c) for c in polynomial.coeffs()])(arb(radius))
        error += 2 * (tail + peak * decay.at(arb(reach)) / room)
        in_k = differentiated(self._moment_series(polynomial.length()), polynomial) + within(error)
        return around_zero(in_k, len(ks) // 2)[: len(ks)]

    def _moment_series(self, terms: int) -> arb_poly:
        if self._moments[0] != working_bits() or len(self._moments[1]) < terms:
            moments = self._tails.kernel.moment_balls(terms + terms // 4)
            self._moments = working_bits(), list(map(truediv, moments, factorials(len(moments))))
        return arb_poly(self._moments[1][:terms])

    def _block(self, ks: range) -> list[arb]:
        (size, slowed), profile, zero = self._tails.around(ks), self._profile, arb(0)
        fall, floor = self._tails.likely_fall(ks, size), self._tails.floor(ks, size)
        # Where f falls steeply, its bound on a box is far above most of its values there.
        bits = _goal(ks) + min(fall // 2, _BOX_BITS)
        depth = bits + 3 * GUARD_BITS + fall
        while True:
            left, right = self._tails.reach(depth, slowed)
            reach = max(-left, right) + 3
            scaled, complete = self._tails.window(ks[0] - reach, ks[-1] + reach)
            rest = zero if complete else 2 * size * slowed.tail(arb(reach))
            if profile is None:
                return [ball + within(rest) for ball in direct_integrals(self._tails.kernel, scaled, ks)]
            # A kernel that falls very fast on the real line, as Gompertz's does, falls later beside it.
            negligible = arb((1, profile.growth_bits - self._tails.own_loss(depth, slowed)))
            while left > 3 - reach and profile.total(range(left - 2, left - 1)) > negligible:
                left -= 1
            lattice, near = Lattice(scaled, profile, bits), range(left - 1, right + 1)
            sizes = lattice.sizes(profile, ks, near, floor)
            rest += lattice.left_out(profile, ks, near)
            least = magnitude_bits(min(sizes)) - max(lattice.growth_bits - GUARD_BITS, 0)
            lacking = 0 if rest.is_zero() else magnitude_bits(rest) + bits - least
            if lacking <= 0 or len(lattice.cells) > FARTHEST or not self._tails.may_widen(depth):
                with precision(working_bits() + profile.growth_bits):
                    sums, error = lattice.sums(profile, ks, near, sizes), within(rest)
                    return [total + error for total in sums]
            depth += min(lacking + GUARD_BITS + depth // 16, depth)


def _blocks_inside(scaled: Scaled, ks: range, margin: int) -> Iterator[tuple[Span, range]]:
    """Short blocks of k that stay `margin` within one piece."""
    for span in scaled.spans:
        for block in blocks(_inside(span, ks, margin), _SHORT_BLOCK):
            yield span, block


def _inside(span: Span, ks: range, margin: int) -> range:
    return overlap(
        ks, range(int(hull(span.start)[1].ceil()) + margin, int(hull(span.end)[0].floor()) - margin + 1)
    )


def _goal(ks: range) -> int:
    """The working precision without its guard bits, which the rule's error need not match."""
    return max(working_bits() - (guard_bits(ks) - working_bits()), 32)


class PolynomialAverages(Terms):
    """For a polynomial f, where the coefficient is a polynomial in k made of the kernel's moments."""

    def __init__(self, kernel: Kernel, polynomial: fmpq_poly, w: Value) -> None:
        super().__init__()
        self._polynomial, self._w = polynomial, w
        scales = factorials(polynomial.length())
        self._weights = [kernel.moment(j) / scales[j] for j in range(polynomial.length())]

    def exact(self, ks: range) -> list[Exact] | None:
        if self._w.rational is None or any(weight.grade is not Grade.EXACT for weight in self._weights):
            return None
        piece, parts = self._polynomial(fmpq_poly([0, 1 / self._w.rational])), []
        for weight in self._weights:
            parts += [] if weight.rational == 0 else [(weight, piece)]
            piece = piece.derivative()
        return [plain(Value.sum(weight * piece(k) for weight, piece in parts)) for k in ks]

    def _enclose(self, ks: range) -> list[arb]:
        piece = arb_poly(self._polynomial)(arb_poly([0, 1 / self._w.ball()]))
        return list(map(differentiated(arb_poly([weight.ball() for weight in self._weights]), piece), ks))
