"""Lower bounds on E(I), the integral over I of |N - f| - f, that hold for all values of N's parameters.

The integrand is at least -N everywhere, and at least w*N for any |w| <= 1 where f is 0. So a piecewise constant
weight turns a bound on E into a polynomial inequality, which z3 decides.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Rational

from proofs import Proof, follows
from proofs.djk.hat.setting import integral, x
from proofs.unhurried import for_all

# n0 = N(0), v is N at the breakpoint o, and d1, d2, d3 are the slopes of N from left to right.
l, n0, v, o, d1, d2, d3 = sympy.symbols("l n0 v o d1 d2 d3", real=True)
# A further neuron, k*relu(x - p).
k, p = sympy.symbols("k p", real=True)
FIRST_PIECE = n0 + d1 * x
LAST_PIECE = v + d3 * (x - o)

# (start, end, the affine part of N there, weight)
Stretch = tuple[Any, Any, Any, Any]


def at_least(bound: Any, stretches: Sequence[Stretch], given: Sequence[Any], neuron: Any = 0) -> Proof:
    """E over the adjoining stretches is at least `bound`, where N has the further term neuron*relu(x - p)."""
    total = sympy.S.Zero
    valid = [sympy.Eq(first[1], second[0]) for first, second in itertools.pairwise(stretches)]
    for start, end, line, weight in stretches:
        before, after = (sympy.Piecewise((point - p, point > p), (0, True)) for point in (start, end))
        total += weight * (integral(line, start, end) + neuron * (after**2 - before**2) / 2)
        valid += [start <= end, weight == -1 or sympy.And(abs(weight) <= 1, sympy.Or(end <= -1, start >= 1))]
    weights = ", ".join(f"{weight} on [{start}, {end}]" for start, end, _, weight in stretches)
    return follows(
        f"E([{stretches[0][0]}, {stretches[-1][1]}]) >= {bound}, given {', '.join(map(str, given))}",
        for_all(
            sympy.And(*valid, sympy.Ge(total, bound, evaluate=False)), given, f"with the weight {weights}"
        ),
    )


def with_last_piece(bound: Any, given: Sequence[Any], before: Sequence[Stretch] = ()) -> Proof:
    """A bound up to l + 1, when N is `LAST_PIECE` from 1 on. The weight turns halfway if N falls fast."""
    turning = [*before, (1, 1 + l / 2, LAST_PIECE, 1), (1 + l / 2, l + 1, LAST_PIECE, -1)]
    level = [*before, (1, l + 1, LAST_PIECE, 1)]
    is_steep = d3 * (l + 1) <= -v
    return at_least(bound, turning, [*given, is_steep]) & at_least(bound, level, [*given, ~is_steep])


def with_one_more_kink(bound: Any, value: Any, given: Sequence[Any], before: Sequence[Stretch] = ()) -> Proof:
    """A bound up to l + 1, when N(o) = `value` with o in [0, 1], and N has one breakpoint p after o.

    Each weight is orthogonal to x - o, so the slope at o drops out. The sign of the kink chooses between them.
    """
    line, h = value + d2 * (x - o), 1 - o
    start = [*before, (o, 1, line, -1)]
    concave = [(1, 1 + 2 * h, line, 1), (1 + 2 * h, 1 + 3 * h, line, -1), (1 + 3 * h, l + 1, line, 0)]
    convex = [(1, 1 + h / 2, line, Rational(4, 5)), (1 + h / 2, l + 1, line, 0)]
    given = [o >= 0, o <= 1, p >= o, *given]
    return at_least(bound, start + concave, [*given, k <= 0], k) & at_least(
        bound, start + convex, [*given, k > 0], k
    )
