"""Fejér's kernel F: its decay, and the logarithm in its rate."""

from typing import Any

import sympy
from sympy import Ci, EulerGamma, Rational, log, oo, pi, sin

from exactsig.numbers import Value
from exactsig.sigmoidal import sigmoidal_series
from exactsig.sigmoidal.kernels import Fejer
from proofs import CS, Proof, claim, compare, counterexample, follows, for_each, identity, rounds_to
from proofs.cs.fourier import CONVOLUTION, fejer_transform, inverse_of_triangle
from proofs.cs.notation import (
    CALCULUS,
    FUBINI,
    POISSON,
    SINE_BOUND,
    N,
    evaluates,
    form,
    integral,
    s,
    t,
    tends,
    w,
    x,
)
from proofs.unhurried import for_all

_SCALED_ERRORS = {10: "1.8334", 100: "3.2992", 1000: "4.7651"}


@claim(
    "fejer-decay",
    source=CS("Section 3"),
    scope="any ε > 0",
    method="the values at odd multiples of π, and the limit laws",
    corrected_by="fejer-decay-corrected",
    falsified={"offset": 2},
)
def faster_than_quadratic(offset: int = 1) -> Proof:
    """F(x) = O(x^(-2-ε)) for some ε > 0.

    At every odd multiple of π, x² F(x) = 2/π. So x^(2+ε) F(x) is unbounded, whatever ε is.
    """
    point, epsilon = (2 * N + offset) * pi, sympy.Symbol("epsilon", positive=True)
    density = (1 - sympy.cos(x)) / (pi * x**2)
    return counterexample(
        "F(x) = O(x^(-2-ε))",
        identity(form(Fejer(), "phi"), density),
        evaluates(Fejer().phi, density, "the library's F is that"),
        identity((x**2 * density).subs(x, point), 2 / pi, f"x² F(x) = 2/π at x = {point}, for every N"),
        tends(2 / pi * point**epsilon, N, oo),
        x=point,
        **{"x**2*F(x)": 2 / pi},
    )


@claim(
    "fejer-decay-corrected",
    source=CS("Section 3"),
    scope="all real x",
    trusts=SINE_BOUND,
    falsified={"share": Rational(1, 2)},
)
def quadratic_decay(share: Any = 1) -> Proof:
    """F obeys (φ1) with α = 2: 0 <= F(x) <= 9/(2π) (1 + |x|)^-2.

    Below, t stands for sin(x/2). At 0 the bound holds by continuity.
    """
    scaled = (pi * form(Fejer(), "phi")).subs(sin(x / 2), t)
    constant = share * pi * Fejer().decay_constant(2).to_sympy()
    return follows(
        "F has (φ1) with the library's constant",
        identity(constant, share * Rational(9, 2), "that constant is 9/(2π)"),
        for_all(f"0 <= {scaled} <= {constant}/(1 + abs(x))**2", ["x != 0", "t**2 <= 1", "4*t**2 <= x**2"]),
    )


def _error_at_zero() -> Proof:
    """Only the zeroth term of Poisson's sum for K is left, since F(x - ·) F(y - ·) has its spectrum in [-2, 2]."""
    fejer = Fejer()
    return follows(
        "K(x, y) = k(x - y), so for f = x on [0, 1], w times the error at 0 is the integral over [0, w] of Q(t),"
        " the integral of k from t on",
        fejer_transform(),
        compare(2 * pi, ">", 2, "2πm lies beyond the spectrum of a product of two shifts of F"),
        inverse_of_triangle(2, form(fejer, "k")),
        evaluates(lambda at: fejer.k_phi(at, 0), form(fejer, "k"), "the library's K(x, 0) is k(x)"),
        by=[POISSON, CONVOLUTION, FUBINI],
    )


def _tail_bound(side: int) -> tuple[Any, Proof]:
    """A bound on Q(w) from above (side 1) or below (side -1)."""
    density, bound = 2 * (s + side) / (pi * s**3), (2 / w + side / w**2) / pi
    gap = sympy.expand(side * pi * (density - form(Fejer(), "k", s))).subs(sin(s), t)
    return bound, follows(
        f"Q(w) {'<=' if side > 0 else '>='} {bound}",
        for_all(gap >= 0, given=t**2 <= 1, says=f"k(s) {'<=' if side > 0 else '>='} {density}"),
        integral("integrating from w on", density, (s, w, oo), -bound.subs(w, s), bound),
        by=SINE_BOUND,
    )


def _scaled_error(weight: int) -> Value:
    return weight * sigmoidal_series("x", Fejer(), weight, (0, 1))(0)


@claim(
    "fejer-rate",
    source=CS("Theorems 2.6, 3.2(ii)"),
    scope="every φ in Φ, every f of class C¹ and all w > 0",
    method="a lower bound on the error that holds for all w >= 1, and the limit laws",
    corrected_by="first-moment-rate",
    falsified={"rate": log(w) / w},
)
def rate_is_one_over_w(rate: Any = 1 / w) -> Proof:
    """For every φ in Φ and every f of class C¹, the sup error of S_w f is at most a constant times 1/w.

    Take f = x on [0, 1] and the paper's own F, which is in Φ by partition-of-unity and fejer-decay-corrected.
    Then K(x, y) = k(x - y) with k(t) = 2 (t - sin t)/(π t³), and the error at 0 is a double integral of k.
    Since k >= 0 and k(t) >= 2 (t - 1)/(π t³), w times the error
    at 0 is at least (2 log w + 1/w - 1)/π for every w >= 1, which is unbounded. Theorem 3.2(ii) falls with it:
    f(0) = 0, so G_{N,w} f tends to S_w f as N grows, while the bound tends to (C_2 + C_3)/w.
    """
    tail, bounded = _tail_bound(-1)
    growth = (2 * log(w) + 1 / w - 1) / pi
    return counterexample(
        f"the error is O({rate})",
        quadratic_decay(),
        _error_at_zero(),
        bounded,
        integral("integrating from 1 to w", tail.subs(w, s), (s, 1, w), growth.subs(w, s), growth),
        tends(sympy.expand(growth / (w * rate)), w, oo),
        compare(_scaled_error(10), ">=", growth.subs(w, 10), "the library's operator obeys this at w = 10"),
        phi="F",
        f="x on [0, 1]",
        x=0,
        least_error=growth / w,
    )


@claim(
    "fejer-log-rate",
    source=CS("Theorem 2.6, for Fejér's kernel"),
    scope="f = x on [0, 1], as w grows",
    method="a closed form checked by differentiation, and the limit laws",
    trusts=[CALCULUS, "γ + log w - Ci(w) tends to 0 with w"],
    falsified={"constant": 0},
)
def logarithmic_rate(constant: Any = EulerGamma) -> Proof:
    """For F and f = x on [0, 1], w times the error at 0 is (2/π) (log w + γ) + o(1). It is 1.8334, 3.2992 and
    4.7651 at w = 10, 100 and 1000.

    The error times w is the integral over [0, w] of Q(t), the integral of k from t on, where
    K(x, y) = k(x - y). That is w Q(w) + (2/π) (γ + log w - Ci(w) + sin(w)/w - 1), as both vanish at 0 and
    have the same derivative. Bounds on k from either side squeeze w Q(w) to 2/π.
    """
    rest = 2 / pi * (EulerGamma + log(w) - Ci(w) + sin(w) / w - 1)
    squeeze = [proof & tends(w * bound, w, 2 / pi) for bound, proof in map(_tail_bound, (-1, 1))]
    return follows(
        "the expansion holds",
        _error_at_zero(),
        identity(rest.diff(w), w * form(Fejer(), "k", w), "the derivatives agree, as Q' = -k"),
        *squeeze,
        tends(sympy.expand(2 / pi + rest - 2 / pi * (log(w) + constant)), w, 0),
        for_each(
            "w", _SCALED_ERRORS, lambda at: rounds_to(_scaled_error(at), _SCALED_ERRORS[at]), "the table"
        ),
    )
