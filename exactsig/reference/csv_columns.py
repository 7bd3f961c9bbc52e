"""Columns of a CSV file, as programs and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from typing import Any

from exactsig.errors import InputError

UNNAMED = ""
MAX_TITLE_LINES = 100

_HEADER_CHARACTERS = 2**17
_DELIMITERS = ";\t, "
_HEADING = re.compile(r"(?P<name>[^\[\]]*)(\[(?P<column>\d{1,9})\])?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_BRACKETED = re.compile(r"\([\d.,]+\)")
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)

Row = tuple[int, list[str]]


def parse_csv(text: str, names: Collection[str]) -> dict[str, Any]:
    """The cells under each heading. Columns `name[0]`, `name[1]`, ... form the rows of a matrix `name`.

    The header is the first row with one of `names`. A file of bare numbers gives one array, `UNNAMED`.
    """
    # The module's limit on a cell is global, and below the number of digits that a table may hold.
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        return _parsed(text, names)
    finally:
        csv.field_size_limit(limit)


def _parsed(text: str, names: Collection[str]) -> dict[str, Any]:
    wanted = {_normalised(name): name for name in names}
    lines = io.StringIO(text).readlines()
    for start, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = next(_rows([line.lstrip("# ")[:_HEADER_CHARACTERS]], delimiter, start), (0, []))[1]
            header = list(map(_heading, cells))
            found = [name in wanted for name, _ in header]
            # Spaces separate the words of a title too.
            if any(found) and (delimiter != " " or all(found)):
                rows = list(_rows(lines[start + 1 :], delimiter, start + 1))
                return _named_columns([(wanted.get(name, name), j) for name, j in header], rows)
    return _bare_columns(lines)


def _normalised(name: str) -> str:
    return "_".join(name.lower().split())


def _heading(cell: str) -> tuple[str, int | None]:
    match = _HEADING.fullmatch(_normalised(cell))
    if match is None:
        return cell, None
    return match["name"].rstrip("_"), None if match["column"] is None else int(match["column"])


def _rows(lines: list[str], delimiter: str, lines_before: int) -> Iterator[Row]:
    """The rows that aren't blank, with their line numbers, and without their trailing empty cells."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in row]
            if "(" in "".join(cells) and (cell := next(filter(_BRACKETED.fullmatch, cells), None)):
                line = lines_before + reader.line_num
                raise InputError(
                    f"line {line}: {cell[:40]} is ambiguous; write a negative number with a minus"
                )
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield lines_before + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {lines_before + reader.line_num}: {error}") from None


def _named_columns(header: list[tuple[str, int | None]], rows: list[Row]) -> dict[str, Any]:
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} cells, but the header has {len(header)}")
    _read_decimal_commas(rows)
    groups: dict[str, dict[int | None, list[str]]] = {}
    for position, (name, j) in enumerate(header):
        if not name:
            continue
        group = groups.setdefault(name, {})
        if j in group or (group and (j is None or None in group)):
            raise InputError(f"the heading {name[:40]!r} appears twice")
        group[j] = [cells[position] if position < len(cells) else "" for _, cells in rows]
        while group[j] and not group[j][-1]:
            group[j].pop()
    return {name: _joined(name, group) for name, group in groups.items()}


def _joined(name: str, group: dict[int | None, list[str]]) -> list[Any]:
    if None in group:
        return group[None]
    if set(group) != set(range(len(group))) or len(set(map(len, group.values()))) > 1:
        raise InputError(f"the columns {name}[0], {name}[1], ... must all be there, and be equally long")
    return [list(row) for row in zip(*(group[j] for j in range(len(group))), strict=True)]


def _bare_columns(lines: list[str]) -> dict[str, Any]:
    first = next((line for line in lines if line.strip()), "")
    delimiter = next((mark for mark in _DELIMITERS if mark in first), " ")
    rows = list(_rows(lines, delimiter, 0))
    if not rows or not all(_NUMBER.fullmatch(cell) for cell in rows[0][1]):
        # The caller reports which arrays are missing.
        return {}
    for line, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise InputError(f"line {line} differs in length from the first; add a header row")
    _read_decimal_commas(rows)
    return {UNNAMED: [cells if len(cells) > 1 else cells[0] for _, cells in rows]}


def _read_decimal_commas(rows: list[Row]) -> None:
    """Turn 0,5 into 0.5, unless every such cell could as well hold a thousands separator."""
    found = [
        (line, cells, j)
        for line, cells in rows
        for j, cell in enumerate(cells)
        if "," in cell and _DECIMAL_COMMA.fullmatch(cell)
    ]
    if found and all(_GROUPED.fullmatch(cells[j]) for _, cells, j in found):
        line, cells, j = found[0]
        raise InputError(f"line {line}: {cells[j]} is ambiguous; write a decimal point, and no separators")
    for _, cells, j in found:
        cells[j] = cells[j].replace(",", ".")
