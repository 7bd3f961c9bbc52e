"""Exact integrals of polynomials over boxes and polytopes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import factorial, prod

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx


def coordinates(dimension: int) -> tuple[str, ...]:
    """The names of the variables: x in one dimension, x1 ... xn in more."""
    return ("x",) if dimension == 1 else tuple(f"x{i + 1}" for i in range(dimension))


def polynomial_ring(dimension: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(coordinates(dimension))


def box_integral(bounds: Sequence[tuple[fmpq, fmpq]], polynomial: fmpq_mpoly) -> fmpq:
    @cache
    def moment(axis: int, power: int) -> fmpq:
        low, high = bounds[axis]
        return (high ** (power + 1) - low ** (power + 1)) / (power + 1)

    axes = range(len(bounds))
    return sum((prod(map(moment, axes, powers), start=c) for powers, c in polynomial.terms()), fmpq(0))


def cut_box_integral(bounds: Sequence[tuple[fmpq, fmpq]], row: Sequence[int], polynomial: fmpq_mpoly) -> fmpq:
    """The integral over the part of a box where row[0] + row[1:] . x >= 0, by parts along each axis.

    With T_m(u) = relu(u)**m / m!, a primitive of p T_m(c x + u) is the sum of -p^(j) T_(m+j+1) / (-c)**(j+1).
    What is left to integrate is the sum of terms[u, m] T_m(u + the later axes' part of the row).
    """
    terms = {(fmpq(row[0]), 0): polynomial}
    rises = [max(c * low, c * high) for c, (low, high) in zip(row[1:], bounds, strict=True)]
    for axis, (c, (low, high)) in enumerate(zip(row[1:], bounds, strict=True)):
        earlier, terms, rise = terms, {}, sum(rises[axis + 1 :])
        for (u, m), part in earlier.items():
            for step, primitive in _by_parts(part, axis, c):
                for end, sign in ((high, 1), (low, -1)):
                    if u + c * end + rise > 0:
                        key = u + c * end, m + step
                        terms[key] = primitive.subs({axis: end}) * sign + terms.get(key, 0)
    return sum((p.leading_coefficient() * u**m / factorial(m) for (u, m), p in terms.items() if p), fmpq(0))


def _by_parts(polynomial: fmpq_mpoly, axis: int, slope: int) -> Iterator[tuple[int, fmpq_mpoly]]:
    if not slope:
        yield 0, polynomial.integral(axis)
        return
    for step in range(1, polynomial.degrees()[axis] + 2):
        yield step, polynomial / slope
        polynomial = polynomial.derivative(axis) / -slope


@dataclass(eq=False)
class Pyramids:
    """A face, as pyramids with a common apex over those of its facets that miss the apex.

    Each face is measured by its projection to the pivot coordinates of `directions`, an echelon basis.
    A facet's pivots are those of the face less one, so a height is read off along that coordinate.
    """

    apex: Sequence[fmpq]
    directions: list[tuple[int, list[fmpq]]] = field(default_factory=list)
    bases: list[tuple[fmpq, "Pyramids"]] = field(default_factory=list)

    def add_base(self, base: "Pyramids") -> None:
        rise = [a - b for a, b in zip(self.apex, base.apex, strict=True)]
        for pivot, direction in base.directions:
            if factor := rise[pivot]:
                rise = [a - factor * b for a, b in zip(rise, direction, strict=True)]
        pivot, height = next((i, entry) for i, entry in enumerate(rise) if entry)
        if not self.bases:
            self.directions = [*base.directions, (pivot, [entry / height for entry in rise])]
        self.bases.append((abs(height), base))


def pyramids(vertices: Sequence[Sequence[fmpq]], subfaces: Callable[[int], list[int]]) -> Pyramids:
    """Faces are shared between pyramids, so a cube has 2^n of them where a triangulation has n! simplices."""

    @cache
    def build(face: int) -> Pyramids:
        lowest = face & -face
        result = Pyramids(vertices[lowest.bit_length() - 1])
        rest = face ^ lowest
        for base in subfaces(face) if rest & (rest - 1) else [rest]:
            if base and not base & lowest:
                result.add_base(build(base))
        return result

    return build((1 << len(vertices)) - 1)


def pyramid_integral(top: Pyramids, polynomial: fmpq_mpoly) -> fmpq:
    """Push the polynomial down to the vertices by the divergence theorem.

    On a face of dimension m with apex v, if p = div((x - v) q) then the integral of p is the sum of
    height * (integral of q over the base). By Euler's formula, q_k = (p_k + v . grad q_(k+1)) / (m + k)
    for the homogeneous parts. Only divisors of the given monomials occur, so sparse input stays cheap.
    """
    level = {top: _homogeneous_parts(polynomial)}
    for dimension in range(len(top.directions), 0, -1):
        below: dict[Pyramids, list[fmpq_mpoly]] = {}
        for face, parts in level.items():
            solved = _undo_divergence(parts, face.apex, dimension)
            for height, base in face.bases:
                scaled = [part * height for part in solved]
                if base in below:
                    scaled = [a + b for a, b in zip(scaled, below[base], strict=True)]
                below[base] = scaled
        level = below
    return sum((sum(parts[1:], parts[0])(*vertex.apex) for vertex, parts in level.items()), fmpq(0))


def _homogeneous_parts(polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    parts: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(polynomial.total_degree() + 1)]
    for powers, coefficient in polynomial.terms():
        parts[sum(powers)][powers] = coefficient
    return [polynomial.context().from_dict(part) for part in parts]


def _undo_divergence(parts: list[fmpq_mpoly], apex: Sequence[fmpq], dimension: int) -> list[fmpq_mpoly]:
    moves = [(axis, entry) for axis, entry in enumerate(apex) if entry]
    solved = [parts[-1] / (dimension + len(parts) - 1)]
    for degree in range(len(parts) - 2, -1, -1):
        part = parts[degree]
        for axis, entry in moves:
            part = part + solved[-1].derivative(axis) * entry
        solved.append(part / (dimension + degree))
    return solved[::-1]
