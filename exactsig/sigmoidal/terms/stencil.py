"""Piecewise-polynomial weights of compact support, and their exact integrals against polynomials."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from operator import mul
from typing import TypeVar

from flint import arb_poly, fmpq, fmpq_poly, fmpz

from exactsig.numbers import Value, polynomial_sum
from exactsig.sigmoidal.terms.base import Exact, plain
from exactsig.sigmoidal.terms.runs import overlap
from exactsig.sigmoidal.terms.scaled import Span

Polynomial = TypeVar("Polynomial", fmpq_poly, arb_poly)


def shifted(polynomial: fmpq_poly, origin: fmpq | int) -> fmpq_poly:
    """The polynomial in t - origin."""
    return polynomial(fmpq_poly([origin, 1]))


def factorials(count: int) -> list[fmpz]:
    return list(accumulate(range(1, count), mul, initial=fmpz(1)))


def differentiated(weights: Polynomial, polynomial: Polynomial) -> Polynomial:
    """The sum of weights[j] times the j-th derivative of the polynomial, by one product."""
    count, build = polynomial.length(), type(polynomial)
    scales = factorials(count)
    product = build([polynomial[j] * scales[j] for j in reversed(range(count))]) * weights.truncate(count)
    return build([product[count - 1 - j] / scales[j] for j in range(count)])


class Stencil:
    """W(u) = pieces[i](u) between knots[i] and knots[i + 1], and zero outside."""

    def __init__(self, knots: Sequence[fmpq], pieces: Sequence[fmpq_poly]) -> None:
        self.knots, self.pieces = tuple(knots), tuple(pieces)
        self.left, self.right = self.knots[0], self.knots[-1]
        self._primitives = [self.pieces]
        self._moments: tuple[int, fmpq_poly] = (0, fmpq_poly())

    @cached_property
    def _jumps(self) -> list[fmpq_poly]:
        sides = zip(self.knots, pairwise([fmpq_poly(), *self.pieces, fmpq_poly()]), strict=True)
        return [shifted(after - before, knot) for knot, (before, after) in sides]

    def moment_series(self, terms: int) -> fmpq_poly:
        """The integral of W(u) exp(su), to at least that many terms in s: moments over factorials."""
        if self._moments[0] < terms:
            terms += terms // 2
            # W is a sum of terms c (u - knot)_+**i, each with the transform c i! exp(s knot)/(-s)**(i + 1).
            top = max((piece.length() for piece in self.pieces), default=0)
            exponential = fmpq_poly([fmpq(1, scale) for scale in factorials(terms + top)])
            scales, total = factorials(top), fmpq_poly()
            for knot, jump in zip(self.knots, self._jumps, strict=True):
                poles = fmpq_poly([(-1) ** (i + 1) * jump[i] * scales[i] for i in reversed(range(top))])
                total += poles.mul_low(exponential(fmpq_poly([0, knot])), terms + top)
            self._moments = (terms, total.right_shift(top))
        return self._moments[1]

    def primitives(self, order: int) -> tuple[fmpq_poly, ...]:
        """The pieces of W integrated `order` times from the left."""
        while len(self._primitives) <= order:
            pieces, level = [], fmpq(0)
            for (start, end), piece in zip(pairwise(self.knots), self._primitives[-1], strict=True):
                primitive = piece.integral()
                pieces.append(primitive + (level - primitive(start)))
                level = pieces[-1](end)
            self._primitives.append(tuple(pieces))
        return self._primitives[order]

    def exact(self, spans: Sequence[Span], w: fmpq, factor: fmpq, ks: range) -> list[Exact]:
        """factor times the integral of W(t - k) g(t/w) dt, for polynomial pieces of g.

        Each k takes the piece at the right end of its support as if it held everywhere, which gives a
        polynomial in k. The few k whose support holds the end of a piece are then corrected.
        """
        terms: list[Exact] = [fmpq(0)] * len(ks)
        corrections: dict[int, list[tuple[fmpq_poly, Value]]] = {}
        for span in spans:
            assert span.polynomial is not None
            piece = span.polynomial(fmpq_poly([0, 1 / w])) * factor
            served = overlap(ks, range(*((end - self.right).floor() + 1 for end in (span.start, span.end))))
            interior = differentiated(self.moment_series(piece.length()), piece)
            terms[served.start - ks.start : served.stop - ks.start] = map(interior, served)
            self._correct(corrections, -piece, span.left, w, ks)
            self._correct(corrections, piece, span.right, w, ks)
        for k, parts in corrections.items():
            terms[k - ks.start] = plain(polynomial_sum(parts) + terms[k - ks.start])
        return terms

    def _correct(
        self,
        corrections: dict[int, list[tuple[fmpq_poly, Value]]],
        piece: fmpq_poly,
        x: Value,
        w: fmpq,
        ks: range,
    ) -> None:
        """Record the integral of W(t - k) piece(t) up to t = wx, as a polynomial at x.

        By parts, it is the sum of (-1)**j piece^(j)(t) W^(-j-1)(t - k).
        """
        firsts = [(x * w - knot).floor() + 1 for knot in self.knots]
        if not overlap(ks, range(firsts[-1], firsts[0])):
            return
        t = fmpq_poly([0, w] if x.rational is None else [w * x.rational])
        slopes = []
        while not piece.is_zero():
            slopes.append(piece(t))
            piece = -piece.derivative()
        for i, (stop, start) in enumerate(pairwise(firsts)):
            for k in overlap(ks, range(start, stop)):
                parts = (slope * self.primitives(j + 1)[i](t - k) for j, slope in enumerate(slopes))
                corrections.setdefault(k, []).append((sum(parts, fmpq_poly()), x))
