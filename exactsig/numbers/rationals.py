"""Exact rationals: reading them from other types, and arithmetic that watches their size."""

import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz

from exactsig.errors import InputError, LimitError

# FLINT aborts the process when a number outgrows memory, so sizes are checked first.
MAX_RATIONAL_BITS = 2**22

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?", re.ASCII)
_HEXADECIMAL = re.compile(r"([+-]?)0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?", re.ASCII)


def to_rational(source: Any) -> fmpq:
    """The exact value of a number. Text is decimal, and a float is its binary value.

    >>> to_rational("0.1"), to_rational("-2/6"), to_rational(0.375), to_rational("0x1.8p-1")
    (1/10, -1/3, 3/8, 3/4)
    """
    kind = type(source)
    if kind is fmpq:
        return source  # type: ignore[no-any-return]
    if kind is int or kind is fmpz:
        return fmpq(source)
    if isinstance(source, str | Decimal):
        return _from_text(str(source))
    if not is_number(source):
        raise InputError(f"expected a real number, not {source!r:.60}")
    if isinstance(source, numbers.Rational):
        return fmpq(int(source.numerator), int(source.denominator))
    return _from_mpf(source) if hasattr(source, "_mpf_") else _from_float(source)


def is_number(source: object) -> bool:
    """Whether its type is one that holds a rational. Text and truth values are not."""
    if isinstance(source, int | fmpq | fmpz | numbers.Rational):
        return not isinstance(source, bool)
    return hasattr(source, "as_integer_ratio") or hasattr(source, "_mpf_")


def _from_float(source: Any) -> fmpq:
    try:
        return fmpq(*source.as_integer_ratio())
    except (OverflowError, ValueError):
        raise InputError(f"expected a finite number, not {source}") from None


def _from_mpf(source: Any) -> fmpq:
    if type(source).__name__ == "constant":
        raise InputError(f"mpmath's {source.name} has no fixed value; write it as a formula, such as 'pi'")
    negative, mantissa, exponent, _ = source._mpf_
    if not mantissa and exponent:
        raise InputError(f"expected a finite number, not {source}")
    # With gmpy2 the mantissa is an mpz, which FLINT rejects.
    return rational_power(fmpq(2), int(exponent)) * int(-mantissa if negative else mantissa)


def _from_text(text: str) -> fmpq:
    numerator, slash, denominator = text.partition("/")
    if not slash:
        return _from_literal(text)
    divisor = _from_literal(denominator)
    if divisor == 0:
        raise InputError(f"division by zero in {text!r:.60}")
    return _from_literal(numerator) / divisor


def _from_literal(text: str) -> fmpq:
    literal = text.strip().lower()
    if match := _DECIMAL.fullmatch(literal):
        sign, whole, fraction, exponent = match.groups("0")
        mantissa, base, shift = fmpz(whole + fraction), 10, len(fraction)
    elif match := _HEXADECIMAL.fullmatch(literal):
        sign, whole, fraction, exponent = match.groups("0")
        mantissa, base, shift = fmpz(int(whole + fraction, 16)), 2, 4 * len(fraction)
    else:
        raise InputError(f"expected a finite number, not {text!r:.60}")
    magnitude = mantissa * rational_power(fmpq(base), fmpz(exponent.lstrip("+")) - shift)
    return -magnitude if sign == "-" else magnitude


def check_size(bits: int | fmpz) -> None:
    """Refuse to build a rational of about `bits` bits if that is past the limit."""
    if bits > MAX_RATIONAL_BITS:
        raise LimitError(f"a number would have more than {MAX_RATIONAL_BITS * 3 // 10:,} digits, the limit")


def rational_power(base: fmpq, exponent: int | fmpz) -> fmpq:
    if base == 0 and exponent < 0:
        raise InputError("division by zero")
    if base.q == 1 and abs(base.p) <= 1:
        return base ** (2 + int(exponent % 2)) if exponent else fmpq(1)
    check_size((base.height_bits() - 1) * abs(int(exponent)))
    return base ** int(exponent)


def rational_root(base: fmpq, degree: fmpz) -> fmpq | None:
    """The root of a nonnegative rational, if that is rational too."""
    if degree > base.height_bits():
        return base if base in (0, 1) else None
    root = fmpq(base.p.root(int(degree)), base.q.root(int(degree)))
    return root if root ** int(degree) == base else None


def exact_sum(terms: Iterable[fmpq]) -> fmpq:
    """The sum, added as a balanced tree so that large denominators meet as late as possible."""
    level = list(terms) or [fmpq(0)]
    while len(level) > 1:
        odd_one = level[-1:] if len(level) % 2 else []
        level = [left + right for left, right in zip(level[::2], level[1::2], strict=False)] + odd_one
    return level[0]


def simplest_between(lower: fmpq, upper: fmpq) -> fmpq:
    """The rational of least denominator in [lower, upper], by continued fractions."""
    if lower <= 0 <= upper:
        return fmpq(0)
    if upper < 0:
        return -simplest_between(-upper, -lower)
    p, q, last_p, last_q = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while (whole := lower.ceil()) > upper:
        whole -= 1
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        lower, upper = 1 / (upper - whole), 1 / (lower - whole)
    return fmpq(whole * p + last_p, whole * q + last_q)


def to_fraction(rational: fmpq) -> Fraction:
    return Fraction(int(rational.p), int(rational.q))
