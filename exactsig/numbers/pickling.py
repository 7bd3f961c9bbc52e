"""Pickling for FLINT's types and for the closures from which values are refined."""

import copyreg
import io
import pickle
from typing import Any

from flint import (
    acb,
    acb_poly,
    arb,
    arb_mat,
    arb_poly,
    fmpq_mat,
    fmpq_mpoly,
    fmpq_mpoly_ctx,
    fmpq_poly,
    fmpz_mat,
    fmpz_poly,
)

from exactsig.numbers.node import Source

loads = pickle.loads


def dumps(thing: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            # A source's closure may hold its own values. Within one stream, the memo closes that cycle.
            if isinstance(part, Source):
                return object.__new__, (Source,), vars(part)
            return super().reducer_override(part)

    stream = io.BytesIO()
    Pickler(stream).dump(thing)
    return stream.getvalue()


def _reduce_ball(ball: arb) -> tuple[Any, ...]:
    if not ball.is_finite():
        return arb, ("nan",)
    return arb, (ball.mid().man_exp(), ball.rad().man_exp())


def _reduce_multivariate(polynomial: fmpq_mpoly) -> tuple[Any, ...]:
    ring = polynomial.context()
    return _multivariate, (ring.names(), ring.ordering().value, polynomial.to_dict())


def _multivariate(names: tuple[str, ...], ordering: str, terms: dict[Any, Any]) -> fmpq_mpoly:
    return fmpq_mpoly_ctx.get(names, ordering).from_dict(terms)


def _reduce_polynomial(polynomial: Any) -> tuple[Any, ...]:
    return type(polynomial), (polynomial.coeffs(),)


def _reduce_matrix(matrix: Any) -> tuple[Any, ...]:
    return type(matrix), (matrix.nrows(), matrix.ncols(), matrix.entries())


copyreg.pickle(arb, _reduce_ball)
copyreg.pickle(acb, lambda ball: (acb, (ball.real, ball.imag)))
copyreg.pickle(fmpq_mpoly, _reduce_multivariate)
for _polynomial_type in (fmpz_poly, fmpq_poly, arb_poly, acb_poly):
    copyreg.pickle(_polynomial_type, _reduce_polynomial)
for _matrix_type in (fmpz_mat, fmpq_mat, arb_mat):
    copyreg.pickle(_matrix_type, _reduce_matrix)
