"""The check that a density is nowhere negative."""

from collections.abc import Sequence
from itertools import product

from flint import arb, fmpq

from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, enclose, evaluate, select, substitute
from exactsig.geometry.cells import cells
from exactsig.geometry.intervals import negative_point
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Point, Polytope
from exactsig.geometry.shapes import Ball, Image, Interval, Shape, squared_gap
from exactsig.geometry.signs import Cell, SignSearch, balls, centroid
from exactsig.numbers import Grade, Value, precision

_SAMPLES = 200


def check_density(density: Formula, shape: Shape) -> None:
    """Refuse a density that is negative somewhere. One that is a Python callable can only be sampled."""
    if density.value is not None:
        if density.value < 0:
            raise InputError("the density is negative")
        return
    if isinstance(shape, Interval):
        if density.grade is not Grade.ESTIMATED:
            is_negative, place = negative_point(density, shape.low, shape.high)
            if place is not None:
                raise _negative_at([place])
            if is_negative is not None:
                return
        shape = Image.scaled(Polytope.box([(0, 1)]), [shape.low], [shape.high - shape.low])
    if not isinstance(shape, Image):
        if (point := _witness(density, Cell.around(shape))) is not None:
            raise _negative_at(point)
    elif (
        point := _witness(substitute(density, shape.substitution()), Cell.around(shape.source))
    ) is not None:
        source = dict(zip(coordinates(shape.dimension), point, strict=True))
        raise _negative_at([evaluate(entry, source) for entry in shape.substitution().values()])


def _negative_at(point: Sequence[Value | fmpq]) -> InputError:
    return InputError(f"the density is negative at {shown_point(point)}")


def shown_point(point: Sequence[Value | fmpq | arb]) -> str:
    with precision(64):
        entries = [entry if isinstance(entry, arb) else Value(entry).ball() for entry in point]
        return ", ".join(
            f"{x} = {float(v):.6g}" for x, v in zip(coordinates(len(point)), entries, strict=True)
        )


def _witness(density: Formula, whole: Cell) -> Point | None:
    if not whole.polytope:
        return None
    if density.grade is Grade.ESTIMATED:
        return _sampled_witness(density, whole)
    with precision(96):
        if enclose(density, balls(whole.polytope.bounds)) >= 0:
            return None
    # Cutting at the sign changes settles every linear factor exactly, and leaves the rest to a search.
    for cell, indicator in cells(select(density, 1, 0, 0), whole):
        if indicator.rational == 0:
            continue
        if indicator.rational == 1 and (point := _inner_point(cell)) is not None:
            return point
        search = SignSearch(density, cell)
        if search.is_never(-1, thorough=True) is None:
            raise Undecided("the density could not be shown to be nonnegative; if it is, wrap it in abs()")
        if -1 in search.witnesses:
            return search.witnesses[-1]
    return None


def _inner_point(cell: Cell) -> Point | None:
    point = centroid(cell.polytope.vertices)
    if isinstance(cell.ball, Ball) and len(point) == 2:
        nearest = squared_gap(cell.polytope, cell.ball.center)[1]
        while not cell.holds(point):
            point = centroid([point, nearest])
    return point if cell.holds(point) else None


def _sampled_witness(density: Formula, cell: Cell) -> Point | None:
    bounds = cell.polytope.bounds
    count = max(1, int(_SAMPLES ** (1 / len(bounds))))
    axes = [[low + (high - low) * fmpq(2 * k + 1, 2 * count) for k in range(count)] for low, high in bounds]
    with precision(64):
        for point in filter(cell.holds, product(*axes)):
            if enclose(density, dict(zip(coordinates(len(point)), map(arb, point), strict=True))) < 0:
                return point
    return None
