"""Kernels that are polynomials between rational knots, and zero outside them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import pairwise
from math import factorial
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.errors import InputError
from exactsig.formulas import Formula, NumberLike, constant, from_polynomial, select, variable
from exactsig.numbers import Value, polynomial_sum, real_roots, working_bits
from exactsig.sigmoidal.kernels.base import Kernel, Transform, decay_order, from_balls
from exactsig.sigmoidal.kernels.conditions import Condition, Finding
from exactsig.sigmoidal.kernels.decay import Decay

# In place of the order of a derivative of σ, this stands for 1 - σ.
_COMPLEMENT = -1


class PiecewiseKernel(Kernel):
    """φ equals `phi_pieces[i]`, a polynomial in t, on [knots[i], knots[i + 1])."""

    support: tuple[fmpq, fmpq]

    def __init__(self, name: str, knots: Sequence[fmpq], phi_pieces: Sequence[fmpq_poly]) -> None:
        self.name = name
        self.knots = tuple(knots)
        self.phi_pieces = tuple(phi_pieces)
        self.support = (self.knots[0], self.knots[-1])
        self.degree = max(piece.degree() for piece in self.phi_pieces)
        self.sigma_pieces = self._primitives()
        self._rounded: tuple[int, dict[tuple[int, int], tuple[fmpq, arb_poly]]] = (0, {})

    def _primitives(self) -> tuple[fmpq_poly, ...]:
        pieces, mass = [], fmpq(0)
        for (left, right), piece in zip(pairwise(self.knots), self.phi_pieces, strict=True):
            primitive = piece.integral()
            pieces.append(primitive + (mass - primitive(left)))
            mass = pieces[-1](right)
        if mass != 1:
            raise InputError(f"phi must have integral 1, not {mass}")
        return tuple(pieces)

    def sigma_piece(self, index: int, derivative: int = 0) -> fmpq_poly:
        """A derivative of σ to the right of knots[index]. Index -1 is the half line before the support."""
        inside = 0 <= index < len(self.sigma_pieces)
        piece = self.sigma_pieces[index] if inside else fmpq_poly([int(index >= 0)])
        for _ in range(min(derivative, piece.length())):
            piece = piece.derivative()
        return piece

    def piece_index(self, t: fmpq) -> int:
        """The index of the last knot at or before t, or -1."""
        return bisect_right(self.knots, t) - 1

    def sigma_rational(self, t: fmpq, derivative: int = 0) -> fmpq:
        return self.sigma_piece(self.piece_index(t), derivative)(t)

    @cached_property
    def jumps(self) -> tuple[fmpq_poly, ...]:
        """The polynomials p with φ(t) = the sum of p(t - knot) over the knots at or before t."""
        pieces = (fmpq_poly(), *self.phi_pieces, fmpq_poly())
        return tuple(
            (after - before)(fmpq_poly([knot, 1]))
            for knot, (before, after) in zip(self.knots, pairwise(pieces), strict=True)
        )

    def rational_moments(self, count: int) -> list[fmpq]:
        """The moments of orders 0 to count - 1."""
        return [self._rational_moment(order) for order in range(count)]

    def _rational_moment(self, order: int) -> fmpq:
        primitives = (piece.left_shift(order).integral() for piece in self.phi_pieces)
        return sum((p(b) - p(a) for p, (a, b) in zip(primitives, pairwise(self.knots), strict=True)), fmpq(0))

    @cached_property
    def decay(self) -> Decay:  # type: ignore[override]
        reach = max(abs(end) for end in self.support)
        return Decay(Value(self._height()) * Value(reach).apply("exp"), fmpq(0), Value(1))

    def decay_constant(self, alpha: NumberLike) -> Value:
        reach = max(abs(end) for end in self.support)
        return Value(self._height()) * Value(1 + reach) ** decay_order(alpha)

    def _height(self) -> fmpq:
        """An upper bound of |φ|."""
        units = (
            p(fmpq_poly([a, b - a])) for p, (a, b) in zip(self.phi_pieces, pairwise(self.knots), strict=True)
        )
        return max(sum((abs(c) for c in unit.coeffs()), fmpq(0)) for unit in units)

    # Values

    def _sigma(self, x: Value, derivative: int) -> Value:
        if x.rational is not None:
            return Value(self.sigma_rational(x.rational, derivative))
        return self._closed_form(x, derivative)

    def _complement(self, x: Value) -> Value:
        return self._closed_form(x, _COMPLEMENT)

    def _psi(self, x: Value, derivative: int) -> Value:
        if derivative == 0 and x.compare(sum(self.support) / 2) == 1:
            return self._complement(x) - self._complement(x + 1)
        return self._sigma(x + 1, derivative) - self._sigma(x, derivative)

    def _closed_form(self, x: Value, derivative: int) -> Value:
        index = self._locate(x)
        if index is None:
            return from_balls(lambda t: self.sigma_ball(t, derivative), x)
        anchor, piece = self._anchored(index, derivative)
        return polynomial_sum([(piece, x - anchor)])

    def _anchored(self, index: int, derivative: int) -> tuple[fmpq, fmpq_poly]:
        """A piece's outer knot, about which it has no cancellation where it is small, and the piece there."""
        outer = index + (2 * index >= len(self.phi_pieces))
        anchor = self.knots[min(max(outer, 0), len(self.phi_pieces))]
        piece = (
            1 - self.sigma_piece(index) if derivative == _COMPLEMENT else self.sigma_piece(index, derivative)
        )
        return anchor, piece(fmpq_poly([anchor, 1]))

    def _locate(self, x: Value) -> int | None:
        low, high = 0, len(self.knots)
        while low < high:
            middle = (low + high) // 2
            order = x.compare(Value(self.knots[middle]))
            if order is None:
                return None
            low, high = (low, middle) if order < 0 else (middle + 1, high)
        return low - 1

    def _moment(self, order: int) -> Value:
        return Value(self._rational_moment(order))

    def _bivariate(self, x: Value, y: Value, mixed: bool) -> Value:
        first = self.psi if mixed else self.phi
        whole = y.floor()
        shifts = range(whole - int(self.support[1].ceil()), whole - int(self.support[0].floor()) + 1)
        return Value.sum([first(x - Value(k)) * self.phi(y - Value(k)) for k in shifts])

    def _fourier(self, v: Value) -> Transform:
        # (t - knot)_+**j has the transform j! exp(-iv knot)/(iv)**(j + 1).
        real, imag = [], []
        for knot, jump in zip(self.knots, self.jumps, strict=True):
            angle = v * Value(knot)
            cosine, sine = angle.apply("cos"), angle.apply("sin")
            turns = (cosine, -sine, -cosine, sine)  # cos(angle + n pi/2)
            for j, coefficient in enumerate(jump.coeffs()):
                size = Value(coefficient * factorial(j)) / v ** (j + 1)
                real.append(size * turns[(j + 1) % 4])
                imag.append(size * turns[(j + 2) % 4])
        return Transform(Value.sum(real), Value.sum(imag))

    # Balls

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if not t.is_finite():
            return arb.nan()
        return reduce(arb.union, [self._piece_ball(index, derivative, t) for index in self._indices(t)])

    def complement_ball(self, t: arb) -> arb:
        return self.sigma_ball(t, _COMPLEMENT)

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        count = min(terms, self.degree + 2)
        return arb_poly([self.sigma_ball(t, j) / factorial(j) for j in range(count)])

    def _indices(self, t: arb) -> range:
        # Clamping keeps a huge ball from becoming a huge fraction.
        low, high = (int(end.floor()) for end in self.support)
        first, last = (
            self.piece_index(end.max(arb(low - 1)).min(arb(high + 2)).mid().fmpq())
            for end in (t.lower(), t.upper())
        )
        return range(first, last + 1)

    def _piece_ball(self, index: int, derivative: int, t: arb) -> arb:
        if self._rounded[0] != working_bits():
            self._rounded = (working_bits(), {})
        cache = self._rounded[1]
        if (index, derivative) not in cache:
            anchor, piece = self._anchored(index, derivative)
            cache[index, derivative] = anchor, arb_poly(piece)
        anchor, polynomial = cache[index, derivative]
        return polynomial(t - anchor)

    # Formulas

    @cached_property
    def phi_formula(self) -> Formula:
        return self._formula(1, -1, len(self.phi_pieces))

    @cached_property
    def sigma_formula(self) -> Formula:
        return self._formula(0, -1, len(self.phi_pieces))

    def _formula(self, derivative: int, first: int, last: int) -> Formula:
        if first == last:
            return from_polynomial(self.sigma_piece(first, derivative))
        middle = (first + last + 1) // 2
        after = self._formula(derivative, middle, last)
        side = variable("x") - constant(Value(self.knots[middle]))
        return select(side, self._formula(derivative, first, middle - 1), after, after)

    def sympy_form(self, what: str, x: Any) -> Any:
        import sympy

        def exact(q: fmpq) -> Any:
            return Value(q).to_sympy()

        if what == "fourier":
            terms = [
                exact(c * factorial(j)) * sympy.exp(-sympy.I * x * exact(knot)) / (sympy.I * x) ** (j + 1)
                for knot, jump in zip(self.knots, self.jumps, strict=True)
                for j, c in enumerate(jump.coeffs())
            ]
            return sympy.Piecewise((1, sympy.Eq(x, 0)), (sympy.Add(*terms), True))
        pieces = (self.sigma_piece(index, int(what == "phi")) for index in range(-1, len(self.knots)))
        bodies = [sympy.Add(*(exact(c) * x**j for j, c in enumerate(piece.coeffs()))) for piece in pieces]
        return sympy.Piecewise(*zip(bodies, [*(x < exact(knot) for knot in self.knots), True], strict=True))

    # Classes

    def check(self, condition: Condition) -> Finding:
        match condition:
            case Condition.NONNEGATIVE:
                return self._sign
            case Condition.CONTINUOUS:
                breaks = [knot for knot, jump in zip(self.knots, self.jumps, strict=True) if jump[0] != 0]
                return Finding(
                    not breaks, f"φ jumps at {breaks[0]}" if breaks else "the pieces meet at every knot"
                )
            case Condition.PARTITION:
                return self._partition()
            case Condition.POSITIVE_PSI:
                return Finding(False, f"ψ vanishes beyond {self.support[1]}, which does no harm to F and N")
            case _:
                return Finding(True, f"φ vanishes outside [{self.support[0]}, {self.support[1]}]")

    @cached_property
    def _sign(self) -> Finding:
        for (left, right), piece in zip(pairwise(self.knots), self.phi_pieces, strict=True):
            if piece.is_zero():
                continue
            roots = [root for root in real_roots(piece) if Value(left) < root < Value(right)]
            for a, b in pairwise([Value(left), *roots, Value(right)]):
                middle = (a + b) / Value(2)
                if polynomial_sum([(piece, middle)]).sign() == -1:
                    return Finding(False, f"φ is negative near {middle.digits(6)}")
        return Finding(True, "no piece is negative between its roots")

    def _partition(self) -> Finding:
        # The periodic sum has mean 1, so it equals 1 exactly when none of its derivatives jumps.
        totals: dict[fmpq, fmpq_poly] = defaultdict(fmpq_poly)
        for knot, jump in zip(self.knots, self.jumps, strict=True):
            totals[knot - knot.floor()] += jump
        uneven = [place for place, total in totals.items() if not total.is_zero()]
        if uneven:
            return Finding(False, f"the sum of φ(x - k) is not constant near x = {uneven[0]}")
        return Finding(True, "the shifted pieces add up to 1 as polynomials")
