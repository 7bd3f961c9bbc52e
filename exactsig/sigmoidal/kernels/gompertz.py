"""The Gompertz sigmoids of Section 5 of [CS]."""

from __future__ import annotations

from functools import cache
from math import factorial
from typing import Any

from flint import acb, arb, arb_poly, arb_series, fmpq, fmpq_poly

from exactsig.errors import InputError
from exactsig.formulas import Formula, NumberLike, call, constant, number, variable
from exactsig.numbers import PI, Value, polynomial_sum, series_terms
from exactsig.sigmoidal.kernels.analytic import AnalyticKernel
from exactsig.sigmoidal.kernels.base import Transform, from_balls
from exactsig.sigmoidal.kernels.decay import Decay


class Gompertz(AnalyticKernel):
    """σ(x) = exp(-alpha exp(-beta x)), for positive alpha and beta.

    >>> Gompertz(2, 3).complement(100).digits(5)
    '1.0296e-130'
    """

    def __init__(self, alpha: NumberLike = 1, beta: NumberLike = 1) -> None:
        self.alpha, self.beta = number(alpha), number(beta)
        if self.alpha.sign() != 1 or self.beta.sign() != 1:
            raise InputError("alpha and beta of a Gompertz kernel must be positive")
        self.name = f"gompertz({self.alpha}, {self.beta})"
        self.strip = PI / (Value(2) * self.beta)
        # φ = beta u exp(-u) with u = alpha exp(-beta t), and u exp(-u) <= min(u, 1/u).
        larger = self.alpha if self.alpha.compare(Value(1)) == 1 else Value(1) / self.alpha
        self.decay = Decay(self.beta * larger, fmpq(0), self.beta)

    @property
    def _hazard_formula(self) -> Formula:
        return constant(self.alpha) * call("exp", constant(-self.beta) * variable("x"))

    @property
    def sigma_formula(self) -> Formula:
        return call("exp", -self._hazard_formula)

    @property
    def phi_formula(self) -> Formula:
        return constant(self.beta) * self._hazard_formula * self.sigma_formula

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        if what != "fourier":
            return super().sympy_form(what, x)
        s = sympy.I * x / self.beta.to_sympy()
        return self.alpha.to_sympy() ** -s * sympy.gamma(1 + s)

    def _hazard(self, t: arb) -> arb:
        return self.alpha.ball() * (-self.beta.ball() * t).exp()

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if derivative > 1:
            return super().sigma_ball(t, derivative)
        u = self._hazard(t)
        return (-u).exp() * self.beta.ball() * u if derivative else (-u).exp()

    def complement_ball(self, t: arb) -> arb:
        return -(-self._hazard(t)).expm1()

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        with series_terms(terms):
            hazard = (arb_series([t, 1], prec=terms) * -self.beta.ball()).exp() * self.alpha.ball()
            return arb_poly((-hazard).exp().coeffs())

    def strip_mass(self, height: arb) -> arb:
        # |φ(t + iy)| = beta u exp(-u cos(beta y)).
        return (height * self.beta.ball()).sec()

    def ramp_ball(self, t: arb) -> arb:
        return -(-self._hazard(t)).ei() / self.beta.ball()

    def moment_balls(self, count: int) -> list[arb]:
        # The moment generating function is alpha**(s/beta) Γ(1 - s/beta).
        with series_terms(count):
            s = arb_series([0, 1 / self.beta.ball()], prec=count)
            series = arb_poly((s * self.alpha.ball().log() + (1 - s).lgamma()).exp().coeffs())
        return [series[n] * factorial(n) for n in range(count)]

    def _moment(self, order: int) -> Value:
        return from_balls(lambda *_: self.moment_balls(order + 1)[order], self.alpha, self.beta)

    def _fourier(self, v: Value) -> Transform:
        def transform(frequency: arb, alpha: arb, beta: arb) -> acb:
            s = acb(0, frequency / beta)
            return (-s * alpha.log()).exp() * (1 + s).gamma()

        return Transform(
            from_balls(lambda *balls: transform(*balls).real, v, self.alpha, self.beta),
            from_balls(lambda *balls: transform(*balls).imag, v, self.alpha, self.beta),
        )

    def _sigma(self, x: Value, derivative: int) -> Value:
        u = self.alpha * (-self.beta * x).apply("exp")
        return (-u).apply("exp") * self.beta**derivative * polynomial_sum([(_hazard_factor(derivative), u)])


@cache
def _hazard_factor(derivative: int) -> fmpq_poly:
    """The polynomial p with σ^(derivative) = beta**derivative p(u) σ, where u = alpha exp(-beta x)."""
    factor = fmpq_poly([1])
    for _ in range(derivative):
        factor = (factor - factor.derivative()).left_shift(1)
    return factor
