"""The sign of a formula on an interval, from its zeros."""

from itertools import pairwise

from exactsig.errors import Undecided
from exactsig.formulas import Formula, evaluate
from exactsig.numbers import Value


def negative_point(root: Formula, low: Value, high: Value) -> tuple[bool | None, Value | None]:
    """Whether a formula in x is negative on some part of the interval (None if undecided), and where."""
    from exactsig.calculus import Function

    try:
        for piece in Function(root, low, high).pieces:
            if piece.formula.rational == 0:
                continue
            inner = [
                z
                for z in Function(piece.formula, piece.left, piece.right).zeros()
                if piece.left < z < piece.right
            ]
            for left, right in pairwise([piece.left, *inner, piece.right]):
                middle = (left + right) / 2
                if evaluate(piece.formula, {"x": middle}) < 0:
                    return True, middle
    except Undecided:
        return None, None
    return False, None
