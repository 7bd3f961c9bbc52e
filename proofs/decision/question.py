"""A user's statement, hypotheses and ranges, as one question: does a formula keep to certain signs?"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any

from exactsig.errors import InputError, Undecided
from exactsig.formulas import ONE, ZERO, Formula, formula, number, relation, select
from exactsig.numbers import Value
from proofs.decision.boxes import Box, Interval, Point

Signs = frozenset[int]
NEGATIVE, NULL, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
ANY = NEGATIVE | NULL | POSITIVE

# `relation` gives f OP 0; these are the signs that OP allows -f.
_ALLOWED = {"<": POSITIVE, "<=": POSITIVE | NULL, "==": NULL, "!=": POSITIVE | NEGATIVE}
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!\s*\()")
_NOT_VARIABLES = {"pi", "E", "True", "False", "and", "or", "not", "oo", "inf"}
_INFINITY = re.compile(r"\s*([+-]?)\s*(oo|inf|infinity)\s*", re.IGNORECASE)
_ASSUMPTIONS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}


@dataclass(frozen=True)
class Question:
    """Is `margin` defined on the whole closed box, with its sign always in `allowed`?"""

    margin: Formula
    allowed: Signs
    box: Box


@dataclass(frozen=True)
class Holds:
    method: str


@dataclass(frozen=True)
class Fails:
    method: str
    point: Point


@dataclass(frozen=True)
class Undefined:
    """The statement has no truth value at this point, and no point was found at which it is false."""

    point: Point


Finding = Holds | Fails | Undefined


def read_question(statement: Any, hypothesis: Formula, box: Box) -> Question:
    """The statement, counted as true wherever `hypothesis` is 0."""
    margin, allowed = _margin(statement, list(box))
    harmless = ONE if 1 in allowed else ZERO
    return Question(select(hypothesis, harmless, harmless, margin), allowed, box)


def read_hypotheses(given: Iterable[Any], names: Sequence[str]) -> Formula:
    """1 where all hold and 0 elsewhere. Each need only be defined where those before it hold."""
    return _conjunction([_indicator(hypothesis, names) for hypothesis in given])


def read_box(ranges: Mapping[str, Any]) -> Box:
    return {name: _interval(name, ends) for name, ends in ranges.items()}


def names_in(statements: Iterable[Any]) -> list[str]:
    texts = [statement for statement in statements if isinstance(statement, str)]
    names = {name for text in texts for name in _NAME.findall(text)} - _NOT_VARIABLES
    return sorted(names | {symbol.name for symbol in symbols_in(statements)})


def require_ranges(statements: Iterable[Any], ranges: Mapping[str, Any]) -> None:
    if missing := [name for name in names_in(statements) if name not in ranges]:
        raise InputError(
            f"{missing[0]!r} is not a known constant and has no range, such as {missing[0]}=(0, 1)"
        )


def symbols_in(statements: Iterable[Any]) -> list[Any]:
    """The SymPy symbols of the statements."""
    symbols = {symbol for statement in statements for symbol in getattr(statement, "free_symbols", ())}
    if len({symbol.name for symbol in symbols}) < len(symbols):
        raise InputError("two different SymPy symbols have the same name")
    return sorted(symbols, key=str)


def assumed_signs(symbols: Iterable[Any]) -> list[str]:
    """What SymPy's assumptions say of each symbol's sign, as hypotheses."""
    found = []
    for symbol in symbols:
        known = [sign for fact, sign in _ASSUMPTIONS.items() if symbol.assumptions0.get(fact)]
        found += [f"{symbol.name} {sign} 0" for sign in known[:1]]
    return found


def _margin(statement: Any, names: Sequence[str]) -> tuple[Formula, Signs]:
    if isinstance(statement, bool):
        raise InputError(f"the statement is Python's {statement}; write it as text, or use sympy.Eq")
    if not isinstance(statement, str) and not hasattr(statement, "free_symbols"):
        raise InputError(f"a statement is text or a SymPy relation, not {type(statement).__name__}")
    connective = type(statement).__name__
    if connective in ("Implies", "Equivalent", "Xor", "ITE"):
        return _margin(statement.to_nnf(simplify=False), names)
    if connective in ("And", "Or", "Not"):
        parts = [_indicator(part, names) for part in statement.args]
        if connective == "Or":
            return reduce(lambda rest, part: select(part, rest, rest, ONE), parts[::-1]), POSITIVE
        return _conjunction(parts) if connective == "And" else 1 - parts[0], POSITIVE
    try:
        difference, operator = relation(statement, names)
    except InputError:
        # The formula language joins comparisons only inside a Piecewise, which the text must not close.
        depths = accumulate((sign == "(") - (sign == ")") for sign in str(statement))
        if connective in ("str", "BooleanTrue", "BooleanFalse") and min(depths, default=0) >= 0:
            with suppress(InputError):
                return formula(f"Piecewise((1, ({statement})), (0, True))", names), POSITIVE
        raise
    return -difference, _ALLOWED[operator]


def _indicator(statement: Any, names: Sequence[str]) -> Formula:
    margin, allowed = _margin(statement, names)
    return select(margin, *(int(sign in allowed) for sign in (-1, 0, 1)))


def _conjunction(parts: Sequence[Formula]) -> Formula:
    return reduce(lambda rest, part: select(part, ZERO, ZERO, rest), parts[::-1]) if parts else ONE


def _interval(name: str, ends: Any) -> Interval:
    if isinstance(ends, str) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise InputError(f"the range of {name} must be a pair (lower, upper), not {ends!r}")
    lower, upper = (_end(name, end, side) for end, side in zip(ends, (-1, 1), strict=True))
    if lower is None or upper is None:
        return Interval(lower, upper)
    order = lower.compare(upper)
    if order is None:
        raise Undecided(f"can't tell whether the range of {name} is empty")
    if order > 0:
        raise InputError(f"the range of {name} is empty: {lower} is above {upper}")
    return Interval(lower, upper if order else lower)


def _end(name: str, end: Any, side: int) -> Value | None:
    infinity = _INFINITY.fullmatch(str(end)) if not isinstance(end, int | Value) else None
    if infinity and (infinity[1] == "-") != (side < 0):
        raise InputError(f"the range of {name} is empty: {end} is at the wrong end")
    try:
        return None if infinity else number(end)
    except InputError as error:
        raise type(error)(f"the range of {name}: {error}") from error
