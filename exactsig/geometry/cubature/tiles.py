"""Certified Gauss cubature of an analytic integrand on a box, or a decision how to split the box."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import ceil, log2, prod
from typing import Protocol

from flint import acb, arb, fmpq

from exactsig.errors import Undecided
from exactsig.formulas import enclose, substitute, variable
from exactsig.geometry.cubature.grids import Balls, GridSum, Span, gauss_rule
from exactsig.geometry.cubature.integrands import Integrand, check_defined
from exactsig.geometry.expansions import condensed
from exactsig.numbers import magnitude_bits, rational_ends, working_bits

Box = tuple[Span, ...]

# Bernstein ellipses, by the sum of their half-axes; the search starts at the third.
_ELLIPSES = (2.5, 4.0, 7.0, 12.0, 24.0, 64.0, 256.0, 4096.0, 2.0**20)
_FIRST_ELLIPSE = 2
# Rectangles (from, to, height) that cover a quarter of the unit disc.
_ELLIPSE_COVER = ((0, 0.3, 1), (0.3, 0.6, 0.96), (0.6, 0.85, 0.81), (0.85, 1, 0.53))
_MAX_EXACT_DEGREE = 400
_MAX_CONDENSED_DEGREE = 9
# With so few nodes in a tile, trying another ellipse costs more than it can save.
_FEW_NODES = 200
# The cost of bounding a tile in the plane, in evaluations at one node.
TILE_WORK = 500
# Beyond this precision, an evaluation counts as several.
_CHEAP_BITS = 600
MAX_RULE_WORK = 20_000_000


@dataclass
class Outcome:
    """A tile's integral is `value` plus the integrals of `tiles`."""

    value: arb = field(default_factory=arb)
    tiles: list[tuple["Patch", Box]] = field(default_factory=list)
    work: int = TILE_WORK


class Patch(Protocol):
    def crude(self, box: Box) -> arb:
        """An enclosure of the integral that is cheap and need not be tight."""

    def sample(self, box: Box) -> arb:
        """The integrand at one point of the box."""

    def locate(self, box: Box) -> Mapping[str, arb]:
        """That point, on the axes of the chart."""

    def refine(self, box: Box, tolerance: arb) -> Outcome | None:
        """A step towards the integral, or None if the box is too small to split."""


def hull(span: Span) -> arb:
    return span[0].union(span[1])


def middle(span: Span) -> arb:
    return ((span[0] + span[1]) / 2).mid()


def volume(box: Box) -> arb:
    return prod((high - low for low, high in box), start=arb(1))


def inner_point(names: Sequence[str], box: Box) -> dict[str, arb]:
    """A point that symmetry is unlikely to make special."""
    spans = enumerate(zip(names, box, strict=True))
    return {name: (low + (high - low) * fmpq(41 + 13 * i, 103)).mid() for i, (name, (low, high)) in spans}


def _bounding_work(box: Box) -> int:
    return TILE_WORK * (1 if len(box) == 2 else 10)


def halved(patch: Patch, box: Box, axes: Sequence[int]) -> Outcome | None:
    choices = [[span] for span in box]
    for axis in axes:
        (low, high), cut = box[axis], middle(box[axis])
        if not low < cut < high or magnitude_bits(high - low) < -working_bits():
            return None
        choices[axis] = [(low, cut), (cut, high)]
    return Outcome(tiles=[(patch, part) for part in product(*choices)], work=_bounding_work(box))


class SmoothPatch:
    """An integrand without kinks, in the variables `names`."""

    def __init__(self, integrand: Integrand, names: Sequence[str]) -> None:
        self.integrand, self.names = integrand, names

    def extended(self, balls: Mapping[str, Balls], box: Box) -> Mapping[str, Balls]:
        """The balls, with those of any further variables that depend on them."""
        return balls

    def degree(self, axis: int) -> int | None:
        return self.integrand.degrees.get(self.names[axis], 0)

    def _balls(self, box: Box) -> dict[str, Balls]:
        return dict(zip(self.names, map(hull, box), strict=True))

    def crude(self, box: Box) -> arb:
        spans = dict(zip(self.names, box, strict=True))
        return self.integrand.crude_integral(spans, self.extended(self._balls(box), box))

    def sample(self, box: Box) -> arb:
        point = self.extended(inner_point(self.names, box), box)
        value = enclose(self.integrand.value, point)
        if not value.is_finite() and self.is_inside(point):
            check_defined(self.integrand.value, point)
        return value

    def locate(self, box: Box) -> Mapping[str, arb]:
        return inner_point(self.names, box)

    def is_inside(self, point: Mapping[str, arb]) -> bool:
        return True

    def refine(self, box: Box, tolerance: arb) -> Outcome | None:
        patch, local = (
            self._recentered(box) if len(box) > 2 and not self.integrand.is_singular else (self, box)
        )
        found = patch._gauss(local, tolerance)
        return found if isinstance(found, Outcome) else halved(self, box, found)

    def _recentered(self, box: Box) -> tuple["SmoothPatch", Box]:
        """The tile on [-1, 1]**n with its polynomials expanded there, for tighter bounds and cheaper nodes."""
        ends = [(rational_ends(low)[0], rational_ends(high)[0]) for low, high in box]
        moves = {
            x: variable(x) * ((b - a) / 2) + (a + b) / 2 for x, (a, b) in zip(self.names, ends, strict=True)
        }
        root = condensed(substitute(self.integrand.value, moves), self.names[::-1], _MAX_CONDENSED_DEGREE)
        integrand = Integrand(root * prod((b - a) / 2 for a, b in ends), ())
        return SmoothPatch(integrand, self.names), ((arb(-1), arb(1)),) * len(box)

    def _gauss(self, box: Box, tolerance: arb) -> Outcome | Sequence[int]:
        """The integral, or the axes to halve."""
        balls, size, axes = self._balls(box), volume(box), range(len(box))
        plans = [self._plan(balls, box, axis, tolerance / size) for axis in axes]
        if failed := [axis for axis in axes if plans[axis] is None]:
            # An axis that fails even with the others at a point is to blame; otherwise their width is.
            thin = [{**inner_point(self.names, box), name: ball} for name, ball in balls.items()]
            blamed = [axis for axis in failed if self._plan(thin[axis], box, axis, tolerance / size) is None]
            return blamed or [axis for axis in axes if axis in failed or self.degree(axis) != 0]
        counts, errors = zip(*(plan for plan in plans if plan is not None), strict=True)
        cost = 1 + int((working_bits() / _CHEAP_BITS) ** 1.7)
        if (least := self._least_points(counts)) * cost > MAX_RULE_WORK:
            raise Undecided(f"this many digits would take a rule with {least:,} nodes; ask for fewer")
        rules = [gauss_rule(count, box[axis], axis, len(box)) for axis, count in enumerate(counts)]
        point = {name: points for name, (points, _) in zip(self.names, rules, strict=True)}
        grid = GridSum(self.extended(point, box), [weights for _, weights in rules])
        value = grid.total(self.integrand.value)
        if not value.is_finite():
            return axes
        # The weights are positive, so the errors of the axes add up.
        return Outcome(
            value + arb(0, (sum(errors) * size).upper()), work=_bounding_work(box) + grid.work * cost
        )

    def _least_points(self, counts: Sequence[int]) -> int:
        """The size of the largest grid that one factor of the integrand needs."""
        root, along = self.integrand.value, dict(zip(self.names, counts, strict=True))
        return max(
            prod(along.get(x, 1) for x in f.variables) for f in (root.args if root.op == "mul" else [root])
        )

    def _plan(self, balls: dict[str, Balls], box: Box, axis: int, tolerance: arb) -> tuple[int, arb] | None:
        """The number of nodes along an axis, and a bound on the error of their weighted mean."""
        degree = self.degree(axis)
        if degree is not None and degree <= _MAX_EXACT_DEGREE:
            return degree // 2 + 1, arb(0)
        best = first = self._on_ellipse(balls, box, axis, _FIRST_ELLIPSE, tolerance)
        for ellipses in (range(_FIRST_ELLIPSE + 1, len(_ELLIPSES)), range(_FIRST_ELLIPSE - 1, -1, -1)):
            if best is not first or (first is None and ellipses.step > 0):
                continue
            for index in ellipses:
                if best is not None and best[0] ** len(box) <= _FEW_NODES:
                    break
                plan = self._on_ellipse(balls, box, axis, index, tolerance)
                if best is not None and (plan is None or plan[0] >= best[0]):
                    break
                best = plan
        return best if best is not None and best[0] <= working_bits() // 3 + 8 else None

    def _on_ellipse(
        self, balls: dict[str, Balls], box: Box, axis: int, index: int, tolerance: arb
    ) -> tuple[int, arb] | None:
        rho, name, (low, high) = arb(_ELLIPSES[index]), self.names[axis], box[axis]
        quarter, center = (high - low) / 4, (low + high) / 2
        width, height = (arb(0, (quarter * (rho + sign / rho)).upper()) for sign in (1, -1))
        bound = self.integrand.analytic_bound(
            self.extended({**balls, name: acb(center + width, height)}, box)
        )
        if not bound.is_finite() and len(box) > 2:
            bound = self._bound_in_parts(box, axis, width.rad(), height.rad())
        if not bound.is_finite():
            return None
        # Trefethen, "Is Gauss quadrature better than Clenshaw-Curtis?", Theorem 4.5, halved for the mean:
        # n nodes err by at most (32/15) M rho**(2 - 2 n) / (rho**2 - 1).
        factor = bound * 32 / 15 / (rho * rho - 1)
        excess = 0 if bound.is_zero() else magnitude_bits(factor) - magnitude_bits(tolerance)
        count = 1 + max(0, ceil(min(excess, 2**40) / (2 * log2(_ELLIPSES[index]))))
        # Fewer distinct rules to compute.
        count += -count % (1 << max(0, count.bit_length() - 5))
        return count, factor / rho ** (2 * count - 2)

    def _bound_in_parts(self, box: Box, axis: int, width: arb, height: arb) -> arb:
        """A sharper bound, worth its cost in three dimensions. By reflection, the upper half-ellipse will do."""
        choices: list[list[arb | acb]] = [
            [hull((a, middle((a, b)))), hull((middle((a, b)), b))] for a, b in box
        ]
        center = sum(box[axis]) / 2
        choices[axis] = [
            acb(
                hull((center + width * near * side, center + width * far * side)),
                hull((arb(0), height * top)),
            )
            for near, far, top in _ELLIPSE_COVER
            for side in (1, -1)
        ]
        bound = arb(0)
        for part in product(*choices):
            bound = bound.max(self.integrand.analytic_bound(dict(zip(self.names, part, strict=True))))
            if not bound.is_finite():
                break
        return bound
