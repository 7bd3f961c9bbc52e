"""A formula at many points, one operation at a time over whole lists, which is several times faster."""

from functools import partial, reduce
from operator import add, mul

from flint import arb, fmpq

from exactsig.formulas.evaluation import enclose
from exactsig.formulas.program import integer_exponent
from exactsig.formulas.tree import Formula, nodes
from exactsig.numbers import FUNCTIONS, integer_power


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
        case None if node.args[1].rational == fmpq(1, 2):
            return list(map(arb.sqrt, arguments))
        case None:
            return list(map(pow, arguments, exponents))
    return [integer_power(x, exponent) for x in arguments]
