"""A quantity as an array of correctly rounded floats."""

from typing import Any

import numpy as np

from exactsig.numbers import Value
from exactsig.reference.evaluation import BATCH_POINTS, finish, over_points
from exactsig.reference.floats import FLOAT_TYPES
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem
from exactsig.reference.tables.columns import Column, value_columns
from exactsig.reference.tables.expansions import rounded_by_expansions

# Enough to settle the rounding to float64 of all but about one value in 10^7, which is then refined alone.
FLOAT_DIGITS = 21


def float_arrays(problem: Problem, results: dict[str, Any]) -> dict[str, Any]:
    """One array for each quantity, with `points` and the coefficients' indices."""
    dtype = problem.dtype or "float64"
    arrays = {}
    if (points := problem.points) is not None:
        entries = points.entries if points.dtype else points.floats(dtype)
        arrays["points"] = np.array(entries, dtype=FLOAT_TYPES[points.dtype or dtype].storage)
    for name, column in value_columns(results).items():
        arrays[name] = rounded_column(problem, column).reshape(column.shape)
        if column.indices is not None:
            fits = max(map(abs, column.indices)) < 2**63
            arrays[f"{name}:indices"] = np.array(column.indices, dtype="int64" if fits else "str")
    return arrays


def rounded_column(problem: Problem, column: Column) -> Any:
    """The column's entries, flat, in the problem's float type."""
    dtype, exact = problem.dtype or "float64", problem.exact
    storage = FLOAT_TYPES[dtype].storage

    def rounded(values: list[Value]) -> Any:
        return np.array(
            [value.to_float(dtype) for value in finish(values, FLOAT_DIGITS, exact)], dtype=storage
        )

    if not isinstance(column.entries, Pointwise):
        return rounded(column.entries)
    function, points = column.entries.function, column.entries.points
    expansions = () if exact or points.dtype is None else column.entries.expansions

    def expanded(batch: Points) -> Any:
        return rounded_by_expansions(expansions, batch.entries, dtype).astype(storage)

    def one_by_one(some: Points) -> Any:
        return np.concatenate(over_points(lambda batch: rounded(list(function(batch.values()))), some))

    if not expansions:
        return one_by_one(points)
    floats = np.concatenate(over_points(expanded, points, BATCH_POINTS))
    if (rest := np.isnan(floats)).any():
        floats[rest] = one_by_one(points.picked(np.flatnonzero(rest)))
    return floats
