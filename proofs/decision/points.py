"""The sign of a formula at one exact point."""

import math
from collections.abc import Mapping
from functools import lru_cache

from exactsig.errors import ExactsigError
from exactsig.formulas import ZERO, Formula, enclose, integer_exponent, nodes, substitute
from exactsig.numbers import Grade, ball_sign
from proofs.decision.boxes import Point, point_balls

# SymPy can't be interrupted, so it is not asked to expand more than about this many terms.
_MAX_TERMS = 3000


def rough_sign_at(formula: Formula, point: Point) -> int | None:
    """The sign if one enclosure at the working precision shows it, with 0 for a ball that holds 0."""
    ball = enclose(formula, point_balls(point))
    return ball_sign(ball) or 0 if ball.is_finite() else None


def sign_at(formula: Formula, point: Point) -> int | None:
    """The true sign, or None if the formula is undefined there or can't be told from 0."""
    if sign := rough_sign_at(formula, point):
        return sign
    found = substituted(formula, point)
    if found is None or found.value is None:
        return None
    return _constant_sign(found)


@lru_cache(maxsize=4096)
def _constant_sign(constant: Formula) -> int | None:
    sign: int | None = constant.payload.sign()
    return 0 if sign is None and constant.payload.ball().is_finite() and vanishes(constant) else sign


def is_undefined_at(formula: Formula, point: Point) -> bool:
    found = substituted(formula, point)
    return found is not None and found.op == "undefined"


def substituted(formula: Formula, point: Mapping[str, object]) -> Formula | None:
    """None if the numbers grow too large, or a floor can't be decided."""
    try:
        return substitute(formula, point)
    except ExactsigError:
        return None


def vanishes(formula: Formula) -> bool:
    """True only if the formula is 0 wherever it is defined."""
    if formula is ZERO or formula.grade is not Grade.EXACT or _expanded_size(formula) > _MAX_TERMS:
        return formula is ZERO
    if "vanishes" not in formula.cache:
        from proofs.identities import is_zero, with_real_symbols

        formula.cache["vanishes"] = is_zero(with_real_symbols(formula.to_sympy()))
    return bool(formula.cache["vanishes"])


def _expanded_size(formula: Formula) -> int:
    sizes: dict[Formula, int] = {}
    for node in nodes(formula):
        parts = [sizes[arg] for arg in node.args]
        if node.op == "pow":
            exponent = min(abs(integer_exponent(node) or 1), _MAX_TERMS)
            size = math.comb(parts[0] + exponent - 1, exponent)
        elif node.op == "mul":
            size = math.prod(parts)
        else:  # most functions become two exponentials
            size = sum(parts) + (node.op != "add")
        sizes[node] = min(size, _MAX_TERMS + 1)
    return sizes[formula]
