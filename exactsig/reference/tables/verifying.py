"""Solving a table's problem again, to confirm every number."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from exactsig.errors import InputError
from exactsig.formulas import number
from exactsig.numbers import Value, to_rational
from exactsig.parallel import using
from exactsig.reference.files import PathLike
from exactsig.reference.floats import FLOAT_TYPES
from exactsig.reference.points import Points
from exactsig.reference.problem import Problem
from exactsig.reference.tables.columns import Column, formula_columns, value_columns
from exactsig.reference.tables.entries import as_json, spelt
from exactsig.reference.tables.reading import Table, read_table
from exactsig.reference.tables.rounding import rounded_column

if TYPE_CHECKING:
    from concurrent.futures import Executor

MAX_LISTED = 10


def verify(table: PathLike, executor: "Executor | None" = None) -> list[str]:
    """What is wrong with a stored table, a line for each fault: an empty list confirms it."""
    stored = read_table(Path(table))
    header = stored.header
    problem = Problem(header["problem"], header.get("digits", 30), bool(header.get("require_exact")))
    problem.dtype = header["dtype"]
    if header["points_dtype"] and stored.points is not None:
        # The table's own floats count: a later release may choose other hard points.
        problem.points = _stored_points(stored.points, header["points_dtype"])
    with using(executor):
        results = problem.solve()
        fresh = value_columns(results)
        faults = [f"{name} is missing" for name in fresh if name not in stored.columns]
        faults += _point_faults(problem, stored)
        if formula_columns(results) != stored.formulas:
            faults.append("the stored formulas or their ranges are not those of the table's problem")
        for name, column in stored.columns.items():
            if name not in fresh:
                faults.append(f"{name} is no result of the table's problem")
            elif (column.shape, column.indices) != (fresh[name].shape, fresh[name].indices):
                faults.append(f"{name} has the wrong shape or indices")
            else:
                wrong = list(_wrong_entries(problem, column, fresh[name]))
                faults += [f"{name}, entry {i + 1}: {fault}" for i, fault in wrong[:MAX_LISTED]]
                faults += [f"{name}: {len(wrong) - MAX_LISTED} more"] if wrong[MAX_LISTED:] else []
    return faults


def _stored_points(floats: Any, dtype: str) -> Points:
    if floats.ndim not in (1, 2) or not np.array_equal(FLOAT_TYPES[dtype].round(floats), floats):
        raise InputError(f"the table's points are not a list of {dtype} numbers")
    return Points(floats, 1 if floats.ndim == 1 else floats.shape[1], dtype)


def _point_faults(problem: Problem, stored: Table) -> list[str]:
    if problem.points is None:
        return []
    if stored.points is not None:
        for dtype in {"float64", problem.dtype or "float64"}:
            if np.array_equal(problem.points.floats(dtype), stored.points):
                return []
    return ["the points are not those of the table's problem"]


def _wrong_entries(problem: Problem, stored: Column, fresh: Column) -> Iterator[tuple[int, str]]:
    if isinstance(stored.entries, np.ndarray):
        right = rounded_column(problem, fresh)
        for i in np.flatnonzero(right != stored.entries).tolist():
            yield i, f"stored {stored.entries[i].item()!r}, but the value rounds to {right[i].item()!r}"
        return
    entries = map(json.loads, spelt(problem, fresh, as_json))
    for i, (old, new) in enumerate(zip(stored.entries, entries, strict=True)):
        if fault := _fault(old, new):
            yield i, fault


def _fault(old: dict[str, Any], new: dict[str, str]) -> str | None:
    """Entries may differ where a release has found a tighter bound, an exact form or another spelling."""
    if old.items() <= new.items():
        return None
    try:
        lower, upper = to_rational(new["lower"]), to_rational(new["upper"])
        if not to_rational(old["lower"]) <= lower <= upper <= to_rational(old["upper"]):
            return f"the stored bounds don't hold [{new['lower']}, {new['upper']}]"
        for part in ("decimal", "rounded"):
            if part in old and old[part] != new.get(part) and Value(old[part]) != Value(new.get(part, "")):
                return f"stored {old[part]}, but the value is {new[part]}"
        if old["grade"] not in (new["grade"], "certified" if new["grade"] == "exact" else None):
            return f"graded {old['grade']}, but the value is {new['grade']}"
        if "exact" in old and ("exact" not in new or number(old["exact"]).compare(number(new["exact"])) != 0):
            return "the stored exact form is not confirmed"
    except InputError as error:
        return str(error)
    return None
