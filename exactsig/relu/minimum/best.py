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
from exactsig.relu.minimum.algebraic import Least
from exactsig.relu.minimum.budget import time_budget
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.jumps import amid
from exactsig.relu.minimum.polylines import Polyline, rounded, target_polyline
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.search import ALGEBRA_TERMS, Search
from exactsig.relu.minimum.solutions import Solution, polyline_of
from exactsig.relu.minimum.witnesses import witness
from exactsig.relu.network import Network, Response

MAX_NEURONS = 100
DEFAULT_SECONDS = 900
_LEAST_PLACES = 17
_QUICK_TERMS = 5000
"""The work spent on a closed form that was not asked for."""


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
    exact: bool = False,
) -> Minimum:
    """The certified global minimum of the squared risk. `digits` is for the weights, `seconds` a time budget.

    With `exact`, more work is spent on a closed form.

    >>> minimum("x**2", (0, 1), neurons=2).value.to_fraction()
    Fraction(1, 14580)
    """
    neurons, places = checked_neurons(neurons), Places.of(digits)
    return solve(Regression(target, measure(domain, density)), neurons, places, seconds, exact)[0]


class Places(NamedTuple):
    """The digits to which weights are rounded, a precision that gives them, and how narrow a ramp is."""

    digits: int
    bits: int
    ramp_digits: int

    @classmethod
    def of(cls, digits: int, lost_bits: int = 0) -> Places:
        """Rounding adds its square to the risk and a ramp its width, and cancellation magnifies both."""
        bits_for(digits)  # Refuses bad digits.
        places = max(digits, _LEAST_PLACES) + math.ceil(max(lost_bits - 56, 0) * math.log10(2) / 2)
        return cls(places, bits_for(places) + 16, places + math.ceil(lost_bits * math.log10(2)) + 2)


def solve(
    problem: Regression, neurons: int, places: Places, seconds: NumberLike, exact: bool = False
) -> tuple[Minimum, list[Solution]]:
    """The minimum, and if the search was needed and finished, the solutions that may have it."""
    if (budget := number(seconds)) < 0:
        raise InputError("the time budget can't be negative")
    own = target_polyline(problem)
    if own is not None and own.neurons <= neurons:
        with precision(places.bits):
            return Minimum(Value(0), *_responses(problem, own, neurons, places), own.is_continuous), []

    search = Search(problem, neurons)
    with time_budget(budget.to_float("float64")):
        search.run()
        places = Places.of(places.digits, search.lost_bits)
        if search.degenerate is not None:
            return _degenerate(search, search.degenerate, places), []
    if search.unfinished is not None or not search.roots:
        with precision(max(places.bits, search.bits)):
            responses = _responses(problem, polyline_of(search.best.map(Chain.centre)), neurons, places)
        value = _between(*search.bounds(), problem.grade)
        return Minimum(value, *responses, None, search.unfinished), []

    solutions = _contenders(search)
    value = _least([solution.risk for solution in solutions])
    if value.grade is Grade.EXACT:
        solutions = [solution for solution in solutions if solution.risk == value]
    networks = [solution for solution in solutions if solution.root.is_network]
    is_known = value.grade is Grade.EXACT or len(networks) in (0, len(solutions))
    with precision(places.bits):
        best = min(networks or solutions, key=lambda solution: solution.risk.ball().mid())
        responses = _responses(problem, best.polyline(), neurons, places)
    if value.grade is not Grade.EXACT and (
        least := search.closed_form(ALGEBRA_TERMS if exact else _QUICK_TERMS)
    ):
        value = least.risk
    return Minimum(value, *responses, bool(networks) if is_known else None), solutions


def _degenerate(search: Search, least: Least, places: Places) -> Minimum:
    """The value is known, and a response is sought that has it, or comes as close as rounding allows."""
    problem, unfinished = search.problem, None
    with precision(max(2 * places.bits + search.lost_bits, search.bits)):
        starts = [
            search.best.map(Chain.centre),
            *filter(None, (amid(problem, cells) for cells in least.guesses)),
        ]
        found = witness(starts, least.risk, places.bits)
        if found is None:
            found, unfinished = starts[0], "descent did not reach the degenerate minimizer"
        polyline = found.polyline() if isinstance(found, Solution) else polyline_of(found)
        responses = _responses(problem, polyline, search.neurons, places)
    return Minimum(least.risk, *responses, isinstance(found, Solution) or least.attained, unfinished)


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
    ramp = rounded(problem.end - problem.start, 1) / 10**places.ramp_digits
    network = polyline.network(neurons, places.digits, ramp)
    return network, network if polyline.is_continuous else polyline.response(places.digits)
