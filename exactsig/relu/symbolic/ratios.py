"""Polynomials in the inputs whose coefficients are rational functions of the symbol t."""

from __future__ import annotations

from typing import NamedTuple

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

RING = fmpq_mpoly_ctx.get(("x1", "x2", "t"), "lex")
X1, X2, T = RING.gens()
UNIT = RING.constant(1)
SYMBOL_AXIS = 2


class Ratio:
    """top / bottom in lowest terms. The bottom is monic, and holds only t."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly = UNIT) -> None:
        if not bottom.is_one():
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        common = self.bottom.gcd(other.bottom)
        mine, theirs = self.bottom / common, other.bottom / common
        return Ratio(self.top * theirs + other.top * mine, self.bottom * theirs)

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self.top == other.top and self.bottom == other.bottom

    def primitive(self, axis: int) -> Ratio:
        return Ratio(self.top.integral(axis), self.bottom)

    def modulo(self, equation: fmpq_mpoly, axis: int) -> Ratio:
        """The same values where the equation vanishes, with a lower degree in its first variable, `axis`."""
        row = coefficients(equation, axis)
        scale = row[-1] ** max(self.top.degrees()[axis] - len(row) + 2, 0)
        return Ratio(self.top * scale % equation, self.bottom * scale)


NOUGHT = Ratio(RING.constant(0))


class Factors(NamedTuple):
    """A polynomial is `content` in t alone, times the `odd` irreducible factors, times a square."""

    content: fmpq_mpoly
    odd: list[fmpq_mpoly]

    @classmethod
    def of(cls, polynomial: fmpq_mpoly) -> Factors:
        constant, powers = polynomial.factor()
        content, odd = UNIT * constant, []
        for factor, power in powers:
            if not has_inputs(factor):
                content *= factor**power
            elif power % 2:
                odd.append(factor)
        return cls(content, odd)


def has_inputs(polynomial: fmpq_mpoly) -> bool:
    return max(polynomial.degrees()[:SYMBOL_AXIS]) > 0


def coefficients(polynomial: fmpq_mpoly, axis: int) -> list[fmpq_mpoly]:
    """Those of the powers of one variable, lowest first."""
    found, generator = [], RING.gen(axis)
    while not polynomial.is_zero():
        polynomial, rest = divmod(polynomial, generator)
        found.append(rest)
    return found


def univariate(polynomial: fmpq_mpoly, axis: int = SYMBOL_AXIS) -> fmpq_poly:
    """A polynomial that holds only this variable."""
    found = fmpq_poly()
    for powers, coefficient in polynomial.terms():
        found[int(powers[axis])] = coefficient
    return found
