"""The digits and bounds of many balls at once, without a `Value` for each."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from operator import mul

from flint import arb

from exactsig.numbers import working_bits


def decimal_texts(balls: list[arb], digits: int) -> list[tuple[str, str, str] | None]:
    """Each ball rounded to nearest, down and up; or None, unless all its points round alike in all three ways.

    >>> decimal_texts([-arb.pi(), arb(2)], 4)
    [('-3.142', '-3.142', '-3.141'), None]
    """
    sizes = map(abs, map(float, balls))
    decades = [math.floor(math.log10(size)) if 0 < size < math.inf else 0 for size in sizes]
    # This factor keeps a value off the ends of its ball, so a ball with one floor holds no whole value.
    blur = arb(1, (1, -working_bits()))
    factors = {decade: 2 * blur * arb(10) ** (digits - 1 - decade) for decade in set(decades)}
    units = {decade: Decimal(f"1e{decade + 1 - digits}") for decade in factors}
    floors = map(arb.unique_fmpz, map(arb.floor, map(mul, balls, map(factors.get, decades))))
    least, most = 2 * 10 ** (digits - 1), 2 * 10**digits
    found: list[tuple[str, str, str] | None] = []
    with localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, capitals=0, clamp=0, traps=[])):
        for floor, unit in zip(floors, map(units.__getitem__, decades), strict=True):
            # The value in halves of a unit in the last place. Its size confirms the decade.
            if floor is not None and least < abs(halves := int(floor)) < most:
                below = unit * (halves >> 1)
                lower, upper = str(below), str(below + unit)
                found.append((upper if halves & 1 else lower, lower, upper))
            else:
                found.append(None)
    return found
