"""The switches of a formula: the subtrees on whose sign it branches."""

from collections.abc import Mapping, Sequence

from flint import fmpq

from exactsig.formulas import ZERO, Formula, build, constant, integer_exponent, nodes, select
from exactsig.geometry.expansions import expand, factors, is_zero


def is_smooth(root: Formula) -> bool:
    """Whether the formula has no `select` or `floor`."""
    if "smooth" not in root.cache:
        for node in nodes(root, lambda node: () if "smooth" in node.cache else node.args):
            if "smooth" not in node.cache:
                own = node.op not in ("select", "floor")
                node.cache["smooth"] = own and all(arg.cache["smooth"] for arg in node.args)
    return root.cache["smooth"]  # type: ignore[no-any-return]


def _rough_args(node: Formula) -> Sequence[Formula]:
    if is_smooth(node):
        return ()
    # Where a switch vanishes, the measure is zero.
    return (*node.args[:2], node.args[3]) if node.op == "select" else node.args


def open_nodes(root: Formula) -> list[Formula]:
    """The `select` and `floor` nodes whose own argument is smooth."""
    found = nodes(root, _rough_args)
    return [node for node in found if node.op in ("select", "floor") and is_smooth(node.args[0])]


def redirect(root: Formula, targets: Mapping[Formula, Formula]) -> Formula:
    """The formula with nodes replaced by their targets, within which the replacing goes on.

    A product with a factor zero is zero, even where another factor is undefined.
    """

    def children(node: Formula) -> Sequence[Formula]:
        return (targets[node],) if node in targets else () if is_smooth(node) else node.args

    results: dict[Formula, Formula] = {}
    for node in nodes(root, children):
        args = tuple(results[arg] for arg in children(node))
        if node in targets:
            results[node] = args[0]
        elif node.op == "mul" and ZERO in args:
            results[node] = ZERO
        else:
            results[node] = build(node.op, args, node.payload) if args and args != node.args else node
    return results[root]


def choose(root: Formula, signs: Mapping[Formula, int]) -> Formula:
    """The formula where these switches have these signs."""
    chosen = (node for node in open_nodes(root) if node.op == "select" and node.args[0] in signs)
    return redirect(root, {node: node.args[2 + signs[node.args[0]]] for node in chosen})


def staircase(node: Formula, lowest: int, highest: int) -> Formula:
    """A `floor` node as a balanced tree of selects, where its value is known to lie in a range."""
    if lowest == highest:
        return constant(lowest)
    step = (lowest + highest + 1) // 2
    return select(
        node.args[0] - step, staircase(node, lowest, step - 1), step, staircase(node, step, highest)
    )


def is_polynomial(root: Formula) -> bool:
    return all(atom.op in ("variable", "constant") for atom in expand(root).used)


def _is_root_of_polynomial(node: Formula) -> bool:
    is_root = node.op == "pow" and node.args[1].rational is not None and integer_exponent(node) is None
    return is_root and is_polynomial(node.args[0]) and not is_zero(node.args[0])


class Switches:
    """Gives all the switches that differ by a rational factor one representative."""

    def __init__(self) -> None:
        self._known: dict[object, tuple[Formula, fmpq]] = {}

    def factored(self, root: Formula) -> tuple[fmpq, list[tuple[Formula, int]]]:
        """The formula as a rational times powers of representatives."""
        coefficient, found = factors(root)
        powers = []
        for factor in found:
            representative, scale = self._known.setdefault(factor.key, (factor.formula, factor.scale))
            coefficient = coefficient * (factor.scale / scale) ** factor.multiplicity
            powers.append((representative, factor.multiplicity))
        return coefficient, powers

    def canonical(self, root: Formula) -> Formula:
        """An equal formula, almost everywhere, in which each smooth switch is an irreducible representative."""
        while True:
            pairs = ((node, self._nested(node)) for node in open_nodes(root) if node.op == "select")
            targets = {node: target for node, target in pairs if target is not node}
            if not targets:
                return root
            root = redirect(root, targets)

    def _nested(self, node: Formula) -> Formula:
        switch, negative, zero, positive = node.args
        coefficient, powers = self.factored(switch)
        if coefficient == 0:
            return zero
        if coefficient < 0:
            negative, positive = positive, negative
        for factor, multiplicity in powers:
            if factor.op == "pow" and (exponent := integer_exponent(factor)):
                factor, multiplicity = factor.args[0], multiplicity * exponent
            if factor.op in ("exp", "cosh", "sech") or _is_root_of_polynomial(factor):
                continue
            if multiplicity % 2:
                negative, positive = (
                    select(factor, positive, zero, negative),
                    select(factor, negative, zero, positive),
                )
            elif not is_polynomial(factor):
                # Only a polynomial is known to vanish on no more than a null set.
                negative, positive = (select(factor, side, zero, side) for side in (negative, positive))
        return positive
