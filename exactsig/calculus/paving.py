"""Covering smooth pieces with panels, the largest contribution first."""

import heapq
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from flint import arb, arb_poly, fmpq

from exactsig.calculus.exponentials import steadied
from exactsig.calculus.interpolation import interpolate, noise_level
from exactsig.calculus.panels import Panel, TaylorPanel, taylor_polynomial
from exactsig.calculus.pieces import Piece
from exactsig.calculus.points import depth_bits, gap, hull, lost_bits, probes, shown
from exactsig.calculus.primitives import by_primitive
from exactsig.calculus.quadrature import gauss_mean, series_mean
from exactsig.calculus.singularities import SingularEnd
from exactsig.errors import Undecided
from exactsig.formulas import Formula, enclose, evaluate
from exactsig.numbers import Grade, Value, magnitude_bits, precision, rational_ends, working_bits
from exactsig.progress import report

# Intervals looked at for one model.
MAX_INTERVALS = 300_000
# Where a sample is taken: off centre, so that an odd function does not look like zero.
_SAMPLE = fmpq(29, 64)


class _Interval(NamedTuple):
    """[lower, upper], which covers the ball of a piece's own end where `left` or `right` gives one."""

    piece: int
    lower: fmpq
    upper: fmpq
    left: arb | None
    right: arb | None
    # The piece's formula, or another form of it that is easier to bound here.
    formula: Formula

    def ends(self) -> tuple[arb, arb]:
        return arb(self.lower) if self.left is None else self.left, arb(
            self.upper
        ) if self.right is None else self.right


def guard_bits(bits: int) -> int:
    # A Taylor polynomial's terms may exceed its values by a small power of the tolerance.
    return 16 + bits // 8


def pave(pieces: Sequence[Piece]) -> list[Panel]:
    """Panels whose errors integrate to about 2**-bits of the integral of |f|, in order."""
    bits = working_bits()
    with precision(bits + guard_bits(bits)):
        return _Paving(pieces, bits, means_only=False).panels()


def integral_over(pieces: Sequence[Piece]) -> arb:
    """The sum of the pieces' integrals, to about 2**-bits of the integral of |f|."""
    bits = working_bits()
    with precision(bits + guard_bits(bits)):
        paving = _Paving(pieces, bits, means_only=True)
        return sum((panel.integral() for panel in paving.panels()), arb(0)) + paving.unpaved


class _Paving:
    """With `means_only`, a panel may hold just the formula's mean, and is good for nothing but its own integral.

    A piece may then get no panels at all, and its integral is added to `unpaved`.
    """

    def __init__(self, pieces: Sequence[Piece], bits: int, means_only: bool) -> None:
        self.means_only = means_only
        self.pieces, self.bits, self.unit = pieces, bits, arb((1, -bits - 4))
        self.gaps = [gap(piece.left, piece.right) for piece in pieces]
        self.length = arb(sum((upper - lower for lower, upper in self.gaps), fmpq(0)))
        # Guesses that only steer the work: the integral of |f|, and the error below which nothing can be gained.
        self.mass, self.noise = arb(0), arb(0)
        self.queue: list[tuple[float, int, _Interval, arb]] = []
        self.ticket = count()
        self.found: list[tuple[int, fmpq, Panel]] = []
        self.unpaved = arb(0)

    @property
    def tolerance(self) -> arb:
        return (self.mass * self.unit / self.length).max(self.noise).upper()

    def panels(self) -> list[Panel]:
        for piece, (lower, upper) in zip(self.pieces, self.gaps, strict=True):
            self._sample(piece, lower, upper)
            if piece.formula.grade is Grade.ESTIMATED:
                self.noise = self.noise.max(noise_level(piece.formula, lower, upper))
        for index in range(len(self.pieces)):
            self._start(index)
        for looked_at in count():
            if not self.queue:
                break
            *_, interval, values = heapq.heappop(self.queue)
            if looked_at > MAX_INTERVALS or (looked_at % 256 == 255 and self._is_hopeless()):
                raise Undecided(f"the formula varies too fast near x = {self._shown(interval)}")
            if looked_at % 256 == 255:
                report(f"modelling the function: {len(self.found):,} panels")
            with precision(working_bits() + self._extra_bits(interval)):
                self._cover(interval, values)
        return [panel for *_, panel in sorted(self.found, key=lambda entry: entry[:2])]

    def _shown(self, interval: _Interval) -> str:
        place, point = self.pieces[interval.piece].place, Value(interval.lower)
        return shown(point if place is None else evaluate(place, {"x": point}))

    def _extra_bits(self, interval: _Interval) -> int:
        """What it takes to tell the ends apart, and for a stubborn interval, to see past terms that cancel."""
        formula, lower, upper = interval.formula, interval.lower, interval.upper
        is_stubborn = (
            not formula.is_total and formula.grade is not Grade.ESTIMATED and self._depth(interval) > 3
        )
        return depth_bits(lower, upper) + (
            lost_bits(formula, lower + (upper - lower) * _SAMPLE) if is_stubborn else 0
        )

    def _is_hopeless(self) -> bool:
        """Whether the waiting intervals would need far more panels than are allowed, to judge by samples."""
        if len(self.queue) < 64:
            return False
        for *_, waiting, _ in self.queue[:: len(self.queue) // 4]:
            for lower, upper in probes(waiting.lower, waiting.upper, 4 * MAX_INTERVALS // len(self.queue)):
                probe = _Interval(waiting.piece, lower, upper, None, None, waiting.formula)
                with precision(working_bits() + self._extra_bits(probe)):
                    if self._fit(probe, enclose(probe.formula, {"x": hull(lower, upper)})) is not None:
                        return False
        return True

    def _sample(self, piece: Piece, lower: fmpq, upper: fmpq) -> arb:
        value = enclose(piece.formula, {"x": arb(lower + (upper - lower) * _SAMPLE)})
        if value.is_finite():
            # Where terms cancel, the sample's own radius is all that this precision can see.
            size = value.abs_upper().max(value.rad() / self.unit) if piece.is_smooth else value.abs_upper()
            self.mass = self.mass.max(size * (upper - lower)).upper()
        return value

    def _start(self, index: int) -> None:
        piece, (lower, upper) = self.pieces[index], self.gaps[index]
        with precision(working_bits() + depth_bits(lower, upper)):
            if piece.polynomial is not None:
                left, right, center = piece.left.ball(), piece.right.ball(), hull(lower, upper).mid()
                polynomial = arb_poly(piece.polynomial)(arb_poly([center, 1]))
                self.found.append((index, lower, TaylorPanel(left, right, center, polynomial, arb(0))))
                return
            if self.means_only and piece.is_smooth and self._integrate_whole(piece, upper - lower):
                return
            start, start_ball = self._end(index, piece.left, 1)
            stop, stop_ball = self._end(index, piece.right, -1)
            self._push(_Interval(index, start, stop, start_ball, stop_ball, piece.formula))

    def _integrate_whole(self, piece: Piece, width: fmpq) -> bool:
        """Whether a primitive, or the series at a singular end, gave the piece's integral to the tolerance."""
        left, right = piece.left.ball(), piece.right.ball()
        ends = [end for end in ((piece.left, 1), (piece.right, -1)) if piece.may_be_singular_at(end[0])]
        whole = by_primitive(piece.formula, left, right)
        if whole is None and len(ends) == 1:
            whole = SingularEnd(piece.formula, *ends[0]).integral_across(right - left)
        if whole is None or not whole.rad() <= 8 * (self.tolerance * width).max(
            whole.abs_lower() * self.unit
        ):
            return False
        self.unpaved += whole
        self.mass = self.mass.max(whole.abs_lower()).upper()
        return True

    def _end(self, index: int, point: Value, side: int) -> tuple[fmpq, arb | None]:
        """Where the ordinary panels begin, and the end's ball if that is not the same number."""
        piece, (lower, upper) = self.pieces[index], self.gaps[index]
        if piece.may_be_singular_at(point):
            budget = (self.tolerance * self.length).max(self.unit**4)
            panel, other = SingularEnd(piece.formula, point, side).panel((upper - lower) / 4, budget)
            self.found.append((index, lower - 1 if side > 0 else upper + 1, panel))
            # A power too close to -1 for this precision has no finite bound yet.
            if (size := panel.absolute_integral(None, None)).is_finite():
                self.mass = self.mass.max(size).upper()
            return other, None
        if point.rational is not None:
            return point.rational, None
        return rational_ends(point.ball())[side < 0], point.ball()

    def _push(self, interval: _Interval) -> None:
        piece, lower, upper = self.pieces[interval.piece], interval.lower, interval.upper
        sample = self._sample(piece, lower, upper)
        if piece.formula.grade is Grade.ESTIMATED:
            ends = [
                enclose(piece.formula, {"x": arb(lower + (upper - lower) * fmpq(k, 97))}) for k in (1, 96)
            ]
            values = arb(0, 4 * (abs(sample) + abs(ends[0]) + abs(ends[1])))
        else:
            values = enclose(interval.formula, {"x": hull(lower, upper)})
        size = magnitude_bits(values * (upper - lower)) if values.is_finite() else float("inf")
        heapq.heappush(self.queue, (-size, -next(self.ticket), interval, values))

    def _depth(self, interval: _Interval) -> int:
        lower, upper = self.gaps[interval.piece]
        return int(((upper - lower) / (interval.upper - interval.lower)).floor().bit_length())

    def _cover(self, interval: _Interval, values: arb) -> None:
        index, lower, upper, *_ = interval
        is_estimated = interval.formula.grade is Grade.ESTIMATED
        if (fitted := self._fit(interval, values)) is not None:
            self.found.append(
                (index, lower, TaylorPanel(*interval.ends(), hull(lower, upper).mid(), *fitted))
            )
        elif self._depth(interval) > 12 * self.bits + (0 if is_estimated else 4096):
            raise Undecided(f"the formula seems to be singular near x = {self._shown(interval)}")
        else:
            middle = (lower + upper) / 2
            for half in (
                interval._replace(upper=middle, right=None),
                interval._replace(lower=middle, left=None),
            ):
                if self._depth(half) % 4 == 2 and self._depth(half) > 4 and not is_estimated:
                    half = half._replace(
                        formula=steadied(self.pieces[index].formula, (half.lower + half.upper) / 2)
                    )
                self._push(half)

    def _fit(self, interval: _Interval, values: arb) -> tuple[arb_poly, arb] | None:
        """A polynomial about the interval's midpoint and its error, if the interval need not be cut."""
        _, lower, upper, left, right, formula = interval
        ball = hull(lower, upper)
        is_estimated = formula.grade is Grade.ESTIMATED
        # Nothing is gained by cutting an interval that is hardly wider than its end's ball.
        is_stuck = any(end is not None and not 64 * end.rad() < upper - lower for end in (left, right))
        negligible = values.rad() * (upper - lower) * 2**10 <= self.tolerance * self.length
        if is_stuck or (
            values.is_finite() and negligible and (not is_estimated or self._depth(interval) > 20)
        ):
            return arb_poly([values.mid()]), values.rad()
        if is_estimated:
            # A narrow panel adds little to an integral, and a callable's samples are dear.
            tolerance = self.tolerance * (self.length / (2**10 * (upper - lower))).max(arb(1))
            fitted = interpolate(formula, ball.mid(), ball.rad(), tolerance)
            return fitted and (
                fitted[0],
                (fitted[1] + self.noise / 16 + abs(fitted[0][0]) * self.unit).upper(),
            )
        if self.means_only:
            if (mean := series_mean(formula, *interval.ends(), ball, self.tolerance)) is None:
                # Samples don't cancel as Taylor terms do, so they need few of the guard bits.
                with precision(working_bits() - max(guard_bits(self.bits) - 48, 0)):
                    mean = gauss_mean(formula, *interval.ends(), ball, self.tolerance)
            return None if mean is None else (arb_poly([mean]), arb(0))
        return taylor_polynomial(formula, ball.mid(), ball.rad(), self.tolerance)
