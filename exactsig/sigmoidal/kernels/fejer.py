"""Fejér's kernel, from Section 3 of [CS]."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial
from typing import Any

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.errors import InputError
from exactsig.formulas import Formula, formula
from exactsig.numbers import PI, Value, magnitude_bits, precision, series_terms, working_bits
from exactsig.sigmoidal.kernels.base import Kernel, Transform, from_balls
from exactsig.sigmoidal.kernels.conditions import Condition, Finding
from exactsig.sigmoidal.kernels.decay import Decay

_FINDINGS = {
    Condition.NONNEGATIVE: Finding(True, "φ is a square"),
    Condition.CONTINUOUS: Finding(True, "φ is entire"),
    Condition.DECAY: Finding(True, "φ(x) <= 2/(π x²)"),
    Condition.FAST_DECAY: Finding(False, "x² φ(x) = 2/π at odd multiples of π"),
    Condition.PARTITION: Finding(True, "the Fourier transform vanishes outside [-1, 1]"),
    Condition.COMPACT: Finding(False, "φ vanishes at multiples of 2π only"),
    Condition.POSITIVE_PSI: Finding(True, "the zeros of φ are isolated"),
}


class Fejer(Kernel):
    """φ(x) = (1 - cos x)/(π x²).

    Its transform vanishes outside [-1, 1], so by Poisson summation K_φ(x, y) = k(x - y), where
    k(t) = 2 (t - sin t)/(π t³). C is the primitive of k that vanishes at -∞.

    >>> Fejer().sigma(-10**6).digits(5)
    '3.1831e-7'
    """

    name = "fejer"
    center = fmpq(0)

    def __init__(self) -> None:
        # φ <= min(1/(2π), 2/(π t²)), and the two meet at |t| = 2.
        self.decay = Decay(Value(fmpq(9, 2)) / PI, fmpq(2), Value(0))

    def check(self, condition: Condition) -> Finding:
        return _FINDINGS[condition]

    @property
    def phi_formula(self) -> Formula:
        return formula("sinc(x/2)**2/(2*pi)")

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        half, pi = sympy.S.Half, sympy.pi
        if what == "fourier":
            return sympy.Max(1 - abs(x), 0)
        if what == "phi":
            return sympy.sinc(x / 2) ** 2 / (2 * pi)
        if what == "sigma":
            return half + (sympy.Si(x) - x * sympy.sinc(x / 2) ** 2 / 2) / pi
        if what == "k":
            return sympy.Piecewise(
                (1 / (3 * pi), sympy.Eq(x, 0)), (2 * (x - sympy.sin(x)) / (pi * x**3), True)
            )
        primitive = half + (sympy.Si(x) + (sympy.cos(x) + sympy.sinc(x) - 2) / x) / pi
        return sympy.Piecewise((half, sympy.Eq(x, 0)), (primitive, True))

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if derivative == 1:
            root = (t / 2).sinc()
            return root * root / (2 * arb.pi())
        return super().sigma_ball(t, derivative)

    def complement_ball(self, t: arb) -> arb:
        return self.sigma_ball(-t)

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        return _band_limited_taylor(t, terms, 1, lambda s: s.si() + (s.cos() - 1) / s)

    def sigma_remainder(self, t: arb, radius: arb, terms: int) -> arb:
        # Every derivative of σ, and of C, is at most 1/(2π), by the inverse Fourier transform.
        return (radius.upper() ** terms / (6 * factorial(terms))).upper()

    def correlation_taylor(self, t: arb, terms: int) -> arb_poly:
        """The first Taylor coefficients of C at t. The first is C(t), and the second k(t)."""
        return _band_limited_taylor(t, terms, 2, lambda s: s.si() + (s.cos() + s.sin() / s - 2) / s)

    def _sigma(self, x: Value, derivative: int) -> Value:
        if derivative == 1:
            return (x / Value(2)).apply("sinc") ** 2 / (Value(2) * PI)
        return super()._sigma(x, derivative)

    def _moment(self, order: int) -> Value:
        raise InputError(f"Fejér's kernel has no moment of order {order}: the integral of |t| φ(t) diverges")

    def _fourier(self, v: Value) -> Transform:
        slope = Value(1) - abs(v)
        sign = slope.sign()
        height = (slope + abs(slope)) / Value(2) if sign is None else slope if sign > 0 else Value(0)
        return Transform(height, Value(0))

    def _bivariate(self, x: Value, y: Value, mixed: bool) -> Value:
        gap = x - y
        if mixed:
            return from_balls(
                lambda t: self.correlation_taylor(t + 1, 1)[0] - self.correlation_taylor(t, 1)[0], gap
            )
        sign = gap.sign()
        if sign is None:
            return from_balls(lambda t: self.correlation_taylor(t, 2)[1], gap)
        return Value(2) * (gap - gap.apply("sin")) / (PI * gap**3) if sign else Value(fmpq(1, 3)) / PI


def _band_limited_taylor(t: arb, terms: int, power: int, odd_part: Callable[[Any], Any]) -> arb_poly:
    """Taylor coefficients of 1/2 + odd_part/π, whose derivative has the transform (1 - |v|)_+**power."""
    if not t.is_finite():
        return arb_poly([arb.nan()] * terms)
    middle = t.mid()
    if abs(middle) <= 1:
        odd = _near_zero(middle, terms, power)
        coefficients = odd * (1 / arb.pi()) + arb(0.5)
    else:
        # Dividing series loses a factorial, and the tail 1/|t| is a difference of terms of size 1.
        guard = 16 + terms * terms.bit_length() + 2 * magnitude_bits(middle)
        with precision(working_bits() + guard), series_terms(terms):
            odd = arb_poly(
                [odd_part(middle)] if terms == 1 else odd_part(arb_series([middle, 1], prec=terms)).coeffs()
            )
            coefficients = odd * (1 / arb.pi()) + arb(0.5)
    if t.is_exact():
        return coefficients
    # Every derivative is at most 1/(2π); on the far side of 1 it is also at most 4/|t|.
    slope = arb(0.5).min(4 / abs(t).lower().max(arb(1)))
    return arb_poly(
        [coefficients[j] + arb(0, (t.rad() * slope / factorial(j)).upper()) for j in range(terms)]
    )


def _near_zero(t: arb, terms: int, power: int) -> arb_poly:
    """For |t| <= 1: the Maclaurin series, whose n-th derivative at 0 is ±power! (n - 1)!/(n + power)!."""
    extra = 8
    while factorial(extra).bit_length() < working_bits() + 16:
        extra += 8
    series = arb_poly(
        [
            arb(fmpq((-1) ** (n // 2) * power, n * factorial(n + power))) if n % 2 else arb(0)
            for n in range(terms + extra)
        ]
    )
    # Lagrange's remainder, with every derivative at most 1.
    rest = (abs(t).upper() ** extra / factorial(extra)).upper()
    shifted = series(arb_poly([t, 1]))
    return arb_poly([shifted[j] + arb(0, (rest / factorial(j)).upper()) for j in range(terms)])
