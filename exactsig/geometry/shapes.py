"""The sets, other than rational polytopes, on which a density may live."""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from exactsig.formulas import Formula, constant, variable
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import HalfSpace, Point, Polytope
from exactsig.numbers import Value


@dataclass(frozen=True, eq=False)
class Interval:
    low: Value
    high: Value

    @property
    def dimension(self) -> int:
        return 1


@dataclass(frozen=True)
class Ball:
    """A disc, or a ball in more dimensions, with rational data."""

    center: Point
    radius: fmpq

    @property
    def dimension(self) -> int:
        return len(self.center)

    @property
    def bounds(self) -> tuple[tuple[fmpq, fmpq], ...]:
        return tuple((entry - self.radius, entry + self.radius) for entry in self.center)

    def contains(self, point: Point) -> bool:
        return sum(((x - c) ** 2 for x, c in zip(point, self.center, strict=True)), fmpq(0)) <= self.radius**2

    def misses(self, bounds: Sequence[tuple[fmpq, fmpq]]) -> bool:
        """Whether the ball and a box have no interior point in common."""
        gaps = (max(low - c, c - high, fmpq(0)) for c, (low, high) in zip(self.center, bounds, strict=True))
        return sum((gap**2 for gap in gaps), fmpq(0)) >= self.radius**2

    def side(self, halfspace: HalfSpace) -> int:
        """1 or -1 if the ball lies inside or outside the half-space, and 0 if its boundary cuts the ball."""
        height = halfspace.height(self.center)
        if height**2 < self.radius**2 * sum(entry**2 for entry in halfspace.normal):
            return 0
        return 1 if height > 0 else -1


@dataclass(frozen=True, eq=False)
class Image:
    """The image of a rational shape under u -> origin + matrix u, which is how irrational data enters.

    `stretch` is the absolute value of the determinant.
    """

    source: Polytope | Ball
    origin: tuple[Value, ...]
    matrix: tuple[tuple[Value, ...], ...]
    stretch: Value

    @classmethod
    def scaled(cls, source: Polytope | Ball, origin: Sequence[Value], scales: Sequence[Value]) -> "Image":
        """The image under a diagonal matrix with positive entries."""
        size = len(scales)
        # Equal numbers become one object, so that a common factor such as pi cancels from a kink.
        numbers = [*origin, *scales]
        numbers = [next(first for first in numbers if first.compare(entry) == 0) for entry in numbers]
        origin, scales = numbers[:size], numbers[size:]
        matrix = tuple(tuple(scales[i] if i == j else Value(0) for j in range(size)) for i in range(size))
        stretch = scales[0]
        for scale in scales[1:]:
            stretch = stretch * scale
        return cls(source, tuple(origin), matrix, stretch)

    @property
    def dimension(self) -> int:
        return self.source.dimension

    def substitution(self) -> dict[str, Formula]:
        """Each coordinate as a formula in those of the source."""
        rows = zip(coordinates(self.dimension), self.origin, self.matrix, strict=True)
        return {name: affine_formula(row, offset) for name, offset, row in rows}


Shape = Interval | Polytope | Ball | Image


def affine_formula(normal: Sequence[Value | fmpq | int], offset: Value | fmpq | int) -> Formula:
    total = constant(offset)
    for name, entry in zip(coordinates(len(normal)), normal, strict=True):
        if Value(entry).rational != 0:
            total = total + constant(entry) * variable(name)
    return total


def squared_distance(center: Sequence[Value | fmpq]) -> Formula:
    names = coordinates(len(center))
    first, *rest = [(variable(x) - constant(c)) ** 2 for x, c in zip(names, center, strict=True)]
    return sum(rest, first)


def bounding_box(shape: Shape) -> list[tuple[Value, Value]]:
    if isinstance(shape, Interval):
        return [(shape.low, shape.high)]
    if not isinstance(shape, Image):
        return [(Value(low), Value(high)) for low, high in shape.bounds]
    box = []
    for offset, row in zip(shape.origin, shape.matrix, strict=True):
        reach = [sorted((a * low, a * high)) for a, (low, high) in zip(row, shape.source.bounds, strict=True)]
        box.append((Value.sum([offset, *(r[0] for r in reach)]), Value.sum([offset, *(r[1] for r in reach)])))
    return box


def squared_gap(polygon: Polytope, point: Point) -> tuple[fmpq, Point]:
    """The squared distance from a point to a polygon, and the polygon's nearest point."""
    if polygon.contains(point):
        return fmpq(0), point
    outline = polygon.outline()
    candidates = []
    for start, end in zip(outline, [*outline[1:], outline[0]], strict=True):
        dx, dy = end[0] - start[0], end[1] - start[1]
        along = ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy)
        along = min(max(along, fmpq(0)), fmpq(1))
        nearest = (start[0] + along * dx, start[1] + along * dy)
        candidates.append(((nearest[0] - point[0]) ** 2 + (nearest[1] - point[1]) ** 2, nearest))
    return min(candidates)
