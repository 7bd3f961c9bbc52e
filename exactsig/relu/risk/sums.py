"""Long sums of fractions: exact while the result stays small, and in balls from then on.

A vector of rationals is held as an `fmpq_poly`, whose coefficients share one denominator and so one gcd.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import Grade, Value, exact_sum, precision, working_bits
from exactsig.parallel import spread

# A result stays exact up to 12,000 digits. A partial sum may hold denominators that cancel later.
EXACT_BITS = 40_000
PARTIAL_BITS = 6 * EXACT_BITS
# Forming the terms costs far more than adding them, so one pass in balls serves a hundred digits.
_SPARE_BITS = 192

Total: TypeAlias = Any
"""An `fmpq` or an `arb`; for a vector, an `fmpq_poly` or an `arb_poly`."""

_TO_BALLS: dict[type, Callable[[Total], Total]] = {fmpq: arb, fmpq_poly: arb_poly}


def is_exact(total: Total) -> bool:
    return type(total) in _TO_BALLS


def to_balls(total: Total) -> Total:
    return _TO_BALLS[type(total)](total) if is_exact(total) else total


def _bits(total: Total) -> int:
    bits: int = total.denom().bit_length()
    return bits


@dataclass(frozen=True)
class Adder:
    """Adds exactly until a denominator passes `limit` bits. None never gives up, and 0 does at once."""

    limit: int | None

    def __call__(self, terms: Sequence[Total]) -> Total:
        if not terms:
            return fmpq()
        total, done = terms[0], 1
        exact = _TO_BALLS.keys() >= set(map(type, terms))
        # Doubling blocks are the left spine of a balanced tree, so watching the size costs nothing.
        while exact and done < len(terms) and (self.limit is None or _bits(total) <= self.limit):
            total, done = total + exact_sum(terms[done : 2 * done]), 2 * done
        return sum(map(to_balls, terms[done:]), to_balls(total)) if done < len(terms) else total

    def quotients(self, numerators: list[list[int]], denominators: list[int]) -> list[Total]:
        """A total for each denominator, from one list of numerators for each of its entries."""
        if len(numerators) == 1:
            if self.limit == 0:
                return list(map(arb.__truediv__, map(arb, numerators[0]), denominators))
            return list(map(fmpq, numerators[0], denominators))
        vectors = map(list, zip(*numerators, strict=True))
        if self.limit == 0:
            return [
                arb_poly(top) * (1 / arb(bottom)) for top, bottom in zip(vectors, denominators, strict=True)
            ]
        return list(map(fmpq_poly, vectors, denominators))


Job: TypeAlias = Callable[[Adder], Mapping[int, Total]]
"""A chunk of work, which gives its share of some numbered totals."""


def summed(jobs: Sequence[Job], keys: Sequence[int], width: int, bits: int | None) -> list[Value]:
    """The entries of these totals, one after another. They are exact up to `bits`, or always if that is None."""

    def entries(adder: Adder) -> list[Total]:
        totals = _totals(jobs, adder, bits or 0)
        found = [totals.get(key, fmpq()) for key in keys]
        return [total if isinstance(total, fmpq | arb) else total[i] for total in found for i in range(width)]

    balls = Enclosures(lambda: list(map(arb, entries(Adder(0)))), _SPARE_BITS)
    with precision(3 * _SPARE_BITS):
        first = entries(Adder(None if bits is None else PARTIAL_BITS))
        if not all(map(is_exact, first)):
            balls.keep(list(map(arb, first)))
    values = balls.values(len(first))
    return [Value(entry) if is_exact(entry) else value for entry, value in zip(first, values, strict=True)]


class Enclosures:
    """Balls that are computed all together: with `spare` guard bits, and as many more to serve later requests."""

    def __init__(self, compute: Callable[[], Sequence[arb]], spare: int) -> None:
        self._compute, self._spare = compute, spare
        self._bits, self._balls = 0, list[arb]()

    def keep(self, balls: Sequence[arb]) -> None:
        self._bits, self._balls = working_bits(), list(balls)

    def _enclose(self, indices: list[int]) -> list[arb]:
        if working_bits() + self._spare > self._bits:
            with precision(working_bits() + 2 * self._spare):
                self.keep(self._compute())
        return [self._balls[index] for index in indices]

    def values(self, count: int, grade: Grade = Grade.CERTIFIED, reach: int | None = None) -> list[Value]:
        return Value.vector(self._enclose, range(count), grade, reach)


def _run(jobs: Sequence[Job], adder: Adder, index: int) -> Mapping[int, Total]:
    return jobs[index](adder)


def _totals(jobs: Sequence[Job], adder: Adder, bits: int) -> dict[int, Total]:
    """Jobs run in doubling waves for as long as the outcome may still turn from exact to balls."""
    totals: dict[int, Total] = {}
    done = 0
    while done < len(jobs):
        end = min(max(2 * done, 1), len(jobs)) if adder.limit else len(jobs)
        shares = defaultdict(list)
        for result in spread(partial(_run, jobs, adder), range(done, end), "summing the risk"):
            for key, share in result.items():
                shares[key].append(share)
        for key, parts in shares.items():
            totals[key] = adder([totals[key], adder(parts)]) if key in totals else adder(parts)
        if adder.limit and not all(is_exact(totals[key]) and _bits(totals[key]) <= bits for key in shares):
            adder = Adder(0)
        done = end
    return totals
