"""The Gaussian measure and its polynomial moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq, fmpq_mat, fmpq_mpoly

from exactsig.errors import InputError
from exactsig.numbers import Value


@dataclass(frozen=True)
class Gaussian:
    """The normal distribution, of total mass 1, with a rational mean and covariance."""

    mean: tuple[fmpq, ...]
    covariance: tuple[tuple[fmpq, ...], ...]

    @classmethod
    def standard(cls, dimension: int) -> "Gaussian":
        zero, one = fmpq(0), fmpq(1)
        rows = tuple((zero,) * i + (one,) + (zero,) * (dimension - i - 1) for i in range(dimension))
        return cls((zero,) * dimension, rows)

    @classmethod
    def checked(cls, mean: Sequence[fmpq], covariance: Sequence[Sequence[fmpq]]) -> "Gaussian":
        if len(covariance) != len(mean) or any(len(row) != len(mean) for row in covariance):
            raise InputError(f"the covariance must be a {len(mean)} by {len(mean)} matrix")
        matrix = fmpq_mat([list(row) for row in covariance])
        if matrix != matrix.transpose():
            raise InputError("the covariance is not symmetric")
        # The eigenvalues are real, so they are all positive exactly when those of -matrix give positive terms.
        if not all(coefficient > 0 for coefficient in (-matrix).charpoly().coeffs()):
            raise InputError("the covariance is not positive definite")
        return cls(tuple(mean), tuple(map(tuple, covariance)))

    @property
    def dimension(self) -> int:
        return len(self.mean)

    @cached_property
    def is_standard(self) -> bool:
        return self == Gaussian.standard(self.dimension)

    def cholesky_factor(self) -> list[list[Value]]:
        """The rows of the lower triangular L with L L^T = covariance."""
        rest, rows = [list(row) for row in self.covariance], [list[Value]() for _ in self.mean]
        for k in range(self.dimension):
            pivot = rest[k]
            for i in range(k, self.dimension):
                share = rest[i][k] / pivot[k]
                rows[i].append(Value(pivot[k]).apply("sqrt") * share)
                rest[i] = [a - share * b for a, b in zip(rest[i], pivot, strict=True)]
        return rows

    def expectation(self, polynomial: fmpq_mpoly) -> fmpq:
        return self._heated(polynomial)(*self.mean)

    def smoothed(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """The polynomial y -> E p(X + y)."""
        shifted = (y + m for y, m in zip(polynomial.context().gens(), self.mean, strict=True))
        return self._heated(polynomial).compose(*shifted)

    def _heated(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """E p(X - mean + y) = exp(L/2) p(y), where L = sum of covariance_ij d_i d_j: the heat equation."""
        total, step = polynomial, 0
        while not polynomial.is_zero():
            step += 1
            used = [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]
            slopes = {i: polynomial.derivative(i) for i in used}
            terms = (slopes[i].derivative(j) * c for i in used for j in used if (c := self.covariance[i][j]))
            polynomial = sum(terms, polynomial * 0) / (2 * step)
            total = total + polynomial
        return total
