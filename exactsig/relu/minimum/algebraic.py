"""For piecewise-polynomial data, rational up to scale: a finite set that holds the least risk.

While each knot stays in one zone, which is a breakpoint or the open interval between two, the mismatches
and the free error are rational functions. The free error is stationary wherever the mismatches vanish, so it
takes finitely many values there, even if those knots are degenerate or fill a curve.

A jump needs a breakpoint or a gap. Elsewhere the target is continuous, so it leans at least halfway from one
of the two lines to the other, and a narrow ramp on that side does better.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from exactsig.formulas import Formula, exact_coefficients, substitute, variable
from exactsig.numbers import Value, rational_ends, simplest_between
from exactsig.relu.minimum.elimination import Elimination, NotEliminated, Work
from exactsig.relu.minimum.fits import Moments, between
from exactsig.relu.minimum.regression import Interval, Regression

MAX_LAYOUTS = 500

Range = tuple[fmpq, fmpq]
Layout = tuple[int, ...]
"""The zone of each knot. Zone 2k is breakpoint k, and zone 2k + 1 follows it."""


class Least(NamedTuple):
    risk: Value
    attained: bool | None
    guesses: list[list[Interval]]
    """Cells for the knots, in each layout that may have the risk."""


class _Line(NamedTuple):
    """(intercept + slope x) / divisor, which lowers the integral of f^2 h by gain / divisor."""

    intercept: fmpq_mpoly
    slope: fmpq_mpoly
    gain: fmpq_mpoly
    divisor: fmpq_mpoly


class Zones:
    def __init__(self, points: list[fmpq], pieces: list[tuple[fmpq_poly, fmpq_poly]], unit: Value) -> None:
        """`points` are fractions of the domain, and `pieces` the target and the density between them."""
        self.points, self.unit, self.primitives = points, unit, []
        x, totals = fmpq_poly([0, 1]), [fmpq()] * len(Moments._fields)
        for (left, right), (f, h) in zip(pairwise(points), pieces, strict=True):
            plain = [(g * h).integral() for g in (x**0, x, x * x, f, f * x, f * f)]
            self.primitives.append(
                Moments(*(p + total - p(left) for p, total in zip(plain, totals, strict=True)))
            )
            totals = [primitive(right) for primitive in self.primitives[-1]]

    @classmethod
    def of(cls, problem: Regression) -> Zones | None:
        """None unless the data are such."""
        pairs = [
            (inner, outer)
            for outer in problem.density.pieces
            for inner in problem.target.restricted(outer.left, outer.right).pieces
        ]
        length = problem.end - problem.start
        place = {"x": variable("x") * length + problem.start}
        f, h = (_up_to_scale([substitute(pair[k].formula, place) for pair in pairs]) for k in (0, 1))
        points = f and h and _rationals([(inner.right - problem.start) / length for inner, _ in pairs])
        if not (f and h and points):
            return None
        return cls([fmpq(), *points], list(zip(f[0], h[0], strict=True)), length * f[1] ** 2 * h[1])

    def least(self, boxes: Sequence[Sequence[Range]], risks: arb, terms: int) -> Least | None:
        """The minimum, given that it is in `risks` and that the boxes hold every minimizer's knots.

        None if more than one number is left, or the work would exceed `terms`.
        """
        work, found, scaled = Work(terms), [], _widened(rational_ends(risks / self.unit.ball()))
        try:
            for box in boxes:
                for layout in self._layouts(box):
                    ranges = [*map(self._open_range, layout, box), scaled]
                    found += [(risk, layout, ranges) for risk in self._risks(layout, ranges, work)]
        except NotEliminated:
            return None
        if not found or any(risk != found[0][0] for risk, _, _ in found):
            return None
        kinds = {self._is_network(layout) for _, layout, _ in found}
        guesses = dict.fromkeys(tuple(self._spread(layout, ranges)) for _, layout, ranges in found)
        return Least(
            found[0][0] * self.unit, kinds.pop() if len(kinds) == 1 else None, list(map(list, guesses))
        )

    def _spread(self, layout: Layout, ranges: Sequence[Range]) -> Iterator[Interval]:
        for j, (zone, (low, high)) in enumerate(zip(layout, ranges, strict=False)):
            place = low + (high - low) * fmpq(j - layout.index(zone) + 1, layout.count(zone) + 1)
            yield float(place) * (1 - 2.0**-40), float(place) * (1 + 2.0**-40)

    def _is_network(self, layout: Layout) -> bool:
        """Beside a gap, a ramp does as well as a jump."""
        jumps = [left // 2 for left, right in pairwise(layout) if left == right and left % 2 == 0]
        return all(any(side.one.is_constant() for side in self.primitives[k - 1 : k + 1]) for k in jumps)

    def _ends(self, zone: int) -> Range:
        return self.points[zone // 2], self.points[(zone + 1) // 2]

    def _layouts(self, box: Sequence[Range]) -> list[Layout]:
        layouts: list[Layout] = [()]
        for low, high in box:
            inner = range(1, 2 * len(self.points) - 2)
            zones = [zone for zone in inner if low <= self._ends(zone)[1] and self._ends(zone)[0] <= high]
            layouts = [
                (*layout, zone) for layout in layouts for zone in zones if max(layout, default=0) <= zone
            ]
            if len(layouts) > MAX_LAYOUTS:
                raise NotEliminated
        return layouts

    def _risks(self, layout: Layout, ranges: Sequence[Range], work: Work) -> Iterator[Value]:
        ring = fmpq_mpoly_ctx.get(("t", len(layout) + 1), "lex")
        *variables, risk = ring.gens()
        zones = [0, *layout, 2 * len(self.points) - 2]
        places = [
            variable if zone % 2 else ring.constant(self.points[zone // 2])
            for zone, variable in zip(zones, [risk, *variables, risk], strict=True)
        ]
        work.spend(len(layout) * max(p.ff.degree() for p in self.primitives) ** 2)
        moments = list(map(self._moments, zones, places))
        lines = [_best_line(between(*pair)) for pair in pairwise(moments)]
        equations = [
            (p.intercept + p.slope * t) * q.divisor - (q.intercept + q.slope * t) * p.divisor
            for t, (p, q) in zip(places[1:], pairwise(lines), strict=False)
            if p is not None and q is not None
        ]
        excess, divisor = moments[-1].ff - risk, ring.constant(1)
        # Pieces with mass have positive divisors, and the knots in an open zone are distinct.
        nonzero = [t - s for s, t in pairwise(places)] + [line.divisor for line in lines if line]
        for line in filter(None, lines):
            work.spend((len(excess) * len(line.divisor) + len(line.gain) * len(divisor)) // 8)
            excess, divisor = excess * line.divisor - line.gain * divisor, divisor * line.divisor
        factors = [factor for polynomial in nonzero for factor, _ in polynomial.factor()[1]]
        return Elimination(ranges, factors, work).values([*equations, excess])

    def _moments(self, zone: int, place: fmpq_mpoly) -> Moments:
        primitives = self.primitives[max(zone - 1, 0) // 2]
        return Moments(
            *(sum((c * place**k for k, c in enumerate(p.coeffs())), 0 * place) for p in primitives)
        )

    def _open_range(self, zone: int, closed: Range) -> Range:
        (left, right), (low, high) = self._ends(zone), _widened(closed)
        return max(left, low), min(right, high)


def _rationals(values: Sequence[Value]) -> list[fmpq] | None:
    guesses = [simplest_between(*v.bounds(40)) if v.rational is None else v.rational for v in values]
    return guesses if all(v.compare(guess) == 0 for v, guess in zip(values, guesses, strict=True)) else None


def _up_to_scale(formulas: Sequence[Formula]) -> tuple[list[fmpq_poly], Value] | None:
    """Rational polynomials, and one factor that makes them the formulas."""
    rows = [row for row in map(exact_coefficients, formulas) if row is not None]
    scale = next(
        (entry for row in rows for entry in row if entry.rational is None and entry.sign()), Value(1)
    )
    rationals = [
        row for row in (_rationals([entry / scale for entry in row]) for row in rows) if row is not None
    ]
    return (list(map(fmpq_poly, rationals)), scale) if len(rationals) == len(formulas) else None


def _widened(closed: Range) -> Range:
    """An open range around a closed one."""
    low, high = closed
    margin = (high - low) / 1024 or abs(high) / 2**64 or fmpq(1, 2**64)
    return low - margin, high + margin


def _best_line(moments: Moments) -> _Line | None:
    """`best_line` over one denominator, or None if there is no mass."""
    if moments.one.is_zero():
        return None
    mass, x, xx, f, fx, _ = moments
    intercept, slope, divisor = xx * f - x * fx, mass * fx - x * f, mass * xx - x * x
    common = divisor.gcd(intercept).gcd(slope)
    intercept, slope = intercept / common, slope / common
    return _Line(intercept, slope, intercept * f + slope * fx, divisor / common)
