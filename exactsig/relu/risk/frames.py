"""The vertex cones of a polytope and of its parts in half-spaces, grouped by the directions of their edges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import gcd, lcm, prod
from typing import NamedTuple

import numpy as np

from exactsig.geometry import Polytope, Vector
from exactsig.relu.risk.arrangement import corners, members
from exactsig.relu.risk.weights import Array, Cones, edge_directions, integers


class Frame(NamedTuple):
    """Cones in the order of their owners. A box is one frame, and cutting it adds one for each axis."""

    cones: Cones
    signs: Array


class _Facet(NamedTuple):
    """side * (normal . x - level) >= 0, where parallel facets have the same normal."""

    normal: Vector
    level: int
    side: int


class _Edges(NamedTuple):
    """Parallel edges, along one axis of a frame."""

    frame: Frame
    axis: int
    ends: Array
    levels: Array
    signs: Array


class Skeleton:
    """The vertices and edges of a polytope, whose facets are moved infinitesimally if it is not simple."""

    def __init__(self, polytope: Polytope) -> None:
        facets = _parallel_classes([facet.row for facet in polytope.incidence])
        groups = defaultdict(list)
        for mask in corners(polytope):
            corner = sorted(members(mask), key=facets.__getitem__)
            groups[tuple(facets[i].normal for i in corner)].append((mask, corner))
        self.frames, self.size = list[Frame](), 0
        open_edges, edges = dict[int, int](), defaultdict(list)
        for normals, group in groups.items():
            levels = [[facets[i].level for i in corner] for _, corner in group]
            signs = [prod(facets[i].side for i in corner) for _, corner in group]
            for (mask, corner), level, sign in zip(group, levels, signs, strict=True):
                for axis, i in enumerate(corner):
                    if (other := open_edges.setdefault(mask ^ 1 << i, self.size)) != self.size:
                        edges[len(self.frames), axis].append(
                            ((other, self.size), level, sign * facets[i].side)
                        )
                self.size += 1
            self.frames.append(_frame(normals, levels, signs))
        self._apexes = np.concatenate([frame.cones.apexes for frame in self.frames])
        self._edges = []
        for (frame, axis), found in edges.items():
            ends, starts, sides = zip(*found, strict=True)
            self._edges.append(
                _Edges(self.frames[frame], axis, np.array(ends).T, integers(starts), np.array(sides))
            )

    def sides(self, rows: Array) -> Iterator[Frame]:
        """The frames of the parts where row . (1, x) > 0, each cone being owned by its row."""
        inside, start = rows @ self._apexes.T > 0, 0
        for (apexes, _, determinants, directions), signs in self.frames:
            owners, kept = np.nonzero(inside[:, start : start + len(signs)])
            start += len(signs)
            if owners.size:
                shared = np.repeat(determinants, len(rows)), np.repeat(directions, len(rows), axis=1)
                yield Frame(Cones(apexes[kept], owners, *shared), signs[kept])
        for edges in self._edges:
            owners, cut = np.nonzero(inside[:, edges.ends[0]] != inside[:, edges.ends[1]])
            if owners.size:
                yield _cut_frame(edges, rows, owners, cut)


def _frame(normals: Sequence[Vector], levels: Sequence[Sequence[int]], signs: Sequence[int]) -> Frame:
    """The cones with apexes normals . z = level."""
    determinant, rows = edge_directions(normals)
    apexes = integers(levels) @ integers(rows)
    apexes[:, 0] = determinant
    owners = np.zeros(len(signs), dtype=int)
    return Frame(Cones(apexes, owners, integers([determinant]), integers(rows)[:, None]), np.array(signs))


def _cut_frame(edges: _Edges, rows: Array, owners: Array, cut: Array) -> Frame:
    """Where a row cuts an edge, it takes the place of the facet at that edge's end: one pivot step."""
    old, axis = edges.frame.cones.directions, edges.axis
    rates = (old[:, 0] @ rows.T)[:, :, None]
    turn = np.where(rates[axis] < 0, -1, 1)
    directions = (rates[axis] * old - rates * old[axis]) // (
        edges.frame.cones.determinants[0] * turn.astype(object)
    )
    directions[axis] = old[axis] * turn
    levels, determinants = edges.levels[cut], abs(rates[axis, :, 0])
    levels[:, axis] = -rows[owners, 0]
    apexes = (levels.T[:, :, None] * directions[:, owners]).sum(axis=0)
    apexes[:, 0] = determinants[owners]
    return Frame(Cones(apexes, owners, determinants, directions), edges.signs[cut])


def _parallel_classes(rows: Sequence[Vector]) -> list[_Facet]:
    sides = [1 if row[1:] > (0,) * (len(row) - 1) else -1 for row in rows]
    sizes = [side * gcd(*row[1:]) for side, row in zip(sides, rows, strict=True)]
    units = [tuple(a // size for a in row[1:]) for size, row in zip(sizes, rows, strict=True)]
    scales: dict[Vector, int] = defaultdict(lambda: 1)
    for unit, size in zip(units, sizes, strict=True):
        scales[unit] = lcm(scales[unit], size)
    return [
        _Facet(tuple(a * scales[unit] for a in unit), -row[0] * scales[unit] // size, side)
        for row, unit, size, side in zip(rows, units, sizes, sides, strict=True)
    ]
