"""Squared loss on a polytope. Expanding the square leaves integrals over at most two half-spaces."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactsig.relu.risk.cones import Cases, cone_shares
from exactsig.relu.risk.frames import Frame, Skeleton
from exactsig.relu.risk.ramps import Ramps
from exactsig.relu.risk.sums import Adder, Job, Total
from exactsig.relu.risk.task import WHOLE
from exactsig.relu.risk.weights import Array, Weights, multipliers

_CONE_PAIRS_PER_JOB = 40_000
# Multiplying denominators together is quadratic, so past this size it pays to reduce.
_UNREDUCED_BITS = 2500


class PairIntegrals:
    """Integrals of the ramps S = sum of gain * relu(row) against each other and against polynomials."""

    def __init__(self, ramps: Ramps) -> None:
        self.ramps, self.count = ramps, len(ramps.rows)
        self.rows, self.gains = multipliers(ramps.rows), fractions(ramps.gains)

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton(self.ramps.polytope)

    def whole_moments(self, density: fmpq_mpoly) -> fmpq_poly:
        weighted = [*(density * x for x in density.context().gens()), density]
        return fmpq_poly(list(map(self.ramps.polytope.integral, weighted)))

    def singles(self, weights: Weights, power: int, gains: Sequence[fmpq], adder: Adder) -> dict[int, Total]:
        """For each row, the integrals of gain * weight * relu(row)^power."""
        if not self.count:
            return {}
        wanted, factors = np.ones((self.count, 1), dtype=bool), (fractions(gains), fractions([fmpq(1)]))
        return _ramp_integrals(self.skeleton.frames, weights, self.rows, wanted, power, factors, adder)

    def side_moments(self, density: fmpq_mpoly, adder: Adder) -> dict[int, Total]:
        return self.singles(Weights.moments(density), 0, [fmpq(1)] * self.count, adder)

    def products(self, block: range, density: fmpq_mpoly, adder: Adder) -> dict[int, Total]:
        """The integrals of density * ramp j * ramp k, for k < j = block[i], under k * len(block) + i."""
        own, wanted = self.rows[block], np.arange(block.stop)[:, None] < np.array(block)
        frames, weights = self.skeleton.sides(own), Weights(density, own[None])
        return _ramp_integrals(
            frames, weights, self.rows[: block.stop], wanted, 1, (self.gains, self.gains[:, block]), adder
        )

    def risk_jobs(self, target: fmpq_mpoly, density: fmpq_mpoly) -> list[Job]:
        """The integral of (background + S - target)^2 density."""

        def diagonal(adder: Adder) -> dict[int, Total]:
            gains, rest = self.ramps.gains, self.ramps.background_polynomial - target
            squares = self.singles(Weights(density), 2, [gain * gain for gain in gains], adder)
            crossed = self.singles(Weights(2 * rest * density), 1, gains, adder)
            return {
                WHOLE: adder(
                    [
                        self.ramps.polytope.integral(rest * rest * density),
                        *_merged(squares, crossed, adder).values(),
                    ]
                )
            }

        def off_diagonal(block: range, adder: Adder) -> dict[int, Total]:
            return {WHOLE: adder(list(self.products(block, 2 * density, adder).values()))}

        return [diagonal, *(partial(off_diagonal, block) for block in self.blocks())]

    def moment_jobs(self, target: fmpq_mpoly, density: fmpq_mpoly) -> list[Job]:
        """The integrals of 2 (background + S - target) density (x, 1), over the sides of the watched kinks."""
        weights, watched = Weights.moments(2 * density), np.array(list(map(bool, self.ramps.sources)))

        def diagonal(adder: Adder) -> dict[int, Total]:
            rest = 2 * (self.ramps.background_polynomial - target) * density
            own = self.singles(weights, 1, self.ramps.gains, adder)
            sides = _merged(own, self.side_moments(rest, adder), adder)
            return self.ramps.distributed(adder([self.whole_moments(rest), *own.values()]), sides, adder)

        def off_diagonal(block: range, adder: Adder) -> dict[int, Total]:
            wanted = (
                (np.arange(self.count)[:, None] != np.array(block))
                & watched[block]
                & self.gains[0, :, None].astype(bool)
            )
            frames, factors = (
                self.skeleton.sides(self.rows[block]),
                (self.gains, fractions([fmpq(1)] * len(block))),
            )
            sides = defaultdict(list)
            for key, share in _ramp_integrals(frames, weights, self.rows, wanted, 1, factors, adder).items():
                sides[block[key % len(block)]].append(share)
            return self.ramps.distributed(None, {j: adder(shares) for j, shares in sides.items()}, adder)

        return [diagonal, *(partial(off_diagonal, block) for block in self.blocks() if watched[block].any())]

    def blocks(self) -> list[range]:
        if self.count < 2:
            return []
        # Short integers are several times quicker, so that more of them repay a job's set-up.
        share = _CONE_PAIRS_PER_JOB * (4 if isinstance(self.rows[0, 0], int) else 1)
        size = max(1, share // (self.count * self.skeleton.size))
        return [range(start, min(start + size, self.count)) for start in range(0, self.count, size)]


def fractions(entries: Sequence[fmpq]) -> Array:
    return multipliers([[int(entry.p) for entry in entries], [int(entry.q) for entry in entries]])


def _merged(first: dict[int, Total], second: dict[int, Total], adder: Adder) -> dict[int, Total]:
    both = {key: adder([share, second[key]]) for key, share in first.items() if key in second}
    return first | second | both


def _ramp_integrals(
    frames: Iterable[Frame],
    weights: Weights,
    rows: Array,
    wanted: Array,
    power: int,
    gains: tuple[Array, Array],
    adder: Adder,
) -> dict[int, Total]:
    """The integrals of weight * relu(row)^power over the owners' polytopes, times the row's and the owner's gain.

    The keys are flat indices into `wanted`, which is indexed by row and owner. Plain zeros are left out.
    """
    found: dict[int, Total] = {}
    fractions = _Fractions(weights.count, wanted.size)
    for frame in frames:
        keys, cases = _cases(frame, rows, wanted)
        if keys.size and (derivatives := weights.at(frame.cones)).orders:
            scales = derivatives.denominators * frame.cones.determinants ** (power + 1)
            fractions.add(
                keys, *cone_shares(derivatives._replace(denominators=scales), cases, fmpq(power), frame.cones)
            )
        if fractions.bits > _UNREDUCED_BITS:
            found = _merged(found, fractions.reduced(gains, adder), adder)
            fractions = _Fractions(weights.count, wanted.size)
    return _merged(found, fractions.reduced(gains, adder), adder)


class _Fractions:
    """Sums that are put over one denominator without any gcd."""

    def __init__(self, width: int, count: int) -> None:
        self.tops, self.bottoms = np.empty((width, count), dtype=object), np.empty(count, dtype=object)
        self.touched, self.bits = np.zeros(count, dtype=bool), 0

    def add(self, keys: Array, tops: Array, bottoms: Array) -> None:
        again = self.touched[keys]
        earlier, later = self.bottoms[keys[again]], bottoms[again]
        tops[:, again] = tops[:, again] * earlier + self.tops[:, keys[again]] * later
        bottoms[again] = earlier * later
        self.tops[:, keys], self.bottoms[keys], self.touched[keys] = tops, bottoms, True
        self.bits = bottoms[len(keys) // 2].bit_length()

    def reduced(self, gains: tuple[Array, Array], adder: Adder) -> dict[int, Total]:
        keys = np.flatnonzero(self.touched)
        keys = keys[z_order(*np.divmod(keys, gains[1].shape[1]))]
        rows, owners = np.divmod(keys, gains[1].shape[1])
        above, below = gains[0][:, rows] * gains[1][:, owners]
        shares = adder.quotients((self.tops[:, keys] * above).tolist(), (self.bottoms[keys] * below).tolist())
        return dict(zip(keys.tolist(), shares, strict=True))


def z_order(rows: Array, owners: Array) -> Array:
    """Pairs in nested square blocks, whose sums have the fewest neurons' weights in their denominators."""
    size = int(max(rows.max(initial=0), owners.max(initial=0))).bit_length()
    return np.argsort(sum((rows & 1 << i) << i + 1 | (owners & 1 << i) << i for i in range(size + 1)))


def _cases(frame: Frame, rows: Array, wanted: Array) -> tuple[Array, Cases]:
    """The wanted pairs of a row and an owner where the row is positive at some apex, and their flat indices."""
    apexes, owners, _, directions = frame.cones
    if abs(rows).max() * max(abs(apexes).max(), abs(directions).max()) * rows.shape[1] < 2**63:
        rows, apexes, directions = (array.astype(np.int64) for array in (rows, apexes, directions))
    heights = rows @ apexes.T
    row, cone = np.nonzero((heights > 0) & wanted[:, owners])
    keys, starts = np.unique(row * wanted.shape[1] + owners[cone], return_index=True)
    own = owners[cone[starts]]
    slopes = (directions[:, own, 1:] * rows[row[starts], 1:]).sum(axis=2).astype(object)
    heights = heights[row, cone].astype(object)
    return keys, Cases(own, list(slopes), [None] * len(slopes), starts, cone, heights, frame.signs[cone])
