"""Squared loss on a polygon with a constant density: one short term for each crossing, and a walk round the boundary.

The integral over a polygon is a signed sum over its corners, of the triangles that a fixed base line cuts from their
cones. Added over all cells, what remains at a vertex of the arrangement is the integrand's jump across both lines
there. For rows u and v that cross, the square's is a multiple of u v, and the response itself has none.

Points are homogeneous, (w, w x1, w x2). Both the line through two points and the meet of two lines are cross products.
"""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate, count
from math import isqrt, lcm

import numpy as np
from flint import fmpq, fmpq_mpoly

from exactsig.geometry import cleared
from exactsig.relu.risk.pairs import PairIntegrals, fractions, z_order
from exactsig.relu.risk.polyline import ordering_shift
from exactsig.relu.risk.ramps import Ramps
from exactsig.relu.risk.sums import Adder, Job, Total
from exactsig.relu.risk.task import WHOLE
from exactsig.relu.risk.weights import Array, Weights, integers

# Jobs start small, since the first ones show whether the sum can stay exact.
_FIRST_ROWS = 32
_PAIRS_PER_JOB = 40_000


class PlanarIntegrals(PairIntegrals):
    """The walk stops at each corner and each end of a breakline. There `across` meets the edge `along`."""

    def __init__(self, ramps: Ramps) -> None:
        super().__init__(ramps)
        corners = integers([cleared([fmpq(1), *corner]) for corner in ramps.polytope.outline()])
        edges = _cross(corners, np.roll(corners, -1, axis=0))
        rows = integers(ramps.rows)
        heights = rows @ corners.T
        owners, sides, turns = map(np.array, zip(*_walk(heights), strict=True))
        self.is_corner = turns == 0
        self.along = edges[sides]
        self.across = np.where(self.is_corner[:, None], edges[sides - 1], rows[owners])
        self.entries, self.exits = (
            np.flatnonzero(turns == turn)[np.argsort(owners[turns == turn])] for turn in (1, -1)
        )
        self.denominator = lcm(*(int(entry.q) for entry in (*ramps.background, *ramps.gains)))
        background, gains = (
            integers([int((entry * self.denominator).p) for entry in entries])
            for entries in (ramps.background, ramps.gains)
        )
        pieces = rows * gains[:, None]
        changes = pieces[owners] * turns[:, None]
        self.after = background + pieces[heights[:, 0] > 0].sum(axis=0) + changes.cumsum(axis=0)
        """The response's affine piece just after each stop, times `denominator`."""
        self.before = self.after - changes
        self.jumps = np.where(self.is_corner[:, None], self.after, pieces[owners])
        parallel = {a // b for _, a, b in (*ramps.rows, *edges.tolist()) if b and a % b == 0}
        self.base = integers([0, next(tilt for tilt in count() if tilt not in parallel), 1])
        self.feet = _cross(self.rows, self.base)
        """Where each row meets the base line. The first coordinate is the row's rate along it."""
        # Dyadic gains share this denominator, which is best kept out of the terms.
        self.scale = max(gain.q for gain in ramps.gains)
        self.strengths = fractions(
            [gain * self.scale / rate**2 for gain, rate in zip(ramps.gains, self.feet[:, 0], strict=True)]
        )

    def risk_jobs(self, target: fmpq_mpoly, density: fmpq_mpoly) -> list[Job]:
        level, (tops, bottoms) = density.leading_coefficient(), self.strengths
        offsets, rates, slopes = self.rows[:, 0], self.feet[:, 0], self.rows[:, 2]

        def crossings(block: range, adder: Adder) -> dict[int, Total]:
            j, k = self._crossings(block, block.stop)
            j, k = j[k < j], k[k < j]
            order = z_order(k, j) if adder.limit != 0 else slice(None)
            j, k = j[order], k[order]
            # With N the gap and D the determinant, u v integrates to N^4 / (24 |D|) over the squares of the rates.
            gaps = offsets[j] * rates[k] - offsets[k] * rates[j]
            determinants = abs(slopes[j] * rates[k] - slopes[k] * rates[j])
            above, below = gaps**4 * (tops[j] * tops[k]), determinants * (bottoms[j] * bottoms[k])
            total = adder(adder.quotients([above.tolist()], below.tolist()))
            return {WHOLE: total * (level / (12 * self.scale**2))}

        def boundary(adder: Adder) -> dict[int, Total]:
            vectors, below = self._triangles(slice(None), self.jumps)
            partners = np.where(self.is_corner[:, None], self.after, self.before + self.after)
            shares = adder.quotients([(vectors * partners).sum(axis=1).tolist()], below.tolist())
            parts = [adder(shares) * (level / self.denominator**2)]
            if not target.is_zero():
                rest = (target - 2 * self.ramps.background_polynomial) * target * density
                crossed = self.singles(Weights(-2 * target * density), 1, self.ramps.gains, adder)
                parts.append(adder([self.ramps.polytope.integral(rest), *crossed.values()]))
            return {WHOLE: adder(parts)}

        return [*(partial(crossings, block) for block in self._growing_blocks()), boundary]

    def moment_jobs(self, target: fmpq_mpoly, density: fmpq_mpoly) -> list[Job]:
        level, watched = 2 * density.leading_coefficient(), np.array(list(map(bool, self.ramps.sources)))
        rates, (tops, bottoms) = self.feet[:, 0], self.strengths

        def crossings(block: range, adder: Adder) -> dict[int, Total]:
            j, k = self._crossings(block, self.count)
            kept = watched[j] & tops.astype(bool)[k]
            j, k = j[kept], k[kept]
            apexes = _cross(self.rows[j], self.rows[k])
            determinants, own, other = apexes[:, 0], rates[j], rates[k]
            gaps = self.rows[j, 0] * other - self.rows[k, 0] * own
            factors = gaps**3 * np.where(determinants > 0, tops[k], -tops[k])
            # Row k vanishes at two of the triangle's corners, so the third counts twice.
            both, twice, once = own * other, 2 * other * determinants, own * determinants
            above = [
                *(self.feet[j, i] * twice + self.feet[k, i] * once + apexes[:, i] * both for i in (1, 2)),
                4 * both * determinants,
            ]
            shares = adder.quotients(
                [(entry * factors).tolist() for entry in above], (determinants**2 * bottoms[k]).tolist()
            )
            rows, starts = np.unique(j, return_index=True)
            sides = {
                row: adder(shares[start:stop]) * (level / (24 * self.scale * rates[row] ** 3))
                for row, start, stop in zip(rows.tolist(), starts, [*starts[1:], None], strict=False)
            }
            return self.ramps.distributed(None, sides, adder)

        def boundary(adder: Adder) -> dict[int, Total]:
            def shares(stops: Array, pieces: Array) -> list[Total]:
                vectors, below = self._triangles(stops, pieces)
                above = np.roll(vectors, -1, axis=1).T * int(level.p)
                return adder.quotients(above.tolist(), (below * (self.denominator * int(level.q))).tolist())

            *passed, whole = accumulate(shares(slice(None), self.jumps), initial=fmpq())
            rows = np.flatnonzero(watched)
            entries, exits = self.entries[rows], self.exits[rows]
            ends = shares(entries, self.before[entries]), shares(exits, self.before[exits])
            sides = {
                row: adder([first, last, passed[stop], -passed[start], *[whole] * (stop < start)])
                for row, start, stop, first, last in zip(
                    rows.tolist(), entries.tolist(), exits.tolist(), *ends, strict=True
                )
            }
            if not target.is_zero():
                whole = adder([whole, self.whole_moments(-level * target)])
                for row, share in self.side_moments(-level * target, adder).items():
                    if row in sides:
                        sides[row] = adder([sides[row], share])
            return self.ramps.distributed(whole, sides, adder)

        size = max(1, _PAIRS_PER_JOB // (8 * self.count))
        blocks = [range(start, min(start + size, self.count)) for start in range(0, self.count, size)]
        return [*(partial(crossings, block) for block in blocks if watched[block].any()), boundary]

    def _growing_blocks(self) -> Iterator[range]:
        """Each has as many pairs with earlier rows as all the blocks before it, up to a limit."""
        start = 0
        while start < self.count:
            stop = max(_FIRST_ROWS, isqrt(start**2 + min(start**2, 2 * _PAIRS_PER_JOB)) + 1)
            yield range(start, min(stop, self.count))
            start = stop

    def _crossings(self, block: range, partners: int) -> tuple[Array, Array]:
        """Two breaklines cross when their ends alternate round the boundary."""
        low, high = (extreme(self.entries, self.exits) for extreme in (np.minimum, np.maximum))
        first, second = (
            (low[block, None] < ends[:partners]) & (ends[:partners] < high[block, None])
            for ends in (low, high)
        )
        j, k = np.nonzero(first != second)
        return j + block.start, k

    def _triangles(self, stops: Array, pieces: Array) -> tuple[Array, Array]:
        """The signed integrals of piece * (1, x1, x2) over these stops' triangles, as numerators and denominators."""
        u, v = self.across[stops], self.along[stops]
        apex, first, second = _cross(u, v), _cross(u, self.base), _cross(v, self.base)
        both, determinant = first[:, :1] * second[:, :1], apex[:, :1]
        points = [apex * both, first * (determinant * second[:, :1]), second * (determinant * first[:, :1])]
        values = [(point * pieces).sum(axis=1, keepdims=True) for point in points]
        total = sum(values)
        vectors = sum(point * (value + total) for point, value in zip(points, values, strict=True))
        gaps = apex @ self.base
        return vectors * (gaps * gaps)[:, None], (-24 * both**3 * abs(determinant) ** 3)[:, 0]


def _cross(first: Array, second: Array) -> Array:
    return first[..., [1, 2, 0]] * second[..., [2, 0, 1]] - first[..., [2, 0, 1]] * second[..., [1, 2, 0]]


def _walk(heights: Array) -> Iterator[tuple[int, int, int]]:
    """(row, edge, turn) for each stop. The row turns on at 1 and off at -1; 0 marks the corner that starts the edge.

    A row counts as off at a corner on its line, and ties fall either way, as they would if the rows were nudged.
    """
    for edge, (start, stop) in enumerate(zip(heights.T, np.roll(heights.T, -1, axis=0), strict=True)):
        yield 0, edge, 0
        rows = np.flatnonzero((start > 0) != (stop > 0))
        drops = start[rows] - stop[rows]
        keys = (start[rows] << ordering_shift([0, *drops])) // drops
        for _, row, drop in sorted(zip(keys.tolist(), rows.tolist(), drops.tolist(), strict=True)):
            yield row, edge, -1 if drop > 0 else 1
