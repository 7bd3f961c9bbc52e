"""SymPy spellings that the claims about [DJK] share."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy


def relu(argument: Any) -> Any:
    return sympy.Max(argument, 0, evaluate=False)


def where_positive(side: Any, piece: Any) -> Any:
    """A term of (21)."""
    return sympy.Piecewise((piece, side > 0), (0, True))


def dot(first: Iterable[Any], second: Iterable[Any]) -> Any:
    return sum(a * b for a, b in zip(first, second, strict=True))


def equal(left: Any, right: Any) -> Any:
    """An equation that SymPy leaves to the checker."""
    return sympy.Eq(left, right, evaluate=False)


def neuron_sum(neurons: Iterable[tuple[Sequence[Any], Any]]) -> Any:
    """Of pairs (activation, gain), where the entries of an activation add up to its value."""
    return sum(gain * relu(sum(activation)) for activation, gain in neurons)
