"""Products and values of long polynomials of balls, arranged for speed."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from operator import add, mul, sub

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz_poly

from exactsig.numbers import magnitude_bits, precision, working_bits
from exactsig.sigmoidal.terms.runs import overlap, padded, within

LONGEST_DOT_RUN = 8
Pairs = Sequence[tuple[list[arb], list[arb]]]


def slide(pairs: Pairs, held: range, offsets: range, ks: range, width: int | None = None) -> list[arb]:
    """For each k, the sum over the pairs and over n of values[n] * weights[n - k].

    Each pair is (values, weights), indexed by `held` and by `offsets`, and zero elsewhere. With a `width`,
    the products are those of `fixed_product`.
    """
    if len(ks) <= LONGEST_DOT_RUN:
        return [sum((_dot(*pair, held, offsets, k) for pair in pairs), arb(0)) for k in ks]
    origin = held.start - offsets.stop + 1
    reached = overlap(ks, range(origin, origin + len(held) + len(offsets) - 1))
    places = range(reached.start - origin, reached.stop - origin)
    factors = [(values, weights[::-1]) for values, weights in pairs]
    if width is not None:
        return padded(fixed_product(factors, places, width), reached, ks)
    total = sum((arb_poly(first) * arb_poly(second) for first, second in factors), arb_poly())
    return padded(list(map(total.__getitem__, places)), reached, ks)


def _dot(values: list[arb], weights: list[arb], held: range, offsets: range, k: int) -> arb:
    lead = k + offsets.start - held.start
    return sum(map(mul, values[max(lead, 0) :], weights[max(-lead, 0) :]), arb(0))


def fixed_product(factors: Pairs, places: range, width: int | None = None) -> list[arb]:
    """Some coefficients of a sum of products of polynomials, in integers of about `width` bits.

    All get the same absolute error. FLINT's own product keeps relative errors, which takes several times as
    long where the coefficients differ much in size.
    """
    width = width or working_bits()
    if not places:
        return []
    pairs = [(arb_poly(first), arb_poly(second)) for first, second in factors]
    # A polynomial's values on [-1, 1] are enclosed by the sum of the sizes of its coefficients.
    norms = [(first(arb(0, 1)).abs_upper(), second(arb(0, 1)).abs_upper()) for first, second in pairs]
    largest = [sum(side, arb(0)) for side in zip(*norms, strict=True)]
    if not (largest[0] * largest[1]).is_finite() or (largest[0] * largest[1]).is_zero():
        return [within(largest[0] * largest[1])] * len(places)
    units = [arb((1, magnitude_bits(norm) - width)) for norm in largest]
    total, error = fmpz_poly(), arb(0)
    for pair, (one, other) in zip(pairs, norms, strict=True):
        (first, miss), (second, other_miss) = map(_integers, pair, units, (width, width))
        total += first.mul_low(second, places.stop)
        error += miss * other + other_miss * (one + pair[0].length() * miss)
    unit, slack = units[0] * units[1], within(error)
    return (arb_poly(total.right_shift(places.start)) * unit + arb_poly([slack] * len(places))).coeffs()


@lru_cache(maxsize=2)
def _offsets(length: int, width: int) -> tuple[fmpz_poly, arb_poly]:
    offset = fmpz_poly([3] * length) * (1 << width)
    return offset, arb_poly([arb((3, width))] * length)


def _integers(polynomial: arb_poly, unit: arb, width: int) -> tuple[fmpz_poly, arb]:
    """The coefficients, which are at most 2**width units, as whole units, and how far any of them may be off."""
    offset, balls = _offsets(polynomial.length(), width)
    # Each sum lies between 2**(width + 1) and 2**(width + 2), so it is rounded to an integer.
    with precision(width + 2):
        raised = polynomial * (1 / unit) + balls
    whole = arb_poly(list(map(arb.mid, raised.coeffs()))).unique_fmpz_poly()
    assert whole is not None
    # Two roundings move an entry by less than two units, and the radius of the sum exceeds the entry's.
    return whole - offset, polynomial(1).rad() + 2 * unit


def trimmed(polynomial: arb_poly, radius: arb, tolerance: arb) -> tuple[arb_poly, arb]:
    """The polynomial without the last terms that stay below the tolerance within `radius`, and their bound."""
    length, dropped = polynomial.length(), arb(0)
    power = radius ** (length - 1)
    while length > 1 and (more := dropped + abs(polynomial[length - 1]) * power) < tolerance:
        length, dropped, power = length - 1, more, power / radius
    return polynomial.truncate(length), dropped.abs_upper()


def at_both_signs(polynomial: arb_poly, points: list[arb]) -> tuple[list[arb], list[arb]]:
    """The values at minus the points, and at the points. The two share the even part and the odd part."""
    coefficients, squares = polynomial.coeffs(), list(map(mul, points, points))
    even = list(map(arb_poly(coefficients[::2]), squares))
    odd = list(map(mul, map(arb_poly(coefficients[1::2]), squares), points))
    return list(map(sub, even, odd)), list(map(add, even, odd))


def around_zero(polynomial: arb_poly, reach: int) -> list[arb]:
    """The values at -reach, ..., reach."""
    negative, positive = at_both_signs(polynomial, list(map(arb, range(reach + 1))))
    return negative[:0:-1] + positive


def powers(ratio: arb, count: int, first: arb | int = 1) -> list[arb]:
    """first, first ratio, first ratio**2, and so on."""
    return list(accumulate(repeat(ratio, count - 1), mul, initial=arb(first))) if count else []


@lru_cache(maxsize=8)
def nodal(count: int) -> tuple[fmpq_poly, list[fmpq], list[fmpq]]:
    """The monic ω whose roots are the 2 count half-integers nearest to 0, those roots, and 1/ω' at each."""
    roots = [fmpq(2 * i + 1, 2) for i in range(-count, count)]
    scales = list(accumulate(range(1, 2 * count), mul, initial=1))
    factors = [fmpq_poly([-root * root, 0, 1]) for root in roots[count:]]
    while len(factors) > 1:
        factors = [math.prod(factors[i : i + 2], start=fmpq_poly([1])) for i in range(0, len(factors), 2)]
    return factors[0], roots, [fmpq((-1) ** (i + 1), scales[i] * scales[-1 - i]) for i in range(2 * count)]
