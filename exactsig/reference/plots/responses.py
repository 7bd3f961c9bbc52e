"""Functions on domains of one and two dimensions: integrands, and responses with their cells."""

from itertools import pairwise
from typing import Any

import numpy as np

from exactsig.errors import Unsupported
from exactsig.formulas import Formula
from exactsig.geometry import Ball, Measure, PointSet, Polytope, Region
from exactsig.numbers import Value
from exactsig.reference.kinds.domains import read_measure
from exactsig.reference.kinds.minimum import read_minimum
from exactsig.reference.kinds.risk import read_network, read_target
from exactsig.reference.plots.canvas import floats, formula_at, samples, short, span_of_points
from exactsig.reference.problem import Problem
from exactsig.relu import Response
from exactsig.relu.risk import Cell, cells

_UNBOUNDED_REACH = 3
_GRID = 60


def draw_integral(problem: Problem, axis: Any) -> None:
    measure = _drawable_measure(problem)
    integrand = problem.formula("integrand", measure.variables)
    sides = [samples(low, high, *([_GRID] if measure.dimension == 2 else [])) for low, high in _box(measure)]
    if measure.dimension == 1:
        ys = formula_at(integrand, measure.variables, zip(sides[0]))
        axis.plot(sides[0], ys)
        for low, high, _ in measure.intervals() or []:
            inside = (np.array(sides[0]) >= float(low)) & (np.array(sides[0]) <= float(high))
            axis.fill_between(sides[0], ys, where=inside, color="C0", alpha=0.2)
        axis.set_xlabel("x")
    else:
        heights = [formula_at(integrand, measure.variables, [(x, y) for x in sides[0]]) for y in sides[1]]
        drawn = np.ma.masked_invalid(heights)
        colours = axis.pcolormesh(*sides, drawn, shading="gouraud", rasterized=True)
        if (outline := _outline(measure)) is not None:
            # What lies outside the domain must not use up the colours.
            grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
            if (seen := drawn.ravel()[outline.contains_points(grid)].compressed()).size:
                colours.set_clim(seen.min(), seen.max())
        _finish_plane(measure, axis, colours, "integrand")
    axis.set_title(short(problem.raw("integrand")))


def draw_risk(problem: Problem, axis: Any) -> None:
    if "symbol" in problem:
        raise Unsupported("a problem with a symbol has no picture; put a number in its place")
    if "domain" not in problem:
        problem.data["domain"] = span_of_points(problem, "domain", read_network(problem).inputs)
    measure = _drawable_measure(problem)
    _draw_response(problem, read_network(problem, inputs=measure.dimension), measure, axis)


def draw_minimum(problem: Problem, axis: Any) -> None:
    measure = _drawable_measure(problem)
    if measure.dimension > 1:
        raise Unsupported("a minimizer is found, and drawn, for one input only")
    best = read_minimum(problem)
    _draw_response(problem, best.response, measure, axis)
    least = best.value.to_json(problem.digits)
    axis.set_title(f"Least risk between {least['lower']} and {least['upper']}")


def _drawable_measure(problem: Problem) -> Measure:
    measure = read_measure(problem)
    if measure.dimension > 2:
        raise Unsupported(f"pictures have one or two dimensions, and this domain has {measure.dimension}")
    return measure


def _box(measure: Measure) -> list[tuple[float, float]]:
    bounds = measure.bounds() or [(Value(-_UNBOUNDED_REACH), Value(_UNBOUNDED_REACH))] * measure.dimension
    ends = [floats(side) for side in bounds]
    return [(low, high) if low < high else (low - 1, high + 1) for low, high in ends]


def _draw_response(problem: Problem, response: Response, measure: Measure, axis: Any) -> None:
    try:
        found = cells(response, measure)
    except Unsupported:
        found = cells(response, _box(measure))
    corners = _corners(found)
    heights = [xs @ floats(cell.slope) + float(cell.offset) for xs, cell in zip(corners, found, strict=True)]
    if not found:
        raise Unsupported("the domain has no interior to draw")
    if measure.dimension == 2:
        # A polygon is cut into convex parts, whose seams are no breaklines.
        _draw_plane(corners, heights, _corners(cells(response, _box(measure))), measure, axis)
    else:
        _draw_line(corners, heights, axis)
        if "target" in problem:
            target = read_target(problem, 1)
            xs = samples(*_box(measure)[0])
            ys = formula_at(target if isinstance(target, Formula) else target.to_formula(), ["x"], zip(xs))
            axis.plot(xs, ys, color="black", linewidth=1, label="target")
        axis.legend()
    axis.set_title("The response and its cells")


def _corners(found: list[Cell]) -> list[Any]:
    return [np.array([floats(vertex) for vertex in cell.vertices]) for cell in found]


def _draw_line(corners: list[Any], heights: list[Any], axis: Any) -> None:
    # NaN parts the cells, since a generalized response may jump.
    xs = np.concatenate([[*ends[:, 0], np.nan] for ends in corners])
    axis.plot(xs, np.concatenate([[*ends, np.nan] for ends in heights]), linewidth=2, label="response")
    shaded = [(ends[0, 0], ends[1, 0] - ends[0, 0]) for ends in corners[::2]]
    axis.broken_barh(shaded, (0, 1), transform=axis.get_xaxis_transform(), color="0.93", zorder=0)
    axis.set_xlabel("x")


def _draw_plane(
    corners: list[Any], heights: list[Any], outlines: list[Any], measure: Measure, axis: Any
) -> None:
    from matplotlib.collections import PolyCollection

    starts = np.cumsum([0, *map(len, corners)])
    fans = [(a, i, i + 1) for a, b in pairwise(starts) for i in range(a + 1, b - 1)]
    colours = axis.tricontourf(*np.concatenate(corners).T, fans, np.concatenate(heights), levels=30)
    edges = PolyCollection(outlines, facecolors="none", edgecolors="white", linewidths=0.8)
    axis.add_collection(edges)
    _finish_plane(measure, axis, colours, "response", edges)


def _finish_plane(measure: Measure, axis: Any, colours: Any, label: str, *others: Any) -> None:
    if (outline := _outline(measure)) is not None:
        for artist in (colours, *others):
            artist.set_clip_path(outline, axis.transData)
    for part in measure.parts:
        if isinstance(part, PointSet):
            axis.scatter(*zip(*map(floats, part.points), strict=True), color="black", s=12, zorder=3)
    width, height = (high - low for low, high in _box(measure))
    axis.figure.colorbar(colours, ax=axis, label=label)
    axis.set(xlabel="x1", ylabel="x2", aspect="equal" if 1 / 3 < width / height < 3 else "auto")


def _outline(measure: Measure) -> Any:
    """The domain as a matplotlib path, if it is made of discs and polygons."""
    from matplotlib.path import Path

    paths = []
    for part in measure.parts:
        shape = part.shape if isinstance(part, Region) else None
        if isinstance(shape, Ball):
            paths.append(Path.circle((float(shape.center[0]), float(shape.center[1])), float(shape.radius)))
        elif isinstance(shape, Polytope):
            ring = [(float(x), float(y)) for x, y in shape.outline()]
            paths.append(Path([*ring, ring[0]], closed=True))
        else:
            return None
    return Path.make_compound_path(*paths) if paths else None
