"""The best line on an interval, from six moments.

The formulas use only field operations, so the entries may be balls, rationals or NumPy arrays of balls.
"""

from __future__ import annotations

from typing import Any, NamedTuple


class Moments(NamedTuple):
    """Integrals against the density h, for the target f."""

    one: Any
    x: Any
    xx: Any
    f: Any
    fx: Any
    ff: Any


class Fit(NamedTuple):
    """The line `height + slope * (x - anchor)` nearest to the target, and its squared `error`.

    `variance` is the integral of (x - centroid)^2 h. An interval without mass gives non-finite balls.
    """

    mass: Any
    centroid: Any
    variance: Any
    anchor: Any
    height: Any
    slope: Any
    error: Any

    def at(self, x: Any) -> Any:
        return self.height + self.slope * (x - self.anchor)

    def kernel(self, x: Any, y: Any) -> Any:
        """The reproducing kernel of the lines: what a unit of residual at y adds to the fit at x."""
        return 1 / self.mass + (x - self.centroid) * (y - self.centroid) / self.variance


def between(lower: Moments, upper: Moments) -> Moments:
    """The moments of an interval, from their primitives at its ends."""
    return Moments(*[high - low for low, high in zip(lower, upper, strict=True)])


def best_line(moments: Moments) -> Fit:
    mass, x, xx, f, fx, ff = moments
    centroid = x / mass
    variance = xx - centroid * x
    covariance = fx - centroid * f
    mean = f / mass
    slope = covariance / variance
    return Fit(mass, centroid, variance, centroid, mean, slope, ff - mean * f - slope * covariance)


def line_error(moments: Moments, intercept: Any, slope: Any) -> Any:
    """The integral of (f - intercept - slope x)^2 h."""
    mass, x, xx, f, fx, ff = moments
    square = intercept * (intercept * mass + 2 * slope * x) + slope * slope * xx
    return ff - 2 * (intercept * f + slope * fx) + square
