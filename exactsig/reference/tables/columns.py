"""Nested results as named arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from exactsig.numbers import Value
from exactsig.reference.problem import Pointwise


@dataclass(frozen=True)
class Column:
    """One quantity. `entries` are in row-major order; `indices` are the keys k of coefficients."""

    shape: tuple[int, ...]
    entries: Any
    indices: list[int] | None = None


def columns(results: dict[str, Any], is_entry: Callable[[Any], bool]) -> dict[str, Column]:
    """Each rectangular block of entries under its dotted name, such as `gradient.weights`."""
    return dict(_columns(results, "", is_entry))


def value_columns(results: dict[str, Any]) -> dict[str, Column]:
    return columns(results, lambda entry: isinstance(entry, Value))


def formula_columns(results: dict[str, Any]) -> dict[str, Column]:
    """The results that are formulas in a symbol, each with its range."""
    found = columns(results, lambda entry: isinstance(entry, dict) and "formula" in entry)
    return {name: column for name, column in found.items() if not isinstance(column.entries, Pointwise)}


def _columns(tree: Any, name: str, is_entry: Callable[[Any], bool]) -> Iterator[tuple[str, Column]]:
    if isinstance(tree, Pointwise):
        yield name, Column((len(tree.points),), tree)
    elif block := _block(tree, is_entry):
        yield name, block
    elif isinstance(tree, dict) and tree and all(map(_is_index, tree)) and all(map(is_entry, tree.values())):
        indices = sorted(tree, key=int)
        yield name, Column((len(tree),), [tree[k] for k in indices], list(map(int, indices)))
    elif isinstance(tree, dict | list | tuple):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _columns(child, f"{name}.{key}" if name else str(key), is_entry)


def _is_index(key: Any) -> bool:
    return isinstance(key, int) or (key.removeprefix("-").isdecimal() and len(key) < 600)


def _block(tree: Any, is_entry: Callable[[Any], bool]) -> Column | None:
    if is_entry(tree):
        return Column((), [tree])
    if not isinstance(tree, list | tuple) or not tree:
        return None
    if all(map(is_entry, tree)):
        return Column((len(tree),), list(tree))
    if all(isinstance(row, list | tuple) and len(row) == len(tree[0]) > 0 for row in tree):
        entries = [entry for row in tree for entry in row]
        if all(map(is_entry, entries)):
            return Column((len(tree), len(tree[0])), entries)
    return None
