"""The L1 and L2 norms of a curve."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from flint import arb, fmpq, fmpq_poly

from exactsig.calculus.extrema.arcs import Arc, newton
from exactsig.calculus.extrema.curve import Curve, ExactPiece, Tube, Window
from exactsig.calculus.extrema.exact import centred
from exactsig.calculus.extrema.extremum import REACH
from exactsig.errors import LimitError, Unsupported
from exactsig.numbers import Value, polynomial_sum, precision, real_roots, working_bits
from exactsig.parallel import spread

MAX_WINDOWS = 2**17
# A sum over more distinct irrational sign changes than this is too long to be of use as a closed form.
_MAX_SIGN_CHANGES = 64

Terms = list[tuple[fmpq_poly, Value]]


def lp_norm(curve: Curve, p: int, exact: bool = False) -> Value:
    """The L1 norm for p = 1, and the L2 norm for p = 2. Exact for rational piecewise polynomials."""
    with precision(64 + curve.guard_bits):
        windows = _windows(curve)
    terms = _exact_terms(curve, windows, p, exact)
    if terms is None and exact:
        raise Unsupported("no exact form of the norm is known: that takes rational piecewise polynomials")
    if terms is not None:
        total = polynomial_sum(terms)
        return total if p == 1 else total.apply("sqrt")
    integral = _absolute_integral if p == 1 else _square_integral

    def enclose() -> arb:
        with precision(working_bits() + curve.guard_bits):
            total = _integrate(curve, integral).nonnegative_part()
            return total if p == 1 else total.sqrt() if total > 0 else arb(0).union(total.upper().sqrt())

    return Value.computed(enclose, curve.grade, REACH)


def _windows(curve: Curve) -> list[Window]:
    lower, upper = curve.hull()
    count = 1
    while not curve.is_short(lower, lower + (upper - lower) / count, in_mean=True):
        count *= 2
        if count > MAX_WINDOWS:
            raise LimitError("the function has too many pieces to integrate one by one")
    return list(pairwise(lower + (upper - lower) * fmpq(j, count) for j in range(count + 1)))


def _integrate(curve: Curve, integral: Callable[[Tube], arb]) -> arb:
    def part(window: Window) -> arb:
        return sum(map(integral, curve.tubes(*window, in_mean=True)), arb(0))

    return sum(spread(part, _windows(curve), "integrating"), arb(0))


def _square_integral(tube: Tube) -> arb:
    low, high = tube.left - tube.center, tube.right - tube.center
    primitive = (tube.polynomial * tube.polynomial).integral()
    height = tube.polynomial(low.union(high)).abs_upper()
    slack = tube.error * (2 * height + tube.error) * (high - low)
    return primitive(high) - primitive(low) + arb(0, slack.abs_upper())


def _absolute_integral(tube: Tube) -> arb:
    whole = Arc.whole(tube)
    primitive, width = tube.polynomial.integral(), whole.high - whole.low
    # The arc overhangs the tube by the uncertainty of its ends.
    overhang = (width - (tube.right - tube.left)).abs_upper()
    total = arb(0, (tube.error * width + overhang * whole.range.abs_upper()).abs_upper())
    arcs = [whole]
    while arcs:
        arc = arcs.pop()
        span = arc.high - arc.low
        if arc.range > 0 or arc.range < 0:
            total += abs(primitive(arc.high) - primitive(arc.low))
        elif not (size := arc.range.abs_upper() * span) > whole.noise * width:
            total += arb(0).union(size)
        elif (crossing := _crossing(arc)) is not None:
            # For monotone p and any t, |P(high) - 2P(t) + P(low)| is within 2|p(t)| span of the integral.
            point, residue = crossing
            total += abs(primitive(arc.high) - 2 * primitive(point) + primitive(arc.low))
            total += arb(0, (2 * residue * span).abs_upper())
        else:
            arcs += arc.halves()
    return total


def _crossing(arc: Arc) -> tuple[arb, arb] | None:
    """For a monotone arc: a point, and a bound on |p| between there and the change of sign, if there is one."""
    if arc.local.derivative()(arc.box).contains(0):
        return None
    polynomial = arc.tube.polynomial
    if polynomial(arc.low) * polynomial(arc.high) > 0:
        return arc.low, arb(0)
    point = newton(polynomial, arc.low, arc.high)
    residue = polynomial(point).abs_upper()
    return (point, residue) if residue <= arc.noise else None


def _exact_terms(curve: Curve, windows: list[Window], p: int, insist: bool) -> Terms | None:
    """Pairs (polynomial, point) whose values add up to the integral of the p-th power."""
    terms: Terms = []
    roots: dict[tuple[fmpq, ...], list[Value]] = {}
    irrational: set[int] = set()
    for window in windows:
        pieces = curve.exact_pieces(*window)
        if pieces is None:
            return None
        for piece in pieces:
            if p == 2:
                left, right, polynomial = piece
                primitive = (polynomial * polynomial).integral()
                terms += [(primitive, right), (-primitive, left)]
                continue
            for term in _absolute_terms(piece, roots):
                terms.append(term)
                if term[1].rational is None:
                    irrational.add(id(term[1]))
            if len(irrational) > _MAX_SIGN_CHANGES and not insist:
                return None
    return terms


def _absolute_terms(
    piece: ExactPiece, roots: dict[tuple[fmpq, ...], list[Value]]
) -> Iterator[tuple[fmpq_poly, Value]]:
    # Translates share their roots, whose terms `polynomial_sum` then collects.
    left, right, polynomial = piece
    centroid, shape = centred(polynomial)
    key = tuple(shape.coeffs())
    if key not in roots:
        changes = [factor for factor, power in shape.factor_squarefree()[1] if power % 2] if key else []
        roots[key] = sorted(root for factor in changes for root in real_roots(factor))
    low, high = left - centroid, right - centroid
    inside = [root for root in roots[key] if low < root < high]
    # The sign is that of the leading coefficient, changed once by each of these roots to the right.
    later = sum(root > low for root in roots[key])
    primitive = shape.integral() * (1 if (shape.leading_coefficient() > 0) == (later % 2 == 0) else -1)
    for a, b in pairwise([low, *inside, high]):
        yield from ((primitive, b), (-primitive, a))
        primitive = -primitive
