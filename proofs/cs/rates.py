"""Convergence of the operators, and the constants in their rates."""

from typing import Any

import sympy
from flint import fmpq, fmpq_poly
from sympy import oo

from exactsig.formulas import from_polynomial
from exactsig.numbers import Value
from exactsig.sigmoidal import Operator, approximate, quasi_interpolant, sigmoidal_series
from exactsig.sigmoidal.accuracy import rate_constant
from exactsig.sigmoidal.kernels import BSpline, Logistic, Tanh
from proofs import CS, Proof, all_of, claim, compare, follows, for_each, identity, on_instances, rounds_to
from proofs.cs.bsplines import cells
from proofs.cs.notation import ALPHA, CALCULUS, FUBINI, form, integral, k, power_tail, s, sigma, t, tends, x
from proofs.cs.truncation import tails_are_small
from proofs.unhurried import decide, for_all

SHARP = ("1/2", "335/576", "95/144", "540863/737280", "20783/25920")
u = sympy.Symbol("u", real=True)


def error_formula(factor: int = 2) -> Proof:
    """The error is the integral of D(wx, wy) f'(y), with D(u, t) = Σ φ(t - k) (σ(u - k) - [t < u]) by (φ2)."""
    here, mass = sigma(u - k), sigma(t - k)
    before, after = (1 - here) * here, here * (1 - here)
    return follows(
        "for φ >= 0, the integral of |D(u, t)| over t is 2 Σ σ(u - k) (1 - σ(u - k))",
        for_all("p*(q - 1) <= 0 <= p*q", ["p >= 0", "0 <= q <= 1"], "all terms of D have the sign of t - u"),
        integral("term k, left of u", (1 - here) * mass.diff(t), (t, -oo, u), (1 - here) * mass, before),
        integral("term k, right of u", here * mass.diff(t), (t, u, oo), here * mass, after),
        identity(before + after, factor * here * (1 - here), "the two parts add up"),
        by=FUBINI,
    )


@claim(
    "sharp-rate-constant",
    source=CS("Theorem 2.6"),
    scope="every φ in Φ; the values for M_2 to M_6",
    method="the error as an integral of f'; polynomial maxima by z3, attained by the library's operator",
    trusts=["the dominated convergence theorem", CALCULUS],
    falsified=[{"factor": 1}, {"constants": ("1/2", "334/576")}, {"constants": ("501/1000",)}],
)
def sharp_constant(factor: int = 2, constants: tuple[str, ...] = SHARP) -> Proof:
    """The printed constant of Theorem 2.6 is a divergent integral. The least C with error <= C sup|f'|/w for all
    f, w and intervals at once is the supremum over u of 2 Σ σ(u - k) (1 - σ(u - k)): 1/2, 335/576, 95/144,
    540863/737280 and 20783/25920 for M_2 to M_6.

    By (φ2) the error at x is the integral of D(wx, wy) f'(y) over [a, b], where D(u, t) is the sum of
    φ(t - k) (σ(u - k) - [t < u]). So the integral of |D(u, ·)| bounds it. D has the sign of t - u, so
    f(y) = |y - x| attains the bound as the interval grows, and the smooth sqrt((y - x)² + ε) comes as near as
    one likes. The paper instead integrates (1 + |z - y|)^-α over the plane, and each z adds the same 2/(α - 1).
    The supremum can be infinite too, as fejer-rate shows.
    """

    def for_spline(order: int) -> Proof:
        spline, constant = BSpline(order), constants[order - 2]
        total = sum((2 * piece * (1 - piece) for piece in cells(spline.sigma_pieces, spline)), fmpq_poly())
        corner = sigmoidal_series("abs(x)", spline, 1, (-order, order))
        point = spline.knots[order // 2] + fmpq(1, 3)
        elsewhere = sigmoidal_series(f"abs(x - ({point}))", spline, 1, (-order - 1, order + 1))
        return all_of(
            [
                compare(
                    elsewhere(point),
                    "==",
                    total(fmpq(1, 3)),
                    f"the error of S_1 |x - u| at u = {point} is the sum",
                ),
                decide(f"{from_polynomial(total)} <= {constant}", x=(0, 1)).saying(
                    f"the sum is <= {constant}"
                ),
                compare(corner(0), "==", constant, "the error of S_1 |x| at 0"),
                compare(rate_constant(spline), "==", constant, "the library's constant"),
            ]
        )

    return all_of(
        [
            follows(
                "the printed integral diverges", power_tail(sympy.S.One), tends(2 * s / (ALPHA - 1), s, oo)
            ),
            error_formula(factor),
            for_each("n", range(2, 2 + len(constants)), for_spline),
        ]
    )


@claim(
    "first-moment-rate",
    source=CS("Theorems 2.6, 3.2(ii)"),
    scope="every φ in Φ with a finite first moment, as when α > 2; every f of class C¹, and all w > 0",
    method="the error as an integral of f', and a sum compared with an integral",
    trusts=[CALCULUS, FUBINI, "the integral test for a monotone series"],
    falsified={"factor": "1/4"},
)
def rate_with_a_first_moment(factor: Any = 2) -> Proof:
    """If m, the integral of |t| φ(t), is finite, the sup error of S_w f is at most 2 (1 + m) sup|f'|/w. With
    this for its term C_2/w, Theorem 3.2(ii) holds too.

    In the constant of sharp-rate-constant, bound σ (1 - σ) by σ left of 0 and by 1 - σ right of it. Both fall
    away from 0, so the sum is at most σ(0) + 1 - σ(0) plus their integrals over the half lines. By Tonelli's
    theorem those add up to m. The other terms of Theorem 3.2(ii) are those of tail-bound.
    """

    def for_spline(order: int) -> Proof:
        spline = BSpline(order)
        # The moment is twice the integral of σ over the left half line, and the knots of an even order are whole.
        moment = 2 * sum(piece.integral()(1) for piece in cells(spline.sigma_pieces, spline)[: order // 2])
        return compare(
            rate_constant(spline), "<=", Value(factor) * (1 + moment), "the library's constant and 2 (1 + m)"
        )

    return follows(
        "the rate is 1/w",
        error_formula(),
        for_all(f"q*(1 - q) <= {factor}/2*min(q, 1 - q)", given="0 <= q <= 1"),
        follows("m is finite when α > 2, as |t| (1 + |t|)^-α <= (1 + |t|)^-(α-1)", power_tail(sympy.S.One)),
        for_each("n", (2, 4, 6), for_spline),
        tails_are_small(),
    )


def _converges(first: Operator, second: Operator, share: Any, *lipschitz: Any) -> Proof:
    before, after = first.sup_error(), second.sup_error()
    bounded = (
        compare(error, "<=", each.error_bound(*lipschitz) * Value(share), f"error and bound at w = {each.w}")
        for each, error in ((first, before), (second, after))
    )
    return all_of([*bounded, compare(after, "<", before, "the error falls")])


@claim(
    "uniform-convergence",
    source=CS("Theorems 2.6, 3.2(i), 4.3, 5.4(i)"),
    scope="the listed operators and functions on [0, 1], each at w = 2 and w = 8",
    method="certified sup errors, against the library's explicit bounds",
    falsified={"share": "1/10"},
)
def operators_converge(share: Any = 1) -> Proof:
    """S_w f, G_{N,w} f and S_j f converge uniformly to an absolutely continuous f, and N_{N,w} f to a continuous
    one, as w and N grow.

    On each instance the sup error over the whole interval is under its explicit bound, and falls as w grows.
    """

    def instance(name: str, f: str, kernel: str, terms: int | None = None) -> Proof:
        first, second = (
            approximate(name, f, kernel, w, (0, 1), terms and terms * w, extend=name == "N" or None)
            for w in (2, 8)
        )
        return _converges(first, second, share)

    return on_instances(
        {
            "Theorem 2.6: S, M_4, x^3": instance("S", "x**3", "bspline(4)"),
            "Theorem 2.6: S, M_2, sqrt(x)": instance("S", "sqrt(x)", "bspline(2)"),
            "Theorem 3.2(i): G, Fejér, 1 + x^2, N = 3w": instance("G", "1 + x**2", "fejer", 3),
            "Theorem 4.3(i): S_j, r = 1, x^2": instance("S", "x**2", "spline_scaling(1)"),
            "Theorem 4.3(ii): S_{N,j}, r = 2, x^2, N = 3w": instance("S", "x**2", "spline_scaling(2)", 3),
            "Theorem 5.4(i): N, logistic, x^2 extended, N = 3w": instance("N", "x**2", "logistic", 3),
        }
    )


@claim(
    "lipschitz-rate",
    source=CS("Lemma 5.3, Theorem 5.4(ii)"),
    scope="the listed kernels and functions on [-1, 1], each at w = 2 and w = 8",
    method="certified sup errors, against the library's explicit bounds",
    falsified=[{"share": "1/10"}, {"constants": ("2.05502", "1.10790")}],
)
def lipschitz_functions(share: Any = 1, constants: tuple[str, str] = ("2.05501", "1.10790")) -> Proof:
    """If |f(x) - f(y)| <= M |x - y|^ν, the error of F_w f is at most M (C/w)^ν, and N_{N,w} adds a tail. For ν = 1
    the least C is 2.05501 (logistic) and 1.10790 (tanh). ψ is symmetric about -1/2, so F_w shifts f by about
    1/(2w).

    On f = |x - u| with u = 0.17 the operator's error agrees with C to these digits, and a bounded f that equals
    it far enough out comes as near as one likes. The shift is read off f = x.
    """

    def instance(f: str, nu: str, kernel: str, terms: int | None = None) -> Proof:
        first, second = (quasi_interpolant(f, kernel, w, (-1, 1), terms and terms * w) for w in (2, 8))
        return _converges(first, second, share, nu, 1)

    def sharp(kernel: Logistic, constant: str) -> Proof:
        psi = form(kernel, "sigma", x + 1) - form(kernel, "sigma")
        attained = quasi_interpolant("abs(x - 0.17)", kernel, 1)("0.17")
        return all_of(
            [
                rounds_to(rate_constant(kernel, "F"), constant, "the library's constant"),
                rounds_to(attained, constant, "the error of F_1 |x - u| at u = 0.17"),
                identity(psi.subs(x, -1 - x), psi, "ψ(-1 - x) = ψ(x)"),
                rounds_to(
                    8 * (quasi_interpolant("x", kernel, 8)("1/7") - Value("1/7")), "0.50", "w times the shift"
                ),
            ]
        )

    return on_instances(
        {
            "F, logistic, sin(x), ν = 1": instance("sin(x)", "1", "logistic"),
            "N, tanh, min(|x|, 1), ν = 1, N = 3w": instance("min(abs(x), 1)", "1", "tanh", 3),
            "F, tanh, min(|x|, 1)^(1/2), ν = 1/2": instance("sqrt(min(abs(x), 1))", "1/2", "tanh"),
            "the constant and the shift, logistic": sharp(Logistic(), constants[0]),
            "the constant and the shift, tanh": sharp(Tanh(), constants[1]),
        }
    )
