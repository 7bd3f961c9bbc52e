"""The field `points`: a list, a grid, a file, or the floats on which other code tends to fail."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb

from exactsig.errors import InputError, LimitError
from exactsig.numbers import Value
from exactsig.reference.fields import Fields, as_integer, as_list, as_number, as_numbers, is_list, shown
from exactsig.reference.spacing import Ruler, evenly_spaced

Landmarks = Callable[[], Iterable[Any]]
Axis = tuple[Value, Value, int]

MAX_POINTS = 10**7


@dataclass(frozen=True)
class Points:
    """Exact points (Values, or tuples of them), or a float64 array whose entries all belong to `dtype`."""

    entries: Any
    dimension: int
    dtype: str | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def part(self, start: int, stop: int) -> "Points":
        return Points(self.entries[start:stop], self.dimension, self.dtype)

    def values(self) -> list[Any]:
        if self.dtype is None:
            return list(self.entries)
        if self.dimension == 1:
            return list(map(Value, self.entries.tolist()))
        return [tuple(map(Value, row)) for row in self.entries.tolist()]

    def balls(self) -> list[arb]:
        """Points of one dimension at the working precision, with NaN for any that is irrational."""
        if self.dtype is not None:
            return list(map(arb, self.entries.tolist()))
        return [arb.nan() if x.rational is None else arb(x.rational) for x in self.entries]

    def picked(self, positions: Any) -> "Points":
        entries = self.entries[positions] if self.dtype else [self.entries[i] for i in positions]
        return Points(entries, self.dimension, self.dtype)

    def floats(self, dtype: str) -> list[Any]:
        """The nearest floats to exact points, or the points themselves if they are floats already."""
        if self.dtype is not None:
            return list(self.entries.tolist())
        if isinstance(self.entries, Ruler) and dtype == "float64":
            return self.entries.doubles()
        if self.dimension == 1:
            return [x.to_float(dtype) for x in self.entries]
        return [[x.to_float(dtype) for x in point] for point in self.entries]

    def belong_to(self, dtype: str) -> bool:
        """Whether `floats` loses nothing."""
        if self.dtype is not None:
            return True
        coordinates = self.entries if self.dimension == 1 else itertools.chain(*self.entries)
        return all(
            math.isfinite(y := x.to_float(dtype)) and Value(y).rational == x.rational for x in coordinates
        )


def crowded_cells(points: Any, width: float, least: int) -> list[int]:
    """The k, ascending, for which about `least` or more of an array's points lie between k and k + 1 widths."""
    import numpy as np

    cells, counts = np.unique(np.floor(points[abs(points) < 2.0**40 * width] / width), return_counts=True)
    return list(map(int, cells[counts >= least]))


def read_points(problem: Fields, dimension: int, landmarks: Landmarks | None, dtype: str | None) -> Points:
    if not isinstance(problem.raw("points"), Mapping):
        return Points(problem.read("points", lambda raw: _listed(raw, dimension)), dimension)
    fields = problem.table("points", ("linspace", "list", "file", "hard", "dtype"))
    hard = fields.flag("hard")
    if not (hard or "linspace" in fields or "list" in fields):
        raise InputError("points: give at least one of linspace, list, file and hard")
    dtype = fields.dtype_of("dtype", dtype or ("float64" if hard else None))
    axes = fields.read("linspace", lambda raw: _axes(raw, dimension), [])
    listed = fields.read("list", lambda raw: _listed(raw, dimension), [])
    if dtype is None:
        grid = _exact_grid(axes)
        return Points([*grid, *listed] if listed else grid, dimension)

    from exactsig.reference.float_points import float_points

    with problem.naming("points"):
        marks = _listed(list(landmarks()), dimension) if hard and landmarks else []
        return Points(float_points(axes, listed, marks if hard else None, dimension, dtype), dimension, dtype)


def _check_count(count: int) -> None:
    if count == 0:
        raise InputError("there are no points")
    if count > MAX_POINTS:
        raise LimitError(f"more points than the limit of {MAX_POINTS:,}")


def _listed(raw: Any, dimension: int) -> list[Any]:
    def point(entry: Any) -> Value | tuple[Value, ...]:
        if dimension == 1 and not is_list(entry):
            return as_number(entry)
        if not is_list(entry) or len(entry) != dimension:
            raise InputError(f"expected a point of dimension {dimension}, not {shown(entry)}")
        return as_number(entry[0]) if dimension == 1 else tuple(as_numbers(entry))

    if is_list(raw):
        _check_count(len(raw))
    return as_list(raw, point)


def _axes(raw: Any, dimension: int) -> list[Axis]:
    def axis(entry: Any) -> Axis:
        if not is_list(entry) or len(entry) != 3:
            raise InputError(f"expected [first, last, count], not {shown(entry)}")
        return as_number(entry[0]), as_number(entry[1]), as_integer(entry[2], minimum=1)

    axes = as_list(raw, axis) if is_list(raw) and len(raw) and is_list(raw[0]) else [axis(raw)] * dimension
    if len(axes) != dimension:
        raise InputError(f"expected one [first, last, count] for each of the {dimension} coordinates")
    _check_count(math.prod(count for _, _, count in axes))
    return axes


def _exact_grid(axes: list[Axis]) -> Sequence[Any]:
    lines = [evenly_spaced(*axis) for axis in axes]
    if len(lines) <= 1:
        return lines[0] if lines else []
    return list(itertools.product(*lines))
