"""A table's entries as text: each value's grade, digits and bounds."""

import itertools
from collections.abc import Callable
from typing import TypeVar

from exactsig.numbers import Value, bits_for, precision
from exactsig.reference.evaluation import finish, over_points
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem
from exactsig.reference.tables.columns import Column
from exactsig.reference.tables.decimals import decimal_texts

T = TypeVar("T")
Spelling = Callable[[dict[str, str]], str]

_GUARD_BITS = 16
# Python's integers become decimals in quadratic time.
_MOST_BULK_DIGITS = 1000
_BLANK = {"grade": "certified", "decimal": "%s", "lower": "%s", "upper": "%s"}


def json_entry(value: Value, digits: int, dtype: str | None) -> dict[str, str]:
    members = value.to_json(digits)
    if dtype:
        members["rounded"] = repr(float(value.to_float(dtype)))
    return members


def as_json(entry: dict[str, str]) -> str:
    # Digits and closed forms hold nothing that JSON escapes.
    return '{"' + '", "'.join(map('": "'.join, entry.items())) + '"}'


def spelt(problem: Problem, column: Column, spell: Spelling) -> list[str]:
    """`spell` of each of a column's entries."""
    if isinstance(column.entries, Pointwise):
        return list(itertools.chain(*spelt_batches(problem, column.entries, spell, list)))
    return _spelt_values(column.entries, problem.digits, problem.exact, problem.dtype, spell)


def spelt_batches(
    problem: Problem, result: Pointwise, spell: Spelling, join: Callable[[list[str]], T]
) -> list[T]:
    """`join` of the spelt entries on each batch of points."""
    digits, exact, dtype = problem.digits, problem.exact, problem.dtype
    function, blank = result.function, spell(_BLANK)
    enclosures = None if dtype or digits > _MOST_BULK_DIGITS else result.enclosures

    def one_by_one(batch: Points) -> list[str]:
        return _spelt_values(list(function(batch.values())), digits, exact, dtype, spell)

    def compute(batch: Points) -> T:
        if enclosures is None:
            return join(one_by_one(batch))
        with precision(bits_for(digits) + _GUARD_BITS):
            found = decimal_texts(enclosures(batch.balls()), digits)
        rest = iter(one_by_one(batch.picked([i for i, texts in enumerate(found) if texts is None])))
        return join([blank % texts if texts else next(rest) for texts in found])

    return over_points(compute, result.points)


def _spelt_values(
    values: list[Value], digits: int, exact: bool, dtype: str | None, spell: Spelling
) -> list[str]:
    return [spell(json_entry(value, digits, dtype)) for value in finish(values, digits, exact)]
