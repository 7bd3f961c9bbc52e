"""Results as the bytes of a table. Points are computed and encoded a batch at a time, to bound memory."""

import io
import itertools
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from exactsig.numbers import Value
from exactsig.parallel import using
from exactsig.reference.evaluation import finish, in_batches, leaves
from exactsig.reference.files import PathLike, suffix_of, write_file
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem, ProblemLike
from exactsig.reference.tables.columns import Column, columns
from exactsig.reference.tables.header import HEADER, header_members

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
Results = dict[str, Any]
Encoder = Callable[[Problem, Results], list[bytes]]

# Enough to settle the rounding to float64 of all but about one value in 10^4, which is then refined alone.
FLOAT_DIGITS = 21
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


def value_columns(problem: Problem, results: Results, digits: int) -> dict[str, Column]:
    finish(leaves(results), digits, problem.exact)
    return columns(results, lambda entry: isinstance(entry, Value))


def rendered(problem: Problem, column: Column, digits: int, render: Callable[[list[Value]], T]) -> list[T]:
    """`render` of each batch of a column's values."""
    if isinstance(column.entries, Pointwise):
        return in_batches(column.entries, digits, problem.exact, render)
    return [render(column.entries)]


def json_entry(value: Value, digits: int, dtype: str | None) -> dict[str, str]:
    members = value.to_json(digits)
    if dtype:
        members["rounded"] = repr(float(value.to_float(dtype)))
    return members


def encode_json(problem: Problem, results: Results) -> list[bytes]:
    digits, dtype = problem.digits, problem.dtype

    def entry(value: Value) -> str:
        return json.dumps(json_entry(value, digits, dtype))

    def pieces(tree: Any, indent: str) -> Iterator[bytes]:
        inner = indent + " "
        if isinstance(tree, Pointwise):
            gap = ",\n" + inner
            batches = in_batches(tree, digits, problem.exact, lambda vs: gap.join(map(entry, vs)).encode())
            for position, batch in enumerate(batches):
                yield (gap if position else "[\n" + inner).encode()
                yield batch
            yield f"\n{indent}]".encode() if batches else b"[]"
        elif isinstance(tree, dict | list | tuple) and tree:
            opening, closing = "{}" if isinstance(tree, dict) else "[]"
            for position, key in enumerate(tree):
                label = f"{json.dumps(str(key))}: " if isinstance(tree, dict) else ""
                yield f"{',' if position else opening}\n{inner}{label}".encode()
                yield from pieces(tree[key] if isinstance(tree, dict) else key, inner)
            yield f"\n{indent}{closing}".encode()
        else:
            yield (entry(tree) if isinstance(tree, Value) else json.dumps(tree)).encode()

    members = header_members(problem)
    if problem.points is not None:
        members.append('"points": ' + json.dumps(_finite_or_text(problem.points.floats("float64"))))
    finish(leaves(results), digits, problem.exact)
    return [("{\n " + ",\n ".join(members) + ',\n "results": ').encode(), *pieces(results, " "), b"\n}\n"]


def _finite_or_text(points: list[Any]) -> list[Any]:
    """JSON has no infinity, and an exact point may be past the range of float64."""
    return [_finite_or_text(x) if isinstance(x, list) else x if math.isfinite(x) else repr(x) for x in points]


def float_arrays(problem: Problem, results: Results) -> dict[str, Any]:
    """One correctly rounded array for each quantity, with `points` and the coefficients' indices."""
    import numpy as np

    from exactsig.reference.floats import FLOAT_TYPES

    dtype = problem.dtype or "float64"
    storage = FLOAT_TYPES[dtype].storage

    def floats(values: list[Value]) -> Any:
        return np.array([value.to_float(dtype) for value in values], dtype=storage)

    arrays = {}
    if (points := problem.points) is not None:
        entries = points.entries if points.dtype else points.floats(dtype)
        arrays["points"] = np.array(entries, dtype=FLOAT_TYPES[points.dtype or dtype].storage)
    for name, column in value_columns(problem, results, FLOAT_DIGITS).items():
        batches = rendered(problem, column, FLOAT_DIGITS, floats)
        arrays[name] = np.concatenate([floats([]), *batches]).reshape(column.shape)
        if column.indices is not None:
            fits = max(map(abs, column.indices)) < 2**63
            arrays[f"{name}:indices"] = np.array(column.indices, dtype="int64" if fits else "str")
    return arrays


def encode_npz(problem: Problem, results: Results) -> list[bytes]:
    import numpy as np

    header = _header_text(problem)
    buffer = io.BytesIO()
    np.savez(buffer, **float_arrays(problem, results), **{HEADER: np.array(header)})
    return [buffer.getvalue()]


def _header_text(problem: Problem) -> str:
    note_rounded_points(problem)
    return "{" + ", ".join(header_members(problem)) + "}"


def note_rounded_points(problem: Problem) -> None:
    dtype = problem.dtype or "float64"
    if problem.points is not None and not problem.points.belong_to(dtype):
        problem.notes.append(
            f"the values are those at the exact points, not all of which are {dtype} numbers; "
            f'points = {{list = [...], dtype = "{dtype}"}} rounds the points first'
        )


def encode_csv(problem: Problem, results: Results) -> list[bytes]:
    """One column for each quantity. No cell but the header's holds text from the problem."""
    digits, dtype = FLOAT_DIGITS if problem.dtype else problem.digits, problem.dtype
    parts = [""] if dtype else ["", *(f":{part}" for part in CSV_PARTS[1:])]

    def cells(value: Value) -> str:
        if dtype:
            return repr(float(value.to_float(dtype)))
        members = value.to_json(digits)
        return ",".join([members[part] for part in CSV_PARTS])

    header = _header_text(problem)
    groups = [] if problem.points is None else _point_groups(problem.points)
    for name, column in value_columns(problem, results, digits).items():
        if column.indices is not None:
            groups.append(([f"{name}:indices"], list(map(str, column.indices))))
        batches = rendered(problem, column, digits, lambda values: list(map(cells, values)))
        entries = [cell for batch in batches for cell in batch]
        width = column.shape[1] if len(column.shape) == 2 else 1
        for j in range(width):
            place = f"[{j}]" if len(column.shape) == 2 else ""
            groups.append(([name + part + place for part in parts], entries[j::width]))
    # The bars keep a spreadsheet from reading a piece as a formula, and keep its outer spaces.
    cuts = (header[i : i + _CELL_CHARACTERS] for i in range(0, len(header), _CELL_CHARACTERS))
    groups.append(([HEADER], ['"|' + cut.replace('"', '""') + '|"' for cut in cuts]))
    return list(_csv_lines(groups))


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
