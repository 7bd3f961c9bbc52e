"""Unions of regions, in which an overlap counts once."""

from collections.abc import Sequence
from dataclasses import replace

from exactsig.formulas import ZERO, Formula, add, constant, select, substitute, variable
from exactsig.geometry.measures import Part, Region
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Polytope
from exactsig.geometry.shapes import (
    Ball,
    Interval,
    Shape,
    affine_formula,
    bounding_box,
    squared_distance,
    squared_gap,
)


def union(members: Sequence[Sequence[Part]]) -> list[Part]:
    """Where regions overlap, the earliest member's density holds. Points and Gaussians are simply added."""
    parts: list[Part] = []
    earlier: list[Region] = []
    for member in members:
        regions = [part for part in member if isinstance(part, Region)]
        remaining = regions
        for other in earlier:
            remaining = [kept for region in remaining for kept in _without(region, other)]
        parts += [*remaining, *(part for part in member if not isinstance(part, Region))]
        earlier += regions
    return parts


def _without(region: Region, earlier: Region) -> list[Region]:
    shape, other = region.shape, earlier.shape
    if _are_apart(shape, other) or _are_apart(other, shape):
        return [region]
    if isinstance(shape, Interval) and isinstance(other, Interval) and not earlier.walls:
        ends = [(shape.low, other.low), (other.high, shape.high)]
        return [replace(region, shape=Interval(low, high)) for low, high in ends if low < high]
    if isinstance(shape, Polytope) and isinstance(other, Polytope) and not earlier.walls:
        return [replace(region, shape=part) for part in shape.without(other)]
    outside = ZERO
    for wall in [*earlier.walls, *_walls(other)]:
        outside = select(wall, region.density, outside, outside)
    return [replace(region, density=outside)]


def _are_apart(first: Shape, second: Shape) -> bool:
    if isinstance(first, Ball) and isinstance(second, Ball):
        distance = sum((a - b) ** 2 for a, b in zip(first.center, second.center, strict=True))
        return bool(distance >= (first.radius + second.radius) ** 2)
    if isinstance(first, Ball) and isinstance(second, Polytope) and first.dimension == 2:
        return squared_gap(second, first.center)[0] >= first.radius**2
    return any(a[1] <= b[0] for a, b in zip(bounding_box(first), bounding_box(second), strict=True))


def _walls(shape: Shape) -> list[Formula]:
    """Formulas that are all nonnegative exactly on the shape."""
    if isinstance(shape, Ball):
        return [shape.radius**2 - squared_distance(shape.center)]
    if isinstance(shape, Polytope):
        return [affine_formula(facet.normal, facet.offset) for facet in shape.facets]
    if isinstance(shape, Interval):
        return [variable("x") - shape.low, constant(shape.high) - variable("x")]
    names, matrix = coordinates(shape.dimension), shape.matrix
    offsets = [variable(name) - constant(entry) for name, entry in zip(names, shape.origin, strict=True)]
    if shape.dimension == 2:
        (a, b), (c, d) = matrix
        rows = [[d, -b], [-c, a]]
        inverse = [
            add(x * (entry / (a * d - b * c)) for x, entry in zip(offsets, row, strict=True)) for row in rows
        ]
    else:
        # Beyond the plane, only boxes and balls have irrational data, so the matrix is diagonal.
        inverse = [x / matrix[i][i] for i, x in enumerate(offsets)]
    return [substitute(wall, dict(zip(names, inverse, strict=True))) for wall in _walls(shape.source)]
