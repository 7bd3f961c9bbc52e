"""Continuous piecewise-linear fits between two fixed ends, and the equations that their best knots solve.

The risk is stationary in a knot with a kink exactly when the best lines on its two sides meet there. So
the critical points are the zeros of the `mismatch`, whose Jacobian is tridiagonal.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from flint import arb, arb_mat

from exactsig.numbers import Value
from exactsig.relu.minimum.fits import Fit, Moments, best_line, between
from exactsig.relu.minimum.regression import Regression


@dataclass(frozen=True)
class Chain:
    """Knots between two ends. Whatever is computed holds for all knots in the balls, at the current precision."""

    problem: Regression
    start: Value
    knots: Sequence[arb]
    end: Value

    def at(self, knots: Sequence[arb]) -> Chain:
        return Chain(self.problem, self.start, knots, self.end)

    def centre(self) -> Chain:
        return self.at([knot.mid() for knot in self.knots])

    @cached_property
    def points(self) -> list[arb]:
        return [self.start.ball(), *self.knots, self.end.ball()]

    def is_ordered(self) -> bool:
        return all(left < right for left, right in pairwise(self.points))

    @cached_property
    def fits(self) -> list[Fit]:
        """The best line on each piece, by itself."""
        ends = [Knot(self.problem, self.start), Knot(self.problem, self.end)]
        return [enclose_fit(left, right) for left, right in pairwise([ends[0], *self._knots, ends[1]])]

    @cached_property
    def _knots(self) -> list[Knot]:
        return [Knot(self.problem, knot) for knot in self.knots]

    @cached_property
    def mismatch(self) -> arb_mat:
        return _column([left.at(t) - right.at(t) for t, left, right in self._junctions()])

    def _junctions(self) -> list[tuple[arb, Fit, Fit]]:
        return list(zip(self.knots, self.fits, self.fits[1:], strict=False))

    @cached_property
    def compliance(self) -> arb_mat:
        """S, such that closing the mismatches J adds J S^-1 J to the error."""
        matrix = arb_mat(len(self.knots), len(self.knots))
        for j, (t, left, right) in enumerate(self._junctions()):
            matrix[j, j] = left.kernel(t, t) + right.kernel(t, t)
            if j:
                matrix[j, j - 1] = matrix[j - 1, j] = -left.kernel(self.knots[j - 1], t)
        return matrix

    @cached_property
    def _forces(self) -> list[arb]:
        return _solve(self.compliance, self.mismatch)

    def free_error(self) -> arb:
        """The risk if the pieces need not meet, which is the risk itself at a zero of the mismatch."""
        return sum((fit.error for fit in self.fits), arb(0))

    def risk(self) -> arb:
        """The least risk of a continuous function with these knots."""
        return sum((force * self.mismatch[j, 0] for j, force in enumerate(self._forces)), self.free_error())

    def heights(self) -> list[arb]:
        """The values of that function at `points`."""
        forces = [arb(0), *self._forces, arb(0)]

        def height(i: int, x: arb) -> arb:
            fit, left, right = self.fits[i], self.points[i], self.points[i + 1]
            value: arb = fit.at(x) + forces[i] * fit.kernel(x, left) - forces[i + 1] * fit.kernel(x, right)
            return value

        return [height(0, self.points[0]), *(height(i, x) for i, x in enumerate(self.points[1:]))]

    @cached_property
    def residuals(self) -> list[tuple[arb, arb]]:
        """(f - L) h at each knot, for the lines on its left and on its right."""
        return [
            (knot.residual(left) * knot.density, knot.residual(right) * knot.density)
            for knot, (_, left, right) in zip(self._knots, self._junctions(), strict=True)
        ]

    @cached_property
    def jacobian(self) -> arb_mat:
        """Of the mismatch. Moving an end t of a piece changes its line by K(x, t) (f - L)(t) h(t)."""
        matrix = arb_mat(len(self.knots), len(self.knots))
        for j, (t, left, right) in enumerate(self._junctions()):
            before, after = self.residuals[j]
            matrix[j, j] = left.slope - right.slope + left.kernel(t, t) * before + right.kernel(t, t) * after
            if j:
                coupling = left.kernel(self.knots[j - 1], t)
                matrix[j, j - 1] = -coupling * self.residuals[j - 1][1]
                matrix[j - 1, j] = -coupling * before
        return matrix

    def newton_step(self) -> list[arb]:
        return [-step for step in _solve(self.jacobian, self.mismatch)]

    def descent_step(self) -> list[arb]:
        """The Gauss-Newton step, along which the risk falls: each mismatch over its kink."""
        rises = zip(pairwise(self.points), pairwise(self.heights()), strict=True)
        slopes = [(v - u) / (t - s) for (s, t), (u, v) in rises]
        return [self.mismatch[j, 0] / (right - left) for j, (left, right) in enumerate(pairwise(slopes))]

    def moved(self, step: Sequence[arb], fraction: float = 1.0) -> Chain:
        return self.at(
            [(knot + change * fraction).mid() for knot, change in zip(self.knots, step, strict=True)]
        )

    def is_negligible(self, step: Sequence[arb], bits: int) -> bool:
        """Whether a step is below 2^-bits of the neighbouring pieces."""
        scale = arb((1, -bits))
        widths = [right - left for left, right in zip(self.points, self.points[2:], strict=False)]
        return all(abs(change.mid()) < width * scale for change, width in zip(step, widths, strict=True))


class Knot:
    """A ball of positions, as a reference point and the signed mass that lies between it and any position."""

    def __init__(self, problem: Regression, place: arb | Value) -> None:
        self.problem, self.ball = problem, place.ball() if isinstance(place, Value) else place
        self.moments = problem.moments(place if isinstance(place, Value) else place.mid())
        self.mass: arb | None = None
        if isinstance(place, arb) and not place.is_exact():
            below, above = (problem.moments(x).one - self.moments.one for x in (place.lower(), place.upper()))
            self.mass = below.union(above)

    def residual(self, fit: Fit) -> arb:
        """The target less the line. Their common slope is taken out first, or it would widen both."""
        slope, middle = fit.slope.mid(), self.ball.mid()
        level = self.problem.target_range(self.ball, slope)
        residual: arb = level - fit.at(middle) - (fit.slope - slope) * (self.ball - middle)
        return residual

    @cached_property
    def density(self) -> arb:
        return self.problem.density_range(self.ball)


def enclose_fit(left: Knot, right: Knot) -> Fit:
    """The best line between any two positions, as a correction to that between the reference points."""
    base = best_line(between(left.moments, right.moments))
    if left.mass is None and right.mass is None:
        return base
    totals = [base.mass, arb(0), base.variance, arb(0), arb(0), base.error]
    for knot, sign in ((left, -1), (right, 1)):
        if knot.mass is not None:
            arm, residual = knot.ball - base.centroid, knot.residual(base)
            factors = Moments(1, arm, arm * arm, residual, residual * arm, residual * residual)
            totals = [
                total + sign * knot.mass * factor for total, factor in zip(totals, factors, strict=True)
            ]
    change = best_line(Moments(*totals))
    return change._replace(
        centroid=base.centroid + change.centroid,
        anchor=base.centroid,
        height=base.height + change.at(0),
        slope=base.slope + change.slope,
    )


def _column(entries: Sequence[Any]) -> arb_mat:
    return arb_mat(len(entries), 1, list(entries))


def _solve(matrix: arb_mat, column: arb_mat) -> list[arb]:
    """Non-finite if the matrix may be singular."""
    return list(matrix.solve(column, nonstop=True).entries()) if column.nrows() else []
