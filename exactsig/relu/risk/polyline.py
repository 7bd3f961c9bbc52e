"""A rational response with one input, as its breakpoints in order and the lines between them, in integers."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress
from math import gcd, lcm
from operator import floordiv, mul, ne
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from exactsig.errors import LimitError
from exactsig.numbers import Value
from exactsig.relu.columns import SHARED_BITS, Ratios
from exactsig.relu.risk.residual import Residual

MAX_SLOPE_BITS = 2**31


class Polyline:
    """Segment i lies between points i - 1 and i. There the response is (slopes[i] x + levels[i]) / denominator."""

    def __init__(self, residual: Residual) -> None:
        layer = residual.layer
        # The background is a term whose boundary is the constant 1.
        extra: list[Any] = [*residual.jumps, ((fmpq(0), fmpq(1)), residual.background)]
        self._pieces = [piece for _, piece in extra]
        rates, offsets, self._gains = _integer_neurons(layer)
        # Each term's boundary as rate * x + offset.
        self._rates = [*rates, *(int(w.p * b.q) for (w, b), _ in extra)]
        self._offsets = [*offsets, *(int(b.p * w.q) for (w, b), _ in extra)]
        self._shift = shift = ordering_shift(self._rates)
        self._keys = [
            rate and (-offset << shift) // rate
            for rate, offset in zip(self._rates, self._offsets, strict=True)
        ]
        self._order = sorted(compress(range(len(self._rates)), self._rates), key=self._keys.__getitem__)
        ordered = list(map(self._keys.__getitem__, self._order))
        self._is_last = [*map(ne, ordered, ordered[1:]), True]
        self._distinct, self._owners = (
            list(compress(entries, self._is_last)) for entries in (ordered, self._order)
        )
        self.count = len(self._distinct)
        steps = range(len(layer.gains), len(self._rates))
        self.jumps = sorted({self.place(term) for term in steps if self._rates[term]})

    def place(self, term: int) -> int:
        """The index of a sloping neuron's breakpoint."""
        return bisect_left(self._distinct, self._keys[term])

    def point(self, index: int) -> fmpq:
        return fmpq(-self._offsets[self._owners[index]], self._rates[self._owners[index]])

    def points(self, first: int, last: int) -> Ratios:
        """A run of breakpoints. Here a denominator may be negative."""
        owners = self._owners[first:last]
        return [-self._offsets[term] for term in owners], list(map(self._rates.__getitem__, owners))

    def point_denominators(self, first: int, last: int) -> Iterable[int]:
        tops, bottoms = self.points(first, last)
        return map(floordiv, bottoms, map(gcd, tops, bottoms))

    @cached_property
    def term_denominators(self) -> Collection[int]:
        return {*self._gains[1], *(int(entry.q) for piece in self._pieces for entry in piece)}

    @cached_property
    def denominator(self) -> int:
        if multiple_exceeds(self.term_denominators, MAX_SLOPE_BITS // len(self._rates)):
            raise LimitError(
                "the weights have so many different denominators that the exact slopes would pass "
                f"the limit of {MAX_SLOPE_BITS >> 23} MB; round the weights to floats or to decimals"
            )
        return lcm(*self.term_denominators)

    @cached_property
    def slopes(self) -> list[int]:
        return self._swept(self._rates, 0)

    @cached_property
    def levels(self) -> list[int]:
        return self._swept(self._offsets, 1)

    @cached_property
    def _scaled_gains(self) -> Sequence[int]:
        return _over(self._gains, self.denominator)

    @cached_property
    def _starts_active(self) -> list[bool]:
        """Far to the left, the terms with negative rates are the active ones."""
        return [
            rate < 0 if rate else offset > 0 for rate, offset in zip(self._rates, self._offsets, strict=True)
        ]

    def _swept(self, entries: list[int], index: int) -> list[int]:
        extra = (int((piece[index] * self.denominator).p) for piece in self._pieces)
        scaled, active = [*map(mul, self._scaled_gains, entries), *extra], self._starts_active
        start = sum(compress(scaled, active))
        changes = [-scaled[term] if active[term] else scaled[term] for term in self._order]
        return list(compress(accumulate(changes, initial=start), [True, *self._is_last]))

    def line(self, segment: int) -> fmpq_poly:
        return fmpq_poly([self.levels[segment], self.slopes[segment]], self.denominator)

    def segment_at(self, x: fmpq) -> int:
        """The index of a segment that holds x, perhaps as an end."""
        key = (int(x.p) << self._shift) // int(x.q)
        index = bisect_left(self._distinct, key)
        return index + (index < self.count and self._distinct[index] == key and self.point(index) < x)

    def segments(self, left: Value, right: Value) -> tuple[int, int]:
        """The first and last segment that the open interval meets."""
        return self._locate(bisect_right, left), self._locate(bisect_left, right)

    def _locate(self, search: Any, end: Value) -> int:
        key: Any = self.point if end.rational is not None else lambda index: Value(self.point(index))
        return search(range(self.count), end if end.rational is None else end.rational, key=key)  # type: ignore[no-any-return]


def ordering_shift(denominators: Sequence[int]) -> int:
    """Distinct fractions with these denominators differ by more than 2**-shift, so shifted floors order them."""
    return 2 * max(max(denominators), -min(denominators)).bit_length()


def _integer_neurons(layer: Any) -> tuple[Sequence[int], Sequence[int], Ratios]:
    """Rates, offsets and gains, such that each neuron is gain * relu(rate * x + offset)."""
    weights, biases, (gains, bottoms) = layer.weights.ratios, layer.biases.ratios, layer.gains.ratios
    denominators = {*weights[1], *biases[1]}
    if multiple_exceeds(denominators, SHARED_BITS):
        bottoms = list(map(mul, bottoms, map(mul, weights[1], biases[1])))
        return list(map(mul, weights[0], biases[1])), list(map(mul, biases[0], weights[1])), (gains, bottoms)
    unit = lcm(*denominators)
    products = {bottom: bottom * unit for bottom in set(bottoms)}
    return _over(weights, unit), _over(biases, unit), (gains, list(map(products.__getitem__, bottoms)))


def _over(ratios: Ratios, denominator: int) -> Sequence[int]:
    """The numerators over a common multiple of the denominators."""
    tops, bottoms = ratios
    factors = {bottom: denominator // bottom for bottom in set(bottoms)}
    if len(factors) != 1:
        return list(map(mul, tops, map(factors.__getitem__, bottoms)))
    (factor,) = factors.values()
    return tops if factor == 1 else [top * factor for top in tops]


def multiple_exceeds(numbers: Iterable[int], bits: int) -> bool:
    """Whether the least common multiple has more than this many bits."""
    distinct = list(set(numbers))
    if sum(map(int.bit_length, distinct)) <= bits:
        return False
    batches = (lcm(*distinct[start : start + 32]) for start in range(0, len(distinct), 32))
    return any(common.bit_length() > bits for common in accumulate(map(fmpz, batches), fmpz.lcm))
