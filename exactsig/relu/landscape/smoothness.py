"""The conditions of [DJK] Proposition 3.5 that turn on the corners of the loss and the flat parts of the target."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from exactsig.calculus import Function, between
from exactsig.formulas import Formula, is_natural, nodes, select_name, split_coefficient
from exactsig.geometry import Cell, affine_coefficients, cells, is_smooth
from exactsig.relu.landscape.convexity import LossShape, Shape
from exactsig.relu.landscape.findings import Finding, fails, holds, undecided
from exactsig.relu.landscape.setting import Setting, samples
from exactsig.relu.landscape.structure import is_continuous, is_curved_at, span, value_at


class Part(NamedTuple):
    """A smooth piece of a formula. `place` locates it, if it is known to carry mass."""

    formula: Formula
    is_affine: bool | None
    place: dict[str, Any] | None


def parts_of(root: Formula, setting: Setting) -> Iterator[Part]:
    """Pieces that cover the support of the regions. A curved one meets every affine function in a null set."""
    if setting.gaussians:
        means = [setting.gaussians[0].mean] if root.is_total and is_smooth(root) else []
        yield Part(
            root, _is_affine(root, setting.measure.dimension, means), {"near": setting.gaussians[0].mean}
        )
    yield from (_line_parts if setting.measure.dimension == 1 else _solid_parts)(root, setting)


def _line_parts(root: Formula, setting: Setting) -> Iterator[Part]:
    for piece in (piece for ends in setting.line_support for piece in Function(root, *ends).pieces):
        middle = between(piece.left, piece.right)
        points = [[middle], [(piece.left + 6 * middle) / 7]] if piece.is_smooth else []
        yield Part(
            piece.formula, _is_affine(piece.formula, 1, points), {"interval": [piece.left, piece.right]}
        )


def _solid_parts(root: Formula, setting: Setting) -> Iterator[Part]:
    for solid in setting.solids:
        for cell, piece in cells(setting.pulled_back(root), Cell.around(solid.shape)):
            points = list(samples(cell))
            is_steady = is_continuous(solid.density, cell.polytope.bounds)
            charged = [point for point in points if is_steady and solid.is_charged_at(point)]
            is_analytic = piece.is_total and is_smooth(piece)
            is_affine = _is_affine(piece, cell.polytope.dimension, points if is_analytic else [])
            shown = piece if setting.chart is None else root
            yield Part(shown, is_affine, {"near": setting.placed(charged[0])} if charged else None)


def _is_affine(root: Formula, dimension: int, points: list[Any]) -> bool | None:
    if affine_coefficients(root, dimension) is not None:
        return True
    return False if any(is_curved_at(root, point) for point in points) else None


def lipschitz(loss: LossShape, continuity: Finding) -> Finding:
    """Condition (i): Lipschitz in y on compact sets, uniformly in x."""
    name, bounds, integrand = loss.loss.name, loss.setting.bounds, loss.integrand
    if name.startswith(("absolute", "huber", "pinball")):
        return holds("the slope of the loss is bounded")
    if loss.is_named and loss.loss.steepness is None:
        for point in loss.setting.points():
            return fails(
                "the loss has a cusp at the target", point=point, output=value_at(loss.target, point)
            )
    parts = [node for node in nodes(integrand, _arguments_with_output) if "y" not in node.variables]
    is_bounded = all(span(part, bounds).is_finite() for part in parts) or (
        bounds is not None and continuity.holds
    )
    rough = [node for node in _rough_nodes(integrand) if node.op != "select" or select_name(node) is None]
    if is_bounded and (
        loss.shape is not Shape.UNKNOWN or (not rough and not continuity.fails and integrand.is_total)
    ):
        return holds("the loss is bounded for bounded outputs, and convex or piecewise smooth in them")
    return undecided("no Lipschitz constant was found")


def differentiable(loss: LossShape) -> Finding:
    """Condition (ii): along no affine function does the loss have a corner on a set of positive measure."""
    rough = _rough_nodes(loss.integrand)
    if not loss.loss.has_corner or not rough:
        return holds("the loss is differentiable in y")
    if loss.is_named:
        corners, is_sure = [loss.target], True
    else:
        switches = [node.args[0] for node in rough if node.op == "select"]
        roots = [loss.root_of(switch) for switch in switches if loss.shapes[switch] is Shape.AFFINE]
        corners = [root for root in roots if root is not None]
        top = split_coefficient(loss.integrand)[1]
        is_sure = rough == [top] and top.op == "select" and select_name(top) == "abs"
        if len(corners) < len(rough):
            return undecided("the corners of the loss could not be placed")
    is_open = False
    for part in (part for corner in corners for part in parts_of(corner, loss.setting)):
        if part.is_affine and part.place and is_sure:
            reason = "the loss has a corner along an affine function, on a set of positive measure"
            return fails(reason, loss=loss.name, affine=str(part.formula), **part.place)
        is_open |= part.is_affine is not False
    if is_open:
        return undecided("the corners of the loss may follow an affine function")
    return holds("the corners of the loss follow no affine function on a set of positive volume")


def _arguments_with_output(node: Formula) -> tuple[Formula, ...]:
    return node.args if "y" in node.variables else ()


def _rough_nodes(root: Formula) -> list[Formula]:
    """The operations that may not be differentiable in y."""
    return [node for node in nodes(root, _arguments_with_output) if "y" in node.variables and _is_rough(node)]


def _is_rough(node: Formula) -> bool:
    if node.op in ("select", "floor"):
        return "y" in node.args[0].variables
    if node.op == "log":
        return node.args[0].op != "cosh"
    return node.op in ("tan", "opaque") or (node.op == "pow" and not is_natural(node.args[1]))
