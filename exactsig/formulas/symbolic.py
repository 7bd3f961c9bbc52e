"""Formulas to and from SymPy. Importing this module imports SymPy."""

from collections.abc import Sequence
from typing import Any

import sympy
from flint import fmpq_poly

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import language
from exactsig.formulas.language import Branch, Term
from exactsig.formulas.parser import MAX_NESTING
from exactsig.formulas.tree import Formula, build, constant, nodes, select_name
from exactsig.numbers import Grade, mpmath_precision, real_roots, to_rational
from exactsig.numbers.symbolic import (
    MAX_DEPTH,
    Freeze,
    as_label,
    closed_form,
    sympy_operation,
    sympy_text,
    thawed,
)

_OPERATORS = {sympy.Add: "add", sympy.Mul: "mul", sympy.Pow: "pow"}


def from_sympy(expression: Any, variables: Sequence[str], depth: int = 0) -> Term:
    if depth > 2 * MAX_NESTING:
        raise LimitError(f"a SymPy expression is limited to {2 * MAX_NESTING} levels of nesting")
    if isinstance(expression, sympy.Poly):
        expression = expression.as_expr()
    if isinstance(expression, sympy.Rational | sympy.Float):
        return constant(expression)
    if isinstance(expression, sympy.CRootOf) and expression.is_real:
        coefficients = [to_rational(c) for c in reversed(expression.poly.all_coeffs())]
        return constant(real_roots(fmpq_poly(coefficients))[expression.index])
    if expression is sympy.I:
        raise InputError("a formula must be real, but this one holds I")
    if expression.is_Atom:
        return language.look_up(getattr(expression, "name", str(expression)), variables)
    name = type(expression).__name__
    args: list[Any] = [from_sympy(arg, variables, depth + 1) for arg in expression.args]
    if type(expression) in _OPERATORS:
        return build(_OPERATORS[type(expression)], args)
    if expression.is_Relational:
        return language.compare(args[0], expression.rel_op, args[1])
    if name == "ExprCondPair":
        return Branch(*args)
    if not language.is_function(name):
        raise Unsupported(f"SymPy's {name} is not in the formula language")
    return language.apply_function(name, args)


def to_sympy(root: Formula, freeze: Freeze = sympy.UnevaluatedExpr) -> Any:
    forms: dict[Formula, Any] = {}
    depths: dict[Formula, int] = {}
    with mpmath_precision(53):
        for node in nodes(root):
            forms[node] = _form(node, [forms[arg] for arg in node.args], freeze)
            depths[node] = 1 + max((depths[arg] for arg in node.args), default=0)
            # SymPy's printer recurses.
            if freeze is as_label and depths[node] > MAX_DEPTH and forms[node].args:
                forms[node], depths[node] = as_label(forms[node]), 0
    return thawed(forms[root])


def _form(node: Formula, args: list[Any], freeze: Freeze) -> Any:
    match node.op:
        case "constant":
            return closed_form(node.payload, freeze) if node.grade is Grade.EXACT else node.payload.to_sympy()
        case "variable":
            return sympy.Symbol(node.payload)
        case "undefined":
            return sympy.nan
        case "opaque":
            return sympy.Function(getattr(node.payload, "__name__", "f").strip("<>"))(*args)
        case "deflate":
            return args[0] / sympy.Symbol(min(node.variables)) ** node.payload
        case "select":
            return _select_form(select_name(node), *args)
    return sympy_operation(node.op, args, freeze)


def _select_form(name: str | None, switch: Any, negative: Any, zero: Any, positive: Any) -> Any:
    if name == "abs":
        return sympy.Abs(switch, evaluate=False)
    if name is not None:
        return (sympy.Max if name == "max" else sympy.Min)(negative, positive, evaluate=False)
    if (negative, zero, positive) == (-1, 0, 1):
        return sympy.sign(switch)
    if (negative, positive) == (0, 1) and zero.is_Number:
        return sympy.Heaviside(switch, zero)
    if switch.has(sympy.Piecewise):
        # SymPy would rewrite a Piecewise inside a condition, at exponential cost.
        switch = sympy.UnevaluatedExpr(switch)
    if zero == negative:
        return sympy.Piecewise((negative, switch <= 0), (positive, True))
    at_zero = [] if zero == positive else [(zero, sympy.Eq(switch, 0))]
    return sympy.Piecewise((negative, switch < 0), *at_zero, (positive, True))


def formula_text(root: Formula) -> str:
    return sympy_text(to_sympy(root, as_label))
