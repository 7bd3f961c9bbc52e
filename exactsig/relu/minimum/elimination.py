"""The values that the last variable can take on the solutions of polynomial equations in a box.

A resultant vanishes wherever its two polynomials do, so each step keeps every solution. It may add some.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactsig.numbers import Value, real_roots
from exactsig.relu.minimum.budget import check_time


class NotEliminated(Exception):
    """The polynomials grew too large, or no longer bound the last variable."""


@dataclass
class Work:
    """How many terms the polynomials may still have, all told. FLINT can't be interrupted within one."""

    terms: int

    def spend(self, terms: int) -> None:
        check_time()
        self.terms -= terms
        if self.terms < 0:
            raise NotEliminated


@dataclass(frozen=True)
class Elimination:
    """For solutions in the open box `ranges` at which none of the irreducible polynomials `nonzero` vanishes."""

    ranges: Sequence[tuple[fmpq, fmpq]]
    nonzero: Sequence[fmpq_mpoly]
    work: Work

    def values(self, equations: Sequence[fmpq_mpoly], axis: int = 0) -> Iterator[Value]:
        """The equations are free of the variables before `axis`."""
        for choice in product(*(self._factors(equation) for equation in equations if not equation.is_zero())):
            self.work.spend(1)
            distinct = [factor for k, factor in enumerate(choice) if factor not in choice[:k]]
            if axis < len(self.ranges) - 1:
                yield from self.values(self._projected(distinct, axis), axis + 1)
            elif not distinct:
                raise NotEliminated
            elif len(distinct) == 1:
                yield from self._roots(distinct[0], axis)

    def _projected(self, equations: list[fmpq_mpoly], axis: int) -> list[fmpq_mpoly]:
        kept = [equation for equation in equations if not equation.degrees()[axis]]
        holding = [equation for equation in equations if equation.degrees()[axis]]
        holding.sort(key=lambda equation: (equation.degrees()[-1], equation.degrees()[axis], len(equation)))
        self.work.spend(sum(_resultant_terms(holding[0], other, axis) for other in holding[1:]))
        return kept + [holding[0].resultant(other, axis) for other in holding[1:]]

    def _factors(self, equation: fmpq_mpoly) -> list[fmpq_mpoly]:
        return [f for f, _ in equation.factor()[1] if f not in self.nonzero and self._may_vanish(f)]

    def _may_vanish(self, factor: fmpq_mpoly) -> bool:
        axes = [axis for axis, degree in enumerate(factor.degrees()) if degree]
        return len(axes) > 1 or bool(self._roots(factor, axes[0]))

    def _roots(self, factor: fmpq_mpoly, axis: int) -> list[Value]:
        plain, (low, high) = fmpq_poly(), self.ranges[axis]
        for powers, coefficient in factor.terms():
            plain[int(powers[axis])] = coefficient
        return [root for root in real_roots(plain) if low < root < high]


def _resultant_terms(first: fmpq_mpoly, second: fmpq_mpoly, axis: int) -> int:
    """A bound, weighted by the steps of Euclid's algorithm and by the length of the coefficients."""
    p, q = (list(map(int, polynomial.degrees())) for polynomial in (first, second))
    degrees = (p[axis] * q[k] + q[axis] * p[k] for k in range(len(p)) if k != axis)
    heights = [max(c.height_bits() for c in polynomial.coeffs()) for polynomial in (first, second)]
    bits = p[axis] * heights[1] + q[axis] * heights[0]
    return p[axis] * q[axis] * (1 + bits // 1024) * prod(degree + 1 for degree in degrees)
