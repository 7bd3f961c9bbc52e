"""Integrals of q(x) relu(v(x))^p over a simple polytope, as a sum over the cones at its vertices.

Take a cone with apex z and coordinates t_i >= 0, along which the affine map v has slopes s_i. Integrating by
parts in each t_i, its share is (Lawrence's formula, with v as the direction)

    the sum over a of  D^a q(z)  *  relu(v(z))^(p + n + |a|) p! / (p + n + |a|)!  /  prod (-s_i)^(a_i + 1).

Reversing an edge only changes the sign. Where a slope is zero, v is tilted by an infinitesimal: the poles cancel
over the polytope, so each cone gives its constant term.
"""

from collections.abc import Sequence
from functools import reduce
from math import lcm, prod
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly, fmpz_poly

from exactsig.relu.risk.arrangement import generic_integers, not_generic
from exactsig.relu.risk.weights import Array, Cones, Derivatives, integers


class Cases(NamedTuple):
    """Each case is one map v on some cones of one owner. Heights and slopes are those of v times D.

    Where `behind[i]` is given, the cone extends backwards along edge i too, with that slope. Since v is then a
    sum of functions of one t_i each, the shares of all the orthants around the apex add up factor by factor.
    """

    owners: Array
    ahead: Sequence[Array]
    behind: Sequence[Array | None]
    starts: Array
    """Where each case's cones begin in the next three arrays."""
    cones: Array
    heights: Array
    signs: Array | int


def cone_shares(weights: Derivatives, cases: Cases, power: fmpq, cones: Cones | None) -> tuple[Array, Array]:
    """(numerators by polynomial and case, denominators by case) of D^(p + 1) times the cones' share.

    Of a fractional power, the factor height^(p - floor p) is left out. `cones` is needed only if a slope is 0.
    """
    slopes = [*cases.ahead, *(slope for slope in cases.behind if slope is not None)]
    level = ~np.array(slopes, dtype=bool).all(axis=0)
    if cones is None or not level.any():
        return _shares(weights, cases, power)
    tilted, whole = _tilted(cases, level, cones), int(power.floor())
    numerators, denominators = _shares(weights, tilted, power)
    fraction = power - whole
    for case in np.flatnonzero(level).tolist():
        if not (divisor := fmpq_poly(denominators[case])):
            raise not_generic()
        quotients = [fmpq_poly(top) // divisor for top in numerators[:, case].tolist()]
        shares = [
            _coefficient(q, whole, fraction, tilted.heights[case]) if fraction else q[whole]
            for q in quotients
        ]
        denominators[case] = common = lcm(*[int(share.q) for share in shares])
        numerators[:, case] = [int(share * common) for share in shares]
    return numerators, denominators


_linear_polynomials = np.frompyfunc(lambda constant, rate: fmpz_poly([constant, rate]), 2, 1)


def _tilted(cases: Cases, level: Array, cones: Cones) -> Cases:
    """Replace v by X v + g . x in these cases. For large X, the share is X^p times that of a slight tilt."""
    tilt = integers([0, *generic_integers(len(cases.ahead))])
    entries = np.repeat(level, np.diff(cases.starts, append=len(cases.cones)))
    rates = cones.directions[:, cases.owners[level]] @ tilt

    def moved(values: Array, change: Array, chosen: Array = level) -> Array:
        result = values.copy()
        result[chosen] = _linear_polynomials(change, values[chosen])
        return result

    return cases._replace(
        heights=moved(cases.heights, cones.apexes[cases.cones[entries]] @ tilt, entries),
        ahead=list(map(moved, cases.ahead, rates)),
        behind=[
            slope if slope is None else moved(slope, rate)
            for slope, rate in zip(cases.behind, rates, strict=True)
        ],
    )


def _coefficient(quotient: fmpq_poly, power: int, fraction: fmpq, height: fmpz_poly) -> fmpq:
    """That of X^power in quotient * (1 + height[0] / (height[1] X))^fraction."""
    total, binomial = fmpq(), fmpq(1)
    for i, coefficient in enumerate(quotient.coeffs()[power:]):
        total += coefficient * binomial
        binomial *= (fraction - i) / (i + 1) * height[0] / height[1]
    return total


def _shares(weights: Derivatives, cases: Cases, power: fmpq) -> tuple[Array, Array]:
    dimension, sizes, unit = len(cases.ahead), set(map(sum, weights.orders)), int(power.q)
    # (p + 1), ..., (p + n + |a|), each times the denominator of p.
    rising = [int(power.p) + unit * (i + 1) for i in range(dimension + max(sizes))]
    lowest = cases.heights ** (int(power.floor()) + dimension + min(sizes))
    powers = {min(sizes): np.negative(lowest, out=lowest, where=np.less(cases.signs, 0))}
    for size in range(min(sizes), max(sizes)):
        powers[size + 1] = powers[size] * cases.heights
    totals = {size: np.add.reduceat(powers[size], cases.starts) for size in set(map(sum, weights.by_owner))}
    axes = list(map(_edge_factors, cases.ahead, cases.behind, map(max, zip(*weights.orders, strict=True))))
    numerators = None
    for order, entry in (weights.by_cone | weights.by_owner).items():
        size = sum(order)
        factors = [
            factor for (_, tops), k in zip(axes, order, strict=True) if (factor := tops[k]) is not None
        ]
        # On a box, most of the weights are constant along any one edge.
        used = slice(None) if numerators is None else np.flatnonzero(entry.astype(bool).any(axis=1))
        entry = entry[used] * (prod(rising[dimension + size :]) * (-unit) ** (dimension + size))
        if order in weights.by_owner:
            term = entry[:, cases.owners] * reduce(mul, factors, totals[size])
        else:
            term = np.add.reduceat(entry[:, cases.cones] * powers[size], cases.starts, axis=1)
            term = term * reduce(mul, factors) if factors else term
        if numerators is None:
            numerators = term
        else:
            numerators[used] += term
    scales = (weights.denominators * prod(rising))[cases.owners]
    return numerators, reduce(mul, [bottom for bottom, _ in axes], scales)


def _edge_factors(ahead: Array, behind: Array | None, deepest: int) -> tuple[Array, list[Array | None]]:
    """ahead^-(k + 1) - behind^-(k + 1) for k up to `deepest`, over one denominator. None stands for 1."""
    ratio = ahead if behind is None else ahead * behind
    scales = [None, ratio]
    for _ in range(deepest):
        scales.append(scales[-1] * ratio)
    tops = scales[deepest::-1]
    if behind is not None:
        gaps = [behind - ahead, *(behind**k - ahead**k for k in range(2, deepest + 2))]
        tops = [gap if scale is None else gap * scale for gap, scale in zip(gaps, tops, strict=True)]
    return scales[-1], tops
