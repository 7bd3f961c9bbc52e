"""Branch and bound over the knots, until every place that is left holds exactly one critical point.

If the least risk is positive, one more neuron lowers it. So a minimizer over the closure of the networks
uses all of its neurons: one for each knot, which has a kink, and two for each jump, which is two knots at
one place. Its knots therefore form a path of segments through the first grid, and no step discards it.
"""

from __future__ import annotations

import heapq
from itertools import count

import numpy as np
from flint import arb

from exactsig.errors import Undecided
from exactsig.numbers import precision
from exactsig.progress import report
from exactsig.relu.minimum.budget import check_time, time_budget
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.grid import Grid
from exactsig.relu.minimum.jumps import pinned
from exactsig.relu.minimum.regression import Interval, Regression, Site
from exactsig.relu.minimum.roots import DESCENT_BITS, descend, isolate
from exactsig.relu.minimum.rounding import at_least, magnitude

FIRST_BITS = 192
"""Enough for 30 digits of an ordinary minimum, so that one model of the target serves throughout."""
MAX_BITS = 768
ACCURATE_BITS = 72
"""Of the best risk so far. With fewer, cancellation would blur the floats that the grids hold."""
DESCENT_STEPS = 6
CELL_SHARE = 8
"""Cells are first made so small that none is near more than this fraction of a piece's share of the risk."""


class _NearZero(Exception):
    """Some response has a risk that can't be told from zero."""


class Search:
    """After `run`, the minimum is the least risk in `roots`.

    If `unfinished` says why it stopped, or there are no roots since it can't be told from zero, see `bounds`.
    """

    def __init__(self, problem: Regression, neurons: int) -> None:
        self.problem, self.neurons = problem, neurons
        self.bits, self.lost_bits = FIRST_BITS, 0
        self.best = Candidate.through(problem, [])
        self.ceiling = np.inf
        self.roots: list[Candidate] = []
        self.unfinished: str | None = None
        self._open: list[tuple[float, int, Grid]] = []
        self._order = count()
        self._root_floor = np.inf

    def bounds(self) -> tuple[arb, arb]:
        """On the minimum, as far as the search has come."""
        floor = min(self._open[0][0], self._root_floor) if self._open else self._root_floor
        with precision(FIRST_BITS):
            return arb(floor) * self.problem.risk_unit, arb(self.ceiling) * self.problem.risk_unit

    def run(self, seconds: float) -> None:
        self._root_floor = 0.0
        try:
            with np.errstate(all="ignore"), time_budget(seconds):
                self._begin()
                while self._open:
                    check_time()
                    with precision(self.bits):
                        successors = self._step(*self._open[0][::2])
                    # Removed only now, so that an interrupted step still counts in `bounds`.
                    heapq.heappop(self._open)
                    for bound, grid in successors:
                        heapq.heappush(self._open, (bound, next(self._order), grid))
                    lower, upper = (end.str(10, radius=False) for end in self.bounds())
                    report(f"minimum between {lower} and {upper}")
        except _NearZero:
            self._root_floor, self.roots = 0.0, []
        except Undecided as reason:
            self.unfinished = str(reason)

    def _begin(self) -> None:
        self._offer(self.best)
        if self.neurons == 0:
            self.roots.append(self.best)
            return
        with precision(self.bits):
            self._open.append((0.0, next(self._order), Grid.whole(self.problem, self.neurons)))
        self._root_floor = np.inf

    def _step(self, bound: float, grid: Grid) -> list[tuple[float, Grid]]:
        pruned = grid.pruned(self.ceiling)
        if pruned is None:
            return []
        grid, bound = pruned[0], max(bound, pruned[1])
        if parts := grid.separated():
            return [(bound, part) for part in parts]
        if self._settle(grid.hull()):
            return []
        finer = grid.refined(self.ceiling / (CELL_SHARE * (self.neurons + 1)))
        if not self.roots and (guess := finer.likeliest()) and not self._was_tried(guess):
            self._try(guess)
        return [(bound, finer)]

    def _settle(self, hull: list[Interval]) -> bool:
        """Record the only possible minimizer with its knots in the hull, if there is provably at most one."""
        box = pinned(self.problem, hull)
        chains = [] if box is None else list(filter(None, map(isolate, box.chains)))
        if box is None or len(chains) < len(box.chains):
            return False
        root = Candidate(chains, box.sites)
        self.roots.append(root)
        self._root_floor = min(
            self._root_floor, float(at_least([root.free_error() / self.problem.risk_unit])[0])
        )
        self._offer(root.map(Chain.centre))
        return True

    def _was_tried(self, cells: list[Interval]) -> bool:
        """Whether the best response so far is a critical point, with its knots at or beside these cells."""
        chain, *others = self.best.chains
        if others or len(chain.knots) != len(cells):
            return False
        reaches = [(self.problem.place(2 * a - b), self.problem.place(2 * b - a)) for a, b in cells]
        is_near = all(low < knot < high for knot, (low, high) in zip(chain.knots, reaches, strict=True))
        return is_near and chain.is_negligible(chain.newton_step(), DESCENT_BITS)

    def _try(self, cells: list[Interval]) -> None:
        """Lower the ceiling from a guess at the knots."""
        places: list[arb | Site] = []
        for j, cell in enumerate(cells):
            if j and cells[j - 1] == cell and (sites := self.problem.sites_touching(cell)):
                places[-1] = sites[0]
            else:
                places.append(self.problem.place(sum(cell) / 2).mid())
        guess = Candidate.through(self.problem, places)
        if all(chain.is_ordered() for chain in guess.chains):
            self._offer(guess.map(lambda chain: descend(chain, DESCENT_STEPS)))

    def _offer(self, candidate: Candidate) -> None:
        """Keep a response if it is the best so far, and raise the precision to suit its risk."""
        while True:
            with precision(self.bits):
                risk = candidate.map(Chain.centre).risk()
                upper = float(magnitude([risk / self.problem.risk_unit])[0])
            if upper < self.ceiling:
                self.best, self.ceiling = candidate, upper
            if self.best is not candidate:
                return
            self.lost_bits = min(max(self.bits - risk.rel_accuracy_bits(), 0), self.bits)
            if self.bits - self.lost_bits >= ACCURATE_BITS:
                return
            if self.bits >= MAX_BITS:
                raise _NearZero
            self.bits *= 2
