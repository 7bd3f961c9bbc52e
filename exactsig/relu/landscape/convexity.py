"""The shape of a loss L(x, y) in y: proved by rules of composition, or refuted at three points."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import islice

from flint import fmpq

from exactsig.formulas import Formula, derivative, is_natural, multiply, nodes, select_name, substitute
from exactsig.geometry import is_zero
from exactsig.numbers import Value
from exactsig.relu.landscape.findings import Finding, fails, holds, undecided
from exactsig.relu.landscape.setting import Setting
from exactsig.relu.landscape.structure import span, value_at
from exactsig.relu.losses import Loss

_STEPS = [sign * fmpq(10) ** k for k in (0, -1, 1, -3, 3, 9) for sign in (1, -1)]


class Shape(IntEnum):
    """In y. A sum has the largest shape of its terms."""

    CONSTANT = 0
    AFFINE = 1
    CONVEX = 2
    STRICT = 3
    UNKNOWN = 4


class LossShape:
    def __init__(self, loss: Loss, target: Formula, setting: Setting) -> None:
        self.loss, self.target, self.setting = loss, target, setting
        self.integrand = substitute(loss.formula, {"f": target})
        self.is_named = loss.name != "formula"
        self.shapes: dict[Formula, Shape] = {}
        for node in nodes(self.integrand):
            self.shapes[node] = self._shape(node) if "y" in node.variables else Shape.CONSTANT
        self.shape = Shape.CONVEX if loss.name.startswith("huber") else self.shapes[self.integrand]

    def _shape(self, node: Formula) -> Shape:
        below = [self.shapes[arg] for arg in node.args]
        if node.op in ("variable", "add"):
            return max(below, default=Shape.AFFINE)
        if node.op == "mul" and sum(map(bool, below)) == 1:
            factor = span(multiply(arg for arg in node.args if not self.shapes[arg]), self.setting.bounds)
            if max(below) in (Shape.AFFINE, Shape.UNKNOWN) or factor > 0:
                return max(below)
            return Shape.CONVEX if factor >= 0 else Shape.UNKNOWN
        if node.op == "select" and select_name(node) == "max" and Shape.UNKNOWN not in (below[1], below[3]):
            return Shape.CONVEX
        if node.op == "select" and select_name(node) == "abs" and below[0] is Shape.AFFINE:
            return Shape.CONVEX
        inner = _strictly_convex_of(node)
        if inner is None or self.shapes[inner] is not Shape.AFFINE:
            return Shape.UNKNOWN
        return Shape.STRICT if self._is_never_zero(derivative(inner, "y")) else Shape.CONVEX

    def _is_never_zero(self, root: Formula) -> bool:
        extent = span(root, self.setting.bounds)
        return root.op == "exp" or extent > 0 or extent < 0

    def root_of(self, affine: Formula) -> Formula | None:
        """The y at which a formula that is affine in y vanishes, for every x."""
        slope = derivative(affine, "y")
        if "y" in slope.variables or not self._is_never_zero(slope):
            return None
        return -substitute(affine, {"y": 0}) / slope

    def convexity(self, strict: bool) -> Finding:
        kind = "strictly convex" if strict else "convex"
        if self.shape is Shape.STRICT or (not strict and self.shape is not Shape.UNKNOWN):
            return holds(f"the loss is {kind} in y")
        for point, outputs, losses in self._triples():
            bend = (losses[0] + losses[2]).compare(2 * losses[1])
            if bend == -1 or (strict and bend == 0):
                reason = f"the loss is not {kind}: at the middle output it is not below its chord"
                return fails(reason, loss=self.name, point=point, outputs=outputs, losses=losses)
        return undecided(f"the loss was not shown to be {kind}")

    @property
    def name(self) -> str:
        return self.loss.name if self.is_named else str(self.loss.formula)

    def _triples(self) -> Iterator[tuple[list[Value | fmpq], list[Value], list[Value]]]:
        for point in islice(self.setting.points(), 3):
            if (centre := value_at(self.target, point)) is None:
                continue
            for step in _STEPS:
                for multiples in ((1, 2, 3), (-1, 0, 1)):
                    outputs = [centre + k * step for k in multiples]
                    losses = [v for y in outputs if (v := value_at(self.integrand, point, y=y)) is not None]
                    if len(losses) == 3:
                        yield list(point), outputs, losses

    def least_output(self) -> Formula | None:
        """A y, as a formula in the inputs, at which the loss is least."""
        if self.is_named:
            return self.target
        slope = derivative(self.integrand, "y")
        affine = [slope, *(node for node, shape in self.shapes.items() if shape is Shape.AFFINE)]
        # A convex function is least where it has a level tangent.
        roots = filter(None, map(self.root_of, affine)) if self.shape is not Shape.UNKNOWN else ()
        return next((root for root in roots if is_zero(substitute(slope, {"y": root}))), None)

    def minimum_attained(self) -> Finding:
        if self.is_named:
            return holds("the loss is 0 at the target, and nowhere negative")
        if (best := self.least_output()) is not None and self._is_nonnegative(best):
            return holds(f"the loss is least at y = {best}, and nowhere negative")
        slope = derivative(self.integrand, "y")
        if (
            all(map(self._is_never_zero, slope.args if slope.op == "mul" else [slope]))
            and self.shape is Shape.STRICT
        ):
            return fails(
                "the loss is strictly monotone in y", point=next(self.setting.points()), slope=str(slope)
            )
        return undecided("the loss was not shown to have a least value that is not negative")

    def _is_nonnegative(self, best: Formula) -> bool:
        least = substitute(self.integrand, {"y": best})
        return (
            is_zero(least)
            or self._is_plainly_nonnegative(least)
            or self._is_plainly_nonnegative(self.integrand)
        )

    def _is_plainly_nonnegative(self, node: Formula) -> bool:
        if node.op in ("add", "mul") and all(map(self._is_plainly_nonnegative, node.args)):
            return True
        return _strictly_convex_of(node) is not None or span(node, self.setting.bounds) >= 0


def _strictly_convex_of(node: Formula) -> Formula | None:
    """u, if the node is a strictly convex and nonnegative function of u."""
    if node.op in ("exp", "cosh"):
        return node.args[0]
    if node.op == "log" and node.args[0].op == "cosh":
        return node.args[0].args[0]
    if node.op != "pow" or (exponent := node.args[1].value) is None or not exponent > 1:
        return None
    base = node.args[0]
    if base.op == "select" and select_name(base) == "abs":
        return base.args[0]
    return base if is_natural(node.args[1]) and exponent.floor() % 2 == 0 else None
