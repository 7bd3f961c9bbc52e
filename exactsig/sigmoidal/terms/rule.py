"""Integrals of a piecewise-analytic g against all shifts of an analytic φ, from one set of samples of g.

On a stretch [A, B] where F(t) = φ(t - k) g(t/w) is analytic within a distance d, the Euler-Maclaurin formula
with step h = 1/q gives the integral as h Σ F(nh) - [Σ_j (-h)**j B_j({t/h})/j! F^(j-1)(t)]_A^B, over
A < nh <= B and 1 <= j <= J. By Cauchy's estimate, its error is at most 4 J!/(2π q d)**J times the integral
of the largest |F| within d. Over all k, the sums are polynomial products, and the end terms are one
combination of derivatives of φ. Next to a singular point of g, φ is expanded instead, against moments of g.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from itertools import groupby
from operator import mul, truediv

from flint import arb, arb_poly, fmpq

from exactsig.errors import LimitError
from exactsig.formulas import samples
from exactsig.numbers import Grade, Value, precision, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.terms.cover import Box, Cover
from exactsig.sigmoidal.terms.moments import Part
from exactsig.sigmoidal.terms.products import fixed_product, powers
from exactsig.sigmoidal.terms.profiles import Strip
from exactsig.sigmoidal.terms.runs import (
    BOUND_BITS,
    blocks,
    hull,
    overlap,
)
from exactsig.sigmoidal.terms.scaled import Scaled, Span
from exactsig.sigmoidal.terms.stencil import factorials

MAX_SAMPLES = 2 * 10**7
# A step with a singular point costs about as much as this many samples for each bit.
_ROUGH_COST = 20
_SHARED_STEPS = 32
# Enough to tell a tiny part of one step among MAX_SAMPLES.
_PLACE_DIGITS = 15


class Correction:
    """What the place t adds to each integral: a combination of derivatives of φ at t - k."""

    def __init__(self, place: Value, weigh: Callable[[], arb_poly]) -> None:
        self.cell = int(hull(place)[0].floor())
        self.phase = place - self.cell
        self._weigh = weigh

    @cached_property
    def weights(self) -> arb_poly:
        return self._weigh()


class Rule:
    """The samples and corrections of one function, for profiles of one radius, at the working precision."""

    def __init__(self, scaled: Scaled, profile: Strip, bits: int) -> None:
        self._scaled, self.cells, self._radius = scaled, scaled.cells, profile.radius
        self._step = profile.radius / 3
        self._target = bits + profile.growth_bits
        self._check_size(self._rate(profile.radius, 0))
        cover = self._cheapest_cover()
        self.q, self._height = self._rate(cover.height, cover.growth_bits), cover.height
        self._check_size(self.q)
        self.growth_bits = cover.growth_bits
        self._order = self._least_order()
        with precision(BOUND_BITS):
            ratio = 2 * arb.pi() * self.q * cover.height
            smooth_error = 4 * arb.fac_ui(self._order) / ratio**self._order
        # A rough step reaches under a fifth of the radius from its middle. Its series errs by twice that power.
        self._moment_count = int((self._target + cover.growth_bits) / math.log2(5)) + 2
        self.error = smooth_error.max(2 * arb(5) ** -self._moment_count).upper()
        """The rule errs by at most this times the sum over the cells of their mass times the bound of φ."""

        self._masses = [arb(0)] * len(self.cells)
        self._stretches: list[tuple[Span, range]] = []
        self._corrections: list[Correction] = []
        # The latest end of a stretch, the last node up to it, and the pieces that meet there.
        self._last_end: Value | None = None
        self._node = self.cells.start * self.q
        self._sides: list[tuple[Span, int]] = []
        self._samples: dict[tuple[range, int], list[list[arb]]] = {}
        for span, boxes in zip(scaled.spans, cover.boxes, strict=True):
            for rough, group in groupby(boxes, key=lambda box: box.peak is None):
                members = list(group)
                start = span.start if members[0] is boxes[0] else Value(members[0].lower)
                end = span.end if members[-1] is boxes[-1] else Value(members[-1].upper)
                if rough:
                    self._add_rough(span, members)
                else:
                    self._add_stretch(span, members, start, end)

    def _exponent(self, growth_bits: int) -> float:
        return (self._target + growth_bits) * math.log(2) + 6

    def _rate(self, height: fmpq, growth_bits: int) -> int:
        """Samples for each unit of t, such that J <= 2π q d."""
        return int(self._exponent(growth_bits) / (6.28 * float(height))) + 1

    def _least_order(self) -> int:
        """The first J at which J!/(2π q d)**J meets the target, which is early if q was rounded far up."""
        exponent, ratio = self._exponent(self.growth_bits), math.log(6.28 * self.q * float(self._height))
        orders = range(2, int(exponent) + 1)
        return next((j for j in orders if j * ratio - math.lgamma(j + 1) > exponent - 4), orders[-1])

    def _check_size(self, rate: int) -> None:
        if (self.cells.stop - self.cells.start) * rate > MAX_SAMPLES:
            raise LimitError(f"this needs more than {MAX_SAMPLES:,} samples of f; lower w or the digits")

    def _cheapest_cover(self) -> Cover:
        """A lower strip takes more samples, and may pass under singular points."""
        height = self._radius
        covers: list[tuple[int, int, Cover]] = []
        with precision(BOUND_BITS + 24 + max(abs(self.cells.start), abs(self.cells.stop)).bit_length()):
            while not covers or len(self.cells) * self._rate(height, 0) < min(covers)[0]:
                cover = Cover(self._scaled, self._step, height, self._target // 4)
                rough_cost = _ROUGH_COST * self._target * cover.rough_count
                cost = len(self.cells) * self._rate(height, cover.growth_bits) + rough_cost
                covers.append((cost, len(covers), cover))
                if not self.cells or len(covers) > 12:
                    break
                height /= 2
        return min(covers)[2]

    def _weigh(self, cells: range, mass: arb) -> None:
        """Record that whatever the rule takes from each of the cells is at most `mass` times the bound of φ."""
        cells = overlap(cells, self.cells)
        where = slice(cells.start - self.cells.start, cells.stop - self.cells.start)
        self._masses[where] = [total + mass for total in self._masses[where]]

    def _last_node(self, place: Value) -> int:
        """The last node up to a place, or the one before if the place is barely past it."""
        # The error bound needs the place within a step of the node, however much its formula cancels.
        (place - self.cells.start).refine(_PLACE_DIGITS)
        # Going back behind an earlier place's node would count a sample twice.
        return max(self._node, int((hull(place)[0] * self.q).floor()))

    def _add_stretch(self, span: Span, boxes: list[Box], start: Value, end: Value) -> None:
        peaks = [box.peak for box in boxes if box.peak is not None]
        for box, peak in zip(boxes, peaks, strict=True):
            self._weigh(range(int(box.lower.floor()), int(box.upper.floor()) + 1), peak)
        nodes = []
        for place, sign, peak in ((start, 1, peaks[0]), (end, -1, peaks[-1])):
            # The two sides of a kink share one correction.
            if self._last_end is None or sign < 0 or self._last_end.compare(place) != 0:
                self._node, self._sides = self._last_node(place), []
                self._corrections.append(
                    Correction(place, partial(self._end_weights, self._sides, place, self._node))
                )
            nodes.append(self._node + 1)
            self._sides.append((span, sign))
            correction = self._corrections[-1]
            # Each of the J end terms is at most 4 d peak/(2π q d).
            self._weigh(range(correction.cell, correction.cell + 1), 4 * self._height * peak)
        self._last_end = end
        self._stretches.append((span, range(*nodes)))

    @cached_property
    def _bernoulli(self) -> list[arb]:
        """(2π)**j B_j/j!."""
        count = self._order + 1
        scales = map(truediv, powers(2 * arb.pi(), count), factorials(count))
        return [arb.bernoulli(j) * scale for j, scale in enumerate(scales)]

    def _end_weights(self, sides: list[tuple[Span, int]], place: Value, node: int) -> arb_poly:
        """The weights of φ's derivatives in the end terms of the pieces that start (1) or end (-1) at a place.

        Each series is scaled to have terms of size 1 or less.
        """
        order, scales, t, turn = self._order, factorials(self._order + 1), place.ball(), 2 * arb.pi()
        # The least unit of length that does so, since a profile magnifies the errors of high orders.
        d = arb(self._height * fmpq(3, 8))
        exponential = list(map(truediv, powers(turn * (t * self.q - node), order + 1), scales))
        bernoulli = fixed_product(
            [(self._bernoulli, exponential)], range(1, order + 1)
        )  # (2π)**j B_j({t/h})/j!
        # By Leibniz's rule, the weight of φ^(m) is the sum over i of series[m + i] g^(i)/(i! m!).
        steps = powers(-1 / (turn * self.q * d), order, -1 / (turn * self.q))
        series, jump = list(map(mul, map(mul, bernoulli, steps), scales)), arb_poly()
        for span, sign in sides:
            jump += (
                self._scaled.taylor(span, t, order if span.polynomial is None else span.polynomial.length())
                * sign
            )
        sums = fixed_product([(series[::-1], jump(arb_poly([0, d])).coeffs())], range(order))[::-1]
        return arb_poly(list(map(truediv, sums, scales)))(arb_poly([0, d]))

    def _add_rough(self, span: Span, boxes: list[Box]) -> None:
        # Samples of a callable are dear, so its steps share models.
        for group in blocks(range(len(boxes)), _SHARED_STEPS if span.formula.grade is Grade.ESTIMATED else 1):
            part = Part(self._scaled, span, boxes[group[0]].lower, boxes[group[-1]].upper)
            for _, lower, upper, _ in boxes[group.start : group.stop]:
                correction = Correction(
                    Value((lower + upper) / 2), partial(self._moment_weights, part, lower, upper)
                )
                self._corrections.append(correction)
                self._weigh(range(correction.cell, correction.cell + 1), part.mass(lower, upper))
        self._last_end = None

    def _moment_weights(self, part: Part, lower: fmpq, upper: fmpq) -> arb_poly:
        moments = part.moments(lower, upper, self._moment_count)
        return arb_poly(list(map(truediv, moments, factorials(len(moments)))))

    def _sampled(self, cells: range) -> list[list[arb]]:
        """For each i < q, g at n + i/q over the cells n."""
        if (key := (cells, working_bits())) not in self._samples:
            q, wanted = self.q, range(cells.start * self.q, cells.stop * self.q)
            values, step = [arb(0)] * len(wanted), 1 / (q * self._scaled.w.ball())
            for span, nodes in self._stretches:
                for block in track(list(blocks(overlap(nodes, wanted), 2**14)), "samples of f"):
                    found = samples(span.formula, list(map(step.__mul__, block)))
                    # The ends of two stretches may be too close to tell which of them owns a sample.
                    found[0] += values[block.start - wanted.start]
                    values[block.start - wanted.start : block.stop - wanted.start] = found
            self._samples = {key: [values[i::q] for i in range(q)]}
        return self._samples[key]
