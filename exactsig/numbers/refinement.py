"""The precision loop: raise the precision until a question about a number is settled, or give up."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from flint import arb, fmpq

from exactsig.errors import InputError, LimitError, Undecided
from exactsig.numbers.balls import ball_sign, magnitude_bits, rational_ends
from exactsig.numbers.context import precision
from exactsig.numbers.identities import equals_rational
from exactsig.numbers.node import Grade, Node, enclose_all, operands_first
from exactsig.numbers.rationals import simplest_between

MAX_DIGITS = 1_000_000
# How many bits of cancellation are chased before a number counts as indistinguishable from zero or a tie.
COMPUTED_REACH = 2048
_EXACT_REACH = 2**17
_GUESS_BITS = 2**14
# With these spare bits, about one rounding in 2**10 needs a second evaluation.
_SPARE_BITS = 10
_GUARD_BITS = 10

Answer = TypeVar("Answer")


@lru_cache(typed=True)
def bits_for(digits: int) -> int:
    """The relative accuracy that stands for `digits` significant digits."""
    if isinstance(digits, bool) or not hasattr(digits, "__index__") or digits < 1:
        raise InputError(f"digits must be a positive integer, not {digits!r}")
    if digits > MAX_DIGITS:
        raise LimitError(f"digits is limited to {MAX_DIGITS:,}")
    return math.ceil(digits * math.log2(10)) + _SPARE_BITS


def _rounded_up(bits: int) -> int:
    # Few distinct precisions, so that what a source caches for one value serves the next.
    return -(-bits // 16) * 16


def _cap(node: Node, goal: int) -> int:
    if node.grade is Grade.EXACT:
        # The sine of a long integer needs as many bits as the integer has.
        leaves = (leaf.rational.height_bits() for leaf in operands_first([node]) if leaf.rational is not None)
        return 2 * goal + _EXACT_REACH + min(max(leaves, default=0), 3 * _EXACT_REACH)
    reach: int = min(leaf.args[0].reach for leaf in operands_first([node]) if leaf.op == "source")
    return goal + _GUARD_BITS + reach + min(goal, reach)


def _next_bits(node: Node, goal: int) -> int | None:
    """The precision to try next, or None at the cap."""
    cap, accuracy = _cap(node, goal), node.enclosure.rel_accuracy_bits()
    if 0 < accuracy < goal:
        # The sign is known, and so is the number of bits that cancel: worth going past the cap for.
        wanted = node.bits + max(goal - accuracy + 2 * _GUARD_BITS, node.bits // 4)
        return _rounded_up(wanted) if node.bits < cap + goal else None
    return _rounded_up(min(2 * node.bits, cap)) if node.bits < cap else None


def _recognise_rational(node: Node) -> None:
    """Record that a closed form is rational, if it is the simplest rational in its enclosure."""
    ball = node.enclosure
    if node.grade is not Grade.EXACT or not ball.is_finite():
        return
    if ball.contains(0):
        candidate = fmpq(0)
    elif abs(magnitude_bits(ball)) < _EXACT_REACH:
        # A continued fraction takes quadratic time, so a long ball is shortened.
        with precision(_GUESS_BITS):
            candidate = simplest_between(*rational_ends(+ball))
    else:
        return
    # Every narrow ball holds rationals of half its accuracy; only a much simpler one is worth a test.
    if 2 * candidate.q.bit_length() < max(min(node.bits, _GUESS_BITS) - 16, 4) and equals_rational(
        node, candidate
    ):
        node.rational = candidate


def _enclosures(node: Node, goal: int) -> Iterator[arb]:
    """Ever tighter enclosures, ending at the cap or when the number turns out to be rational."""
    bits: int | None = _rounded_up(goal + _GUARD_BITS)
    attempts = 0
    while bits is not None and node.rational is None:
        with precision(bits):
            ball = node.ball()
        yield ball
        attempts += 1
        if attempts in (2, 5):
            with precision(bits):
                _recognise_rational(node)
        bits = _next_bits(node, goal)


def settle(node: Node, goal: int, answer: Callable[[arb], Answer | None]) -> Answer | None:
    """The first answer that an enclosure gives. On None, look at `node.rational` and `node.enclosure`."""
    if node.rational is not None:
        return None
    if node.bits >= goal and node.enclosure.is_finite() and (found := answer(node.enclosure)) is not None:
        return found
    for ball in _enclosures(node, goal):
        if ball.is_finite() and (found := answer(ball)) is not None:
            return found
    return None


def sign_of(node: Node) -> int | None:
    if node.rational is None and node.bits and (known := ball_sign(node.enclosure)) is not None:
        return known
    found = settle(node, 54, ball_sign)
    if node.rational is not None:
        return (node.rational.p > 0) - (node.rational.p < 0)
    return found


def refine_all(values: Iterable[Node], digits: int) -> None:
    """Compute all the values to `digits` significant digits or to the cap, batching those with one source."""
    goal = bits_for(digits)
    pending = [value for value in values if value.rational is None]
    bits = _rounded_up(goal + _GUARD_BITS)
    while pending:
        with precision(bits):
            enclose_all(pending)
            short = [value for value in pending if value.enclosure.rel_accuracy_bits() < goal]
            for value in short:
                if 2 * goal < value.bits < 16 * goal:
                    _recognise_rational(value)
        steps = [(value, _next_bits(value, goal)) for value in short if value.rational is None]
        for value, step in steps:
            if step is None:
                require_finite(value)
        pending = [value for value, step in steps if step is not None]
        bits = max((step for _, step in steps if step is not None), default=0)


def require_finite(node: Node) -> arb:
    if not node.enclosure.is_finite():
        raise Undecided("no finite enclosure was found: the value is undefined, or too large to compute")
    return node.enclosure
