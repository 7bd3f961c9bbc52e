"""Proving that two knots near a jump of the target, or a gap in the measure, do best by merging there."""

from collections.abc import Sequence
from itertools import pairwise

from flint import arb, fmpq, fmpq_poly

from exactsig.numbers import Value, rational_ends, real_roots
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Knot, enclose_fit
from exactsig.relu.minimum.fits import Fit
from exactsig.relu.minimum.regression import Interval, Regression, Side, Site


def pinned(problem: Regression, hull: Sequence[Interval]) -> Candidate | None:
    """Boxes of knots between jumps that hold every minimizer with its knots in `hull`, if that can be shown."""
    places = _merged(problem, hull)
    if any(
        left[1] >= right[0] for (left, _), (right, _) in pairwise([((0, 0), None), *places, ((1, 1), None)])
    ):
        return None
    balls = [problem.ball(interval) for interval, _ in places]
    if any(site for _, site in places):
        ends = [Knot(problem, end) for end in (problem.start, problem.end)]
        knots = [ends[0], *(Knot(problem, ball) for ball in balls), ends[1]]
        fits = [enclose_fit(left, right) for left, right in pairwise(knots)]
        reach: list[arb | Value] = [problem.start, *balls, problem.end]
        for j, (_, site) in enumerate(places):
            if site is not None:
                exact = (
                    problem.is_affine_on(reach[j], site.left),
                    problem.is_affine_on(site.right, reach[j + 2]),
                )
                if not _jump_is_best(problem, site, balls[j], fits[j], fits[j + 1], exact):
                    return None
    return Candidate.through(problem, [site or ball for (_, site), ball in zip(places, balls, strict=True)])


def amid(problem: Regression, cells: Sequence[Interval]) -> Candidate | None:
    """A guess: a knot in the middle of each cell, and a jump for two cells that touch one site."""
    places = [site or problem.place(problem.middles(*cell)).mid() for cell, site in _merged(problem, cells)]
    guess = Candidate.through(problem, places)
    return guess if all(chain.is_ordered() for chain in guess.chains) else None


def _merged(problem: Regression, hull: Sequence[Interval]) -> list[tuple[Interval, Site | None]]:
    """The intervals, with each pair that touches one site replaced by a window around both and the site."""
    places: list[tuple[Interval, Site | None]] = []
    for interval in hull:
        shared = [] if not places or places[-1][1] else problem.sites_touching(places[-1][0], interval)
        if shared:
            lowers, uppers = zip(places[-1][0], interval, shared[0].outer, strict=True)
            places[-1] = (min(lowers), max(uppers)), shared[0]
        else:
            places.append((interval, None))
    return places


def _jump_is_best(
    problem: Regression, site: Site, window: arb, left: Fit, right: Fit, exact: tuple[bool, bool]
) -> bool:
    """Whether going from one line to the other anywhere else in the window costs more than at the site.

    `exact` says which of the lines is the target itself on its side.
    """
    edges = window.lower(), window.upper()
    rise = (right.at(edges[0]) - left.at(edges[0])).union(right.at(edges[1]) - left.at(edges[1]))
    if not (rise > 0 or rise < 0):
        return False
    direction = 1 if rise > 0 else -1
    before, after = edges[0].union(site.left.ball()), edges[1].union(site.right.ball())
    first, second = problem.beside(site, before, after)
    # How far the target leans from each line towards the other.
    gaps = first.target - left.at(before), right.at(after) - second.target
    leans = [arb(0) if is_exact else direction * gap for gap, is_exact in zip(gaps, exact, strict=True)]
    if all(lean <= 0 for lean in leans):
        return True  # Every way across lies between the lines, so it is worse at each point.
    balls = abs(rise), *leans, first.density, second.density
    if site.is_gap or first.order != second.order or not all(ball.is_finite() for ball in balls):
        return False
    part = fmpq_poly([0, 1])
    excess = _excess(abs(rise), leans[0], first)(part) + _excess(abs(rise), leans[1], second)(1 - part)
    return excess(0) > 0 and not any(0 <= root <= 1 for root in real_roots(excess))


def _excess(rise: arb, lean: arb, side: Side) -> fmpq_poly:
    """Bounds below what a ramp adds to the risk on one side of the site, but for a power of its width.

    The variable is the part of the ramp on that side. At s across, the ramp is e = s * rise from that side's
    line, which adds (e^2 - 2 e lean) h, and h holds the factor (part - s)^order. If the bound is positive at
    1, so is what a ramp further from the site adds, and the other line is worse there too.
    """
    (least_rise, most_rise), (least_density, most_density) = rational_ends(rise), rational_ends(side.density)
    pull = max(rational_ends(lean)[1], fmpq()) * most_rise * most_density
    push = max(least_density, fmpq()) * least_rise**2 / (side.order + 3)
    return fmpq_poly([0] * (side.order + 2) + [-pull, push])
