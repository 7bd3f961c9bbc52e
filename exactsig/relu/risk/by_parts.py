"""Primitives of the sum of g_m(x) N^m, where N is piecewise affine, at many breakpoints at once.

Let G(m, k) be the k-fold primitive of g_m. Where N has slope A, integration by parts gives the primitive

    E(x) = the sum over e and i of N^e A^i K(e, i)(x),    K(e, i) = (-1)^i (e + i)!/e! G(e + i, i + 1).

N is continuous at a breakpoint, so only the terms with i > 0 make E jump there.
"""

from collections.abc import Callable, Sequence
from math import perm
from operator import add, mul, sub
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import Function
from exactsig.numbers import Value, integer_power
from exactsig.relu.columns import Ratios
from exactsig.relu.risk.primitives import Primitives


class Breakpoints(NamedTuple):
    """N is slopes[j] x + levels[j] just before point j. There is one more slope, for after the last point."""

    points: Ratios
    slopes: list[int]
    levels: list[int]


class Table(NamedTuple):
    """The functions K(e, i), which take rationals if `is_exact` and balls otherwise."""

    functions: dict[tuple[int, int], Callable[[Any], Any]]
    is_exact: bool

    @classmethod
    def exact(cls, coefficients: Sequence[fmpq_poly]) -> "Table":
        functions: dict[tuple[int, int], Callable[[Any], Any]] = {}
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
        functions: dict[tuple[int, int], Callable[[Any], Any]] = {
            key: arb_poly(g) for key, g in exact.items()
        }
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
        return list(map(mul, self._combined(at, quotients), map(sub, after, before)))

    def _combined(self, at: Breakpoints, factors: dict[int, Any]) -> list[Any]:
        """The sum of N^e factors[i] K(e, i), by Horner's rule in N. A factor of None is 1."""
        tops, bottoms = at.points
        points: list[Any] = list(
            map(fmpq, tops, bottoms) if self.is_exact else map(arb.__truediv__, map(arb, tops), bottoms)
        )
        keys, total = [key for key in self.functions if key[1] in factors], None
        degree = max((e for e, _ in keys), default=0)
        outputs = list(map(add, map(mul, points, at.slopes), at.levels)) if degree else []
        for power in range(degree, -1, -1):
            total = total and map(mul, total, outputs)
            for e, i in keys:
                if e == power:
                    values = map(self.functions[e, i], points)
                    term = values if factors[i] is None else map(mul, values, factors[i])
                    total = map(add, total, term) if total else term
        return list(total or [fmpq()] * len(points))
