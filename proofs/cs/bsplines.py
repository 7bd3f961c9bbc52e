"""The B-splines M_n of Section 3, and their shifts h_r of (25)."""

from math import comb, factorial
from typing import Any

import sympy
from flint import fmpq, fmpq_poly

from exactsig.sigmoidal.kernels import BSpline, SplineScaling
from proofs import CS, Proof, check, claim, compare, counterexample, follows, identity
from proofs.cs.notation import CALCULUS, HALF, s, tends, x
from proofs.unhurried import for_all

ORDERS = range(1, 31)
n, i = sympy.Symbol("n", integer=True, positive=True), sympy.Symbol("i", integer=True)
ramp = sympy.Function("ramp")
"""ramp(p, t) stands for max(t, 0)**p / p!, whose primitive is ramp(p + 1, t)."""


def cells(pieces: Any, spline: BSpline) -> list[fmpq_poly]:
    """Pieces of a spline's φ or σ, each moved from its cell to [0, 1)."""
    return [piece(fmpq_poly([knot, 1])) for piece, knot in zip(pieces, spline.knots[:-1], strict=True)]


def term(order: Any, index: Any, at: Any, integrated: int = 0) -> Any:
    """A term of the definition of M_n or of its primitive, without the binomial coefficient."""
    return (-1) ** index * ramp(order - 1 + integrated, sympy.expand(order * HALF + at - index))


def _ramps_integrate() -> Proof:
    # (n + 1)! = (n + 1) n!, and n! cancels.
    return follows(
        "for n >= 0, max(t, 0)^(n+1)/(n+1)! is continuous, and the primitive of max(t, 0)^n/n!",
        identity((s**n / n).diff(s), s ** (n - 1)),
        tends((1 / s) ** n, s, 0),
        by=CALCULUS,
    )


def recurrence(width: int = 1) -> Proof:
    """For all n from the definition, and for `ORDERS` on the library's pieces."""
    own, previous = sympy.Symbol("binomial(n, i)"), sympy.Symbol("binomial(n, i - 1)")
    window = own * term(n, i, x + width * HALF, 1) - previous * term(n, i - 1, x - width * HALF, 1)
    one = fmpq_poly([1])
    expected, matches = [one], []
    for order in ORDERS:
        spline = BSpline(order)
        knots = tuple(fmpq(2 * place - order, 2) for place in range(order + 1))
        matches.append(spline.knots == knots and cells(spline.phi_pieces, spline) == expected)
        pieces = cells(spline.sigma_pieces, spline)
        expected = [ahead - behind for ahead, behind in zip([*pieces, one], [0 * one, *pieces], strict=True)]
    return follows(
        "M_1 is 1 on [-1/2, 1/2) and 0 elsewhere, and M_{n+1}(x) is the integral of M_n from x - 1/2 to x + 1/2",
        _ramps_integrate(),
        identity(
            window, (own + previous) * term(n + 1, i, x), "the definitions agree term by term, for all n"
        ),
        check(all(matches), f"the library's pieces obey this up to order {ORDERS[-1]}"),
        by="Pascal's rule",
    )


def _one_sided(spline: BSpline, derivative: int) -> tuple[fmpq, fmpq]:
    """The limits of a derivative of M_n at the left end of its support."""
    left, right = (spline.sigma_piece(index, derivative + 1)(spline.knots[0]) for index in (-1, 0))
    return left, right


@claim(
    "bspline-continuous",
    source=CS("Section 3"),
    scope="every n >= 1",
    corrected_by="bspline-in-phi",
    falsified={"order": 2},
)
def every_bspline_is_continuous(order: int = 1) -> Proof:
    """M_n is continuous, and so in Φ_C, for every n >= 1.

    M_1 is the indicator function of an interval.
    """
    spline = BSpline(order)
    left, right = _one_sided(spline, 0)
    return counterexample(
        "M_n is continuous",
        compare(left, "!=", right, "the limits from the left and from the right"),
        check(spline.membership()["Phi"].holds is False, "the library leaves it out of Φ"),
        n=order,
        x=spline.knots[0],
        jump=right - left,
    )


@claim(
    "spline-regularity",
    source=CS("Definition 4.2, (25)"),
    scope="every r >= 1",
    corrected_by="spline-regularity-corrected",
    falsified={"derivative": 1},
)
def spline_is_r_regular(derivative: int = 2) -> Proof:
    """h_r is of class C^r, as Definition 4.2 asks of an r-regular approximation.

    Left of 1, h_r(x) is max(x, 0)^r/r!, whose derivative of order r jumps at 0.
    """
    left, right = _one_sided(SplineScaling(2).spline, derivative)
    evidence = compare(left, "!=", right, f"the limits at 0 of the derivative of order {derivative} of h_2")
    return counterexample("h_r is of class C^r", evidence, r=2, x=0, derivative=derivative, jump=right - left)


@claim(
    "spline-regularity-corrected",
    source=CS("Definition 4.2, (25)"),
    scope="every r >= 1",
    method="the truncated powers, symbolically; the library's pieces in exact arithmetic",
    falsified={"gain": 1},
)
def spline_regularity(gain: int = 0) -> Proof:
    """h_r is of class C^(r-1), and its derivative of order r is a bounded step function. So it is h_{r+1} that
    meets Definition 4.2.

    By (25) h_r is a combination of shifts of max(x, 0)^r, the r-th primitive of a step. It is a shift of
    M_{r+1}, so it has compact support, which gives (19).
    """

    def has_the_jumps(order: int) -> bool:
        power = fmpq_poly([0, 1]) ** (order - 1 + gain) / factorial(order - 1)
        return BSpline(order).jumps == tuple((-1) ** at * comb(order, at) * power for at in range(order + 1))

    return follows(
        "h_r has r - 1 continuous derivatives",
        _ramps_integrate(),
        is_shifted_bspline(),
        support_grows(),
        check(all(map(has_the_jumps, ORDERS[1:])), f"the library's pieces are (25), for r < {ORDERS[-1]}"),
    )


def is_shifted_bspline() -> Proof:
    shifted = term(n + 1, i, x - (n + 1) * HALF)
    return identity(shifted, (-1) ** i * ramp(n, x - i), "h_r(x) = M_{r+1}(x - (r + 1)/2), term by term")


def support_grows() -> Proof:
    says = "by induction on the recurrence, M_n vanishes outside [-n/2, n/2]"
    return for_all("abs(y) > n/2", given=["abs(x) > (n + 1)/2", "abs(x - y) <= 1/2"], says=says)


def adds_up(order: int, total: Any = 1) -> Proof:
    """(φ2) for one order. The knots are 1 apart, so each cell holds one of the points x - k."""
    spline = BSpline(order)
    found = sum(cells(spline.phi_pieces, spline), fmpq_poly())
    return check(
        found == total, f"the {order} pieces of M_{order} add up to {total}, as polynomials", sum=found
    )
