"""Limits at infinity by the limit laws alone. SymPy's own `limit` is never called."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy
from sympy import oo

from proofs.identities import exact_expression, identity, signs_are_right
from proofs.proof import Proof, Verdict, all_of, undecided

LIMIT_LAWS = "the limit laws, and the limits of the elementary functions at infinity"

Ends = Mapping[Any, tuple[Any, Any]]

# Functions continuous on the whole line, with their limits at -oo and +oo.
_CONTINUOUS: Ends = {
    sympy.exp: (0, oo),
    sympy.tanh: (-1, 1),
    sympy.atan: (-sympy.pi / 2, sympy.pi / 2),
    sympy.erf: (-1, 1),
    sympy.sinh: (-oo, oo),
    sympy.cosh: (oo, oo),
    sympy.sech: (0, 0),
    sympy.Abs: (oo, oo),
    sympy.sin: (None, None),
    sympy.cos: (None, None),
}


class _NoRule(Exception):
    """The limit laws do not settle this expression."""


def limit(expression: Any, variable: Any, equals: Any, given: Ends | None = None) -> Proof:
    """`expression` tends to `equals` (which may be `sympy.oo`) as the real `variable` tends to +oo.

    Other symbols are fixed real numbers. `given` maps undefined functions to their limits at -oo and +oo.
    For another end point, substitute first: 1/t for a variable that tends to 0 from above.

    >>> x, n = sympy.symbols("x n", real=True)
    >>> sigma = sympy.Function("sigma")
    >>> limit(sigma(x + n) - sigma(x - n), n, equals=1, given={sigma: (0, 1)}).verdict
    <Verdict.PROVED: 'proved'>
    """
    expression, equals = exact_expression(expression), exact_expression(equals)
    says = f"{expression} tends to {equals} as {variable} grows"
    real = {s: sympy.Dummy(s.name, real=True) for s in expression.free_symbols - {variable} if not s.is_real}
    growing = sympy.Dummy(variable.name, positive=True)
    try:
        found = _limit(expression.xreplace({**real, variable: growing}), growing, given or {})
    except _NoRule as error:
        return undecided(says, f"the limit laws do not settle {error}")
    found = found.xreplace({dummy: symbol for symbol, dummy in real.items()})
    if found.is_infinite or equals.is_infinite:
        verdict = Verdict.PROVED if found == equals else Verdict.REFUTED
        witness = None if found == equals else {"limit": found}
        return Proof(verdict=verdict, says=says, method="limit laws", witness=witness, trusts=(LIMIT_LAWS,))
    return replace(all_of([identity(found, equals)], says), method="limit laws", trusts=(LIMIT_LAWS,))


def _limit(expression: Any, n: Any, given: Ends) -> Any:
    found = _apply_rule(expression, n, given)
    if found is None or sympy.S(found).has(sympy.nan, sympy.zoo):
        raise _NoRule(expression)
    found = sympy.S(found)
    if (found not in (oo, -oo) and found.has(oo, -oo)) or not signs_are_right(found):
        raise _NoRule(expression)
    return found


def _apply_rule(expression: Any, n: Any, given: Ends) -> Any:
    if not expression.has(n):
        return expression
    if expression.is_rational_function(n):
        return _rational_limit(expression, n)
    if expression.is_Add:
        return sympy.Add(*(_limit(term, n, given) for term in expression.args))
    if expression.is_Mul:
        return _product_limit(expression, n, given)
    if expression.is_Pow:
        return _power_limit(expression.base, expression.exp, n, given)
    if len(expression.args) != 1:
        return None
    function, inner = expression.func, _limit(expression.args[0], n, given)
    if function is sympy.log:
        return sympy.log(inner) if inner.is_extended_positive else None
    if inner.is_infinite:
        return {**_CONTINUOUS, **given}.get(function, (None, None))[inner == oo]
    return function(inner) if function in _CONTINUOUS and inner.is_real else None


def _rational_limit(expression: Any, n: Any) -> Any:
    top, bottom = (sympy.Poly(part, n) for part in expression.as_numer_denom())
    if bottom.LC().is_zero is not False or not all(map(signs_are_right, (top.LC(), bottom.LC()))):
        return None
    ratio, excess = top.LC() / bottom.LC(), top.degree() - bottom.degree()
    return 0 if excess < 0 else ratio if excess == 0 else ratio * oo


def _product_limit(product: Any, n: Any, given: Ends) -> Any:
    rational, others = sympy.sift(
        product.args, lambda factor: bool(factor.is_rational_function(n)), binary=True
    )
    bounded, others = sympy.sift(others, _is_bounded_wave, binary=True)
    limits = [_limit(factor, n, given) for factor in (sympy.Mul(*rational), *others)]
    if bounded and sympy.Mul(*limits) == 0:
        return 0
    return sympy.Mul(*limits, *(_limit(factor, n, given) for factor in bounded))


def _is_bounded_wave(factor: Any) -> bool:
    wave, power = factor.as_base_exp()
    is_wave = isinstance(wave, sympy.sin | sympy.cos) and wave.args[0].is_real
    return bool(is_wave and power.is_Integer and power > 0)


def _power_limit(base: Any, exponent: Any, n: Any, given: Ends) -> Any:
    if not signs_are_right(base) or not signs_are_right(exponent):
        return None
    if exponent.has(n):
        if not base.is_positive:
            return None
        return _limit(sympy.exp(exponent * sympy.log(base), evaluate=False), n, given)
    inner = _limit(base, n, given)
    if inner == oo:
        return oo if exponent.is_positive else 0 if exponent.is_negative else None
    if exponent.is_Integer and (exponent > 0 or inner.is_zero is False):
        return inner**exponent
    return inner**exponent if inner.is_positive else None
