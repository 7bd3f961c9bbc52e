"""A formula's mean on one panel with a proved error, by a Gauss-Legendre rule or by a series."""

import math
from functools import lru_cache
from operator import mul

from flint import arb

from exactsig.calculus.panels import bound_on_box, bounding_precision, taylor_polynomial
from exactsig.formulas import Formula, as_polynomial, nodes, samples
from exactsig.numbers import magnitude_bits, precision, working_bits

# The Bernstein ellipses that are tried, each named by the sum of its half-axes.
_ELLIPSES = (2, 4, 16, 2**8, 2**20, 2**50)
# Below this precision the choice of method costs more than it saves.
_SERIES_BITS = 512


def legendre_rule(count: int) -> tuple[list[arb], list[arb]]:
    """The nodes and weights on [-1, 1], at the working precision or above."""
    return _legendre_rule(count, -(-working_bits() // 64) * 64)


@lru_cache(maxsize=512)
def _legendre_rule(count: int, bits: int) -> tuple[list[arb], list[arb]]:
    with precision(bits):
        upper = [arb.legendre_p_root(count, k, weight=True) for k in range((count + 1) // 2)]
        pairs = upper + [(-node, weight) for node, weight in upper[: count // 2][::-1]]
    return [node for node, _ in pairs], [weight for _, weight in pairs]


def _step(count: int) -> int:
    """Sizes of rules are multiples of this. They are few, since a rule's nodes cost more than its samples do."""
    return 1 << max(count.bit_length() - 2, 0)


def _largest_rule() -> int:
    # A rule's nodes take quadratic time, so at high precision more panels with a smaller rule are cheaper.
    count = int(min(0.6 * working_bits() + 32, 0.14 * working_bits() + 300))
    return count - count % _step(count)


def _node_count(formula: Formula, span: arb, tolerance: arb) -> tuple[int, arb] | None:
    """How many nodes give the mean over a part of `span` to the tolerance, and their error.

    If |f| <= M in the ellipse rho, n nodes miss the mean by at most 32 M / (15 (rho - 1) rho**(2n - 1)): Trefethen,
    Approximation Theory and Approximation Practice, Theorem 19.3.
    """
    best: tuple[int, arb] | None = None
    center, radius, largest, fewest = span.mid(), span.rad(), _largest_rule(), math.inf
    # The thinnest ellipse that suits the largest rule allows the widest panels.
    thinnest = 2 ** (0.52 * working_bits() / largest)
    with bounding_precision(formula, center, radius):
        for rho in sorted((*_ELLIPSES, thinnest)) if thinnest > _ELLIPSES[0] else _ELLIPSES:
            # A part's ellipse lies in the box around the whole span's.
            inverse = 1 / arb(rho)
            bound = bound_on_box(formula, center, radius * (rho + inverse) / 2, radius * (rho - inverse) / 2)
            if bound is None:
                break
            needed = min(magnitude_bits(bound) - magnitude_bits(tolerance), 2**40) + 3
            count = max(math.ceil(needed / (2 * math.log2(rho))), 2)
            if count >= fewest:
                break
            fewest, count = count, count + -count % _step(count)
            if count <= largest:
                best = count, (bound * 32 / (15 * (arb(rho) - 1)) * inverse ** (2 * count - 1)).upper()
    return best


def gauss_mean(formula: Formula, left: arb, right: arb, span: arb, tolerance: arb) -> arb | None:
    """The mean from left to right, which lie in `span`, if a rule of moderate size meets the tolerance."""
    if (found := _node_count(formula, span, tolerance)) is None:
        return None
    nodes, weights = legendre_rule(found[0])
    half = (right - left) / 2
    points = list(map((left + half).__add__, map(half.__mul__, nodes)))
    mean = sum(map(mul, weights, samples(formula, points)), arb(0)) / 2 + arb(0, found[1])
    return mean if mean.is_finite() else None


def series_mean(formula: Formula, left: arb, right: arb, span: arb, tolerance: arb) -> arb | None:
    """As `gauss_mean`, for short series that take no composition. They need no nodes, and no value of a function."""
    if working_bits() < _SERIES_BITS or not all(map(_has_plain_series, nodes(formula))):
        return None
    center = span.mid()
    if (fitted := taylor_polynomial(formula, center, span.rad(), tolerance, working_bits() // 3)) is None:
        return None
    primitive = fitted[0].integral()
    mean = (primitive(right - center) - primitive(left - center)) / (right - left) + arb(0, fitted[1])
    return mean if mean.is_finite() else None


def _has_plain_series(node: Formula) -> bool:
    if node.op in ("constant", "variable", "add", "mul"):
        return True
    polynomial = as_polynomial(node.args[0]) if node.args else None
    return polynomial is not None and polynomial.degree() <= 2
