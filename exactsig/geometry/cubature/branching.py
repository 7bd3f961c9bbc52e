"""The smooth pieces of a formula, by the signs of its switches."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from exactsig.formulas import Formula, nodes, replace, substitute, variable
from exactsig.geometry.cubature.curves import ACROSS, ANCHOR, GAP
from exactsig.geometry.cubature.integrands import Integrand
from exactsig.geometry.cubature.orders import critical_arguments, is_critical
from exactsig.geometry.cubature.tiles import SmoothPatch
from exactsig.geometry.expansions import product
from exactsig.geometry.switches import Switches, choose, is_smooth


class Branching:
    """A node of the decision tree of a formula: it asks for the sign of one switch, or is a smooth piece."""

    def __init__(self, root: Formula, switches: Switches, names: Sequence[str]) -> None:
        self.formula, self._switches, self._names = switches.canonical(root), switches, names
        reached = nodes(
            self.formula, lambda n: () if is_smooth(n) else n.args[:1] if n.op == "select" else n.args
        )
        self.switch = next((node.args[0] for node in reached if node.op == "select"), None)
        self._children: dict[int, Branching] = {}
        self._strips: dict[object, Integrand] = {}

    def child(self, sign: int) -> "Branching":
        if sign not in self._children:
            assert self.switch is not None
            self._children[sign] = Branching(
                choose(self.formula, {self.switch: sign}), self._switches, self._names
            )
        return self._children[sign]

    def leaf(self, signs: Mapping[Formula, int]) -> "Branching":
        node = self
        while node.switch is not None:
            node = node.child(signs[node.switch])
        return node

    @cached_property
    def patch(self) -> SmoothPatch:
        return SmoothPatch(Integrand(self.formula, self._names, stretch=False), self._names)

    @cached_property
    def singular_switches(self) -> set[Formula]:
        arguments = critical_arguments(self.formula)
        return {factor for argument in arguments for factor, _ in self._switches.factored(argument)[1]}

    def strip_integrand(self, height: str, anchor: Formula | None, upward: bool) -> Integrand:
        """The piece across a strip. The switch `anchor`, if any, vanishes on its first boundary."""
        key = height, anchor, upward
        if key not in self._strips:
            mapping = {height: variable(ANCHOR) + variable(ACROSS) * variable(GAP)}
            piece = self.formula
            if anchor is not None:
                radicands = (node.args[0] for node in nodes(piece) if is_critical(node))
                piece = replace(piece, {g: product(*self._switches.factored(g)) for g in radicands})
            root = substitute(piece, mapping) * variable(GAP) * (1 if upward else -1)
            vanishing = [] if anchor is None else [substitute(anchor, mapping)]
            self._strips[key] = Integrand(root, [ACROSS], vanishing=vanishing)
        return self._strips[key]
