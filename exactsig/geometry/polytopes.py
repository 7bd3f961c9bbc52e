"""Half-spaces and bounded convex polytopes with rational data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpz_mat

from exactsig.errors import InputError
from exactsig.geometry import cones
from exactsig.geometry.cones import Ray, Vector
from exactsig.geometry.moments import (
    box_integral,
    cut_box_integral,
    polynomial_ring,
    pyramid_integral,
    pyramids,
)
from exactsig.numbers import to_rational

Point = tuple[fmpq, ...]

# From this dimension on, a box with one cut has so many more faces than corners that it gets its own method.
_MANY_FACES = 4


@dataclass(frozen=True, init=False)
class HalfSpace:
    """The set where offset + normal . x >= 0. It is scaled to coprime integers, so equal sets are equal."""

    row: Vector

    def __init__(self, normal: Iterable[Any], offset: Any = 0) -> None:
        entries = [offset, *normal]
        whole = all(type(entry) is int for entry in entries)
        row = cones.primitive(entries) if whole else cones.cleared(map(to_rational, entries))
        object.__setattr__(self, "row", row)

    @property
    def offset(self) -> int:
        return self.row[0]

    @property
    def normal(self) -> Vector:
        return self.row[1:]

    def __neg__(self) -> HalfSpace:
        """The closed half-space on the other side."""
        return HalfSpace([-entry for entry in self.normal], -self.offset)

    def height(self, point: Sequence[fmpq]) -> fmpq:
        return sum((a * x for a, x in zip(self.normal, point, strict=True)), fmpq(self.offset))


class Polytope:
    """A bounded convex polytope, up to sets of volume zero: a flat one is empty, and so is false.

    >>> triangle = Polytope.hull([(0, 0), (1, 2), (3, 0), (1, 1)])
    >>> [part.volume for part in triangle.split(HalfSpace([1, 0], -1))]
    [1, 2]
    """

    def __init__(self, dimension: int, rows: Sequence[Vector] = (), rays: Sequence[Ray] | None = ()) -> None:
        """Use `hull`, `from_halfspaces` or `box`. A vertex x is the ray (q, q x), for an integer q > 0."""
        self.dimension = dimension
        self._rows = tuple(rows)
        self._known_rays = rays

    @classmethod
    def box(cls, bounds: Iterable[Sequence[Any]]) -> Polytope:
        ends = [(to_rational(low), to_rational(high)) for low, high in bounds]
        if any(low >= high for low, high in ends):
            return cls(len(ends))
        rows = [
            HalfSpace([sign * (j == i) for j in range(len(ends))], -sign * end).row
            for i, pair in enumerate(ends)
            for sign, end in zip((1, -1), pair, strict=True)
        ]
        # The 2^n corners are listed only when something needs them.
        box = cls(len(ends), rows, None)
        box.bounds, box.is_box = tuple(ends), True
        return box

    @classmethod
    def hull(cls, points: Iterable[Sequence[Any]]) -> Polytope:
        vectors = sorted({cones.cleared([fmpq(1), *map(to_rational, point)]) for point in points})
        dimension = _common_dimension(vectors, "vertices")
        facets = cones.extreme_rays(vectors)
        if facets is None:
            return cls(dimension)
        masks = cones.transposed([mask for _, mask in facets], len(vectors))
        corners = set(cones.maximal(masks))
        rays = [(vector, mask) for vector, mask in zip(vectors, masks, strict=True) if mask in corners]
        return cls(dimension, [row for row, _ in facets], rays)

    @classmethod
    def from_halfspaces(cls, halfspaces: Iterable[HalfSpace]) -> Polytope:
        rows = sorted({halfspace.row for halfspace in halfspaces})
        dimension = _common_dimension(rows, "inequalities")
        rows = [row for row in rows if any(row)] + [(1,) + (0,) * dimension]
        # Dependent columns are directions along which nothing changes; without them the cone is pointed.
        columns = cones.pivot_columns(fmpz_mat([list(row) for row in rows]))
        rays = cones.extreme_rays([tuple(row[j] for j in columns) for row in rows]) or []
        if not any(ray[0] for ray, _ in rays):
            return cls(dimension)
        if len(columns) <= dimension or not all(ray[0] for ray, _ in rays):
            raise InputError("the inequalities describe an unbounded set")
        flat = fmpz_mat([list(ray) for ray, _ in rays]).rank() <= dimension
        return cls(dimension) if flat else cls(dimension, rows, rays)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def __repr__(self) -> str:
        if self.is_box:
            return f"Polytope.box({[tuple(map(str, pair)) for pair in self.bounds]})"
        return f"Polytope.hull({[tuple(map(str, vertex)) for vertex in self.vertices]})"

    @cached_property
    def _rays(self) -> Sequence[Ray]:
        if self._known_rays is not None:
            return self._known_rays
        cones.check_ray_count(2**self.dimension)
        return [
            (
                cones.cleared([fmpq(1), *(self.bounds[i][side] for i, side in enumerate(sides))]),
                sum(1 << 2 * i + side for i, side in enumerate(sides)),
            )
            for sides in product((0, 1), repeat=self.dimension)
        ]

    @cached_property
    def vertices(self) -> tuple[Point, ...]:
        return tuple(tuple(fmpq(entry, ray[0]) for entry in ray[1:]) for ray, _ in self._rays)

    @cached_property
    def incidence(self) -> dict[HalfSpace, int]:
        """For each facet, a bit for each of `vertices` that lies on it."""
        masks = cones.transposed([mask for _, mask in self._rays], len(self._rows))
        rows = dict(zip(masks, self._rows, strict=True))
        return {HalfSpace(rows[mask][1:], rows[mask][0]): mask for mask in cones.maximal(masks)}

    @cached_property
    def facets(self) -> tuple[HalfSpace, ...]:
        """The inequalities, none of them redundant."""
        if self._known_rays is None:
            return tuple(HalfSpace(row[1:], row[0]) for row in self._rows)
        return tuple(self.incidence)

    @cached_property
    def bounds(self) -> tuple[tuple[fmpq, fmpq], ...]:
        """The least and greatest value of each coordinate."""
        return tuple((min(values), max(values)) for values in zip(*self.vertices, strict=True))

    @cached_property
    def is_box(self) -> bool:
        return len(self._rays) == 2**self.dimension and all(
            facet.normal.count(0) == self.dimension - 1 for facet in self.facets
        )

    def contains(self, point: Sequence[Any]) -> bool:
        exact = [to_rational(entry) for entry in point]
        return bool(self) and all(facet.height(exact) >= 0 for facet in self.facets)

    def split(self, halfspace: HalfSpace) -> tuple[Polytope, Polytope]:
        """The parts outside and inside the half-space. A part that is everything is this very object."""
        row = halfspace.row
        if len(row) != self.dimension + 1:
            raise InputError(
                f"a half-space in {len(row) - 1} dimensions can't cut a polytope in {self.dimension}"
            )
        if self._known_rays is None and halfspace.normal.count(0) == self.dimension - 1:
            return self._split_box(halfspace)
        heights = [cones.dot(row, ray) for ray, _ in self._rays]
        if min(heights, default=0) >= 0:
            return Polytope(self.dimension), self
        if max(heights) <= 0:
            return self, Polytope(self.dimension)
        below, above = cones.divide(self._rays, heights, 1 << len(self._rows))
        return (
            Polytope(self.dimension, (*self._rows, tuple(-entry for entry in row)), below),
            Polytope(self.dimension, (*self._rows, row), above),
        )

    def _split_box(self, halfspace: HalfSpace) -> tuple[Polytope, Polytope]:
        axis, slope = next((i, entry) for i, entry in enumerate(halfspace.normal) if entry)
        level, (low, high) = fmpq(-halfspace.offset, slope), self.bounds[axis]
        if low < level < high:
            before, after = self.bounds[:axis], self.bounds[axis + 1 :]
            below, above = (Polytope.box([*before, ends, *after]) for ends in ((low, level), (level, high)))
        else:
            below, above = (Polytope(self.dimension), self)[:: 1 if level <= low else -1]
        return (below, above) if slope > 0 else (above, below)

    def cut(self, *halfspaces: HalfSpace) -> Polytope:
        """The part inside all the half-spaces."""
        part = self
        for halfspace in halfspaces:
            part = part.split(halfspace)[1]
        return part

    def intersection(self, other: Polytope) -> Polytope:
        return self.cut(*other.facets) if other else other

    def without(self, other: Polytope) -> list[Polytope]:
        """The part outside `other`, as polytopes with disjoint interiors."""
        if not self.intersection(other):
            return [self] if self else []
        parts, rest = [], self
        for facet in other.facets:
            outside, rest = rest.split(facet)
            parts.append(outside)
        return [part for part in parts if part]

    def subfaces(self, face: int) -> list[int]:
        """The facets of a face, each face being a bit for each of its `vertices`."""
        return cones.maximal(face & mask for mask in self.incidence.values() if 0 != face & mask != face)

    def outline(self) -> list[Point]:
        """The vertices of a polygon, anticlockwise."""
        if not self:
            return []
        first, *rest = sorted(self.vertices)
        # Seen from the leftmost vertex, dy / (dx + |dy|) grows with the angle.
        return [
            first,
            *sorted(rest, key=lambda v: (v[1] - first[1]) / (v[0] - first[0] + abs(v[1] - first[1]))),
        ]

    @cached_property
    def _pyramids(self) -> Any:
        return pyramids(self.vertices, self.subfaces)

    def integral(self, polynomial: fmpq_mpoly) -> fmpq:
        """The integral of a polynomial, whose variables are the coordinates in order."""
        if not self or polynomial.is_zero():
            return fmpq(0)
        if self.is_box:
            return box_integral(self.bounds, polynomial)
        if self.dimension >= _MANY_FACES:
            oblique = [facet for facet in self.facets if facet.normal.count(0) < self.dimension - 1]
            if len(oblique) == 1:
                return cut_box_integral(self.bounds, oblique[0].row, polynomial)
        return pyramid_integral(self._pyramids, polynomial)

    @cached_property
    def volume(self) -> fmpq:
        return self.integral(polynomial_ring(self.dimension).constant(1))


def _common_dimension(vectors: Sequence[Vector], what: str) -> int:
    lengths = {len(vector) - 1 for vector in vectors}
    if not lengths or lengths == {0}:
        raise InputError(f"no {what} were given")
    if len(lengths) > 1:
        raise InputError(f"the {what} have different numbers of coordinates: {sorted(lengths)}")
    return lengths.pop()
