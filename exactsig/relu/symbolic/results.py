"""A function of the symbol, as formulas on ranges, and how the cells' summands add up to one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from exactsig.errors import InputError
from exactsig.formulas import (
    ONE,
    Formula,
    NumberLike,
    add,
    evaluate,
    from_polynomial,
    multiply,
    number,
    substitute,
    variable,
)
from exactsig.numbers import Value
from exactsig.relu.columns import Scalar
from exactsig.relu.network import as_value
from exactsig.relu.symbolic.cells import Summands
from exactsig.relu.symbolic.ratios import NOUGHT, Ratio, univariate
from exactsig.relu.symbolic.spans import End, Span, is_between

Total: TypeAlias = dict[Formula, Ratio]
"""Summands with like radicals collected."""


@dataclass(frozen=True, eq=False)
class SymbolicPiece:
    """The risk is `formula` for `symbol` between `lower` and `upper`. An end that is None is infinite."""

    symbol: str
    formula: Formula
    lower: Value | None
    upper: Value | None
    includes_lower: bool = False
    includes_upper: bool = False

    def __contains__(self, point: NumberLike) -> bool:
        value = number(point)
        ends = (self.lower, self.includes_lower), (self.upper, self.includes_upper)
        return is_between(self.lower, value, self.upper) or any(
            closed and end == value for end, closed in ends
        )

    @property
    def range(self) -> str:
        """As an inequality."""
        if self.includes_lower and self.lower is self.upper:
            return f"{self.symbol} == {self.lower}"
        below = "" if self.lower is None else f"{self.lower} {'<=' if self.includes_lower else '<'} "
        above = "" if self.upper is None else f" {'<=' if self.includes_upper else '<'} {self.upper}"
        return f"{below}{self.symbol}{above}" if below or above else f"all {self.symbol}"

    def to_sympy(self) -> tuple[Any, Any]:
        """The expression and its condition."""
        import sympy

        symbol = sympy.Symbol(self.symbol)
        ends = (self.lower, ">", self.includes_lower), (self.upper, "<", self.includes_upper)
        tests = [
            sympy.Rel(symbol, end.to_sympy(), op + "=" * closed)
            for end, op, closed in ends
            if end is not None
        ]
        return self.formula.to_sympy(), sympy.And(*tests)

    def __repr__(self) -> str:
        return f"{self.formula} for {self.range}"


@dataclass(frozen=True, eq=False)
class SymbolicRisk:
    """`pieces` in ascending order. They leave out the values for which the problem has no meaning."""

    symbol: str
    pieces: tuple[SymbolicPiece, ...]

    def piece_at(self, point: NumberLike) -> SymbolicPiece:
        value = number(point)
        for piece in self.pieces:
            if value in piece:
                return piece
        raise InputError(f"{self.symbol} = {value} lies in none of the ranges")

    def __call__(self, point: NumberLike) -> Value:
        return evaluate(self.piece_at(point).formula, {self.symbol: number(point)})

    def to_sympy(self) -> Any:
        import sympy

        return sympy.Piecewise(*(piece.to_sympy() for piece in self.pieces))

    def _repr_latex_(self) -> str:
        import sympy

        return f"${sympy.latex(self.to_sympy())}$"

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.pieces))


def totals(whole: Span, shares: Iterable[tuple[Span, Summands]]) -> Iterator[tuple[End, End, Total | None]]:
    """The sum between each two neighbouring ends of spans, or None where the problem is undefined."""
    events: list[tuple[End, int, Summands | None]] = []
    for span, summands in [*shares, *((span, None) for span, _ in whole.record.undefined)]:
        events += [(span.low, 1, summands), (span.high, -1, summands)]
    # A doubtful point is an end even if no summand changes there.
    events += [(root, 0, []) for roots in whole.record.doubtful.values() for root in roots]
    first = [event for event in events if event[0] is whole.low and event[1] == 1]
    inner = [
        event for event in events if event[0] is not None and is_between(whole.low, event[0], whole.high)
    ]
    groups = [
        (point, list(group)) for point, group in groupby(sorted(inner, key=itemgetter(0)), itemgetter(0))
    ]
    total: Total = {}
    faults = 0
    for (low, group), (high, _) in pairwise([(whole.low, first), *groups, (whole.high, [])]):
        faults += sum(step for _, step, summands in group if summands is None)
        changes = (
            (radical, ratio if step > 0 else -ratio) for _, step, own in group for radical, ratio in own or ()
        )
        total = collected([*total.items(), *changes])
        yield low, high, None if faults else total


def collected(summands: Summands) -> Total:
    total: Total = {}
    for radical, ratio in reversed(summands):
        total[radical] = total.get(radical, NOUGHT) + ratio
    return {radical: ratio for radical, ratio in total.items() if ratio != NOUGHT}


def as_formula(total: Total, symbol: str) -> Formula:
    terms = []
    for radical, ratio in total.items():
        whole, rest = divmod(ratio.top, ratio.bottom)
        factored = _polynomial(whole, symbol)
        if not rest.is_zero():
            factored += _factored(rest, symbol) / _factored(ratio.bottom, symbol)
        terms.append(substitute(radical, {"t": variable(symbol)}) * factored)
    return add(terms)


def _polynomial(polynomial: fmpq_mpoly, symbol: str) -> Formula:
    return from_polynomial(univariate(polynomial), symbol)


def _factored(polynomial: fmpq_mpoly, symbol: str) -> Formula:
    constant, powers = polynomial.factor_squarefree()
    return multiply(
        [ONE * constant, *(_polynomial(factor, symbol) ** int(power) for factor, power in powers)]
    )


def assembled(
    symbol: str,
    whole: Span,
    sums: Iterable[tuple[End, End, Total | None]],
    at: Callable[[fmpq], Value | None],
) -> SymbolicRisk:
    """Settle the ends, and join equal neighbours. `at` solves the problem for one value of the symbol.

    Off the doubtful points the integrand is bounded and converges almost everywhere, so the risk is continuous.
    """
    doubtful = [root for roots in whole.record.doubtful.values() for root in roots]
    pieces: list[SymbolicPiece] = []
    before: Total | None = None
    for low, high, total in [*sums, (whole.high, None, None)]:
        end, upper = (None if point is None else as_value(point) for point in (low, high))
        new = None if total is None else SymbolicPiece(symbol, as_formula(total, symbol), end, upper)
        old = None if before is None else pieces.pop()
        value, (closes_old, closes_new) = _settled(low, old, new, doubtful, at)
        if old and new and closes_old and total == before:
            pieces.append(replace(old, upper=upper))
        else:
            pieces += [replace(old, includes_upper=closes_old)] if old else []
            if value is not None and not (closes_old or closes_new):
                pieces.append(SymbolicPiece(symbol, ONE * value, end, end, True, True))
            pieces += [replace(new, includes_lower=closes_new)] if new else []
        before = total
    if not pieces:
        raise InputError(f"{whole.record.undefined[0][1]}, whatever {symbol} is")
    return SymbolicRisk(symbol, tuple(pieces))


def _settled(
    point: End,
    old: SymbolicPiece | None,
    new: SymbolicPiece | None,
    doubtful: list[Scalar],
    at: Callable[[fmpq], Value | None],
) -> tuple[Value | None, list[bool]]:
    """The risk at a point if it had to be computed, and whether each neighbour's formula holds there."""
    if point is None:
        return None, [False, False]
    limits = [piece and _value_at(piece, point) for piece in (old, new)]
    if any(limit is not None for limit in limits) and not any(point == root for root in doubtful):
        return None, [limit is not None for limit in limits]
    value = at(point) if isinstance(point, fmpq) else None
    return value, [value is not None and limit is not None and value.compare(limit) == 0 for limit in limits]


def _value_at(piece: SymbolicPiece, point: Scalar) -> Value | None:
    try:
        return evaluate(piece.formula, {piece.symbol: as_value(point)})
    except InputError:
        return None
