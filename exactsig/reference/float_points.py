"""Points that belong to a backend's float type, so that both sides evaluate at the same input."""

from typing import Any

import numpy as np

from exactsig.errors import InputError
from exactsig.numbers import Value
from exactsig.reference.floats import FLOAT_TYPES, Floats
from exactsig.reference.spacing import Ruler, evenly_spaced

NEIGHBOURS = 2
MAX_LANDMARKS = 500


def float_points(
    axes: list[tuple[Value, Value, int]],
    listed: list[Any],
    landmarks: list[Any] | None,
    dimension: int,
    dtype: str,
) -> Floats:
    """The grid, then the listed points, then the hard points around any landmarks."""
    parts = [_rounded(listed, dimension, dtype)]
    if axes:
        grid = np.meshgrid(*(_line(*axis, dtype) for axis in axes), indexing="ij")
        parts.insert(0, np.stack(grid, axis=-1).reshape(-1, dimension))
    if not all(np.isfinite(part).all() for part in parts):
        raise InputError(f"a point is past the range of {dtype}")
    if landmarks is not None:
        parts.append(_hard(landmarks, dimension, dtype))
    points: Floats = np.concatenate(parts) + 0.0  # Adding zero turns -0.0 into 0.0.
    return points[:, 0] if dimension == 1 else points


def _rounded(points: list[Any], dimension: int, dtype: str) -> Floats:
    coordinates = points if dimension == 1 else [x for point in points for x in point]
    return np.array([x.to_float(dtype) for x in coordinates], dtype=float).reshape(-1, dimension)


def _line(first: Value, last: Value, count: int, dtype: str) -> Floats:
    exact = evenly_spaced(first, last, count)
    if not isinstance(exact, Ruler) or not np.isfinite(_rounded([exact[0], exact[-1]], 1, dtype)).all():
        return _rounded(list(exact), 1, dtype)[:, 0]
    # NumPy divides with one correct rounding if the integers are floats.
    if max(abs(exact.base) + abs(exact.rise) * count, exact.denominator) < 2**53:
        nearest = (exact.base + exact.rise * np.arange(count, dtype=float)) / exact.denominator
    else:
        nearest = np.array(exact.doubles())
    line = FLOAT_TYPES[dtype].round(nearest)
    for i in np.flatnonzero(FLOAT_TYPES[dtype].is_tie(nearest)).tolist():
        line[i] = exact[i].to_float(dtype)
    return line


def _hard(landmarks: list[Any], dimension: int, dtype: str) -> Floats:
    """Each landmark with its neighbouring floats, and points that close in on it, along every axis."""
    kind = FLOAT_TYPES[dtype]
    if len(landmarks) > MAX_LANDMARKS:
        landmarks = [landmarks[i * (len(landmarks) - 1) // (MAX_LANDMARKS - 1)] for i in range(MAX_LANDMARKS)]
    centres = _rounded(landmarks, dimension, dtype)
    centres = centres[np.isfinite(centres).all(axis=1)]
    found = [centres]
    for axis in range(dimension):
        for direction in (-1, 1):
            x = centres[:, axis]
            # Cancellation is often at its worst a fraction of the significand away.
            offsets = [direction * 2.0 ** -(kind.bits * quarter // 4) for quarter in (1, 2, 3)]
            moved = [kind.round(x + offset) for offset in offsets]
            for _ in range(NEIGHBOURS):
                x = kind.next_after(x, direction)
                moved.append(x)
            for coordinate in moved:
                found.append(centres.copy())
                found[-1][:, axis] = coordinate
    points = np.concatenate(found)
    return np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
