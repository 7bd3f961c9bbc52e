"""Responses and domains in which any number may be a formula in the symbol."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    add,
    build,
    constant,
    formula,
    maximum,
    minimum,
    select,
    variable,
)
from exactsig.geometry import (
    Interval,
    Measure,
    PointSet,
    Polytope,
    Region,
    coordinates,
    highest_coordinate,
    measure,
    read_walls,
)
from exactsig.relu.columns import is_list
from exactsig.relu.network import Network, Response
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.symbolic.cells import Cell, Polygon, Segment
from exactsig.relu.symbolic.integration import value_of
from exactsig.relu.symbolic.ratios import X1, X2, Ratio
from exactsig.relu.symbolic.spans import Span, Undefined

MAX_VERTICES = 30


class Part(NamedTuple):
    """The set where no wall is negative, or the `vertices` or `polygon` that `corners` give, or an atom."""

    density: Formula
    walls: Sequence[Formula] = ()
    corners: tuple[str, Sequence[Sequence[Formula]]] | None = None
    atom: Sequence[Formula] | None = None

    def cells(self, dimension: int, change: Callable[[Formula], Formula], span: Span) -> Sequence[Cell]:
        """After a change to each formula. An atom has the unit interval."""
        if self.corners is not None:
            points = [[value_of(change(entry), span) for entry in point] for point in self.corners[1]]
            return [
                cell
                for walls in _convex(self.corners[0], points, span)
                for cell in Polygon.within(walls, span)
            ]
        if self.atom is not None:
            return Segment.within([Ratio(X1), Ratio(1 - X1)], span)
        walls = [value_of(change(wall), span) for wall in self.walls]
        return Segment.within(walls, span) if dimension == 1 else Polygon.within(walls, span)


def mentions(source: Any, symbol: str) -> bool:
    if isinstance(source, Mapping) or is_list(source):
        return any(
            mentions(entry, symbol) for entry in (source.values() if isinstance(source, Mapping) else source)
        )
    if isinstance(source, str):
        return re.search(rf"\b{symbol}\b", source) is not None
    if isinstance(source, Formula):
        return symbol in source.variables
    return symbol in map(str, getattr(source, "free_symbols", ()))


def read_domain(domain: Any, density: Any, symbol: str) -> tuple[int, list[Part]]:
    """The dimension and the parts. Wherever the density is negative, the integrand becomes undefined."""
    if mentions(domain, symbol) and not isinstance(domain, str):
        table = dict(domain) if isinstance(domain, Mapping) else {"box": domain}
        densities = [density, table.pop("density", 1)]
        dimension, parts = _moving(table, symbol)
    else:
        densities = [density] if mentions(density, symbol) else []
        fixed = measure(domain, 1 if densities else density)
        dimension, parts = fixed.dimension, _fixed(fixed)
    _check_dimension(dimension)
    weight = ONE
    for source in densities:
        weight *= _nonnegative(formula(source, (*coordinates(dimension), symbol)), "the density")
    return dimension, [part._replace(density=part.density * weight) for part in parts]


def read_response(source: Any, dimension: int, symbol: str, field: str) -> Formula:
    """From a response, a formula, or the arguments of `Network` or `GeneralizedResponse` as a mapping."""
    names = coordinates(dimension)
    try:
        if not isinstance(source, Mapping):
            _check_inputs(source, dimension)
            return formula(source, (*names, symbol))
        table = {key: _formulas(entry, symbol) for key, entry in source.items()}
        return _generalized(table, dimension) if "background" in table else _network(table, dimension)
    except InputError as error:
        raise type(error)(f"{field}: {error}") from None


def affine(row: Sequence[Any]) -> Formula:
    """Its entries may be formulas in the symbol."""
    factors = [*map(variable, coordinates(len(row) - 1)), ONE]
    return add(factor * entry for factor, entry in zip(factors, row, strict=True))


def _network(table: dict[str, Any], dimension: int) -> Formula:
    _check_keys(table, ("weights", "biases", "outputs"), ("skip", "offset"))
    table.setdefault("skip", [ZERO] * dimension)
    table.setdefault("offset", ZERO)
    _check_inputs(Network(**{key: _zeros(entry) for key, entry in table.items()}), dimension)
    neurons = zip(table["weights"], table["biases"], table["outputs"], strict=True)
    terms = [gain * maximum(affine([*_row(weights), bias]), 0) for weights, bias, gain in neurons]
    return add([affine([*_row(table["skip"]), table["offset"]]), *terms])


def _generalized(table: dict[str, Any], dimension: int) -> Formula:
    _check_keys(table, ("background",), ("terms",))
    _check_inputs(GeneralizedResponse(**{key: _zeros(entry) for key, entry in table.items()}), dimension)
    terms = [select(affine(boundary), 0, 0, affine(piece)) for boundary, piece in table.get("terms", ())]
    return add([affine(table["background"]), *terms])


def _fixed(fixed: Measure) -> list[Part]:
    parts = []
    for part in fixed.parts:
        if isinstance(part, PointSet):
            atoms = zip(part.points, part.weights, strict=True)
            parts += [Part(constant(weight), atom=list(map(constant, point))) for point, weight in atoms]
        elif isinstance(part, Region) and isinstance(part.shape, Interval):
            parts.append(Part(part.density, _box([[constant(part.shape.low), constant(part.shape.high)]])))
        elif isinstance(part, Region) and isinstance(part.shape, Polytope):
            parts.append(
                Part(part.density, [affine([*facet.normal, facet.offset]) for facet in part.shape.facets])
            )
        else:
            raise Unsupported(
                "with a symbol, the domain must be made of rational intervals, polygons or points"
            )
    return parts


def _moving(table: dict[str, Any], symbol: str) -> tuple[int, list[Part]]:
    if "inequalities" in table:
        _check_keys(table, ("inequalities",), ("dimension",))
        sources = _row(table["inequalities"])
        dimension = table.get("dimension") or highest_coordinate(sources)
        _check_dimension(dimension)
        return dimension, [
            Part(ONE, [wall for source in sources for wall in read_walls(source, dimension, symbol)])
        ]
    if table.keys() & {"center", "gaussian", "union"}:
        raise Unsupported(
            "the symbol may stand in an interval, a box, vertices, a polygon, inequalities or points"
        )
    table = {key: _formulas(entry, symbol) for key, entry in table.items()}
    if "polygon" in table:
        _check_keys(table, ("polygon",), ())
    # With all numbers 0, only the shape of the table is checked.
    plain = {"vertices" if key == "polygon" else key: _zeros(entry) for key, entry in table.items()}
    dimension, kind = measure(plain).dimension, next(key for key in table if key != "weights")
    rows = [_row(row) for row in table[kind]]
    if kind == "box":
        return dimension, [Part(ONE, _box(rows if is_list(table[kind][0]) else [table[kind]]))]
    if kind == "points":
        atoms = zip(rows, _row(table.get("weights", [ONE] * len(rows))), strict=True)
        return dimension, [Part(_nonnegative(weight, "a weight"), atom=point) for point, weight in atoms]
    if len(rows) > MAX_VERTICES:
        raise LimitError(f"a domain with a symbol may have at most {MAX_VERTICES} vertices")
    if kind == "polygon" and dimension != 2:
        raise InputError("each vertex of a polygon has two coordinates")
    if dimension == 1:
        return 1, [Part(ONE, _box([[reduce(end, (row[0] for row in rows)) for end in (minimum, maximum)]]))]
    return dimension, [Part(ONE, corners=(kind, rows))]


def _box(sides: Sequence[Sequence[Formula]]) -> list[Formula]:
    walls = []
    for name, (low, high) in zip(coordinates(len(sides)), sides, strict=True):
        above = variable(name) - low
        walls += [
            select(high - low, _undefined("an interval is reversed"), above, above),
            high - variable(name),
        ]
    return walls


def _convex(kind: str, points: list[list[Ratio]], span: Span) -> list[list[Ratio]]:
    """The walls of convex parts. While no turn or order of the points changes, the parts at one sample serve."""
    orders = [a - b for pair in combinations(points, 2) for a, b in zip(*pair, strict=True)]
    for ratio in [*orders, *(_turn(*triple) for triple in combinations(points, 3))]:
        span.sign(ratio.top)
    at = (span.sample,) * 3
    placed = [tuple(entry.top(*at) / entry.bottom(*at) for entry in point) for point in points]
    try:
        shapes = measure({kind: placed}).polynomial_parts() or []
    except InputError as error:
        raise Undefined(str(error)) from None
    outlines = [[points[placed.index(vertex)] for vertex in shape.outline()] for shape, _ in shapes]
    return [[_turn(a, b, [Ratio(X1), Ratio(X2)]) for a, b in pairwise([*ring, ring[0]])] for ring in outlines]


def _turn(a: list[Ratio], b: list[Ratio], c: list[Ratio]) -> Ratio:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _nonnegative(weight: Formula, name: str) -> Formula:
    return select(weight, _undefined(f"{name} is negative"), ZERO, weight)


def _undefined(reason: str) -> Formula:
    return build("undefined", (), reason)


def _formulas(source: Any, symbol: str) -> Any:
    return [_formulas(entry, symbol) for entry in source] if is_list(source) else formula(source, (symbol,))


def _zeros(source: Any) -> Any:
    return list(map(_zeros, source)) if is_list(source) else 0


def _row(source: Any) -> list[Any]:
    return list(source) if is_list(source) else [source]


def _check_keys(table: Mapping[str, Any], required: Sequence[str], optional: Sequence[str]) -> None:
    if strays := [key for key in table if key not in (*required, *optional)]:
        raise InputError(f"unknown key {strays[0]!r:.40}; expected {', '.join([*required, *optional])}")
    if missing := [key for key in required if key not in table]:
        raise InputError(f"{missing[0]} is missing")


def _check_inputs(source: Any, dimension: int) -> None:
    if isinstance(source, Response) and source.inputs != dimension:
        raise InputError(f"it takes {source.inputs} inputs, but the domain has dimension {dimension}")


def _check_dimension(dimension: int) -> None:
    if dimension not in (1, 2):
        raise Unsupported("a symbol is supported in one and two dimensions only")
