"""From a proved zero of the mismatch to its risk and its polyline, in closed form where there is one."""

from collections.abc import Sequence
from itertools import pairwise

from flint import arb

from exactsig.numbers import Value, precision, rational_ends, simplest_between, working_bits
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.fits import Fit, best_line
from exactsig.relu.minimum.polylines import Line, Polyline
from exactsig.relu.minimum.roots import narrowed

MAX_EXACT_KNOT_BITS = 24
"""Of a denominator. The balls around the knots are so narrow that a simpler rational in one is no accident."""


class Solution:
    """A critical response. `spare_bits` is what cancellation costs in its risk."""

    def __init__(self, root: Candidate, spare_bits: int) -> None:
        self.root, self.spare_bits = root, spare_bits
        self._exact = _exact_pieces(root)
        grade = root.chains[0].problem.grade
        self.risk = (
            Value.computed(self._enclose, grade, reach=256)
            if self._exact is None
            else Value.sum(fit.error for chain in self._exact for _, fit in chain)
        )

    @property
    def is_exact(self) -> bool:
        return self._exact is not None

    def _enclose(self) -> arb:
        with precision(working_bits() + self.spare_bits):
            self.root = self.root.map(narrowed)
            return self.root.free_error()

    def polyline(self) -> Polyline:
        """Its numbers are known to about the working precision."""
        if self._exact is not None:
            lines = [
                [(start, Line(fit.at(Value(0)), fit.slope)) for start, fit in chain] for chain in self._exact
            ]
            return _assembled(self.root, lines)
        with precision(working_bits() + self.spare_bits):
            return polyline_of(self.root.map(narrowed))


def polyline_of(candidate: Candidate) -> Polyline:
    """The best response with these knots and jumps, at the working precision."""
    lines = []
    for chain in candidate.chains:
        vertices = [(_fixed(x), _fixed(y)) for x, y in zip(chain.points, chain.heights(), strict=True)]
        lines.append([(start[0], Line.through(start, end)) for start, end in pairwise(vertices)])
    return _assembled(candidate, lines)


def _assembled(candidate: Candidate, chains: Sequence[Sequence[tuple[Value, Line]]]) -> Polyline:
    polyline = Polyline(chains[0][0][1])
    for site, ((_, first), *rest) in zip([None, *candidate.sites], chains, strict=True):
        if site is not None:
            polyline.cross(site.left, site.right, first)
        for position, line in rest:
            polyline.turn(position, line)
    return polyline


def _fixed(ball: arb) -> Value:
    return Value.between(*rational_ends(ball))


def _exact_pieces(root: Candidate) -> list[list[tuple[Value, Fit]]] | None:
    """The start and the exact fit of each piece, if the knots are simple rationals and the data polynomial."""
    chains = []
    for chain in root.chains:
        if (pieces := _exact_chain(chain)) is None:
            return None
        chains.append(pieces)
    return chains


def _exact_chain(chain: Chain) -> list[tuple[Value, Fit]] | None:
    knots = [simplest_between(*rational_ends(knot)) for knot in chain.knots]
    with precision(2 * max((ball.bits() for ball in chain.knots), default=0) + 128):
        is_inside = all(ball.contains(arb(knot)) for ball, knot in zip(chain.knots, knots, strict=True))
    if any(knot.q.bit_length() > MAX_EXACT_KNOT_BITS for knot in knots) or not is_inside:
        return None
    if not chain.problem.is_polynomial:
        return None
    points = [chain.start, *map(Value, knots), chain.end]
    fits = [best_line(chain.problem.exact_moments(left, right)) for left, right in pairwise(points)]
    # The balls hold only one zero of the mismatch, so an exact zero in them is that one.
    if any(
        left.at(t).compare(right.at(t)) != 0
        for t, left, right in zip(points[1:], fits, fits[1:], strict=False)
    ):
        return None
    return list(zip(points, fits, strict=False))
