"""Charts for a ball, and for the part of a disc within a polygon."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from exactsig.formulas import Formula, call, multiply, rewrite, variable
from exactsig.geometry.cubature.charts import Chart, S, T, vanishes
from exactsig.geometry.expansions import expand
from exactsig.geometry.polygons import turn
from exactsig.geometry.polytopes import Point, Polytope
from exactsig.geometry.shapes import Ball, squared_gap
from exactsig.geometry.switches import is_smooth
from exactsig.numbers import PI, Value


def ball_chart(root: Formula, ball: Ball) -> Chart:
    """Spherical coordinates."""
    size = ball.dimension
    angles = [variable(f"t{k}") * PI * (2 if k == size - 1 else 1) for k in range(1, size)]
    sines = [call("sin", angle) for angle in angles]
    directions = [multiply([*sines[:k], call("cos", angle)]) for k, angle in enumerate(angles)] + [
        multiply(sines)
    ]
    place = [c + S * (direction * ball.radius) for c, direction in zip(ball.center, directions, strict=True)]
    jacobian = prod((sine ** (size - 2 - k) for k, sine in enumerate(sines)), start=S ** (size - 1))
    return _without_circles(
        Chart.of(root, place, jacobian * (PI ** (size - 1) * 2 * ball.radius**size), size), angles
    )


def _without_circles(chart: Chart, angles: list[Formula]) -> Chart:
    """Use sin**2 + cos**2 = 1 in every sum that it shortens, so that r becomes an axis."""

    def rule(node: Formula) -> Formula:
        if node.op != "add" or not is_smooth(node):
            return node
        expansion = expand(node)
        ring = dict(zip(expansion.atoms, expansion.polynomial.context().gens(), strict=True))
        reduced = expansion.polynomial
        for angle in angles[::-1]:
            if (sine := call("sin", angle)) in ring and (cosine := call("cos", angle)) in ring:
                reduced = reduced % (ring[sine] ** 2 + ring[cosine] ** 2 - 1)
        return expansion.formula(reduced) if len(reduced) < len(expansion.polynomial) else node

    return replace(chart, integrand=rewrite(chart.integrand, rule))


def disc_charts(root: Formula, polygon: Polytope, disc: Ball, singular: list[Formula]) -> Iterator[Chart]:
    """The part of a disc within a polygon, as a fan over the chords and arcs of its boundary."""
    inner = (vertex for vertex in polygon.vertices if not disc.misses([(x, x) for x in vertex]))
    marked = [(sum(vanishes(factor, vertex) for factor in singular), vertex) for vertex in inner]
    apex = squared_gap(polygon, disc.center)[1]
    if marked and max(marked)[0] > sum(vanishes(factor, apex) for factor in singular):
        apex = max(marked)[1]
    outline = polygon.outline()
    chords = [
        c for edge in zip(outline, [*outline[1:], outline[0]], strict=True) if (c := _Chord.of(*edge, disc))
    ]
    if not chords:
        yield _sector(root, disc, apex, Value(0), PI * 2)
    for chord, following in zip(chords, [*chords[1:], *chords[:1]], strict=True):
        if area := turn(apex, chord.start, chord.end):
            along = T * (chord.last - chord.first) + chord.first
            rim = [a - p + along * (b - a) for a, b, p in zip(chord.start, chord.end, apex, strict=True)]
            place = [p + S * entry for p, entry in zip(apex, rim, strict=True)]
            yield Chart.of(root, place, S * ((chord.last - chord.first) * area), 2)
        if not (chord.end == following.start and chord.last == 1 and following.first == 0):
            leaving, entering = chord.point(chord.last, disc), following.point(following.first, disc)
            start = _angle([Value(disc.radius), Value(0)], leaving, disc)
            yield _sector(root, disc, apex, start, _angle(leaving, entering, disc))


@dataclass(frozen=True, eq=False)
class _Chord:
    """The points start + k (end - start), for k from `first` to `last`: the part of an edge within a disc."""

    start: Point
    end: Point
    first: Value
    last: Value

    @classmethod
    def of(cls, start: Point, end: Point, disc: Ball) -> "_Chord | None":
        (x, y), (dx, dy) = (
            [a - b for a, b in zip(p, q, strict=True)] for p, q in ((start, disc.center), (end, start))
        )
        nearest = -(x * dx + y * dy) / (dx * dx + dy * dy)
        square = nearest**2 - (x * x + y * y - disc.radius**2) / (dx * dx + dy * dy)
        if square <= 0:
            return None
        reach = Value(square).apply("sqrt")
        first, last = max(nearest - reach, Value(0)), min(nearest + reach, Value(1))
        return cls(start, end, first, last) if first < last else None

    def point(self, share: Value, disc: Ball) -> list[Value]:
        """A point, relative to the disc's centre."""
        return [share * (b - a) + (a - c) for a, b, c in zip(self.start, self.end, disc.center, strict=True)]


def _angle(first: Sequence[Value], second: Sequence[Value], disc: Ball) -> Value:
    """The anticlockwise angle between two points of the circle, by cot(a/2) = sin a / (1 - cos a)."""
    versine = disc.radius**2 - first[0] * second[0] - first[1] * second[1]
    if versine == 0:
        return Value(0)
    return PI - ((first[0] * second[1] - first[1] * second[0]) / versine).apply("atan") * 2


def _sector(root: Formula, disc: Ball, apex: Point, start: Value, sweep: Value) -> Chart:
    angle = T * sweep + start
    direction = call("cos", angle), call("sin", angle)
    offset = [c - p for c, p in zip(disc.center, apex, strict=True)]
    place = [p + S * (o + u * disc.radius) for p, o, u in zip(apex, offset, direction, strict=True)]
    height = direction[0] * offset[0] + direction[1] * offset[1] + disc.radius
    return _without_circles(Chart.of(root, place, S * height * (sweep * disc.radius), 2), [angle])
