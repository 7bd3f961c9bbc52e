"""Proving that a formula is even or odd about a point, which shows a result to be zero without any digits."""

from enum import Enum
from math import prod

from flint import fmpq_poly

from exactsig.errors import InputError
from exactsig.formulas import (
    ZERO,
    Formula,
    as_polynomial,
    call,
    evaluate,
    integer_exponent,
    nodes,
    select_name,
)
from exactsig.numbers import Grade, Value

_ODD_FUNCTIONS = ("sin", "tan", "atan", "sinh", "tanh", "erf")
_EVEN_FUNCTIONS = ("cos", "cosh", "sech", "sinc")


class Parity(Enum):
    """What g(c + s) is in s. RAISED is an odd function plus a constant, which is then g(c)."""

    EVEN = 1
    ODD = -1
    RAISED = 0


def parity(root: Formula, center: Value) -> Parity | None:
    """The parity about the centre, if the formula's structure shows one."""
    found: dict[Formula, Parity | None] = {}
    for node in nodes(root):
        kind = _of_node(node, [found[arg] for arg in node.args], center)
        if kind is None and center.rational is not None and (polynomial := as_polynomial(node)) is not None:
            kind = _of_polynomial(polynomial(fmpq_poly([center.rational, 1])))
        found[node] = Parity.ODD if kind is Parity.RAISED and _vanishes(node, center) else kind
    return found[root]


def _vanishes(node: Formula, center: Value) -> bool:
    try:
        value = evaluate(node, {"x": center})
    except InputError:
        return False
    return value.grade is Grade.EXACT and value.sign() == 0


def _of_polynomial(polynomial: fmpq_poly) -> Parity | None:
    coefficients = polynomial.coeffs()
    if all(c == 0 for c in coefficients[1::2]):
        return Parity.EVEN
    return Parity.RAISED if all(c == 0 for c in coefficients[2::2]) else None


def _of_node(node: Formula, kinds: list[Parity | None], center: Value) -> Parity | None:
    if node.op == "variable":
        return Parity.RAISED
    if node.op == "opaque" or None in kinds:
        return None
    varying = [kind for arg, kind in zip(node.args, kinds, strict=True) if arg.variables]
    if all(kind is Parity.EVEN for kind in varying):
        return Parity.EVEN
    match node.op:
        case "add":
            if Parity.EVEN in varying:
                return None
            return Parity.ODD if all(kind is Parity.ODD for kind in kinds) else Parity.RAISED
        case "mul" if Parity.RAISED in varying:
            return Parity.RAISED if len(varying) == 1 else None
        case "mul":
            return Parity(prod(-1 for kind in kinds if kind is Parity.ODD))
        case "pow" if kinds[0] is Parity.ODD and (exponent := integer_exponent(node)) is not None:
            return Parity.ODD if exponent % 2 else Parity.EVEN
        case "select":
            return _of_select(node, kinds)
        case "sin" | "cos" if kinds[0] is Parity.RAISED:
            if _vanishes(node, center):
                return Parity.ODD
            return (
                Parity.EVEN
                if _vanishes(call("cos" if node.op == "sin" else "sin", node.args[0]), center)
                else None
            )
    if kinds[0] is Parity.ODD and node.op in _ODD_FUNCTIONS + _EVEN_FUNCTIONS:
        return Parity.ODD if node.op in _ODD_FUNCTIONS else Parity.EVEN
    return None


def _of_select(node: Formula, kinds: list[Parity | None]) -> Parity | None:
    _, negative, zero, positive = node.args
    if kinds[0] is Parity.EVEN:
        branches = {kind for arg, kind in zip(node.args[1:], kinds[1:], strict=True) if arg is not ZERO}
        return Parity.ODD if branches == {Parity.ODD} else None
    if kinds[0] is not Parity.ODD:
        return None
    if select_name(node) == "abs":
        return Parity.EVEN
    return Parity.ODD if kinds[3] is Parity.EVEN and negative is -positive and zero is ZERO else None
