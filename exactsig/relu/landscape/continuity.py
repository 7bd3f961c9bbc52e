"""Whether a density is continuous on all of space, and a formula on the support. Null sets are ignored."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from flint import fmpq

from exactsig.calculus import Function
from exactsig.errors import InputError
from exactsig.formulas import ZERO, Formula
from exactsig.geometry import Ball, Cell, Point, Polytope, cells, split_at_kinks
from exactsig.numbers import Value
from exactsig.relu.landscape.faces import Patch, interfaces
from exactsig.relu.landscape.findings import Finding, fails, holds, undecided
from exactsig.relu.landscape.setting import Setting, Solid
from exactsig.relu.landscape.structure import is_continuous, radial_profile, sign_at, value_at

_UNSURE = undecided("no jump was found, but continuity was not shown")


def continuous_density(setting: Setting) -> Finding:
    if setting.atoms:
        return fails("the measure has an atom, and so no density", point=setting.atoms[0])
    if setting.measure.dimension == 1:
        doubts = list(_line_jumps(setting.line_density, "the density", with_ends=True))
    else:
        doubts = _until_failure(_density_jumps(setting))
    return _worst(doubts) or holds("the density is continuous, and zero on the boundary of the domain")


def continuous_on_support(root: Formula, name: str, setting: Setting) -> Finding:
    if is_continuous(root, setting.bounds):
        return holds(f"{name} is built from continuous operations")
    if setting.gaussians or (setting.atoms and setting.regions):
        return _UNSURE
    if setting.measure.dimension == 1:
        doubts = [d for ends in setting.line_support for d in _line_jumps(Function(root, *ends), name)]
    else:
        doubts = _until_failure(_formula_jumps(setting.pulled_back(root), name, setting))
    return _worst(doubts) or holds(f"the pieces of {name} meet on the support")


def _until_failure(doubts: Iterator[Finding]) -> list[Finding]:
    found = []
    for doubt in doubts:
        found.append(doubt)
        if doubt.fails:
            break
    return found


def _worst(doubts: Sequence[Finding]) -> Finding | None:
    return next((doubt for doubt in doubts if doubt.fails), doubts[0] if doubts else None)


def _line_jumps(function: Function, name: str, with_ends: bool = False) -> Iterator[Finding]:
    """`with_ends` takes the function to be zero outside its interval."""
    if not all(piece.is_smooth for piece in function.pieces):
        yield _UNSURE
        return
    for index, point in enumerate(function.breakpoints if function.pieces else []):
        inside = [side for side, end in ((-1, 0), (1, len(function.pieces))) if index != end]
        try:
            limits = [
                function.limit(point, side) if side in inside else Value(0)
                for side in ((-1, 1) if with_ends else inside)
            ]
        except InputError:
            yield fails(f"{name} has no finite limit", point=[point])
            continue
        if (order := limits[0].compare(limits[-1])) != 0:
            yield fails(f"{name} jumps", point=[point], limits=limits) if order else _UNSURE


def _density_jumps(setting: Setting) -> Iterator[Finding]:
    patches = []
    for shape, density in setting.solids:
        if isinstance(shape, Polytope):
            whole = is_continuous(density, shape.bounds)
            patches += [
                Patch(*pair) for pair in ([(shape, density)] if whole else split_at_kinks(density, shape))
            ]
    balls = [solid for solid in setting.solids if isinstance(solid.shape, Ball)]
    for jump in _patch_jumps(patches, outside=ZERO):
        if jump is None or any(ball.shape.contains(jump[0]) for ball in balls):
            yield _UNSURE
        else:
            yield fails("the density jumps", point=setting.placed(jump[0]), limits=jump[1])
    for ball in balls:
        yield from _rim_jumps(ball, setting)


def _rim_jumps(solid: Solid, setting: Setting) -> Iterator[Finding]:
    ball, density = solid
    assert isinstance(ball, Ball)
    if (profile := radial_profile(density, ball.center)) is not None:
        function = Function(profile, 0, ball.radius)
        if not any(_line_jumps(function, "")) and function.limit(ball.radius, -1).sign() == 0:
            return
    elif is_continuous(density, ball.bounds) and _has_radial_zero_factor(solid):
        return
    for point in _rim_points(ball) if is_continuous(density, ball.bounds) else ():
        is_alone = not any(other is not solid and other.shape.contains(point) for other in setting.solids)
        if is_alone and sign_at(density, point):
            yield fails(
                "the density jumps", point=setting.placed(point), limits=[value_at(density, point), Value(0)]
            )
    yield _UNSURE


def _has_radial_zero_factor(solid: Solid) -> bool:
    ball, density = solid
    assert isinstance(ball, Ball)
    profiles = (
        radial_profile(factor, ball.center) for factor in (density.args if density.op == "mul" else ())
    )
    return any(profile is not None and sign_at(profile, [ball.radius]) == 0 for profile in profiles)


def _rim_points(ball: Ball) -> Iterator[Point]:
    x, y, *rest = ball.center
    for a, b in ((0, 5), (5, 0), (0, -5), (-5, 0), (3, 4), (-4, 3), (-3, -4), (4, -3)):
        yield (x + ball.radius * fmpq(a, 5), y + ball.radius * fmpq(b, 5), *rest)


def _patch_jumps(
    patches: Sequence[Patch], outside: Formula | None
) -> Iterator[tuple[Point, list[Value | None]] | None]:
    """Points with their two limits, and None for each doubt."""
    sure = [is_continuous(formula, polytope.bounds) for polytope, formula in patches]
    yield from [] if all(sure) else [None]
    for face, i, j in interfaces(patches):
        sides = patches[i].formula, outside if j is None else patches[j].formula
        if sides[1] is not None and sure[i] and (j is None or sure[j]):
            vanishes, point = face.vanishing(sides[0] - sides[1])
            if not vanishes:
                yield (
                    None if point is None else (point, [value_at(sides[0], point), value_at(sides[1], point)])
                )


def _formula_jumps(root: Formula, name: str, setting: Setting) -> Iterator[Finding]:
    solids = setting.solids
    parts = [
        [Patch(cell.polytope, f) for cell, f in cells(root, Cell.around(solid.shape))] for solid in solids
    ]
    for solid, patches in zip(solids, parts, strict=True):
        for jump in _patch_jumps(patches, outside=None):
            if (
                jump is not None
                and _is_inside(solid, jump[0])
                and is_continuous(solid.density, solid.shape.bounds)
            ):
                yield fails(f"{name} jumps", point=setting.placed(jump[0]), limits=jump[1])
            yield _UNSURE
    # Regions that touch, even at a corner, must agree there.
    for (first, own), (second, other) in combinations(zip(solids, parts, strict=True), 2):
        if len({patch.formula for patch in own + other}) > 1 and not _are_apart(first.shape, second.shape):
            yield _UNSURE


def _is_inside(solid: Solid, point: Point) -> bool:
    shape = solid.shape
    if isinstance(shape, Ball):
        is_inner = sum((x - c) ** 2 for x, c in zip(point, shape.center, strict=True)) < shape.radius**2
        return is_inner and solid.is_charged_at(point)
    return solid.is_charged_at(point)


def _are_apart(first: Polytope | Ball, second: Polytope | Ball) -> bool:
    """Whether the closed shapes plainly have no point in common."""
    if isinstance(first, Ball) and isinstance(second, Ball):
        distance = sum((a - b) ** 2 for a, b in zip(first.center, second.center, strict=True))
        return bool(distance > (first.radius + second.radius) ** 2)
    return any(a[1] < b[0] or b[1] < a[0] for a, b in zip(first.bounds, second.bounds, strict=True))
