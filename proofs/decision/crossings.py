"""Counterexamples at a single point that may have no closed form, by the intermediate value theorem."""

from flint import fmpq

from exactsig.errors import ExactsigError
from exactsig.formulas import ZERO, Formula, enclose, replace
from exactsig.numbers import Value
from proofs.decision.boxes import Box, Interval, Point, balls, centre, pinned
from proofs.decision.enclosures import breaks, resolved, rough_signs
from proofs.decision.landmarks import guesses, watched
from proofs.decision.points import rough_sign_at, sign_at
from proofs.decision.question import Signs

_OFF_CENTRE = fmpq(63, 127)
_SCREENING_STEPS = 12
_WITNESS_STEPS = 110


def failing_crossing(margin: Formula, allowed: Signs, box: Box, name: str) -> Point | None:
    """A point on the box's middle line along `name` at which some part is 0, and the statement thereby false."""
    line = pinned(box, centre(box))
    for part in watched(margin):
        try:
            at_root = replace(margin, {part: ZERO})
        except ExactsigError:
            continue
        if name not in part.variables or (rough_signs(at_root, box) or set()) <= allowed:
            continue
        bracket = _narrow(part, line, name, Interval(*box[name].window), _SCREENING_STEPS)
        if bracket is None or (rough_signs(at_root, {**line, name: bracket}) or set()) <= allowed:
            continue
        bracket = _narrow(part, line, name, bracket, _WITNESS_STEPS)
        if bracket is not None and _fails_at_root(part, at_root, allowed, {**line, name: bracket}):
            tried = ({**centre(box), name: guess} for guess in guesses(margin, name, bracket))
            exact = (point for point in tried if sign_at(part, point) == 0)
            return next(exact, {**centre(box), name: Value.between(*bracket.window)})
    return None


def _fails_at_root(part: Formula, at_root: Formula, allowed: Signs, bracket: Box) -> bool:
    smooth = resolved(part, bracket)
    is_continuous = not breaks(smooth) and enclose(smooth, balls(bracket)).is_finite()
    signs = rough_signs(at_root, bracket)
    return is_continuous and signs is not None and not signs & allowed


def _narrow(part: Formula, line: Box, name: str, bracket: Interval, steps: int) -> Interval | None:
    """A small interval at whose ends the part certainly has opposite signs."""
    point = centre(line)
    lower, upper = bracket.window
    first, last = (rough_sign_at(part, {**point, name: end}) for end in (lower, upper))
    if not first or last != -first:
        return None
    for _ in range(steps):
        # Off the centre, so that a simple root is not hit exactly.
        middle = Interval(lower, upper).inside(_OFF_CENTRE)
        sign = rough_sign_at(part, {**point, name: middle})
        if not sign:
            return None
        lower, upper = (middle, upper) if sign == first else (lower, middle)
    return Interval(lower, upper)
