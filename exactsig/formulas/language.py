"""The functions and conditions of the formula language, shared by the parser and the SymPy reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial, reduce

from flint import fmpq

from exactsig.errors import InputError
from exactsig.formulas.tree import (
    ZERO,
    E,
    Formula,
    call,
    constant,
    maximum,
    minimum,
    select,
    undefined,
    variable,
)
from exactsig.numbers import FUNCTIONS, PI

# For each comparison, whether it holds when left - right is negative, zero and positive.
COMPARISONS = {
    "<": (True, False, False),
    "<=": (True, True, False),
    "==": (False, True, False),
    "!=": (True, False, True),
    ">=": (False, True, True),
    ">": (False, False, True),
}


@dataclass(frozen=True)
class Condition:
    """A statement, kept as the way to choose between two formulas by it.

    A single comparison also keeps its operator and its two sides.
    """

    choose: Callable[[Formula, Formula], Formula]
    comparison: tuple[Formula, str, Formula] | None = None


@dataclass(frozen=True)
class Branch:
    result: Formula
    condition: Condition


Term = Formula | Condition | Branch


def compare(left: Formula, operator: str, right: Formula) -> Condition:
    def choose(then: Formula, otherwise: Formula) -> Formula:
        return select(left - right, *(then if holds else otherwise for holds in COMPARISONS[operator]))

    return Condition(choose, (left, operator, right))


def all_of(*parts: Condition) -> Condition:
    return Condition(
        lambda then, otherwise: reduce(lambda rest, p: p.choose(rest, otherwise), parts[::-1], then)
    )


def negation(part: Condition) -> Condition:
    return Condition(lambda then, otherwise: part.choose(otherwise, then))


def any_of(*parts: Condition) -> Condition:
    return negation(all_of(*map(negation, parts)))


def _piecewise(*branches: Branch) -> Formula:
    result = undefined("no condition of the Piecewise holds")
    for branch in reversed(branches):
        result = branch.condition.choose(branch.result, result)
    return result


def _in_halves(pick: Callable[[Formula, Formula], Formula], *args: Formula) -> Formula:
    """A balanced tree, since kinks are found one level at a time."""
    half = (len(args) + 1) // 2
    return pick(_in_halves(pick, *args[:half]), _in_halves(pick, *args[half:])) if args[1:] else args[0]


def _logarithm(argument: Formula, base: Formula = E) -> Formula:
    return call("log", argument) if base is E else call("log", argument) / call("log", base)


_HALF = constant(fmpq(1, 2))
_ANY = 10**9
# name: (builder, type of the arguments, least and greatest number of them)
_FUNCTIONS: dict[str, tuple[Callable[..., Term], type, int, int]] = {
    **{name: (partial(call, name), Formula, 1, 1) for name in [*FUNCTIONS, "sqrt", "floor"]},
    **dict.fromkeys(["log", "ln"], (_logarithm, Formula, 1, 2)),
    **dict.fromkeys(["abs", "Abs"], (abs, Formula, 1, 1)),
    **dict.fromkeys(["max", "Max"], (partial(_in_halves, maximum), Formula, 1, _ANY)),
    **dict.fromkeys(["min", "Min"], (partial(_in_halves, minimum), Formula, 1, _ANY)),
    "relu": (lambda g: maximum(g, ZERO), Formula, 1, 1),
    "sign": (lambda g: select(g, -1, 0, 1), Formula, 1, 1),
    "Heaviside": (lambda g, at_zero=_HALF: select(g, 0, at_zero, 1), Formula, 1, 2),
    "ceiling": (lambda g: -call("floor", -g), Formula, 1, 1),
    "cot": (lambda g: call("cos", g) / call("sin", g), Formula, 1, 1),
    "Rational": (lambda p, q: p / q, Formula, 2, 2),
    "Piecewise": (_piecewise, Branch, 1, _ANY),
    "Eq": (lambda left, right: compare(left, "==", right), Formula, 2, 2),
    "Ne": (lambda left, right: compare(left, "!=", right), Formula, 2, 2),
    "And": (all_of, Condition, 1, _ANY),
    "Or": (any_of, Condition, 1, _ANY),
    "Not": (negation, Condition, 1, 1),
}
_CONSTANTS: dict[str, Term] = {"pi": constant(PI), "E": E, "True": all_of(), "False": any_of()}
_DESCRIPTIONS = {Formula: "an expression", Condition: "a condition", Branch: "a pair (expression, condition)"}


def is_function(name: str) -> bool:
    return name in _FUNCTIONS


def mismatch(term: Term, kind: type, place: str) -> InputError:
    return InputError(f"{place} needs {_DESCRIPTIONS[kind]}, not {_DESCRIPTIONS[type(term)]}")


def apply_function(name: str, arguments: Sequence[Term]) -> Term:
    if name not in _FUNCTIONS:
        raise InputError(f"unknown function {name!r:.40}{_suggestion(name, list(_FUNCTIONS))}")
    builder, kind, least, greatest = _FUNCTIONS[name]
    if not least <= len(arguments) <= greatest:
        wanted = (
            f"at least {least}" if greatest == _ANY else " or ".join(map(str, range(least, greatest + 1)))
        )
        raise InputError(f"{name} takes {wanted} argument{'s' * (wanted[-1] != '1')}, not {len(arguments)}")
    for argument in arguments:
        if not isinstance(argument, kind):
            raise mismatch(argument, kind, name)
    return builder(*arguments)


def look_up(name: str, variables: Sequence[str]) -> Term:
    if name in variables:
        return variable(name)
    if name == "x1" and "x" in variables and "x2" not in variables:
        return variable("x")
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if name in _FUNCTIONS:
        raise InputError(f"{name} needs its argument in parentheses")
    if name.lower() in ("oo", "inf", "infinity", "nan"):
        raise InputError(f"expected a finite number, not {name}")
    allowed = f"the variables here are {', '.join(variables):.60}" if variables else "a number is needed here"
    raise InputError(
        f"unknown name {name!r:.40}{_suggestion(name, [*variables, *_CONSTANTS]) or '; ' + allowed}"
    )


def _suggestion(name: str, known: list[str]) -> str:
    spellings = {spelling.lower(): spelling for spelling in reversed(known)}
    close = get_close_matches(name[:40].lower(), spellings, n=1, cutoff=0.7)
    return f"; did you mean {spellings[close[0]]}?" if close else ""
