"""The exact maximum of polynomial pieces."""

from collections.abc import Iterable, Iterator

from flint import fmpq, fmpq_poly

from exactsig.calculus.extrema.curve import ExactPiece
from exactsig.numbers import Value, polynomial_sum, real_roots

Point = tuple[Value, Value]


def polynomial_maximum(pieces: Iterable[ExactPiece]) -> Value:
    """The greatest value of the polynomials, each on its closed interval."""
    return highest(candidates(pieces), (1,))[0]


def candidates(pieces: Iterable[ExactPiece]) -> Iterator[Point]:
    """The pairs (x, value) at the ends and the critical points of every piece."""
    # Translates share their critical values, which then compare equal at no cost.
    known: dict[tuple[fmpq, ...], list[Point]] = {}
    for left, right, polynomial in pieces:
        yield from ((end, polynomial_sum([(polynomial, end)])) for end in (left, right))
        if polynomial.degree() < 2:
            continue
        centroid, shape = centred(polynomial)
        key = tuple(shape.coeffs())
        if key not in known:
            known[key] = [(root, polynomial_sum([(shape, root)])) for root in real_roots(shape.derivative())]
        moved = ((root + centroid, value) for root, value in known[key])
        yield from ((x, value) for x, value in moved if left < x < right)


def centred(polynomial: fmpq_poly) -> tuple[fmpq, fmpq_poly]:
    """The mean of the roots, and the polynomial about that point, which is the same for all its translates."""
    degree = polynomial.degree()
    centroid = -polynomial[degree - 1] / (degree * polynomial[degree]) if degree > 0 else fmpq(0)
    return centroid, polynomial(fmpq_poly([centroid, 1]))


def highest(points: Iterable[Point], signs: tuple[int, ...]) -> tuple[Value, list[Value]]:
    """The greatest value times any of the signs, and the distinct x that give it, ascending."""
    signed: dict[int, tuple[Value, Value]] = {}
    best: Value | None = None
    places: list[Value] = []
    orders: dict[int, int] = {}
    for x, value in points:
        if id(value) not in signed:
            signed[id(value)] = value, abs(value) if len(signs) == 2 else value * signs[0]
        height = signed[id(value)][1]
        if id(height) not in orders:
            orders[id(height)] = 1 if best is None or height > best else 0 if height == best else -1
        if orders[id(height)] > 0:
            best, places, orders = height, [], {id(height): 0}
        if orders[id(height)] == 0:
            places.append(x)
    assert best is not None
    places.sort()
    return best, [x for index, x in enumerate(places) if index == 0 or x != places[index - 1]]
