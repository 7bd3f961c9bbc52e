"""Integrals through a primitive: of rational functions, and of polynomials times exponentials and waves."""

from typing import Any

from flint import acb, acb_poly, acb_series, arb, fmpq_poly

from exactsig.calculus.waves import as_waves
from exactsig.formulas import Formula, as_rational_function
from exactsig.numbers import precision, series_terms, working_bits

# A primitive's terms cancel, most of all on a short interval.
_GUARD_BITS = 64


def by_primitive(formula: Formula, left: arb, right: arb) -> arb | None:
    """The integral of a formula that is analytic between the ends. It may be wide, where terms cancel."""
    bits = working_bits()
    with precision(bits + _GUARD_BITS):
        if (waves := as_waves(formula, limit=16 + bits // 16)) is not None:
            return sum((_wave_integral(*wave, left, right) for wave in waves), acb(0)).real
        ratio = as_rational_function(formula)
        # Past this size, the roots cost more than quadrature does.
        if ratio and 2 * ratio[1].degree() ** 2 <= bits and ratio[1].numer().height_bits() <= 4 * bits:
            return _rational_integral(*ratio, acb(left), acb(right)).real
    return None


def _rational_integral(numerator: fmpq_poly, denominator: fmpq_poly, left: acb, right: acb) -> acb:
    quotient, remainder = divmod(numerator, denominator)
    primitive = acb_poly(quotient.integral())
    total = primitive(right) - primitive(left)
    roots: Any = denominator.numer().complex_roots()
    for root, order in roots:
        above, below = _expanded(remainder, root, order), _expanded(denominator, root, 2 * order)[order:]
        if below[0].contains(0):
            return acb(arb.nan())
        with series_terms(order):
            parts = acb_series(above) / acb_series(below)
        # A segment subtends less than pi at a point off it, so the principal logarithm is the right one.
        total += parts[order - 1] * ((right - root) / (left - root)).log()
        for k in range(1, order):
            total += parts[order - 1 - k] * ((left - root) ** -k - (right - root) ** -k) / k
    return total


def _expanded(polynomial: fmpq_poly, point: acb, terms: int) -> list[acb]:
    coefficients = []
    for k in range(1, terms + 1):
        coefficients.append(acb_poly(polynomial)(point))
        polynomial = polynomial.derivative() / k
    return coefficients


def _wave_integral(rate: acb, polynomial: acb_poly, left: arb, right: arb) -> acb:
    if rate.contains(0):
        span, primitive = acb(left.union(right)), polynomial.integral()
        slack = (polynomial(span) * (rate * span).expm1() * (right - left)).abs_upper()
        return primitive(right) - primitive(left) + acb(arb(0, slack), arb(0, slack))
    # The primitive is q(x) exp(rate x), where q' + rate q is the polynomial.
    inverse, descending = 1 / rate, [acb(0)]
    for k in range(polynomial.degree(), -1, -1):
        descending.append((polynomial[k] - (k + 1) * descending[-1]) * inverse)
    factor = acb_poly(descending[::-1])
    return factor(right) * (rate * right).exp() - factor(left) * (rate * left).exp()
