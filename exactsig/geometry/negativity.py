"""Where a formula is negative on a shape, or a proof that it nowhere is."""

from collections.abc import Sequence
from itertools import product

from flint import arb, fmpq

from exactsig.errors import Undecided
from exactsig.formulas import (
    Formula,
    enclose,
    evaluate,
    integer_exponent,
    nodes,
    select,
    select_name,
)
from exactsig.geometry.cells import cells
from exactsig.geometry.intervals import negative_point
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Point, Polytope
from exactsig.geometry.rewriting import on_source
from exactsig.geometry.shapes import Ball, Image, Interval, Shape, squared_gap
from exactsig.geometry.signs import Cell, SignSearch, balls, centroid
from exactsig.numbers import Grade, Value, precision

_SAMPLES = 200


def negative_place(root: Formula, shape: Shape, doubt: str) -> Sequence[Value | fmpq] | None:
    """A point where the formula is negative, or None if almost none is. `doubt` is the message if undecided.

    A Python callable can only be sampled.
    """
    if isinstance(shape, Interval):
        if root.grade is not Grade.ESTIMATED:
            is_negative, place = negative_point(root, shape.low, shape.high)
            if is_negative is not None:
                return None if place is None else [place]
        shape = Image.scaled(Polytope.box([(0, 1)]), [shape.low], [shape.high - shape.low])
    if not isinstance(shape, Image):
        return _witness(root, Cell.around(shape), doubt)
    if (point := _witness(on_source(root, shape), Cell.around(shape.source), doubt)) is None:
        return None
    source = dict(zip(coordinates(shape.dimension), point, strict=True))
    return [evaluate(entry, source) for entry in shape.substitution().values()]


def is_plainly_nonnegative(root: Formula, bounds: Sequence[tuple[fmpq, fmpq]]) -> bool:
    """By its form, which shows what rounding hides from a range that ends at zero, or else by its range."""
    lows = dict(zip(coordinates(len(bounds)), (low for low, _ in bounds), strict=True))
    known: dict[Formula, bool] = {}
    for node in nodes(root):
        parts = [known[arg] for arg in node.args]
        if node.op == "variable":
            known[node] = lows[node.payload] >= 0
        elif node.op == "constant":
            known[node] = node.payload.sign() in (0, 1)
        elif node.op == "pow":
            known[node] = parts[0] or (integer_exponent(node) or 1) % 2 == 0
        elif node.op == "select":
            name = select_name(node)
            known[node] = name == "abs" or (any if name == "max" else all)(parts[1:])
        else:
            known[node] = all(parts) if node.op in ("add", "mul") else node.op in ("exp", "cosh", "sech")
    with precision(96):
        return known[root] or (root.grade is not Grade.ESTIMATED and enclose(root, balls(bounds)) >= 0)


def _witness(root: Formula, whole: Cell, doubt: str) -> Point | None:
    if not whole.polytope or is_plainly_nonnegative(root, whole.polytope.bounds):
        return None
    if root.grade is Grade.ESTIMATED:
        return _sampled_witness(root, whole)
    # Cutting at the sign changes settles every linear factor exactly, and leaves the rest to a search.
    for cell, indicator in cells(select(root, 1, 0, 0), whole):
        if indicator.rational == 0:
            continue
        if indicator.rational == 1 and (point := _inner_point(cell)) is not None:
            return point
        search = SignSearch(root, cell)
        if search.is_never(-1, thorough=True) is None:
            raise Undecided(doubt)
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


def _sampled_witness(root: Formula, cell: Cell) -> Point | None:
    bounds = cell.polytope.bounds
    count = max(1, int(_SAMPLES ** (1 / len(bounds))))
    axes = [[low + (high - low) * fmpq(2 * k + 1, 2 * count) for k in range(count)] for low, high in bounds]
    with precision(64):
        for point in filter(cell.holds, product(*axes)):
            if enclose(root, dict(zip(coordinates(len(point)), map(arb, point), strict=True))) < 0:
                return point
    return None
