"""The double description method in integers: the extreme rays of {v : row . v >= 0 for every row}."""

from collections.abc import Iterable, Sequence
from math import gcd, lcm
from operator import mul

from flint import fmpq, fmpq_mat, fmpz_mat

from exactsig.errors import LimitError

Vector = tuple[int, ...]
# A ray, and a bit for each row that vanishes on it.
Ray = tuple[Vector, int]

MAX_RAYS = 20_000


def primitive(entries: Sequence[int]) -> Vector:
    divisor = gcd(*entries)
    return tuple(entries) if divisor <= 1 else tuple(entry // divisor for entry in entries)


def cleared(entries: Iterable[fmpq]) -> Vector:
    """The primitive integer vector with the direction of `entries`."""
    pairs = [(int(entry.p), int(entry.q)) for entry in entries]
    common = lcm(*(q for _, q in pairs))
    return primitive([p * (common // q) for p, q in pairs])


def dot(left: Vector, right: Vector) -> int:
    total: int = sum(map(mul, left, right))
    return total


def pivot_columns(matrix: fmpz_mat) -> list[int]:
    echelon, _, rank = matrix.rref()
    return [next(j for j, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]


def check_ray_count(count: int) -> None:
    if count > MAX_RAYS:
        raise LimitError(f"a polytope has more than {MAX_RAYS} vertices or facets")


def divide(rays: Sequence[Ray], heights: Sequence[int], bit: int) -> tuple[list[Ray], list[Ray]]:
    """The rays of the two parts of a pointed cone, below and above a new row with these `heights`."""
    below = [(ray, height) for ray, height in zip(rays, heights, strict=True) if height < 0]
    above = [(ray, height) for ray, height in zip(rays, heights, strict=True) if height > 0]
    shared = [(ray[0], ray[1] | bit) for ray, height in zip(rays, heights, strict=True) if height == 0]
    masks = [mask for _, mask in rays]
    needed = len(rays[0][0]) - 2
    for (low, low_mask), depth in below:
        # The rows at a simple ray are independent, so all but one of them define an edge.
        simple = low_mask.bit_count() == needed + 1
        for (high, high_mask), height in above:
            common = low_mask & high_mask
            if common.bit_count() >= needed and (simple or sum(m & common == common for m in masks) == 2):
                crossing = primitive([height * a - depth * b for a, b in zip(low, high, strict=True)])
                shared.append((crossing, common | bit))
    check_ray_count(len(shared) + max(len(below), len(above)))
    return [ray for ray, _ in below] + shared, [ray for ray, _ in above] + shared


def extreme_rays(rows: Sequence[Vector]) -> list[Ray] | None:
    """The extreme rays, or None if the cone holds a line."""
    basis = pivot_columns(fmpz_mat([list(row) for row in rows]).transpose())
    if len(basis) < len(rows[0]):
        return None
    inverse = fmpq_mat([list(rows[i]) for i in basis]).transpose().inv().tolist()
    everything = sum(1 << i for i in basis)
    rays = [(cleared(column), everything ^ 1 << i) for i, column in zip(basis, inverse, strict=True)]
    for i, row in enumerate(rows):
        if rays and i not in basis:
            rays = divide(rays, [dot(row, ray) for ray, _ in rays], 1 << i)[1]
    return rays


def transposed(masks: Sequence[int], width: int) -> list[int]:
    """The transpose of a matrix of bits."""
    columns = [0] * width
    for i, mask in enumerate(masks):
        while mask:
            lowest = mask & -mask
            columns[lowest.bit_length() - 1] |= 1 << i
            mask ^= lowest
    return columns


def maximal(masks: Iterable[int]) -> list[int]:
    """The distinct sets of bits that lie within no other."""
    kept: list[int] = []
    for mask in sorted(set(masks), key=int.bit_count, reverse=True):
        if all(mask & other != mask for other in kept):
            kept.append(mask)
    return kept
