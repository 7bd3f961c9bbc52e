"""Sets given by inequalities, as polytopes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from exactsig.errors import InputError, LimitError
from exactsig.formulas import Formula, relation, select
from exactsig.geometry.cells import affine_coefficients, as_halfspace
from exactsig.geometry.expansions import is_zero
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import HalfSpace, Polytope
from exactsig.geometry.shapes import affine_formula
from exactsig.geometry.switches import Switches, choose, is_polynomial, open_nodes

MAX_BRANCHES = 4096


def highest_coordinate(sources: Sequence[Any]) -> int:
    """The dimension that the names of the variables suggest."""
    indices = (int(index) for source in sources for index in re.findall(r"\bx(\d{1,6})\b", str(source)))
    return max(indices, default=1)


def read_walls(source: Any, dimension: int, *symbols: str) -> list[Formula]:
    """Formulas that are nonnegative where an inequality, or a chain such as 0 <= x1 <= 1, holds."""
    links = [source]
    if (
        isinstance(source, str)
        and "Piecewise" not in source
        and len(words := re.split("([<>]=?|==)", source)) > 3
    ):
        links = ["".join(words[i : i + 3]) for i in range(0, len(words) - 2, 2)]
    walls = []
    for link in links:
        difference, comparison = relation(link, (*coordinates(dimension), *symbols))
        if comparison == "!=":
            raise InputError("!= does not bound a domain")
        walls += [-difference, difference] if comparison == "==" else [-difference]
        if comparison == "<" and (not is_polynomial(difference) or is_zero(difference)):
            # The two sides may be equal on more than a null set, as in relu(x1) > 0.
            walls.append(select(difference, 1, -1, -1))
    return walls


def enclosing_polytopes(walls: Sequence[Formula], dimension: int) -> Iterator[tuple[Polytope, list[Formula]]]:
    """Disjoint polytopes, each with the walls that are not flat and rational, and so still have to cut it.

    A wall with kinks, such as 1 - abs(x1) - abs(x2), is taken one branch at a time.
    """
    switches, count = Switches(), 0
    stack: list[tuple[list[HalfSpace], list[Formula]]] = [([HalfSpace([0] * dimension, 1)], list(walls))]
    while stack:
        known, rest = stack.pop()
        rest = [switches.canonical(wall) for wall in rest]
        kinks = (node.args[0] for wall in rest for node in open_nodes(wall) if node.op == "select")
        found = (
            (switch, plane) for switch in kinks if (plane := as_halfspace(switch, dimension)) is not None
        )
        if (kink := next(found, None)) is not None:
            if (count := count + 1) > MAX_BRANCHES:
                raise LimitError(f"the inequalities have more than {MAX_BRANCHES} branches")
            for sign, side in ((-1, -kink[1]), (1, kink[1])):
                stack.append(([*known, side], [choose(wall, {kink[0]: sign}) for wall in rest]))
            continue
        curved = [wall for wall in rest if as_halfspace(wall, dimension) is None]
        known += [plane for wall in rest if (plane := _enclosing_halfspace(wall, dimension)) is not None]
        yield _bounded(known, curved, dimension), curved


def _bounded(known: list[HalfSpace], curved: list[Formula], dimension: int) -> Polytope:
    try:
        return Polytope.from_halfspaces(known)
    except InputError as error:
        if isinstance(error, LimitError) or not curved:
            raise
    from exactsig.geometry.decision import bounding_radius

    radius = bounding_radius(
        [*(affine_formula(side.normal, side.offset) for side in known), *curved], dimension
    )
    if radius is None:
        raise InputError(
            "the inequalities describe a set that seems unbounded; add bounds on the coordinates"
        )
    return Polytope.box([(-radius, radius)] * dimension).cut(*known)


def _enclosing_halfspace(wall: Formula, dimension: int) -> HalfSpace | None:
    row = affine_coefficients(wall, dimension)
    if row is None or any(entry.rational is None for entry in row[1:]):
        return None
    offset = row[0].bounds(3)[1] if row[0].rational is None else row[0].rational
    return HalfSpace([entry.rational for entry in row[1:]], offset)
