"""Dynamic programming along the knots: the cheapest path of segments from one end of the domain to the other.

At a minimizer every piece is the best line on its own interval, and neighbours meet at their knot. So a
path costs the errors of its segments, and two segments may follow each other only if their lines can meet.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from exactsig.relu.minimum.budget import check_time
from exactsig.relu.minimum.rounding import TINY, Floats, Indices, down
from exactsig.relu.minimum.segments import Ends

MARGIN = 1 + 2.0**-48
"""Covers the roundings in a few sums and one product of positive floats."""
BATCH = 1 << 15

Junction: TypeAlias = Callable[[Ends, Ends], Floats]


class Stage(NamedTuple):
    """The segments that may join two consecutive knots, with their cells and the rows of their `Ends`."""

    cost: Floats
    entry_cell: Indices
    entry: Floats
    exit_cell: Indices
    exit: Floats

    def reversed(self) -> "Stage":
        return Stage(self.cost, self.exit_cell, self.exit, self.entry_cell, self.entry)


def lower_bounds(stages: Sequence[Stage], ceiling: float) -> list[Floats]:
    """For each segment, a lower bound on the risk of a minimizer through it, given that it is <= ceiling."""
    forward = _sweep(stages, _least_junction, ceiling)
    alive = [
        stage._replace(cost=np.where(reach < np.inf, stage.cost, np.inf)).reversed()
        for stage, reach in zip(stages, forward, strict=True)
    ]
    backward = _sweep(alive[::-1], _least_junction, ceiling)[::-1]
    return [
        np.where(after < np.inf, down(down(before - stage.cost) + after), np.inf)
        for stage, before, after in zip(stages, forward, backward, strict=True)
    ]


def likeliest_path(stages: Sequence[Stage]) -> list[int]:
    """The cells of the knots on a path whose continuous fit promises a low risk, or none. It proves nothing."""
    reach = _sweep(stages, _likely_junction, np.inf)
    segment = int(np.argmin(reach[-1]))
    if reach[-1][segment] == np.inf:
        return []
    cells = []
    for j in range(len(stages) - 1, 0, -1):
        cells.append(int(stages[j].entry_cell[segment]))
        (options,) = np.nonzero(stages[j - 1].exit_cell == cells[-1])
        penalty = _likely_junction(Ends(*stages[j - 1].exit[:, options]), Ends(*stages[j].entry[:, segment]))
        segment = int(options[np.argmin(reach[j - 1][options] + penalty)])
    return cells[::-1]


def meeting_cells(before: Stage, after: Stage) -> Indices:
    """The cells in which two lines that are both enclosed may meet."""
    known = [
        stage._replace(cost=np.where(np.isfinite(Ends(*stage.entry).height_play), 0.0, np.inf))
        for stage in (before, after)
    ]
    return after.entry_cell[_sweep(known, _least_junction, np.inf)[1] < np.inf]


def _least_junction(p: Ends, q: Ends) -> Floats:
    """A lower bound on what moving a knot away from the middle of its cell adds to the two costs.

    The change is the integral of (Lq - Lp)(2f - Lp - Lq) h, and Lq - Lp is the kink times (x - knot).
    Failing that, each segment still costs as much as its core.
    """
    kink = np.abs(p.slope - q.slope)
    can_meet = np.abs(p.height - q.height) <= (kink * p.radius + p.height_play + q.height_play) * MARGIN
    slack = (kink + p.slope_play + q.slope_play) * (p.leverage + q.leverage)
    return np.where(can_meet, -(np.minimum(slack, p.shortfall + q.shortfall) * MARGIN + TINY), np.inf)


def _likely_junction(p: Ends, q: Ends) -> Floats:
    """What it costs to make two lines meet."""
    return np.nan_to_num((p.height - q.height) ** 2 / (p.compliance + q.compliance), nan=0.0)


def _sweep(stages: Sequence[Stage], junction: Junction, ceiling: float) -> list[Floats]:
    """The least cost of a path up to and including each segment."""
    reach = [stages[0].cost]
    for previous, stage in pairwise(stages):
        # Whatever follows costs at least 0, so a path can be dropped as soon as it is too dear.
        (live,) = np.nonzero(
            (reach[-1] < np.inf) & (down(reach[-1] - Ends(*previous.exit).shortfall) <= ceiling)
        )
        live = live[np.argsort(previous.exit_cell[live], kind="stable")]
        arrival = _cheapest(
            reach[-1][live], previous.exit_cell[live], previous.exit[:, live], stage, junction
        )
        reach.append(down(down(arrival) + stage.cost))
    return reach


def _cheapest(reach: Floats, cells: Indices, ends: Floats, stage: Stage, junction: Junction) -> Floats:
    """For each segment of the stage, the best way in from those that end in its cell. `cells` is sorted."""
    first = np.searchsorted(cells, stage.entry_cell, "left")
    counts = np.searchsorted(cells, stage.entry_cell, "right") - first
    (reachable,) = np.nonzero((counts > 0) & (stage.cost < np.inf))
    arrival = np.full(len(counts), np.inf)
    if len(reachable):
        for batch in np.array_split(reachable, min(len(reachable), 1 + counts[reachable].sum() // BATCH)):
            check_time()
            sources, starts = spans(first[batch], counts[batch])
            entries = np.repeat(stage.entry[:, batch], counts[batch], axis=1)
            totals = reach[sources] + junction(Ends(*ends.take(sources, axis=1)), Ends(*entries))
            arrival[batch] = np.minimum.reduceat(totals, starts)
    return arrival


def spans(first: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """The ranges from each `first` of length `counts`, end to end, and where each begins."""
    starts = np.cumsum(counts) - counts
    return np.arange(counts.sum()) + np.repeat(first - starts, counts), starts
