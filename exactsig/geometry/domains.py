"""Reading a domain and a density, as they are written in Python and in problem files, into a measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from itertools import pairwise
from typing import Any, TypeAlias

from flint import fmpq

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import (
    ONE,
    Formula,
    FormulaLike,
    call,
    evaluate,
    formula,
    number,
    substitute,
)
from exactsig.geometry.densities import check_density, shown_point
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.inequalities import enclosing_polytopes, highest_coordinate, read_walls
from exactsig.geometry.measures import Measure, Part, PointSet, Region
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polygons import convex_outline, convex_parts, turn
from exactsig.geometry.polytopes import Polytope
from exactsig.geometry.shapes import Ball, Image, Interval, Shape, squared_distance
from exactsig.geometry.unions import union
from exactsig.numbers import Value

# An interval, a box, a table with one of the keys below, a Polytope or a Measure.
DomainLike: TypeAlias = Any

MAX_DIMENSION = 1000
MAX_NESTING = 20

# Each kind of table, and the keys that may accompany it besides `density`.
_KINDS = {
    "box": (),
    "vertices": (),
    "polygon": (),
    "inequalities": ("dimension",),
    "center": ("radius",),
    "points": ("weights",),
    "gaussian": ("mean", "covariance"),
    "union": (),
}


def measure(domain: DomainLike, density: FormulaLike = 1) -> Measure:
    """The measure with this density on this domain. On a disc, the density may use r, the distance to its centre.

    >>> measure([[0, 1], [0, 1]], "x1 - x2")
    Traceback (most recent call last):
    exactsig.errors.InputError: the density is negative at x1 = 0.333333, x2 = 0.666667
    """
    return _read(domain, [1 if density is None else density], 0)


def _read(domain: DomainLike, densities: list[FormulaLike], depth: int) -> Measure:
    if isinstance(domain, Mapping):
        kind = _kind(domain)
        densities = [*densities, domain.get("density", 1)]
        if kind == "union":
            return _union(domain["union"], densities, depth)
        plain = _READERS[kind](domain)
    elif isinstance(domain, Polytope):
        plain = _uniform(domain.dimension, [domain])
    else:
        plain = domain if isinstance(domain, Measure) else _box(domain)
    if all(isinstance(density, int | str | Formula) and density in (1, "1", ONE) for density in densities):
        return plain
    is_disc = isinstance(domain, Mapping) and "center" in domain
    weight = _product(densities, plain.dimension, _center(domain, plain) if is_disc else ())
    return Measure(plain.dimension, tuple(_weighted(part, weight) for part in plain.parts))


def _center(table: Mapping[str, Any], disc: Measure) -> Sequence[Value]:
    """An irrational centre must be the shape's own numbers, or it would not cancel from r."""
    shapes = (part.shape for part in disc.parts if isinstance(part, Region))
    return next((s.origin for s in shapes if isinstance(s, Image)), None) or _numbers(
        table["center"], "center"
    )


def _kind(table: Mapping[str, Any]) -> str:
    kinds = [key for key in table if key in _KINDS]
    allowed = [*kinds, *_KINDS[kinds[0]], "density"] if kinds else [*_KINDS, "radius", "weights", "density"]
    for key in table:
        if key not in allowed:
            close = get_close_matches(str(key)[:40].lower(), allowed, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "expected " + ", ".join(allowed)
            raise InputError(f"unknown key {key!r:.40}; {hint}")
    if len(kinds) != 1:
        raise InputError("a domain's table needs exactly one of " + ", ".join(_KINDS))
    return kinds[0]


def _union(members: Any, densities: list[FormulaLike], depth: int) -> Measure:
    if depth > MAX_NESTING:
        raise LimitError(f"unions may be nested at most {MAX_NESTING} deep")
    measures = [_read(member, densities, depth + 1) for member in _entries(members, "union")]
    if len({member.dimension for member in measures}) > 1:
        raise InputError("the members of the union have different dimensions")
    return Measure(measures[0].dimension, tuple(union([member.parts for member in measures])))


def _product(densities: list[FormulaLike], dimension: int, center: Sequence[Value] = ()) -> Formula:
    names, total = coordinates(dimension), ONE
    for density in densities:
        if center and (isinstance(density, Formula) or not callable(density)):
            radius = (
                abs(formula("x") - center[0]) if dimension == 1 else call("sqrt", squared_distance(center))
            )
            total = total * substitute(formula(density, (*names, "r")), {"r": radius})
        else:
            total = total * formula(density, names)
    return total


def _weighted(part: Part, density: Formula) -> Part:
    if isinstance(part, Gaussian):
        if density is not ONE:
            raise InputError("a Gaussian measure takes no density; multiply the integrand instead")
        return part
    if isinstance(part, Region):
        check_density(density if part.density is ONE else part.density * density, part.shape)
        return replace(part, density=part.density * density)
    weights = []
    for point, weight in zip(part.points, part.weights, strict=True):
        value = evaluate(density, dict(zip(coordinates(len(point)), point, strict=True)))
        if value.sign() == -1:
            raise InputError(f"the density is negative at {shown_point(point)}")
        weights.append(weight * value)
    return PointSet(part.points, tuple(weights))


def _is_list(raw: Any) -> bool:
    return isinstance(raw, list | tuple | range) or getattr(raw, "ndim", 0) > 0


def _entries(raw: Any, what: str) -> list[Any]:
    if not _is_list(raw) or len(raw) == 0:
        raise InputError(f"{what} must be a list that is not empty")
    return list(raw)


def _number(raw: Any, what: str) -> Value:
    if raw is None or isinstance(raw, bool | Mapping) or _is_list(raw):
        raise InputError(f"expected a number in {what}, not {raw!r:.40}")
    return number(raw)


def _numbers(raw: Any, what: str) -> list[Value]:
    return [_number(entry, what) for entry in (_entries(raw, what) if _is_list(raw) else [raw])]


def _rows(raw: Any, what: str) -> list[list[Value]]:
    rows = [_numbers(row, what) for row in _entries(raw, what)]
    for position, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"row {position} of {what} has length {len(row)}, but row 1 has length {len(rows[0])}"
            )
    _limited(len(rows[0]))
    return rows


def _dimension(raw: Any) -> int:
    size = _number(raw, "the dimension").rational
    if size is None or size.q != 1 or size < 1:
        raise InputError("the dimension must be a positive whole number")
    return _limited(int(size.p))


def _limited(dimension: int) -> int:
    if dimension > MAX_DIMENSION:
        raise LimitError(f"the dimension is limited to {MAX_DIMENSION}")
    return dimension


def _rationals(rows: Sequence[Sequence[Value]]) -> list[tuple[fmpq, ...]] | None:
    exact = [tuple(entry.rational for entry in row if entry.rational is not None) for row in rows]
    return exact if list(map(len, exact)) == list(map(len, rows)) else None


def _uniform(dimension: int, shapes: Sequence[Shape]) -> Measure:
    return Measure(dimension, tuple(Region(_canonical(shape), ONE) for shape in shapes if shape))


def _canonical(shape: Shape) -> Shape:
    if isinstance(shape, Polytope) and shape.dimension == 1:
        return Interval(*map(Value, shape.bounds[0]))
    return shape


def _box(raw: Any) -> Measure:
    if not _is_list(raw):
        raise InputError(f"expected [a, b], a box [[a1, b1], ...] or a table, not {raw!r:.40}")
    sides = _rows(raw if any(map(_is_list, raw)) else [raw], "the interval or box")
    if len(sides[0]) != 2:
        raise InputError("an interval has two ends, [a, b]")
    for name, (low, high) in zip(coordinates(_limited(len(sides))), sides, strict=True):
        if high < low:
            raise InputError(f"the interval for {name} is reversed: its first end is above its second")
    if any(low == high for low, high in sides):
        return _uniform(len(sides), [])
    if len(sides) == 1:
        return _uniform(1, [Interval(*sides[0])])
    if (exact := _rationals(sides)) is not None:
        return _uniform(len(sides), [Polytope.box(exact)])
    # A side with rational ends stays as it is, and so do the kinks across it.
    unit = [_rationals([side]) is None for side in sides]
    source = Polytope.box((_rationals([side]) or [(fmpq(0), fmpq(1))])[0] for side in sides)
    origin = [low if flag else Value(0) for flag, (low, _) in zip(unit, sides, strict=True)]
    scales = [high - low if flag else Value(1) for flag, (low, high) in zip(unit, sides, strict=True)]
    return _uniform(len(sides), [Image.scaled(source, origin, scales)])


def _hull(table: Mapping[str, Any]) -> Measure:
    points = _rows(table["vertices"], "vertices")
    dimension = len(points[0])
    if dimension == 1:
        return _box([min(points)[0], max(points)[0]])
    if (exact := _rationals(points)) is not None:
        return _uniform(dimension, [Polytope.hull(exact)])
    if dimension > 2:
        raise Unsupported("irrational vertices are supported in one and two dimensions only")
    return _uniform(2, _fan(convex_outline([(x, y) for x, y in points])))


def _polygon(table: Mapping[str, Any]) -> Measure:
    points = _rows(table["polygon"], "polygon")
    if len(points[0]) != 2:
        raise InputError("each vertex of a polygon has two coordinates")
    if (exact := _rationals(points)) is not None:
        return _uniform(2, [Polytope.hull(part) for part in convex_parts([(x, y) for x, y in exact])])
    return _uniform(2, [shape for part in convex_parts([(x, y) for x, y in points]) for shape in _fan(part)])


def _fan(outline: Sequence[tuple[Value, ...]]) -> list[Shape]:
    """A convex polygon that runs anticlockwise, as images of the standard triangle."""
    standard, shapes = Polytope.hull([(0, 0), (1, 0), (0, 1)]), list[Shape]()
    for b, c in pairwise(outline[1:]):
        a = outline[0]
        matrix = tuple((b[i] - a[i], c[i] - a[i]) for i in range(2))
        shapes.append(Image(standard, a, matrix, turn(a, b, c)))
    return shapes


def _inequalities(table: Mapping[str, Any]) -> Measure:
    sources = _entries(table["inequalities"], "inequalities")
    dimension = _dimension(table.get("dimension", highest_coordinate(sources)))
    walls = [wall for source in sources for wall in read_walls(source, dimension)]
    parts = [
        reduce(Region.within, curved, Region(_canonical(polytope), ONE))
        for polytope, curved in enclosing_polytopes(walls, dimension)
        if polytope
    ]
    return Measure(dimension, tuple(parts))


def _ball(table: Mapping[str, Any]) -> Measure:
    center = _numbers(table["center"], "center")
    dimension = _limited(len(center))
    if "radius" not in table:
        raise InputError("a disc needs a radius")
    if (radius := _number(table["radius"], "radius")) < 0:
        raise InputError("the radius is negative")
    if dimension == 1 or radius == 0:
        return _box([[entry - radius, entry + radius] for entry in center])
    if (exact := _rationals([center, [radius]])) is not None:
        return _uniform(dimension, [Ball(exact[0], exact[1][0])])
    return _uniform(
        dimension, [Image.scaled(Ball((fmpq(0),) * dimension, fmpq(1)), center, [radius] * dimension)]
    )


def _points(table: Mapping[str, Any]) -> Measure:
    points = _rows(table["points"], "points")
    weights = _numbers(table["weights"], "weights") if "weights" in table else [Value(1)] * len(points)
    if len(weights) != len(points):
        raise InputError(f"there are {len(points)} points but {len(weights)} weights")
    if any(weight < 0 for weight in weights):
        raise InputError("a weight is negative")
    return Measure(len(points[0]), (PointSet(tuple(map(tuple, points)), tuple(weights)),))


def _gaussian(table: Mapping[str, Any]) -> Measure:
    gaussian = Gaussian.standard(_dimension(table["gaussian"]))
    if "mean" in table or "covariance" in table:
        mean = _rationals([_numbers(table.get("mean", gaussian.mean), "mean")])
        raw = table.get("covariance", gaussian.covariance)
        covariance = _rationals(_rows(raw if _is_list(raw) else [raw], "covariance"))
        if mean is None or covariance is None:
            raise Unsupported("the mean and covariance of a Gaussian measure must be rational")
        if len(mean[0]) != gaussian.dimension:
            raise InputError(f"the mean must have {gaussian.dimension} entries")
        gaussian = Gaussian.checked(mean[0], covariance)
    return Measure(gaussian.dimension, (gaussian,))


_READERS: dict[str, Callable[[Mapping[str, Any]], Measure]] = {
    "box": lambda table: _box(table["box"]),
    "vertices": _hull,
    "polygon": _polygon,
    "inequalities": _inequalities,
    "center": _ball,
    "points": _points,
    "gaussian": _gaussian,
}
