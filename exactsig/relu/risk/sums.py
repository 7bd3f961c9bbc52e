"""Long sums of fractions: exact while the result stays small, and in balls from then on.

A vector of rationals is held as an `fmpq_poly`, whose coefficients share one denominator and so one gcd.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import Value, precision, working_bits
from exactsig.parallel import spread

# A result stays exact up to about 18,000 digits. A partial sum may hold denominators that cancel later.
EXACT_BITS = 60_000
_PARTIAL_BITS = 4 * EXACT_BITS
# Forming the terms costs far more than adding them, so the first pass serves a hundred digits.
_SPARE_BITS = 384

Total: TypeAlias = Any
"""An `fmpq_poly` or an `arb_poly`; or, where only one number is summed, an `fmpq` or an `arb`."""


def _is_exact(total: Total) -> bool:
    return isinstance(total, fmpq | fmpq_poly)


def _bits(total: Total) -> int:
    bits: int = total.denom().bit_length()
    return bits


def to_balls(total: Total) -> Total:
    return arb(total) if isinstance(total, fmpq) else arb_poly(total) if _is_exact(total) else total


def _balanced(level: Sequence[Total]) -> Total:
    while len(level) > 1:
        level = [*map(type(level[0]).__add__, level[::2], level[1::2]), *level[len(level) & -2 :]]
    return level[0]


@dataclass(frozen=True)
class Adder:
    """Adds exactly until a denominator passes `limit` bits. None never gives up, and 0 does at once."""

    limit: int | None

    def __call__(self, terms: Sequence[Total]) -> Total:
        if not terms:
            return fmpq_poly()
        total, done = terms[0], 1
        exact = all(map(_is_exact, terms))
        # Doubling blocks are the left spine of a balanced tree, so watching the size costs nothing.
        while exact and done < len(terms) and (self.limit is None or _bits(total) <= self.limit):
            total, done = total + _balanced(terms[done : 2 * done]), 2 * done
        return sum(map(to_balls, terms[done:]), to_balls(total)) if done < len(terms) else total

    def quotients(self, numerators: Iterable[list[Any]], denominators: Iterable[int]) -> list[Total]:
        if self.limit == 0:
            return [
                arb_poly(top) * (1 / arb(bottom))
                for top, bottom in zip(numerators, denominators, strict=True)
            ]
        return list(map(fmpq_poly, numerators, denominators))


Job: TypeAlias = Callable[[Adder], Mapping[int, Total]]
"""A chunk of work, which gives its share of some numbered totals."""


def summed(
    jobs: Sequence[Job], finish: Callable[[Mapping[int, Total]], Sequence[fmpq | arb]], exact: bool
) -> list[Value]:
    """The numbers that `finish` makes of the jobs' totals. They are exact if they are small, or on demand."""
    with precision(_SPARE_BITS + 128):
        first = finish(_totals(jobs, Adder(None if exact else _PARTIAL_BITS)))

    @cache
    def again(bits: int) -> Sequence[fmpq | arb]:
        with precision(bits):
            return finish(_totals(jobs, Adder(0)))

    def enclose(keys: list[int]) -> list[arb]:
        bits = working_bits()
        numbers = first if bits <= _SPARE_BITS else again(bits + _SPARE_BITS)
        return [arb(numbers[key]) for key in keys]

    balls = Value.vector(enclose, range(len(first)))
    return [
        Value(entry) if isinstance(entry, fmpq) else ball for entry, ball in zip(first, balls, strict=True)
    ]


def _totals(jobs: Sequence[Job], adder: Adder) -> dict[int, Total]:
    """Jobs run in doubling waves for as long as the outcome may still turn from exact to balls."""
    totals: dict[int, Total] = defaultdict(fmpq_poly)
    done = 0
    while done < len(jobs):
        end = min(2 * done + 1, len(jobs)) if adder.limit else len(jobs)
        shares = defaultdict(list)
        for result in spread(lambda i, adder=adder: jobs[i](adder), range(done, end), "summing the risk"):  # type: ignore[misc]
            for key, share in result.items():
                shares[key].append(share)
        for key, parts in shares.items():
            totals[key] = adder([totals[key], adder(parts)]) if key in totals else adder(parts)
        if adder.limit and not all(
            _is_exact(totals[key]) and _bits(totals[key]) <= EXACT_BITS for key in shares
        ):
            adder = Adder(0)
        done = end
    return totals
