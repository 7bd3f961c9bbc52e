"""The measure of a problem, in the forms that the checks of its hypotheses share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from exactsig.calculus import Function, between
from exactsig.errors import Undecided
from exactsig.formulas import Formula, substitute
from exactsig.geometry import Ball, Cell, Gaussian, Image, Measure, PointSet, Polytope, Region, cells
from exactsig.numbers import Value
from exactsig.relu.landscape.faces import inner_point
from exactsig.relu.landscape.structure import sign_at, value_at
from exactsig.relu.minimum import density_function, support

Place = Sequence[Value | fmpq]


class Solid(NamedTuple):
    """A region with rational data, in two or more dimensions."""

    shape: Polytope | Ball
    density: Formula

    def is_charged_at(self, point: Sequence[fmpq]) -> bool:
        return self.shape.contains(tuple(point)) and sign_at(self.density, point) == 1


class Setting:
    def __init__(self, measure: Measure) -> None:
        self.measure, self.bounds = measure, measure.bounds()
        self.regions = [part for part in measure.parts if isinstance(part, Region)]
        self.gaussians = [part for part in measure.parts if isinstance(part, Gaussian)]
        self.atoms = [
            point
            for part in measure.parts
            if isinstance(part, PointSet)
            for point, weight in zip(part.points, part.weights, strict=True)
            if weight > 0
        ]
        shape = self.regions[0].shape if len(self.regions) == 1 else None
        self.chart = shape if isinstance(shape, Image) else None
        """A lone region with irrational data is examined in the rational shape of which it is an image."""

    @cached_property
    def line_density(self) -> Function:
        """That of the regions, in one dimension."""
        return density_function(Measure(1, tuple(self.regions)).intervals() or [])

    @cached_property
    def line_support(self) -> list[tuple[Value, Value]]:
        return support(self.line_density)

    @cached_property
    def solids(self) -> list[Solid]:
        if self.chart is not None:
            return [Solid(self.chart.source, self.pulled_back(self.regions[0].density))]
        solids = [Solid(r.shape, r.density) for r in self.regions if isinstance(r.shape, Polytope | Ball)]
        if len(solids) < len(self.regions):
            raise Undecided("a domain of several parts is examined only if its data are rational")
        return solids

    def pulled_back(self, root: Formula) -> Formula:
        """A formula in the coordinates of `solids`."""
        return root if self.chart is None else substitute(root, self.chart.substitution())

    def placed(self, point: Place) -> Place:
        """A point of `solids` in the coordinates of the problem."""
        if self.chart is None:
            return point
        images = [value_at(entry, point) for entry in self.chart.substitution().values()]
        return [image for image in images if image is not None]

    def points(self) -> Iterator[Place]:
        """Some points of the support."""
        yield from self.atoms
        yield from (gaussian.mean for gaussian in self.gaussians)
        if self.measure.dimension == 1:
            yield from ((between(low, high),) for low, high in self.line_support)
            return
        for solid in self.solids:
            for cell, _ in cells(solid.density, Cell.around(solid.shape)):
                yield from (self.placed(point) for point in samples(cell) if solid.is_charged_at(point))


def samples(cell: Cell) -> Iterator[tuple[fmpq, ...]]:
    """A few points inside the cell, off its axes of symmetry."""
    middle = inner_point(cell.polytope)
    widths = [(high - low) * fmpq(1, k + 2) for k, (low, high) in enumerate(cell.polytope.bounds)]
    for step in (fmpq(1, 7), fmpq(-3, 7), fmpq(5, 7), fmpq(-1, 97)):
        point = tuple(x + step * width for x, width in zip(middle, widths, strict=True))
        if cell.holds(point) and all(facet.height(point) > 0 for facet in cell.polytope.facets):
            yield point
