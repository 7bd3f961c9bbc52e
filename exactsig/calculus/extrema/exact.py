"""The exact maximum of polynomial pieces."""

from collections.abc import Iterable, Iterator

from flint import fmpq, fmpq_poly

from exactsig.calculus.extrema.curve import ExactPiece
from exactsig.calculus.pieces import distinct_in_order
from exactsig.numbers import Value, polynomial_sum, real_roots

Point = tuple[Value, Value]


def polynomial_maximum(pieces: Iterable[ExactPiece]) -> Value:
    """The greatest value of the polynomials, each on its closed interval."""
    return highest(candidates(pieces), (1,))[0]


def candidates(pieces: Iterable[ExactPiece]) -> Iterator[Point]:
    """The pairs (x, value) at the ends and the critical points of every piece."""
    # Translates and mirror images, of either sign, share their critical points, so ties are easy to prove.
    known: dict[tuple[fmpq, ...], list[Point]] = {}
    for left, right, polynomial in pieces:
        yield from ((end, polynomial_sum([(polynomial, end)])) for end in (left, right))
        if polynomial.degree() < 2:
            continue
        centroid, shape = centred(polynomial)
        key, side, sign = max(
            (tuple((shape(fmpq_poly([0, side])) * sign).coeffs()), side, sign)
            for side in (1, -1)
            for sign in (1, -1)
        )
        if key not in known:
            shape = fmpq_poly(list(key))
            known[key] = [(root, polynomial_sum([(shape, root)])) for root in real_roots(shape.derivative())]
        moved = ((root * side + centroid, value * sign) for root, value in known[key])
        yield from ((x, value) for x, value in moved if left < x < right)


def centred(polynomial: fmpq_poly) -> tuple[fmpq, fmpq_poly]:
    """The mean of the roots, and the polynomial about that point, which all its translates share."""
    degree = polynomial.degree()
    centroid = -polynomial[degree - 1] / (degree * polynomial[degree]) if degree > 0 else fmpq(0)
    return centroid, polynomial(fmpq_poly([centroid, 1]))


def highest(points: Iterable[Point], signs: tuple[int, ...]) -> tuple[Value, list[Value]]:
    """The greatest value times any of the signs, and the distinct x that give it, ascending."""
    heights = [(x, abs(value) if len(signs) == 2 else value * signs[0]) for x, value in points]
    best = max(height for _, height in heights)
    return best, distinct_in_order([x for x, height in heights if height == best])
