"""Losses other than the squared one, on a polytope, without building any cell.

The residual R is affine on each cell, so each cell's integral of relu(R)^p is a sum over its vertices, wherever
the zero set may run. The 2^n cells around a vertex of the arrangement are taken together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq, fmpq_mpoly

from exactsig.relu.losses import Hinge
from exactsig.relu.risk.arrangement import Arrangement, members
from exactsig.relu.risk.cones import Cases, cone_shares
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.pairs import PairIntegrals
from exactsig.relu.risk.ramps import Ramps
from exactsig.relu.risk.sums import Adder, Total, is_exact, to_balls
from exactsig.relu.risk.task import WHOLE
from exactsig.relu.risk.weights import Array, Cones, Derivatives, Weights, edge_directions, integers


class Integrand(NamedTuple):
    """constant(x) + linear(x) R + the sum of weight(x) hinge(R)."""

    constant: fmpq_mpoly
    linear: fmpq_mpoly
    hinges: list[tuple[fmpq_mpoly, Hinge]]


class _Batch(NamedTuple):
    """Vertices that lie on equally many facets, which are their last planes."""

    indices: Array
    cases: Cases
    derivatives: Derivatives
    cones: Cones | None
    scale: int


class VertexIntegrals:
    def __init__(self, ramps: Ramps) -> None:
        self.ramps = ramps
        self.arrangement = arrangement = Arrangement(ramps)
        # In this order neighbours come together, and the denominators of their common edges cancel early.
        self.vertices = sorted(arrangement.vertices)
        _, masks, determinants, heights = zip(*self.vertices, strict=True)
        self.planes = np.array(list(map(members, masks)))
        self.determinants, self.heights = integers(determinants), integers(heights)
        self.ahead = integers([arrangement.slopes[mask] for mask in masks]).T
        self.behind = self.ahead - integers(arrangement.gains)[self.planes.T] * self.determinants
        self.facet_counts = (self.planes < arrangement.facets).sum(axis=1)
        self.level = ~(self.ahead.astype(bool) & self.behind.astype(bool)).all(axis=0)

    @cached_property
    def pairs(self) -> PairIntegrals:
        return PairIntegrals(self.ramps)

    def integral(self, integrand: Integrand, adder: Adder) -> dict[int, Total]:
        constant, linear, totals = integrand.constant, integrand.linear, []
        for weight, hinge in integrand.hinges:
            if hinge.power == 1 and self._covers_most(hinge):
                # relu(u) = u + relu(-u)
                slope = weight * hinge.gain * hinge.side
                constant, linear = constant - slope * hinge.threshold, linear + slope
                hinge = hinge._replace(side=-hinge.side)
            weights, shares = Weights(weight * hinge.gain), dict[int, Total]()
            for batch in self._batches(hinge, weights):
                shares.update(self._shares(batch, hinge.power, adder))
            totals.append(adder([shares[index] for index in sorted(shares)]))
        totals.append(self.ramps.polytope.integral(constant + linear * self.ramps.background_polynomial))
        if not linear.is_zero():
            totals.append(
                adder(list(self.pairs.singles(Weights(linear), 1, self.ramps.gains, adder).values()))
            )
        return {WHOLE: adder(totals)}

    def moments(self, integrand: Integrand, adder: Adder) -> dict[int, Total]:
        """The integrals of the derivative in R times (x, 1), over the sides of the watched kinks."""
        constant, wholes, sides = integrand.linear, [], defaultdict[int, list[Total]](list)
        for weight, original in integrand.hinges:
            hinge = original.derivative()
            if hinge.power == 0:
                self._refuse_plateau(hinge, weight)
                if self._covers_most(hinge):
                    constant, hinge = (
                        constant + weight * hinge.gain,
                        hinge._replace(gain=-hinge.gain, side=-hinge.side),
                    )
            wholes.append(self._hinge_moments(hinge, Weights.moments(weight * hinge.gain), sides, adder))
        for row, share in self.pairs.side_moments(constant, adder).items():
            sides[row].append(share)
        whole = adder([*wholes, self.pairs.whole_moments(constant)])
        totals = {row: adder(shares) for row, shares in sides.items() if self.ramps.sources[row]}
        return self.ramps.distributed(whole, totals, adder)

    def _hinge_moments(
        self, hinge: Hinge, weights: Weights, sides: dict[int, list[Total]], adder: Adder
    ) -> Total:
        """A row's side holds the vertices at which it is positive, and half of the cells around those on it."""
        facets, planes = self.arrangement.facets, self.planes.tolist()
        shares: dict[int, dict[int, Total]] = defaultdict(dict)
        for batch in self._batches(hinge, weights):
            shares[WHOLE].update(self._shares(batch, hinge.power, adder))
            for axis, slope in enumerate(batch.cases.behind):
                if slope is not None:
                    behind = [*batch.cases.behind[:axis], None, *batch.cases.behind[axis + 1 :]]
                    half = batch._replace(cases=batch.cases._replace(behind=behind))
                    for index, share in self._shares(half, hinge.power, adder):
                        shares[planes[index][axis] - facets][index] = share
        full = sorted(shares.pop(WHOLE, {}).items())
        whole = adder([share for _, share in full])
        if not is_exact(whole):
            full, adder = [(index, to_balls(share)) for index, share in full], Adder(0)
        masks = [vertex.active >> facets for vertex in self.vertices]
        covered = _covering_sums([(masks[index], masks[index], share) for index, share in full])
        for row in {*covered, *shares}:
            halves = [(masks[index] | 1 << row, share) for index, share in shares[row].items()]
            sides[row].append(adder([share for _, share in sorted(halves + covered[row], key=itemgetter(0))]))
        return whole

    def _refuse_plateau(self, hinge: Hinge, weight: fmpq_mpoly) -> None:
        """The vertices at the threshold give the integral over R >= threshold less that over R > threshold."""
        weights, exact = Weights(weight), Adder(None)
        batches = self._batches(hinge, weights, (self._heights(hinge) == 0) & self.level)
        if exact([share for batch in batches for _, share in self._shares(batch, fmpq(), exact)]):
            raise NoGradient.at_corner_of_loss()

    def _heights(self, hinge: Hinge) -> Array:
        lift = int(hinge.threshold.p) * self.arrangement.denominator
        heights = self.heights * int(hinge.threshold.q) - self.determinants * lift if lift else self.heights
        return heights if hinge.side > 0 else -heights

    def _covers_most(self, hinge: Hinge) -> bool:
        return bool(2 * (self._heights(hinge) > 0).sum() > len(self.vertices))

    def _batches(self, hinge: Hinge, weights: Weights, chosen: Array | None = None) -> Iterator[_Batch]:
        heights, dimension = self._heights(hinge), len(self.ahead)
        chosen = heights > 0 if chosen is None else chosen
        stretch = hinge.side * int(hinge.threshold.q)
        for facets in range(dimension + 1):
            for level in (False, True):
                indices = np.flatnonzero(chosen & (self.facet_counts == facets) & (self.level == level))
                if not indices.size:
                    continue
                behind = [*(self.behind[: dimension - facets, indices] * stretch), *[None] * facets]
                each = np.arange(indices.size)
                cases = Cases(
                    each, list(self.ahead[:, indices] * stretch), behind, each, each, heights[indices], 1
                )
                cones = self._cones(indices) if level or not weights.is_constant else None
                derivatives = weights.constant(indices.size) if cones is None else weights.at(cones)
                if derivatives.orders:
                    yield _Batch(
                        indices, cases, derivatives, cones, abs(stretch) * self.arrangement.denominator
                    )

    def _cones(self, indices: Array) -> Cones:
        rows = [
            [self.arrangement.planes[plane] for plane in planes] for planes in self.planes[indices].tolist()
        ]
        directions = integers([edge_directions([row[1:] for row in vertex])[1] for vertex in rows])
        apexes = -(integers(rows)[:, :, :1] * directions).sum(axis=1)
        apexes[:, 0] = self.determinants[indices]
        return Cones(apexes, np.arange(len(rows)), self.determinants[indices], directions.swapaxes(0, 1))

    def _shares(self, batch: _Batch, power: fmpq, adder: Adder) -> Iterator[tuple[int, Total]]:
        whole, determinants = int(power.floor()), self.determinants[batch.indices]
        tops, bottoms = cone_shares(batch.derivatives, batch.cases, power, batch.cones)
        bottoms = bottoms * determinants ** (whole + 1) * batch.scale**whole
        shares = adder.quotients(tops.tolist(), bottoms.tolist())
        if power != whole:
            bases = zip(batch.cases.heights.tolist(), (determinants * batch.scale).tolist(), strict=True)
            factors = [(arb(top) / bottom) ** arb(power - whole) for top, bottom in bases]
            shares = [to_balls(share) * factor for share, factor in zip(shares, factors, strict=True)]
        return zip(batch.indices.tolist(), shares, strict=True)


def _covering_sums(level: Sequence[tuple[int, int, Total]]) -> dict[int, list[tuple[int, Total]]]:
    """For each bit, a few partial sums that together hold the terms whose masks have it."""
    covered: dict[int, list[tuple[int, Total]]] = defaultdict(list)
    while level:
        merged = []
        for start in range(0, len(level), 2):
            pair = level[start : start + 2]
            common = pair[0][0] & pair[-1][0] if len(level) > 1 else 0
            for mask, place, total in pair:
                for bit in members(mask ^ common):
                    covered[bit].append((place, total))
            if common:
                merged.append((common, pair[-1][1], pair[0][2] + pair[1][2] if len(pair) > 1 else pair[0][2]))
        level = merged
    return covered
