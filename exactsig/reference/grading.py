"""Another backend's floats against a reference table."""

import math
import os
from collections.abc import Collection, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from exactsig.errors import InputError, Undecided
from exactsig.formulas import number
from exactsig.reference.arrays import as_floats, named, read_arrays
from exactsig.reference.csv_columns import UNNAMED
from exactsig.reference.fields import Fields, shown
from exactsig.reference.files import PathLike
from exactsig.reference.floats import FLOAT_TYPES, Floats
from exactsig.reference.report import Errors, Report
from exactsig.reference.tables.columns import Column
from exactsig.reference.tables.reading import Table, read_table


def check(
    reference: PathLike | Table,
    outputs: Any,
    ulps: float = 4,
    atol: float = 0,
    dtype: str | None = None,
    only: Collection[str] | str | None = None,
) -> Report:
    """Grade `outputs`: a file, a mapping of arrays named as in the table, or one array.

    An entry passes if it is within `ulps` floats, or within `atol`, of the correctly rounded value. Every
    quantity of the table must be there, unless `only` names some. `dtype` overrides the outputs' float type.
    """
    if not all(isinstance(limit, Real) and 0 <= float(limit) < math.inf for limit in (ulps, atol)):
        raise InputError("ulps and atol must be finite numbers, and not negative")
    if not isinstance(reference, str | os.PathLike | Table):
        raise InputError("the reference must be a table's file; testing.assert_matches takes a problem too")
    table = reference if isinstance(reference, Table) else read_table(Path(reference))
    if not table.columns:
        raise InputError("the table holds formulas, but no numbers to grade against")
    options = Fields({"dtype": dtype, "only": only}, ("dtype", "only"))
    dtype = options.dtype_of("dtype")
    names = options.choices("only", table.columns, _asked_for(table))
    arrays = _arrays(outputs, names)
    held = shown(list(arrays)) if arrays else "nothing under the table's names"
    report = Report(ulps, atol, notes=list(table.header["notes"]))
    for name in names:
        if name not in arrays:
            report.faults[name] = f"missing from the outputs, which hold {held}"
            continue
        floats, own_type = _floats(arrays, name)
        graded_as = _graded_type(table, table.columns[name], dtype or own_type, report)
        if fault := _layout_fault(table, name, arrays, floats, graded_as):
            report.faults[name] = fault
        else:
            report.errors[name] = _errors(table, name, floats, graded_as, report)
    return report


def _asked_for(table: Table) -> list[str]:
    """The table's quantities, without the rough place that comes unasked with a sup error."""
    is_asked = "sup_error_at" in str(table.header["problem"].get("compute")).lower()
    return [name for name in table.columns if name != "sup_error_at" or is_asked]


def _arrays(outputs: Any, names: list[str]) -> dict[str, Any]:
    is_file = isinstance(outputs, str | os.PathLike)
    arrays = read_arrays(Path(outputs), ["points", *names]) if is_file else named(outputs)
    if UNNAMED not in arrays:
        return {key.replace("/", "."): array for key, array in arrays.items()}
    name = names[0] if len(names) == 1 else Path(outputs).stem if is_file else None
    if name not in names:
        raise InputError(f"the outputs are one unnamed array; choose among {', '.join(names)} with --only")
    return {name + key: array for key, array in arrays.items()}


def _floats(arrays: Mapping[str, Any], name: str) -> tuple[Floats, str | None]:
    try:
        return as_floats(arrays[name])
    except InputError as error:
        raise InputError(f"the outputs' {name}: {error}") from None


def _graded_type(table: Table, column: Column, backend: str | None, report: Report) -> str:
    """The backend's type, unless the table is rounded to a coarser one."""
    stored: str | None = table.header["dtype"]
    if backend is None:
        backend = stored or table.header["points_dtype"] or "float64"
        report.add_note(f"the outputs name no float type, so {backend} is assumed; --dtype sets another")
    if stored and stored != backend and isinstance(column.entries, np.ndarray):
        if {stored, backend} == {"float16", "bfloat16"}:
            raise InputError(f"a {stored} table can't grade {backend}; write it with --dtype {backend}")
        if FLOAT_TYPES[stored].bits < FLOAT_TYPES[backend].bits:
            report.add_note(
                f"the table is rounded to {stored}, so the {backend} outputs are graded as {stored}"
            )
            return stored
    return backend


def _layout_fault(
    table: Table, name: str, arrays: Mapping[str, Any], floats: Floats, dtype: str
) -> str | None:
    column, kind = table.columns[name], FLOAT_TYPES[dtype]
    # A CSV file can't tell a number from a list of one.
    if floats.shape != column.shape and not {floats.shape, column.shape} <= {(), (1,)}:
        return f"has shape {floats.shape}, but the table's is {column.shape}"
    indices = arrays.get(f"{name}:indices")
    if indices is not None and column.indices is not None:
        if not np.array_equal(as_floats(indices)[0], as_floats(column.indices)[0]):
            return "has other indices than the table's"
    elif "points" in arrays and (expected := _points_of(table, name)) is not None:
        points, own_type = _floats(arrays, "points")
        types = [kind, *(FLOAT_TYPES[t] for t in (own_type, table.header["points_dtype"]) if t)]
        coarsest = min(types, key=lambda candidate: candidate.bits)
        if not np.array_equal(coarsest.round(points).ravel(), coarsest.round(expected).ravel()):
            return "was computed at other points than the table's"
    return None


def _points_of(table: Table, name: str) -> Floats | None:
    column, points = table.columns[name], table.points
    if points is None or column.indices is not None or "." in name or column.shape != points.shape[:1]:
        return None
    return points


def _errors(table: Table, name: str, floats: Floats, dtype: str, report: Report) -> Errors:
    column, kind = table.columns[name], FLOAT_TYPES[dtype]
    outputs = kind.round(floats.ravel())
    low, high = _rounded_range(column, dtype, table.header["dtype"] or "float64")
    nearest = np.where(np.isnan(outputs), low, np.clip(outputs, low, high))
    errors = Errors(dtype, column.shape, outputs, nearest, _points_of(table, name), column.indices)
    failing = errors.failing(report.ulps, report.atol)
    if not isinstance(column.entries, np.ndarray) and not failing.any():
        ends = (Errors(dtype, column.shape, outputs, end, None, None) for end in (low, high))
        if any(end.failing(report.ulps, report.atol).any() for end in ends):
            raise Undecided(f"{name}: the table has too few digits to grade {dtype}; write it with more")
    if (points := errors.points) is not None and (
        table.header.get("points_inexact") or not np.array_equal(kind.round(points), points)
    ):
        report.add_note(
            f"some points are not {dtype} numbers, so the errors include the rounding of inputs; "
            f'a table of points with dtype = "{dtype}" rounds them first'
        )
    return errors


def _rounded_range(column: Column, dtype: str, stored: str) -> tuple[Floats, Floats]:
    """The least and the greatest float to which each true value may round. They nearly always coincide."""
    kind = FLOAT_TYPES[dtype]
    if isinstance(column.entries, np.ndarray):
        low = high = column.entries
    else:
        low, high = (as_floats([entry[end] for entry in column.entries])[0] for end in ("lower", "upper"))
    if np.isnan(low).any() or not (low <= high).all():
        raise InputError("the table holds NaN, or bounds in the wrong order")
    if dtype == (stored if low is high else "float64"):
        least, greatest = low.copy(), high.copy()
    else:
        # A stored float that lands on a tie of the narrower type may have come from either side.
        least = kind.round(np.where(kind.is_tie(low), np.nextafter(low, -np.inf), low))
        greatest = kind.round(np.where(kind.is_tie(high), np.nextafter(high, np.inf), high))
    if low is not high:
        for i in np.flatnonzero(least != greatest).tolist():
            if isinstance(exact := column.entries[i].get("exact"), str):
                least[i] = greatest[i] = number(exact).to_float(dtype)
    return least, greatest
