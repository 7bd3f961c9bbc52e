"""Evenly spaced exact points on a line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from exactsig.numbers import Value


@dataclass(frozen=True)
class Ruler(Sequence[Value]):
    """(base + rise i)/denominator for i in `steps`, made on demand, so it is free to hold and to send."""

    base: int
    rise: int
    denominator: int
    steps: range

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, steps=self.steps[index])
        return self._at(self.steps[index])

    def __iter__(self) -> Iterator[Value]:
        return map(self._at, self.steps)

    def _at(self, step: int) -> Value:
        return Value(fmpq(self.base + self.rise * step, self.denominator))

    def doubles(self) -> list[float]:
        """Python rounds a quotient of integers correctly, but raises an error where that would give infinity."""
        try:
            return [(self.base + self.rise * step) / self.denominator for step in self.steps]
        except OverflowError:
            return [x.to_float() for x in self]


def evenly_spaced(first: Value, last: Value, count: int) -> Sequence[Value]:
    step = (last - first) / max(count - 1, 1)
    start, stride = first.rational, step.rational
    if start is None or stride is None:
        return [first + step * i for i in range(count)]
    return Ruler(int(start.p * stride.q), int(stride.p * start.q), int(start.q * stride.q), range(count))
