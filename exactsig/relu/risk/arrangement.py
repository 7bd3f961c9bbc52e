"""The vertices of the breaklines' arrangement within a polytope, found by walking along its lines.

Every hyperplane's offset is moved by an infinitesimal, so that exactly n of them meet at each vertex. Integrals
are continuous in the offsets, so only the order of the crossings is taken from the moved planes.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import lcm
from operator import mul
from random import Random
from typing import NamedTuple

from exactsig.errors import Undecided
from exactsig.relu.risk.ramps import Ramps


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
    """The same arbitrary numbers on every run. Whoever relies on their being generic checks it."""
    draw = Random(count)
    return [draw.getrandbits(48) for _ in range(count)]


def not_generic() -> Undecided:
    return Undecided("the breaklines are aligned with the perturbation that separates them")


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
        # A plane meets a face if the face has a vertex in each of these two sets.
        self._reach = [(mask, mask) for mask in incidence.values()] + [
            (_mask([h >= 0 for h in heights]), _mask([h <= 0 for h in heights])) for heights in ramps.heights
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
    # Distinct fractions with these denominators differ by more than 2**-shift, so the floors order them.
    shift = 2 * max(max(rates), -min(rates)).bit_length()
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
