"""Intervals with exact ends, and boxes of them. Everything here runs at the working precision."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from flint import arb, fmpq

from exactsig.numbers import Value, rational_ends, simplest_between


@dataclass(frozen=True, eq=False)
class Interval:
    """An end that is None is infinite. A single point has the same object for both ends."""

    lower: Value | None
    upper: Value | None

    @property
    def point(self) -> Value | None:
        return self.lower if self.lower is self.upper else None

    @property
    def ends(self) -> list[Value]:
        """The finite ends, each once."""
        ends = [self.lower] if self.lower is self.upper else [self.lower, self.upper]
        return [end for end in ends if end is not None]

    @property
    def is_bounded(self) -> bool:
        return self.lower is not None and self.upper is not None

    @cached_property
    def ball(self) -> arb:
        if self.lower is None or self.upper is None:
            return arb.nan()
        return self.lower.ball().union(self.upper.ball())

    @cached_property
    def window(self) -> tuple[Value, Value]:
        """The ends, or those of a bounded part that grows as an unbounded interval is split."""
        if self.lower is not None:
            return self.lower, self.lower + 2 * (abs(self.lower) + 1) if self.upper is None else self.upper
        if self.upper is not None:
            return self.upper - 2 * (abs(self.upper) + 1), self.upper
        return Value(-1), Value(1)

    @cached_property
    def middle(self) -> Value:
        return self.inside(fmpq(1, 2))

    def inside(self, fraction: fmpq) -> Value:
        """An interior point about this far along the window, rational if possible."""
        if self.point is not None:
            return self.point
        lower, upper = self.window
        if lower.rational is None or upper.rational is None:
            low, high = rational_ends(lower.ball())[1], rational_ends(upper.ball())[0]
            if low < high:
                shares = (fraction * fmpq(63, 64), fraction + (1 - fraction) / 64)
                return Value(simplest_between(*(low + (high - low) * share for share in shares)))
        return Value.sum([lower * (1 - fraction), upper * fraction])

    def contains(self, value: Value) -> bool:
        above = self.lower is None or self.lower.compare(value) in (-1, 0)
        return above and (self.upper is None or value.compare(self.upper) in (-1, 0))

    def surrounds(self, value: Value) -> bool:
        """Whether the value is certainly an interior point."""
        ball = value.ball()
        above = self.lower is None or self.lower.ball() < ball
        return ball.is_finite() and above and (self.upper is None or ball < self.upper.ball())


Box = Mapping[str, Interval]
Point = Mapping[str, Value]


def balls(box: Box) -> dict[str, arb]:
    return {name: side.ball for name, side in box.items()}


def point_balls(point: Point) -> dict[str, arb]:
    return {name: value.ball() for name, value in point.items()}


def free_names(box: Box) -> list[str]:
    return [name for name, side in box.items() if side.point is None]


def centre(box: Box) -> dict[str, Value]:
    return {name: side.middle for name, side in box.items()}


def pinned(box: Box, point: Point) -> dict[str, Interval]:
    return {**box, **{name: Interval(value, value) for name, value in point.items()}}


def grid(choices: Mapping[str, list[Value]], most: int) -> Iterator[dict[str, Value]]:
    """The first `most` points of a product of lists."""
    for values in itertools.islice(itertools.product(*choices.values()), most):
        yield dict(zip(choices, values, strict=True))


def corners(box: Box, most: int = 64) -> Iterator[dict[str, Value]]:
    return grid({name: side.ends for name, side in box.items()}, most)


def faces(box: Box) -> Iterator[Box]:
    """The faces of every dimension, the box among them. Their relative interiors partition it."""
    choices = [
        [*(Interval(end, end) for end in side.ends if side.point is None), side] for side in box.values()
    ]
    for sides in itertools.product(*choices):
        yield dict(zip(box, sides, strict=True))
