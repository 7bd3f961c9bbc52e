"""The digits and bounds of many balls at once, without a `Value` for each."""

import math
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

from flint import arb

from exactsig.numbers import working_bits


def decimal_texts(balls: Iterable[arb], digits: int) -> list[tuple[str, str, str] | None]:
    """Each ball rounded to nearest, down and up; or None, unless all its points round alike in all three ways.

    >>> decimal_texts([-arb.pi(), arb(2)], 4)
    [('-3.142', '-3.142', '-3.141'), None]
    """
    least, most = 2 * 10 ** (digits - 1), 2 * 10**digits
    # This factor keeps a value off the ends of its ball, so a ball with one floor holds no whole value.
    blur = arb(1, (1, -working_bits()))
    scales: dict[int, tuple[arb, Decimal]] = {}
    found: list[tuple[str, str, str] | None] = []
    with localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, capitals=0, clamp=0, traps=[])):
        for ball in balls:
            size = abs(float(ball))
            decade = math.floor(math.log10(size)) if 0 < size < math.inf else 0
            if decade not in scales:
                place = decade + 1 - digits
                scales[decade] = 2 * blur / arb(10) ** place, Decimal(f"1e{place}")
            factor, unit = scales[decade]
            # The value in halves of a unit in the last place. Its size confirms the decade.
            halves = int((ball * factor).floor().unique_fmpz() or 0)
            if least < abs(halves) < most:
                below = unit * (halves >> 1)
                lower, upper = str(below), str(below + unit)
                found.append((upper if halves & 1 else lower, lower, upper))
            else:
                found.append(None)
    return found
