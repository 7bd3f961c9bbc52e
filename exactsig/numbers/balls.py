"""Operations on balls that python-flint lacks, or answers with NaN."""

from typing import TypeVar

from flint import acb, arb, fmpq, fmpz

from exactsig.errors import Undecided
from exactsig.numbers.context import precision
from exactsig.numbers.rationals import rational_power

Ball = TypeVar("Ball", arb, acb)


def ball_sign(ball: arb) -> int | None:
    """The sign that all of the ball shares, or None."""
    if ball > 0:
        return 1
    if ball < 0:
        return -1
    return 0 if ball.is_zero() else None


def integer_power(base: Ball, exponent: int) -> Ball:
    """base**exponent, also for a ball centred on zero, where FLINT's power is NaN."""
    if exponent < 0:
        return integer_power(1 / base, -exponent)
    if exponent == 0 or not base.is_finite() or not base.mid().is_zero():
        return base**exponent
    bound = (base.abs_upper() ** exponent).upper()
    if isinstance(base, acb):
        return acb(arb(0, bound), arb(0, bound))
    return arb(0, bound) if exponent % 2 else arb(0, bound).nonnegative_part()


def dyadic_ends(ball: arb) -> tuple[tuple[fmpz, fmpz], tuple[fmpz, fmpz]]:
    """(mantissa, exponent) of a lower and of an upper bound, whatever the working precision."""
    if not ball.is_finite():
        raise Undecided("no finite enclosure was found")
    with precision(ball.bits() + max(0, min(ball.rel_accuracy_bits(), 4 * ball.bits() + 2**14)) + 64):
        return ball.lower().man_exp(), ball.upper().man_exp()


def rational_ends(ball: arb) -> tuple[fmpq, fmpq]:
    """Exact lower and upper bounds. `arb.fmpq()` can't be trusted with large exponents."""
    lower, upper = (mantissa * rational_power(fmpq(2), exponent) for mantissa, exponent in dyadic_ends(ball))
    return lower, upper


def magnitude_bits(ball: arb) -> int:
    """An integer n with |ball| <= 2**n, close to the least. Zero gives a very negative one."""
    mantissa, exponent = ball.abs_upper().man_exp()
    return int(exponent + mantissa.bit_length()) if mantissa else -(2**62)
