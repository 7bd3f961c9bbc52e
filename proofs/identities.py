"""Symbolic identities, by polynomial algebra alone, and sums by induction."""

import itertools
from collections.abc import Iterator
from typing import Any

import sympy

from exactsig.errors import ExactsigError, InputError
from exactsig.formulas import number
from proofs.proof import Proof, Verdict, follows, undecided

_TRIAL_VALUES = ("2", "1/3", "-3", "5", "-2/7", "1", "0")
_MOST_TRIALS = 12
_LONGEST_TEXT = 160
_EXPONENTIAL_FAMILY = (
    *(sympy.sin, sympy.cos, sympy.tan, sympy.cot, sympy.sec, sympy.csc),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.coth, sympy.sech, sympy.csch),
)


def identity(left: Any, right: Any, says: str = "") -> Proof:
    """Two SymPy expressions agree for all values of their symbols at which both are defined.

    Trigonometric and hyperbolic functions become exponentials, and the difference is put over a common
    denominator, whose numerator must expand to 0. Undefined functions stand for arbitrary ones.

    >>> x = sympy.Symbol("x")
    >>> identity(sympy.sin(2 * x), 2 * sympy.sin(x) * sympy.cos(x)).verdict
    <Verdict.PROVED: 'proved'>
    """
    left, right = exact_expression(left), exact_expression(right)
    says = says or f"{_brief(left)} = {_brief(right)}"
    if any(side.has(sympy.nan, sympy.zoo) or side.is_infinite for side in (left, right)):
        return undecided(says, "a side is infinite or undefined")
    if is_zero(left - right):
        if any(is_zero(power.base) for power in _reciprocals(left) | _reciprocals(right)):
            return undecided(says, "a denominator is identically zero")
        return Proof(verdict=Verdict.PROVED, says=says, method="symbolic identity")
    for point in _trial_points(left - right):
        if _differ(left, right, point):
            witness = {str(symbol): value for symbol, value in point.items()}
            witness = witness or {"left": left, "right": right}
            return Proof(verdict=Verdict.REFUTED, says=says, method="symbolic identity", witness=witness)
    return undecided(says, f"the difference does not reduce to 0: {_brief(left - right)}")


def induction(term: Any, over: tuple[Any, Any, Any], closed_form: Any, start: int = 0) -> Proof:
    """The sum of `term` for k from `first` to `last` is `closed_form`, for every integer n >= `start`.

    `over` is (k, first, last). The ends hold one symbol n, and move outward by whole steps as it grows.

    >>> k, n = sympy.symbols("k n", integer=True)
    >>> induction(k**2, (k, 1, n), n * (n + 1) * (2 * n + 1) / 6).verdict
    <Verdict.PROVED: 'proved'>
    """
    term, closed_form, index, first, last = map(exact_expression, (term, closed_form, *over))
    symbols = first.free_symbols | last.free_symbols
    if len(symbols) != 1 or term.has(*symbols) or closed_form.has(index):
        raise InputError("the ends need one symbol that the term lacks, and the closed form has no index")
    (n,) = symbols
    below, above = sympy.expand(first - first.subs(n, n + 1)), sympy.expand(last.subs(n, n + 1) - last)
    low, high = first.subs(n, start), last.subs(n, start)
    if not all(end.is_Integer for end in (below, above, low, high)) or min(below, above, high - low + 1) < 0:
        raise InputError("the ends of the sum must be integers in order, and move outward by whole steps")
    if not admits(n, start + sympy.Dummy(integer=True, nonnegative=True)):
        raise InputError(f"the assumptions on {n} exclude some integers from {start} on")
    added = [first - j for j in range(1, below + 1)] + [last + j for j in range(1, above + 1)]
    base = sympy.Add(*(term.subs(index, k) for k in range(low, high + 1)))
    parts = [closed_form, *(term.subs(index, k) for k in added)]
    divisors = dict.fromkeys(power.base for part in parts for power in sympy.ordered(_reciprocals(part)))
    return follows(
        f"the sum of {_brief(term)} for {index} from {first} to {last} is {_brief(closed_form)}",
        identity(base, closed_form.subs(n, start), f"it holds for {n} = {start}"),
        identity(sympy.Add(*parts), closed_form.subs(n, n + 1), f"it passes from {n} to {n} + 1"),
        *(_never_zero(divisor, n, start) for divisor in divisors if divisor.has(n)),
    )


def exact_expression(source: Any) -> Any:
    """A SymPy expression free of floats, from SymPy or from a constant."""
    expression = source if isinstance(source, sympy.Expr) else number(source).to_sympy()
    if expression.has(sympy.Float):
        raise InputError(f"{expression} holds a rounded float; use sympy.Rational")
    return expression


def with_real_symbols(expression: Any) -> Any:
    """Symbols of which nothing is assumed become real ones, as they are everywhere in this package."""
    plain = [symbol for symbol in expression.free_symbols if symbol.is_real is None]
    return expression.xreplace({symbol: sympy.Symbol(symbol.name, real=True) for symbol in plain})


def admits(symbol: Any, value: Any) -> bool:
    """Whether the value is known to have every property that is assumed of the symbol."""
    return all(getattr(value, f"is_{name}") == wanted for name, wanted in symbol.assumptions0.items())


def signs_are_right(expression: Any) -> bool:
    """Whether our arithmetic confirms the signs that SymPy gives the constants in an expression.

    SymPy reads them off floats, and so takes tanh(sin(1)**2 + cos(1)**2 - 1) for a negative number.
    """
    for part in expression.atoms(sympy.Add, sympy.Function):
        if part.is_number and part.is_zero is not None:
            try:
                sign = number(part).sign()
            except ExactsigError:
                return False
            if sign != (0 if part.is_zero else 1 if part.is_positive else -1):
                return False
    return True


def is_zero(expression: Any) -> bool:
    """True only if the expression is 0 wherever it is defined."""
    if expression.has(*_EXPONENTIAL_FAMILY):
        expression = expression.rewrite(_EXPONENTIAL_FAMILY, sympy.exp)
    numerator, _ = expression.as_numer_denom()
    expanded = sympy.expand(numerator)
    # Expanding turns exp(a - b) into exp(a)*exp(-b), which can bring new denominators.
    expanded = sympy.expand(expanded.as_numer_denom()[0])
    angles = {power: power.exp / sympy.I for power in expanded.atoms(sympy.exp) if power.is_number}
    surds = {
        power: sympy.cos(angle) + sympy.I * sympy.sin(angle)
        for power, angle in angles.items()
        if (angle / sympy.pi).is_Rational
    }
    return bool((sympy.expand(expanded.xreplace(surds)) if surds else expanded) == 0)


def _never_zero(denominator: Any, n: Any, start: int) -> Proof:
    """The step of an induction says nothing at an n where it divides by zero."""
    says = f"{_brief(denominator)} is not 0 for {n} >= {start}"
    shifted = sympy.expand(denominator.subs(n, start + sympy.Dummy(integer=True, nonnegative=True)))
    if shifted.is_zero is False and signs_are_right(shifted):
        return Proof(verdict=Verdict.PROVED, says=says, method="sign rules")
    return undecided(says, f"{_brief(denominator)} may vanish")


def _reciprocals(expression: Any) -> set[Any]:
    return {power for power in expression.atoms(sympy.Pow) if power.exp.is_negative}


def _trial_points(expression: Any) -> Iterator[dict[Any, Any]]:
    symbols = sorted(expression.free_symbols, key=str)
    values = [sympy.Rational(text) for text in _TRIAL_VALUES]
    admitted = [[value for value in values if admits(symbol, value)] for symbol in symbols]
    if all(admitted):
        for turn, stride in itertools.islice(itertools.product(range(len(values)), (1, 2)), _MOST_TRIALS):
            yield {
                symbol: choices[(turn + stride * place) % len(choices)]
                for place, (symbol, choices) in enumerate(zip(symbols, admitted, strict=True))
            }


def _differ(left: Any, right: Any, point: dict[Any, Any]) -> bool:
    try:
        # SymPy would take sqrt(-2)*sqrt(-3) for a real number.
        for part in left.atoms(sympy.Pow, sympy.log) | right.atoms(sympy.Pow, sympy.log):
            number(part.xreplace(point))
        return number(left.xreplace(point)).compare(number(right.xreplace(point))) in (-1, 1)
    except ExactsigError:  # undefined at this point, or not a real closed form
        return False


def _brief(expression: Any) -> str:
    text = str(expression)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
