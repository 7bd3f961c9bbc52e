"""Integrands on the unit square that switch formula along curves.

On a box where every curve is a graph over one axis, that axis is cut wherever a curve meets the top, the
bottom or another curve. In between, the curves bound strips with analytic integrands. Around the few points
where no such axis exists, the boxes shrink until their whole contribution is below the tolerance.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

from flint import arb, arb_series

from exactsig.formulas import ZERO, Formula, enclose, taylor, variable
from exactsig.geometry.cubature.branching import Branching
from exactsig.geometry.cubature.curves import Curve, Strip
from exactsig.geometry.cubature.grids import Span
from exactsig.geometry.cubature.integrands import Integrand, check_defined, clamped
from exactsig.geometry.cubature.runs import Jet, Run, sign_runs
from exactsig.geometry.cubature.tiles import (
    TILE_WORK,
    Box,
    Outcome,
    Patch,
    halved,
    hull,
    inner_point,
    middle,
    volume,
)
from exactsig.geometry.signs import slope, tight_range
from exactsig.geometry.switches import Switches
from exactsig.numbers import ball_sign, magnitude_bits, working_bits

_MAX_CURVES = 6
# Curves may stray this share of the height beyond a box.
_MARGIN = arb(2.0**-10)
_SWEEP_WORK = 8 * TILE_WORK


class KinkedPatch:
    def __init__(self, integrand: Integrand, names: Sequence[str]) -> None:
        self.integrand, self.names = integrand, names
        self.tree = Branching(integrand.value, Switches(), names)

    def _balls(self, box: Box) -> dict[str, arb]:
        return dict(zip(self.names, map(hull, box), strict=True))

    def crude(self, box: Box) -> arb:
        return self.integrand.crude_integral(dict(zip(self.names, box, strict=True)), self._balls(box))

    def sample(self, box: Box) -> arb:
        point = inner_point(self.names, box)
        if not (value := enclose(self.integrand.value, point)).is_finite():
            check_defined(self.integrand.value, point)
        return value

    def locate(self, box: Box) -> Mapping[str, arb]:
        return inner_point(self.names, box)

    def refine(self, box: Box, tolerance: arb) -> Outcome | None:
        balls = self._balls(box)
        signs, curves = self._survey(balls)
        if not curves:
            return Outcome(tiles=[(self.tree.leaf(signs).patch, box)])
        size = self.integrand.size(balls)
        if len(curves) <= _MAX_CURVES and size.is_finite():
            bits = magnitude_bits(size * volume(box)) - magnitude_bits(tolerance) + 12
            slack = arb(2) ** -max(16, min(bits, working_bits() - 12))
            for axis in self._upward_axes(curves, box):
                sweep = _Sweep(self, box, axis, signs, slack)
                if sweep.admits(curves) and (outcome := sweep.outcome(size)) is not None:
                    return outcome
        return halved(self, box, (0, 1))

    def _survey(self, balls: dict[str, arb]) -> tuple[dict[Formula, int], list[Formula]]:
        """The switches that can matter on a box: those with a known sign, and the others."""
        signs: dict[Formula, int] = {variable(name): 1 for name in self.names}
        curves: list[Formula] = []
        pending = [(self.tree, dict[Formula, int]())]
        while pending and len(curves) <= _MAX_CURVES:
            node, assumed = pending.pop()
            if (switch := node.switch) is None:
                continue
            if switch not in signs and switch not in curves:
                ball = tight_range(switch, balls)
                if sign := ball_sign(ball if ball.is_finite() else enclose(clamped(switch), balls)):
                    signs[switch] = sign
                else:
                    curves.append(switch)
            known = signs.get(switch) or assumed.get(switch)
            pending += [
                (node.child(side), {**assumed, switch: side}) for side in ([known] if known else [-1, 1])
            ]
        return signs, curves

    def _upward_axes(self, curves: list[Formula], box: Box) -> list[int]:
        """First the axis across which the curves are flattest."""
        center = dict(zip(self.names, map(middle, box), strict=True))
        rates = [
            [
                abs(enclose(slope(g, name), center)) * (high - low)
                for name, (low, high) in zip(self.names, box, strict=True)
            ]
            for g in curves
        ]
        return sorted((1, 0), key=lambda axis: -min(float(rate[axis] / sum(rate)) for rate in rates))


class _Sweep:
    """One box as strips. Signs and orders may be wrong within `slack` times the box's side of a curve."""

    def __init__(
        self, patch: KinkedPatch, box: Box, axis: int, signs: dict[Formula, int], slack: arb
    ) -> None:
        self.tree, self.box, self.axis, self.signs, self.slack = patch.tree, box, axis, signs, slack
        self.base, self.height = patch.names[1 - axis], patch.names[axis]
        self.bases, (self.bottom, self.top) = box[1 - axis], box[axis]
        margin = (self.top - self.bottom) * _MARGIN
        self.heights = (self.bottom - margin).union(self.top + margin)
        self.widened = {self.base: hull(self.bases), self.height: self.heights + arb(0, margin.upper())}
        self.curves: list[Curve] = []
        self.uprights: list[tuple[Formula, arb]] = []

    def admits(self, switches: list[Formula]) -> bool:
        """Whether each switch is monotone in the height, or else is a monotone function of the base alone."""
        for switch in switches:
            is_upright = self.height not in switch.variables
            steepness = tight_range(slope(switch, self.base if is_upright else self.height), self.widened)
            if not ball_sign(steepness) or not enclose(switch, self.widened).is_finite():
                return False
            if is_upright:
                self.uprights.append((switch, steepness))
            else:
                self.curves.append(Curve(switch, self.base, self.height, self.heights, steepness))
        return True

    def outcome(self, size: arb) -> Outcome | None:
        columns = self._columns()
        if columns is None:
            return None
        tiles, pieces = [], set()
        for span, signs, stack in columns:
            for piece, lower, upper in self._layers(signs, stack):
                pieces.add(piece)
                tiles += self._tiles(piece, span, lower, upper) if piece.formula is not ZERO else []
        size = sum((piece.patch.integrand.size(self.widened) for piece in pieces), size)
        # With m switches, each of the m boundaries of a column is within m slacks of its true place.
        error = size * volume(self.box) * self.slack * 4 * (len(self.curves) + len(self.uprights) + 1) ** 2
        return Outcome(arb(0, error.upper()), tiles, _SWEEP_WORK) if error.is_finite() else None

    def _along(self, switch: Formula, height: arb, tolerance: arb) -> list[Run] | None:
        def jet(center: arb, terms: int) -> list[arb]:
            series = taylor(switch, {self.base: arb_series([center, 1]), self.height: height}, terms)
            return [series[k] for k in range(terms)]

        return sign_runs(jet, self.bases, tolerance)

    def _columns(self) -> list[tuple[Span, dict[Formula, int], list[Curve]]] | None:
        """Intervals of the base, each with the signs at the bottom and the curves above it in order."""
        height, width = self.top - self.bottom, self.bases[1] - self.bases[0]
        traces = [
            self._along(g, self.top, self._tolerance(steepness, width)) for g, steepness in self.uprights
        ]
        for curve in self.curves:
            tolerance = self._tolerance(curve.steepness, height)
            traces += [self._along(curve.switch, level, tolerance) for level in (self.bottom, self.top)]
        columns = []
        if (common := _common_runs(traces, self.bases)) is None:
            return None
        for span, found in common:
            signs = {
                **self.signs,
                **{g: sign or 1 for (g, _), sign in zip(self.uprights, found, strict=False)},
            }
            active, ends = [], found[len(self.uprights) :]
            for curve, below, above in zip(self.curves, ends[::2], ends[1::2], strict=True):
                rising = 1 if curve.steepness > 0 else -1
                signs[curve.switch] = rising if below * rising >= 0 else -rising
                if below * rising < 0 < above * rising:
                    active.append(curve)
            if (stacks := self._stacks(active, span)) is None:
                return None
            columns += [(part, signs, stack) for part, stack in stacks]
        return columns

    def _tolerance(self, steepness: arb, side: arb) -> arb:
        return (steepness.abs_lower() * side * self.slack).lower()

    def _stacks(self, curves: list[Curve], span: Span) -> list[tuple[Span, list[Curve]]] | None:
        pairs = list(combinations(curves, 2))
        traces = [
            sign_runs(_separation(*pair), span, self._tolerance(pair[1].steepness, self.top - self.bottom))
            for pair in pairs
        ]
        common = _common_runs(traces, span)
        if common is None:
            return None
        stacks = []
        for part, found in common:
            higher = [pair[sign < 0] for pair, sign in zip(pairs, found, strict=True)]
            stacks.append((part, sorted(curves, key=higher.count)))
        return stacks

    def _layers(
        self, signs: dict[Formula, int], stack: list[Curve]
    ) -> Iterator[tuple[Branching, Curve | arb, Curve | arb]]:
        signs = dict(signs)
        boundaries: list[Curve | arb] = [self.bottom, *stack, self.top]
        for lower, upper in pairwise(boundaries):
            if isinstance(lower, Curve):
                signs[lower.switch] *= -1
            yield self.tree.leaf(signs), lower, upper

    def _tiles(
        self, piece: Branching, span: Span, lower: Curve | arb, upper: Curve | arb
    ) -> list[tuple[Patch, Box]]:
        if not isinstance(lower, Curve) and not isinstance(upper, Curve):
            return [(piece.patch, (span, (lower, upper))[:: 1 if self.axis else -1])]
        # A strip starts from a curve on which its piece is singular, and otherwise from a fixed height if it can.
        starts: list[tuple[Formula | None, bool]] = [
            (end.switch, end is lower)
            for end in (lower, upper)
            if isinstance(end, Curve) and end.switch in piece.singular_switches
        ] or [(None, isinstance(upper, Curve))]
        tiles: list[tuple[Patch, Box]] = []
        for anchor, upward in starts:
            integrand = piece.strip_integrand(self.height, anchor, upward)
            ends = (lower, upper) if upward else (upper, lower)
            tiles.append(
                (
                    Strip(integrand, self.base, self.height, ends, arb(1) / len(starts), upward),
                    (span, (arb(0), arb(1))),
                )
            )
        return tiles


def _separation(first: Curve, second: Curve) -> Jet:
    """The second switch along the first curve, with the sign that is positive where the first is higher."""

    def jet(bases: arb, terms: int) -> list[arb]:
        path = {
            first.base: arb_series([bases, 1]),
            first.height: arb_series(first.jet(bases, terms), prec=terms),
        }
        series = taylor(second.switch, path, terms)
        return [series[k] if second.steepness > 0 else -series[k] for k in range(terms)]

    return jet


def _common_runs(traces: list[list[Run] | None], span: Span) -> list[tuple[Span, list[int]]] | None:
    """The common refinement of several tilings of the interval, with the sign of each on every part."""
    complete = [trace for trace in traces if trace is not None]
    if len(complete) < len(traces):
        return None
    cuts = sorted([*span, *(run[0][1] for trace in complete for run in trace)])
    return [
        ((low, high), [next(sign for (_, end), sign in trace if end >= high) for trace in complete])
        for low, high in pairwise(cuts)
        if low < high
    ]
