"""Open ranges of the symbol. A sign is only ever used on a range throughout which it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias, TypeVar

from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactsig.numbers import Value, real_roots
from exactsig.relu.columns import Scalar, scalar
from exactsig.relu.symbolic.ratios import Factors, univariate

Result = TypeVar("Result")
End: TypeAlias = Scalar | None
"""None is infinite."""


class Undefined(Exception):
    """The problem has no meaning on the range, as where an interval is reversed."""


class _Cut(Exception):
    """A sign is not constant on the range. The arguments are the roots inside it."""


@dataclass
class Record:
    """What all the ranges of one problem share."""

    doubtful: dict[str, list[Scalar]] = field(default_factory=dict)
    """Where the risk may be discontinuous: a denominator vanishes, or a switch does for all inputs."""
    undefined: list[tuple[Span, str]] = field(default_factory=list)
    roots: dict[str, tuple[fmpq_poly, list[Scalar]]] = field(default_factory=dict)
    factors: dict[str, Factors] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Span:
    """low < t < high."""

    low: End
    high: End
    record: Record

    @cached_property
    def sample(self) -> fmpq:
        return between(self.low, self.high)

    def sign(self, polynomial: fmpq_mpoly, doubtful: bool = False) -> int:
        """The sign of a polynomial in t. If it has a root in the range, `each` starts again on the parts."""
        if polynomial.is_constant():
            return 0 if polynomial.is_zero() else sign_of(polynomial.leading_coefficient())
        if (key := str(polynomial)) not in self.record.roots:
            plain = univariate(polynomial)
            self.record.roots[key] = plain, list(map(scalar, real_roots(plain)))
        plain, roots = self.record.roots[key]
        if doubtful:
            self.record.doubtful[key] = roots
        if inside := [root for root in roots if is_between(self.low, root, self.high)]:
            raise _Cut(*inside)
        return sign_of(plain(self.sample))

    def factored(self, switch: fmpq_mpoly) -> tuple[int, list[fmpq_mpoly]]:
        """A sign and some factors, whose product has the sign of the switch for almost all inputs."""
        if (key := str(switch)) not in self.record.factors:
            self.record.factors[key] = Factors.of(switch)
        content, odd = self.record.factors[key]
        return self.sign(content, doubtful=True), odd

    def each(self, compute: Callable[[Span], Result]) -> Iterator[tuple[Span, Result]]:
        """Parts of the range, each with a result that holds throughout it."""
        waiting = [self]
        while waiting:
            span = waiting.pop()
            try:
                yield span, compute(span)
            except _Cut as cut:
                waiting += [Span(*ends, self.record) for ends in pairwise([span.low, *cut.args, span.high])]
            except Undefined as reason:
                self.record.undefined.append((span, str(reason)))


def sign_of(number: fmpq) -> int:
    return (number > 0) - (number < 0)


def is_between(low: End, point: Scalar, high: End) -> bool:
    return (low is None or low < point) and (high is None or point < high)


def between(low: End, high: End) -> fmpq:
    """A rational strictly between the ends."""
    digits = 5
    while True:
        above, below = _bounds(low, digits), _bounds(high, digits)
        if above is None or below is None:
            return above[1] + 1 if above else below[0] - 1 if below else fmpq()
        if above[1] < below[0]:
            return (above[1] + below[0]) / 2
        digits *= 2


def _bounds(end: End, digits: int) -> tuple[fmpq, fmpq] | None:
    return None if end is None else end.bounds(digits) if isinstance(end, Value) else (end, end)
