"""`minimum`: the least squared risk over all networks with one input and d neurons."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from flint import arb

from exactsig.errors import InputError, LimitError
from exactsig.formulas import FormulaLike, NumberLike, number
from exactsig.geometry import DomainLike, measure
from exactsig.numbers import Grade, Value, bits_for, precision
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.polylines import Polyline, target_polyline
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.search import Search
from exactsig.relu.minimum.solutions import Solution, polyline_of
from exactsig.relu.network import Network, Response

MAX_NEURONS = 100
DEFAULT_SECONDS = 900
_LEAST_PLACES = 17


@dataclass(frozen=True)
class Minimum:
    """err_d of [DJK] (8), and a response that has it."""

    value: Value
    """The infimum of the risk over all networks with that many neurons."""
    network: Network
    """A minimizer, rounded to rational weights. Where `response` jumps, it has a steep ramp."""
    response: Response
    """The minimizer among generalized responses, which is `network` unless it jumps."""
    attained: bool | None
    """Whether some network has the risk `value`. False means that only a jump does, and None is not known."""
    unfinished: str | None = None
    """Why the search stopped early, if it did. Then `value` is the enclosure reached and `network` the best seen."""


def minimum(
    target: FormulaLike | Response,
    domain: DomainLike,
    neurons: int,
    density: FormulaLike = 1,
    *,
    digits: int = 30,
    seconds: NumberLike = DEFAULT_SECONDS,
) -> Minimum:
    """The certified global minimum of the squared risk. `digits` is for the weights, `seconds` a time budget.

    >>> minimum("x**2", (0, 1), neurons=2).value.to_fraction()
    Fraction(1, 14580)
    """
    neurons, places = checked_neurons(neurons), Places.of(digits)
    return solve(Regression(target, measure(domain, density)), neurons, places, seconds)[0]


class Places(NamedTuple):
    """The digits to which weights are rounded, and a precision that gives them."""

    digits: int
    bits: int

    @classmethod
    def of(cls, digits: int, lost_bits: int = 0) -> Places:
        """Rounding adds its square to the risk, and cancellation magnifies that."""
        bits_for(digits)  # Refuses bad digits.
        places = max(digits, _LEAST_PLACES) + math.ceil(max(lost_bits - 56, 0) * math.log10(2) / 2)
        return cls(places, bits_for(places) + 16)


def solve(
    problem: Regression, neurons: int, places: Places, seconds: NumberLike
) -> tuple[Minimum, list[Solution]]:
    """The minimum, and if the search was needed and finished, the solutions that may have it."""
    if (budget := number(seconds)) < 0:
        raise InputError("the time budget can't be negative")
    own = target_polyline(problem)
    if own is not None and own.neurons <= neurons:
        with precision(places.bits):
            return Minimum(Value(0), *_responses(problem, own, neurons, places), own.is_continuous), []

    search = Search(problem, neurons)
    search.run(budget.to_float("float64"))
    places = Places.of(places.digits, search.lost_bits)
    if search.unfinished is not None or not search.roots:
        with precision(max(places.bits, search.bits)):
            responses = _responses(problem, polyline_of(search.best.map(Chain.centre)), neurons, places)
        value = _between(*search.bounds(), problem.grade)
        return Minimum(value, *responses, None, search.unfinished), []

    solutions = _contenders(search)
    kinds = {solution.root.is_network for solution in solutions}
    with precision(places.bits):
        best = min(solutions, key=lambda solution: solution.risk.ball().mid())
        responses = _responses(problem, best.polyline(), neurons, places)
    value = _least([solution.risk for solution in solutions])
    return Minimum(value, *responses, kinds.pop() if len(kinds) == 1 else None), solutions


def checked_neurons(neurons: Any) -> int:
    if isinstance(neurons, bool) or not hasattr(neurons, "__index__") or neurons < 0:
        raise InputError(f"neurons must be a whole number, 0 or more, not {neurons!r}")
    if neurons > MAX_NEURONS:
        raise LimitError(f"neurons is limited to {MAX_NEURONS}")
    return operator.index(neurons)


def _contenders(search: Search) -> list[Solution]:
    """The critical responses that can't be told from the best, such as mirror images."""
    with precision(search.bits):
        risks = [root.map(lambda chain: chain.at(chain.knots)).free_error() for root in search.roots]
        least = reduce(arb.min, risks)
        roots = [root for root, risk in zip(search.roots, risks, strict=True) if not risk > least]
    return [Solution(root, search.lost_bits + 16) for root in roots]


def _least(values: list[Value]) -> Value:
    if len(values) == 1 or all(value.grade is Grade.EXACT for value in values):
        return min(values)
    grade = Grade.weakest(value.grade for value in values)
    return Value.computed(lambda: reduce(arb.min, [value.ball() for value in values]), grade, reach=256)


def _between(lower: arb, upper: arb, grade: Grade) -> Value:
    return Value.computed(lambda: lower.union(upper).nonnegative_part(), grade, reach=0)


def _responses(
    problem: Regression, polyline: Polyline, neurons: int, places: Places
) -> tuple[Network, Response]:
    network = polyline.network(neurons, places.digits, problem.end - problem.start)
    return network, network if polyline.is_continuous else polyline.response(places.digits)
