"""Certified subdivision: settle each box by enclosures or by calculus, or else split it."""

import heapq
import itertools
import math
import time
from dataclasses import dataclass, field

from flint import arb

from exactsig.formulas import Formula, enclose, nodes, select_name
from exactsig.numbers import Value, precision
from proofs.decision.boxes import (
    Box,
    Interval,
    Point,
    balls,
    centre,
    corners,
    faces,
    free_names,
    grid,
    pinned,
)
from proofs.decision.crossings import failing_crossing
from proofs.decision.enclosures import breaks, partial, resolved, rough_signs
from proofs.decision.landmarks import critical, guesses, landmarks
from proofs.decision.points import is_undefined_at, rough_sign_at, sign_at
from proofs.decision.question import NULL, POSITIVE, Fails, Finding, Holds, Question, Undefined
from proofs.decision.signs import MAX_WORK, SignAnalysis
from proofs.decision.valleys import is_nonnegative

METHOD = "certified subdivision"
_LEAST_BITS, _MOST_BITS = 256, 8192
_MAX_TRIAL_POINTS = 48
_CLOSE_LOOK = 8
# A box has 3**n faces, so calculus is tried only with this many variables at most.
_MAX_CALCULUS_VARIABLES = 6
# Calculus and guessing are dear. After this many tries each gets one box in so many.
_FREE_TRIES = 60
_BOXES_PER_TRY = 12
_COST_OF_GIVING_UP = 10
# Once the statement is known to be undefined somewhere, this many more boxes are searched for a witness.
_BOXES_AFTER_UNDEFINED = 800


class _Refuted(Exception):
    def __init__(self, point: Point) -> None:
        self.point = point


@dataclass
class _Allowance:
    left: float = _FREE_TRIES

    def spend(self) -> bool:
        granted = self.left >= 1
        self.left -= granted
        return granted


@dataclass(order=True)
class _Task:
    priority: tuple[float, int]
    margin: Formula = field(compare=False)
    box: Box = field(compare=False)
    halvings: dict[str, float] = field(compare=False)


class Subdivision:
    """A search that can be resumed. It always takes the same steps, so only its patience depends on time."""

    def __init__(self, question: Question) -> None:
        self.question, self.allowed = question, question.allowed
        self.bits = _bits_for(question)
        self._stuck_at: Point | None = None
        self._undefined_at: Point | None = None
        # Boxes with the lowest bound come first. Those with no bound have a queue of their own, which
        # could otherwise starve the rest.
        self._queues: tuple[list[_Task], list[_Task]] = ([], [])
        self._serial = itertools.count()
        self._boxes, self._last_box = 0, 0
        self._calculus, self._guessing = _Allowance(), _Allowance()
        with precision(self.bits):
            self._push(question.margin, question.box, dict.fromkeys(question.box, 0.0))

    def attempt(self, seconds: float) -> Finding | None:
        deadline = time.thread_time() + seconds
        while any(self._queues) and not (self._undefined_at is not None and self._boxes > self._last_box):
            if time.thread_time() > deadline:
                return None
            self._boxes += 1
            for allowance in (self._calculus, self._guessing):
                allowance.left += 1 / _BOXES_PER_TRY
            queue = self._queues[self._boxes % 2] or self._queues[1 - self._boxes % 2]
            try:
                with precision(self.bits):
                    self._work_on(heapq.heappop(queue))
            except _Refuted as refutation:
                return Fails(METHOD, {name: refutation.point[name] for name in self.question.box})
        if self._undefined_at is not None:
            return Undefined(self._undefined_at)
        return Holds(METHOD) if self._stuck_at is None else None

    def trouble(self) -> Undefined | Point:
        """Why there is no answer: a point at which the statement is undefined, or near which it is open."""
        if self._undefined_at is not None:
            return Undefined(self._undefined_at)
        with precision(self.bits):
            waiting = [centre(queue[0].box) for queue in self._queues if queue]
        return self._stuck_at or (waiting[0] if waiting else {})

    def _push(self, margin: Formula, box: Box, halvings: dict[str, float]) -> None:
        ball = enclose(margin, balls(box))
        is_inequality = -1 not in self.allowed and 1 in self.allowed
        bound = float(ball.lower()) if ball.is_finite() and is_inequality else 0.0
        queue = self._queues[ball.is_finite()]
        heapq.heappush(queue, _Task((bound, next(self._serial)), margin, box, halvings))

    def _work_on(self, task: _Task) -> None:
        margin, box = resolved(task.margin, task.box), task.box
        signs = rough_signs(margin, box)
        if signs is not None and signs <= self.allowed:
            return
        names = [name for name in free_names(box) if name in margin.variables]
        box = pinned(box, {name: side.middle for name, side in box.items() if name not in names})
        if not names:
            self._settle_point(margin, centre(box))
            return
        if signs is not None and (face := self._lowest_face(margin, box, names)):
            self._push(margin, pinned(box, face), task.halvings)
            return
        if len(names) > 1 and self.allowed == POSITIVE | NULL and is_nonnegative(margin, box):
            return
        if rough_sign_at(margin, centre(box)) not in {0, *self.allowed}:
            self._test(margin, centre(box))
        if not self._by_calculus(margin, box, is_singular=signs is None):
            self._split(margin, box, task.halvings, min(names, key=task.halvings.__getitem__))

    def _split(self, margin: Formula, box: Box, halvings: dict[str, float], name: str) -> None:
        if halvings[name] > self.bits:
            self._stuck_at = centre(box)
            return
        side = box[name]
        cut = self._special_cut(margin, box, name) if self._guessing.spend() else None
        cut = side.middle if cut is None else cut
        for half in (Interval(side.lower, cut), Interval(cut, side.upper)):
            self._push(
                margin, {**box, name: half}, {**halvings, name: halvings[name] + _halvings(side, half)}
            )

    def _lowest_face(self, margin: Formula, box: Box, names: list[str]) -> Point:
        """The face that holds the minimum, along the axes on which the margin is monotonic."""
        if -1 in self.allowed or 1 not in self.allowed or breaks(margin):
            return {}
        slopes: dict[str, arb] = {name: enclose(partial(margin, name), balls(box)) for name in names}
        monotonic = [
            name for name in names if box[name].is_bounded and (slopes[name] >= 0 or slopes[name] <= 0)
        ]
        return {name: box[name].window[0 if slopes[name] >= 0 else 1] for name in monotonic}

    def _by_calculus(self, margin: Formula, box: Box, is_singular: bool) -> bool:
        is_touching = any(not rough_sign_at(part, c) for c in corners(box) for part in critical(margin))
        if not (is_touching or is_singular) or not self._calculus.spend():
            return False
        for corner in corners(box):
            self._test(margin, corner)
        if len(free_names(box)) > _MAX_CALCULUS_VARIABLES or self._undefined_at is not None:
            return False
        analysis = SignAnalysis()
        # The allowed signs of a closed condition pass from the interior to the faces by continuity.
        is_closed = 0 in self.allowed and not is_singular and _is_continuous(margin)
        for face in [box] if is_closed else reversed(list(faces(box))):
            signs = analysis.signs(margin, face)
            if not signs or not signs <= self.allowed:
                if signs and not signs & self.allowed:
                    self._sign_or_raise(margin, centre(face))
                self._calculus.left -= _COST_OF_GIVING_UP * min(analysis.work / MAX_WORK, 1)
                return False
        self._calculus.left += 2
        return True

    def _special_cut(self, margin: Formula, box: Box, name: str) -> Value | None:
        """A place for the cut at which something happens, which calculus can then start from."""
        marks = {n: [v for v in landmarks(margin, n) if box[n].surrounds(v)] for n in box}
        guessed = {n: guesses(margin, n, box[n]) if box[n].point is None else [] for n in box}
        others = {n: marks[n] + guessed[n] + box[n].ends for n in box if n != name}
        # A step function may be 0 on whole intervals, so only its switches tell where to cut.
        parts = [part for part in critical(margin) if part is not margin or not _is_step(margin)]
        for cut in marks[name] + guessed[name]:
            for point in grid({**others, name: [cut]}, _MAX_TRIAL_POINTS):
                self._test(margin, point)
                if any(name in part.variables and not rough_sign_at(part, point) for part in parts):
                    return cut
        if (crossing := failing_crossing(margin, self.allowed, box, name)) is not None:
            raise _Refuted(crossing)
        return marks[name][0] if marks[name] else None

    def _test(self, margin: Formula, point: Point) -> None:
        """Raise if the statement is found to be false at the point."""
        rough = rough_sign_at(margin, point)
        if rough == 0 and 0 in self.allowed:
            # An exact test of a true zero can be slow, and would refute nothing.
            with precision(_CLOSE_LOOK * self.bits):
                rough = rough_sign_at(margin, point)
        # At a jump the ball spans both branches, at any precision.
        if rough not in self.allowed or (rough == 0 and _may_jump(margin)):
            self._sign_or_raise(margin, point)

    def _settle_point(self, margin: Formula, point: Point) -> None:
        if self._sign_or_raise(margin, point) is None:
            self._stuck_at = point

    def _sign_or_raise(self, margin: Formula, point: Point) -> int | None:
        sign = sign_at(margin, point)
        if sign is not None and sign not in self.allowed:
            raise _Refuted(point)
        if sign is None and self._undefined_at is None and is_undefined_at(margin, point):
            self._undefined_at, self._last_box = point, self._boxes + _BOXES_AFTER_UNDEFINED
        return sign


def _is_continuous(margin: Formula) -> bool:
    """Where it is defined. A power with a variable exponent may jump at 0**0."""
    return not breaks(margin) and not any(
        node.op == "pow" and node.args[1].variables for node in nodes(margin)
    )


def _may_jump(margin: Formula) -> bool:
    return any(node.op == "floor" or not select_name(node) for node in breaks(margin))


def _is_step(margin: Formula) -> bool:
    return _may_jump(margin) and all(partial(margin, name).rational == 0 for name in margin.variables)


def _bits_for(question: Question) -> int:
    """Enough to resolve the smallest number that the question mentions, squared."""
    numbers = [node.rational for node in nodes(question.margin)]
    numbers += [end.rational for side in question.box.values() for end in side.ends]
    height = max((number.height_bits() for number in numbers if number is not None), default=0)
    return min(_LEAST_BITS + 2 * height, _MOST_BITS)


def _halvings(whole: Interval, part: Interval) -> float:
    """How many bisections this cut is worth. A thin slice should not be cut again before the other sides."""
    if not whole.is_bounded:
        return 1.0
    widths = [side.window[1].ball() - side.window[0].ball() for side in (whole, part)]
    gain = (widths[0] / widths[1]).log_base(2)
    return max(float(gain), 0.25) if gain.is_finite() else math.inf
