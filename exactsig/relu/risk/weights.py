"""Cones in batches, and the derivatives of polynomials at their apexes. The arrays hold long integers."""

from collections.abc import Sequence
from math import factorial, lcm, prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq_mpoly, fmpz, fmpz_mat, fmpz_mpoly_ctx

from exactsig.geometry import Vector

Array: TypeAlias = Any
Order = tuple[int, ...]

_SHORT_BITS = 20
_to_flint = np.frompyfunc(fmpz, 1, 1)


def integers(entries: Any) -> Array:
    return np.array(entries, dtype=object)


def multipliers(entries: Any) -> Array:
    """For long products. Python's integers are quicker while they are short, but slow to multiply and convert."""
    array = integers(entries)
    return _to_flint(array) if abs(array).max(initial=0) >> _SHORT_BITS else array


def edge_directions(normals: Sequence[Vector]) -> tuple[int, list[list[int]]]:
    """D = |det|, and the rows (0, e_i) with normals[j] . e_i = D if i = j and 0 otherwise."""
    matrix: Any = fmpz_mat(list(map(list, normals)))
    size = abs(matrix.det())
    entries = list(map(int, (matrix.inv() * size).numer_denom()[0].entries()))
    return int(size), [[0, *entries[i :: len(normals)]] for i in range(len(normals))]


class Cones(NamedTuple):
    """Each cone is D (1, x) = apex + the sum of t_i direction_i. Those of one owner share D and the directions."""

    apexes: Array
    """Indexed by cone and coordinate."""
    owners: Array
    determinants: Array
    directions: Array
    """Indexed by edge, owner and coordinate."""


class Derivatives(NamedTuple):
    """`denominators` times D^a q in the coordinates t. The highest derivatives don't depend on the apex."""

    by_cone: dict[Order, Array]
    """Indexed by polynomial and cone."""
    by_owner: dict[Order, Array]
    denominators: Array

    @property
    def orders(self) -> list[Order]:
        return [*self.by_cone, *self.by_owner]


class Weights:
    """The polynomials q = density * factor.

    The affine `factors` are indexed by polynomial, owner (or one for all) and coordinate. Without them q = density.
    """

    def __init__(self, density: fmpq_mpoly, factors: Array | None = None) -> None:
        self.factors, self.count = factors, 1 if factors is None else len(factors)
        self.dimension, self.degree = density.context().nvars(), max(0, int(density.total_degree()))
        self._denominator = lcm(*(int(c.q) for c in density.coeffs()))
        self._terms = {(self.degree - sum(a), *a): int(c * self._denominator) for a, c in density.terms()}
        self._units = [tuple(int(i == j) for j in range(self.dimension)) for i in range(self.dimension)]

    @classmethod
    def moments(cls, density: fmpq_mpoly) -> "Weights":
        """The density times x1, ..., xn and 1."""
        size = density.context().nvars() + 1
        return cls(density, np.roll(np.eye(size, dtype=object), 1, axis=1)[:, None])

    @property
    def is_constant(self) -> bool:
        return self.degree == 0 and self.factors is None

    def constant(self, owners: int) -> Derivatives:
        table = {order[1:]: np.full((1, owners), c, dtype=object) for order, c in self._terms.items()}
        return Derivatives({}, table, np.full(owners, self._denominator, dtype=object))

    def at(self, cones: Cones) -> Derivatives:
        found = self._expanded(cones) if self.degree else self.constant(len(cones.determinants))
        return found if self.factors is None else self._times_factors(found, cones, self.factors)

    def _expanded(self, cones: Cones) -> Derivatives:
        outer, inner = (fmpz_mpoly_ctx.get(("t", self.dimension + extra)) for extra in (1, 0))
        polynomial, owners = outer.from_dict(self._terms), cones.owners.tolist()
        steps = {
            owner: [
                inner.from_dict(dict(zip(self._units, row, strict=True)))
                for row in cones.directions[:, owner].T
            ]
            for owner in set(owners)
        }
        columns: dict[Order, list[int]] = {}
        for cone, (apex, owner) in enumerate(zip(cones.apexes.tolist(), owners, strict=True)):
            point = [step + start for step, start in zip(steps[owner], apex, strict=True)]
            for order, coefficient in polynomial.compose(*point, ctx=inner).terms():
                if order not in columns:
                    columns[order] = [0] * len(owners)
                columns[order][cone] = int(coefficient)
        table = {
            tuple(map(int, a)): integers([entries]) * prod(map(factorial, a))
            for a, entries in columns.items()
        }
        return Derivatives(table, {}, cones.determinants**self.degree * self._denominator)

    def _times_factors(self, density: Derivatives, cones: Cones, factors: Array) -> Derivatives:
        """Leibniz's rule."""
        own = factors if factors.shape[1] == 1 else factors[:, cones.owners]
        values = (own * cones.apexes).sum(axis=2)
        rates = [(factors * direction).sum(axis=2) for direction in cones.directions]
        by_cone = {order: values * entry for order, entry in density.by_cone.items()}
        by_cone |= {order: values * entry[:, cones.owners] for order, entry in density.by_owner.items()}
        by_owner: dict[Order, Array] = {}
        for source, table, index in (
            (density.by_cone, by_cone, cones.owners),
            (density.by_owner, by_owner, slice(None)),
        ):
            for order, entry in source.items():
                for axis, rate in enumerate(rates):
                    raised = (*order[:axis], order[axis] + 1, *order[axis + 1 :])
                    table[raised] = table.get(raised, 0) + rate[:, index] * entry * raised[axis]
        by_cone, by_owner = (
            {a: entry for a, entry in table.items() if entry.any()} for table in (by_cone, by_owner)
        )
        return Derivatives(by_cone, by_owner, density.denominators * cones.determinants)
