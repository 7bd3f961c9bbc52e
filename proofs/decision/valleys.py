"""Formulas that vanish along a whole line or curve, as a convexity inequality does on the diagonal.

If f and its first k - 1 derivatives in x vanish on x = g(others), then by Taylor's theorem f is its k-th
derivative, somewhere between x and g, times (x - g)**k / k!.
"""

import itertools
from dataclasses import dataclass
from functools import lru_cache

from flint import arb, fmpq

from exactsig.formulas import Formula, enclose, nodes, select_name, substitute, variable
from exactsig.numbers import Value
from proofs.decision.boxes import Box, balls, corners
from proofs.decision.enclosures import breaks, case, partial, twins
from proofs.decision.points import rough_sign_at, sign_at, substituted, vanishes

_MAX_ORDER = 10
_MAX_CANDIDATES = 24
_MAX_NODES = 400


@dataclass(frozen=True)
class Valley:
    name: str
    floor: Formula
    order: int
    derivative: Formula


def is_nonnegative(formula: Formula, box: Box) -> bool:
    """Whether valleys show that the formula is at least 0 on the closed box. It may have one switch."""
    if not breaks(formula):
        return any(_rises_from(valley, formula, box) for valley in _valleys(formula))
    switch = breaks(formula)[0].args[0]
    if breaks(formula)[0].op != "select" or not enclose(switch, balls(box)).is_finite():
        return False
    # Where abs, max or min switches, its branches agree, and the case of either side includes the switch.
    is_continuous = all(map(select_name, twins(formula, switch)))
    for side in (-1, 1) if is_continuous else (-1, 0, 1):
        branch = case(formula, switch, side)
        rises = (
            _rises_from(valley, branch, box, _side_of(valley, switch, side)) for valley in _valleys(branch)
        )
        if not enclose(branch, balls(box)) >= 0 and not any(rises):
            return False
    return True


def _side_of(valley: Valley, switch: Formula, side: int) -> int | None:
    """The sign of x - g where the switch has the sign `side`, if the switch is a multiple of x - g."""
    slope = partial(switch, valley.name).rational
    if not slope or not switch.is_total or not vanishes(substitute(switch, {valley.name: valley.floor})):
        return None
    return side if slope > 0 else -side


def _rises_from(valley: Valley, formula: Formula, box: Box, side: int | None = None) -> bool:
    hull = balls(box)
    hull[valley.name] = hull[valley.name].union(enclose(valley.floor, hull))
    leading = enclose(valley.derivative, hull)
    if not _is_analytic(formula, hull) or not (leading > 0 or leading < 0):
        return False
    sign = 1 if leading > 0 else -1
    if valley.order % 2 == 0:
        return sign > 0
    if side is not None:
        return side in (0, sign)
    # An affine function has its extremes at the corners.
    offset = variable(valley.name) - valley.floor
    sides = {name: box[name] for name in box if name in offset.variables}
    is_affine = all(not partial(offset, name).variables for name in sides)
    return is_affine and all(
        sign_at(offset, corner) in (0, sign) for corner in corners(sides, 2 ** len(sides))
    )


def _is_analytic(formula: Formula, hull: dict[str, arb]) -> bool:
    radicands = [node.args[0] for node in nodes(formula) if node.op == "pow" and not node.is_total]
    return enclose(formula, hull).is_finite() and all(enclose(base, hull) != 0 for base in radicands)


@lru_cache(maxsize=256)
def _valleys(formula: Formula) -> list[Valley]:
    if breaks(formula):
        return []
    names = sorted(formula.variables)
    pairs = itertools.combinations(map(variable, names), 2)
    curves = [node.args[0] for node in nodes(formula) if node.op not in ("add", "mul") and node.args]
    curves += [curve for x, y in pairs for curve in (x - y, x + y)]
    floors: dict[tuple[str, Formula], None] = {}
    for curve, name in itertools.product(curves, names):
        if len(curve.variables) > 1 and curve.is_total and (slope := partial(curve, name).rational):
            floors[name, substitute(curve, {name: 0}) / -slope] = None
    found = (_valley(formula, *candidate) for candidate in itertools.islice(floors, _MAX_CANDIDATES))
    return [valley for valley in found if valley.order]


def _valley(formula: Formula, name: str, floor: Formula) -> Valley:
    sample = {other: Value(fmpq(37 + 11 * k, 103)) for k, other in enumerate(sorted(formula.variables))}
    order = 0
    while order < _MAX_ORDER and len(nodes(formula)) < _MAX_NODES:
        on_floor = substituted(formula, {name: floor})
        if on_floor is None or rough_sign_at(on_floor, sample) or not vanishes(on_floor):
            break
        formula, order = partial(formula, name), order + 1
    # The derivative of sinc has a branch, and its own derivative is wrong on the switch.
    return Valley(name, floor, 0 if breaks(formula) else order, formula)
