"""Results as lines for a person to read."""

from collections.abc import Iterator
from typing import Any

from exactsig.numbers import Value, to_rational
from exactsig.reference.evaluation import finish, in_batches, leaves
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem
from exactsig.reference.tables.entries import json_entry

# A longer exact form is shown only on request.
EXACT_CHARACTERS = 200
POINT_CHARACTERS = 40


def listing(problem: Problem, results: dict[str, Any]) -> list[bytes]:
    """A line `name = digits  (grade)` for each value."""
    digits, exact, dtype = problem.digits, problem.exact, problem.dtype

    def describe(value: Value) -> str:
        entry = json_entry(value, digits, dtype)
        remark = entry["grade"]
        if "exact" in entry and (exact or len(entry["exact"]) <= EXACT_CHARACTERS):
            remark += f": {entry['exact']}"
        elif "exact" not in entry and _significant_digits(entry["decimal"]) < digits:
            is_point = entry["lower"] == entry["upper"]
            remark += "" if is_point else f": between {entry['lower']} and {entry['upper']}"
        if dtype:
            remark += f"; {dtype}: {entry['rounded']}"
        return f"{entry['decimal']}  ({remark})"

    def lines(tree: Any, name: str) -> Iterator[str]:
        if isinstance(tree, Pointwise):
            batches = in_batches(tree, digits, exact, lambda values: list(map(describe, values)))
            texts = (text for batch in batches for text in batch)
            for point, text in zip(_labels(tree.points), texts, strict=True):
                yield f"{name}({point}) = {text}\n"
        elif isinstance(tree, dict | list | tuple):
            for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
                yield from lines(
                    child, f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}".lstrip(".")
                )
        else:
            yield f"{name} = {describe(tree) if isinstance(tree, Value) else tree}\n"

    finish(leaves(results), digits, exact)
    return [line.encode() for line in lines(results, "")]


def _labels(points: Points) -> Iterator[str]:
    for point in points.floats("float64") if points.dtype else points.values():
        yield ", ".join(map(_label, [point] if points.dimension == 1 else point))


def _label(x: Value | float) -> str:
    """A coordinate as a short decimal if it is one, and otherwise in its exact form if that is short."""
    if isinstance(x, float):
        return repr(x)
    rough = x.digits(17)
    if x.rational is not None and len(rough) < 24 and to_rational(rough) == x.rational:
        figures, mark, exponent = rough.partition("e")
        return (figures.rstrip("0").rstrip(".") if "." in figures else figures) + mark + exponent
    return text if len(text := str(x)) <= POINT_CHARACTERS else f"{rough}..."


def _significant_digits(decimal: str) -> int:
    return len(decimal.lower().partition("e")[0].replace(".", "").lstrip("-0"))
