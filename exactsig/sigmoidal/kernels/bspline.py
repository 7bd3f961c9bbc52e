"""The central B-splines M_n of Section 3 of [CS]."""

from __future__ import annotations

from math import factorial
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from exactsig.numbers import Value
from exactsig.sigmoidal.kernels.base import Transform, whole
from exactsig.sigmoidal.kernels.conditions import Condition, Finding
from exactsig.sigmoidal.kernels.piecewise import PiecewiseKernel

MAX_ORDER = 400


class BSpline(PiecewiseKernel):
    """The central B-spline of the given order, of degree order - 1, on [-order/2, order/2].

    >>> BSpline(4).phi(0).to_fraction()
    Fraction(2, 3)
    """

    center = fmpq(0)

    def __init__(self, order: int) -> None:
        self.order = n = whole("the order of a B-spline", order, 1, MAX_ORDER)
        knots = [fmpq(2 * i - n, 2) for i in range(n + 1)]
        pieces = [fmpq_poly()]
        for i, knot in enumerate(knots[:-1]):
            weight = fmpq((-1) ** i * fmpz.bin_uiui(n, i), factorial(n - 1))
            pieces.append(pieces[-1] + weight * fmpq_poly([-knot, 1]) ** (n - 1))
        super().__init__(f"bspline({n})", knots, pieces[1:])

    def moment_series(self, terms: int) -> fmpq_poly:
        """The moment generating function (sinh(s/2)/(s/2))**order, to that many terms."""
        unit = fmpq_poly([fmpq(1 - j % 2, 2**j * factorial(j + 1)) for j in range(terms)])
        return unit.pow_trunc(self.order, terms)

    def rational_moments(self, count: int) -> list[fmpq]:
        series = self.moment_series(count)
        return [series[j] * factorial(j) for j in range(count)]

    def _moment(self, order: int) -> Value:
        return Value(self.moment_series(order + 1)[order] * factorial(order))

    def _height(self) -> fmpq:
        return self.sigma_rational(fmpq(0), 1)

    def _fourier(self, v: Value) -> Transform:
        return Transform((v / Value(2)).apply("sinc") ** self.order, Value(0))

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        return sympy.sinc(x / 2) ** self.order if what == "fourier" else super().sympy_form(what, x)

    def check(self, condition: Condition) -> Finding:
        if condition is Condition.NONNEGATIVE:
            return Finding(True, "a B-spline is a convolution of indicator functions")
        return super().check(condition)
