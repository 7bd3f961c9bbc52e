"""Closed forms for zeros, guessed from a narrow ball and then proved."""

from contextlib import suppress

from flint import arb, fmpq

from exactsig.calculus.points import depth_bits, hull
from exactsig.errors import InputError
from exactsig.formulas import (
    Formula,
    add,
    call,
    constant,
    enclose,
    evaluate,
    exact_coefficients,
    multiply,
    nodes,
    variable,
)
from exactsig.numbers import PI, Grade, Value, magnitude_bits, precision, rational_ends, simplest_between

_MAX_PARTS = 8
_MAX_RATIO_BITS = 2**12


def simple_parts(formula: Formula) -> list[Formula]:
    """Parts that are often rational at a zero: x, x/pi, exponentials, logarithms, and angles over pi."""
    x, pi = variable("x"), constant(PI)
    parts = [x, x / pi]
    for node in nodes(formula):
        if node.op in ("exp", "log"):
            parts.append(node)
        elif node.op in ("sin", "cos", "tan", "sinc"):
            parts.append(node.args[0] / pi)
    return list(dict.fromkeys(parts))[:_MAX_PARTS]


def exact_zero(
    formula: Formula, parts: list[Formula], lower: fmpq, upper: fmpq, max_bits: int
) -> Value | None:
    """A zero at which one of the parts has a denominator of few bits. It may lie outside the interval."""
    for part in parts:
        with precision(depth_bits(lower, upper) + 64 if lower < upper else 64):
            span = hull(lower, upper)
            values = enclose(part, {"x": span})
            if not values.is_zero() and not (
                values.is_finite() and abs(magnitude_bits(values)) < _MAX_RATIO_BITS
            ):
                continue
            ratio = simplest_between(*rational_ends(values))
            # Every wide ball holds a simple rational, which then means nothing.
            stands_out = ratio.q.bit_length() <= max_bits and 16 * values.rad() * ratio.q**2 < 1
            guess = _solved(part, constant(ratio), span) if stands_out else None
        if guess is not None and guess.value is not None:
            # The formula may be undefined at a wrong guess.
            with suppress(InputError):
                image = evaluate(formula, {"x": guess.value})
                if image.grade is Grade.EXACT and image.sign() == 0:
                    return guess.value
    return None


def _solved(part: Formula, value: Formula, span: arb) -> Formula | None:
    """An x near the span at which the part has the value, if each step can be undone, down to x or a quadratic."""
    while part.op != "variable":
        inner = [arg for arg in part.args if arg.variables]
        others = [arg for arg in part.args if not arg.variables]
        if len(inner) != 1:
            return _root_near(part - value, span)
        if part.op in ("add", "mul"):
            value = value - add(others) if part.op == "add" else value / multiply(others)
        elif part.op in ("exp", "log"):
            value = call("log" if part.op == "exp" else "exp", value)
        elif part.op == "pow" and inner[0] is part.args[0] and _is_moderate(others[0].rational):
            value = abs(value) ** (1 / others[0]) * (-1 if enclose(inner[0], {"x": span}) < 0 else 1)
        else:
            return None
        (part,) = inner
    return value


def _root_near(quadratic: Formula, span: arb) -> Formula | None:
    match exact_coefficients(quadratic):
        case [c, b, a]:
            middle = constant(-b) / constant(2 * a)
            side = -1 if span < enclose(middle, {}) else 1
            return middle + side * call("sqrt", middle**2 - constant(c) / constant(a))
    return None


def _is_moderate(exponent: fmpq | None) -> bool:
    return exponent is not None and exponent.height_bits() <= 4
