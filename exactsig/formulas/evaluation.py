"""A formula's value at a point, and its range on a box of real numbers."""

from collections.abc import Mapping
from functools import reduce

from flint import arb

from exactsig.errors import InputError
from exactsig.formulas.callables import estimate
from exactsig.formulas.program import integer_exponent, run
from exactsig.formulas.tree import Formula, select_name, substitute
from exactsig.numbers import Value, integer_power


def evaluate(root: Formula, point: Mapping[str, object]) -> Value:
    """The value at a point, exact if the point and the formula's constants are."""
    result = substitute(root, point)
    if result.op == "undefined":
        place = ", ".join(f"{name} = {value}" for name, value in point.items())
        raise InputError(f"the formula is undefined at {place:.80}: {result.payload}")
    if result.variables:
        raise InputError(f"no value was given for {', '.join(sorted(result.variables))}")
    # What is left is a callable, or a switch whose sign could not be decided.
    return Value.computed(lambda: enclose(result, {}), result.grade) if result.value is None else result.value


def enclose(root: Formula, box: Mapping[str, arb]) -> arb:
    """A ball around all the values on the box. It is not finite if the formula may be undefined there."""
    result: arb | None = run(root, box, _real_rule)
    return arb.nan() if result is None else result


def _real_rule(node: Formula, args: list[arb]) -> arb | None:
    first = args[0]
    # FLINT gives some functions of NaN a finite range.
    if not first.is_finite():
        return None
    match node.op:
        case "select":
            return _select(node, args)
        case "pow":
            exponent = integer_exponent(node)
            return _real_power(first, args[1]) if exponent is None else _integer_power(first, exponent)
        case "opaque":
            return estimate(node.payload, args)
        case "deflate":
            return None
    return getattr(first, node.op)()  # type: ignore[no-any-return]


def _integer_power(base: arb, exponent: int) -> arb:
    power = integer_power(base, exponent)
    return power if exponent % 2 else power.nonnegative_part()


def _real_power(base: arb, exponent: arb) -> arb | None:
    if not exponent.is_finite():
        return None
    if base >= 0 and not base > 0 and exponent > 0:
        return arb(0, (base.upper() ** exponent).upper()).nonnegative_part()
    return base**exponent


def _select(node: Formula, args: list[arb]) -> arb | None:
    switch, negative, zero, positive = args
    if switch < 0:
        return negative
    if switch > 0:
        return positive
    possible = [zero, *([] if switch >= 0 else [negative]), *([] if switch <= 0 else [positive])]
    if any(ball is None or not ball.is_finite() for ball in possible):
        return None
    if "name" not in node.cache:
        node.cache["name"] = select_name(node)
    match node.cache["name"] if len(possible) == 3 else None:
        case "abs":
            hull = arb(0).union(switch.abs_upper())
        case "max":
            hull = negative.max(positive)
        case "min":
            hull = negative.min(positive)
        case _:
            hull = reduce(arb.union, possible)
    # Rounding must not push a range that starts at zero below it, or its square root would be lost.
    is_nonnegative = node.cache["name"] == "abs" or (any if node.cache["name"] == "max" else all)(
        ball >= 0 for ball in possible
    )
    return hull.nonnegative_part() if is_nonnegative else hull
