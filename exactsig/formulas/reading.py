"""Whatever users give for a formula or a number, as a `Formula` or a `Value`."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from exactsig.errors import InputError
from exactsig.formulas.evaluation import evaluate
from exactsig.formulas.language import Condition, Term
from exactsig.formulas.parser import expect, parse
from exactsig.formulas.tree import Formula, constant, opaque, variable
from exactsig.numbers import Value, is_number

# Text, a Python, NumPy, FLINT, mpmath or SymPy number, or a Value.
NumberLike: TypeAlias = Any
# Any of those, a SymPy expression, a Formula, something with `to_formula()`, or a callable on mpmath numbers.
FormulaLike: TypeAlias = Any


def _read(source: FormulaLike, variables: Sequence[str]) -> Term:
    if isinstance(source, str):
        return parse(source, variables)
    if "sympy" in sys.modules and isinstance(source, sys.modules["sympy"].Basic):
        from exactsig.formulas.symbolic import from_sympy

        return from_sympy(source, variables)
    if hasattr(source, "to_formula"):
        return source.to_formula()  # type: ignore[no-any-return]
    if callable(source) and variables and not is_number(source):
        return opaque(source, [variable(name) for name in variables])
    return constant(source)


def _checked(found: Formula, variables: Sequence[str]) -> Formula:
    if found.op == "undefined":
        raise InputError(found.payload)
    if strays := found.variables.difference(variables):
        raise InputError(f"the formula depends on {', '.join(sorted(strays))}, which is not a variable here")
    return found


def formula(source: FormulaLike, variables: Sequence[str] = ("x",)) -> Formula:
    """
    >>> formula("abs(x - 0.1)^2")
    <formula Abs(x - 1/10)**2>
    """
    return _checked(expect(_read(source, variables), Formula, "this"), variables)


def number(source: NumberLike) -> Value:
    """
    >>> number("pi/2").digits(10), number("0.1"), number(0.5)
    ('1.570796327', <exact 1/10>, <exact 1/2>)
    """
    if isinstance(source, Value):
        return source
    if is_number(source):
        return Value(source)
    if isinstance(source, Mapping) and isinstance(source.get("exact"), str):
        source = source["exact"]  # A result, as JSON holds it.
    if isinstance(source, str):
        with suppress(InputError):
            return Value(source)
    return evaluate(formula(source, ()), {})


def relation(source: FormulaLike, variables: Sequence[str] = ("x",)) -> tuple[Formula, str]:
    """One equation or inequality, as a formula and how it compares to zero: `<`, `<=`, `==` or `!=`."""
    comparison = expect(_read(source, variables), Condition, "this").comparison
    if comparison is None:
        raise InputError("expected a single equation or inequality")
    left, operator, right = comparison
    return _checked(right - left if ">" in operator else left - right, variables), operator.replace(">", "<")
