"""The algebra of affine maps, written (slopes..., constant).

Entries need only `+ - * /`, so the same code runs on numbers, on formulas and on SymPy's symbols.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

Map: TypeAlias = tuple[Any, ...]
Neuron: TypeAlias = tuple[Map, Any]
"""(activation, gain), for gain * relu(activation)."""


def scaled(factor: Any, affine: Map) -> Map:
    return tuple(factor * entry for entry in affine)


def added(first: Map, second: Map, factor: Any = 1) -> Map:
    """first + factor * second."""
    return tuple(a + factor * b for a, b in zip(first, second, strict=True))


def composed(affine: Map, rows: Sequence[Map]) -> Map:
    """The map after the one whose coordinates are `rows`: [DJK] (59) and (60)."""
    *slopes, constant = (
        sum(a * b for a, b in zip(affine, column, strict=False)) for column in zip(*rows, strict=True)
    )
    return (*slopes, constant + affine[-1])


def wedge(boundary: Map, piece: Map, kappa: Any) -> list[Neuron]:
    """[DJK] (50) and (74): equal to the term wherever kappa |boundary| >= |piece|."""
    half, steep = (kappa * 0 + 1) / 2, scaled(kappa, boundary)
    return [(added(steep, piece), half), (added(steep, piece, -1), -half)]


def ramp(boundary: Map, slope: Any, jump: Any, kappa: Any) -> list[Neuron]:
    """[DJK] (92), for the piece slope * boundary + jump: equal to the term wherever kappa |boundary| >= 1."""
    *normal, offset = boundary
    return [((*normal, offset + side / kappa), (slope + side * jump * kappa) / 2) for side in (1, -1)]
