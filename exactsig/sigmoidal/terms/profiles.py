"""Kernels that are analytic near the real line, in the form that the lattice rule needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from operator import mul

from flint import acb, arb, arb_poly, fmpq

from exactsig.formulas import Formula, enclose_analytic, samples
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import Gompertz, Kernel, Logistic
from exactsig.sigmoidal.terms.products import powers
from exactsig.sigmoidal.terms.runs import BOUND_BITS, blocks, hull, runs
from exactsig.sigmoidal.terms.stencil import factorials

# Gives a function at n + phase for each n of a range.
Sampler = Callable[[range, arb], list[arb]]


class Strip(ABC):
    """A function φ that is analytic within `radius` of the real line."""

    radius: fmpq
    growth_bits = 8
    """About how many bits larger `bound` is than φ."""

    @abstractmethod
    def bound(self, t: arb) -> arb:
        """An upper bound of |φ(s + iy)| for s in the ball t and |y| <= radius."""

    def bounds(self, offsets: range) -> list[arb]:
        """For each n, a bound of |φ| within `radius` of the segment from n to n + 1."""
        with precision(BOUND_BITS + max(abs(offsets.start), abs(offsets.stop)).bit_length()):
            box = arb(0.5, self.radius + fmpq(9, 16))
            return [self.bound(n + box) for n in offsets]

    def total(self, offsets: range) -> arb:
        """An upper bound of the sum of the `bounds`."""
        return sum(self.bounds(offsets), arb(0))


class Profile(Strip):
    """A function on a strip, with a quick way to its values at points a unit apart."""

    @abstractmethod
    def derivative_sum(self, weights: arb_poly) -> Sampler:
        """The sum of weights[j] times the j-th derivative of φ."""

    def sampler(self) -> Sampler:
        return self.derivative_sum(arb_poly([1]))


class _PeakedProfile(Profile):
    """A profile whose bound is sharp on a ball of any width."""

    def total(self, offsets: range) -> arb:
        margin, total = self.radius + fmpq(9, 16), arb(0)
        for part in blocks(offsets, max(len(offsets) // 16, 1)):
            total += len(part) * self.bound(arb(fmpq(part.start + part.stop, 2), fmpq(len(part), 2) + margin))
        return total


def _falls(rate: arb, ns: range, phase: arb, scale: arb) -> list[arb]:
    """scale exp(-rate (n + phase)) for each n."""
    return powers((-rate).exp(), len(ns), scale * (-rate * (ns.start + phase)).exp())


def _horner(weights: arb_poly, derive: Callable[[arb_poly], arb_poly], factor: arb) -> arb_poly:
    """The sum of weights[j] factor**j times `derive` applied j times to 1."""
    total = arb_poly()
    for weight in reversed(weights(arb_poly([0, factor])).coeffs()):
        total = derive(total) + weight
    return total


class _LogisticProfile(_PeakedProfile):
    def __init__(self, slope: int) -> None:
        self._slope, self.radius = slope, fmpq(3, slope)

    def bound(self, t: arb) -> arb:
        # |φ(s + iy)| = slope/(2 cosh(slope s) + 2 cos(slope y)), and cos 3 > -0.9925.
        return (self._slope / (2 * (t.abs_lower() * self._slope).cosh() - 1.985)).upper()

    def sampler(self) -> Sampler:
        def sample(ns: range, phase: arb) -> list[arb]:
            slope, one, two = arb(self._slope), arb(1), arb(2)
            sides = zip(_falls(slope, ns, phase, one), _falls(-slope, ns, phase, one), strict=True)
            return [slope / (fall + rise + two) for fall, rise in sides]

        return sample

    def derivative_sum(self, weights: arb_poly) -> Sampler:
        # Every derivative of φ is φ times a polynomial in τ = tanh(slope t/2).
        factor = _horner(weights, lambda p: (p - p.left_shift(2)).derivative(), arb(self._slope) / 2)

        def sample(ns: range, phase: arb) -> list[arb]:
            one, slope = arb(1), arb(self._slope)
            sigmas = [(u, one / (one + u)) for u in _falls(slope, ns, phase, one)]
            return [slope * u * s * s * factor(s + s - one) for u, s in sigmas]

        return sample


class _GompertzProfile(_PeakedProfile):
    def __init__(self, kernel: Gompertz) -> None:
        self._alpha, self._beta = kernel.alpha, kernel.beta
        with precision(BOUND_BITS):
            self.radius = fmpq(3, 2) / hull(kernel.beta)[1]
        self.growth_bits = 4 + min(int(2 / self.radius), 256)

    def bound(self, t: arb) -> arb:
        # |φ(s + iy)| = beta u exp(-u cos(beta y)), with cos(3/2) > 1/16. That peaks at u = 16.
        alpha, beta = self._alpha.ball(), self._beta.ball()
        least, most = (alpha * (-beta * end).exp() for end in (t.upper(), t.lower()))
        u = most.min(least.max(arb(16)))
        # Cutting the double exponential off keeps exponents small, and only weakens the bound.
        return (beta * u * (-(u / 16).min(arb(2**30) + u.log())).exp()).upper()

    def derivative_sum(self, weights: arb_poly) -> Sampler:
        # Every derivative of φ is φ times a polynomial in u = alpha exp(-beta t).
        beta = self._beta.ball()
        factor = _horner(weights, lambda p: (p - p.derivative()).left_shift(1) - p, beta).left_shift(1) * beta
        return lambda ns, phase: [factor(u) * (-u).exp() for u in _falls(beta, ns, phase, self._alpha.ball())]


class _Band(Strip):
    """Fejér's φ, the k of its series, and all their derivatives."""

    radius = fmpq(16)
    growth_bits = 32

    def bound(self, t: arb) -> arb:
        return arb(2**21)  # By the inverse transform, each is at most exp(|y|)/(2π).


BAND = _Band()


class _FormulaProfile(Profile):
    def __init__(self, kernel: Kernel, phi: Formula, radius: fmpq) -> None:
        self._kernel, self._phi, self.radius = kernel, phi, radius
        self._bounds: dict[int, arb] = {}

    def bounds(self, offsets: range) -> list[arb]:
        for run in runs(n for n in offsets if n not in self._bounds):
            self._bounds.update(zip(run, super().bounds(run), strict=True))
        return list(map(self._bounds.__getitem__, offsets))

    def bound(self, t: arb) -> arb:
        # Narrow boxes, since a formula overestimates its range.
        count = int((t.rad() / self.radius).upper().ceil().unique_fmpz() or 1)
        boxes = (t.mid() + t.rad() * arb(2 * i + 1 - count, 1) / count for i in range(count))
        height, largest = arb(0, self.radius), arb(0)
        for box in boxes:
            largest = largest.max(enclose_analytic(self._phi, {"x": acb(box, height)}).abs_upper())
        return largest

    def sampler(self) -> Sampler:
        # Where φ is not analytic, `bound` is not finite, and nor is the rule's error.
        return lambda ns, phase: samples(self._phi, [n + phase for n in ns])

    def derivative_sum(self, weights: arb_poly) -> Sampler:
        count = weights.length()
        scaled = list(map(mul, weights.coeffs(), factorials(count + 1)[1:]))

        def at(t: arb) -> arb:
            return sum(map(mul, scaled, self._kernel.sigma_taylor(t, count + 1).coeffs()[1:]), arb(0))

        return lambda ns, phase: [at(n + phase) for n in ns]


def profile_of(kernel: Kernel) -> Profile | None:
    """φ as a profile, unless no strip is found on which it is analytic."""
    if isinstance(kernel, Logistic):
        return _LogisticProfile(kernel.slope)
    if isinstance(kernel, Gompertz):
        return _GompertzProfile(kernel)
    phi = kernel.phi_formula
    if phi is None or kernel.support is not None:
        return None
    for halvings in range(4):
        profile = _FormulaProfile(kernel, phi, fmpq(1, 2**halvings))
        if all(bound < 2**24 for bound in profile.bounds(range(-64, 64))):
            return profile
    return None
