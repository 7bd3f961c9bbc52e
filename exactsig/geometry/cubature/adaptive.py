"""The loop that refines tiles, largest error first, until each is below a share of the whole."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import count
from random import Random

from flint import arb

from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, enclose, substitute, variable
from exactsig.geometry.cubature.charts import Chart
from exactsig.geometry.cubature.coverings import charts
from exactsig.geometry.cubature.integrands import Integrand
from exactsig.geometry.cubature.kinks import KinkedPatch
from exactsig.geometry.cubature.tiles import Box, Outcome, Patch, SmoothPatch, volume
from exactsig.geometry.densities import shown_point
from exactsig.geometry.signs import Cell
from exactsig.geometry.switches import is_smooth
from exactsig.numbers import Grade, Value, magnitude_bits, precision, working_bits
from exactsig.progress import report

# The coordinates, as formulas in the axes of a patch.
Place = Sequence[Formula]

# In evaluations at one node, for the whole integral and for each chart. A million take a few seconds.
MAX_WORK = 30_000_000
MAX_WORK_PER_CHART = 300_000
# The work is forecast when this many more tiles are waiting, and again whenever they have quadrupled.
_FIRST_FORECAST = 100
_FOLLOWED_TILES = 16
_FORECAST_MARGIN = 4
_GUARD_BITS = 32
# Each tile gets this many bits less than the whole tolerance.
_TILE_BITS = 4
# The extra bits spent on an integral that seems to be zero, where they are cheap and where they are dear.
_REACH, _SHORT_REACH = 128, 16


def certified_integral(pieces: Sequence[tuple[Cell, Formula]]) -> Value:
    """The sum of the integrals of formulas over their cells."""
    covering = [chart for cell, root in pieces for chart in charts(root, cell)]
    is_cheap = all(len(c.axes) == 2 and c.integrand.is_total and is_smooth(c.integrand) for c in covering)
    grade = Grade.weakest(root.grade for _, root in pieces)
    return Value.computed(
        _Cubature(covering), grade, _REACH if is_cheap and len(covering) < 10 else _SHORT_REACH
    )


class _Cubature:
    def __init__(self, covering: list[Chart]) -> None:
        self.covering = covering
        self.patches: list[tuple[Patch, int, Place]] = []
        for chart in covering:
            integrand = Integrand(chart.integrand, chart.axes)
            stretch = {
                name: variable(name) ** q
                for name, q in zip(chart.axes, integrand.stretches, strict=True)
                if q > 1
            }
            place = [substitute(entry, stretch) for entry in chart.place] if stretch else chart.place
            with precision(64):
                if (point := integrand.divergence()) is not None:
                    raise InputError(f"the integral diverges at {_shown(place, point)}")
            kind = SmoothPatch if is_smooth(integrand.value) else KinkedPatch
            self.patches.append((kind(integrand, chart.axes), len(chart.axes), place))

    def __reduce__(self) -> tuple[object, ...]:
        # The patches are mostly caches.
        return _Cubature, (self.covering,)

    def __call__(self) -> arb:
        bits = working_bits()
        with precision(bits + _GUARD_BITS):
            return _Refinement(self.patches, bits).run()


class _Refinement:
    def __init__(self, patches: list[tuple[Patch, int, Place]], bits: int) -> None:
        self.share = arb(2) ** -(bits + _TILE_BITS)
        # A guess at the integral of |f|. It only sets the tolerance: every error that is made is counted.
        self.scale = arb(0)
        self.total = arb(0)
        self.budget = MAX_WORK + MAX_WORK_PER_CHART * len(patches)
        self.heap: list[tuple[float, int, arb, Patch, Box, Place]] = []
        self.order = count(0, -1)
        for patch, size, place in patches:
            self.push(patch, ((arb(0), arb(1)),) * size, place)

    def push(self, patch: Patch, box: Box, place: Place) -> None:
        try:
            guess = abs(patch.sample(box)) * volume(box)
        except InputError as error:
            raise InputError(f"{error} at {_shown(place, patch.locate(box))}") from None
        if guess.is_finite() and guess.upper() > self.scale:
            self.scale = guess.upper()
        crude = patch.crude(box)
        # Unbounded tiles come first, the newest first, so that a pole is met after few steps.
        urgency = (
            max(-(2**62), min(magnitude_bits(crude.rad()), 2**62)) if crude.is_finite() else float("inf")
        )
        heapq.heappush(self.heap, (-urgency, next(self.order), crude, patch, box, place))

    def run(self) -> arb:
        checkpoint = len(self.heap) + _FIRST_FORECAST
        while self.heap:
            if len(self.heap) > checkpoint and self.heap[0][2].is_finite():
                checkpoint *= 4
                self._forecast()
            _, _, crude, patch, box, place = heapq.heappop(self.heap)
            if (outcome := self._refined(crude, patch, box)) is None:
                if not crude.is_finite():
                    raise Undecided(
                        f"the integrand could not be bounded near {_shown(place, patch.locate(box))}; "
                        "the integral may diverge, or has a singularity of a kind that is not supported"
                    )
                self.total += crude
                continue
            self.total += outcome.value
            self.budget -= outcome.work
            self._check_work(0)
            for child, part in outcome.tiles:
                self.push(child, part, place)
            report(f"Integrating: {len(self.heap)} tiles left")
        return self.total

    def _refined(self, crude: arb, patch: Patch, box: Box) -> Outcome | None:
        tolerance = self.scale * self.share
        return None if crude.is_finite() and crude.rad() <= tolerance else patch.refine(box, tolerance)

    def _forecast(self) -> None:
        """Refuse early, by following a random few of the tiles of each generation (Knuth's size of a tree)."""
        tiles, weight, work, chance = [entry[3:5] for entry in self.heap], 1.0, 0.0, Random(0)
        while tiles:
            few = chance.sample(tiles, min(len(tiles), _FOLLOWED_TILES))
            weight *= len(tiles) / len(few)
            outcomes = [found for patch, box in few if (found := self._refined(patch.crude(box), patch, box))]
            work += weight * sum(outcome.work for outcome in outcomes)
            self._check_work(work / _FORECAST_MARGIN)
            tiles = [tile for outcome in outcomes for tile in outcome.tiles]

    def _check_work(self, ahead: float) -> None:
        if ahead > self.budget:
            raise Undecided(
                "the cubature would run past its limit on work: the integrand varies too fast or is too "
                "singular for this many digits"
            )


def _shown(place: Place, point: Mapping[str, arb]) -> str:
    return shown_point([enclose(entry, point) for entry in place])
