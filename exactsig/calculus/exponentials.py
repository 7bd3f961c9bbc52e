"""Taking the largest exponential out of each sum, so that 1 + exp(u) becomes exp(u) (exp(-u) + 1) for large u."""

from collections.abc import Callable
from functools import reduce

from flint import arb, fmpq

from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    add,
    call,
    enclose,
    in_simpler_terms,
    multiply,
    nodes,
    rewrite,
)


class Factoring:
    """`is_positive` guesses the sign of a difference of exponents. The results are right whatever it says."""

    def __init__(self, is_positive: Callable[[Formula], bool]) -> None:
        self._is_positive = is_positive
        self._found: dict[Formula, tuple[Formula, Formula]] = {}

    def of(self, node: Formula) -> tuple[Formula, Formula]:
        """(g, h) with node = exp(g) h."""
        node = in_simpler_terms(node)
        if node.op == "exp":
            return node.args[0], ONE
        if node.op not in ("add", "mul", "pow"):
            return ZERO, node
        if node not in self._found:
            parts = [self.of(arg) for arg in node.args]
            if node.op == "pow":
                found = parts[0][0] * node.args[1], parts[0][1] ** node.args[1]
            elif node.op == "mul":
                found = add(g for g, _ in parts), multiply(h for _, h in parts)
            else:
                top = reduce(lambda a, b: b if self._is_positive(b - a) else a, (g for g, _ in parts))
                found = top, add(h if g is top else call("exp", g - top) * h for g, h in parts)
            self._found[node] = found
        return self._found[node]

    def rewritten(self, node: Formula) -> Formula:
        """A logarithm, product or power with its exponentials taken out. Other nodes stay as they are."""
        if node.op not in ("log", "mul", "pow"):
            return node
        exponent, rest = self.of(node.args[0] if node.op == "log" else node)
        return exponent + call("log", rest) if node.op == "log" else call("exp", exponent) * rest


def factoring_at(point: arb) -> Factoring:
    return Factoring(lambda difference: enclose(difference, {"x": point}) > 0)


def steadied(formula: Formula, point: fmpq) -> Formula:
    """The same function, in a form that ball arithmetic can bound on wide intervals around the point."""
    if formula.is_total or not any(node.op in ("exp", "cosh", "sinh") for node in nodes(formula)):
        return formula
    return rewrite(formula, factoring_at(arb(point)).rewritten)
