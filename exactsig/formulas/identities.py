"""Proofs that a smooth formula in x, such as sin(x)**2 + cos(x)**2 - 1, is zero on a whole interval."""

from flint import acb, fmpq

from exactsig.formulas.analytic import enclose_analytic
from exactsig.formulas.derivatives import derivative
from exactsig.formulas.evaluation import evaluate
from exactsig.formulas.ratios import TooLarge, as_ratios
from exactsig.formulas.tree import Formula, call, rewrite
from exactsig.numbers import Grade, precision

_MAX_ORDER = 4


def in_simpler_terms(node: Formula) -> Formula:
    """The node through exp, log, sin and cos, if it is another name for such a formula."""
    if node.op == "pow" and node.args[1].value is None:
        return call("exp", node.args[1] * call("log", node.args[0]))
    if node.op == "tan":
        return call("sin", node.args[0]) / call("cos", node.args[0])
    if node.op == "sech":
        return 1 / in_simpler_terms(call("cosh", node.args[0]))
    if node.op in ("sinh", "cosh"):
        return (call("exp", node.args[0]) + call("exp", -node.args[0]) * (1 if node.op == "cosh" else -1)) / 2
    return node


def _elementary(node: Formula) -> Formula:
    if node.op == "tanh":
        return 1 - 2 / (call("exp", 2 * node.args[0]) + 1)
    return call("sin", node.args[0]) / node.args[0] if node.op == "sinc" else in_simpler_terms(node)


def vanishes_around(root: Formula, point: fmpq) -> bool:
    """Whether the formula is zero on every interval around the point on which it is analytic.

    If the n-th derivative is an analytic multiple of an earlier one, the formula solves a linear differential
    equation of order n. With n zero initial values, it is the zero solution. False decides nothing.
    """
    orders = [rewrite(root, _elementary)]
    with precision(128):
        at_point = enclose_analytic(orders[0], {"x": acb(point)})
    if root.grade is not Grade.EXACT or not at_point.is_finite() or not at_point.contains(0):
        return False
    try:
        while not _is_multiple_of_earlier(orders):
            if len(orders) > _MAX_ORDER or evaluate(orders[-1], {"x": point}).sign() != 0:
                return False
            orders.append(derivative(orders[-1]))
    except TooLarge:
        return False
    return True


def _is_multiple_of_earlier(orders: list[Formula]) -> bool:
    # No denominator vanishes where the formulas are analytic.
    *earlier, last = (numerator for numerator, _ in as_ratios(orders))
    return last.is_zero() or any((last % numerator).is_zero() for numerator in earlier)
