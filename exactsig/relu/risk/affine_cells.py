"""The cells on which a response is affine."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import comb
from typing import Any

from exactsig.errors import LimitError, Unsupported
from exactsig.formulas import Formula
from exactsig.geometry import HalfSpace, Interval, Polytope, Region, measure
from exactsig.numbers import Value
from exactsig.relu.network import Affine, Response, affine_at, affine_formula, as_value, scalar
from exactsig.relu.risk.task import check_inputs

MAX_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Cell:
    """The response is slope . x + offset inside `shape`."""

    shape: Interval | Polytope
    piece: Affine
    response: Response = field(repr=False)

    @property
    def vertices(self) -> list[tuple[Value, ...]]:
        """In the plane they run anticlockwise."""
        if isinstance(self.shape, Interval):
            return [(self.shape.low,), (self.shape.high,)]
        points = self.shape.outline() if self.shape.dimension == 2 else self.shape.vertices
        return [tuple(map(Value, point)) for point in points]

    @property
    def slope(self) -> list[Value]:
        return list(map(as_value, self.piece[:-1]))

    @property
    def offset(self) -> Value:
        return as_value(self.piece[-1])

    @cached_property
    def active(self) -> list[int]:
        """The neurons, or the terms of a generalized response, that are active here."""
        centre = [scalar(Value.sum(column) / len(column)) for column in zip(*self.vertices, strict=True)]
        terms = self.response.half_space_sum().terms
        return [j for j, term in enumerate(terms) if affine_at(term.boundary, centre) > 0]

    def to_formula(self) -> Formula:
        return affine_formula(self.piece)


def cells(response: Response, domain: Any) -> list[Cell]:
    """The cells within each convex part of a domain that is made of intervals or polytopes.

    >>> from exactsig.relu import Network
    >>> [(cell.active, cell.slope) for cell in cells(Network([1], [0], [2]), (-1, 1))]
    [([], [<exact 0>]), ([0], [<exact 2>])]
    """
    whole = measure(domain)
    check_inputs(response, whole.dimension)
    if (intervals := whole.intervals()) is not None:
        return [cell for low, high, _ in intervals for cell in interval_cells(response, low, high)]
    shapes = [part.shape if isinstance(part, Region) else None for part in whole.parts]
    if not all(isinstance(shape, Polytope) for shape in shapes):
        raise Unsupported("cells need a domain made of intervals, or of polytopes with rational vertices")
    return [
        cell for shape in shapes if isinstance(shape, Polytope) for cell in polytope_cells(response, shape)
    ]


def _plus(first: Affine, second: Affine) -> Affine:
    return tuple([a + b for a, b in zip(first, second, strict=True)])


def interval_cells(response: Response, low: Value, high: Value) -> Iterator[Cell]:
    (line, terms), events = response.half_space_sum(), []
    for (w, b), piece in terms:
        if ((w * low + b) or w) > 0:
            line = _plus(line, piece)
        if w and low < (point := scalar(-b / w)) < high:
            events.append((point, piece if w > 0 else tuple(-a for a in piece)))
    for point, changes in groupby(sorted(events, key=lambda event: event[0]), key=lambda event: event[0]):
        yield Cell(Interval(low, as_value(point)), line, response)
        low = as_value(point)
        for _, change in changes:
            line = _plus(line, change)
    yield Cell(Interval(low, high), line, response)


def polytope_cells(response: Response, polytope: Polytope) -> Iterator[Cell]:
    background, terms = response.half_space_sum()
    if any(as_value(entry).rational is None for term in terms for entry in term.boundary):
        raise Unsupported("with more than one input, cells need rational weights and biases")
    sides = [(side_of(boundary), piece) for boundary, piece in terms]
    crossing = sum(all(polytope.split(side)) for side, _ in sides)
    if (count := sum(comb(crossing, k) for k in range(polytope.dimension + 1))) > MAX_CELLS:
        raise LimitError(f"there may be up to {count:,} cells, past the limit of {MAX_CELLS:,}")
    stack = [(polytope, background, 0)] if polytope else []
    while stack:
        shape, line, done = stack.pop()
        if done == len(sides):
            yield Cell(shape, line, response)
            continue
        outside, inside = shape.split(sides[done][0])
        if inside:
            stack.append((inside, _plus(line, sides[done][1]), done + 1))
        if outside:
            stack.append((outside, line, done + 1))


def side_of(boundary: Affine) -> HalfSpace:
    """Where a rational affine map is positive, up to a null set."""
    *normal, offset = (as_value(entry).rational for entry in boundary)
    return HalfSpace(normal, offset if any(boundary) else -1)
