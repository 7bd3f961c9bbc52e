"""Exact numbers as SymPy expressions and as text. Importing this module imports SymPy."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from flint import fmpq, fmpz
from sympy.printing.str import StrPrinter

from exactsig.numbers.balls import magnitude_bits
from exactsig.numbers.context import mpmath_precision, precision
from exactsig.numbers.node import FUNCTIONS, Node, operands_first

# What becomes of an expression that SymPy must leave as it is.
Freeze = Callable[[Any], Any]

# Past these sizes, SymPy's tidying is too slow, or overflows the stack.
_MAX_POWER_BITS = 2**16
_MAX_FACTORED_BITS = 600
_MAX_ROOT_BITS = 40
MAX_DEPTH = 24

_OPERATIONS = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "div": lambda numerator, denominator, **options: sympy.Mul(
        numerator, sympy.Pow(denominator, -1, **options), **options
    ),
    "pow": sympy.Pow,
    "abs": sympy.Abs,
    "pi": lambda: sympy.pi,
}


def sympy_rational(rational: fmpq) -> Any:
    return sympy.Rational(int(rational.p), int(rational.q))


def as_label(expression: Any) -> Any:
    """A symbol that prints as the expression does, and that SymPy can neither evaluate nor look into."""
    text = sympy_text(expression)
    return sympy.Symbol(text if expression.is_Function else f"({text})")


def thawed(expression: Any) -> Any:
    return expression.args[0] if isinstance(expression, sympy.UnevaluatedExpr) else expression


def sympy_operation(op: str, operands: Sequence[Any], freeze: Freeze, is_wild: bool = False) -> Any:
    """The operation, frozen if SymPy's automatic evaluation might not end."""
    build = _OPERATIONS.get(op) or getattr(sympy, op)
    is_wild = is_wild or any(isinstance(operand, sympy.UnevaluatedExpr) for operand in operands)
    if is_wild or (op == "pow" and _is_dear_power(*operands)) or (op == "exp" and _hides_power(*operands)):
        return freeze(build(*map(thawed, operands), evaluate=False))
    return build(*operands)


def _height(expression: Any) -> int:
    return max((max(abs(number.p), number.q) for number in expression.atoms(sympy.Rational)), default=1)


def _is_dear_power(base: Any, exponent: Any) -> bool:
    """SymPy multiplies out the rationals in a power, and factors those under a root."""
    bits = (_height(base) - 1).bit_length()
    return bits * _height(exponent) > _MAX_POWER_BITS or (
        bits > _MAX_FACTORED_BITS and not exponent.is_Integer
    )


def _hides_power(argument: Any) -> bool:
    """SymPy turns exp(n log b) into b**n."""
    return any(_is_dear_power(part.args[0], argument) for part in argument.atoms(sympy.log))


def closed_form(number: Node, freeze: Freeze = sympy.UnevaluatedExpr) -> Any:
    forms: dict[int, Any] = {}
    depths: dict[int, int] = {}
    with mpmath_precision(53), precision(64):
        for node in operands_first([number]):
            depth = max(
                (depths[id(arg)] + (arg.op != node.op) + (node.op in FUNCTIONS) for arg in node.operands),
                default=0,
            )
            is_wild = depth > MAX_DEPTH or _is_out_of_range(node)
            if node.rational is not None:
                form = sympy_rational(node.rational)
            elif node.op == "root":
                form = _root(*node.args, freeze)  # type: ignore[call-arg]
            else:
                form = sympy_operation(
                    node.op, [forms[id(operand)] for operand in node.args], freeze, is_wild
                )
            forms[id(node)], depths[id(node)] = form, 0 if is_wild else depth
    return forms[id(number)]


def _is_out_of_range(node: Node) -> bool:
    """SymPy evaluates numbers in floating point, to find their signs and to sort them."""
    if node.rational is not None or (node.op not in FUNCTIONS and node.op != "pow"):
        return False
    balls = [operand.ball() for operand in node.args]
    return any(not ball.is_finite() or magnitude_bits(ball) > _MAX_FACTORED_BITS for ball in balls)


def _root(coefficients: tuple[fmpz, ...], index: int, freeze: Freeze) -> Any:
    descending = [sympy.Integer(int(coefficient)) for coefficient in reversed(coefficients)]
    if len(descending) == 3:
        a, b, c = descending
        surd = sympy_operation("pow", [b * b - 4 * a * c, sympy.S.Half], freeze)
        offset = sympy_operation("mul", [(2 * index - 1) / (2 * a), surd], freeze)
        return sympy_operation("add", [-b / (2 * a), offset], freeze)
    # SymPy also counts the real roots first, in ascending order.
    polynomial = sympy.Poly(descending, sympy.Symbol("x"))
    if (
        freeze is as_label
        and polynomial.degree() * _height(sympy.Tuple(*descending)).bit_length() > _MAX_ROOT_BITS
    ):
        return sympy.Symbol(f"CRootOf({sympy_text(polynomial.as_expr())}, {index})")
    return sympy.CRootOf(polynomial, index)


class _Printer(StrPrinter):  # type: ignore[misc]
    """Prints integers through FLINT, since Python refuses those of more than 4,300 digits."""

    def _print_Rational(self, number: Any) -> str:
        return str(fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational


def sympy_text(expression: Any) -> str:
    with mpmath_precision(53):
        # Sorting the terms evaluates each of them, which a long sum can't afford.
        return str(_Printer({"order": "none" if len(expression.args) > 20 else None}).doprint(expression))
