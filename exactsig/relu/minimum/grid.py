"""The places where a minimizer's knots may still lie: cells, and the pairs of them that may be consecutive."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from exactsig.errors import Undecided
from exactsig.relu.minimum.fits import best_line, between
from exactsig.relu.minimum.paths import Stage, likeliest_path, lower_bounds, meeting_cells, spans
from exactsig.relu.minimum.regression import Interval, Regression
from exactsig.relu.minimum.rounding import Floats, Indices
from exactsig.relu.minimum.segments import Cells, Segments, bound_segments

MAX_SEGMENTS = 1_000_000
MAX_CELLS = 30_000
"""In one grid, counting a segment once for each piece that it may be. They keep the search under 1 GB."""
FEW_CELLS = 6


@dataclass(frozen=True)
class Grid:
    """Cells in order, the first and last of which are the ends of the domain, and segments between them."""

    problem: Regression
    lower: Floats
    upper: Floats
    left: Indices
    right: Indices
    segments: Segments
    stages: list[Indices]
    """For each piece of the response, the segments that it may be."""

    @classmethod
    def whole(cls, problem: Regression, neurons: int) -> Grid:
        """One cell that holds every knot."""
        cells = [0, *[1] * neurons, 2]
        pairs = [(np.array([left]), np.array([right])) for left, right in pairwise(cells)]
        return cls._bounded(problem, [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0)], pairs)

    @classmethod
    def _bounded(
        cls, problem: Regression, cells: list[Interval], pairs: list[tuple[Indices, Indices]]
    ) -> Grid:
        lower, upper = np.array(cells).T
        keys = [left * len(cells) + right for left, right in pairs]
        distinct = np.unique(np.concatenate(keys))
        left, right = np.divmod(distinct, len(cells))
        segments = bound_segments(Cells(problem, lower, upper), left, right)
        for site in problem.sites:
            # Two knots where there is no mass act like a jump at any one point there.
            inside = (site.inner[0] <= lower) & (upper <= site.inner[1])
            jump = (left == right) & (lower[left] <= site.place) & (site.place <= upper[left])
            segments.cost[inside[left] & inside[right] & ~jump] = np.inf
            segments.estimate[jump] = 0.0
        return cls(problem, lower, upper, left, right, segments, [np.searchsorted(distinct, k) for k in keys])

    def _stages(self, cost: Floats) -> list[Stage]:
        left, right = self.segments.left, self.segments.right
        return [Stage(cost[s], self.left[s], left[:, s], self.right[s], right[:, s]) for s in self.stages]

    def pruned(self, ceiling: float) -> tuple[Grid, float] | None:
        """What may hold a minimizer of risk <= ceiling, and a lower bound on that risk."""
        bounds = lower_bounds(self._stages(self.segments.cost), ceiling)
        stages = [stage[bound <= ceiling] for stage, bound in zip(self.stages, bounds, strict=True)]
        if not all(map(len, stages)):
            return None
        return replace(self, stages=stages), max(float(bound.min()) for bound in bounds)

    def likeliest(self) -> list[Interval]:
        """A promising cell for each knot, or none. A repeated cell is a jump."""
        return [(self.lower[c], self.upper[c]) for c in likeliest_path(self._stages(self.segments.estimate))]

    def _knot_cells(self) -> list[Indices]:
        return [np.unique(self.right[stage]) for stage in self.stages[:-1]]

    def hull(self) -> list[Interval]:
        """An interval for each knot."""
        return [(self.lower[cells[0]], self.upper[cells[-1]]) for cells in self._knot_cells()]

    def _is_massless(self) -> NDArray[np.bool_]:
        inside = np.zeros(len(self.lower), dtype=bool)
        for site in self.problem.sites:
            inside |= (site.inner[0] <= self.lower) & (self.upper <= site.inner[1])
        return inside

    def _is_worth_halving(self) -> NDArray[np.bool_]:
        """Within a gap, a knot's place matters only if two known lines have to meet at it."""
        worth = ~self._is_massless()
        for before, after in () if worth.all() else pairwise(self._stages(self.segments.cost)):
            worth[meeting_cells(before, after)] = True
        return worth

    def separated(self) -> list[Grid]:
        """Two grids, if the cells of some knot have fallen into groups that are far apart."""
        widths = np.where(self._is_massless(), 0.0, self.upper - self.lower)
        for j, cells in enumerate(self._knot_cells()):
            voids = self.lower[cells[1:]] - self.upper[cells[:-1]]
            if len(voids) and voids.max() > 2 * widths[cells].sum():
                stage = self.stages[j]
                before = self.right[stage] <= cells[voids.argmax()]
                return [
                    replace(self, stages=[*self.stages[:j], stage[side], *self.stages[j + 1 :]])
                    for side in (before, ~before)
                ]
        return []

    def refined(self, tolerance: float) -> Grid:
        """Split the cells near which the target is further than `tolerance` from a line, or else all."""
        used = np.unique(np.concatenate([[0, len(self.lower) - 1], *self._knot_cells()]))
        cells = [(float(self.lower[c]), float(self.upper[c])) for c in used]
        children = [self._graded(cell, tolerance) for cell in cells]
        if all(len(family) == 1 for family in children):
            children = self._halved(used, cells)
        if all(len(family) == 1 for family in children):
            raise Undecided("the minimizer is degenerate, and its knots can be narrowed down no further")
        counts = np.zeros(len(self.lower), dtype=np.intp)
        counts[used] = [len(family) for family in children]
        segments = sum((counts[self.left[s]] * counts[self.right[s]]).sum() for s in self.stages)
        if segments > MAX_SEGMENTS or counts.sum() > MAX_CELLS:
            raise Undecided(
                f"the search would need over {MAX_CELLS:,} cells or {MAX_SEGMENTS:,} pairs of them"
            )
        pairs = [_child_pairs(self.left[stage], self.right[stage], counts) for stage in self.stages]
        return self._bounded(self.problem, [child for family in children for child in family], pairs)

    def _halved(self, used: Indices, cells: list[Interval]) -> list[list[Interval]]:
        """For a knot with few cells, halving them twice costs less than another round."""
        knot_cells, times = self._knot_cells(), np.full(len(self.lower), 2)
        for own in knot_cells:
            if len(own) > FEW_CELLS:
                times[own] = 1
        times[~self._is_worth_halving()] = 0
        # A sliver of mass beyond a site can tilt a whole line, and so keep the cells of another knot crowded.
        at_edge = max(2, max(map(len, knot_cells)).bit_length() - 4)
        return [
            self._parts(cell, k, at_edge) if k else [cell] for cell, k in zip(cells, times[used], strict=True)
        ]

    def _parts(self, cell: Interval, times: int, at_edge: int) -> list[Interval]:
        """Halved so many times, and `at_edge` times at the edge of a site, where bounds are only of first order."""
        ends = (end for site in self.problem.sites_touching(cell) for end in site.outer + site.inner)
        if times > 0 or (at_edge > 0 and any(cell[0] <= end <= cell[1] for end in ends)):
            return [part for half in _halves(cell) for part in self._parts(half, times - 1, at_edge - 1)]
        return [cell]

    def _graded(self, cell: Interval, tolerance: float) -> list[Interval]:
        lower, upper = cell
        window = max(2 * lower - upper, 0.0), min(2 * upper - lower, 1.0)
        halves = _halves(cell)
        if len(halves) == 2 and best_line(between(*map(self.problem.moments_to, window))).error > tolerance:
            return [child for half in halves for child in self._graded(half, tolerance)]
        return [cell]


def _halves(cell: Interval) -> list[Interval]:
    """The cell itself if the middles of its halves would not be floats."""
    lower, upper = cell
    middle = (lower + upper) / 2
    return [(lower, middle), (middle, upper)] if upper - lower > max(upper * 2.0**-50, 2.0**-120) else [cell]


def _child_pairs(left: Indices, right: Indices, counts: Indices) -> tuple[Indices, Indices]:
    first = np.cumsum(counts) - counts
    lefts, _ = spans(first[left], counts[left])
    right = np.repeat(right, counts[left])
    rights, _ = spans(first[right], counts[right])
    lefts = np.repeat(lefts, counts[right])
    return lefts[lefts <= rights], rights[lefts <= rights]
