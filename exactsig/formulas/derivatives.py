"""Derivatives of formulas, valid away from kinks, jumps and singular points."""

from collections.abc import Callable

from exactsig.errors import Unsupported
from exactsig.formulas.tree import (
    ZERO,
    Formula,
    add,
    call,
    constant,
    multiply,
    nodes,
    opaque,
    select,
    variable,
)
from exactsig.numbers import PI


def _sinc_slope(u: Formula) -> Formula:
    quotient = (call("cos", u) - call("sinc", u)) / u
    return select(u, quotient, ZERO, quotient)


_SLOPES: dict[str, Callable[[Formula], Formula]] = {
    "exp": lambda u: call("exp", u),
    "log": lambda u: 1 / u,
    "sin": lambda u: call("cos", u),
    "cos": lambda u: -call("sin", u),
    "tan": lambda u: 1 + call("tan", u) ** 2,
    "atan": lambda u: 1 / (1 + u**2),
    "sinh": lambda u: call("cosh", u),
    "cosh": lambda u: call("sinh", u),
    "tanh": lambda u: call("sech", u) ** 2,
    "sech": lambda u: -call("sech", u) * call("tanh", u),
    "erf": lambda u: 2 / call("sqrt", constant(PI)) * call("exp", -(u**2)),
    "sinc": _sinc_slope,
    "floor": lambda _: ZERO,
}


def outer_slope(node: Formula) -> Formula:
    """The derivative of a function, or of a power, with respect to its first argument."""
    if node.op == "pow":
        base, exponent = node.args
        return exponent * base ** (exponent - 1)
    return _SLOPES[node.op](node.args[0])


def derivative(root: Formula, name: str = "x") -> Formula:
    slopes: dict[Formula, Formula] = {variable(name): constant(1)}
    for node in nodes(root, lambda node: node.args if name in node.variables else ()):
        if node.op == "undefined":
            slopes[node] = node
        elif node not in slopes:
            slopes[node] = (
                _slope(node, [slopes[arg] for arg in node.args]) if name in node.variables else ZERO
            )
    return slopes[root]


def _slope(node: Formula, slopes: list[Formula]) -> Formula:
    if node.op == "add":
        return add(slopes)
    if node.op == "select":
        # A value given to one point, as sinc's slope has at 0, says nothing of the slope there.
        is_isolated = slopes[0] is not ZERO and node.args[1] is node.args[3]
        return select(node.args[0], slopes[1], slopes[1 if is_isolated else 2], slopes[3])
    return add(_partial(node, place) * slope for place, slope in enumerate(slopes) if slope is not ZERO)


def _partial(node: Formula, place: int) -> Formula:
    if node.op == "mul":
        return multiply(node.args[:place] + node.args[place + 1 :])
    if node.op == "pow" and place == 1:
        return node * call("log", node.args[0])
    if node.op == "opaque":
        import mpmath

        orders = [int(index == place) for index in range(len(node.args))]
        return opaque(lambda *point: mpmath.diff(node.payload, point, orders), node.args)
    if node.op == "deflate":
        raise Unsupported("a deflated formula has no symbolic derivative")
    return outer_slope(node)
