"""What an expert would write by hand for the operators, on python-flint, mpmath and SymPy."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import comb, factorial, log
from typing import Any

import mpmath
from flint import acb, acb_poly, arb, fmpq, fmpq_poly

from exactsig.numbers import precision

Analytic = Callable[[acb], acb]
# A function as (left, right, formula) on each piece.
Pieces = Sequence[tuple[fmpq, fmpq, Analytic]]


def bits(digits: int) -> int:
    return int(digits * log(10, 2)) + 20


def bspline_pieces(order: int) -> list[fmpq_poly]:
    """M_n on each knot interval, in the distance from that interval's left end."""
    return [
        sum((-1) ** i * comb(order, i) * fmpq_poly([j - i, 1]) ** (order - 1) for i in range(j + 1))
        / factorial(order - 1)
        for j in range(order)
    ]


def exact_bspline(order: int, f: fmpq_poly, w: int) -> dict[int, fmpq]:
    """The coefficients of S_w on [0, 1]: one polynomial integral for each knot interval and piece."""
    slope, pieces, totals = f.derivative() / w, bspline_pieces(order), {}
    offset = fmpq(order % 2, 2)
    for cell in range(w + order % 2):
        start = cell - offset
        local = slope(fmpq_poly([start / w, fmpq(1, w)]))
        lower, upper = max(-start, 0), min(w - start, 1)
        for k, piece in zip(range(cell + order // 2, cell - order, -1), pieces, strict=False):
            primitive = (local * piece).integral()
            totals[k] = totals.get(k, 0) + (
                primitive(upper) - primitive(lower) if lower else primitive(upper)
            )
    return totals


def ball_spline(
    knots: Sequence[fmpq],
    pieces: Sequence[fmpq_poly | acb_poly],
    slope: Pieces,
    w: int,
    ks: Iterable[int],
    digits: int,
) -> dict[int, arb]:
    """One `acb.integral` for each k and knot interval. Each piece is in the distance from its left knot."""
    totals = {}
    with precision(bits(digits)):
        polynomials = [acb_poly(piece) for piece in pieces]
        for k in ks:
            total = acb(0)
            for (start, end), piece in zip(pairwise(knots), polynomials, strict=True):
                origin = acb(k + start)
                for left, right, g in slope:
                    lower, upper = max(left, (k + start) / w), min(right, (k + end) / w)
                    if lower < upper:
                        total += acb.integral(
                            lambda y, _, p=piece, o=origin, g=g: p(y * w - o) * g(y), lower, upper
                        )
            totals[k] = total.real
    return totals


def ball_integrals(
    phi: Analytic, g: Pieces, w: int, ks: Iterable[int], reach: tuple[int, int] | None, digits: int
) -> dict[int, arb]:
    """The integrals of φ(t) g((t + k)/w) dt, by one `acb.integral` for each half line and piece.

    They stop at `reach`, where the tails are below the tolerance.
    """
    totals = {}
    with precision(bits(digits)):
        for k in ks:
            total = acb(0)
            for left, right, piece in g:
                start, end = left * w - k, right * w - k
                parts = (
                    [(start, end)]
                    if reach is None
                    else [(max(start, reach[0]), min(end, 0)), (max(start, 0), min(end, reach[1]))]
                )
                for lower, upper in parts:
                    if lower < upper:
                        total += acb.integral(
                            lambda t, _, k=k, piece=piece: phi(t) * piece((t + k) / w), lower, upper
                        )
            totals[k] = total.real
    return totals


def logistic_sum(coefficients: dict[int, arb], w: int, points: Sequence[fmpq], digits: int) -> list[arb]:
    """The network regrouped into sigmoids, summed at each point."""
    first, last = min(coefficients), max(coefficients)
    with precision(bits(digits)):
        steps = [
            (arb(k), coefficients.get(k + 1, 0) - coefficients.get(k, 0)) for k in range(first - 1, last + 1)
        ]
        return [
            sum((step / (1 + (k - t).exp()) for k, step in steps), arb(0))
            for t in (arb(w * x) for x in points)
        ]


def mpmath_bspline(
    order: int, slope: Callable[[Any], Any], w: int, ks: Iterable[int], digits: int
) -> dict[int, Any]:
    totals = {}
    with mpmath.workdps(digits + 5):
        pieces = [
            [mpmath.mpf(int(c.p)) / int(c.q) for c in reversed(p.coeffs())] for p in bspline_pieces(order)
        ]
        for k in ks:
            start = k - mpmath.mpf(order) / 2
            totals[k] = (
                sum(
                    mpmath.quad(
                        lambda u, p=piece, t=start + j: mpmath.polyval(p, u) * slope((t + u) / w),
                        [0, 1],
                        method="gauss-legendre",
                    )
                    for j, piece in enumerate(pieces)
                )
                / w
            )
    return totals


def mpmath_logistic(f: Callable[[Any], Any], w: int, ks: Iterable[int], digits: int) -> dict[int, Any]:
    with mpmath.workdps(digits + 5):
        cuts = [-mpmath.inf, -32, -8, 0, 8, 32, mpmath.inf]
        return {k: mpmath.quad(lambda t, k=k: f((t + k) / w) / (2 + 2 * mpmath.cosh(t)), cuts) for k in ks}


def mpmath_fejer_series(w: int, x: fmpq, digits: int) -> Any:
    """S_w of x² on [0, 1] by `nsum`, with each coefficient in closed form."""

    def sigma(t: Any) -> Any:
        return 0.5 + (mpmath.si(t) - t * mpmath.sinc(t / 2) ** 2 / 2) / mpmath.pi

    def first_moment(t: Any) -> Any:
        return (mpmath.log(abs(t)) + mpmath.euler - mpmath.ci(abs(t))) / mpmath.pi if t else 0

    def term(k: Any) -> Any:
        coefficient = first_moment(w - k) - first_moment(-k) + k * (sigma(w - k) - sigma(-k))
        return 2 * coefficient / w**2 * sigma(mpmath.mpf(int(x.p)) * w / int(x.q) - k)

    with mpmath.workdps(digits):
        return mpmath.nsum(term, [-mpmath.inf, mpmath.inf])


def sympy_bspline(order: int, f: str, w: int, ks: Iterable[int]) -> dict[int, fmpq]:
    import sympy

    sympy.core.cache.clear_cache()
    x, u = sympy.symbols("x u")
    slope = sympy.diff(sympy.sympify(f), x)
    pieces = [
        sum(sympy.Rational(str(c)) * u**j for j, c in enumerate(p.coeffs())) for p in bspline_pieces(order)
    ]
    totals = {}
    for k in ks:
        start = k - sympy.Rational(order, 2)
        total = (
            sum(
                sympy.integrate(p * slope.subs(x, (start + j + u) / w), (u, 0, 1))
                for j, p in enumerate(pieces)
            )
            / w
        )
        totals[k] = fmpq(total.p, total.q)
    return totals
