"""Primitives of the sum of g_m(x) N^m, where N is piecewise affine, at many breakpoints at once.

Let G(m, k) be the k-fold primitive of g_m. Where N has slope A, integration by parts gives the primitive

    E(x) = the sum over e and i of N^e A^i K(e, i)(x),    K(e, i) = (-1)^i (e + i)!/e! G(e + i, i + 1).

N is continuous at a breakpoint, so only the terms with i > 0 make E jump there.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from math import lcm, perm
from operator import add, mul, sub
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import Function
from exactsig.numbers import Value, integer_power
from exactsig.relu.columns import Ratios
from exactsig.relu.risk.primitives import Primitives

Key = tuple[int, int]
"""(e, i)"""


class Breakpoints(NamedTuple):
    """N is slopes[j] x + levels[j] just before point j. There is one more slope, for after the last point."""

    points: Ratios
    slopes: list[int]
    levels: list[int]


class Table(NamedTuple):
    """The functions K(e, i), which take rationals if `is_exact` and balls otherwise."""

    functions: dict[Key, Callable[[Any], Any]]
    is_exact: bool

    @classmethod
    def exact(cls, coefficients: Sequence[fmpq_poly]) -> "Table":
        functions: dict[Key, Callable[[Any], Any]] = {}
        for m, g in enumerate(coefficients):
            for i in range(m + 1 if g else 0):
                g = g.integral()
                functions[m - i, i] = g * ((-1) ** i * perm(m, i))
        return cls(functions, True)

    @classmethod
    def enclosing(cls, coefficients: Sequence[fmpq_poly | Function]) -> "Table":
        exact: Any = cls.exact(
            [g if isinstance(g, fmpq_poly) else fmpq_poly() for g in coefficients]
        ).functions
        functions: dict[Key, Callable[[Any], Any]] = {key: arb_poly(g) for key, g in exact.items()}
        for m, g in enumerate(coefficients):
            if isinstance(g, Function):
                primitives = Primitives(g.model(), m + 1)
                functions |= {
                    (m - i, i): primitives.scaled(i + 1, (-1) ** i * perm(m, i)) for i in range(m + 1)
                }
        return cls(functions, False)

    def at_end(self, point: Value, slope: int, level: int) -> arb:
        """E at a point that may be irrational or singular."""
        x, total = point.ball(), arb(0)
        for (e, i), function in self.functions.items():
            total += (
                integer_power(x * slope + level, e)
                * slope**i
                * function(x if isinstance(function, arb_poly) else point)
            )
        return total

    def before(self, at: Breakpoints) -> list[Any]:
        """E just before each breakpoint."""
        return self._combined(at, {i: [a**i for a in at.slopes] if i else None for _, i in self.functions})

    def jumps(self, at: Breakpoints) -> list[Any]:
        """With slopes A before and B after, E jumps by the terms in B^i - A^i, all of which hold B - A."""
        before, after = at.slopes[:-1], at.slopes[1:]
        quotients: dict[int, Any] = {1: None, 2: list(map(add, before, after))}
        for i in range(2, max((i for _, i in self.functions), default=0)):
            quotients[i + 1] = [q * b + a**i for q, a, b in zip(quotients[i], before, after, strict=True)]
        return self._combined(at, quotients, list(map(sub, after, before)))

    def _combined(
        self, at: Breakpoints, factors: dict[int, Any], common: list[int] | None = None
    ) -> list[Any]:
        """`common` times the sum of N^e factors[i] K(e, i). A factor of None is 1."""
        functions: dict[Key, Any] = {key: g for key, g in self.functions.items() if key[1] in factors}
        tops, bottoms = at.points
        if not functions:
            return [fmpq()] * len(tops)
        if self.is_exact:
            return _in_integers(functions, at, factors, common)
        points = list(map(arb.__truediv__, map(arb, tops), bottoms))
        values = {key: map(function, points) for key, function in functions.items()}
        return list(_by_horner(values, map(add, map(mul, points, at.slopes), at.levels), factors, common))


def _in_integers(
    polynomials: dict[Key, fmpq_poly], at: Breakpoints, factors: dict[int, Any], common: list[int] | None
) -> list[fmpq]:
    """At p/q, every term is made homogeneous of one degree in p and q, so that a single gcd is left."""
    tops, bottoms = at.points
    degree = max(e + g.degree() for (e, _), g in polynomials.items())
    denominator, powers = lcm(*(int(g.denom()) for g in polynomials.values())), [[1] * len(tops), bottoms]
    for _ in range(degree - 1):
        powers.append(list(map(mul, powers[-1], bottoms)))
    values = {}
    for (e, i), g in polynomials.items():
        total: Any = None
        for k, coefficient in reversed(list(enumerate((g * denominator).numer().coeffs()))):
            total = total and map(mul, total, tops)
            if coefficient:
                term = map(mul, powers[degree - e - k], repeat(int(coefficient)))
                total = map(add, total, term) if total else term
        values[e, i] = total
    outputs = map(add, map(mul, tops, at.slopes), map(mul, bottoms, at.levels))
    above = _by_horner(values, outputs, factors, common)
    return list(map(fmpq, above, map(mul, powers[degree], repeat(denominator))))


def _by_horner(
    values: Mapping[Key, Iterator[Any]],
    outputs: Iterable[Any],
    factors: dict[int, Any],
    common: list[int] | None,
) -> Iterable[Any]:
    degree = max(e for e, _ in values)
    total: Any = None
    outputs = list(outputs) if degree > 1 else outputs
    for power in range(degree, -1, -1):
        total = total and map(mul, total, outputs)
        for (e, i), entries in values.items():
            if e == power:
                term = entries if factors[i] is None else map(mul, entries, factors[i])
                total = map(add, total, term) if total else term
    return total if common is None else map(mul, total, common)
