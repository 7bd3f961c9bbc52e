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
from exactsig.numbers import precision, rational_ends, to_rational
from exactsig.progress import report
from exactsig.relu.minimum.algebraic import Least, Zones
from exactsig.relu.minimum.budget import check_time
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.grid import Grid
from exactsig.relu.minimum.jumps import amid, pinned
from exactsig.relu.minimum.regression import Interval, Regression
from exactsig.relu.minimum.roots import DESCENT_BITS, descend, isolate
from exactsig.relu.minimum.rounding import at_least, lost_bits, magnitude

FIRST_BITS = 192
"""Enough for 30 digits of an ordinary minimum, so that one model of the target serves throughout."""
MAX_BITS = 768
ACCURATE_BITS = 72
"""Of the best risk so far. With fewer, cancellation would blur the floats that the grids hold."""
DESCENT_STEPS = 6
CELL_SHARE = 8
"""Cells are first made so small that none is near more than this fraction of a piece's share of the risk."""
STALLED_PAIRS = 1000
STALLED_GAP = 1 / 8
"""A grid with so many pairs of cells, and a bound so near the ceiling, may hold a degenerate minimizer."""
ALGEBRA_TERMS = 300_000


class _NearZero(Exception):
    """Some response has a risk that can't be told from zero."""


class Search:
    """After `run`, the minimum is the least risk in `roots`, or `degenerate` if algebra had to find it.

    If `unfinished` says why it stopped, or there are no roots since it can't be told from zero, see `bounds`.
    """

    def __init__(self, problem: Regression, neurons: int) -> None:
        self.problem, self.neurons = problem, neurons
        self.bits, self.lost_bits = FIRST_BITS, 0
        self.best = Candidate.through(problem, [])
        self.ceiling = np.inf
        self.roots: list[Candidate] = []
        self.degenerate: Least | None = None
        self.unfinished: str | None = None
        self._stalled_pairs = STALLED_PAIRS
        self._open: list[tuple[float, int, Grid]] = []
        self._order = count()
        self._root_floor = np.inf

    def bounds(self) -> tuple[arb, arb]:
        """On the minimum, as far as the search has come."""
        floor = min(self._open[0][0], self._root_floor) if self._open else self._root_floor
        with precision(FIRST_BITS):
            return arb(floor) * self.problem.risk_unit, arb(self.ceiling) * self.problem.risk_unit

    def run(self) -> None:
        self._root_floor = 0.0
        try:
            with np.errstate(all="ignore"):
                self._begin()
                while self._open and not self._is_solved_by_algebra():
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

    def closed_form(self, terms: int = ALGEBRA_TERMS) -> Least | None:
        """The exact minimum, if elimination singles it out within that much work."""
        if (zones := Zones.of(self.problem)) is None:
            return None
        with precision(self.bits):
            lower, upper = self.bounds()
            start, length = self.problem.start.ball(), (self.problem.end - self.problem.start).ball()
            roots = [root for root in self.roots if not root.free_error() > upper]
            boxes = [[rational_ends((x - start) / length) for x in root.places] for root in roots]
            boxes += [[(to_rational(a), to_rational(b)) for a, b in grid.hull()] for _, _, grid in self._open]
            return zones.least(boxes, lower.union(upper), terms)

    def _is_solved_by_algebra(self) -> bool:
        """Around a degenerate minimizer, the pairs of cells multiply or the cells shrink without end."""
        bound, _, grid = self._open[0]
        is_crowded = len(grid.left) > self._stalled_pairs and bound > self.ceiling * (1 - STALLED_GAP)
        is_level = self._stalled_pairs == STALLED_PAIRS and bound > self.ceiling * (1 - 2.0**-40)
        if is_crowded or is_level:
            self._stalled_pairs = 4 * max(len(grid.left), STALLED_PAIRS)
            # Most crowded grids settle by themselves, so algebra gets about as long as the search has had.
            terms = ALGEBRA_TERMS if is_level else min(4 * self._stalled_pairs, ALGEBRA_TERMS)
            self.degenerate = self.closed_form(terms)
        return self.degenerate is not None

    def _begin(self) -> None:
        self._offer(self.best)
        with precision(self.bits):
            if self.neurons:
                self._open.append((0.0, next(self._order), Grid.whole(self.problem, self.neurons)))
            self._root_floor = np.inf
            if not self.neurons:
                self._record(self.best.map(Chain.centre))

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
        cells = [] if self.roots else finer.likeliest()
        if cells and not self._was_tried(cells) and (guess := amid(self.problem, cells)):
            self._offer(guess.map(lambda chain: descend(chain, DESCENT_STEPS)))
        return [(bound, finer)]

    def _settle(self, hull: list[Interval]) -> bool:
        """Record the only possible minimizer with its knots in the hull, if there is provably at most one."""
        box = pinned(self.problem, hull)
        chains = [] if box is None else list(filter(None, map(isolate, box.chains)))
        if box is None or len(chains) < len(box.chains):
            return False
        self._record(Candidate(chains, box.sites))
        return True

    def _record(self, root: Candidate) -> None:
        self.roots.append(root)
        floor = float(at_least([root.free_error() / self.problem.risk_unit])[0])
        self._root_floor = min(self._root_floor, floor)
        self._offer(root.map(Chain.centre))

    def _was_tried(self, cells: list[Interval]) -> bool:
        """Whether the best response so far is a critical point, with its knots at or beside these cells."""
        chain, *others = self.best.chains
        if others or len(chain.knots) != len(cells):
            return False
        reaches = [(self.problem.place(2 * a - b), self.problem.place(2 * b - a)) for a, b in cells]
        is_near = all(low < knot < high for knot, (low, high) in zip(chain.knots, reaches, strict=True))
        return is_near and chain.is_negligible(chain.newton_step(), DESCENT_BITS)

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
            self.lost_bits = lost_bits(risk, self.bits)
            if self.bits - self.lost_bits >= ACCURATE_BITS:
                return
            if self.bits >= MAX_BITS:
                raise _NearZero
            self.bits *= 2
