"""The support of a density as convex bodies, such that it is positive somewhere on every cut through one."""

from collections.abc import Iterator

from flint import fmpq

from exactsig.calculus import Function
from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, as_multivariate, select_name, substitute, variable
from exactsig.geometry import (
    Ball,
    Cell,
    HalfSpace,
    Measure,
    Point,
    Polytope,
    SignSearch,
    as_halfspace,
    coordinates,
    factors,
    is_zero,
    negative_point,
    split_at_kinks,
)
from exactsig.numbers import Value
from exactsig.relu.landscape.faces import Patch
from exactsig.relu.landscape.setting import Solid
from exactsig.relu.landscape.structure import is_continuous, radial_centers, radial_profile, span
from exactsig.relu.minimum import support

_UNKNOWN_ZEROS = "the set where the density vanishes could not be described"


def bodies(solid: Solid, measure: Measure) -> Iterator[Patch | Ball]:
    shape, density = solid
    if (bumps := _bumps(solid, measure)) is not None:
        yield from bumps
    elif isinstance(shape, Ball):
        if any(shape.side(plane) == 0 for plane in zero_planes(density, Cell.around(shape))):
            raise Undecided("the density vanishes on a hyperplane through a disc, which the rest may not")
        yield shape
    else:
        for polytope, piece in split_at_kinks(density, shape):
            if not is_zero(piece):
                parts = [polytope]
                for plane in zero_planes(piece, Cell(polytope)):
                    parts = [side for part in parts for side in part.split(plane) if side]
                yield from (Patch(part, piece) for part in parts)


def zero_planes(root: Formula, cell: Cell) -> list[HalfSpace]:
    """The only cuts through the cell on which the formula may tend to zero. If it is continuous, it does."""
    dimension, bounds = cell.polytope.dimension, cell.polytope.bounds
    if root.op == "cosh" or (extent := span(root, bounds)) > 0 or extent < 0:
        return []
    if root.op == "exp":
        return _none_if_bounded(root.args[0], cell)
    if root.op == "mul":
        return [plane for factor in root.args for plane in zero_planes(factor, cell)]
    if root.op == "pow" and (exponent := root.args[1].value) is not None:
        return zero_planes(root.args[0], cell) if exponent > 0 else _none_if_bounded(root.args[0], cell)
    if root.op == "select" and select_name(root) == "abs":
        return zero_planes(root.args[0], cell)
    if root.variables and (plane := as_halfspace(root, dimension)) is not None and any(plane.normal):
        return [plane]
    if len(root.variables) == 1:
        return _axis_planes(root, cell)
    if (polynomial := as_multivariate(root, coordinates(dimension))) is not None and not polynomial.is_zero():
        _, found = factors(root)
        if len(found) > 1 or (found and found[0].multiplicity > 1):
            return [plane for factor in found for plane in zero_planes(factor.formula, cell)]
        # A polynomial with no repeated factor changes sign across any hyperplane on which it vanishes.
        if polynomial.factor_squarefree()[1][-1][1] == 1 and SignSearch(root, cell).constant_sign():
            return []
    raise Undecided(_UNKNOWN_ZEROS)


def _none_if_bounded(inner: Formula, cell: Cell) -> list[HalfSpace]:
    """exp(u) and 1/u tend to zero only where u is unbounded."""
    if is_continuous(inner, cell.polytope.bounds) or span(inner, cell.polytope.bounds).is_finite():
        return []
    raise Undecided(_UNKNOWN_ZEROS)


def _axis_planes(root: Formula, cell: Cell) -> list[HalfSpace]:
    (name,), names = root.variables, coordinates(cell.polytope.dimension)
    low, high = cell.polytope.bounds[names.index(name)]
    function = Function(substitute(root, {name: variable("x")}), low, high)
    seams = [] if is_continuous(root, cell.polytope.bounds) else function.breakpoints
    zeros = [zero.rational for zero in (*function.zeros(), *seams) if low < zero < high]
    if None in zeros or any(is_zero(piece.formula) for piece in function.pieces):
        raise Undecided(_UNKNOWN_ZEROS)
    return [HalfSpace([int(other == name) for other in names], -zero) for zero in zeros if zero is not None]


def _bumps(solid: Solid, measure: Measure) -> list[Ball] | None:
    """The supports of a radial density, or of the radial terms of a sum, if they are balls within the shape.

    A cut through such a ball meets every sphere near its rim, so holes in the density do no harm.
    """
    shape, density = solid
    for terms in ([density], density.args if density.op == "add" else []):
        balls = [_bump(term, shape, radial_centers(term, measure)) for term in terms]
        if balls and None not in balls:
            return [ball for ball in balls if ball is not None]
    return None


def _bump(term: Formula, shape: Polytope | Ball, centers: list[Point]) -> Ball | None:
    for center in [shape.center, *centers] if isinstance(shape, Ball) else centers:
        if (profile := radial_profile(term, center)) is None:
            continue
        is_concentric = isinstance(shape, Ball) and center == shape.center
        far = sum(
            (abs(low - c) + abs(high - c) for c, (low, high) in zip(center, shape.bounds, strict=True)),
            fmpq(),
        )
        far = shape.radius if isinstance(shape, Ball) and is_concentric else far
        if not (is_concentric or profile.is_total or _is_defined(profile, far)):
            continue
        rings = support(Function(profile, 0, far))
        radius = rings[-1][1].rational if rings else None
        is_bump = negative_point(profile, Value(0), Value(far))[0] is False
        if radius is not None and is_bump and _is_within(Ball(center, radius), shape):
            return Ball(center, radius)
    return None


def _is_defined(profile: Formula, far: fmpq) -> bool:
    try:
        Function(profile, 0, far)
    except InputError:
        return False
    return True


def _is_within(ball: Ball, shape: Polytope | Ball) -> bool:
    if isinstance(shape, Polytope):
        return all(ball.side(facet) == 1 for facet in shape.facets)
    distance = sum((a - b) ** 2 for a, b in zip(ball.center, shape.center, strict=True))
    return bool(ball.radius <= shape.radius and distance <= (shape.radius - ball.radius) ** 2)
