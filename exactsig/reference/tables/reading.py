"""A stored table, the same whichever format held it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from exactsig.errors import InputError
from exactsig.reference.arrays import as_floats, read_numpy
from exactsig.reference.csv_columns import parse_csv
from exactsig.reference.fields import Fields, as_integer, as_list
from exactsig.reference.files import parse_json, read_text, reading, suffix_of
from exactsig.reference.floats import Floats
from exactsig.reference.problem import Problem, ProblemLike
from exactsig.reference.tables.columns import Column, columns
from exactsig.reference.tables.header import HEADER, check_header
from exactsig.reference.tables.writing import CSV_PARTS, float_arrays, note_rounded_points


@dataclass(frozen=True)
class Table:
    """A column's entries are a float array rounded to `dtype`, or dicts with `lower` and `upper`."""

    header: dict[str, Any]
    points: Floats | None
    columns: dict[str, Column]

    def __post_init__(self) -> None:
        fields = Fields(self.header, self.header)
        for key in ("dtype", "points_dtype"):
            self.header[key] = fields.dtype_of(key)
        self.header["notes"] = fields.read("notes", lambda raw: as_list(raw, str), [])
        if not self.columns:
            raise InputError("the table holds no results")


def read_table(path: Path) -> Table:
    suffix = suffix_of(path, (".json", ".npz", ".csv"))
    with reading(path):
        if suffix == ".json":
            return _from_document(parse_json(read_text(path)))
        if suffix == ".csv":
            return _from_cells(parse_csv(read_text(path), [HEADER]))
        arrays = read_numpy(path)
        return _from_arrays(check_header(parse_json(str(arrays.pop(HEADER, "null")))), arrays)


def table_of(source: ProblemLike, dtype: str | None) -> Table:
    """A stored table, or the table of a problem, whose generated points are rounded to `dtype`."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() != ".toml":
        path = Path(source)
        with reading(path):
            document = parse_json(read_text(path)) if path.suffix.lower() == ".json" else None
            if isinstance(document, dict) and "kind" not in document:
                return _from_document(document)
        if document is None:
            return read_table(path)
    problem = Problem(source, dtype=dtype or "float64")
    arrays = float_arrays(problem, problem.solve())
    note_rounded_points(problem)
    points_dtype = None if problem.points is None else problem.points.dtype
    return _from_arrays(
        {"dtype": problem.dtype, "points_dtype": points_dtype, "notes": problem.notes}, arrays
    )


def _from_document(document: Any) -> Table:
    header = check_header(document)
    results, points = header.pop("results", None), header.pop("points", None)
    if not isinstance(results, dict):
        raise InputError("the table holds no results")
    found = columns(results, lambda entry: isinstance(entry, dict) and "grade" in entry)
    for name, column in found.items():
        if not all(isinstance(entry.get(part), str) for entry in column.entries for part in CSV_PARTS):
            raise InputError(f"an entry of {name} lacks one of the strings {', '.join(CSV_PARTS)}")
    return Table(header, None if points is None else as_floats(points)[0], found)


def _from_cells(cells: dict[str, Any]) -> Table:
    text = "".join(str(cut)[1:-1] for cut in cells.pop(HEADER, ["|null|"]))
    header = check_header(parse_json(text))
    if header.get("dtype"):
        return _from_arrays(header, cells)
    found = {}
    for name in _quantities(cells):
        parts = [np.array(cells.get(key, []), dtype=object) for key in _csv_names(name)]
        if any(part.shape != parts[0].shape for part in parts):
            raise InputError(f"the columns {', '.join(_csv_names(name))} must be there, and be equally long")
        entries = [dict(zip(CSV_PARTS, row, strict=True)) for row in zip(*map(np.ravel, parts), strict=True)]
        found[name] = Column(parts[0].shape, entries, _indices(cells, name, len(entries)))
    return Table(header, as_floats(cells["points"])[0] if "points" in cells else None, found)


def _csv_names(name: str) -> list[str]:
    return [name, *(f"{name}:{part}" for part in CSV_PARTS[1:])]


def _from_arrays(header: dict[str, Any], arrays: dict[str, Any]) -> Table:
    found = {}
    for name in _quantities(arrays):
        floats = as_floats(arrays[name])[0]
        found[name] = Column(floats.shape, floats.ravel(), _indices(arrays, name, floats.size))
    return Table(header, as_floats(arrays["points"])[0] if "points" in arrays else None, found)


def _quantities(arrays: dict[str, Any]) -> list[str]:
    return [name for name in arrays if name != "points" and ":" not in name]


def _indices(arrays: dict[str, Any], name: str, count: int) -> list[int] | None:
    if f"{name}:indices" not in arrays:
        return None
    indices = as_list(arrays[f"{name}:indices"], as_integer)
    if len(indices) != count:
        raise InputError(f"{name} and its indices differ in length")
    return indices
