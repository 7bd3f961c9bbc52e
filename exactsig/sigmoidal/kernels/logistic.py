"""The logistic and hyperbolic tangent sigmoids: Remark 3.4 and Section 5 of [CS]."""

from __future__ import annotations

from functools import cache
from typing import Any

from flint import arb, arb_poly, arb_series, fmpq, fmpq_poly

from exactsig.formulas import Formula, formula
from exactsig.numbers import PI, Value, polynomial_sum, series_terms
from exactsig.sigmoidal.kernels.analytic import AnalyticKernel
from exactsig.sigmoidal.kernels.base import Transform
from exactsig.sigmoidal.kernels.decay import Decay


class Logistic(AnalyticKernel):
    """σ(x) = 1/(1 + exp(-x)).

    >>> Logistic().phi(-1000).digits(5)
    '5.0760e-435'
    """

    name = "logistic"
    center = fmpq(0)
    slope = 1
    """σ(x) = 1/(1 + exp(-slope x))."""

    def __init__(self) -> None:
        self.strip = PI / Value(self.slope)
        self.decay = Decay(Value(self.slope), fmpq(0), Value(self.slope))

    @property
    def phi_formula(self) -> Formula:
        return formula(f"{self.slope}*sech({self.slope}*x/2)**2/4")

    @property
    def sigma_formula(self) -> Formula:
        return formula(f"1/(1 + exp(-{self.slope}*x))")

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        fall, angle = sympy.exp(-self.slope * x), sympy.pi * x / self.slope
        if what == "fourier":
            return sympy.Piecewise((1, sympy.Eq(x, 0)), (angle / sympy.sinh(angle), True))
        return 1 / (1 + fall) if what == "sigma" else self.slope * fall / (1 + fall) ** 2

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if derivative == 0:
            return 1 / (1 + (-self.slope * t).exp())
        if derivative == 1:
            root = (t * self.slope / 2).sech()
            return root * root * self.slope / 4
        return super().sigma_ball(t, derivative)

    def complement_ball(self, t: arb) -> arb:
        return self.sigma_ball(-t)

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        # Expand whichever of σ and 1 - σ is small, so that every coefficient keeps its relative accuracy.
        side = -1 if t.mid() > 0 else 1
        with series_terms(terms):
            small = (arb_series([t, 1], prec=terms) * (side * self.slope)).exp()
            tail = arb_poly((small / (1 + small)).coeffs())
        return tail if side > 0 else 1 - tail

    def strip_mass(self, height: arb) -> arb:
        # For slope 1, |φ(t + iy)| = 1/(2 cosh t + 2 cos y), whose integral is y/sin y.
        return 1 / (height * self.slope).sinc()

    def ramp_ball(self, t: arb) -> arb:
        return (t * self.slope).exp().log1p() / self.slope

    def moment_balls(self, count: int) -> list[arb]:
        return [
            arb(0) if n % 2 else abs(2 - 2**n) * abs(arb.bernoulli(n)) * (arb.pi() / self.slope) ** n
            for n in range(count)
        ]

    def _moment(self, order: int) -> Value:
        if order % 2:
            return Value(0)
        return Value((2**order - 2) * abs(fmpq.bernoulli(order))) * self.strip**order

    def _fourier(self, v: Value) -> Transform:
        angle = self.strip * v
        return Transform(angle / angle.apply("sinh"), Value(0))

    def _sigma(self, x: Value, derivative: int) -> Value:
        scaled = x * Value(self.slope)
        if derivative == 0:
            return Value(1) / (Value(1) + (-scaled).apply("exp"))
        half = scaled / Value(2)
        density = half.apply("sech") ** 2 * Value(fmpq(self.slope**derivative, 4))
        if derivative == 1:
            return density
        return density * polynomial_sum([(_tanh_factor(derivative - 1), half.apply("tanh"))])

    def _psi(self, x: Value, derivative: int) -> Value:
        if derivative:
            if derivative % 2 and x.rational == fmpq(-1, 2):
                return Value(0)
            return self._sigma(x + Value(1), derivative) - self._sigma(x, derivative)
        gap = Value(1) - Value(-self.slope).apply("exp")
        return gap * self._sigma(x + Value(1), 0) * self._sigma(-x, 0)


class Tanh(Logistic):
    """σ(x) = (1 + tanh x)/2, the logistic function at 2x."""

    name = "tanh"
    slope = 2


@cache
def _tanh_factor(derivative: int) -> fmpq_poly:
    """The polynomial p with φ^(derivative)(x) = φ(x) p(tanh(x/2)), for the logistic φ."""
    u, factor = fmpq_poly([0, 1]), fmpq_poly([1])
    for _ in range(derivative):
        factor = factor.derivative() * (1 - u * u) / 2 - u * factor
    return factor
