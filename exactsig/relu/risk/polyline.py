"""A rational response with one input, as its breakpoints in order and the lines between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import mul, sub
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from exactsig.numbers import Value, exact_sum
from exactsig.relu.risk.residual import Residual


class Polyline:
    """Segment i lies between points[i - 1] and points[i], and there the response is slopes[i] x + levels[i]."""

    def __init__(self, residual: Residual) -> None:
        neurons: list[Any] = list(zip(residual.activations, residual.gains, strict=True))
        jumps: list[Any] = list(residual.jumps)
        # Far to the left, the neurons with negative weights are the active ones.
        early = [(w, b, gain) for (w, b), gain in neurons if (w.p or -b.p) < 0]
        self._start = [
            [*(gain * w for w, _, gain in early), residual.background[0]],
            [*(gain * b for _, b, gain in early), residual.background[1]],
        ]
        for (w, b), piece in jumps:
            if (w.p or -b.p) < 0:
                self._start[0].append(piece[0])
                self._start[1].append(piece[1])
        breaks = [-b / w for (w, b), _ in neurons if w]
        changes = [gain * abs(w) for (w, _), gain in neurons if w]
        steps = [(-b / w, [a if w > 0 else -a for a in piece]) for (w, b), piece in jumps if w]
        self.points, self.places = _ranked([*breaks, *(point for point, _ in steps)])
        """`places` has the index of each sloping neuron's breakpoint."""
        merged: list[Any] = [None] * len(self.points)
        for place, change in zip(self.places, [*changes, *(piece[0] for _, piece in steps)], strict=True):
            merged[place] = change if merged[place] is None else merged[place] + change
        self.changes: list[fmpq] = merged
        """By how much the slope grows at each point."""
        self.jumps: dict[int, fmpq] = {}
        for place, (point, (slope, level)) in zip(self.places[len(breaks) :], steps, strict=True):
            self.jumps[place] = self.jumps.get(place, fmpq()) + slope * point + level

    @cached_property
    def slopes(self) -> list[fmpq]:
        return list(accumulate(self.changes, initial=exact_sum(self._start[0])))

    @cached_property
    def levels(self) -> list[fmpq]:
        drops = list(map(mul, self.changes, self.points))
        for place, jump in self.jumps.items():
            drops[place] -= jump
        return list(accumulate(drops, sub, initial=exact_sum(self._start[1])))

    def line(self, segment: int) -> fmpq_poly:
        return fmpq_poly([self.levels[segment], self.slopes[segment]])

    def segments(self, left: Value, right: Value) -> tuple[int, int]:
        """The first and last segment that the open interval meets."""
        return _locate(bisect_right, self.points, left), _locate(bisect_left, self.points, right)


def _locate(search: Any, points: list[fmpq], end: Value) -> int:
    place: int = search(points, end, key=Value) if end.rational is None else search(points, end.rational)
    return place


def _ranked(points: Sequence[fmpq]) -> tuple[list[fmpq], list[int]]:
    """The distinct points in order, and each point's place among them."""
    keys: list[Any] = approximations(points)
    distinct = dict(zip(keys, points, strict=True))
    if len(distinct) < len(points) and list(map(distinct.__getitem__, keys)) != points:
        keys = list(zip(keys, points, strict=True))
        distinct = dict(zip(keys, points, strict=True))
    order = sorted(distinct)
    places = dict(zip(order, range(len(order)), strict=True))
    return list(map(distinct.__getitem__, order)), list(map(places.__getitem__, keys))


def approximations(numbers: Sequence[fmpq]) -> list[float]:
    """The nearest floats, so never in the wrong order. Huge numbers become infinite."""
    try:
        return list(map(float, numbers))
    except OverflowError:
        return [float(x) if abs(x) < 2**1023 else float("inf" if x > 0 else "-inf") for x in numbers]


def denominators_exceed(numbers: Sequence[fmpq], bits: int) -> bool:
    """Whether the least common denominator has more than this many bits."""
    if sum(map(fmpq.height_bits, numbers)) <= bits:
        return False
    common = fmpz(1)
    for number in numbers:
        common = common.lcm(number.q)
        if common.bit_length() > bits:
            return True
    return False
