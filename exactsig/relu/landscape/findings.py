"""What was found about one hypothesis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from flint import fmpq

from exactsig.geometry import HalfSpace, affine_formula, coordinates
from exactsig.numbers import Value


class Status(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Finding:
    """A hypothesis that fails has a `witness`, whose entries are values, lists of them, or text."""

    status: Status
    reason: str
    witness: Mapping[str, Any] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        return self.status is Status.HOLDS

    @property
    def fails(self) -> bool:
        return self.status is Status.FAILS

    def __str__(self) -> str:
        witness = "; ".join(f"{name}: {_shown(entry)}" for name, entry in self.witness.items())
        return f"{self.status}: {self.reason}" + (f" ({witness})" if witness else "")


def holds(reason: str) -> Finding:
    return Finding(Status.HOLDS, reason)


def fails(reason: str, **witness: Any) -> Finding:
    return Finding(Status.FAILS, reason, {name: _as_values(entry) for name, entry in witness.items()})


def undecided(reason: str) -> Finding:
    return Finding(Status.UNDECIDED, reason)


def hyperplane(normal: Sequence[Value], level: Value) -> dict[str, Any]:
    """The witness normal . x = level."""
    if all(entry.rational is not None for entry in normal):
        left = str(affine_formula(normal, 0))
    else:
        left = " + ".join(f"{_shown(a)}*{x}" for a, x in zip(normal, coordinates(len(normal)), strict=True))
    return {"hyperplane": f"{left} = {_shown(level)}", "normal": list(normal), "level": level}


def boundary(halfspace: HalfSpace) -> dict[str, Any]:
    lead = next(entry for entry in halfspace.normal if entry)
    return hyperplane([Value(fmpq(a, lead)) for a in halfspace.normal], Value(fmpq(-halfspace.offset, lead)))


def _as_values(entry: Any) -> Any:
    if isinstance(entry, list | tuple):
        return [_as_values(item) for item in entry]
    return Value(entry) if isinstance(entry, fmpq) else entry


def _shown(entry: Any) -> str:
    if isinstance(entry, list):
        return "[" + ", ".join(map(_shown, entry)) + "]"
    return entry.digits(10) if isinstance(entry, Value) and len(str(entry)) > 24 else str(entry)
