"""Results as the bytes of a table. Points are computed and encoded a batch at a time, to bound memory."""

import io
import itertools
import json
import math
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactsig.errors import InputError
from exactsig.numbers import Value
from exactsig.parallel import using
from exactsig.reference.evaluation import finish, leaves
from exactsig.reference.files import PathLike, suffix_of, write_file
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem, ProblemLike
from exactsig.reference.tables.columns import Column, value_columns
from exactsig.reference.tables.entries import as_json, json_entry, spelt, spelt_batches
from exactsig.reference.tables.header import HEADER, header_members

if TYPE_CHECKING:
    from concurrent.futures import Executor

Results = dict[str, Any]
Encoder = Callable[[Problem, Results], list[bytes]]

CSV_PARTS = ("decimal", "grade", "lower", "upper")
# Spreadsheets hold 32,767 characters in a cell.
_CELL_CHARACTERS = 30_000


def write_table(
    problem: ProblemLike,
    path: PathLike,
    digits: int = 30,
    exact: bool = False,
    dtype: str | None = None,
    executor: "Executor | None" = None,
) -> None:
    """Solve a problem and write its reference table, as `exactsig eval -o` does."""
    encode, dtype = table_format(Path(path), dtype)
    loaded = Problem(problem, digits, exact, dtype)
    with using(executor):
        pieces = encode(loaded, loaded.solve())
    write_file(Path(path), pieces)


def table_format(path: Path, dtype: str | None) -> tuple[Encoder, str | None]:
    """The encoder for a file's name, and the float type that it rounds to."""
    suffix = suffix_of(path, (".json", ".npz", ".csv"))
    if suffix == ".npz":
        return encode_npz, dtype or "float64"
    return encode_json if suffix == ".json" else encode_csv, dtype


def encode_json(problem: Problem, results: Results) -> list[bytes]:
    digits, dtype = problem.digits, problem.dtype

    def pieces(tree: Any, indent: str) -> Iterator[bytes]:
        inner = indent + " "
        if isinstance(tree, Pointwise):
            gap = ",\n" + inner
            batches = spelt_batches(problem, tree, as_json, lambda texts: gap.join(texts).encode())
            for position, batch in enumerate(batches):
                yield (gap if position else "[\n" + inner).encode()
                yield batch
            yield f"\n{indent}]".encode()
        elif isinstance(tree, dict | list | tuple) and tree:
            opening, closing = "{}" if isinstance(tree, dict) else "[]"
            for position, key in enumerate(tree):
                label = f"{json.dumps(str(key))}: " if isinstance(tree, dict) else ""
                yield f"{',' if position else opening}\n{inner}{label}".encode()
                yield from pieces(tree[key] if isinstance(tree, dict) else key, inner)
            yield f"\n{indent}{closing}".encode()
        else:
            text = as_json(json_entry(tree, digits, dtype)) if isinstance(tree, Value) else json.dumps(tree)
            yield text.encode()

    members = header_members(problem)
    if problem.points is not None:
        points = problem.points.floats("float64")
        members.append('"points": ' + json.dumps(points if problem.points.dtype else _finite_or_text(points)))
    finish(leaves(results), digits, problem.exact)
    return [("{\n " + ",\n ".join(members) + ',\n "results": ').encode(), *pieces(results, " "), b"\n}\n"]


def _finite_or_text(points: list[Any]) -> list[Any]:
    """JSON has no infinity, and an exact point may be past the range of float64."""
    return [_finite_or_text(x) if isinstance(x, list) else x if math.isfinite(x) else repr(x) for x in points]


def encode_npz(problem: Problem, results: Results) -> list[bytes]:
    import numpy as np

    from exactsig.reference.tables.rounding import float_arrays

    header: dict[str, Any] = {HEADER: _header_text(problem, results)}
    buffer = io.BytesIO()
    np.savez(buffer, **float_arrays(problem, results), **header)
    return [buffer.getvalue()]


def _header_text(problem: Problem, results: Results) -> str:
    shapes = {name: column.shape for name, column in value_columns(results).items()}
    if not shapes:
        raise InputError("the results hold no numbers, so only a JSON table can store them")
    return "{" + ", ".join([*header_members(problem), f'"shapes": {json.dumps(shapes)}']) + "}"


def encode_csv(problem: Problem, results: Results) -> list[bytes]:
    """One column for each quantity. No cell but the header's holds text from the problem."""
    parts = [""] if problem.dtype else ["", *(f":{part}" for part in CSV_PARTS[1:])]
    # Some spreadsheets split at a semicolon even between quotes. Here it can occur only in a JSON string.
    header = _header_text(problem, results).replace(";", r"\u003b")
    groups = [] if problem.points is None else _point_groups(problem.points)
    for name, column in value_columns(results).items():
        if column.indices is not None:
            groups.append(([f"{name}:indices"], list(map(str, column.indices))))
        entries = _cells(problem, column)
        width = column.shape[1] if len(column.shape) == 2 else 1
        for j in range(width):
            place = f"[{j}]" if len(column.shape) == 2 else ""
            groups.append(([name + part + place for part in parts], entries[j::width]))
    # The bars keep a spreadsheet from reading a piece as a formula, and keep its outer spaces.
    cuts = (header[i : i + _CELL_CHARACTERS] for i in range(0, len(header), _CELL_CHARACTERS))
    groups.append(([HEADER], ['"|' + cut.replace('"', '""') + '|"' for cut in cuts]))
    return list(_csv_lines(groups))


def _cells(problem: Problem, column: Column) -> list[str]:
    if problem.dtype:
        from exactsig.reference.tables.rounding import rounded_column

        return list(map(repr, rounded_column(problem, column).tolist()))
    parts = operator.itemgetter(*CSV_PARTS)
    return spelt(problem, column, lambda entry: ",".join(parts(entry)))


def _point_groups(points: Points) -> list[tuple[list[str], list[str]]]:
    floats = points.floats("float64")
    if points.dimension == 1:
        return [(["points"], list(map(repr, floats)))]
    return [([f"points[{j}]"], [repr(point[j]) for point in floats]) for j in range(points.dimension)]


def _csv_lines(groups: list[tuple[list[str], list[str]]]) -> Iterator[bytes]:
    yield (",".join(name for names, _ in groups for name in names) + "\n").encode()
    padded = [itertools.chain(cells, itertools.repeat("," * (len(names) - 1))) for names, cells in groups]
    rows = itertools.islice(zip(*padded, strict=False), max(len(cells) for _, cells in groups))
    while batch := list(itertools.islice(rows, 8192)):
        yield "".join([",".join(row) + "\n" for row in batch]).encode()
