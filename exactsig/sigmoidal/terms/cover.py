"""Finding where a function is analytic on a strip, and how large it is there."""

from typing import NamedTuple

from flint import acb, arb, fmpq

from exactsig.calculus.exponentials import steadied
from exactsig.formulas import Formula, enclose, enclose_analytic
from exactsig.numbers import Grade, magnitude_bits
from exactsig.sigmoidal.terms.runs import blocks, hull
from exactsig.sigmoidal.terms.scaled import Scaled, Span

# In steps, or in half units of t if those are longer.
_LONGEST_BOX = 24
_TILINGS = 4


class Box(NamedTuple):
    """The part of a piece over some steps of a grid.

    |g| <= peak within `height` of it, and `peak` is None where g may not be analytic there, or grows too fast.
    """

    steps: range
    lower: fmpq
    upper: fmpq
    peak: arb | None


class Cover:
    """Boxes of the given height over every piece, with their inner ends at multiples of `step`."""

    def __init__(self, scaled: Scaled, step: fmpq, height: fmpq, most_growth: int) -> None:
        self.height, self._scaled, self._step, self._most_growth = height, scaled, step, most_growth
        self.growth_bits = 0
        """About how many bits larger g is in the boxes than on the real line."""
        self.boxes = [self._cover(span) for span in scaled.spans]
        self.rough_count = sum(box.peak is None for boxes in self.boxes for box in boxes)

    def _cover(self, span: Span) -> list[Box]:
        (lowest, start), (end, highest) = hull(span.start), hull(span.end)
        first = int((start / self._step).floor())
        every = range(first, max(int((end / self._step).ceil()), first + 1))

        def box(steps: range) -> Box:
            lower = lowest if steps.start == every.start else steps.start * self._step
            return Box(steps, lower, highest if steps.stop == every.stop else steps.stop * self._step, None)

        if self._scaled.function.grade is Grade.ESTIMATED:
            return [box(range(i, i + 1)) for i in every]
        longest = _LONGEST_BOX * max(int(1 / (2 * self._step)), 1)
        pending = [box(steps) for steps in blocks(every, longest)][::-1]
        size, found = max(self._real_size(span, entry) for entry in pending), []
        while pending:
            entry = pending.pop()
            peak = self._peak(span, entry)
            if peak.is_finite() and magnitude_bits(peak) <= size + self._most_growth:
                self.growth_bits = max(self.growth_bits, magnitude_bits(peak) - size)
                found.append(entry._replace(peak=peak))
            elif len(entry.steps) == 1:
                found.append(entry)
            else:
                half = len(entry.steps) // 2
                pending += [box(entry.steps[half:]), box(entry.steps[:half])]
        return found

    def _real_size(self, span: Span, box: Box) -> int:
        """A guess at log2 |g| on the real line, which steers the work and bounds nothing."""
        w, width = self._scaled.w.ball(), box.upper - box.lower
        for t in (arb(box.lower + width / 2, width / 2), arb(box.lower + width * fmpq(3, 7))):
            if (size := enclose(span.formula, {"x": t / w})).is_finite():
                return magnitude_bits(size)
        return 0

    def _peak(self, span: Span, box: Box) -> arb:
        height = self.height * fmpq(65, 64)
        z = acb(arb((box.lower + box.upper) / 2, (box.upper - box.lower) / 2 + height), arb(0, height))
        z /= self._scaled.w.ball()
        if (peak := tiled_peak(span.formula, z, 0)).is_finite():
            return peak
        # 1 + exp(-50x) has no zeros for x < -1, but on a box its ball holds 0.
        formula = steadied(span.formula, z.real.mid().fmpq())
        return tiled_peak(formula, z, _TILINGS if len(box.steps) == 1 else 0)


def tiled_peak(formula: Formula, z: acb, depth: int) -> arb:
    """A bound on a box, by way of smaller ones where the formula's range is overestimated to reach a pole."""
    peak = enclose_analytic(formula, {"x": z}).abs_upper()
    if peak.is_finite() or depth == 0:
        return peak
    peak = arb(0)
    # The formula is real, so the lower half of the box mirrors the upper.
    heights = _halves(z.imag)[z.imag.mid().is_zero() :]
    for tile in (acb(real, imag) for real in _halves(z.real) for imag in heights):
        if not (found := tiled_peak(formula, tile, depth - 1)).is_finite():
            return found
        peak = peak.max(found)
    return peak.upper()


def _halves(ball: arb) -> list[arb]:
    return [ball.mid() + ball.rad() * arb(side, 1) / 2 for side in (-1, 1)]
