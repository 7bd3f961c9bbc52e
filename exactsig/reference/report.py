"""The outcome of grading a backend, as text and as JSON."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactsig.reference.floats import FLOAT_TYPES, Floats

WORST_LISTED = 5
# Each bin's label and its largest error.
_BINS = {
    "0": 0,
    "1": 1,
    "2": 2,
    "3-4": 4,
    "5-16": 16,
    "17-256": 256,
    "257-65536": 65536,
    "more": math.inf,
}
# A value this much smaller than its array's largest counts as near a zero.
_SMALL = 2.0**-6


@dataclass(frozen=True)
class Errors:
    """One quantity's outputs beside the correctly rounded values, both flat."""

    dtype: str
    shape: tuple[int, ...]
    outputs: Floats
    expected: Floats
    points: Floats | None
    indices: list[int] | None

    @cached_property
    def ulps(self) -> Floats:
        return FLOAT_TYPES[self.dtype].steps(self.outputs, self.expected)

    @cached_property
    def absolute(self) -> Floats:
        with np.errstate(all="ignore"):
            distance = np.abs(self.outputs - self.expected)
        return np.where(np.isfinite(self.ulps), np.where(self.ulps == 0, 0.0, distance), np.inf)

    def failing(self, ulps: float, atol: float) -> NDArray[np.bool_]:
        return (self.ulps > ulps) & (self.absolute > atol)

    def near_zero(self, ulps: float) -> NDArray[np.bool_]:
        """Where the error is large in ULPs only because the value is small beside the others."""
        size = np.abs(self.expected)
        scale = size[np.isfinite(size)].max(initial=0.0)
        small = (size <= _SMALL * scale) & (self.absolute <= _SMALL * scale)
        return np.asarray((self.ulps > ulps) & np.isfinite(self.ulps) & (small | (size == 0)))

    def place(self, position: int) -> dict[str, Any]:
        place: dict[str, Any] = {"position": [int(i) for i in np.unravel_index(position, self.shape)]}
        if self.points is not None:
            place["point"] = _plain(self.points[position].tolist())
        if self.indices is not None:
            place["index"] = self.indices[position]
        return place


@dataclass
class Report:
    """`errors` of the quantities that could be compared, and `faults` of those that could not."""

    ulps: float
    atol: float
    errors: dict[str, Errors] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.faults and not any(
            e.failing(self.ulps, self.atol).any() for e in self.errors.values()
        )

    def __bool__(self) -> bool:
        return self.passed

    def add_note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def to_json(self) -> dict[str, Any]:
        """Numbers that JSON lacks are the strings "inf", "-inf" and "nan"."""
        quantities = {name: self._summary(errors) for name, errors in self.errors.items()}
        quantities |= {name: {"passed": False, "fault": fault} for name, fault in self.faults.items()}
        return {
            "passed": self.passed,
            "ulps": self.ulps,
            "atol": self.atol,
            "quantities": quantities,
            "notes": self.notes,
        }

    def _summary(self, errors: Errors) -> dict[str, Any]:
        failing, near_zero = errors.failing(self.ulps, self.atol), errors.near_zero(self.ulps)
        counts = np.bincount(np.searchsorted(list(_BINS.values()), errors.ulps), minlength=len(_BINS))
        order = np.lexsort((-errors.ulps, ~failing))[:WORST_LISTED].tolist()
        worst = [
            errors.place(i)
            | {
                "output": _plain(errors.outputs[i].item()),
                "expected": _plain(errors.expected[i].item()),
                "ulps": _plain(errors.ulps[i].item()),
                "absolute_error": _plain(errors.absolute[i].item()),
                "near_zero": bool(near_zero[i]),
            }
            for i in order
            if errors.ulps[i] > 0
        ]
        return {
            "passed": not failing.any(),
            "dtype": errors.dtype,
            "count": errors.outputs.size,
            "failed": int(failing.sum()),
            "nans": int(np.isnan(errors.outputs).sum()),
            "max_ulps": _plain(errors.ulps.max(initial=0.0).item()),
            "max_absolute_error": _plain(errors.absolute.max(initial=0.0).item()),
            "histogram": dict(zip(_BINS, counts.tolist(), strict=True)),
            "near_zero": int(near_zero.sum()),
            "near_zero_absolute_error": _plain(errors.absolute[near_zero].max(initial=0.0).item()),
            "worst": worst,
        }

    def __str__(self) -> str:
        lines = [line for name, errors in self.errors.items() for line in _lines(name, self._summary(errors))]
        lines += [f"{name}: FAIL, {fault}" for name, fault in self.faults.items()]
        lines += [f"note: {note}" for note in self.notes]
        allowed = f"{self.ulps:g} ULPs" + (f" or {self.atol:g}" if self.atol else "")
        return "\n".join([*lines, f"{'passed' if self.passed else 'FAILED'}, allowing {allowed}"])


def _plain(x: Any) -> Any:
    if isinstance(x, list):
        return list(map(_plain, x))
    return x if math.isfinite(x) else repr(x)


def _lines(name: str, summary: dict[str, Any]) -> list[str]:
    verdict = "ok, all" if summary["passed"] else f"FAIL, {summary['failed']} of"
    nans = f", {summary['nans']} NaN" if summary["nans"] else ""
    lines = [
        f"{name}: {verdict} {summary['count']} entries{nans}; "
        f"largest error {float(summary['max_ulps']):.6g} ULPs of {summary['dtype']}",
        "  entries by ULPs: "
        + ", ".join(f"{n} at {label}" for label, n in summary["histogram"].items() if n),
    ]
    if summary["near_zero"]:
        lines.append(
            f"  {summary['near_zero']} are near a zero or in a tail, where ULPs can mislead; "
            f"their absolute error is at most {float(summary['near_zero_absolute_error']):.3g} (see --atol)"
        )
    for entry in summary["worst"]:
        where = (
            f" x = {entry['point']}"
            if "point" in entry
            else f" k = {entry['index']}"
            if "index" in entry
            else ""
        )
        lines.append(
            f"  {entry['position'] or name}{where}: got {entry['output']}, expected {entry['expected']}, "
            f"{float(entry['ulps']):.6g} ULPs, absolute error {float(entry['absolute_error']):.3g}"
        )
    return lines
