"""What every kind of sum offers."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import Value
from exactsig.sigmoidal.terms.runs import runs


class Segment(NamedTuple):
    """The stretch of t from cell + start to cell + end, where 0 <= start < end <= 1."""

    cell: int
    start: fmpq
    end: fmpq


class Local(NamedTuple):
    """On a segment, the sum is within `error` of a polynomial in t minus the segment's middle."""

    polynomial: arb_poly
    error: arb


class Sum(ABC):
    """An operator's series in t, without the extra neuron of G."""

    cuts: list[fmpq]
    """Where each unit of t is cut into segments, from 0 to 1."""

    @abstractmethod
    def enclose(self, ts: list[Value], derivative: bool) -> list[arb]:
        """Values, or derivatives in t, at the working precision. At a knot, a derivative is from the right."""

    @abstractmethod
    def locals(self, cells: range, start: fmpq, end: fmpq) -> list[Local]:
        """The local polynomial in each cell, on a stretch that no cut divides."""

    def exact(self, ts: list[Value], derivative: bool) -> list[Value | None]:
        """What `enclose` encloses, where it has a closed form."""
        return [None] * len(ts)

    def exact_locals(self, cells: range, start: fmpq, end: fmpq) -> list[fmpq_poly] | None:
        """The rational polynomials in t - cell - start, if the sum is made of such."""
        return None

    def segment_at(self, t: fmpq) -> Segment:
        cell = t.floor()
        index = bisect_right(self.cuts, t - cell)
        return Segment(int(cell), self.cuts[index - 1], self.cuts[index])

    def segments(self, lower: fmpq, upper: fmpq) -> Iterator[Segment]:
        """The segments from lower to upper, cut to fit."""
        while lower < upper:
            cell, _, end = self.segment_at(lower)
            yield Segment(cell, lower - cell, min(end, upper - cell))
            lower = cell + end


def grouped(segments: list[Segment], gap: int = 1) -> list[tuple[range, fmpq, fmpq]]:
    """Runs of cells that share a start and an end, which cover the segments."""
    cells: dict[tuple[fmpq, fmpq], set[int]] = defaultdict(set)
    for cell, start, end in segments:
        cells[start, end].add(cell)
    return [(run, *ends) for ends, members in cells.items() for run in runs(members, gap, longest=4096)]
