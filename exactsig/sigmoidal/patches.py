"""An approximant on a stretch of x, as a row of polynomials."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import between
from exactsig.errors import LimitError
from exactsig.numbers import Value, precision, working_bits
from exactsig.sigmoidal.kernels import PiecewiseKernel, SplineScaling
from exactsig.sigmoidal.sums.base import Local, Segment, grouped
from exactsig.sigmoidal.terms.runs import GUARD_BITS, hull

if TYPE_CHECKING:
    from exactsig.sigmoidal.operator import Operator

MAX_PATCHES = 5 * 10**6


class Patch(NamedTuple):
    """From left to right, the approximant is within `error` of polynomial(x - center)."""

    left: Value
    right: Value
    center: arb
    polynomial: arb_poly
    error: arb


def _segments(operator: Operator, lower: Value, upper: Value) -> list[tuple[Segment, Value, Value]]:
    """The segments that meet the window, each with its part of the window in x."""
    w, (first, start), (end, last) = operator.w, hull(operator.w * lower), hull(operator.w * upper)
    if last - first > MAX_PATCHES:
        raise LimitError(f"the interval holds more than {MAX_PATCHES:,} knots")
    found = []
    for segment in operator.series.sum.segments(first, last):
        before, after = segment.cell + segment.start, segment.cell + segment.end
        left = lower if before == first else Value(before) / w
        right = upper if after == last else Value(after) / w
        if before <= start or after >= end:
            left, right = max(lower, left), min(upper, right)
            if not left < right:
                continue
        found.append((segment, left, right))
    return found


def patches(operator: Operator, lower: Value, upper: Value) -> list[Patch]:
    size = max(abs(hull(operator.w * end)[0]) for end in (lower, upper)).ceil().bit_length()
    with precision(working_bits() + GUARD_BITS + size):
        segments, step = _segments(operator, lower, upper), 1 / operator.w.ball()
        found: dict[Segment, Local] = {}
        for cells, start, end in grouped([segment for segment, *_ in segments]):
            for cell, local in zip(cells, operator.series.sum.locals(cells, start, end), strict=True):
                found[Segment(cell, start, end)] = local
        stretch, row = arb_poly([0, operator.w.ball()]), []
        for segment, left, right in segments:
            (polynomial, error), middle = found[segment], segment.cell + (segment.start + segment.end) / 2
            row.append(Patch(left, right, middle * step, polynomial(stretch), error))
        if operator.extra_neuron is None:
            return row
        return [part for patch in row for part in _with_neuron(operator, patch, *operator.extra_neuron)]


def _neuron_parts(
    operator: Operator, left: Value, right: Value, origin: Value
) -> Iterator[tuple[Value, Value]]:
    """[left, right], cut at the knots of σ(wx - origin)."""
    kernel, w = operator.kernel, operator.w
    lower, upper = hull(w * left - origin)[0], hull(w * right - origin)[1]
    knots = []
    if isinstance(kernel, PiecewiseKernel):
        knots = [knot for knot in kernel.knots if lower < knot < upper]
    elif isinstance(kernel, SplineScaling):
        knots = [fmpq(n) for n in range(int(lower.floor()) + 1, int(upper.ceil()))]
    return pairwise([left, *(x for knot in knots if left < (x := (origin + knot) / w) < right), right])


def _with_neuron(operator: Operator, patch: Patch, origin: Value, height: Value) -> Iterator[Patch]:
    """The patch of S, plus f(a) (σ(wx - origin) - 1)."""
    kernel, w, size = operator.kernel, operator.w.ball(), height.ball()
    small = arb((1, -working_bits()))
    if (deficit := kernel.tail_mass(w * patch.left.ball() - origin.ball(), 1)) <= small:
        yield patch._replace(error=(patch.error + deficit * size.abs_upper()).upper())
        return
    for left, right in _neuron_parts(operator, patch.left, patch.right, origin):
        center, radius = (left.ball() + right.ball()) / 2, w * (right.ball() - left.ball()) / 2
        t, terms = w * center - origin.ball(), 4
        if isinstance(kernel, PiecewiseKernel | SplineScaling):
            terms, rest = (kernel.degree if isinstance(kernel, PiecewiseKernel) else kernel.r) + 2, arb(0)
        else:
            while not (rest := kernel.sigma_remainder(t, radius, terms)) <= small and terms < working_bits():
                terms += 1 + terms // 4
        neuron = (kernel.sigma_taylor(t, terms) - 1)(arb_poly([0, w])) * size
        series = patch.polynomial(arb_poly([center - patch.center, 1]))
        yield Patch(left, right, center, series + neuron, (patch.error + rest * size.abs_upper()).upper())


def exact_pieces(
    operator: Operator, lower: Value, upper: Value
) -> list[tuple[Value, Value, fmpq_poly]] | None:
    w, kernel = operator.w.rational, operator.kernel
    if w is None or not isinstance(kernel, PiecewiseKernel):
        return None
    segments = _segments(operator, lower, upper)
    found: dict[Segment, fmpq_poly] = {}
    for cells, start, end in grouped([segment for segment, *_ in segments]):
        if (polynomials := operator.series.sum.exact_locals(cells, start, end)) is None:
            return None
        for cell, polynomial in zip(cells, polynomials, strict=True):
            found[Segment(cell, start, end)] = polynomial(fmpq_poly([-cell - start, w]))
    pieces = [(left, right, found[segment]) for segment, left, right in segments]
    if operator.extra_neuron is None or operator.w * lower - operator.extra_neuron[0] >= kernel.support[1]:
        return pieces
    origin, height = (value.rational for value in operator.extra_neuron)
    if origin is None or height is None:
        return None
    row = []
    for start_x, end_x, polynomial in pieces:
        for left, right in _neuron_parts(operator, start_x, end_x, Value(origin)):
            sigma = kernel.sigma_piece(kernel.piece_index(w * between(left, right) - origin))
            row.append((left, right, polynomial + (sigma(fmpq_poly([-origin, w])) - 1) * height))
    return row
