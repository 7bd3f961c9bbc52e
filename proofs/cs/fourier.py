"""Fourier transforms, with the paper's convention, and what they say about (φ2)."""

from typing import Any

import sympy
from flint import fmpq, fmpq_poly
from sympy import I, exp, pi, sin

from exactsig.numbers import PI
from exactsig.sigmoidal.kernels import BSpline, Fejer, Kernel, Logistic, PiecewiseKernel, Tanh
from proofs import (
    CS,
    Proof,
    all_of,
    check,
    claim,
    compare,
    counterexample,
    follows,
    identity,
    induction,
    rounds_to,
)
from proofs.cs.bsplines import adds_up, is_shifted_bspline, recurrence
from proofs.cs.notation import FUBINI, HALF, N, evaluates, form, integral, j, nonzero, v, x
from proofs.cs.sigmoids import is_sigmoid

CONVOLUTION = "the convolution and shift theorems for the Fourier transform"
BOX = sin(v / 2) / (v / 2)


def _is_transform(kernel: Kernel, expression: Any) -> Proof:
    return identity(form(kernel, "fourier", v), expression, f"the transform of {kernel} is {expression}") & (
        evaluates(lambda at: kernel.fourier(at).real, expression.subs(v, x), "the library's value is that")
    )


def spline_transforms(box: Any = BOX) -> Proof:
    wave, spline, shift = exp(-I * v * x), BSpline(3), fmpq(3, 2)
    pieces = [piece(fmpq_poly([-shift, 1])) for piece in spline.phi_pieces]
    shifted = PiecewiseKernel("h_2", [knot + shift for knot in spline.knots], pieces)
    return follows(
        "M_n has the transform (sin(v/2)/(v/2))^n, and h_r that of M_{r+1} times exp(-iv(r + 1)/2)",
        integral("the transform of M_1", wave, (x, -HALF, HALF), I * wave / v, box),
        recurrence(),
        is_shifted_bspline(),
        _is_transform(spline, box**3),
        identity(form(shifted, "fourier", v), exp(-3 * I * v / 2) * box**3, "h_2, integrated piece by piece"),
        by=CONVOLUTION,
    )


def inverse_of_triangle(power: int, equals: Any) -> Proof:
    """The function of x whose transform is max(1 - |v|, 0)**power."""
    height = (1 - v) ** power
    # Integration by parts, until the polynomial is used up.
    terms = (height.diff(v, n) * sin(v * x + n * pi / 2) / x ** (n + 1) for n in range(power + 1))
    says = f"the inverse transform of max(1 - |v|, 0)^{power} is {equals}"
    return follows(
        f"{equals} has the transform max(1 - |v|, 0)^{power}",
        integral(says, height * sympy.cos(v * x) / pi, (v, 0, 1), sum(terms) / pi, equals),
        by="Fourier's inversion theorem",
    )


def fejer_transform() -> Proof:
    fejer, triangle = Fejer(), sympy.Max(1 - abs(v), 0)
    return all_of(
        [
            inverse_of_triangle(1, form(fejer, "phi")),
            evaluates(fejer.phi, form(fejer, "phi"), "the library's F is that"),
            _is_transform(fejer, triangle),
        ]
    )


def logistic_transform(kernel: Kernel, slope: int) -> Proof:
    """With u = σ(x) the transform is the integral of ((1 - u)/u)**z over [0, 1], for z = iv/slope."""
    u, z, angle = form(kernel, "sigma"), I * v / slope, pi * v / slope
    return follows(
        f"{kernel} has the transform {angle / sympy.sinh(angle)}",
        is_sigmoid(kernel.name, u),
        identity(u.diff(x), form(kernel, "phi"), "u = σ(x) has du = φ(x) dx"),
        identity((1 - u) / u, exp(-slope * x), f"exp(-ivx) = ((1 - u)/u)^z, for z = {z}"),
        identity(pi * z / sin(pi * z), angle / sympy.sinh(angle), "B(1 - z, 1 + z) = πz/sin(πz) is that"),
        _is_transform(kernel, angle / sympy.sinh(angle)),
        by="Euler's beta integral and reflection formula",
    )


@claim(
    "fourier-transforms",
    source=CS("Section 3, Remark 3.4, Section 4"),
    scope="all real v, every n >= 1 and every r >= 1",
    method="primitives checked by differentiation, and symbolic identities",
    falsified=[{"box": sin(v) / v}, {"tanh_slope": 1}],
)
def printed_transforms(box: Any = BOX, tanh_slope: int = 2) -> Proof:
    """The transforms of M_n, h_r, F and the logistic and tanh densities are (sin(v/2)/(v/2))^n,
    exp(-iv(r + 1)/2) (sin(v/2)/(v/2))^(r+1), max(1 - |v|, 0), πv/sinh(πv) and πv/(2 sinh(πv/2)).

    M_n is a convolution power of M_1, and h_r a shift of M_{r+1}. F is the inverse transform of the triangle.
    The substitution u = σ(x) makes the last two beta integrals. At v = 0 all extend by continuity.
    """
    return all_of(
        [
            spline_transforms(box),
            fejer_transform(),
            logistic_transform(Logistic(), 1),
            logistic_transform(Tanh(), tanh_slope),
        ]
    )


@claim(
    "fourier-criterion",
    source=CS("Remark 2.2"),
    scope="every φ with (φ1)",
    corrected_by="fourier-criterion-corrected",
    falsified={"frequency": 2 * pi},
)
def zeros_at_the_integers(frequency: Any = 1) -> Proof:
    """(φ2) holds exactly when the transform, the integral of φ(t) exp(-ivt), is 1 at 0 and 0 at every other
    integer.

    M_2 has (φ2), but its transform at 1 is 4 sin²(1/2).
    """
    value = BSpline(2).fourier(frequency).real
    return counterexample(
        "(φ2) makes the transform vanish at 1",
        adds_up(2),
        compare(value, ">", "1/2", "the transform of M_2"),
        rounds_to(value, "0.919395"),
        phi="M_2",
        v=frequency,
        transform="4*sin(1/2)**2",
    )


@claim(
    "fourier-criterion-corrected",
    source=CS("Remark 2.2"),
    scope="every continuous φ with |φ(x)| <= C (1 + |x|)^-2",
    method="the Fourier coefficients of the periodic sum, symbolically",
    trusts=["a continuous periodic function is determined by its Fourier coefficients", FUBINI],
    falsified={"spacing": 1},
)
def zeros_at_multiples_of_two_pi(spacing: Any = 2 * pi) -> Proof:
    """(φ2) holds exactly when the transform is 1 at 0 and 0 at 2πm, for every other integer m.

    The sum of φ(x + j) converges uniformly, so it is continuous, with period 1. As exp(-2πimx) has period 1
    too, term j adds to the m-th Fourier coefficient the integral of φ(t) exp(-2πimt) over [j, j + 1]. These
    intervals tile the line, so that coefficient is the transform at 2πm. The constant 1 has those stated.
    """
    wave, primitive = exp(-I * spacing * nonzero * x), sympy.Function("P")
    return follows(
        "the criterion",
        identity(wave.subs(x, x + j), wave, "the wave has period 1"),
        induction(primitive(j + 1) - primitive(j), (j, -N, N), primitive(N + 1) - primitive(-N)),
        integral("the wave has mean 0", wave, (x, 0, 1), I * wave / (spacing * nonzero), 0),
        identity(form(BSpline(2), "fourier", spacing * nonzero), 0, "the transform of M_2 vanishes there"),
    )


@claim(
    "logistic-not-partition",
    source=CS("Remark 3.4"),
    scope="the logistic and tanh densities",
    method="the transform at 2π, in closed form",
    falsified={"values": ("1.05617e-7", "1.02097e-3")},
)
def logistic_is_no_partition(values: tuple[str, str] = ("1.05616e-7", "1.02097e-3")) -> Proof:
    """Neither the logistic nor the tanh density has (φ2): their transforms at 2π are 1.05616e-7 and 1.02097e-3,
    not 0."""

    def fails(kernel: Kernel, slope: int) -> Proof:
        value = kernel.fourier(2 * PI).real
        return follows(
            f"{kernel} lacks (φ2)",
            logistic_transform(kernel, slope),
            compare(value, ">", 0, "the transform at 2π"),
            rounds_to(value, values[slope - 1]),
            check(kernel.membership()["Phi"].holds is False, "the library leaves it out of Φ"),
        )

    return zeros_at_multiples_of_two_pi() & fails(Logistic(), 1) & fails(Tanh(), 2)
