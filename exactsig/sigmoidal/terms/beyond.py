"""Gompertz coefficients to the right of the support of f, which are doubly exponentially small.

If g(t/w) vanishes beyond t = B, put u = α exp(-β (B - k)) and G(z) = g((B - log(1 + z)/β)/w). The integral of
φ(t - k) g(t/w) is exp(-u) times that of exp(-s) G(s/u) over s > 0, in which z**j gives j!/u**j.
"""

import math
from collections.abc import Iterator
from operator import mul

from flint import acb, arb, arb_poly, arb_series, fmpq

from exactsig.formulas import call, constant, enclose_analytic, substitute, taylor, variable
from exactsig.numbers import magnitude_bits, precision, working_bits
from exactsig.sigmoidal.kernels import Gompertz
from exactsig.sigmoidal.terms.runs import GUARD_BITS, hull, overlap, within
from exactsig.sigmoidal.terms.scaled import Scaled
from exactsig.sigmoidal.terms.stencil import factorials

# The decimal exponent of a coefficient has about a third as many digits as u has bits.
_MOST_BITS = 2**12
# There are enough digits for a zero of g at B up to this order.
_ORDER = 6


def beyond_support(kernel: Gompertz, whole: Scaled, height: arb, ks: range) -> Iterator[tuple[int, arb]]:
    """The k with u large, and their integrals. `whole` is all of g, and |g| <= height."""
    if not whole.spans:
        return
    span, z = whole.spans[-1], variable("x")
    local = substitute(
        span.formula, {"x": constant(span.right) - call("log", 1 + z) / (kernel.beta * whole.w)}
    )
    # Up to z = radius, the last piece holds.
    radius = min(fmpq(1, 2), hull(kernel.beta * (span.end - span.start))[0])
    for _ in range(4):
        side = arb(0, radius * 3 / 2)
        if (peak := enclose_analytic(local, {"x": acb(side, side)}).abs_upper()).is_finite():
            break
        radius /= 4
    if not peak.is_finite() or radius <= 0:
        return

    def hazard(k: int) -> arb:
        return kernel.alpha.ball() * (kernel.beta.ball() * (k - span.end).ball()).exp()

    for k in overlap(ks, range(int(hull(span.end)[0].floor()), ks.stop)):
        if (size := magnitude_bits(hazard(k))) > _MOST_BITS:
            return
        if not radius * hazard(k) > working_bits() / 2:
            continue
        with precision(working_bits() + _ORDER * size + GUARD_BITS):
            u = hazard(k)
            terms = _term_count(float((radius * u).log()))
            series = taylor(local, {"x": arb_series([0, 1])}, terms).coeffs()
            # By Cauchy's estimate, G is within (3 peak + height) (z/radius)**terms of its series for all z > 0.
            error = (3 * peak + height) * arb.fac_ui(terms) / (radius * u) ** terms
            total = arb_poly(list(map(mul, series, factorials(terms))))(1 / u) + within(error)
            found = total * (-u).exp()
        yield k, found


def _term_count(log_ratio: float) -> int:
    """The n at which n!/ratio**n reaches the working precision, or else is least."""
    terms, goal = 1, working_bits() * math.log(2)
    while terms * log_ratio - math.lgamma(terms + 1) < goal and math.log(terms) < log_ratio:
        terms += 1
    return terms
