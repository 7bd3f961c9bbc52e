"""The top of one polynomial on one interval, and the part of the interval that comes close to it."""

from __future__ import annotations

from typing import NamedTuple

from flint import arb, arb_poly

from exactsig.calculus.extrema.curve import Tube
from exactsig.numbers import working_bits


class Peak(NamedTuple):
    """The function is at most `upper` on an arc, and below the best value known outside `where`."""

    upper: arb
    where: arb


class Arc:
    """The stretch [low, high] of a tube, in the tube's own variable x - center."""

    def __init__(self, tube: Tube, low: arb, high: arb, noise: arb) -> None:
        self.tube, self.low, self.high, self.noise = tube, low, high, noise
        self.middle = ((low + high) / 2).mid()
        self.box = arb(0, (high - self.middle).max(self.middle - low).upper())
        self.local: arb_poly = tube.polynomial(arb_poly([self.middle, 1]))
        self.range = self.local(self.box)
        self.upper = (self.range + tube.error).upper()

    @staticmethod
    def whole(tube: Tube) -> Arc:
        low, high = (tube.left - tube.center).lower(), (tube.right - tube.center).upper()
        return Arc(tube, low, high, noise_level(tube, low, high))

    def halves(self) -> list[Arc]:
        return [
            Arc(self.tube, *ends, self.noise) for ends in ((self.low, self.middle), (self.middle, self.high))
        ]

    def attained(self, t: arb) -> arb:
        """A lower bound of the function's supremum, from the point of the tube nearest to t."""
        tube = self.tube
        if not tube.left < tube.right:
            return arb.neg_inf()
        point = t.max(tube.left - tube.center).min(tube.right - tube.center)
        return (tube.polynomial(point) - tube.error).lower()

    def resolve(self, best: arb) -> tuple[arb, Peak | None]:
        """The best value after looking at this arc, and its peak, or None if it has to be halved."""
        slope = self.local.derivative()
        steepness, bend = slope(self.box), slope.derivative()(self.box)
        if steepness > 0 or steepness < 0:
            top = self.high if steepness > 0 else self.low
            best = max(best, self.attained(top))
            upper = (self.tube.polynomial(top) + self.tube.error).upper()
            return best, self._peak(upper, top, (upper - best) / steepness.abs_lower())
        if bend < 0:
            top = newton(self.tube.polynomial.derivative(), self.low, self.high)
            best = max(best, self.attained(top))
            if (peak := self._concave_peak(top, bend.abs_lower(), best)) is not None:
                return best, peak
        best = max(best, self.attained(self.middle))
        is_flat = self.range.rad() <= self.noise or not self.low < self.middle < self.high
        return best, Peak(self.upper, self.tube.center + self.middle + self.box) if is_flat else None

    def _concave_peak(self, top: arb, bend: arb, best: arb) -> Peak | None:
        # On the arc, p(top + s) <= p(top) + slope s - bend s²/2.
        slope = self.tube.polynomial.derivative()(top)
        gain = (slope * slope / (2 * bend)).min((slope * (self.low - top)).max(slope * (self.high - top)))
        if not gain.upper() <= self.noise:
            return None
        height = self.tube.polynomial(top) + self.tube.error
        root = (slope * slope + 2 * bend * (height - best)).upper().max(arb(0)).sqrt()
        ends = ((slope - root) / bend).max(self.low - top), ((slope + root) / bend).min(self.high - top)
        return self._peak((height + gain).upper(), top, ends[0].abs_upper().max(ends[1].abs_upper()))

    def _peak(self, upper: arb, top: arb, reach: arb) -> Peak:
        radius = min((self.high - self.low).upper(), reach.abs_upper())
        return Peak(upper, self.tube.center + top + arb(0, radius))


def noise_level(tube: Tube, low: arb, high: arb) -> arb:
    """The size of the features that the tube's error and rounding hide. It only decides when to stop."""
    polynomial = tube.polynomial
    rounding = polynomial(low.union(high)).abs_upper() * arb((1, -working_bits()))
    return (8 * (tube.error + polynomial(low).rad() + polynomial(high).rad() + rounding)).upper()


def newton(polynomial: arb_poly, low: arb, high: arb) -> arb:
    """An exact point of [low, high] that Newton's method takes for a root. Nothing is proved of it."""
    slope, point = polynomial.derivative(), ((low + high) / 2).mid()
    for _ in range(working_bits().bit_length() + 8):
        value = polynomial(point)
        step = value.mid() / slope(point).mid()
        if value.contains(0) or not step.is_finite():
            break
        following = min(max((point - step).mid(), low), high)
        if following == point:
            break
        point = following
    return point
