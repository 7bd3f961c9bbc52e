"""A formula at many points, one operation at a time over whole lists, which is several times faster."""

from functools import partial, reduce
from operator import add, mul

from flint import arb

from exactsig.formulas.evaluation import enclose
from exactsig.formulas.program import integer_exponent
from exactsig.formulas.tree import Formula, nodes
from exactsig.numbers import FUNCTIONS, integer_power

# Up to this order, a root is cheaper than a logarithm and an exponential.
_MAX_ROOT = 8


def samples(formula: Formula, points: list[arb]) -> list[arb]:
    """The formula in x at points where it is known to be analytic."""
    found: dict[Formula, list[arb]] = {}
    for node in nodes(formula, lambda node: node.args if _is_simple(node) else ()):
        if node.op == "variable":
            found[node] = points
        elif node.value is not None:
            found[node] = [node.value.ball()] * len(points)
        elif not _is_simple(node):
            found[node] = [enclose(node, {"x": x}) for x in points]
        elif node.op in ("add", "mul"):
            combine = partial(map, add if node.op == "add" else mul)
            found[node] = list(reduce(combine, (found[arg] for arg in node.args)))  # type: ignore[arg-type]
        else:
            found[node] = _unary(node, *(found[arg] for arg in node.args))
    return found[formula]


def _is_simple(node: Formula) -> bool:
    return node.op in ("add", "mul", "pow") or node.op in FUNCTIONS


def _unary(node: Formula, arguments: list[arb], exponents: list[arb] | None = None) -> list[arb]:
    if exponents is None:
        return list(map(getattr(arb, node.op), arguments))
    match exponent := integer_exponent(node):
        case -1:
            return list(map(arb(1).__truediv__, arguments))
        case 2:
            return list(map(mul, arguments, arguments))
        case None if (fraction := node.args[1].rational) is not None and fraction.q <= _MAX_ROOT:
            roots = (
                map(arb.sqrt, arguments) if fraction.q == 2 else (x.root(int(fraction.q)) for x in arguments)
            )
            return list(roots) if fraction.p == 1 else [root ** int(fraction.p) for root in roots]
        case None:
            return list(map(pow, arguments, exponents))
    return [integer_power(x, exponent) for x in arguments]
