"""A piecewise-linear response: chains of knots, with a jump at a site between each two."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import arb

from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.regression import Regression, Site


@dataclass(frozen=True)
class Candidate:
    chains: list[Chain]
    sites: list[Site]

    @classmethod
    def through(cls, problem: Regression, places: Sequence[arb | Site]) -> Candidate:
        """From its knots and jumps, in order."""
        knots: list[list[arb]] = [[]]
        sites = []
        for place in places:
            if isinstance(place, Site):
                sites.append(place)
                knots.append([])
            else:
                knots[-1].append(place)
        starts = [problem.start, *(site.right for site in sites)]
        ends = [*(site.left for site in sites), problem.end]
        return cls([Chain(problem, *parts) for parts in zip(starts, knots, ends, strict=True)], sites)

    def map(self, change: Callable[[Chain], Chain]) -> Candidate:
        return Candidate([change(chain) for chain in self.chains], self.sites)

    @property
    def places(self) -> list[arb]:
        """One for each neuron, in order."""
        places = list(self.chains[0].knots)
        for site, chain in zip(self.sites, self.chains[1:], strict=True):
            places += [site.left.ball(), site.left.ball(), *chain.knots]
        return places

    @property
    def is_network(self) -> bool:
        """Two neurons cross a gap in the measure with a ramp."""
        return all(site.is_gap for site in self.sites)

    def risk(self) -> arb:
        return sum((chain.risk() for chain in self.chains), arb(0))

    def free_error(self) -> arb:
        return sum((chain.free_error() for chain in self.chains), arb(0))
