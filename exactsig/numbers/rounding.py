"""Correct rounding of rationals and balls, to decimal text and to binary floats."""

import math
from typing import NamedTuple

from flint import arb, fmpq, fmpz

from exactsig.errors import InputError
from exactsig.numbers.balls import dyadic_ends, magnitude_bits, rational_ends


class Bracket(NamedTuple):
    """The interval from lower * 10**exponent to upper * 10**exponent."""

    lower: fmpz
    upper: fmpz
    exponent: int


def bracket(number: fmpq | arb, digits: int) -> Bracket:
    """A decimal interval that rounds to `digits` digits, in any direction, as `number` does."""
    if isinstance(number, arb) and number.is_exact() and abs(magnitude_bits(number)) < 2**16:
        number = rational_ends(number)[0]
    if isinstance(number, arb):
        known = min(number.rel_accuracy_bits(), number.bits() + 2**14) // 3
        middle, radius, exponent = number.mid_rad_10exp(max(digits, known) + 5)
        return Bracket(middle - radius, middle + radius, int(exponent))
    shift = digits + 3 - math.floor((number.p.bit_length() - number.q.bit_length()) * math.log10(2))
    scaled = number * fmpq(10) ** shift
    # A last digit of 1 stands for whatever remainder there is, and keeps it off ties.
    sticky = 10 * scaled.floor() + int(scaled.q != 1)
    return Bracket(sticky, sticky, -shift - 1)


def rounded_texts(ends: Bracket, digits: int) -> tuple[str, str, str]:
    """The text to which all of the bracket rounds (empty if there is none), and its ends rounded outward."""
    lower, upper = str(ends.lower), str(ends.upper)
    nearest, down, up = _roundings(lower, ends.exponent, digits)
    # Ends that share a further figure other than 0 or 5 round alike in every direction.
    shared = digits + 1 + (lower[0] == "-")
    if (
        len(lower) == len(upper) >= shared
        and lower[:shared] == upper[:shared]
        and lower[shared - 1] not in "05"
    ):
        return nearest, down, up
    other, _, up = _roundings(upper, ends.exponent, digits)
    return nearest if nearest == other else "", down, up


def _roundings(mantissa: str, exponent: int, digits: int) -> tuple[str, str, str]:
    """mantissa * 10**exponent to `digits` significant digits: to nearest with ties to even, down, and up."""
    if mantissa == "0":
        return "0", "0", "0"
    sign, figures = ("-", mantissa[1:]) if mantissa[0] == "-" else ("", mantissa)
    kept, dropped = figures[:digits].ljust(digits, "0"), figures[digits:].rstrip("0")
    leading = exponent + len(figures) - 1
    inner = outer = sign + _place_point(kept, leading)
    if dropped:
        stem = kept.rstrip("9")
        grown = stem[:-1] + chr(ord(stem[-1]) + 1) if stem else "1"
        outer = sign + _place_point(grown.ljust(digits, "0"), leading + (not stem))
    nearest = outer if dropped > "5" or (dropped == "5" and kept[-1] in "13579") else inner
    return (nearest, outer, inner) if sign else (nearest, inner, outer)


def _place_point(figures: str, leading: int) -> str:
    if -7 < leading < 0:
        return "0." + "0" * (-leading - 1) + figures
    if 0 <= leading < len(figures):
        return f"{figures[: leading + 1]}.{figures[leading + 1 :]}".rstrip(".")
    return f"{figures[0]}.{figures[1:]}".rstrip(".") + _exponent_text(leading)


def _exponent_text(exponent: int) -> str:
    # Python refuses to print an integer of more than 4,300 digits.
    return ("e" if exponent < 0 else "e+") + str(fmpz(exponent))


def proved_text(ends: Bracket, digits: int) -> str:
    """What can be said of a bracket whose ends round differently at `digits` digits.

    At a tie, one more digit is proved. Otherwise fewer are, and if none is, `0e-N` says "zero to N places".
    """
    largest = max(abs(ends.lower), abs(ends.upper))
    shared = len(str(largest)) - len(str(ends.upper - ends.lower)) + 1
    for count in range(min(digits + 1, shared), 0, -1):
        if text := rounded_texts(ends, count)[0]:
            return text
    return "0" + _exponent_text(ends.exponent + len(str(2 * largest)))


class FloatFormat(NamedTuple):
    """A binary format: bits of precision, and the exponents of the least and greatest normal numbers."""

    precision: int
    min_exponent: int
    max_exponent: int


FLOAT_FORMATS = {
    "float64": FloatFormat(53, -1022, 1023),
    "float32": FloatFormat(24, -126, 127),
    "float16": FloatFormat(11, -14, 15),
    "bfloat16": FloatFormat(8, -126, 127),
}


def float_format(dtype: object) -> FloatFormat:
    """The format for a name, or for a NumPy, JAX or PyTorch type."""
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    if name not in FLOAT_FORMATS:
        raise InputError(f"dtype must be one of {', '.join(FLOAT_FORMATS)}, not {name!r}")
    return FLOAT_FORMATS[name]


def nearest_float(number: fmpq | arb, form: FloatFormat) -> float | None:
    """The float of the format to which all of `number` rounds, in one step, if there is one."""
    if isinstance(number, fmpq):
        return _round_binary(int(number.p), int(number.q), 0, form)
    lower, upper = (
        _round_binary(int(mantissa), 1, int(shift), form) for mantissa, shift in dyadic_ends(number)
    )
    return upper if lower == upper else None


def _round_binary(numerator: int, denominator: int, shift: int, form: FloatFormat) -> float:
    """numerator / denominator * 2**shift, with ties to even, subnormals, and overflow to infinity."""
    size, sign = abs(numerator), -1.0 if numerator < 0 else 1.0
    leading = size.bit_length() - denominator.bit_length()
    leading += shift - (size << max(-leading, 0) < denominator << max(leading, 0))
    if size == 0 or leading < form.min_exponent - form.precision:
        return sign * 0.0
    if leading > form.max_exponent:
        return sign * math.inf
    last_place = max(leading, form.min_exponent) - form.precision + 1
    scale = shift - last_place
    divisor = denominator << max(-scale, 0)
    mantissa, remainder = divmod(size << max(scale, 0), divisor)
    mantissa += 2 * remainder + mantissa % 2 > divisor
    if mantissa.bit_length() + last_place > form.max_exponent + 1:
        return sign * math.inf
    return sign * math.ldexp(mantissa, last_place)
