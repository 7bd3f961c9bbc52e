"""Simple polygons and plane hulls, whose vertices may be irrational."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from exactsig.errors import InputError, LimitError

# Coordinates are fmpq or Value; only their exact order is used.
Vertex = tuple[Any, ...]

MAX_POLYGON_VERTICES = 2_000


def turn(a: Vertex, b: Vertex, c: Vertex) -> Any:
    """Twice the signed area of a triangle: positive when it runs anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _side(a: Vertex, b: Vertex, c: Vertex) -> int:
    if a is c or b is c:
        return 0
    area = turn(a, b, c)
    return 1 if area > 0 else -1 if area < 0 else 0


def convex_outline(points: Sequence[Vertex]) -> list[Vertex]:
    """The vertices of the convex hull, anticlockwise (Andrew's monotone chain)."""
    outline: list[Vertex] = []
    ordered = sorted(points)
    for sweep in (ordered, ordered[::-1]):
        chain: list[Vertex] = []
        for point in sweep:
            while len(chain) > 1 and _side(chain[-2], chain[-1], point) <= 0:
                chain.pop()
            chain.append(point)
        outline += chain[:-1]
    return outline


def convex_parts(points: Sequence[Vertex]) -> list[list[Vertex]]:
    """A simple polygon, in either direction, as convex polygons that run anticlockwise."""
    if len(points) > MAX_POLYGON_VERTICES:
        raise LimitError(f"a polygon may have at most {MAX_POLYGON_VERTICES} vertices")
    ring = [point for i, point in enumerate(points) if point != points[i - 1]]
    if all(_side(ring[0], ring[1], point) == 0 for point in ring[2:]):
        return []
    _check_simple(ring)
    lowest = ring.index(min(ring))
    if _side(ring[lowest - 1], ring[lowest], ring[(lowest + 1) % len(ring)]) < 0:
        ring.reverse()
    return _clip_ears(ring)


def _check_simple(ring: list[Vertex]) -> None:
    edges = [(ring[i - 1], ring[i]) for i in range(len(ring))]
    spans = [(*sorted((a[0], b[0])), *sorted((a[1], b[1]))) for a, b in edges]
    for i, j in combinations(range(len(edges)), 2):
        s, t = spans[i], spans[j]
        # An edge that doubles back on its neighbour also touches an edge further on.
        if j - i in (1, len(edges) - 1) or s[1] < t[0] or t[1] < s[0] or s[3] < t[2] or t[3] < s[2]:
            continue
        (a, b), (c, d) = edges[i], edges[j]
        if _side(a, b, c) * _side(a, b, d) <= 0 and _side(c, d, a) * _side(c, d, b) <= 0:
            raise InputError(
                "the polygon is not simple: two of its edges cross or touch; "
                "list the vertices in order around it, or use `vertices` for their convex hull"
            )


def _clip_ears(ring: list[Vertex]) -> list[list[Vertex]]:
    def corner(i: int) -> list[Vertex]:
        return [ring[(i + step) % len(ring)] for step in (-1, 0, 1)]

    # If any vertex lies in a corner's triangle, then one that is not strictly convex does.
    blockers = {id(ring[i]): ring[i] for i in range(len(ring)) if _side(*corner(i)) <= 0}
    parts, i = [], 0
    while blockers:
        i %= len(ring)
        a, b, c = corner(i)
        side = _side(a, b, c)
        others = (p for p in blockers.values() if p is not a and p is not c)
        if side < 0 or (
            side and any(all(_side(*e, p) >= 0 for e in ((c, a), (a, b), (b, c))) for p in others)
        ):
            i += 1
            continue
        if side:
            parts.append([a, b, c])
        blockers.pop(id(ring.pop(i)), None)
        for j in (i - 1, i):
            if _side(*corner(j)) > 0:
                blockers.pop(id(corner(j)[1]), None)
    return [*parts, ring]
