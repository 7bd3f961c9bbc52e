"""The trapezoid rule of `rule`, applied to all shifts of a kernel by polynomial products."""

from operator import add

from flint import arb, fmpq

from exactsig.numbers import magnitude_bits, precision, working_bits
from exactsig.sigmoidal.terms.coarse import coarse_grid, coarse_sums
from exactsig.sigmoidal.terms.products import LONGEST_DOT_RUN, slide
from exactsig.sigmoidal.terms.profiles import Profile, Sampler
from exactsig.sigmoidal.terms.rule import Rule
from exactsig.sigmoidal.terms.runs import (
    BOUND_BITS,
    GUARD_BITS,
    overlap,
    padded,
    widened,
    within,
)
from exactsig.sigmoidal.terms.scaled import Scaled

# Fixed point is the faster while the terms differ in size by less than this many working precisions.
_WIDEST = 32
# With fewer samples for each unit of t, a coarser grid is not worth looking for.
_FINE = 12


class Lattice(Rule):
    def offsets(self, ks: range) -> range:
        """Every difference of a cell and a k."""
        return range(self.cells.start - ks[-1], self.cells.stop - ks[0]) if self.cells else range(0)

    def sizes(self, profile: Profile, ks: range, near: range, floor: arb) -> list[arb]:
        """Upper bounds, at least `floor`, of what the cells whose offset is `near` give to the integrals of |φ g|."""
        near = overlap(near, self.offsets(ks))
        if not near:
            return [arb(0)] * len(ks)
        pair = list(map(arb.upper, self._masses)), profile.bounds(near)
        # Fixed point is faster, if it is wide enough for the least of them.
        widths = [working_bits(), 6 * working_bits(), _WIDEST * working_bits(), None]
        if floor > 0:
            widths = [max(magnitude_bits(sum(self._masses, arb(0)) / floor), 0) + BOUND_BITS]
        for width in widths:
            with precision(width or BOUND_BITS):
                sizes = slide([pair], self.cells, near, ks, width)
            if all(size > 0 for size in sizes):
                break
        return [size.abs_upper().max(floor).upper() for size in sizes]

    def left_out(self, profile: Profile, ks: range, near: range) -> arb:
        """A bound on the error of leaving out the cells whose offset is not `near`."""
        every = self.offsets(ks)
        far = range(every.start, min(near.start, every.stop)), range(max(near.stop, every.start), every.stop)
        total = sum((profile.total(side) for side in far), arb(0))
        # The rule's own error on those cells is less than their share again.
        return 2 * total * max((mass.abs_upper() for mass in self._masses), default=arb(0))

    def _weighty(self, cells: range, least: arb) -> tuple[range, arb]:
        """The cells without those at either end whose mass is at most `least`, and a bound on such a mass."""
        masses = [self._masses[n - self.cells.start] for n in cells]
        heavy = [i for i, mass in enumerate(masses) if not mass <= least]
        start, stop = (heavy[0], heavy[-1] + 1) if heavy else (0, 0)
        return cells[start:stop], max(map(arb.abs_upper, masses[:start] + masses[stop:]), default=arb(0))

    def sums(self, profile: Profile, ks: range, near: range, sizes: list[arb]) -> list[arb]:
        """The integrals of φ(t - k) g(t/w) dt, but for `left_out`."""
        near = overlap(near, self.offsets(ks))
        if not near:
            return [arb(0)] * len(ks)
        cells, sample, q = overlap(self.cells, widened(ks, -near[0], near[-1])), profile.sampler(), self.q
        totals = [within(size * self.error) for size in sizes]
        cells, dropped = self._weighty(cells, min(sizes) * arb((1, -self._target - 2 * GUARD_BITS)))
        if not dropped.is_zero():
            error = within(dropped * profile.total(near))
            totals = [total + error for total in totals]
        if self._stretches and cells:
            # A g that grows has samples far larger than any of the sums.
            largest = max(*sizes, *map(arb.abs_upper, self._masses))
            spread = magnitude_bits(largest) - magnitude_bits(min(sizes))
            widest = working_bits() * (_WIDEST if len(ks) > LONGEST_DOT_RUN else 2)
            width = self._target + spread + GUARD_BITS if spread < widest else None
            with precision(max((width or 0) + GUARD_BITS, working_bits())):
                sums = self._coarse(sample, ks, near, cells, min(sizes), width)
                if sums is None:
                    met, phases = (
                        overlap(near, widened(cells, ks[-1], -ks[0])),
                        enumerate(self._sampled(cells)),
                    )
                    pairs = [(values, sample(met, arb(fmpq(i, q)))) for i, values in phases]
                    sums = [total / q for total in slide(pairs, cells, met, ks, width)]
            totals = list(map(add, sums, totals))
        for correction in self._corrections:
            if reached := overlap(ks, range(correction.cell - near[-1], correction.cell - near[0] + 1)):
                offsets = range(correction.cell - reached[-1], correction.cell - reached[0] + 1)
                with precision(working_bits() + self.growth_bits):
                    terms = profile.derivative_sum(correction.weights)(offsets, correction.phase.ball())
                totals = list(map(add, totals, padded(terms[::-1], reached, ks)))
        return totals

    def _coarse(
        self, sample: Sampler, ks: range, near: range, cells: range, size: arb, width: int | None
    ) -> list[arb] | None:
        """The sums from fewer samples of g, if one smooth stretch holds all that they meet.

        The rule's bounds hold for any finer step too, and none of its end terms is in reach.
        """
        if (
            width is None
            or self.q < _FINE
            or len(ks) < 2 * len(near)
            or cells != widened(ks, -near[0], near[-1])
        ):
            return None
        span, nodes = self._stretches[0]
        if not (nodes.start < cells.start * self.q and cells.stop * self.q < nodes.stop):
            return None
        w = self._scaled.w.ball()
        grid = coarse_grid(span.formula, w, cells, self.q, size, self._target)
        return grid and coarse_sums(span.formula, w, grid, self.q, sample, ks, near, width)


class Lattices:
    """The lattice of one function, built again when the working precision rises."""

    def __init__(self, scaled: Scaled, profile: Profile) -> None:
        self._scaled, self._profile = scaled, profile
        self._latest: tuple[int, Lattice] | None = None

    def integrals(self, ks: range) -> list[arb]:
        """The integrals of φ(t - k) g(t/w) dt, with nothing left out."""
        profile, bits, cells = self._profile, working_bits(), self._scaled.cells
        with precision(bits + profile.growth_bits + max(abs(cells.start), abs(cells.stop)).bit_length()):
            if self._latest is None or not bits <= self._latest[0] <= bits + 32:
                self._latest = bits, Lattice(self._scaled, self._profile, bits)
            lattice = self._latest[1]
            every = lattice.offsets(ks)
            return lattice.sums(profile, ks, every, lattice.sizes(profile, ks, every, arb(0)))
