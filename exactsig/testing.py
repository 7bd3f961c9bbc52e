"""Test a NumPy, JAX or PyTorch implementation against exact values."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from exactsig.errors import InputError
from exactsig.reference import Report, check
from exactsig.reference.arrays import as_floats, named
from exactsig.reference.fields import as_dtype
from exactsig.reference.floats import FLOAT_TYPES
from exactsig.reference.problem import ProblemLike
from exactsig.reference.tables.reading import Table, table_of

__all__ = ["assert_matches"]


def assert_matches(
    reference: ProblemLike,
    outputs: Any,
    ulps: float = 4,
    atol: float = 0,
    dtype: str | None = None,
    only: Collection[str] | str | None = None,
) -> Report:
    """Raise AssertionError, with the report, unless `outputs` are within `ulps` or `atol` of the reference.

    `reference` is a table's file, a problem's file or a problem. `outputs` is an array, a mapping of arrays
    named as the results are, or a function that returns either when given the points as a NumPy array.
    A bare array stands for `values`, or for the only result.

    >>> import numpy as np
    >>> hat = {"kind": "kernel", "kernel": "bspline(2)", "points": {"linspace": [-2, 2, 101]}}
    >>> assert_matches(hat, lambda x: np.maximum(1 - abs(x), 0), ulps=0).passed
    True
    """
    __tracebackhide__ = True
    dtype = dtype and as_dtype(dtype)
    table = table_of(reference, dtype or _own_type(outputs))
    if callable(outputs):
        outputs = outputs(_inputs(table, dtype))
    is_bare = not isinstance(outputs, Mapping | str | os.PathLike)
    if only is None and is_bare and "values" in table.columns:
        only = "values"
    report = check(table, outputs, ulps, atol, dtype, only)
    if not report.passed:
        raise AssertionError(str(report))
    return report


def _own_type(outputs: Any) -> str | None:
    """The outputs' float type, if they have just one."""
    if callable(outputs) or isinstance(outputs, str | Path):
        return None
    types = {as_floats(array)[1] for array in named(outputs).values()} - {None}
    return types.pop() if len(types) == 1 else None


def _inputs(table: Table, dtype: str | None) -> Any:
    if table.points is None:
        raise InputError("the reference has no points to call the function with; pass its outputs")
    kind = FLOAT_TYPES[dtype or table.header["points_dtype"] or table.header["dtype"] or "float64"]
    return kind.round(table.points).astype(kind.storage)
