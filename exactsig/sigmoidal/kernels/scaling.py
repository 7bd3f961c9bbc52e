"""The orthonormal spline scaling functions of Section 4 of [CS]."""

from __future__ import annotations

from functools import cached_property
from math import factorial
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpq_series

from exactsig.errors import Unsupported
from exactsig.numbers import Value, precision, series_terms, working_bits
from exactsig.sigmoidal.kernels.base import Kernel, Transform, integer_hull, whole
from exactsig.sigmoidal.kernels.bspline import BSpline
from exactsig.sigmoidal.kernels.conditions import Condition, Finding
from exactsig.sigmoidal.kernels.decay import Decay
from exactsig.sigmoidal.kernels.weights import OrthonormalWeights

MAX_DEGREE = 100
_WIDEST_BALL = 64


class SplineScaling(Kernel):
    """The scaling function (20) of the spline h_r (25), which is symmetric about (r + 1)/2.

    φ(x) is the sum over all k of α_k M(x - center - k), where M is `spline` and `weights` gives the α_k.

    >>> [SplineScaling(1).phi(x).digits(6) for x in (1, 2)]
    ['1.29168', '-0.174663']
    """

    center: fmpq

    def __init__(self, r: int) -> None:
        self.r = whole("r of a spline scaling function", r, 1, MAX_DEGREE)
        self.name = f"spline_scaling({self.r})"
        self.center = fmpq(self.r + 1, 2)
        self.spline = BSpline(self.r + 1)
        self.weights = OrthonormalWeights(self.r)

    @cached_property
    def decay(self) -> Decay:  # type: ignore[override]
        # φ(t) is a mean of the α_k with t - r - 1 < k < t, and |α_k| <= scale ratio**|k|.
        with precision(64):
            scale, ratio = self.weights.envelope()
            height, rate = (scale / ratio ** (self.r + 1)).upper(), (-ratio.log()).lower()
        return Decay(Value(height.fmpq()), fmpq(0), Value(rate.fmpq()))

    def check(self, condition: Condition) -> Finding:
        match condition:
            case Condition.NONNEGATIVE | Condition.POSITIVE_PSI:
                return Finding(False, "φ is orthogonal to its shifts, and both φ and ψ change sign")
            case Condition.CONTINUOUS:
                return Finding(True, f"φ is a spline of class C^{self.r - 1}")
            case Condition.PARTITION:
                return Finding(True, "φ is a sum of shifted B-splines whose weights add up to 1")
            case _:
                return Finding(
                    condition is not Condition.COMPACT, "the weights decay geometrically, and none is 0"
                )

    def weight(self, k: int) -> Value:
        """α_k, the weight of the B-spline k places from the centre."""
        return Value.computed(lambda: self.weights.between(k, k)[0])

    def filter(self, k: int) -> Value:
        """h_k of φ(x/2)/2 = Σ h_k φ(x - k - c), where c = floor(center). They add up to 1."""

        def enclose() -> arb:
            # H(v) = (E(v)/E(2v))**(1/2) ((1 + exp(-iv))/2)**(r + 1), and E**(1/2) = E E**(-1/2).
            reach = self.weights.reach(working_bits() + 8) + abs(k) + 2 * self.r + 2
            alphas = self.weights.between(-reach, reach)
            finite = self.weights.symbol * fmpq_poly([fmpq(1, 2), fmpq(1, 2)]) ** (self.r + 1)
            inner = arb_poly(alphas) * arb_poly(finite)
            place = k + int(self.center.floor()) + self.r + reach
            total = sum(
                (a * inner[place - 2 * j] for j, a in enumerate(alphas, -reach) if place >= 2 * j), arb(0)
            )
            # `finite` has positive coefficients that add up to 1, and either factor α is cut at `reach`.
            return total + arb(0, (4 * self.weights.tail(reach + 1) * self.weights.tail(0)).upper())

        return Value.computed(enclose)

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if not t.rad() < _WIDEST_BALL:
            return arb.nan()
        if derivative == 0 and t > self.center:
            return 1 - self.complement_ball(t)
        low, last = integer_hull(t)
        first = low - self.r - 2
        # To the left of `first` every B-spline sigmoid is 1, and every derivative of one is 0.
        extra = 0 if derivative else self.weights.reach(working_bits() + 8)
        alphas = self.weights.between(first - extra, last)
        total = sum(alphas[:extra], arb(0))
        for k, alpha in enumerate(alphas[extra:], first):
            total += alpha * self.spline.sigma_ball(t - k - self.center, derivative)
        return total if derivative else total + arb(0, self.weights.tail(extra - first + 1))

    def complement_ball(self, t: arb) -> arb:
        return self.sigma_ball(2 * self.center - t)

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        return arb_poly([self.sigma_ball(t, j) / factorial(j) for j in range(min(terms, self.r + 2))])

    def _sigma(self, x: Value, derivative: int) -> Value:
        if derivative > self.r + 1:
            return Value(0)
        if derivative == self.r + 1:  # A step function, which takes its value from the right.
            x = Value(int(x.floor())) + Value(fmpq(1, 2))
        return super()._sigma(x, derivative)

    def _psi(self, x: Value, derivative: int) -> Value:
        if derivative > self.r:
            return self._sigma(x + Value(1), derivative) - self._sigma(x, derivative)
        return super()._psi(x, derivative)

    def rational_moments(self, count: int) -> list[fmpq]:
        """The moments of orders 0 to count - 1."""
        with series_terms(count + 1):
            s = fmpq_series([0, 1], prec=count + 1)
            terms: Any = enumerate(self.weights.symbol.coeffs(), -self.r)
            symbol = sum((c * (s * j).exp() for j, c in terms), 0 * s)
            factor = fmpq_poly(((s * (self.r + 1) / 2).exp() * symbol.rsqrt()).coeffs())
        series = factor * self.spline.moment_series(count)
        return [series[j] * factorial(j) for j in range(count)]

    def moment_balls(self, count: int) -> list[arb]:
        return [arb(moment) for moment in self.rational_moments(count)]

    def _moment(self, order: int) -> Value:
        return Value(self.rational_moments(order + 1)[order])

    def _fourier(self, v: Value) -> Transform:
        symbol = enumerate(self.weights.symbol.coeffs(), -self.r)
        energy = Value.sum([Value(c) * (v * Value(j)).apply("cos") for j, c in symbol])
        size = self.spline.fourier(v).real / energy.apply("sqrt")  # (20)
        angle = v * Value(self.center)
        return Transform(size * angle.apply("cos"), -size * angle.apply("sin"))

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        if what != "fourier":
            raise Unsupported(f"{self.name} has a closed form for its Fourier transform only")
        symbol = enumerate(self.weights.symbol.coeffs(), -self.r)
        energy = sympy.Add(*(Value(c).to_sympy() * sympy.cos(j * x) for j, c in symbol))
        shift = sympy.exp(-sympy.I * x * Value(self.center).to_sympy())
        return shift * self.spline.sympy_form(what, x) / sympy.sqrt(energy)
