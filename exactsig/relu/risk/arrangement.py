"""The vertices of the breaklines' arrangement within a polytope, found by walking along its lines.

Every hyperplane's offset is moved by an infinitesimal, so that exactly n of them meet at each vertex. Integrals
are continuous in the offsets, so only the order of the crossings is taken from the moved planes.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from math import factorial, lcm
from operator import and_, mul
from random import Random
from typing import NamedTuple

from exactsig.errors import Undecided
from exactsig.geometry import HalfSpace, Polytope
from exactsig.relu.risk.polyline import ordering_shift
from exactsig.relu.risk.ramps import Ramps

_GENERIC_BITS = 48


class Vertex(NamedTuple):
    """With R the response times `Arrangement.denominator`, and D the determinant of the planes' normals:"""

    active: int
    """A bit for each ramp that is positive here, not counting those that pass through."""
    planes: int
    """A bit for each plane through the vertex."""
    determinant: int
    """|D|"""
    height: int
    """|D| R"""


def generic_integers(count: int) -> list[int]:
    """The same arbitrary numbers on every run, whatever the count. Whoever relies on their being generic checks it."""
    draw = Random(0)
    return [draw.getrandbits(_GENERIC_BITS) for _ in range(count)]


def not_generic() -> Undecided:
    return Undecided("the breaklines are aligned with the perturbation that separates them")


def corners(polytope: Polytope) -> list[int]:
    """For each vertex of the polytope with its facets moved, a bit for each of the n facets through it."""
    rows, size = [facet.row for facet in polytope.incidence], polytope.dimension
    found = _transposed(list(polytope.incidence.values()))
    if any(corner.bit_count() > size for corner in found):
        # So small a move changes the sign of no determinant of the rows that is not zero.
        scale = factorial(size + 1) * max(abs(a) for row in rows for a in row[1:]) ** size << _GENERIC_BITS
        moves = zip(rows, generic_integers(len(rows)), strict=True)
        sides = [HalfSpace([a * scale for a in row[1:]], row[0] * scale + nudge) for row, nudge in moves]
        incidence = Polytope.from_halfspaces(sides).incidence
        found = _transposed([incidence[side] for side in sides])
        if any(corner.bit_count() > size for corner in found):
            raise not_generic()
    return found


def _transposed(masks: list[int]) -> list[int]:
    found = [0] * max(masks).bit_length()
    for index, mask in enumerate(masks):
        for member in members(mask):
            found[member] |= 1 << index
    return found


class Arrangement:
    """`planes` are the polytope's facets and then the ramps' rows.

    `slopes[vertex.planes]` has, for each of those planes in descending order, |D| times the rate at which R
    grows along the edge that leaves only that plane, to its positive side, per unit of the plane's row.
    """

    def __init__(self, ramps: Ramps) -> None:
        incidence = ramps.polytope.incidence
        self.facets = len(incidence)
        self.planes = [*(facet.row for facet in incidence), *ramps.rows]
        self.denominator = lcm(*(int(entry.q) for entry in (*ramps.background, *ramps.gains)))
        self.gains = [0] * self.facets + [int(gain * self.denominator) for gain in ramps.gains]
        self.vertices: list[Vertex] = []
        self.slopes: dict[int, list[int]] = defaultdict(list)
        moved, masks = corners(ramps.polytope), list(incidence.values())
        origins = [reduce(and_, [masks[i] for i in members(corner)]).bit_length() - 1 for corner in moved]
        # A plane meets a face only if the face has a corner in each of these two sets.
        self._reach = [(mask, mask) for mask in _transposed(moved)] + [
            (_mask([heights[i] >= 0 for i in origins]), _mask([heights[i] <= 0 for i in origins]))
            for heights in ramps.heights
        ]
        background = [int(entry * self.denominator) for entry in ramps.background]
        offsets, *normals = map(list, zip(*self.planes, background, strict=True))
        nudges = [*generic_integers(len(self.planes)), 0]
        self._descend([offsets, nudges, *normals], 1, 0, -1)

    def _descend(self, columns: list[list[int]], scale: int, flat: int, face: int) -> None:
        """`columns` are `scale` times every affine map, restricted to `flat` by Bareiss elimination."""
        if len(columns) == 3:
            return self._walk(*columns, scale=scale, line=flat)
        for plane in range(flat.bit_length(), len(self.planes)):
            one, other = self._reach[plane]
            pivot = next((column for column in columns[2:] if column[plane]), None)
            if pivot is None or not (face & one and face & other):
                continue
            sign = 1 if pivot[plane] > 0 else -1
            lead = sign * pivot[plane]
            restricted = [
                [(x * lead - y * factor) // scale for x, y in zip(column, pivot, strict=True)]
                for column, factor in [(c, sign * c[plane]) for c in columns if c is not pivot]
            ]
            self._descend(restricted, lead, flat | 1 << plane, face & one if plane < self.facets else face)
        return None

    def _walk(
        self, offsets: list[int], nudges: list[int], rates: list[int], *, scale: int, line: int
    ) -> None:
        facets, gains, count = self.facets, self.gains, len(self.planes)
        if any(not rates[i] and (offsets[i] or nudges[i]) < 0 for i in range(facets)):
            return
        order = _crossing_order(offsets, nudges, rates[:-1])
        enter = max(place for place, i in enumerate(order) if i < facets and rates[i] > 0)
        leave = next(place for place, i in enumerate(order) if i < facets and rates[i] < 0)
        if leave < enter:
            return
        on = [(rates[i] < 0 if rates[i] else (offsets[i] or nudges[i]) > 0) for i in range(count)]
        for i in order[:enter]:
            on[i] = not on[i]
        shares = list(map(mul, gains, on))
        slope, level = rates[-1] + sum(map(mul, shares, rates)), offsets[-1] + sum(map(mul, shares, offsets))
        active, slopes = _mask(on[facets:]) << facets, self.slopes
        for i in order[enter : leave + 1]:
            rate, offset, bit = rates[i], offsets[i], 1 << i
            if rate > 0:
                slope, level = slope + gains[i] * rate, level + gains[i] * offset
                slopes[line | bit].append(slope)
            else:
                slopes[line | bit].append(-slope)
                rate, offset = -rate, -offset
                slope, level = slope + gains[i] * rate, level + gains[i] * offset
            if bit > line:
                self.vertices.append(
                    Vertex(active & ~bit, line | bit, rate, (level * rate - slope * offset) // scale)
                )
            if i >= facets:
                active ^= bit


def _crossing_order(offsets: list[int], nudges: list[int], rates: list[int]) -> list[int]:
    crossing = [i for i, rate in enumerate(rates) if rate]
    shift = ordering_shift(rates)
    keys: Sequence[object] = [(-offsets[i] << shift) // rates[i] for i in crossing]
    if len(set(keys)) < len(keys):
        keys = [(key, (-nudges[i] << shift) // rates[i]) for key, i in zip(keys, crossing, strict=True)]
        if len(set(keys)) < len(keys):
            raise not_generic()
    return [i for _, i in sorted(zip(keys, crossing, strict=True))]


def _mask(flags: Sequence[bool]) -> int:
    return sum(1 << i for i, flag in enumerate(flags) if flag)


def members(mask: int) -> list[int]:
    """The set bits, in descending order."""
    found = []
    while mask:
        found.append(mask.bit_length() - 1)
        mask ^= 1 << found[-1]
    return found
