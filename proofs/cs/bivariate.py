"""The kernels K(x, y) of two variables, and the integral operators T_w of Lemma 2.3."""

from typing import Any

import sympy
from sympy import Rational, cos, oo, pi

from exactsig.numbers import Value
from exactsig.sigmoidal.kernels import BSpline, Fejer
from proofs import CS, Proof, check, claim, compare, counterexample, follows, identity, limit
from proofs.cs.fourier import zeros_at_multiples_of_two_pi
from proofs.cs.notation import ALPHA, FUBINI, form, integral, k, power_tail, sigma, t, v, w, x, y
from proofs.cs.sigmoids import telescopes
from proofs.unhurried import decide, for_all


@claim(
    "kernel-unit-mass",
    source=CS("(2), (26)"),
    scope="K_φ for every φ in Φ, and K_{φ,ψ} for every φ in T; all real x and all w > 0",
    method="integration term by term; the library's kernels exactly",
    trusts=[FUBINI, "Simpson's rule is exact for cubics"],
    falsified={"mass": 2},
)
def kernels_have_mass_one(mass: int = 1) -> Proof:
    """The integral of w K(wx, wy) over y is 1, for K = K_φ and for K = K_{φ,ψ}.

    K(x, y) is the sum of g(x - k) φ(y - k), where g is φ or ψ. The integral of φ is 1, by (φ2) and the corrected
    Remark 2.2 or by the definition of T, so term k integrates to g(wx - k). Those add up to 1, by (φ2) or by
    Lemma 5.1.
    """
    factor, fejer, cubic = sympy.Function("g")(w * x - k), Fejer(), BSpline(4)
    term = factor * sigma(w * y - k)

    def simpson(kernel: Any) -> Proof:
        # In y it is a cubic between integers, and 0 at ±6.
        total = Value.sum(kernel("1/3", Rational(half, 2)) * (1 + half % 2) for half in range(-12, 13)) / 3
        return compare(total, "==", mass, f"the library's {kernel.__name__} for M_4, at x = 1/3")

    return follows(
        "both kernels have mass 1",
        zeros_at_multiples_of_two_pi(),
        telescopes(),
        integral("term k integrates to g(wx - k)", term.diff(y), (y, -oo, oo), term, mass * factor),
        simpson(cubic.k_phi),
        simpson(cubic.k_phi_psi),
        integral(
            "the library's K for F",
            form(fejer, "k", t),
            (t, -oo, oo),
            sympy.expand(form(fejer, "C", t)),
            mass,
        ),
    )


@claim(
    "kernel-convergence",
    source=CS("Lemma 2.3"),
    scope="every real kernel with (2) and (3), and every bounded, uniformly continuous f",
    method="T_w cos in closed form, bounded away from cos for all w >= 1",
    corrected_by="kernel-convergence-corrected",
    falsified={"stretch": 1},
)
def one_sided_bound_suffices(stretch: int = 2) -> Proof:
    """If K has mass 1 in y and K(x, y) <= L (1 + |x - y|)^-α, then T_w f tends to f uniformly.

    (3) does not bound a signed kernel from below. K = 2 M_2(y - x) - M_2(y - 2x) meets (2) and (3), but T_w f
    tends to 2 f(x) - f(2x). For f = cos it is exactly 2 cos x - cos 2x times the transform of M_2 at 1/w, since
    M_2 is even.
    """
    hat, point = BSpline(2), pi / 2
    first, second = (f"({form(hat, 'phi', y - scale * x)})" for scale in (1, stretch))
    transform = hat.sympy_form("fourier", v)
    image = (2 * cos(x) - cos(stretch * x)) * transform
    return counterexample(
        "T_w f tends to f",
        compare(2 * hat.sigma(1) - hat.sigma(1), "==", 1, "(2) holds"),
        for_all(f"2*{first} - {second} <= 8/(1 + abs(x - y))**2", says="(3) holds, with L = 8 and α = 2"),
        check(hat.rational_moments(2)[1] == 0 and hat.center == 0, "M_2 is even"),
        identity((cos(x + v * t) + cos(x - v * t)) / 2, cos(x) * cos(v * t), "the even part of cos(x + vt)"),
        decide(f"{(image - cos(x)).subs(x, point)} >= 9/10", v=(0, 1)).saying(
            "T_w f - f >= 9/10 at π/2, for every v = 1/w in [0, 1]"
        ),
        K=f"2*M_2(y - x) - M_2(y - {stretch}*x)",
        f="cos",
        x=point,
        least_error="9/10",
    )


@claim(
    "kernel-convergence-corrected",
    source=CS("Lemma 2.3"),
    scope="every kernel with (2) and |K(x, y)| <= L (1 + |x - y|)^-α for some α > 1; the sup norm and every L^p",
    method="an explicit bound in the modulus of continuity, by z3 and primitives; the limit laws",
    trusts=["Minkowski's integral inequality", "translation is continuous in L^p, for finite p"],
    falsified=[{"alpha": Rational(1, 2)}, {"hypothesis": "K <= L*p"}],
)
def two_sided_bound_suffices(alpha: Any = ALPHA, hypothesis: str = "abs(K) <= L*p") -> Proof:
    """If (3) bounds |K|, then T_w f tends to f: uniformly for a bounded, uniformly continuous f, and in L^p for f
    in L^p.

    By (2), T_w f(x) - f(x) is the integral of K(wx, wx + t) (f(x + t/w) - f(x)) over t. So its norm is at most
    the integral of L (1 + |t|)^-α ω(|t|/w), where ω is the modulus of continuity of f in that norm. Splitting
    at |t| = wδ bounds this by 2L (ω(δ) + 2 ‖f‖ (1 + wδ)^(1-α))/(α - 1). With δ = w^(-1/2) both terms tend to 0.
    """
    reach, (L, norm) = sympy.sqrt(w), sympy.symbols("L norm", positive=True)
    modulus = sympy.Function("omega_at_reciprocal")
    bound = 2 * L * (modulus(reach) + 2 * norm * (1 + reach) ** (1 - alpha)) / (alpha - 1)
    # p is (1 + |t|)^-α, and e the norm of f(· + t/w) - f.
    setting = [hypothesis, "w > 0", "0 <= e <= 2*norm", "omega >= 0", "abs(t/w) > delta or e <= omega"]
    return follows(
        "the error is under a bound that tends to 0",
        for_all(
            "abs(K)*e <= L*p*(omega + Piecewise((2*norm, abs(t) > w*delta), (0, True)))",
            setting,
            "the integrand is at most L (1 + |t|)^-α times ω(δ), plus 2 ‖f‖ where |t| > wδ",
        ),
        power_tail(sympy.S.One, alpha),
        power_tail(1 + reach, alpha),
        limit(bound, w, 0, given={modulus: (None, 0)}).saying("with δ = w^(-1/2), the bound tends to 0"),
    )
