"""A formula flattened to a list of steps, and the loop that runs them in any kind of arithmetic."""

from collections.abc import Callable, Mapping
from typing import Any

from exactsig.formulas.tree import Formula, nodes

# Gives a node's result from its arguments' results. None stands for "maybe undefined".
Rule = Callable[[Formula, list[Any]], Any]


def run(root: Formula, point: Mapping[str, Any], rule: Rule) -> Any:
    """The result at the point, or None. Sums, products and leaves are the same in every arithmetic."""
    steps = root.cache.get("steps")
    if steps is None:
        order = nodes(root)
        place = {node: index for index, node in enumerate(order)}
        steps = root.cache["steps"] = [(node, node.op, [place[arg] for arg in node.args]) for node in order]
    results: list[Any] = []
    may_be_undefined = False
    for node, op, places in steps:
        if op == "constant":
            results.append(node.payload.ball())
            continue
        args = [results[index] for index in places]
        # Only a branch that is not taken may be undefined.
        if op == "undefined" or (
            may_be_undefined and any(arg is None for arg in args[: 1 if op == "select" else None])
        ):
            result = None
        elif op == "variable":
            result = point[node.payload]
        elif op == "add":
            result = args[0]
            for term in args[1:]:
                result = result + term
        elif op == "mul":
            result = args[0]
            for factor in args[1:]:
                result = result * factor
        else:
            result = rule(node, args)
        may_be_undefined = may_be_undefined or result is None
        results.append(result)
    return results[-1]


def integer_exponent(node: Formula) -> int | None:
    """The exponent of a power node, if it is an integer."""
    exponent = node.args[1].rational
    return int(exponent.p) if exponent is not None and exponent.q == 1 else None
