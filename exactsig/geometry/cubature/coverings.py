"""Charts that cover a cell, chosen so that singularities fall on the faces t = 0."""

from collections.abc import Callable, Iterator, Sequence

from flint import fmpq, fmpq_mat

from exactsig.formulas import ONE, ZERO, Formula, add, call, constant, multiply, rewrite, substitute, variable
from exactsig.geometry.cells import arrangement, as_halfspace, cells
from exactsig.geometry.cubature.charts import Chart, S, T, vanishes
from exactsig.geometry.cubature.discs import ball_chart, disc_charts
from exactsig.geometry.cubature.orders import critical_arguments
from exactsig.geometry.expansions import condensed, factors, is_zero
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polygons import convex_outline, turn
from exactsig.geometry.polytopes import Point, Polytope
from exactsig.geometry.signs import Cell, balls, centroid, slope, tight_range
from exactsig.geometry.switches import is_smooth
from exactsig.numbers import ball_sign, precision


def charts(root: Formula, whole: Cell) -> Iterator[Chart]:
    # On a cell, a network is one affine function.
    root = condensed(root, coordinates(whole.polytope.dimension), 1)
    singular = _singular_factors(root, whole)
    for cell in _cut_through(singular, whole):
        # On a part, a switch may turn off a factor that is not real there.
        for part, piece in [(cell, root)] if is_smooth(root) or not singular else cells(root, cell):
            for chart in _cover(piece, part, singular) if piece is not ZERO else ():
                yield from _facing_zero(chart, chart.axes) if singular else [chart]


def _singular_factors(root: Formula, cell: Cell) -> list[Formula]:
    """The factors of radicands, logarithms and denominators that may vanish on the cell."""
    found = [
        f.formula
        for argument in critical_arguments(root)
        if is_smooth(argument)
        for f in factors(argument)[1]
    ]
    if not found:
        return []
    with precision(64):
        box = balls(cell.polytope.bounds)
        return [factor for factor in dict.fromkeys(found) if not ball_sign(tight_range(factor, box))]


def _cut_through(singular: list[Formula], cell: Cell) -> list[Cell]:
    """Cut along the factors that are flat, and through the critical points of the others."""
    dimension, planes = cell.polytope.dimension, []
    if not singular or (cell.ball is not None and dimension > 2):
        return [cell]
    for factor in singular:
        if (plane := as_halfspace(factor, dimension)) is not None:
            planes.append(plane)
        elif cell.ball is None or not vanishes(factor, cell.ball.center):
            slopes = (f.formula for name in sorted(factor.variables) for f in factors(slope(factor, name))[1])
            planes += [plane for g in slopes if (plane := as_halfspace(g, dimension)) is not None]
    return [part for part, _ in arrangement(cell, list(dict.fromkeys(planes)))]


def _cover(root: Formula, cell: Cell, singular: list[Formula]) -> Iterator[Chart]:
    polytope = cell.polytope
    if cell.ball is not None:
        yield from (
            disc_charts(root, polytope, cell.ball, singular)
            if polytope.dimension == 2
            else [ball_chart(root, cell.ball)]
        )
        return
    mixed = any(len(factor.variables) > 1 for factor in singular)
    zeros = [
        frozenset(factor for factor in singular if vanishes(factor, vertex))
        for vertex in (polytope.vertices if mixed or not polytope.is_box else ())
    ]
    if polytope.is_box and not any(len(factor.variables) > 1 for found in zeros for factor in found):
        yield _box(root, polytope)
    elif polytope.dimension == 2 and not any(zeros):
        yield from _polygon(root, polytope.outline())
    elif polytope.dimension == 3 and not any(zeros):
        yield from _pyramids(root, polytope)
    else:
        for simplex in _graded_simplices(polytope, zeros, (1 << len(zeros)) - 1):
            yield _simplex(root, [point for point, _ in sorted(simplex, key=lambda pair: -len(pair[1]))])


def _facing_zero(chart: Chart, axes: Sequence[str]) -> Iterator[Chart]:
    """Reflect an axis whose singular face is t = 1, and halve it first if both its faces are singular."""
    if not axes:
        yield chart
        return
    name, arguments = axes[0], critical_arguments(chart.integrand)
    near, far = (any(is_zero(substitute(g, {name: end})) for g in arguments) for end in (0, 1))
    halves = [chart.moved(name, 0, fmpq(1, 2)), chart.moved(name, 1, fmpq(-1, 2))] if far and near else None
    for part in halves or [chart.moved(name, 1, fmpq(-1)) if far else chart]:
        yield from _facing_zero(part, axes[1:])


def _box(root: Formula, box: Polytope) -> Chart:
    place, size = [], 0
    for name, (low, high) in zip(coordinates(box.dimension), box.bounds, strict=True):
        place.append(low + variable(f"t{size}") * (high - low) if name in root.variables else constant(low))
        size += name in root.variables
    return Chart.of(rewrite(root, _separated), place, constant(box.volume), max(size, 2))


def _separated(node: Formula) -> Formula:
    """exp(f(x1) + g(x2)) as a product, which a tensor rule integrates one axis at a time."""
    if node.op != "exp" or len(node.variables) < 2 or not node.is_total or not is_smooth(node):
        return node
    scale, terms = ONE, node.args[0]
    if terms.op == "mul" and len(terms.args) == 2 and not terms.args[0].variables:
        scale, terms = terms.args
    groups: dict[frozenset[str], list[Formula]] = {}
    for term in terms.args if terms.op == "add" else [terms]:
        groups.setdefault(term.variables, []).append(term)
    if any(len(names) > 1 for names in groups):
        return node
    return multiply(call("exp", scale * add(group)) for group in groups.values())


def _polygon(root: Formula, outline: list[Point]) -> Iterator[Chart]:
    for i in range(1, len(outline) - 1, 2):
        corners = [outline[0], *outline[i : i + 3]]
        if len(corners) == 4:
            yield _quadrilateral(root, corners)
        elif is_smooth(root):
            yield _simplex(root, corners)
        else:
            # The map onto a triangle collapses a side, where a curve would not be a graph.
            for k in range(3):
                a, b, c = corners[k:] + corners[:k]
                yield _quadrilateral(root, [a, centroid([a, b]), centroid(corners), centroid([a, c])])


def _bilinear(corners: Sequence[Point], area: Callable[..., fmpq]) -> tuple[list[Formula], Formula]:
    """The map onto a convex quadrilateral, and its Jacobian, which is affine."""
    place = [a + S * (b - a) + T * (d - a + S * (a - b + c - d)) for a, b, c, d in zip(*corners, strict=True)]
    first, second, third = (area(*corners[:k], *corners[k + 1 :]) for k in (2, 3, 1))
    return place, first + S * (second - first) + T * (third - first)


def _quadrilateral(root: Formula, corners: list[Point]) -> Chart:
    return Chart.of(root, *_bilinear(corners, turn), 2)


def _pyramids(root: Formula, polytope: Polytope) -> Iterator[Chart]:
    """A solid as pyramids over quadrilaterals, from the vertex that needs the fewest."""
    facets, vertices, depth = polytope.incidence, polytope.vertices, variable("t2")
    costs = [
        sum((m.bit_count() - 1) // 2 for m in facets.values() if not m >> i & 1) for i in range(len(vertices))
    ]
    apex = vertices[costs.index(min(costs))]

    def volume(*base: Point) -> fmpq:
        return abs(fmpq_mat([[x - p for x, p in zip(point, apex, strict=True)] for point in base]).det())

    for facet, mask in facets.items():
        if facet.height(apex):
            axis = next(i for i, entry in enumerate(facet.normal) if entry)
            shadows = {v[:axis] + v[axis + 1 :]: v for i, v in enumerate(vertices) if mask >> i & 1}
            outline = [shadows[point] for point in convex_outline([(x, y) for x, y in shadows])]
            for i in range(1, len(outline) - 1, 2):
                # A triangle is a quadrilateral with a repeated corner.
                base, jacobian = _bilinear([outline[0], *outline[i : i + 3], outline[0]][:4], volume)
                place = [p + depth * (entry - p) for p, entry in zip(apex, base, strict=True)]
                yield Chart.of(root, place, jacobian * depth**2, 3)


Marked = tuple[Point, frozenset[Formula]]


def _graded_simplices(
    polytope: Polytope, zeros: list[frozenset[Formula]], face: int
) -> Iterator[list[Marked]]:
    """A triangulation in whose simplices the sets of factors that vanish at the vertices are nested."""
    marked = [pair for i, pair in enumerate(zip(polytope.vertices, zeros, strict=True)) if face >> i & 1]
    if len(marked) == 1:
        yield marked
        return
    apex, skipped = marked[0], face & -face
    if not all(a <= b or b <= a for _, a in marked for _, b in marked):
        apex = (
            centroid([point for point, _ in marked]),
            frozenset.intersection(*(found for _, found in marked)),
        )
        skipped = 0
    for base in polytope.subfaces(face):
        if not base & skipped:
            yield from ([apex, *simplex] for simplex in _graded_simplices(polytope, zeros, base))


def _simplex(root: Formula, vertices: Sequence[Point]) -> Chart:
    """Duffy's map, v0 + t0 (v1 - v0 + t1 (v2 - v1 + ...)), which takes the face t_k = 0 to v0 ... vk."""
    size = len(vertices) - 1
    steps = [[b - a for a, b in zip(vertices[k], vertices[k + 1], strict=True)] for k in range(size)]
    place = []
    for i in range(size):
        entry = constant(0)
        for k in reversed(range(size)):
            entry = variable(f"t{k}") * (entry + steps[k][i])
        place.append(entry + vertices[0][i])
    powers = (variable(f"t{k}") ** (size - 1 - k) for k in range(size))
    return Chart.of(root, place, multiply(powers) * abs(fmpq_mat(steps).det()), size)
