"""The weights that make the shifts of a B-spline orthonormal: the α_k after (20) in [CS]."""

from __future__ import annotations

from math import factorial, prod
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz

from exactsig.numbers import precision, working_bits


class _Factors(NamedTuple):
    bits: int
    roots: list[arb]
    others: arb_poly
    others_error: arb
    block_size: int
    blocks: dict[int, list[arb]]


class OrthonormalWeights:
    """The Fourier coefficients α_k = α_{-k} of E(v)**(-1/2), where E(v) = Σ M_{2r+2}(j) exp(ijv).

    Let -ρ_1 < ... < -ρ_r be the roots of the Euler-Frobenius polynomial inside the unit circle, ρ = ρ_1, and
    Σ G_n z**n = Π (1 - z ρ_i/ρ)**(-1/2). Then α_k = (-ρ)**k Π (1 + ρ_i) Σ_n G_n G_{n+k} ρ**(2n) for k >= 0.
    All terms are positive, so each weight has relative accuracy.
    """

    def __init__(self, r: int) -> None:
        n = 2 * r + 2
        signed = fmpq_poly([1, -1]) ** n
        powers = fmpq_poly([fmpz(j) ** (n - 1) for j in range(1, n)])
        self.symbol = signed.mul_low(powers, n - 1) / factorial(n - 1)
        """E as a polynomial in exp(iv), times exp(irv)."""
        self._r = r
        self._factors: _Factors | None = None
        self._envelope: tuple[arb, arb] | None = None

    def envelope(self) -> tuple[arb, arb]:
        """Exact scale and ratio < 1 with |α_k| <= scale ratio**|k|."""
        if self._envelope is None:
            with precision(64):
                roots = self._roots()
                # G_n is at most the other factors at z = 1, as the first has coefficients <= 1.
                height = prod((1 - root / roots[0]).rsqrt() for root in roots[1:])
                scale = height * prod((1 + root) * (1 - root * roots[0]).rsqrt() for root in roots)
                self._envelope = arb(scale).upper(), roots[0].upper()
        return self._envelope

    def tail(self, start: int) -> arb:
        """An upper bound of the sum of |α_k| over k >= start."""
        scale, ratio = self.envelope()
        return (scale * (ratio**start if start >= 0 else arb(2)) / (1 - ratio)).upper()

    def reach(self, bits: int) -> int:
        """A k with tail(k) <= 2**-bits."""
        return _steps(self.tail(0) * arb(2) ** bits, self.envelope()[1])

    def between(self, first: int, last: int) -> list[arb]:
        """α_first to α_last at the working precision. The cost does not grow with the distance from 0."""
        factors = self._prepared()
        weights = []
        for k in range(first, last + 1):
            block, index = divmod(abs(k), factors.block_size)
            if block not in factors.blocks:
                factors.blocks[block] = self._block(factors, block * factors.block_size)
            weights.append(factors.blocks[block][index])
        return weights

    def _roots(self) -> list[arb]:
        # The roots are simple, negative, and come in reciprocal pairs.
        roots: Any = self.symbol.numer().complex_roots()
        sizes = sorted((-root.real for root, _ in roots), key=arb.mid)
        return sizes[: self._r][::-1]

    def _prepared(self) -> _Factors:
        bits = working_bits()
        if self._factors is None or self._factors.bits < bits:
            bits += 32 + self._r
            with precision(bits):
                roots = self._roots()
                self._factors = _Factors(bits, roots, *_other_factors(roots, bits), 3 * self.reach(bits), {})
        return self._factors

    def _block(self, factors: _Factors, near: int) -> list[arb]:
        """A block of weights from α_near on, for near >= 0."""
        with precision(factors.bits):
            ratio, count = factors.roots[0], factors.block_size
            terms = self.reach(factors.bits) // 2 + 1
            left = [g * ratio ** (2 * n) for n, g in enumerate(_coefficients(factors, 0, terms))]
            sums = arb_poly(left[::-1]) * arb_poly(_coefficients(factors, near, count + terms))
            # Each G_n is at most the sum of the other factors' coefficients.
            height = factors.others(arb(1)) + factors.others_error
            rest = arb(0, (height * height * ratio ** (2 * terms) / (1 - ratio * ratio)).upper())
            size = prod(1 + root for root in factors.roots) * (-ratio) ** near
            return [(sums[terms - 1 + j] + rest) * size * (-ratio) ** j for j in range(count)]


def _steps(size: arb, ratio: arb) -> int:
    """A positive n with size ratio**n <= 1."""
    return max(1, int((size.log() / -ratio.log()).upper().fmpq().ceil()))


def _binomials(start: int, count: int) -> list[arb]:
    """Coefficients of (1 - z)**(-1/2), from z**start on."""
    values = [(arb(start) + 0.5).gamma() * arb(start + 1).rgamma() / arb.const_sqrt_pi()]
    for n in range(start, start + count - 1):
        values.append(values[-1] * fmpq(2 * n + 1, 2 * n + 2))
    return values


def _other_factors(roots: list[arb], bits: int) -> tuple[arb_poly, arb]:
    """Π (1 - z ρ_i/ρ)**(-1/2) over i > 1, cut short, and a bound on the sum of what is left out."""
    ratios = [root / roots[0] for root in roots[1:]]
    series, error = arb_poly([1]), arb(0)
    for count, ratio in enumerate(reversed(ratios), 1):
        # Positive coefficients: those from z**n on add up to at most the value at z over z**n, for any z > 1.
        z = (ratio ** fmpq(-7, 8)).mid()
        value = arb(prod((1 - z * earlier).rsqrt() for earlier in ratios[-count:]))
        terms = _steps(value * arb(2) ** bits, 1 / z)
        factor = arb_poly([c * ratio**n for n, c in enumerate(_binomials(0, terms))])
        series = (series * factor).truncate(terms)
        error = error * (1 - ratio).rsqrt() + value / z**terms
    return series, error.upper()


def _coefficients(factors: _Factors, start: int, count: int) -> list[arb]:
    """G_start and the next ones."""
    before = min(start, factors.others.length())
    product = factors.others * arb_poly(_binomials(start - before, before + count))
    return [product[before + n] + arb(0, factors.others_error) for n in range(count)]
