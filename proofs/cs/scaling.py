"""The spline scaling functions of Section 4. E(v) is the sum in (20), and the α_j are the weights of E**(-1/2)."""

from math import factorial
from typing import Any

import sympy
from flint import arb_poly, fmpq, fmpq_poly, fmpq_series

from exactsig.numbers import Value, precision, series_terms
from exactsig.sigmoidal.kernels import SplineScaling
from proofs import CS, Proof, all_of, check, claim, follows, for_each, identity
from proofs.cs.bsplines import cells
from proofs.cs.fourier import BOX, spline_transforms
from proofs.cs.notation import FUBINI, POISSON, close, form, v
from proofs.unhurried import decide

DEGREES = range(1, 7)
_WEIGHT_BITS = 80


def weights_decay() -> Proof:
    """E is at least its term k = 0. By Poisson summation it is a trigonometric polynomial."""
    return follows(
        "E is a positive trigonometric polynomial, so the weights α_j decay geometrically",
        decide("sinc(v/2) > 0", v=("-pi", "pi")),
        by=[POISSON, "the Fourier coefficients of an analytic periodic function decay geometrically"],
    )


@claim(
    "scaling-orthonormal",
    source=CS("(20), (23)"),
    scope=f"r from {DEGREES[0]} to {DEGREES[-1]}; all shifts, all real x and every degree up to r",
    method="exact inner products and moments, and polynomial identities",
    trusts=["Plancherel's theorem", FUBINI],
    falsified={"extra_degrees": 1},
)
def scaling_functions_are_orthonormal(extra_degrees: int = 0) -> Proof:
    """The shifts of the scaling function (20) are orthonormal, and the projection onto them reproduces every
    polynomial of degree at most r.

    By Poisson summation the Fourier coefficients of E are the inner products of h_r with its shifts, which are
    computed exactly. Dividing the transform of h_r by the root of E makes the same sum 1 for φ, which is
    orthonormality. As φ is the sum of α_j h_r(x - j), the projection of y^m is the sum of q(l) h_r(x - l), where
    the polynomial q comes from the moments of φ and of the α_j, all rational. That sum is x^m on [0, 1], and so
    everywhere, since the projection commutes with whole shifts.
    """

    def both(r: int) -> Proof:
        kernel = SplineScaling(r)
        gram = _inner_products(kernel)
        return _orthonormal(kernel, gram) & _reproduces(kernel, gram, r + extra_degrees)

    return spline_transforms() & weights_decay() & for_each("r", DEGREES, both)


def _inner_products(kernel: SplineScaling) -> dict[int, fmpq]:
    pieces = cells(kernel.spline.phi_pieces, kernel.spline)
    return {
        shift: sum((p * q).integral()(1) for p, q in zip(pieces, pieces[abs(shift) :], strict=False))
        + fmpq(0)
        for shift in range(-kernel.r, kernel.r + 1)
    }


def _orthonormal(kernel: SplineScaling, gram: dict[int, fmpq]) -> Proof:
    energy = sum(Value(product).to_sympy() * sympy.cos(shift * v) for shift, product in gram.items())
    spline = sympy.exp(-sympy.I * v * (kernel.r + 1) / 2) * BOX ** (kernel.r + 1)
    with precision(_WEIGHT_BITS):
        reach = kernel.weights.reach(_WEIGHT_BITS)
        products = arb_poly(kernel.weights.between(-reach, reach)) ** 2 * arb_poly(list(gram.values()))
        defects = (products - arb_poly([1]).left_shift(2 * reach + kernel.r)).coeffs()
        worst = max(defect.abs_upper() for defect in defects).fmpq()
    return all_of(
        [
            identity(form(kernel, "fourier", v) * sympy.sqrt(energy) / spline, 1, "the library's φ is (20)"),
            close(worst, 0, f"its weights up to |j| = {reach} give orthonormal shifts"),
        ]
    )


def _reproduces(kernel: SplineScaling, gram: dict[int, Any], degree: int) -> Proof:
    count = degree + 1
    moments = [moment / factorial(order) for order, moment in enumerate(kernel.rational_moments(count))]
    with series_terms(count):
        z = fmpq_series([0, 1], prec=count)
        energy = sum(((z * shift).exp() * product for shift, product in gram.items()), 0 * z)
        # q is this series in d/dx, applied to x**m.
        series = fmpq_poly((energy.rsqrt() * fmpq_series(moments, prec=count)).coeffs())
    pieces = cells(kernel.spline.phi_pieces, kernel.spline)

    def projection(m: int) -> fmpq_poly:
        q = fmpq_poly([series[m - power] * factorial(m) / factorial(power) for power in range(m + 1)])
        return sum((q(-place) * piece for place, piece in enumerate(pieces)), fmpq_poly())

    wrong = [m for m in range(count) if projection(m) != fmpq_poly([0, 1]) ** m]
    return check(not wrong, f"(23) holds for every degree up to {degree}", degrees=wrong)
