"""The sign of a function of one variable, up to a tolerance, so that tangencies need no special case."""

from collections.abc import Callable, Sequence

from flint import arb, arb_poly

from exactsig.geometry.cubature.grids import Span
from exactsig.geometry.cubature.tiles import hull, middle
from exactsig.numbers import working_bits

# The first so many Taylor coefficients, for every centre in a ball.
Jet = Callable[[arb, int], Sequence[arb]]
# From `low` to `high`, sign * h >= -tolerance. The sign 0 means that |h| <= tolerance.
Run = tuple[Span, int]

_MAX_STEPS = 600
_MAX_NEWTON_STEPS = 200


def sign_runs(jet: Jet, span: Span, tolerance: arb) -> list[Run] | None:
    """Runs that tile the interval, from left to right."""
    runs: list[Run] = []
    pending = [span]
    for _ in range(_MAX_STEPS):
        if not pending:
            return runs
        low, high = part = pending.pop()
        if (found := _settled(jet, part, tolerance)) is None:
            pending += [(middle(part), high), (low, middle(part))]
            continue
        for piece, sign in found:
            if runs and (sign == 0 or runs[-1][1] in (0, sign)):
                runs[-1] = ((runs[-1][0][0], piece[1]), sign or runs[-1][1])
            else:
                runs.append((piece, sign))
    return None


def _sign(ball: arb, tolerance: arb) -> int | None:
    above, below = ball >= -tolerance, ball <= tolerance
    return int(above) - int(below) if above or below else None


def _settled(jet: Jet, span: Span, tolerance: arb) -> list[Run] | None:
    center, whole = middle(span), hull(span)
    offsets = whole - center
    for order in (4, 12, max(16, working_bits() // 3)):
        known = jet(center, order)[:order]
        # With the last coefficient taken over the interval, this encloses h, and its derivative h'.
        model = arb_poly([*known, jet(whole, order + 1)[order]])
        if (sign := _sign(model(offsets), tolerance)) is not None:
            return [(span, sign)]
        slope = model.derivative()(offsets)
        if slope.is_finite() and not slope.contains(0):
            return _monotone(jet, span, slope, tolerance)
        # A higher order pays only where h is far smaller than the remainder.
        if not abs(arb_poly(known)(offsets)) <= tolerance.max(model(offsets).rad() / 16):
            break
    return None


def _monotone(jet: Jet, span: Span, slope: arb, tolerance: arb) -> list[Run] | None:
    first, last = (_sign(jet(end, 1)[0], tolerance) for end in span)
    if first is None or last is None:
        return None
    if first * last >= 0:
        return [(span, first or last)]
    root = hull(span)
    for _ in range(_MAX_NEWTON_STEPS):
        guess = root.mid()
        value = jet(guess, 1)[0]
        if abs(value) <= tolerance and span[0] < guess < span[1]:
            return [((span[0], guess), first), ((guess, span[1]), last)]
        if value.contains(0):
            return None
        root = root.intersection(guess - divided(value, jet(root, 2)[1], slope))
    return None


def divided(value: arb, slope: arb, fallback: arb) -> arb:
    """value / slope, given two enclosures of a slope, of which `fallback` excludes zero."""
    best = slope if slope.is_finite() and slope.rad() < fallback.rad() and not slope.contains(0) else fallback
    if best.rel_accuracy_bits() > 4:
        return value / best
    # A quotient of wide balls would reach across zero, and Newton's method would stall.
    return (value / best.lower()).union(value / best.upper())
