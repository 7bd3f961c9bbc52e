"""Branch and bound for a supremum: bound everything cheaply, and refine only what may hold the maximum."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count

from flint import arb, fmpq

from exactsig.calculus.extrema.arcs import Arc, Peak
from exactsig.calculus.extrema.curve import Curve, Tube, Window
from exactsig.errors import LimitError, Undecided
from exactsig.numbers import Value, precision, rational_ends, working_bits
from exactsig.progress import report

MAX_TUBES = 20_000_000
_FIRST_BITS = 32
_LEAST_STEP = 32


class Search:
    """The supremum of a curve times any of `signs`, refined in stages of rising precision.

    After each stage, `windows` holds every point at which the supremum is attained or approached, in its
    interior, and the next stage looks nowhere else.
    """

    def __init__(self, curve: Curve, signs: tuple[int, ...]) -> None:
        self.curve, self.signs = curve, signs
        self.bits = 0
        self.windows: list[Window] = []
        self.lower, self.upper = arb.neg_inf(), arb.pos_inf()

    def enclosure(self) -> arb:
        """The supremum, to about the working precision."""
        self.advance(working_bits())
        with precision(self.bits + self.curve.guard_bits):
            ball = self.lower.union(self.upper)
            return ball.nonnegative_part() if len(self.signs) == 2 else ball

    def within(self, window: Window) -> Search:
        """The same search, carried on in one window alone. Its `windows` vanish if that one is ruled out."""
        part = Search(self.curve, self.signs)
        part.bits, part.windows, part.lower = self.bits, [window], self.lower
        return part

    def corner(self) -> Value | None:
        """The one point of the windows that can hold the supremum, if that is proved."""
        windows = _widened(self.windows, self.curve.resolution)
        with precision(self.bits + self.curve.guard_bits):
            return self.curve.corner(windows[0][0], windows[-1][1])

    def span(self) -> arb:
        """A ball around the windows' part of the domain."""
        if not self.windows:
            raise Undecided(
                "this place comes close to the supremum, but more digits show that it falls short"
            )
        with precision(self.bits + self.curve.guard_bits):
            lower = arb(self.windows[0][0]).max(self.curve.start.ball())
            return lower.union(arb(self.windows[-1][1]).min(self.curve.stop.ball()))

    def advance(self, bits: int = _FIRST_BITS) -> None:
        while self.bits < bits and (self.windows or not self.bits):
            following = max(min(bits, 8 * self.bits), self.bits + _LEAST_STEP, _FIRST_BITS)
            with precision(following + self.curve.guard_bits):
                stage = _Stage(self.curve, self.signs, self.lower)
                windows = self.curve.gathered(_widened(self.windows, self.curve.resolution))
                windows = stage.run(windows or [stage.domain])
                self.lower, self.upper = stage.best, self.upper.min(stage.upper())
                self.windows, self.bits = windows, following


class _Stage:
    """One best-first search at the working precision."""

    def __init__(self, curve: Curve, signs: tuple[int, ...], best: arb) -> None:
        self.curve, self.signs, self.best = curve, signs, best
        self.domain = curve.hull()
        self.peaks: list[Peak] = []
        self._queue: list[tuple[arb, int, Arc | Window]] = []
        self._ticket = count()
        self._tubes = 0
        self._covered = fmpq(0)

    def run(self, windows: list[Window]) -> list[Window]:
        for x, value in self.curve.isolated:
            if x.ball() < windows[0][0] or x.ball() > windows[-1][1]:
                continue
            for sign in self.signs:
                height = value.ball() * sign
                self.best = max(self.best, height.lower())
                self.peaks.append(Peak(height.upper(), x.ball()))
        for window in windows:
            self._push(arb.pos_inf(), window)
        while self._queue:
            key, _, item = heappop(self._queue)
            if -key < self.best:
                break
            if isinstance(item, Arc):
                self._resolve(item)
            else:
                self._open(*item)
        self.peaks = [peak for peak in self.peaks if not peak.upper < self.best]
        return self._merged()

    def upper(self) -> arb:
        return max((peak.upper for peak in self.peaks), default=self.best)

    def _push(self, upper: arb, item: Arc | Window) -> None:
        if not upper < self.best:
            heappush(self._queue, (upper.neg(exact=True), next(self._ticket), item))

    def _open(self, lower: fmpq, upper: fmpq) -> None:
        if not self.curve.is_short(lower, upper):
            middle = (lower + upper) / 2
            for half in ((lower, middle), (middle, upper)):
                bound = self.curve.bound(*half)
                self._push(bound.upper() if bound.is_finite() else arb.pos_inf(), half)
            return
        self._covered += upper - lower
        report("searching for the supremum", float(self._covered / (self.domain[1] - self.domain[0])))
        self._screen(list(self.curve.tubes(lower, upper)))

    def _screen(self, tubes: list[Tube]) -> None:
        self._tubes += len(tubes)
        if self._tubes > MAX_TUBES:
            raise LimitError(f"the supremum may lie in any of more than {MAX_TUBES:,} pieces")
        ranges = [
            tube.polynomial(tube.left.union(tube.right) - tube.center) + arb(0, tube.error) for tube in tubes
        ]
        for tube, values in zip(tubes, ranges, strict=True):
            if not values.is_finite():
                raise Undecided(f"no finite bound was found near x = {tube.left.mid().str(10, radius=False)}")
        for sign in self.signs:
            # The highest tube raises the best value at once, so that few of the others are kept.
            ranked = [((values * sign).upper(), index) for index, values in enumerate(ranges)]
            for height, index in sorted(ranked, key=lambda pair: pair[0], reverse=True):
                if height < self.best:
                    break
                tube = tubes[index]
                arc = Arc.whole(tube if sign > 0 else tube._replace(polynomial=-tube.polynomial))
                self.best = max(self.best, arc.attained(arc.middle))
                self._push(arc.upper, arc)

    def _resolve(self, arc: Arc) -> None:
        self.best, peak = arc.resolve(self.best)
        if peak is not None:
            self.peaks.append(peak)
            return
        for half in arc.halves():
            self._push(half.upper, half)

    def _merged(self) -> list[Window]:
        # The margin lets the next stage tell a window's ends apart.
        margin = max(abs(end) for end in self.domain) / 2 ** (working_bits() - 4)
        return _widened(sorted(rational_ends(peak.where) for peak in self.peaks), margin)


def _widened(windows: list[Window], margin: fmpq) -> list[Window]:
    """Sorted windows with a margin on either side, joined where they meet."""
    joined: list[Window] = []
    for lower, upper in windows:
        if joined and lower - margin <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], upper + margin))
        else:
            joined.append((lower - margin, upper + margin))
    return joined
