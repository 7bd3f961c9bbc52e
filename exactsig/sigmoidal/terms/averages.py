"""The coefficients of F_w and N_{N,w} for a kernel without end: integrals of φ(t - k) f(t/w) over the line."""

from dataclasses import replace

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.errors import InputError
from exactsig.numbers import Grade, Value, magnitude_bits, precision, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import Decay, Kernel
from exactsig.sigmoidal.line import ADVICE, Line
from exactsig.sigmoidal.terms.base import Exact, Terms, plain
from exactsig.sigmoidal.terms.direct import direct_integrals
from exactsig.sigmoidal.terms.lattice import Lattice
from exactsig.sigmoidal.terms.profiles import Profile
from exactsig.sigmoidal.terms.runs import BOUND_BITS, GUARD_BITS, blocks, hull, within
from exactsig.sigmoidal.terms.scaled import Scaled
from exactsig.sigmoidal.terms.stencil import differentiated, factorials

_BLOCK = 2048
# How far in t from its own index a tiny term looks for the part of f that makes it up.
FARTHEST = 2**15
# The same limit, in bits that the kernel has lost.
DEEPEST = 2**24


class Tails:
    """How much f, far from a stretch of t, can add to an integral against the kernel."""

    def __init__(self, kernel: Kernel, line: Line, w: Value) -> None:
        self.kernel, self.line, self.w = kernel, line, w
        with precision(64):
            self._least_w, self._rate = hull(w)[0], hull(kernel.decay.rate)[0]
        self._room = self._rate - line.rate / self._least_w
        if not line.is_bounded and self._room <= 0:
            raise InputError(
                f"f: it may grow too fast for the integrals against {kernel} to converge; {ADVICE}"
            )

    def in_x(self, lower: int, upper: int) -> tuple[fmpq, fmpq]:
        """Short rationals in x around a stretch of t."""
        with precision(BOUND_BITS):
            return hull(Value(lower) / self.w)[0], hull(Value(upper) / self.w)[1]

    def around(self, ts: range) -> tuple[arb, Decay]:
        """(C, bound) such that |φ(u) f((t + u)/w)| <= C bound(u) for t in the closed stretch."""
        slack = self._least_w * min(self._room / 8, fmpq(1, 256)) if self._room > 0 else fmpq(1)
        size, rate = self.line.envelope(*self.in_x(ts.start, ts.stop), slack)
        return size, replace(self.kernel.decay, rate=Value(self._rate - rate / self._least_w))

    def reach(self, bits: int, slowed: Decay) -> tuple[int, int]:
        """The offsets outside which the kernel, times the growth of f, has lost that many bits."""
        if slowed.exponential:
            return self.kernel.reach(int(bits * self._rate / hull(slowed.rate)[0]))
        left, right = self.kernel.reach(bits)
        return max(left, -FARTHEST // 16), min(right, FARTHEST // 16)

    def window(self, lower: int, upper: int) -> tuple[Scaled, bool]:
        """f on a stretch of t, and whether it vanishes outside."""
        (left, right), radius = self.in_x(lower, upper), self.line.radius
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

    def _enclose(self, ks: range) -> list[arb]:
        return [
            ball for block in track(list(blocks(ks, _BLOCK)), "coefficients") for ball in self._block(block)
        ]

    def _block(self, ks: range) -> list[arb]:
        # Positions have their own guard bits, which the rule's error need not match.
        bits = working_bits() - max(abs(ks.start), abs(ks.stop)).bit_length() - GUARD_BITS
        (size, slowed), profile, zero = self._tails.around(ks), self._profile, arb(0)
        depth = bits + 2 * GUARD_BITS
        while True:
            left, right = self._tails.reach(depth, slowed)
            reach = max(-left, right) + 3
            scaled, complete = self._tails.window(ks[0] - reach, ks[-1] + reach)
            rest = zero if complete else 2 * size * slowed.tail(arb(reach))
            if profile is None:
                return [ball + within(rest) for ball in direct_integrals(self._tails.kernel, scaled, ks)]
            # A kernel that falls very fast on the real line, as Gompertz's does, falls later beside it.
            while left > 3 - reach and profile.total(range(left - 2, left - 1)) > arb(
                (1, profile.growth_bits - depth)
            ):
                left -= 1
            lattice, near = Lattice(scaled, profile, bits), range(left - 1, right + 1)
            sizes, rest = lattice.sizes(profile, ks, near, zero), rest + lattice.left_out(profile, ks, near)
            lacking = 0 if rest.is_zero() else magnitude_bits(rest) + bits - magnitude_bits(min(sizes))
            if lacking <= 0 or len(lattice.cells) > FARTHEST or depth > DEEPEST or not slowed.exponential:
                with precision(working_bits() + profile.growth_bits):
                    sums, error = lattice.sums(profile, ks, near, zero, sizes), within(rest)
                    return [total + error for total in sums]
            depth += min(lacking + GUARD_BITS + depth // 16, depth)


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
