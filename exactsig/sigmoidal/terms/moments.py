"""Integrals of one piece of g against powers of t, over a short stretch that may hold a singular point."""

from operator import add, mul, truediv

from flint import arb, arb_poly, fmpq

from exactsig.calculus import TaylorPanel
from exactsig.numbers import Value, precision, working_bits
from exactsig.sigmoidal.terms.products import fixed_product, powers
from exactsig.sigmoidal.terms.runs import GUARD_BITS, hull, within
from exactsig.sigmoidal.terms.scaled import Scaled, Span
from exactsig.sigmoidal.terms.stencil import factorials

# Up to this many moments, a product for each is no slower than one for all.
_FEW = 5


class Part:
    """A model of a piece between two places in t. Limits of integration are clipped to the piece."""

    def __init__(self, scaled: Scaled, span: Span, lower: fmpq, upper: fmpq) -> None:
        self._start, self._end, self._w = hull(span.start), hull(span.end), scaled.w.ball()
        lower, upper = min(lower, self._end[0]), max(upper, self._start[1])
        left = Value(lower) / scaled.w if lower > self._start[1] else span.left
        right = Value(upper) / scaled.w if upper < self._end[0] else span.right
        self._model = scaled.function.restricted(left, right).model()

    def _limits(self, lower: fmpq, upper: fmpq) -> tuple[arb | None, arb | None]:
        return (
            None if lower <= self._start[0] else lower / self._w,
            None if upper >= self._end[1] else upper / self._w,
        )

    def mass(self, lower: fmpq, upper: fmpq) -> arb:
        """An upper bound of the integral of |g(t/w)|."""
        return (self._model.absolute_integral(*self._limits(lower, upper)) * self._w).abs_upper()

    def moments(self, lower: fmpq, upper: fmpq, count: int) -> list[arb]:
        """The integrals of g(t/w) (t - middle)**j for j < count, where the middle is that of the limits."""
        (start, stop), origin = self._limits(lower, upper), (lower + upper) / (2 * self._w)
        if count <= _FEW:
            totals = self._model.moments(start, stop, origin, count)
        else:
            totals = [arb(0)] * count
            for panel in self._model.panels:
                if (start is not None and start >= panel.right) or (stop is not None and stop <= panel.left):
                    continue
                with precision(working_bits() + 2 * GUARD_BITS):
                    if isinstance(panel, TaylorPanel):
                        parts = _panel_moments(panel, start, stop, origin, count)
                    else:
                        parts = panel.integrals(
                            start, stop, [arb_poly([0] * j + [1]) for j in range(count)], origin
                        )
                totals = list(map(add, totals, parts))
        return list(map(mul, totals, powers(self._w, count, self._w)))


def _panel_moments(
    panel: TaylorPanel, start: arb | None, stop: arb | None, origin: arb, count: int
) -> list[arb]:
    """All the moments about the middle of the range by one product, and then about the origin by another."""
    left, right = (
        own if limit is None else limit.max(panel.left).min(panel.right)
        for limit, own in ((start, panel.left), (stop, panel.right))
    )
    middle = ((left + right) / 2).mid()
    # A shift by almost nothing takes FLINT ten times as long as any other.
    if abs(middle - panel.center) < (right - left) / 2**16:
        middle = panel.center
    radius = (left - middle).union(right - middle).abs_upper()
    if radius.is_zero():
        return [radius] * count
    local = panel.polynomial(arb_poly([middle - panel.center, radius])).coeffs() or [arb(0)]
    # The integrals of z**n over the range, which lies within [-1, 1].
    lows, highs = (powers((end - middle) / radius, len(local) + count) for end in (left, right))
    means = [(highs[n] - lows[n]) / n for n in range(1, len(local) + count)]
    unit = fixed_product([(local[::-1], means)], range(len(local) - 1, len(local) - 1 + count))
    scales, miss = factorials(count), within(2 * panel.error)
    central = [
        (moment + miss) * power for moment, power in zip(unit, powers(radius, count, radius), strict=True)
    ]
    shift = arb_poly(list(map(truediv, powers(middle - origin, count), scales)))
    product = arb_poly(list(map(truediv, central, scales))) * shift
    return [product[j] * scale for j, scale in enumerate(scales)]
