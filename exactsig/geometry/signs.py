"""Whether a formula keeps one sign on a convex set."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from flint import arb, fmpq

from exactsig.formulas import Formula, derivative, enclose
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import HalfSpace, Point, Polytope
from exactsig.geometry.shapes import Ball
from exactsig.geometry.switches import is_smooth
from exactsig.numbers import ball_sign, precision

_BITS = 96
_FIRST_BOXES = 60
_LATER_BOXES = 3000
_MAX_SPLIT_DIMENSION = 6


def slope(root: Formula, name: str) -> Formula:
    """The partial derivative, kept with the formula."""
    if ("slope", name) not in root.cache:
        root.cache["slope", name] = derivative(root, name)
    return root.cache["slope", name]  # type: ignore[no-any-return]


def tight_range(root: Formula, box: Mapping[str, arb]) -> arb:
    """The range on a box; where that leaves the sign open, sharpened by the mean value theorem."""
    plain = enclose(root, box)
    if not plain.is_finite() or not plain.contains(0) or not is_smooth(root):
        return plain
    centered = enclose(root, {name: ball.mid() for name, ball in box.items()})
    for name in sorted(root.variables):
        centered += enclose(slope(root, name), box) * arb(0, box[name].rad())
    return plain.intersection(centered) if centered.is_finite() else plain


def balls(bounds: Sequence[tuple[fmpq, fmpq]]) -> dict[str, arb]:
    pairs = zip(coordinates(len(bounds)), bounds, strict=True)
    return {name: arb(low).union(arb(high)) for name, (low, high) in pairs}


def centroid(points: Sequence[Point]) -> Point:
    return tuple(sum(values, fmpq(0)) / len(points) for values in zip(*points, strict=True))


@dataclass(frozen=True)
class Cell:
    """A polytope, or its part within a ball."""

    polytope: Polytope
    ball: Ball | None = None

    @classmethod
    def around(cls, shape: Polytope | Ball) -> "Cell":
        return cls(Polytope.box(shape.bounds), shape) if isinstance(shape, Ball) else cls(shape)

    def holds(self, point: Point) -> bool:
        return self.polytope.contains(point) and (self.ball is None or self.ball.contains(point))


class SignSearch:
    """Looks for points where a formula is negative or positive, and for a proof that there are none."""

    def __init__(self, root: Formula, cell: Cell) -> None:
        self.root, self.cell = root, cell
        self.witnesses: dict[int, Point] = {}

    def is_never(self, sign: int, thorough: bool = False) -> bool | None:
        """Whether the formula nowhere has this sign. If it has, `witnesses[sign]` is such a point."""
        with precision(_BITS):
            found = self._subdivide(sign, _FIRST_BOXES)
            if found is None:
                from exactsig.geometry.decision import counterexample

                point = counterexample(self.root * sign, self.cell, seconds=10 if thorough else 1)
                if point is None:
                    return True
                if point:
                    # The formula may be barely past zero there.
                    with precision(10 * _BITS):
                        self._sample(point)
                found = self._subdivide(sign, _LATER_BOXES if thorough else 0)
        return found

    def constant_sign(self) -> int | None:
        """The one sign that the formula takes besides zero, if that can be shown."""
        with precision(_BITS):
            if (sign := ball_sign(tight_range(self.root, balls(self.cell.polytope.bounds)))) is not None:
                return sign
            for point in self._points(self.cell.polytope):
                self._sample(point)
        if len(self.witnesses) != 1:
            return None
        (sign,) = self.witnesses
        return sign if self.is_never(-sign) else None

    def _points(self, polytope: Polytope) -> Iterator[Point]:
        yield centroid(list(zip(*polytope.bounds, strict=True)) if polytope.is_box else polytope.vertices)
        if polytope.dimension <= _MAX_SPLIT_DIMENSION:
            yield from polytope.vertices

    def _sample(self, point: Point) -> None:
        sign = ball_sign(enclose(self.root, dict(zip(coordinates(len(point)), map(arb, point), strict=True))))
        if sign and sign not in self.witnesses and self.cell.holds(point):
            self.witnesses[sign] = point

    def _subdivide(self, sign: int, budget: int) -> bool | None:
        pending = deque([self.cell.polytope])
        while pending and sign not in self.witnesses:
            part = pending.popleft()
            if tight_range(self.root, balls(part.bounds)) * sign <= 0:
                continue
            if self.cell.ball is not None and self.cell.ball.misses(part.bounds):
                continue
            for point in self._points(part):
                self._sample(point)
            budget -= 1
            if budget < 0 or part.dimension > _MAX_SPLIT_DIMENSION or not self.root.variables:
                return False if sign in self.witnesses else None
            pending += self._halves(part)
        return sign not in self.witnesses

    def _halves(self, part: Polytope) -> tuple[Polytope, Polytope]:
        axes = [i for i, name in enumerate(coordinates(part.dimension)) if name in self.root.variables]
        axis = max(axes, key=lambda i: part.bounds[i][1] - part.bounds[i][0])
        normal = [int(i == axis) for i in range(part.dimension)]
        return part.split(HalfSpace(normal, -sum(part.bounds[axis]) / 2))
