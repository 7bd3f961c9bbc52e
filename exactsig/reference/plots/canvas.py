"""Axes, and values as the floats that are drawn on them."""

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, evaluate
from exactsig.numbers import Value, enclose_all, precision
from exactsig.reference.extras import require
from exactsig.reference.points import read_points
from exactsig.reference.problem import Problem

SAMPLES = 800
_SIZE = (7.5, 5.5)
_BITS = 96


def offscreen_axis() -> Any:
    """An axis that needs no display, and that pyplot doesn't know of."""
    return require("matplotlib.figure", "plot").Figure(_SIZE, layout="constrained").add_subplot()


def axis_or_new(axis: Any) -> Any:
    return axis or require("matplotlib.pyplot", "plot").subplots(figsize=_SIZE, layout="constrained")[1]


def encode_picture(axis: Any, suffix: str) -> bytes:
    buffer = io.BytesIO()
    axis.figure.savefig(buffer, format=suffix.removeprefix("."), dpi=130)
    return buffer.getvalue()


def short(thing: object) -> str:
    return textwrap.shorten(str(thing), 48, placeholder=" ...").replace("$", "")


def samples(low: float, high: float, count: int = SAMPLES) -> list[float]:
    if not math.isfinite(high - low):
        raise InputError("the range is too wide to draw")
    return [low + (high - low) * i / count for i in range(count)] + [high]


def span_of_points(problem: Problem, absent: str, dimension: int = 1) -> list[tuple[Value, Value]]:
    """The box around a problem's points, which stands in for the field `absent`."""
    if "points" in problem:
        points = read_points(problem, dimension, None, "float64").floats("float64")
        sides = [
            (min(xs), max(xs)) for xs in ([points] if dimension == 1 else zip(*points, strict=True)) if xs
        ]
        if sides and all(low < high for low, high in sides):
            return [(Value(low), Value(high)) for low, high in sides]
    raise InputError(f"{absent}: a picture needs one, or points that span one")


def floats(values: Sequence[Value]) -> list[float]:
    """One evaluation is enough for a pixel, and a value near zero costs no more than another."""
    with precision(_BITS):
        enclose_all(values)
        return [float(value.ball()) for value in values]


def formula_at(f: Formula, names: Sequence[str], points: Iterable[Sequence[float]]) -> list[float]:
    """NaN, which leaves a gap in a curve, wherever f is undefined."""

    def at(point: Sequence[float]) -> float:
        try:
            return floats([evaluate(f, dict(zip(names, map(Value, point), strict=True)))])[0]
        except (InputError, Undecided):
            return math.nan

    return list(map(at, points))
