"""Comparisons of constants, exact or certified."""

from decimal import Decimal
from typing import Any

from exactsig.errors import InputError
from exactsig.formulas import number
from exactsig.numbers import Grade, Value
from proofs.proof import Proof, Verdict, undecided

# The signs of left - right that each relation allows.
SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
_SHOWN_DIGITS = 12
_LONGEST_FRACTION = 40


def compare(left: Any, relation: str, right: Any, says: str = "") -> Proof:
    """Compare two constants: numbers, `Value`s, SymPy constants or text such as "pi/2".

    >>> compare("pi", "<", "22/7").verdict
    <Verdict.PROVED: 'proved'>
    """
    if relation not in SIGNS:
        raise InputError(f"unknown relation {relation!r}; use one of {', '.join(SIGNS)}")
    first, second = number(left), number(right)
    sign = first.compare(second)
    sides = {"left": _shown(first), "right": _shown(second)}
    figures = f"{sides['left']} {relation} {sides['right']}"
    says = f"{says}: {figures}" if says else figures
    grades = {first.grade, second.grade}
    if Grade.ESTIMATED in grades:
        return undecided(says, "an estimated value proves nothing")
    if sign is None:
        return undecided(says, "the two sides could not be told apart")
    method = "exact arithmetic" if grades == {Grade.EXACT} else "certified enclosures"
    if sign in SIGNS[relation]:
        return Proof(verdict=Verdict.PROVED, says=says, method=method)
    return Proof(verdict=Verdict.REFUTED, says=says, method=method, witness=sides)


def rounds_to(value: Any, decimal: str, says: str = "") -> Proof:
    """`value` is within half a unit of the last digit of `decimal`.

    >>> rounds_to("exp(1)", "2.71828").verdict
    <Verdict.PROVED: 'proved'>
    """
    half_unit = Value(f"5e{Decimal(decimal).as_tuple().exponent}") / 10
    constant = number(value)
    proof = compare(abs(constant - Value(decimal)), "<=", half_unit)
    return proof.saying(f"{says or _shown(constant)} rounds to {decimal}")


def _shown(value: Value) -> str:
    if value.rational is not None and len(text := str(value.rational)) <= _LONGEST_FRACTION:
        return text
    return f"{value.digits(_SHOWN_DIGITS)}…"
