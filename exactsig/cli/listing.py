"""Results as lines for a person to read."""

from collections.abc import Iterator
from typing import Any

from exactsig.numbers import Value
from exactsig.reference.evaluation import finish, in_batches, leaves
from exactsig.reference.problem import Pointwise, Problem
from exactsig.reference.tables.entries import json_entry

# A longer exact form is shown only on request.
EXACT_CHARACTERS = 200


def listing(problem: Problem, results: dict[str, Any]) -> list[bytes]:
    """A line `name = digits  (grade)` for each value."""
    digits, exact, dtype = problem.digits, problem.exact, problem.dtype

    def describe(value: Value) -> str:
        entry = json_entry(value, digits, dtype)
        remark = entry["grade"]
        if "exact" in entry and (exact or len(entry["exact"]) <= EXACT_CHARACTERS):
            remark += f": {entry['exact']}"
        elif "exact" not in entry and _significant_digits(entry["decimal"]) < digits:
            remark += f": between {entry['lower']} and {entry['upper']}"
        if dtype:
            remark += f"; {dtype}: {entry['rounded']}"
        return f"{entry['decimal']}  ({remark})"

    def lines(tree: Any, name: str) -> Iterator[str]:
        if isinstance(tree, Pointwise):
            batches = in_batches(tree, digits, exact, lambda values: list(map(describe, values)))
            texts = (text for batch in batches for text in batch)
            for point, text in zip(tree.points.floats("float64"), texts, strict=True):
                yield f"{name}({str(point).strip('[]')}) = {text}\n"
        elif isinstance(tree, dict | list | tuple):
            for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
                yield from lines(
                    child, f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}".lstrip(".")
                )
        else:
            yield f"{name} = {describe(tree) if isinstance(tree, Value) else tree}\n"

    finish(leaves(results), digits, exact)
    return [line.encode() for line in lines(results, "")]


def _significant_digits(decimal: str) -> int:
    return len(decimal.lower().partition("e")[0].replace(".", "").lstrip("-0"))
