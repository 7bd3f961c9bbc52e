"""Measures: sums of densities on shapes, weighted points and Gaussians."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from flint import fmpq_mpoly

from exactsig.errors import Unsupported
from exactsig.formulas import Formula, as_multivariate, select
from exactsig.geometry.cells import split_at_kinks
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import HalfSpace, Polytope
from exactsig.geometry.shapes import Interval, Shape, affine_formula, bounding_box
from exactsig.numbers import Value


@dataclass(frozen=True, eq=False)
class Region:
    """A density on a shape. In one dimension the shape is always an `Interval`.

    If only the part where all `walls` are nonnegative belongs to the domain, the density is zero elsewhere.
    """

    shape: Shape
    density: Formula
    walls: tuple[Formula, ...] = ()

    def within(self, wall: Formula) -> "Region":
        return Region(self.shape, select(wall, 0, self.density, self.density), (*self.walls, wall))


@dataclass(frozen=True, eq=False)
class PointSet:
    points: tuple[tuple[Value, ...], ...]
    weights: tuple[Value, ...]


Part = Region | PointSet | Gaussian


@dataclass(frozen=True, eq=False)
class Measure:
    """The sum of its parts. It is not normalised. Build one with `measure`, which checks the input."""

    dimension: int
    parts: tuple[Part, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return coordinates(self.dimension)

    def intervals(self) -> list[tuple[Value, Value, Formula]] | None:
        """(a, b, density) for each part, if all of them are intervals."""
        found = [
            (part.shape.low, part.shape.high, part.density)
            for part in self.parts
            if isinstance(part, Region) and isinstance(part.shape, Interval)
        ]
        return found if self.dimension == 1 and len(found) == len(self.parts) else None

    def polynomial_parts(self) -> list[tuple[Polytope, fmpq_mpoly]] | None:
        """The measure as rational polynomial densities on rational polytopes, if it can be written so."""
        return self._polynomial_parts

    @cached_property
    def _polynomial_parts(self) -> list[tuple[Polytope, fmpq_mpoly]] | None:
        found = []
        for part in self.parts:
            if not isinstance(part, Region) or (polytope := _as_polytope(part.shape)) is None:
                return None
            for cell, piece in split_at_kinks(part.density, polytope):
                if (density := as_multivariate(piece, self.variables)) is None:
                    return None
                if not density.is_zero():
                    found.append((cell, density))
        return found

    def __getstate__(self) -> dict[str, object]:
        return {"dimension": self.dimension, "parts": self.parts}

    def bounds(self) -> list[tuple[Value, Value]] | None:
        """A box that holds the measure, or None if it is unbounded or has no parts."""
        boxes = []
        for part in self.parts:
            if isinstance(part, Gaussian):
                return None
            if isinstance(part, Region):
                boxes.append(bounding_box(part.shape))
            else:
                boxes += [[(entry, entry) for entry in point] for point in part.points]
        sides = [list(zip(*ends, strict=True)) for ends in zip(*boxes, strict=True)]
        return [(min(lows), max(highs)) for lows, highs in sides] or None

    def restricted(self, *halfspaces: HalfSpace) -> "Measure":
        """The measure within all these closed half-spaces."""
        parts: Sequence[Part] = self.parts
        for halfspace in halfspaces:
            parts = [kept for part in parts for kept in _restricted(part, halfspace)]
        return Measure(self.dimension, tuple(parts))


def _as_polytope(shape: Shape) -> Polytope | None:
    if isinstance(shape, Interval) and shape.low.rational is not None and shape.high.rational is not None:
        return Polytope.box([(shape.low.rational, shape.high.rational)])
    return shape if isinstance(shape, Polytope) else None


def _restricted(part: Part, halfspace: HalfSpace) -> Iterator[Part]:
    normal, offset = halfspace.normal, halfspace.offset
    if not any(normal):
        yield from [part] if offset >= 0 else []
    elif isinstance(part, Gaussian):
        raise Unsupported("a Gaussian measure can't be restricted to a half-space")
    elif isinstance(part, PointSet):
        heights = (Value.sum([offset, *(x * a for x, a in zip(p, normal, strict=True))]) for p in part.points)
        kept = [i for i, height in enumerate(heights) if height >= 0]
        yield PointSet(tuple(part.points[i] for i in kept), tuple(part.weights[i] for i in kept))
    elif isinstance(part.shape, Interval):
        low, high, level = part.shape.low, part.shape.high, Value(-offset) / normal[0]
        low, high = (max(low, level), high) if normal[0] > 0 else (low, min(high, level))
        yield from [replace(part, shape=Interval(low, high))] if low < high else []
    elif isinstance(part.shape, Polytope):
        yield from [replace(part, shape=inside)] if (inside := part.shape.cut(halfspace)) else []
    else:
        yield part.within(affine_formula(normal, offset))
