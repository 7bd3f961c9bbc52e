"""A stored table, the same whichever format held it."""

import math
import os
from dataclasses import dataclass, field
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
from exactsig.reference.tables.columns import Column, columns, formula_columns, value_columns
from exactsig.reference.tables.header import HEADER, check_header, header_of
from exactsig.reference.tables.rounding import float_arrays
from exactsig.reference.tables.writing import CSV_PARTS


@dataclass(frozen=True)
class Table:
    """A column's entries are a float array rounded to `dtype`, or dicts with `lower` and `upper`."""

    header: dict[str, Any]
    points: Floats | None
    columns: dict[str, Column]
    formulas: dict[str, Column] = field(default_factory=dict)

    def __post_init__(self) -> None:
        fields = Fields(self.header, self.header)
        for key in ("dtype", "points_dtype"):
            self.header[key] = fields.dtype_of(key)
        self.header["notes"] = fields.read("notes", lambda raw: as_list(raw, str), [])
        if not self.columns and not self.formulas:
            raise InputError("the table holds no results")


def read_table(path: Path) -> Table:
    suffix = suffix_of(path, (".json", ".npz", ".csv"))
    with reading(path):
        if suffix == ".json":
            return _from_document(parse_json(read_text(path)))
        if suffix == ".csv":
            return _from_cells(parse_csv(read_text(path), [HEADER]))
        arrays = read_numpy(path)
        return _from_arrays(_parsed_header(str(arrays.get(HEADER, "null"))), arrays)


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
    results = problem.solve()
    shapes = {name: column.shape for name, column in value_columns(results).items()}
    return _from_arrays(header_of(problem) | {"shapes": shapes}, float_arrays(problem, results))


def _from_document(document: Any) -> Table:
    header = check_header(document)
    results = header.pop("results", None)
    if not isinstance(results, dict):
        raise InputError("the table holds no results")
    found = columns(results, lambda entry: isinstance(entry, dict) and "grade" in entry)
    for name, column in found.items():
        if not all(isinstance(entry.get(part), str) for entry in column.entries for part in CSV_PARTS):
            raise InputError(f"an entry of {name} lacks one of the strings {', '.join(CSV_PARTS)}")
    return Table(
        header, _floats({"points": header.pop("points", None)}, "points"), found, formula_columns(results)
    )


def _from_cells(cells: dict[str, Any]) -> Table:
    text = "".join(str(cut)[1:-1] for cut in cells.get(HEADER, ["|null|"]))
    header = _parsed_header(text)
    if header.get("dtype"):
        return _from_arrays(header, cells)
    found = {}
    for name, shape in _shapes(header).items():
        keys = [name, *(f"{name}:{part}" for part in CSV_PARTS[1:])]
        parts = [_flat(np.array(cells.get(key, []), dtype=object), key, shape) for key in keys]
        entries = [dict(zip(CSV_PARTS, row, strict=True)) for row in zip(*parts, strict=True)]
        found[name] = Column(shape, entries, _indices(cells, name, len(entries)))
    return Table(header, _floats(cells, "points"), found)


def _from_arrays(header: dict[str, Any], arrays: dict[str, Any]) -> Table:
    found = {}
    for name, shape in _shapes(header).items():
        floats = _flat(_floats(arrays, name), name, shape)
        found[name] = Column(shape, floats, _indices(arrays, name, floats.size))
    return Table(header, _floats(arrays, "points"), found)


def _parsed_header(text: str) -> dict[str, Any]:
    try:
        header = parse_json(text)
    except InputError as error:
        raise InputError(f"the table's header, under {HEADER!r}, is damaged: {error}") from None
    return check_header(header)


def _shapes(header: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    listed = header.get("shapes")
    shapes = Fields(listed, listed or (), "shapes.")
    return {name: tuple(shapes.read(name, lambda raw: as_list(raw, as_integer))) for name in shapes.data}


def _flat(array: Any, name: str, shape: tuple[int, ...]) -> Any:
    if array is None or array.size != math.prod(shape) or min(shape, default=1) < 1:
        raise InputError(f"{name} is missing, or lacks the shape {shape} that the table's header gives")
    return array.ravel()


def _floats(arrays: dict[str, Any], name: str) -> Any:
    return Fields(arrays, arrays).read(name, lambda raw: as_floats(raw)[0], None)


def _indices(arrays: dict[str, Any], name: str, count: int) -> Any:
    indices = Fields(arrays, arrays).read(f"{name}:indices", lambda raw: as_list(raw, as_integer), None)
    if indices is not None and len(indices) != count:
        raise InputError(f"{name} and its indices differ in length")
    return indices
