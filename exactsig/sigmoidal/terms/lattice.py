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
from operator import add

from flint import arb, arb_poly, fmpq

from exactsig.errors import LimitError
from exactsig.numbers import Value, precision, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.terms.cover import Box, Cover
from exactsig.sigmoidal.terms.profiles import Profile
from exactsig.sigmoidal.terms.runs import BOUND_BITS, blocks, hull, overlap, padded, slide, widened, within
from exactsig.sigmoidal.terms.samples import samples
from exactsig.sigmoidal.terms.scaled import Part, Scaled, Span
from exactsig.sigmoidal.terms.stencil import factorials

MAX_SAMPLES = 2 * 10**7
# A step with a singular point costs about as much as this many samples.
_ROUGH_COST = 3000


class _Correction:
    """What the place t adds to each integral: a combination of derivatives of φ at t - k."""

    def __init__(self, place: Value) -> None:
        self.cell = int(hull(place)[0].floor())
        self.phase = (place - self.cell).ball()
        self.parts: list[Callable[[], arb_poly]] = []

    @cached_property
    def weights(self) -> arb_poly:
        return sum((part() for part in self.parts), arb_poly())


class Lattice:
    """The samples and corrections of one function, for profiles of one radius, at the working precision."""

    def __init__(self, scaled: Scaled, profile: Profile, bits: int) -> None:
        self._scaled, self.cells, self._radius = scaled, scaled.cells, profile.radius
        self._step = profile.radius / 3
        self._target = bits + profile.growth_bits
        self._check_size(self._rate(profile.radius, 0))
        cover = self._cheapest_cover()
        self._q = self._rate(cover.height, cover.growth_bits)
        self._check_size(self._q)
        self._order = int(self._exponent(cover.growth_bits))
        with precision(BOUND_BITS):
            ratio = 2 * arb.pi() * self._q * cover.height
            self._error = 4 * arb.fac_ui(self._order) / ratio**self._order
        # A rough step reaches under a fifth of the radius from its middle. Its series errs by twice that power.
        self._moment_count = int(self._target / math.log2(5)) + 2
        self._rough_error = 2 * arb(5) ** -self._moment_count

        self._masses = [arb(0)] * len(self.cells)
        self._errors = [arb(0)] * len(self.cells)
        self._stretches: list[tuple[Span, range]] = []
        self._corrections: list[_Correction] = []
        self._last_end: Value | None = None
        self._samples: dict[range, list[list[arb]]] = {}
        for span, boxes in zip(scaled.spans, cover.boxes, strict=True):
            for rough, group in groupby(boxes, key=lambda box: box.peak is None):
                members = list(group)
                start = span.start if members[0] is boxes[0] else Value(members[0].lower)
                end = span.end if members[-1] is boxes[-1] else Value(members[-1].upper)
                if rough:
                    self._add_rough(span, members)
                else:
                    self._add_stretch(span, members, start, end, cover.height)

    def _exponent(self, growth_bits: int) -> float:
        return (self._target + growth_bits) * math.log(2) + 6

    def _rate(self, height: fmpq, growth_bits: int) -> int:
        """Samples for each unit of t, such that J <= 2π q d."""
        return int(self._exponent(growth_bits) / (6.28 * float(height))) + 1

    def _check_size(self, rate: int) -> None:
        if (self.cells.stop - self.cells.start) * rate > MAX_SAMPLES:
            raise LimitError(f"this needs more than {MAX_SAMPLES:,} samples of f; lower w or the digits")

    def _cheapest_cover(self) -> Cover:
        """A lower strip takes more samples, and may pass under singular points."""
        height, covers = self._radius, []
        with precision(BOUND_BITS + 24 + max(abs(self.cells.start), abs(self.cells.stop)).bit_length()):
            while not covers or len(self.cells) * self._rate(height, 0) < min(covers)[0]:
                cover = Cover(self._scaled, self._step, height, self._target)
                cost = (
                    len(self.cells) * self._rate(height, cover.growth_bits) + _ROUGH_COST * cover.rough_count
                )
                covers.append((cost, len(covers), cover))
                if not self.cells or len(covers) > 12:
                    break
                height /= 2
        return min(covers)[2]

    def _weigh(self, cells: range, mass: arb, error: arb) -> None:
        """Record that in each cell, |g| weighs `mass`, and the rule errs by `error` times the bound of φ."""
        cells = overlap(cells, self.cells)
        where = slice(cells.start - self.cells.start, cells.stop - self.cells.start)
        self._masses[where] = [total + mass for total in self._masses[where]]
        self._errors[where] = [total + error for total in self._errors[where]]

    def _add_stretch(self, span: Span, boxes: list[Box], start: Value, end: Value, height: fmpq) -> None:
        for box in boxes:
            assert box.peak is not None
            self._weigh(
                range(int(box.lower.floor()), int(box.upper.floor()) + 1), box.peak, box.peak * self._error
            )
        nodes = []
        for place, sign, box in ((start, 1, boxes[0]), (end, -1, boxes[-1])):
            node = int((hull(place)[0] * self._q).floor())
            nodes.append(node + 1)
            # The two sides of a kink share one correction.
            if self._last_end is None or sign < 0 or self._last_end.compare(place) != 0:
                self._corrections.append(_Correction(place))
            correction = self._corrections[-1]
            correction.parts.append(partial(self._end_weights, span, place, node, sign))
            # Each of the J end terms is at most 4 d peak/(2π q d).
            self._weigh(range(correction.cell, correction.cell + 1), 4 * height * box.peak, arb(0))
        self._last_end = end
        self._stretches.append((span, range(*nodes)))

    def _end_weights(self, span: Span, place: Value, node: int, sign: int) -> arb_poly:
        order, scales, t = self._order, factorials(self._order + 1), place.ball()
        # The generating function of the Bernoulli polynomials, at -h times the derivative.
        numbers = arb_poly([arb.bernoulli(j) / scale for j, scale in enumerate(scales)])
        exponential = arb_poly([1 / arb(scale) for scale in scales])(arb_poly([0, t * self._q - node]))
        series = (numbers * exponential)(arb_poly([0, fmpq(-1, self._q)]))
        # Leibniz's rule: the weight of φ^(m) is the sum over i of series[m + i + 1] (m + i)!/m! g^(i)/i!.
        backward = arb_poly([series[j + 1] * scales[j] for j in reversed(range(order))])
        terms = order if span.polynomial is None else span.polynomial.length()
        product = backward * self._scaled.taylor(span, t, terms)
        return arb_poly([sign * product[order - 1 - m] / scales[m] for m in range(order)])

    def _add_rough(self, span: Span, boxes: list[Box]) -> None:
        part = Part(self._scaled, span, boxes[0].lower, boxes[-1].upper)
        for box in boxes:
            lower, upper, middle = box.lower, box.upper, (box.lower + box.upper) / 2
            correction, mass = _Correction(Value(middle)), part.mass(lower, upper)
            correction.parts.append(partial(self._moment_weights, part, lower, upper, middle))
            self._corrections.append(correction)
            self._weigh(range(correction.cell, correction.cell + 1), mass, mass * self._rough_error)
        self._last_end = None

    def _moment_weights(self, part: Part, lower: fmpq, upper: fmpq, middle: fmpq) -> arb_poly:
        moments = part.moments(lower, upper, middle, self._moment_count)
        return arb_poly(
            [moment / scale for moment, scale in zip(moments, factorials(len(moments)), strict=True)]
        )

    def _sampled(self, cells: range) -> list[list[arb]]:
        """For each i < q, g at n + i/q over the cells n."""
        if cells not in self._samples:
            q, wanted = self._q, range(cells.start * self._q, cells.stop * self._q)
            values, step = [arb(0)] * len(wanted), 1 / (q * self._scaled.w.ball())
            for span, nodes in self._stretches:
                for block in track(list(blocks(overlap(nodes, wanted), 2**14)), "samples of f"):
                    found = samples(span.formula, list(map(step.__mul__, block)))
                    values[block.start - wanted.start : block.stop - wanted.start] = found
            self._samples = {cells: [values[i::q] for i in range(q)]}
        return self._samples[cells]

    def offsets(self, ks: range) -> range:
        """Every difference of a cell and a k."""
        return range(self.cells.start - ks[-1], self.cells.stop - ks[0]) if self.cells else range(0)

    def error_bounds(self, bounds: list[arb], ks: range, near: range) -> list[arb]:
        """The errors of `sums`, from the profile's `bounds` at `offsets(ks)`.

        A cell whose offset is `near` adds the rule's error. Any other is left out whole.
        """
        every = self.offsets(ks)
        near = overlap(near, every)
        inner = slice(near.start - every.start, near.stop - every.start)
        far = bounds[: inner.start] + [arb(0)] * len(near) + bounds[inner.stop :] if near else bounds
        with precision(BOUND_BITS):
            return slide([(self._errors, bounds), (self._masses, far)], self.cells, every, ks)

    def sizes(self, bounds: list[arb], ks: range) -> list[arb]:
        """Upper bounds of the integrals of |φ(t - k) g(t/w)|."""
        with precision(BOUND_BITS):
            return slide([(self._masses, bounds)], self.cells, self.offsets(ks), ks)

    def sums(self, profile: Profile, ks: range, near: range, shift: arb) -> list[arb]:
        """The rule for the integrals of φ(t - k - shift) g(t/w) dt, from the cells whose offset is `near`."""
        near = overlap(near, self.offsets(ks))
        if not near:
            return [arb(0)] * len(ks)
        cells, sample, q = overlap(self.cells, widened(ks, -near[0], near[-1])), profile.sampler(), self._q
        totals = [arb(0)] * len(ks)
        if self._stretches:
            pairs = [
                (values, sample(near, fmpq(i, q) - shift)) for i, values in enumerate(self._sampled(cells))
            ]
            totals = [total / q for total in slide(pairs, cells, near, ks)]
        for correction in self._corrections:
            if reached := overlap(ks, range(correction.cell - near[-1], correction.cell - near[0] + 1)):
                offsets = range(correction.cell - reached[-1], correction.cell - reached[0] + 1)
                terms = profile.derivative_sum(correction.weights)(offsets, correction.phase - shift)
                totals = list(map(add, totals, padded(terms[::-1], reached, ks)))
        return totals

    def integrals(self, profile: Profile, ks: range, shift: arb) -> list[arb]:
        """The integrals of φ(t - k - shift) g(t/w) dt, with nothing left out."""
        every = self.offsets(ks)
        errors = self.error_bounds(profile.bounds(every, -shift), ks, every)
        return list(map(add, self.sums(profile, ks, every, shift), map(within, errors)))


class Lattices:
    """The lattice of one function, built again when the working precision rises."""

    def __init__(self, scaled: Scaled, profile: Profile) -> None:
        self._scaled, self._profile = scaled, profile
        self._latest: tuple[int, Lattice] | None = None

    def integrals(self, ks: range, shift: arb, profile: Profile | None = None) -> list[arb]:
        """As `Lattice.integrals`. Another `profile` must have the same radius."""
        profile = profile or self._profile
        bits, cells = working_bits(), self._scaled.cells
        with precision(bits + profile.growth_bits + max(abs(cells.start), abs(cells.stop)).bit_length()):
            if self._latest is None or not bits <= self._latest[0] <= bits + 32:
                self._latest = bits, Lattice(self._scaled, self._profile, bits)
            return self._latest[1].integrals(profile, ks, shift)
