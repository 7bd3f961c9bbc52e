"""Opaque Python callables, evaluated through mpmath. Their balls are estimates, not enclosures."""

from collections.abc import Callable, Sequence
from typing import Any

from flint import arb

from exactsig.errors import InputError
from exactsig.numbers import mpmath_precision, to_rational, working_bits

_GUARD_BITS = 32
_FLOAT_BITS = 50


def estimate(function: Callable[..., Any], arguments: Sequence[arb]) -> arb:
    """The function at the balls' midpoints, with a radius for its likely rounding error."""
    import mpmath

    bits = working_bits()
    with mpmath_precision(bits + _GUARD_BITS):
        point = [mpmath.mpf(tuple(map(int, ball.mid().man_exp()))) for ball in arguments]
        try:
            result = function(*point)
        except ZeroDivisionError:
            return arb.nan()
        except (TypeError, AttributeError, ValueError) as error:
            raise InputError(f"the callable failed on the mpmath number {_shown(point)}: {error}") from error
        if isinstance(result, complex | mpmath.mpc):
            raise InputError(f"the callable is not real at {_shown(point)}")
        if isinstance(result, float | mpmath.mpf) and not mpmath.isfinite(result):
            return arb.nan()
    ball = arb(result) if isinstance(result, mpmath.mpf) else arb(to_rational(result))
    return ball * arb(1, (1, -_FLOAT_BITS if isinstance(result, float) else -bits))


def _shown(point: list[Any]) -> str:
    return ", ".join(f"{float(coordinate):.6g}" for coordinate in point)
