"""Where polytopes that carry formulas meet each other, or nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flint import fmpq

from exactsig.formulas import Formula, substitute, variable
from exactsig.geometry import (
    Cell,
    HalfSpace,
    Point,
    Polytope,
    SignSearch,
    affine_formula,
    centroid,
    coordinates,
    is_zero,
)
from exactsig.relu.landscape.structure import sign_at


class Patch(NamedTuple):
    polytope: Polytope
    formula: Formula


@dataclass(frozen=True)
class Face:
    """Part of a hyperplane, seen along the first axis that is not parallel to it."""

    plane: HalfSpace
    shadow: Polytope

    @classmethod
    def of(cls, polytope: Polytope, facet: HalfSpace) -> Face:
        axis = _axis(facet)
        if polytope.is_box:
            return cls(facet, Polytope.box(polytope.bounds[:axis] + polytope.bounds[axis + 1 :]))
        corners = [v[:axis] + v[axis + 1 :] for v in polytope.vertices if facet.height(v) == 0]
        return cls(facet, Polytope.hull(corners))

    def _lifted(self, point: Point) -> Point:
        axis = _axis(self.plane)
        height = self.plane.height((*point[:axis], fmpq(0), *point[axis:]))
        return (*point[:axis], -height / self.plane.normal[axis], *point[axis:])

    def _restricted(self, root: Formula) -> Formula:
        axis, normal = _axis(self.plane), self.plane.normal
        images = [variable(name) for name in coordinates(len(normal) - 1)]
        rest = affine_formula(normal[:axis] + normal[axis + 1 :], self.plane.offset)
        images.insert(axis, rest * fmpq(-1, normal[axis]))
        return substitute(root, dict(zip(coordinates(len(normal)), images, strict=True)))

    def vanishing(self, root: Formula) -> tuple[bool | None, Point | None]:
        """Whether a continuous formula is zero all over the face, and if not, a point where it isn't."""
        restricted, middle = self._restricted(root), inner_point(self.shadow)
        if restricted.op == "undefined":
            return None, None
        if any(map(is_zero, [restricted, *(restricted.args if restricted.op == "mul" else ())])):
            return True, None
        if sign_at(restricted, middle):
            return False, self._lifted(middle)
        search = SignSearch(restricted, Cell(self.shadow))
        verdicts = [search.is_never(sign) for sign in (1, -1)]
        if search.witnesses:
            return False, self._lifted(next(iter(search.witnesses.values())))
        return all(verdicts) or None, None


def inner_point(polytope: Polytope) -> Point:
    return centroid(list(zip(*polytope.bounds, strict=True)) if polytope.is_box else polytope.vertices)


def interfaces(patches: Sequence[Patch]) -> Iterator[tuple[Face, int, int | None]]:
    """Each piece of each facet once, with the patches on its sides. The patches must not overlap."""
    owners: dict[HalfSpace, list[int]] = defaultdict(list)
    for i, (polytope, _) in enumerate(patches):
        for facet in polytope.facets:
            owners[facet].append(i)
    for i, (polytope, _) in enumerate(patches):
        for facet in polytope.facets:
            face = Face.of(polytope, facet)
            bare = [face.shadow]
            for j in owners.get(-facet, []):
                other = Face.of(patches[j].polytope, -facet).shadow
                if i < j and (shared := face.shadow.intersection(other)):
                    yield replace(face, shadow=shared), i, j
                bare = [kept for part in bare for kept in part.without(other)]
            yield from ((replace(face, shadow=part), i, None) for part in bare)


def _axis(plane: HalfSpace) -> int:
    return next(i for i, entry in enumerate(plane.normal) if entry)
