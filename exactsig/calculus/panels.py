"""Local models of a function, each with a proved error, and their integrals against polynomials."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass

from flint import acb, arb, arb_poly, arb_series

from exactsig.formulas import Formula, enclose_analytic, taylor
from exactsig.numbers import Value, magnitude_bits, precision, working_bits

# A limit of integration. None stands for the panel's own end.
Limit = arb | Value | None
# Radii of the discs that are tried for Cauchy's estimate, in half-widths of the panel.
_RATIOS = (2.5, 5.0, 16.0, 128.0, 2.0**14, 2.0**28, 2.0**56)
_BOUNDING_BITS = 256


def bounding_precision(formula: Formula, center: arb, radius: arb) -> AbstractContextManager[None]:
    """Enough precision for a mere bound on a panel. That is all of it, if fewer bits lose the formula's value."""
    depth = max(magnitude_bits(center) - magnitude_bits(radius), 0)
    if working_bits() > _BOUNDING_BITS:
        with precision(_BOUNDING_BITS // 2 + depth):
            is_lost = bound_on_box(formula, center, arb(0), arb(0)) is None
        if not is_lost:
            return precision(_BOUNDING_BITS + depth)
    return precision(working_bits() + depth)


def bound_on_box(formula: Formula, center: arb, half_width: arb, half_height: arb) -> arb | None:
    """A bound on |formula| on a complex box, if it is analytic there."""
    box = acb(center + arb(0, half_width), arb(0, half_height))
    values = enclose_analytic(formula, dict.fromkeys(formula.variables, box))
    return values.abs_upper() if values.is_finite() else None


def cauchy_terms(formula: Formula, center: arb, radius: arb, tolerance: arb) -> tuple[int, arb] | None:
    """How many Taylor terms reach the tolerance within `radius` of the centre, and their error.

    If |f| <= M on a disc `ratio` times as wide, the terms from n on sum to at most M ratio**-n / (1 - 1/ratio).
    """
    best: tuple[int, arb] | None = None
    with bounding_precision(formula, center, radius):
        for ratio in _RATIOS:
            if (bound := bound_on_box(formula, center, radius * ratio, radius * ratio)) is None:
                break
            needed = min(magnitude_bits(bound) - magnitude_bits(tolerance), 2**40) + 2
            terms = max(math.ceil(needed / math.log2(ratio)), 1)
            if best is not None and terms >= best[0]:
                break
            best = terms, (bound * arb(ratio) ** -terms / (1 - 1 / arb(ratio))).upper()
    return best


def taylor_polynomial(
    formula: Formula, center: arb, radius: arb, tolerance: arb, max_terms: int | None = None
) -> tuple[arb_poly, arb] | None:
    """A polynomial in x - center and its error within `radius`, if one of moderate degree meets the tolerance."""
    found = cauchy_terms(formula, center, radius, tolerance)
    if found is None or found[0] > (max_terms or 0.7 * working_bits() + 16):
        return None
    polynomial = taylor(formula, dict.fromkeys(formula.variables, arb_series([center, 1])), found[0])
    return (polynomial, found[1]) if polynomial[0].is_finite() else None


def _ball(limit: arb | Value) -> arb:
    return limit.ball() if isinstance(limit, Value) else limit


def _is_unit(weight: arb_poly) -> bool:
    return weight.degree() == 0 and weight[0] == 1


@dataclass(frozen=True, slots=True)
class TaylorPanel:
    """|f(x) - polynomial(x - center)| <= error, from left to right."""

    left: arb
    right: arb
    center: arb
    polynomial: arb_poly
    error: arb

    def _offsets(self, lower: Limit, upper: Limit) -> tuple[arb, arb]:
        start, stop = (
            own if limit is None else _ball(limit).max(self.left).min(self.right)
            for limit, own in ((lower, self.left), (upper, self.right))
        )
        return start - self.center, stop - self.center

    def integrals(self, lower: Limit, upper: Limit, weights: list[arb_poly], origin: arb) -> list[arb]:
        """The integrals of f(y) weight(y - origin) over the part of [lower, upper] in the panel."""
        start, stop = self._offsets(lower, upper)
        shift, span, slack = (
            arb_poly([self.center - origin, 1]),
            start.union(stop),
            self.error * abs(stop - start),
        )
        results = []
        for weight in weights:
            local = weight(shift)
            primitive = (self.polynomial if _is_unit(local) else self.polynomial * local).integral()
            results.append(primitive(stop) - primitive(start) + arb(0, slack * local(span).abs_upper()))
        return results

    def integral(self) -> arb:
        if self.polynomial.degree() > 0:
            return self.integrals(None, None, [arb_poly([1])], self.center)[0]
        return (self.polynomial[0] + arb(0, self.error)) * (self.right - self.left)

    def absolute_integral(self, lower: Limit, upper: Limit) -> arb:
        start, stop = self._offsets(lower, upper)
        return abs(stop - start) * (self.polynomial(start.union(stop)).abs_upper() + self.error)


@dataclass(frozen=True, slots=True)
class SingularTerm:
    """t**power * |log t|**logs * g(t), where |g(t) - polynomial(t)| <= error."""

    power: arb
    logs: int
    polynomial: arb_poly
    error: arb

    def integral_to(self, far: arb, ramification: int) -> arb:
        """The integral in x = t**ramification from t = 0. Past t = 1, |log t| stands for -log t."""
        exponent, one = self.power + ramification, arb_poly([1])
        # The logarithm changes sign at 1, so each side's mass is taken alone.
        below, whole = (_primitive(exponent, self.logs, one, t) for t in (far.min(arb(1)), far))
        slack = self.error * (abs(below) + abs(whole - below))
        return ramification * (_primitive(exponent, self.logs, self.polynomial, far) + arb(0, slack))


@dataclass(frozen=True, slots=True)
class SingularPanel:
    """f is the sum of the terms at x = point + side * t**ramification, up to the distance `width` < 1."""

    left: arb
    right: arb
    point: Value
    side: int
    width: arb
    ramification: int
    terms: list[SingularTerm]

    def _offsets(self, lower: Limit, upper: Limit) -> tuple[arb, arb]:
        """The values of t at the end nearer to the point, and at the other."""
        near, far = (lower, upper)[:: self.side]
        return (
            arb(0) if near is None else self._local(near),
            self._root(self.width) if far is None else self._local(far),
        )

    def _local(self, limit: arb | Value) -> arb:
        # A limit that is exactly the singular point must give exactly 0, or half the digits are lost.
        if isinstance(limit, Value) and limit.compare(self.point) in (0, -self.side):
            return arb(0)
        return self._root(((_ball(limit) - self.point.ball()) * self.side).max(arb(0)).min(self.width))

    def _root(self, distance: arb) -> arb:
        if distance > 0:
            return distance.root(self.ramification)
        return arb(0) if distance.is_zero() else arb(0, distance.abs_upper().root(self.ramification))

    def integrals(self, lower: Limit, upper: Limit, weights: list[arb_poly], origin: arb) -> list[arb]:
        """The integrals of f(y) weight(y - origin) over the part of [lower, upper] in the panel."""
        near, far = self._offsets(lower, upper)
        shift = arb_poly([self.point.ball() - origin, *[0] * (self.ramification - 1), self.side])
        results = []
        for local in (weight(shift) for weight in weights):
            size, total = local(near.union(far)).abs_upper(), arb(0)
            for term in self.terms:
                total += self._integral(term, term.polynomial * local, near, far)
                total += arb(0, term.error * size * abs(self._integral(term, arb_poly([1]), near, far)))
            results.append(total)
        return results

    def integral(self) -> arb:
        return self.integrals(None, None, [arb_poly([1])], arb(0))[0]

    def absolute_integral(self, lower: Limit, upper: Limit) -> arb:
        near, far = self._offsets(lower, upper)
        sizes = [term.polynomial(near.union(far)).abs_upper() + term.error for term in self.terms]
        masses = [abs(self._integral(term, arb_poly([1]), near, far)) for term in self.terms]
        return sum((size * mass for size, mass in zip(sizes, masses, strict=True)), arb(0))

    def _integral(self, term: SingularTerm, polynomial: arb_poly, near: arb, far: arb) -> arb:
        # dx = q t**(q - 1) dt.
        q = self.ramification
        start, stop = (_primitive(term.power + q, term.logs, polynomial, t) for t in (near, far))
        return q * (stop - start)


def _primitive(exponent: arb, logs: int, polynomial: arb_poly, t: arb) -> arb:
    """The integral from 0 to t of s**(exponent - 1) (-log s)**logs polynomial(s). A t that may be 0 is below 1."""
    if t.is_zero():
        return t
    if not t > 0:
        majorant = arb_poly([abs(coefficient) for coefficient in polynomial.coeffs()])
        return arb(0, _primitive(exponent, logs, majorant, t.abs_upper()))
    # By parts: the integral of s**(b - 1) L**m, with L = -log s, is t**b * sum of m!/(m - i)! L**(m - i) / b**(i + 1).
    total, depth, coefficients = arb(0), -t.log(), polynomial.coeffs()
    for i in range(logs + 1):
        coefficients = [coefficient / (exponent + k) for k, coefficient in enumerate(coefficients)]
        total += math.perm(logs, i) * depth ** (logs - i) * arb_poly(coefficients)(t)
    return total * t**exponent


Panel = TaylorPanel | SingularPanel
