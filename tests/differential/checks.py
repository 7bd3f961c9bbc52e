"""What every case asserts of a value, and the numbers from which cases are drawn."""

from decimal import Context, Decimal

import mpmath
from flint import fmpq

from exactsig.numbers import Grade

# The independent methods run in their own mpmath context, far above the digits that are checked.
mp = mpmath.mp.clone()
mp.dps = 150
NOISE = mp.mpf(10) ** -110


def real(number):
    return mp.mpf(int(number.p)) / int(number.q) if isinstance(number, fmpq) else mp.mpf(number)


def rational(rng, size=3):
    """Mostly small and simple, so that coincidences are common."""
    denominator = rng.choice([1, 1, 1, 2, 2, 3, 4, 7, 1000])
    return fmpq(rng.randint(-size * denominator, size * denominator), denominator)


def nonzero(rng, size=3):
    return rational(rng, size) or fmpq(1)


def interval(rng):
    left = rational(rng, 2)
    return left, left + abs(nonzero(rng))


def assert_exact(value, expected):
    assert value.grade is Grade.EXACT, f"{value!r} is not exact"
    assert value.to_fraction().as_integer_ratio() == (expected.p, expected.q), f"{value} is not {expected}"


def assert_digits(rng, value, expected, scale=1):
    """At two precisions, the bounds hold `expected` and are a unit apart, and the decimal is its rounding.

    `scale` is the size of the terms that may have cancelled in `expected`.
    """
    expected, first = real(expected), rng.randint(1, 20)
    noise = NOISE * max(scale, abs(expected))
    for digits in (first, first + rng.randint(1, 25)):
        shown = value.to_json(digits) if value.rational is not None else _decimals(value, digits)
        lower, upper = mp.mpf(shown["lower"]), mp.mpf(shown["upper"])
        report = f"{shown} against {mp.nstr(expected, digits + 5)}"
        assert lower - noise <= expected <= upper + noise, f"wrong: {report}"
        assert upper - lower <= 2.1 * abs(expected) / mp.mpf(10) ** (digits - 1) + noise, f"wide: {report}"
        below, above = (_rounded(expected + side * noise, digits) for side in (-1, 1))
        assert below != above or Decimal(shown["decimal"]) == below, f"misrounded: {report}"


def _decimals(value, digits):
    # Printing a closed form takes far longer than the rest of a case.
    return dict(zip(("decimal", "lower", "upper"), value._decimal(digits), strict=True))


def _rounded(number, digits):
    return Context(prec=digits, Emin=-(10**17), Emax=10**17).create_decimal(mp.nstr(number, 130))
