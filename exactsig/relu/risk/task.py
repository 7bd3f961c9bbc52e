"""What is to be integrated, whatever the measure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import factorial
from typing import Protocol

from flint import fmpq

from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import Formula, derivative, is_natural, nodes, rewrite, select, select_name, substitute
from exactsig.numbers import Grade, Value
from exactsig.relu.losses import MAX_POWER, Loss
from exactsig.relu.network import Response
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.residual import Residual

WHOLE = -1

Moments = dict[int, list[Value]]
"""The integrals of dL/dy times x1, ..., xn and 1: over each watched neuron's active side, and under `WHOLE`."""


class Method(Protocol):
    """A task, prepared on one part of a measure."""

    def risk(self) -> Value: ...

    def moments(self) -> Moments: ...


@dataclass(frozen=True, eq=False)
class Task:
    """The loss of the output `residual` against `target`. The first `watched` kinks are differentiated."""

    residual: Residual
    target: Formula
    loss: Loss
    exact: bool
    estimate: bool
    work_limit: float
    teacher: Response | None = None
    """The response that `target` spells out, if any."""
    watched: int = 0
    is_rounded: bool = False

    @property
    def keys(self) -> list[int]:
        return [*range(self.watched), WHOLE]

    def moments(self, values: list[Value]) -> Moments:
        """From one list, in the order of `keys`."""
        width = self.residual.inputs + 1
        return {key: values[width * i : width * (i + 1)] for i, key in enumerate(self.keys)}

    @cached_property
    def integrand(self) -> Formula:
        """In the inputs and y."""
        return substitute(self.loss.formula, {"f": self.target})

    @cached_property
    def slope(self) -> Formula:
        return self._slope_towards(1)

    def _slope_towards(self, side: int) -> Formula:
        """The one-sided derivative in y."""

        def leaning(node: Formula) -> Formula:
            if node.op != "select" or "y" not in node.args[0].variables:
                return node
            switch, below, _, above = node.args
            return select(switch, below, select(derivative(switch, "y") * side, below, above, above), above)

        return derivative(rewrite(self.integrand, leaning), "y")

    def refuse_corners(self, integral: Callable[[Formula], Value]) -> None:
        """Raise `NoGradient` if the two one-sided slopes differ on a set of positive measure."""
        for switch in self._switches():
            if switch.grade is Grade.ESTIMATED or integral(select(switch, 0, 1, 0)).sign() == 0:
                continue
            jump = select(self.slope - self._slope_towards(-1), 1, 0, 1)
            try:
                sign = integral(select(switch, 0, jump, 0)).sign()
            except InputError:
                # The slope is infinite there.
                sign = 1
            if sign is None:
                raise Undecided("can't tell whether the output rests on a corner of the loss")
            if sign:
                raise NoGradient.at_corner_of_loss()

    def _switches(self) -> list[Formula]:
        """Formulas that vanish wherever the integrand may have no derivative in y."""
        if not self.loss.has_corner:
            return []
        branching = [node for node in nodes(self.loss.formula) if node.op in ("select", "floor")]
        rough = [node for node in branching if "y" in node.args[0].variables]
        if not self.loss.is_named and not all(node.op == "select" and select_name(node) for node in rough):
            raise Unsupported(
                "the gradient needs a loss that is plainly continuous in y: write it with abs, min and max"
            )
        return [substitute(node.args[0], {"f": self.target}) for node in rough]

    @cached_property
    def coefficients(self) -> list[Formula] | None:
        """Those of 1, y, y^2, ..., if the integrand is a polynomial in y."""
        degree, rest, found = _degree_in_output(self.integrand), self.integrand, []
        if degree is None or degree > MAX_POWER:
            return None
        for power in range(degree + 1):
            found.append(substitute(rest, {"y": 0}) * fmpq(1, factorial(power)))
            rest = derivative(rest, "y")
        return found


def _degree_in_output(root: Formula) -> int | None:
    degrees: dict[Formula, int] = {}
    for node in nodes(root):
        below = [degrees[arg] for arg in node.args]
        if "y" not in node.variables or node.op == "variable":
            degrees[node] = int("y" in node.variables)
        elif node.op in ("add", "mul"):
            degrees[node] = max(below) if node.op == "add" else sum(below)
        elif node.op == "pow" and is_natural(node.args[1]):
            degrees[node] = below[0] * int(node.args[1].payload.rational)
        else:
            return None
    return degrees[root]


def check_inputs(response: Response, dimension: int, name: str = "the network") -> None:
    if not isinstance(response, Response):
        raise InputError(f"expected a network or a generalized response, not {response!r:.60}")
    if response.inputs != dimension:
        inputs = f"{response.inputs} inputs" if response.inputs > 1 else "1 input"
        raise InputError(f"{name} takes {inputs}, but the domain has dimension {dimension}")
