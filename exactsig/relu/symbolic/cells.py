"""Segments and convex polygons that move with the symbol, but keep their shape throughout a span."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from math import prod
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactsig.errors import Unsupported
from exactsig.formulas import ONE, Formula, call, constant, from_polynomial
from exactsig.numbers import real_roots
from exactsig.relu.columns import Scalar, scalar
from exactsig.relu.symbolic.ratios import NOUGHT, SYMBOL_AXIS, UNIT, X1, X2, Ratio, coefficients, univariate
from exactsig.relu.symbolic.spans import Span, Undefined, between, is_between, sign_of

Summands: TypeAlias = list[tuple[Formula, Ratio]]
"""The sum of radical * ratio. A radical is 1, an algebraic number, or the square root of a polynomial in t."""

Triple: TypeAlias = tuple[fmpq_mpoly, ...]
"""A line (a, b, c), which bounds a x1 + b x2 + c >= 0, or a point (X, Y, W) at (X / W, Y / W)."""

_UNBOUNDED = "the domain is unbounded"


class Root(NamedTuple):
    """The real root in x1, of this rank, of an irreducible polynomial."""

    equation: fmpq_mpoly
    rank: int

    def at(self, t: fmpq) -> Scalar:
        return _roots_at(self.equation, t)[self.rank]

    def substituted(self, ratio: Ratio) -> Summands:
        rest, row = ratio.modulo(self.equation, 0), coefficients(self.equation, 0)
        powers = [Ratio(coefficient, rest.bottom) for coefficient in coefficients(rest.top, 0)]
        if len(powers) < 2:
            return [(ONE, rest)]
        if len(row) == 3:
            (c, b, a), half = row, Ratio(UNIT, 2 * row[2])
            radical = call("sqrt", from_polynomial(univariate(b * b - 4 * a * c), "t"))
            side = Ratio(UNIT * (2 * self.rank - 1))
            return [(ONE, powers[0] - powers[1] * half * Ratio(b)), (radical, powers[1] * half * side)]
        if self.equation.degrees()[SYMBOL_AXIS] > 0:
            raise Unsupported("a sign changes at a root of degree above 2 that moves with the symbol")
        return [(constant(self.at(fmpq())) ** k, power) for k, power in enumerate(powers)]


class Segment(NamedTuple):
    """None is an infinite end."""

    left: Root | None
    right: Root | None

    @classmethod
    def within(cls, walls: Sequence[Ratio], span: Span) -> list[Segment]:
        cells = [cls(None, None)]
        for wall in walls:
            cells = [part for cell in cells for part, sign in cell.split(wall, span) if sign >= 0]
        for end in (end for cell in cells for end in cell):
            if end is None:
                raise Undefined(_UNBOUNDED)
            span.sign(coefficients(end.equation, 0)[-1], doubtful=True)
        return cells

    def split(self, switch: Ratio, span: Span) -> list[tuple[Segment, int]]:
        """The parts on which the switch keeps a sign.

        Real roots neither appear, escape nor cross while leading coefficients, discriminants and resultants
        stay away from 0, so their order at one sample is their order throughout the span.
        """
        sign, factors = span.factored(switch.top * switch.bottom)
        if len(factors) == 1 and (side := self._side(factors[0], span)):
            return [(self, sign * side)]
        for k, factor in enumerate(factors):
            span.sign(coefficients(factor, 0)[-1])
            if factor.degrees()[0] > 1:
                span.sign(factor.discriminant(0))
            for other in [*factors[:k], *(end.equation for end in self if end)]:
                span.sign(factor.resultant(other, 0))
        t = span.sample
        low, high = (end.at(t) if end else None for end in self)
        roots = [(x, Root(factor, rank)) for factor in factors for rank, x in enumerate(_roots_at(factor, t))]
        inside = sorted((pair for pair in roots if is_between(low, pair[0], high)), key=lambda pair: pair[0])
        parts = []
        for (a, left), (b, right) in pairwise([(low, self.left), *inside, (high, self.right)]):
            x = between(a, b)
            parts.append((Segment(left, right), sign * prod(sign_of(factor(x, x, t)) for factor in factors)))
        return parts

    def _side(self, factor: fmpq_mpoly, span: Span) -> int:
        """The commonest case: the sign of a linear factor that misses the segment. Otherwise 0."""
        equations = [end.equation for end in self if end and end.equation.degrees()[0] == 1]
        if len(equations) < 2 or factor.degrees()[0] > 1:
            return 0
        slope, leads = factor.derivative(0), (equation.derivative(0) for equation in equations)
        left, right = (span.sign(a * (a * factor - slope * g)) for a, g in zip(leads, equations, strict=True))
        return 0 if left == -right else left or right

    def integral(self, integrand: Ratio, span: Span) -> Summands:
        summands, primitive = [], integrand.primitive(0)
        for end, signed in zip(self, (-primitive, primitive), strict=True):
            assert end is not None
            # The formula for quadratic roots numbers them upwards only if the leading coefficient is positive.
            upright = end.equation * span.sign(coefficients(end.equation, 0)[-1])
            summands += Root(upright, end.rank).substituted(signed)
        return summands


def _roots_at(equation: fmpq_mpoly, t: fmpq) -> Sequence[Scalar]:
    plain = univariate(equation.subs({SYMBOL_AXIS: t}), 0)
    return (
        [-plain[0] / plain[1]]
        if plain.degree() == 1
        else _roots(*(plain / plain.leading_coefficient()).coeffs())
    )


@lru_cache(maxsize=4096)
def _roots(*row: fmpq) -> Sequence[Scalar]:
    return list(map(scalar, real_roots(fmpq_poly(list(row)))))


class Polygon:
    """The lines of the edges, anticlockwise. Until it is bounded, one may be the line at infinity."""

    def __init__(self, edges: Sequence[Triple]) -> None:
        self.edges = edges

    @cached_property
    def vertices(self) -> list[Triple]:
        """Where each edge starts. W is positive, or 0 at infinity."""
        return [_cross(self.edges[k - 1], edge) for k, edge in enumerate(self.edges)]

    @classmethod
    def within(cls, walls: Sequence[Ratio], span: Span) -> list[Polygon]:
        lines = []
        for wall in walls:
            sign, factors = span.factored(wall.top * wall.bottom)
            if len(factors) > 1 or (factors and _line(factors[0]) is None):
                raise Unsupported("a domain with a symbol needs straight edges")
            if sign < 0 and not factors:
                return []
            lines += [line for factor in factors if (line := _line(factor * sign))]
        corners = ((pair, turn) for pair in combinations(lines, 2) if (turn := span.sign(_cross(*pair)[2])))
        if (corner := next(corners, None)) is None:
            raise Undefined(_UNBOUNDED)
        cells = [cls([*corner[0][:: corner[1]], (UNIT * 0, UNIT * 0, UNIT)])]
        for line in lines:
            cells = [part for cell in cells for part, side in cell._sides(line, span) if side > 0]
        if not all(span.sign(w, doubtful=True) for cell in cells for _, _, w in cell.vertices):
            raise Undefined(_UNBOUNDED)
        return cells

    def split(self, switch: Ratio, span: Span) -> list[tuple[Polygon, int]]:
        """The parts on which the switch keeps a sign."""
        sign, factors = span.factored(switch.top * switch.bottom)
        parts = [(self, sign)]
        for factor in factors:
            if (line := _line(factor)) is None:
                parts = [(cell, own * _definite_sign(factor, span)) for cell, own in parts]
            else:
                parts = [(part, own * side) for cell, own in parts for part, side in cell._sides(line, span)]
        return parts

    def _sides(self, line: Triple, span: Span) -> list[tuple[Polygon, int]]:
        a, b, c = line
        signs = [span.sign(a * x + b * y + c * w) for x, y, w in self.vertices]
        if 1 not in signs or -1 not in signs:
            return [(self, 1 if 1 in signs else -1)]
        parts = []
        for side in (1, -1):
            edges = []
            for edge, start, end in zip(self.edges, signs, [*signs[1:], signs[0]], strict=True):
                if side in (start, end):
                    edges += [edge] if end == side else [edge, (side * a, side * b, side * c)]
            parts.append((Polygon(edges), side))
        return parts

    def integral(self, integrand: Ratio, span: Span) -> Summands:
        """By Green's theorem: the primitive in x1 is integrated in x2 along each edge."""
        total, primitive = NOUGHT, integrand.primitive(0)
        for (a, b, c), ends in zip(self.edges, pairwise([*self.vertices, self.vertices[0]]), strict=True):
            if not a.is_zero():
                along = primitive.modulo(a * X1 + b * X2 + c, 0).primitive(1)
                start, end = (along.modulo(w * X2 - y, 1) for _, y, w in ends)
                total += end - start
        return [(ONE, total)]


def _cross(u: Triple, v: Triple) -> Triple:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


def _line(factor: fmpq_mpoly) -> Triple | None:
    a, b = factor.derivative(0), factor.derivative(1)
    is_affine = max(*a.degrees()[:SYMBOL_AXIS], *b.degrees()[:SYMBOL_AXIS]) < 1
    return (a, b, factor - a * X1 - b * X2) if is_affine else None


def _definite_sign(factor: fmpq_mpoly, span: Span) -> int:
    """That of a sum of even powers with coefficients of one sign, such as the density 1 + x1**2."""
    if not any(powers[0] % 2 or powers[1] % 2 for powers in factor.monoms()):
        signs = {span.sign(entry) for row in coefficients(factor, 0) for entry in coefficients(row, 1)} - {0}
        if len(signs) == 1:
            return signs.pop()
    raise Unsupported(
        "with a symbol in two dimensions, kinks, and zeros of the density, must lie on straight lines"
    )


Cell: TypeAlias = Segment | Polygon
