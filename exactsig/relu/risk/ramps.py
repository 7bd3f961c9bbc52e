"""A continuous response on one polytope, in integers, with nothing left but the kinks that cross it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import mul

from flint import fmpq, fmpq_mpoly

from exactsig.geometry import HalfSpace, Polytope, Vector, cleared, dot, polynomial_ring
from exactsig.relu.risk.sums import Adder, Total
from exactsig.relu.risk.task import WHOLE

Kink = tuple[Sequence[fmpq], fmpq]
"""(activation, gain), for gain * relu(activation)."""


@dataclass(frozen=True)
class Ramps:
    """background . (1, x) + the sum of gains[k] * relu(rows[k] . (1, x)), on `polytope`.

    The rows are distinct hyperplanes, each positive on its smaller side, so that many pairs never overlap.
    """

    polytope: Polytope
    background: list[fmpq]
    rows: list[Vector]
    gains: list[fmpq]
    heights: list[list[int]]
    """Each row at each vertex, up to a positive factor."""
    sources: list[list[tuple[int, int]]]
    """For each row, (kink, sign): that kink's indicator holds this multiple of the row's."""
    covering: list[int]
    """The kinks whose indicators also hold the constant 1."""

    @classmethod
    def on(
        cls, polytope: Polytope, background: Sequence[fmpq], kinks: Sequence[Kink], watched: int
    ) -> "Ramps":
        """A kink without gain is kept only if it is among the first `watched`."""
        corners = [cleared([fmpq(1), *vertex]) for vertex in polytope.vertices]
        affine = [background[-1], *background[:-1]]
        found: dict[Vector, tuple[list[fmpq], list[int], list[tuple[int, int]]]] = {}
        covering = []
        for index, (activation, gain) in enumerate(kinks):
            entries = [activation[-1], *activation[:-1]]
            row = cleared(entries)
            heights = [dot(row, corner) for corner in corners]
            if max(heights) <= 0:
                continue
            above, below = sum(height > 0 for height in heights), sum(height < 0 for height in heights)
            scale = row_scale(entries, row)
            sign = 1
            if (above, row[0], row) > (below, 0, (0,) * len(row)):
                # relu(u) = u + relu(-u)
                affine = [a + gain * entry for a, entry in zip(affine, entries, strict=True)]
                row, heights, sign = tuple(-a for a in row), [-height for height in heights], -1
                covering += [index] * (index < watched)
            if below:
                gains, _, sources = found.setdefault(row, ([], heights, []))
                gains.append(gain * scale)
                sources += [(index, sign)] * (index < watched)
        merged = [(row, sum(gains, fmpq()), *rest) for row, (gains, *rest) in found.items()]
        kept = [entry for entry in merged if entry[1] or entry[3]]
        rows, totals, levels, origins = ([entry[i] for entry in kept] for i in range(4))
        return cls(polytope, affine, rows, totals, levels, origins, covering)  # type: ignore[arg-type]

    @property
    def background_polynomial(self) -> fmpq_mpoly:
        ring, (offset, *slopes) = polynomial_ring(self.polytope.dimension), self.background
        return sum(map(mul, ring.gens(), slopes), ring.constant(offset))

    def distributed(self, whole: Total | None, sides: Mapping[int, Total], adder: Adder) -> dict[int, Total]:
        """Integrals over the polytope and over the rows' positive sides, as those over the kinks' active sides."""
        totals = {} if whole is None else dict.fromkeys([WHOLE, *self.covering], whole)
        for row, side in sides.items():
            for kink, sign in self.sources[row]:
                share = side if sign > 0 else -side
                totals[kink] = adder([totals[kink], share]) if kink in totals else share
        return totals

    def halves(self) -> Iterator[Polytope]:
        """The polytope, cut along its most central breakline."""
        balance = [
            min(max(heights), -min(heights)) / (max(heights) - min(heights)) for heights in self.heights
        ]
        row = self.rows[balance.index(max(balance))]
        yield from self.polytope.split(HalfSpace(row[1:], row[0]))


def row_scale(entries: Sequence[fmpq], row: Vector) -> fmpq:
    """The factor from a row back to the entries that it was cleared from."""
    return next((entry / whole for entry, whole in zip(entries, row, strict=True) if whole), fmpq())
