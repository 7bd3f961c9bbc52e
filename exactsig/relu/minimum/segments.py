"""Bounds on the best line between two knots, each known only to lie in a cell.

Write L for the best line between the true knots, L0 for that between the middles of their cells, and K for
the kernel of the core, the part between the cells. Then L - L0 is the integral of k(x, y) (f - L0)(y) h(y)
over one side of each cell, where k is the kernel between the true knots. As those enclose the core,
|k(x, y)|^2 <= K(x, x) K(y, y). So only integrals enter, and f and h may jump, vanish or be unbounded.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from flint import arb

from exactsig.relu.minimum.budget import check_time
from exactsig.relu.minimum.fits import Fit, Moments, best_line, between, line_error
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.rounding import (
    TINY,
    Floats,
    Indices,
    approximate,
    at_least,
    magnitude,
    product_up,
    root_up,
    sum_up,
    up,
)

BATCH = 4096


class Ends(NamedTuple):
    """What is known of each segment's line at one of its ends. Heights and slopes are relative to the cell's."""

    height: Floats
    """Of L0, at the middle of the cell."""
    slope: Floats
    height_play: Floats
    """Bounds how far L is, on the cell, from the line with that height and slope."""
    slope_play: Floats
    radius: Floats
    leverage: Floats
    """Bounds the integral of |x - knot| |f - L| h from the knot to the middle; infinite to forgo its use."""
    shortfall: Floats
    """Bounds how far the segment's cost falls if it stops short of this end's cell."""
    compliance: Floats
    """Roughly k(knot, knot). It guides the search and bounds nothing."""


class Segments(NamedTuple):
    """Pairs of cells, one a column."""

    cost: Floats
    """At most the error of L0, or of the core where the leverage is infinite."""
    estimate: Floats
    """Roughly the error of L0, infinite if there is no such line."""
    left: Floats
    """The rows of `Ends`."""
    right: Floats


class Cells:
    """Intervals of the domain, given as fractions of it, each with a line near the target."""

    def __init__(self, problem: Regression, lower: Floats, upper: Floats) -> None:
        places = (lower, problem.middles(lower, upper), upper)
        self.left, self.middle, self.right = (_objects(map(arb, us.tolist())) for us in places)
        self.to_left, self.to_middle, self.to_right = (
            Moments(*map(_objects, zip(*[problem.moments_to(u) for u in us], strict=True))) for us in places
        )
        whole = best_line(between(self.to_left, self.to_right))
        self.height, self.slope = _sure_midpoints(whole.at(self.middle)), _sure_midpoints(whole.slope)
        self.radius = np.maximum(magnitude(self.middle - self.left), magnitude(self.right - self.middle))

        intercept = self.height - self.slope * self.middle
        halves = between(self.to_left, self.to_middle), between(self.to_middle, self.to_right)
        self.root_mass = _larger_root(*[half.one for half in halves])
        self.roughness = _larger_root(*[line_error(half, intercept, self.slope) for half in halves])
        # Between a knot and the middle, the knot is nearer than the edge of the cell beyond it.
        self.lever = _larger_root(*map(_spread_about, halves, (self.left, self.right)))


def bound_segments(cells: Cells, left: Indices, right: Indices) -> Segments:
    batches = [_bound(cells, left[i : i + BATCH], right[i : i + BATCH]) for i in range(0, len(left), BATCH)]
    return Segments(*(np.concatenate(column, axis=-1) for column in zip(*batches, strict=True)))


class _End:
    """One end of each segment, on the way to `Ends`."""

    def __init__(self, cells: Cells, cell: Indices, edge: Any, middle: Fit, core: Fit, width: _Width) -> None:
        self.radius, self.lever, self.root_mass = cells.radius[cell], cells.lever[cell], cells.root_mass[cell]
        self.height, self.height_error = approximate(middle.at(cells.middle[cell]) - cells.height[cell])
        self.slope, self.slope_error = approximate(middle.slope - cells.slope[cell])
        self.rounding = sum_up(self.height_error, product_up(self.slope_error, self.radius))
        tilt = product_up(up(np.abs(self.slope)), self.radius)
        distance = sum_up(np.abs(self.height), tilt, self.rounding)
        # The norm of f - L0 on either half of the cell.
        self.residual = sum_up(cells.roughness[cell], product_up(distance, self.root_mass))
        arm = magnitude(edge[cell] - core.centroid)
        self.root_kernel = root_up(sum_up(width.per_mass, product_up(arm, arm, width.per_variance)))
        self.pull = product_up(self.root_kernel, self.root_mass, self.residual)


class _Width(NamedTuple):
    per_mass: Floats
    per_variance: Floats


def _bound(cells: Cells, left: Indices, right: Indices) -> Segments:
    check_time()
    middle = best_line(between(_take(cells.to_middle, left), _take(cells.to_middle, right)))
    core = best_line(between(_take(cells.to_right, left), _take(cells.to_left, right)))
    apart = left < right
    width = _Width(*(np.where(apart, magnitude(1 / size), np.inf) for size in (core.mass, core.variance)))
    ends = (
        _End(cells, left, cells.left, middle, core, width),
        _End(cells, right, cells.right, middle, core, width),
    )
    pull = sum_up(ends[0].pull, ends[1].pull)
    turn = product_up(pull, root_up(width.per_variance))
    plays = [product_up(pull, end.root_kernel) for end in ends]
    # The norm of f - L on either side of the cell.
    misfits = [
        sum_up(end.residual, product_up(play, end.root_mass)) for end, play in zip(ends, plays, strict=True)
    ]
    leverages = [product_up(end.lever, misfit) for end, misfit in zip(ends, misfits, strict=True)]

    middle_error, core_error = at_least(middle.error), np.where(apart, at_least(core.error), 0.0)
    shortfall = np.maximum(up(middle_error - core_error), 0.0)
    # The best line that stops short of a cell is one of the L, so going on with it adds at most misfit^2.
    shortfalls = [np.minimum(shortfall, product_up(misfit, misfit)) for misfit in misfits]
    # Either cost is sound. The one at the middles pays off once its second-order slack is the smaller loss.
    slack = sum(
        np.minimum(2 * (np.abs(end.slope) + turn) * leverage, loss)
        for end, leverage, loss in zip(ends, leverages, shortfalls, strict=True)
    )
    centred = slack < shortfall
    mass = at_least(middle.mass)
    rows = [
        np.array(
            Ends(
                end.height,
                end.slope,
                sum_up(play, end.rounding),
                sum_up(turn, end.slope_error),
                end.radius,
                np.where(centred, leverage, np.inf),
                np.where(centred, loss, 0.0),
                4 / (mass + TINY),
            )
        )
        for end, play, leverage, loss in zip(ends, plays, leverages, shortfalls, strict=True)
    ]
    estimate = np.where(np.isfinite(ends[0].height_error) & apart, middle_error, np.inf)
    return Segments(np.where(centred, middle_error, core_error), estimate, *rows)


def _objects(balls: Any) -> Any:
    return np.fromiter(balls, dtype=object)


def _take(moments: Moments, cell: Indices) -> Moments:
    return Moments(*[column[cell] for column in moments])


def _sure_midpoints(balls: Any) -> Any:
    """Any line will do for a cell, so 0 stands in where it has too little mass to fit one."""
    return _objects(ball.mid() if ball.is_finite() else arb(0) for ball in balls)


def _spread_about(moments: Moments, point: Any) -> Any:
    return moments.xx - point * (2 * moments.x - point * moments.one)


def _larger_root(first: Any, second: Any) -> Floats:
    return root_up(np.maximum(magnitude(first), magnitude(second)))
