"""Whether the density is positive somewhere on each hyperplane through the hull of the support.

Where the density jumps it counts as its larger limit, and on the boundary of the support as zero.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

from flint import fmpq

from exactsig.errors import InputError, Undecided
from exactsig.geometry import Ball, Cell
from exactsig.numbers import Value
from exactsig.relu.landscape.bodies import bodies, zero_planes
from exactsig.relu.landscape.faces import Patch, interfaces
from exactsig.relu.landscape.findings import Finding, boundary, fails, holds, hyperplane, undecided
from exactsig.relu.landscape.setting import Setting
from exactsig.relu.landscape.structure import is_continuous

SOLVER_SECONDS = 20

_VANISHES = "the density vanishes on a hyperplane that has mass on both sides"


def hyperplane_condition(setting: Setting) -> Finding:
    if setting.gaussians:
        return holds("the density is positive everywhere")
    if setting.atoms:
        return undecided("the measure has no density")
    if setting.measure.dimension == 1:
        return _on_line(setting)
    finding = _in_space(setting)
    if finding.fails and setting.chart is not None:
        return undecided(
            "a hyperplane without density exists, but it was not placed in a domain with irrational data"
        )
    return finding


def _on_line(setting: Setting) -> Finding:
    for (_, left), (right, _) in pairwise(setting.line_support):
        return fails(_VANISHES, **hyperplane([Value(1)], (left + right) / 2))
    for low, high in setting.line_support:
        density = setting.line_density.restricted(low, high)
        for point in [*density.zeros(), *density.breakpoints]:
            try:
                if low < point < high and all(density.limit(point, side) == 0 for side in (-1, 1)):
                    return fails(_VANISHES, **hyperplane([Value(1)], point))
            except InputError:
                continue  # An unbounded density is positive nearby.
    return holds("the density is positive between the ends of its support")


def _in_space(setting: Setting) -> Finding:
    try:
        found = [body for solid in setting.solids for body in bodies(solid, setting.measure)]
    except Undecided:
        shape, density = setting.solids[0]
        if len(setting.solids) > 1 or not isinstance(shape, Ball) or not is_continuous(density, shape.bounds):
            raise
        for plane in zero_planes(density, Cell.around(shape)):
            if shape.side(plane) == 0:
                return fails(_VANISHES, **boundary(plane))
        raise
    patches = [body for body in found if isinstance(body, Patch)]
    balls = [body for body in found if isinstance(body, Ball)]
    if len(found) > 1:
        witness = _separating_plane(patches, balls, _joined(patches), setting.measure.dimension)
        if witness is not None:
            return fails(_VANISHES, **witness)
    return holds("no hyperplane through the hull of the support avoids the set where the density is positive")


def _joined(patches: Sequence[Patch]) -> list[tuple[int, int]]:
    """The neighbours between which the density is positive somewhere."""
    pairs = []
    for face, i, j in interfaces(patches) if len(patches) > 1 else ():
        if j is not None:
            verdicts = [
                face.vanishing(formula)[0] if is_continuous(formula, polytope.bounds) else None
                for polytope, formula in (patches[i], patches[j])
            ]
            if False in verdicts:
                pairs.append((i, j))
            elif None in verdicts:
                raise Undecided("can't tell whether the density vanishes between two of its pieces")
    return pairs


def _separating_plane(
    patches: Sequence[Patch], balls: Sequence[Ball], joined: Sequence[tuple[int, int]], dimension: int
) -> dict[str, Any] | None:
    """One that cuts no body, parts no joined pair, and has bodies on both sides."""
    import z3

    context = z3.Context()
    solver = z3.Solver(ctx=context)
    solver.set(timeout=1000 * SOLVER_SECONDS)
    *normal, level = (z3.Real(f"n{i}", context) for i in range(dimension + 1))
    above = [z3.Bool(f"above{i}", context) for i in range(len(patches) + len(balls))]

    def height(point: Sequence[fmpq]) -> Any:
        return z3.Sum([a * z3.RealVal(str(x), context) for a, x in zip(normal, point, strict=True)]) - level

    corners = [patch.polytope.vertices for patch in patches] + [(ball.center,) for ball in balls]
    for side, points in zip(above, corners, strict=True):
        solver.add(*(z3.If(side, height(point) >= 0, height(point) <= 0) for point in points))
    clear = z3.And([height(point) != 0 for points in corners for point in points])
    for ball in balls:
        reach = z3.RealVal(str(ball.radius**2), context) * z3.Sum([a * a for a in normal])
        solver.add(height(ball.center) * height(ball.center) >= reach)
    solver.add(z3.Or(above), z3.Not(z3.And(above)), *(above[i] == above[j] for i, j in joined))
    # The first entry that is not zero is 1, and a hyperplane that touches no corner is the better witness.
    for wishes, axis in product([[clear], []], range(dimension)):
        verdict = solver.check(*wishes, normal[axis] == 1, *(a == 0 for a in normal[:axis]))
        if verdict == z3.unknown:
            raise Undecided("the search for a hyperplane between the parts of the support ran out of time")
        if verdict == z3.sat:
            *entries, last = (_value(solver.model().eval(a, model_completion=True)) for a in (*normal, level))
            return hyperplane(entries, last)
    return None


def _value(number: Any) -> Value:
    import z3

    if not z3.is_algebraic_value(number):
        return Value(fmpq(number.as_string()))
    near, error = fmpq(number.approx(50).as_string()), fmpq(1, 10**50)
    return Value.between(near - error, near + error)
