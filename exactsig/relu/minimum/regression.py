"""A target and a measure on the line, as the search sees them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, arb_poly, fmpq_poly

from exactsig.calculus import Function
from exactsig.errors import InputError, Unsupported
from exactsig.formulas import (
    Formula,
    FormulaLike,
    add,
    exact_coefficients,
    formula,
    variable,
)
from exactsig.geometry import Measure, affine_coefficients
from exactsig.numbers import Grade, Value, magnitude_bits, precision, working_bits
from exactsig.relu.minimum.densities import density_function, only_on, support
from exactsig.relu.minimum.fits import Moments
from exactsig.relu.minimum.rounding import at_least, magnitude
from exactsig.relu.minimum.tables import Table
from exactsig.relu.network import Response

Interval: TypeAlias = tuple[float, float]
"""A part of the domain, as fractions of its length."""

_X = variable("x")
_CACHED_POINTS = 100_000


@dataclass(frozen=True, eq=False)
class Site:
    """Where a jump may be best: a point at which the target changes formula, or an interval without mass."""

    left: Value
    right: Value
    inner: Interval
    """Lies within the site, and is reversed or empty for a point."""
    outer: Interval
    """Contains the site."""

    @property
    def is_gap(self) -> bool:
        return self.left is not self.right

    @property
    def place(self) -> float:
        return sum(self.inner) / 2


class Side(NamedTuple):
    """Ranges beside a site, of the target and of the density over the distance to the power `order`."""

    target: arb
    density: arb
    order: int


class Regression:
    """The domain is cut down to the hull of the measure's support, outside which a knot does nothing."""

    def __init__(self, target: FormulaLike | Response, measure: Measure) -> None:
        intervals = measure.intervals()
        if intervals is None:
            raise Unsupported("minimizers are certified for one input and a density on bounded intervals")
        f = target.to_formula() if isinstance(target, Response) else formula(target)
        if f.variables - {"x"}:
            raise InputError("the target must have one input, as the domain has")
        density = density_function(intervals)
        self.support = support(density)
        """The intervals between the gaps."""
        if not self.support:
            raise InputError("the measure is zero, so every network is a minimizer")
        self.start, self.end = self.support[0][0], self.support[-1][1]
        if len(self.support) > 1:
            # In a gap the target may be undefined, and has no bearing.
            f = add(only_on(low, high, f) for low, high in self.support)
        self.target, self.density = self._function(f), self._function(density.formula)
        self._weighted = self._function(f * density.formula)
        self._squared = self._function(f**2 * density.formula)
        try:
            self._squared.integral()
        except InputError as error:
            raise InputError(
                f"the target is not square-integrable, so every risk is infinite: {error}"
            ) from None
        self.grade = Grade.weakest([self._squared.grade, Grade.CERTIFIED])
        self._tables: dict[Function, Table] = {}
        self._moments: dict[tuple[float, int], Moments] = {}
        self._sides: dict[Site, list[Function]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tables": {}, "_moments": {}}

    def _function(self, source: Formula) -> Function:
        return Function(source, self.start, self.end)

    @cached_property
    def sites(self) -> list[Site]:
        with precision(128):
            return [self._site(left, right) for left, right in self._site_ends()]

    def _site_ends(self) -> Iterator[tuple[Value, Value]]:
        for index, (low, high) in enumerate(self.support):
            if index:
                yield self.support[index - 1][1], low
            yield from ((point, point) for point in self.target.restricted(low, high).breakpoints[1:-1])

    def _site(self, left: Value, right: Value) -> Site:
        fractions = [((x - self.start) / (self.end - self.start)).ball() for x in (left, right)]
        lower, upper = at_least(fractions), magnitude(fractions)
        return Site(left, right, (upper[0], lower[1]), (lower[0], upper[1]))

    def sites_touching(self, *intervals: Interval) -> list[Site]:
        lower, upper = max(interval[0] for interval in intervals), min(interval[1] for interval in intervals)
        return [site for site in self.sites if lower <= site.outer[1] and site.outer[0] <= upper]

    def middles(self, lower: Any, upper: Any) -> Any:
        """The likeliest place for a knot in each cell: a site if it holds one, or else its centre."""
        middles = (lower + upper) / 2
        for site in self.sites:
            touches = (lower <= site.place) & (site.place <= upper)
            middles = np.where(touches, site.place, middles)
        return middles

    def _table(self, function: Function, count: int = 0) -> Table:
        table = self._tables.get(function)
        if table is None or table.bits < working_bits():
            table = self._tables[function] = Table(function, count)
        return table

    def place(self, fraction: float) -> arb:
        start = self.start.ball()
        return start + (self.end.ball() - start) * arb(float(fraction))

    def ball(self, interval: Interval) -> arb:
        return self.place(interval[0]).union(self.place(interval[1]))

    def moments(self, point: arb | Value) -> Moments:
        """From the start of the domain to the point."""
        return Moments(
            *self._table(self.density, 3).primitives(point),
            *self._table(self._weighted, 2).primitives(point),
            *self._table(self._squared, 1).primitives(point),
        )

    @cached_property
    def _exponents(self) -> tuple[int, int]:
        """Powers of two near the whole mass, and the target's root mean square."""
        whole = self.moments(self.end)
        return magnitude_bits(whole.one), 0 if whole.ff.is_zero() else magnitude_bits(
            whole.ff / whole.one
        ) // 2

    @property
    def risk_unit(self) -> arb:
        """That of `moments_to`."""
        mass, size = self._exponents
        return arb((1, mass + 2 * size))

    def moments_to(self, fraction: float) -> Moments:
        """In fractions of the domain, with the density and the target scaled to about 1, so that floats suffice."""
        key = fraction, working_bits()
        if key not in self._moments:
            if len(self._moments) > _CACHED_POINTS:
                self._moments.clear()
            ends, (mass, size) = {0.0: self.start, 1.0: self.end}, self._exponents
            start, length = self.start.ball(), self.end.ball() - self.start.ball()
            one, x, xx, f, fx, ff = self.moments(ends[fraction] if fraction in ends else self.place(fraction))
            u, uu, fu = x - start * one, xx - start * (2 * x - start * one), fx - start * f
            scaled = one, u / length, uu / length**2, f, fu / length, ff
            degrees = zip(scaled, Moments(0, 0, 0, 1, 1, 2), strict=True)
            self._moments[key] = Moments(*[moment * arb((1, -mass - k * size)) for moment, k in degrees])
        return self._moments[key]

    @property
    def is_polynomial(self) -> bool:
        """Whether `exact_moments` are closed forms."""
        functions = self.density, self._weighted, self._squared
        return all(exact_coefficients(piece.formula) is not None for f in functions for piece in f.pieces)

    def exact_moments(self, left: Value, right: Value) -> Moments:
        h, fh, ffh = self.density.formula, self._weighted.formula, self._squared.formula
        return Moments(
            *(Function(g, left, right).integral() for g in (h, h * _X, h * _X**2, fh, fh * _X, ffh))
        )

    def target_range(self, x: arb, slope: arb) -> arb:
        """Of the target less `slope` times the distance from the ball's middle."""
        return self._table(self.target).range(x, slope)

    def density_range(self, x: arb) -> arb:
        return self._table(self.density, 3).range(x)

    def beside(self, site: Site, before: arb, after: arb) -> tuple[Side, Side]:
        """The part of `before` that is left of the site, and that of `after` that is right of it."""
        if site not in self._sides:
            ends = (self.start, site.left), (site.right, self.end)
            self._sides[site] = [f.restricted(*side) for side in ends for f in (self.target, self.density)]
        f_left, h_left, f_right, h_right = self._sides[site]
        return self._side(f_left, h_left, site.left, before), self._side(f_right, h_right, site.right, after)

    def is_affine_on(self, low: arb | Value, high: arb | Value) -> bool:
        """Whether the target is shown to be one line from the lower end of `low` to the upper end of `high`."""
        for piece in self.target.pieces:
            starts = piece.left <= low if isinstance(low, Value) else piece.left.ball() <= low
            if starts and (high <= piece.right if isinstance(high, Value) else high <= piece.right.ball()):
                return affine_coefficients(piece.formula, 1) is not None
        return False

    def _side(self, target: Function, density: Function, point: Value, x: arb) -> Side:
        is_left = point is density.right
        piece, level = density.pieces[-1 if is_left else 0], self._table(target).range(x)
        is_within = piece.left.ball() < x if is_left else x < piece.right.ball()
        if is_within and piece.polynomial and point.rational is not None:
            terms = piece.polynomial(fmpq_poly([point.rational, -1 if is_left else 1])).coeffs()
            order = next(k for k, term in enumerate(terms) if term)
            return Side(level, arb_poly(terms[order:])(abs(x - point.ball())), order)
        return Side(level, self._table(density).range(x), 0)
