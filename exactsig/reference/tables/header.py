"""What a table says about itself, in every format."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

from flint import fmpq

from exactsig.errors import InputError, Unsupported
from exactsig.formulas import Formula
from exactsig.numbers import Value
from exactsig.reference.fields import MAX_INTEGER, Fields, as_number, is_list, shown
from exactsig.reference.problem import Problem

FORMAT = "exactsig-reference"
# Raise this with any change that an older reader would misread, and keep reading the older versions.
VERSION = 1
# The name of the NPZ array and of the CSV column that hold the header.
HEADER = "exactsig"


def header_of(problem: Problem) -> dict[str, Any]:
    """The header of a solved problem's table. None stands for a key that is left out."""
    points = problem.points
    return {
        "format": FORMAT,
        "version": VERSION,
        "problem": problem.data,
        "digits": problem.digits,
        "require_exact": problem.exact or None,
        "dtype": problem.dtype,
        "points_dtype": None if points is None else points.dtype,
        "points_inexact": None if points is None or points.belong_to(problem.dtype or "float64") else True,
        "notes": problem.notes or None,
        "unfinished": problem.unfinished,
    }


def header_members(problem: Problem) -> list[str]:
    """The members `"key": value` of the header's JSON object."""
    return [f'"{key}": {_json(entry)}' for key, entry in header_of(problem).items() if entry is not None]


def check_header(header: Any) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError("not a reference table; write one with 'exactsig eval PROBLEM -o FILE'")
    version = Fields(header, header).integer("version", minimum=1)
    if version > VERSION:
        raise Unsupported(f"the table has format version {version}; upgrade exactsig to read it")
    if not isinstance(header.get("problem"), dict):
        raise InputError("the table holds no problem")
    return header


def _json(entry: Any) -> str:
    """JSON that reads back as the same problem: every number keeps its exact value."""
    if entry is None or isinstance(entry, str | bool):
        return json.dumps(entry)
    if isinstance(entry, Mapping):
        return "{" + ", ".join(f"{json.dumps(str(key))}: {_json(e)}" for key, e in entry.items()) + "}"
    if hasattr(entry, "tolist"):
        return _json(entry.tolist())
    if is_list(entry):
        return "[" + ", ".join(map(_json, entry)) + "]"
    if isinstance(entry, Integral) and abs(int(entry)) <= MAX_INTEGER:
        return str(entry)
    if isinstance(entry, Decimal):
        return str(entry) if entry.is_finite() else f'"{entry}"'
    if isinstance(entry, float):
        is_short = math.isfinite(entry) and Decimal(repr(entry)) == Decimal(entry)
        return repr(entry) if is_short else f'"{entry.hex()}"'
    if isinstance(entry, int | Fraction | fmpq | Value):
        exact = as_number(entry).to_json(1).get("exact")
        if exact is not None:
            return json.dumps(exact)
    elif isinstance(entry, Formula) or type(entry).__module__.partition(".")[0] in ("sympy", "pathlib"):
        return json.dumps(str(entry))
    elif hasattr(entry, "parameters"):
        return _json(entry.parameters())
    raise InputError(f"a table holds its problem as text, and {shown(entry)} has no exact text")
