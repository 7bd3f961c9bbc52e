"""Proofs that a smooth formula in x, such as sin(x)**2 + cos(x)**2 - 1, is zero on a whole interval."""

import math

from flint import acb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactsig.formulas.analytic import enclose_analytic
from exactsig.formulas.derivatives import derivative
from exactsig.formulas.evaluation import evaluate
from exactsig.formulas.tree import Formula, call, nodes, rewrite
from exactsig.numbers import Grade, precision

_MAX_ORDER = 4
_MAX_NODES = 400
_MAX_TERMS = 20_000
_MAX_EXPONENT = 1000

_Ratio = tuple[fmpq_mpoly, fmpq_mpoly]


class _TooLarge(Exception):
    pass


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
    except _TooLarge:
        return False
    return True


def _is_multiple_of_earlier(orders: list[Formula]) -> bool:
    """Each is a ratio of polynomials in its irreducible parts. No denominator vanishes where they are analytic."""
    order = list(dict.fromkeys(node for formula in orders for node in nodes(formula)))
    if len(order) > _MAX_NODES:
        raise _TooLarge
    ring = fmpq_mpoly_ctx.get(("part", len(order)), "lex")
    one = ring.constant(1)
    places: dict[object, int] = {}
    ratios: dict[Formula, _Ratio] = {}

    def part(key: object) -> _Ratio:
        return ring.gen(places.setdefault(key, len(places))), one

    for node in order:
        args = [ratios[arg] for arg in node.args]
        exponent = node.args[1].rational if node.op == "pow" else None
        if node.rational is not None:
            ratio = one * node.rational, one
        elif node.op in ("add", "mul"):
            ratio = args[0]
            for other in args[1:]:
                ratio = _sum(ratio, other) if node.op == "add" else _product(ratio, other)
        elif exponent is not None:
            # A root's derivative is then a multiple of that same root.
            ratio, fraction = _power(args[0], int(exponent.floor())), exponent - exponent.floor()
            ratio = _product(ratio, part((node.args[0], fraction))) if fraction else ratio
        else:
            ratio = part(node)
        ratios[node] = ratio
    *earlier, last = (ratios[formula][0] for formula in orders)
    return last.is_zero() or any((last % numerator).is_zero() for numerator in earlier)


def _times(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if len(first) * len(second) > _MAX_TERMS:
        raise _TooLarge
    return first * second


def _product(first: _Ratio, second: _Ratio) -> _Ratio:
    return _lowest(_times(first[0], second[0]), _times(first[1], second[1]))


def _sum(first: _Ratio, second: _Ratio) -> _Ratio:
    return _lowest(_times(first[0], second[1]) + _times(first[1], second[0]), _times(first[1], second[1]))


def _lowest(numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> _Ratio:
    if max(numerator.total_degree(), denominator.total_degree()) > _MAX_EXPONENT:
        raise _TooLarge
    common = numerator.gcd(denominator)
    return numerator / common, denominator / common


def _power(base: _Ratio, exponent: int) -> _Ratio:
    size = abs(exponent)
    if size > _MAX_EXPONENT or math.comb(size + max(map(len, base)) - 1, size) > _MAX_TERMS:
        raise _TooLarge
    numerator, denominator = base if exponent >= 0 else base[::-1]
    return _lowest(numerator**size, denominator**size)
