"""Exact numbers as SymPy expressions and as text. Importing this module imports SymPy."""

from collections.abc import Sequence
from typing import Any

import sympy
from flint import fmpq, fmpz
from sympy.printing.str import StrPrinter

from exactsig.numbers.context import mpmath_precision
from exactsig.numbers.node import Node, operands_first

_OPERATIONS = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "div": lambda numerator, denominator: numerator / denominator,
    "pow": sympy.Pow,
    "abs": sympy.Abs,
    "pi": lambda: sympy.pi,
}


def sympy_rational(rational: fmpq) -> Any:
    return sympy.Rational(int(rational.p), int(rational.q))


def sympy_operation(op: str, operands: Sequence[Any]) -> Any:
    return (_OPERATIONS.get(op) or getattr(sympy, op))(*operands)


def closed_form(number: Node) -> Any:
    forms: dict[int, Any] = {}
    with mpmath_precision(53):
        for node in operands_first([number]):
            if node.rational is not None:
                form = sympy_rational(node.rational)
            elif node.op == "root":
                form = _root(*node.args)
            else:
                form = sympy_operation(node.op, [forms[id(operand)] for operand in node.args])
            forms[id(node)] = form
    return forms[id(number)]


def _root(coefficients: tuple[fmpz, ...], index: int) -> Any:
    descending = [sympy.Integer(int(coefficient)) for coefficient in reversed(coefficients)]
    if len(descending) == 3:
        a, b, c = descending
        return (-b + (2 * index - 1) * sympy.sqrt(b * b - 4 * a * c)) / (2 * a)
    # SymPy also counts the real roots first, in ascending order.
    return sympy.CRootOf(sympy.Poly(descending, sympy.Symbol("x")), index)


class _Printer(StrPrinter):  # type: ignore[misc]
    """Prints integers through FLINT, since Python refuses those of more than 4,300 digits."""

    def _print_Rational(self, number: Any) -> str:
        return str(fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational


def sympy_text(expression: Any) -> str:
    with mpmath_precision(53):
        # Sorting the terms evaluates each of them, which a long sum can't afford.
        return str(_Printer({"order": "none" if len(expression.args) > 20 else None}).doprint(expression))
