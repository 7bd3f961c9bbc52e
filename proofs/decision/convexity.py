"""The sign of a function of several variables next to a corner at which it has an extremum of 0."""

from collections.abc import Sequence

from flint import arb

from exactsig.formulas import Formula, enclose
from proofs.decision.boxes import Box, Point, balls
from proofs.decision.enclosures import partial
from proofs.decision.points import sign_at


def curvature_sign(formula: Formula, box: Box, roots: Sequence[Point]) -> int | None:
    """The sign inside the box, if the formula is strictly convex or concave and leaves 0 at a corner that way.

    The formula has no branches, and `roots` are the corners at which it seems to vanish.
    """
    whole = balls(box)
    if not roots or not enclose(formula, whole).is_finite():
        return None
    hessian = [[enclose(partial(partial(formula, a), b), whole) for b in box] for a in box]
    for sign in (1, -1):
        is_definite = _is_positive_definite([[sign * entry for entry in row] for row in hessian])
        if is_definite and any(_starts_with(sign, formula, box, corner) for corner in roots):
            return sign
    return None


def _starts_with(sign: int, formula: Formula, box: Box, corner: Point) -> bool:
    """Whether the tangent plane at the corner has this sign, or is 0, throughout the box."""
    inward = {name: 1 if corner[name] is side.lower else -1 for name, side in box.items()}
    return sign_at(formula, corner) in (0, sign) and all(
        sign_at(partial(formula, name), corner) in (0, sign * inward[name]) for name in box
    )


def _is_positive_definite(matrix: list[list[arb]]) -> bool:
    """Whether every symmetric matrix in these balls is: all the pivots of elimination are positive."""
    while matrix:
        (pivot, *top), *rows = matrix
        if not pivot > 0:
            return False
        matrix = [
            [entry - row[0] * above / pivot for entry, above in zip(row[1:], top, strict=True)]
            for row in rows
        ]
    return True
