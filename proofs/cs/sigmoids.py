"""Section 5: the bump ψ of a sigmoid, and the class T."""

from typing import Any

import sympy
from sympy import E, Rational, exp, oo

from exactsig.numbers import Value
from exactsig.sigmoidal.kernels import BSpline, Fejer, Gompertz, Kernel, Logistic, SplineScaling, Tanh
from proofs import (
    CS,
    Proof,
    all_of,
    check,
    claim,
    compare,
    counterexample,
    follows,
    for_each,
    identity,
    induction,
)
from proofs.cs.notation import N, close, evaluates, form, integral, k, s, sigma, t, tends, x
from proofs.unhurried import for_all

a, b = sympy.symbols("a b", positive=True)
GOMPERTZ = exp(-a * exp(-b * x))
_GOMPERTZ_CASES = ((1, 1), (3, Rational(1, 2)), (Rational(1, 4), 2))


def telescopes(step: int = 1) -> Proof:
    """For an arbitrary sigmoid."""
    partial_sum = sigma(x + N + 1) - sigma(x - N)
    return follows(
        f"for every sigmoid, σ(x - k + {step}) - σ(x - k) adds up to 1",
        induction(sigma(x - k + step) - sigma(x - k), (k, -N, N), partial_sum),
        tends(partial_sum, N, 1),
    )


def is_sigmoid(name: str, expression: Any) -> Proof:
    ends = tends(expression.subs(x, -s), s, 0), tends(expression.subs(x, s), s, 1)
    return all_of(ends, f"the σ of {name} rises from 0 to 1")


@claim(
    "psi-telescoping",
    source=CS("Lemma 5.1"),
    scope="every sigmoid, all real x and all N; among them logistic, tanh, Fejér and every Gompertz function",
    method="induction on N, then the limit laws",
    falsified={"step": 2},
)
def psi_adds_up_to_one(step: int = 1) -> Proof:
    """For ψ(t) = σ(t + 1) - σ(t), the sum of ψ(x - k) over |k| <= N is σ(x + N + 1) - σ(x - N), which tends
    to 1.

    The induction treats σ as an unknown function, and the limit uses only its limits 0 and 1. Those are then
    checked for each kernel, and the library's ψ is summed against its σ.
    """

    def partial_sum(kernel: Kernel) -> Proof:
        point = Value("1/3")
        total = Value.sum(kernel.psi(point - shift) for shift in range(-3, 4))
        return close(total, kernel.sigma(point + 4) - kernel.sigma(point - 3), "the sum for N = 3, x = 1/3")

    smooth = [Logistic(), Tanh(), Fejer(), Gompertz(2, 3)]
    spline, scaling = BSpline(4), SplineScaling(1)
    return all_of(
        [
            telescopes(step),
            *(is_sigmoid(kernel.name, form(kernel, "sigma")) for kernel in smooth),
            is_sigmoid("gompertz(a, b)", GOMPERTZ),
            check(spline.sigma(-2) == 0 and spline.sigma(2) == 1, f"the σ of {spline} rises from 0 to 1"),
            check(scaling.rational_moments(1) == [1], f"the σ of {scaling} goes from 0 to 1"),
            for_each("kernel", [*smooth, spline, scaling], partial_sum, "the library's ψ telescopes"),
        ]
    )


def _logistic_psi(numerator: Any) -> Any:
    return numerator / ((1 + exp(-x - 1)) * (1 + exp(-x)))


def _is_psi(kernel: Kernel, expression: Any) -> Proof:
    difference = form(kernel, "sigma", x + 1) - form(kernel, "sigma")
    return identity(difference, expression, f"σ(x + 1) - σ(x) = {expression}") & evaluates(
        kernel.psi, expression, "the library's ψ is that"
    )


@claim(
    "psi-logistic-closed-form",
    source=CS("Section 5"),
    scope="all real x",
    corrected_by="psi-logistic-corrected",
    falsified={"factor": 1 / E},
)
def printed_logistic_psi(factor: Any = E) -> Proof:
    """The logistic ψ is e (e - 1) exp(-x) / ((1 + exp(-x - 1)) (1 + exp(-x))).

    This is e² ψ(x) at every x. At 0 it exceeds 1, which no difference of two values of σ does.
    """
    printed = _logistic_psi(factor * (E - 1) * exp(-x))
    at_zero, true = printed.subs(x, 0), Logistic().psi(0)
    return counterexample(
        "the printed form is ψ",
        _is_psi(Logistic(), printed / E**2),
        compare(at_zero, ">", true, "the printed form and ψ, at 0"),
        x=0,
        printed=at_zero,
        psi=true.digits(6),
    )


@claim("psi-logistic-corrected", source=CS("Section 5"), scope="all real x", falsified={"shift": 1})
def logistic_psi(shift: int = -1) -> Proof:
    """The logistic ψ is (e - 1) exp(-x - 1) / ((1 + exp(-x - 1)) (1 + exp(-x)))."""
    return _is_psi(Logistic(), _logistic_psi((E - 1) * exp(shift - x)))


@claim("psi-tanh-closed-form", source=CS("Section 5"), scope="all real x", falsified={"factor": E - 1})
def tanh_psi(factor: Any = E**2 - 1) -> Proof:
    """For σ = (1 + tanh x)/2, ψ is (e² - 1) exp(2x) / ((exp(2x + 2) + 1) (exp(2x) + 1))."""
    printed = factor * exp(2 * x) / ((exp(2 * x + 2) + 1) * (exp(2 * x) + 1))
    return identity(form(Tanh(), "sigma"), (1 + sympy.tanh(x)) / 2) & _is_psi(Tanh(), printed)


@claim(
    "class-t-membership",
    source=CS("Section 5"),
    scope="logistic, tanh, and Gompertz for all a, b > 0; all real x",
    method="symbolic identities, and inequalities by z3",
    trusts="exp(z) >= 1 + z",
    falsified={"share": Rational(99, 100)},
)
def smooth_kernels_are_in_t(share: Any = 1) -> Proof:
    """The logistic, tanh and Gompertz densities are in T. They obey 0 < φ(x) <= c exp(-ρ|x|), where (c, ρ) is
    (1, 1), (2, 2) and (b max(a, 1/a), b). So (φ1) holds with α = 3 and C = c (3/ρ)³ exp(ρ - 3), and (Ψ1)
    with A = 8C.

    Each φ is elementary, so continuous. In s = exp(-ρx), or s = a exp(-bx) for Gompertz, it is ρ g(s) with
    0 < g(s) <= min(s, 1/s). Then z exp(1 - z) <= 1 at z = ρ (1 + |x|)/3 turns the exponential into a power.
    ψ(x) is the integral of φ over [x, x + 1], so it is positive and inherits the bound. In the bounds on g,
    t stands for exp(s/4).
    """

    def bounded(name: str, sigmoid: Any, rate: Any, variable: Any, shape: Any) -> Proof:
        density = rate * shape.subs(s, variable)
        return follows(
            f"{name} has mass 1, and 0 < φ <= {rate} min(s, 1/s) for s = {variable}",
            integral(f"φ = {density} has mass 1", density, (x, -oo, oo), sigmoid, 1),
            for_all(f"0 < {shape.subs(exp(-s), t**-4)} <= {share}*min(s, 1/s)", ["s > 0", "t >= 1 + s/4"]),
        )

    def constants(kernel: Kernel, scale: Any, rate: Any, density: Any) -> Proof:
        constant = scale * _power_constant(rate)
        checks = (
            identity(form(kernel, "phi"), density, f"φ = {density}"),
            evaluates(kernel.phi, density, "φ is that"),
            close(kernel.decay_constant(3), constant, f"C is {constant}"),
            close(kernel.psi_decay_constant(3), 8 * constant, "A is 8C"),
            check(kernel.membership()["T"].holds is True, "it is listed in T"),
        )
        return all_of(checks, f"the library's {kernel}")

    logistic, z = s / (1 + s) ** 2, b * (1 + t) / 3
    steps = [bounded("gompertz(a, b)", GOMPERTZ, b, a * exp(-b * x), s * exp(-s))]
    for kernel, rate in ((Logistic(), 1), (Tanh(), 2)):
        steps.append(bounded(kernel.name, form(kernel, "sigma"), rate, exp(-rate * x), logistic))
        steps.append(constants(kernel, rate, rate, rate * logistic.subs(s, exp(-rate * x))))
    for first, rate in _GOMPERTZ_CASES:
        density = GOMPERTZ.diff(x).subs({a: first, b: rate})
        steps.append(constants(Gompertz(first, rate), rate * max(first, 1 / Rational(first)), rate, density))
    return follows(
        "all three are in T",
        *steps,
        identity((1 + t) ** 3 * exp(-b * t), _power_constant(b) * (z * exp(1 - z)) ** 3),
        for_all("min(a*q, 1/(a*q)) <= max(a, 1/a)*min(q, 1/q)", given=["a > 0", "q > 0"]),
        for_all("(1 + abs(x))**3 <= 8*(1 + abs(y))**3", given="x <= y <= x + 1"),
    )


def _power_constant(rate: Any) -> Any:
    return (sympy.S(3) / rate) ** 3 * exp(rate - 3)
