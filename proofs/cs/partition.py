"""(φ2), and which kernels are in Φ."""

from sympy import pi

from exactsig.sigmoidal.kernels import BSpline, Fejer, SplineScaling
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
    rounds_to,
)
from proofs.cs.bsplines import ORDERS, adds_up, recurrence, spline_regularity, support_grows
from proofs.cs.fejer import quadratic_decay
from proofs.cs.fourier import BOX, fejer_transform, spline_transforms
from proofs.cs.notation import FUBINI, POISSON, form, nonzero, v
from proofs.cs.scaling import DEGREES, weights_decay
from proofs.cs.sigmoids import telescopes


def _bsplines_add_up(width: int = 1) -> Proof:
    return follows("(φ2) for every M_n", recurrence(width), telescopes(), by=FUBINI)


def _fejer_adds_up(total: int) -> Proof:
    return follows(
        "(φ2) for Fejér's kernel",
        fejer_transform(),
        quadratic_decay(),
        compare(2 * pi, ">", 1, "2πm lies beyond the triangle"),
        compare(Fejer().sympy_form("fourier", v).subs(v, 0), "==", total, "the transform at 0"),
        by=POISSON,
    )


def _scaling_functions_add_up(total: int) -> Proof:
    def in_the_library(r: int) -> Proof:
        kernel = SplineScaling(r)
        return identity(form(kernel, "fourier", 2 * pi * nonzero), 0, "the transform at 2πm is 0") & compare(
            kernel.sympy_form("fourier", v).subs(v, 0), "==", total, "the transform at 0"
        )

    return follows(
        "(φ2) for every spline scaling function",
        spline_transforms(),
        identity(BOX.subs(v, 2 * pi * nonzero), 0, "the transform of h_r is 0 at 2πm, so E(0) = 1 in (20)"),
        weights_decay(),
        for_each("r", DEGREES, in_the_library, "the library's transforms"),
        by=POISSON,
    )


@claim(
    "partition-of-unity",
    source=CS("(φ2), Section 3, Section 4"),
    scope="all real x; M_n for every n >= 1, Fejér's kernel, and the spline scaling function for every r >= 1",
    method="a polynomial identity for each order up to 30, the convolution recurrence for all orders, and Poisson"
    " summation",
    falsified=[{"total": 2}, {"width": 2}],
)
def shifts_add_up_to_one(total: int = 1, width: int = 1) -> Proof:
    """The sum of φ(x - k) over all integers k is 1, for B-splines, Fejér's kernel and spline scaling functions.

    Let M_n have integral 1, as M_1 has. Then its primitive σ is a sigmoid, and the shifts of
    M_{n+1}(x) = σ(x + 1/2) - σ(x - 1/2) telescope to 1. Integrating that over [0, 1] shows that M_{n+1} has
    integral 1 in turn. The other kernels are continuous and decay at least like 1/x², and their transforms are
    1 at 0 and vanish at the other multiples of 2π.
    """
    return all_of(
        [
            for_each("n", ORDERS, lambda order: adds_up(order, total), "(φ2) for the library's B-splines"),
            _bsplines_add_up(width),
            _fejer_adds_up(total),
            _scaling_functions_add_up(total),
        ]
    )


@claim(
    "bspline-in-phi",
    source=CS("Section 3"),
    scope="every n >= 2",
    method="the convolution recurrence; the library's pieces in exact arithmetic",
    trusts="the primitive of a bounded function is continuous",
    falsified={"least": 1},
)
def bsplines_are_in_phi(least: int = 2) -> Proof:
    """M_n is in Φ_C for every n >= 2.

    By the recurrence M_n is a moving average of M_{n-1}, so it is continuous, it lies between 0 and 1, and its
    support is 1 longer. Compact support gives (φ1) for every α.
    """
    listed = all(BSpline(order).membership()["Phi_C"].holds for order in range(least, ORDERS.stop))
    return follows(
        "M_n is in Φ_C",
        _bsplines_add_up(),
        support_grows(),
        check(listed, f"the library finds no jump and lists M_n in Φ_C, for {least} <= n <= {ORDERS[-1]}"),
    )


@claim(
    "scaling-nonnegative",
    source=CS("Remark 4.4"),
    scope="the spline scaling function for every r >= 1",
    corrected_by="scaling-signed",
    falsified={"point": 3},
)
def scaling_function_is_in_phi(point: int = 2) -> Proof:
    """A real scaling function is in Φ, and so is nowhere negative.

    For r = 1 it is 1.29168 at its peak, 1, and -0.17466 at the next integer.
    """
    kernel = SplineScaling(1)
    value = kernel.phi(point)
    return counterexample(
        "φ >= 0",
        compare(value, "<", 0, f"φ({point})"),
        rounds_to(value, "-0.17466"),
        rounds_to(kernel.phi(1), "1.29168", "φ(1)"),
        r=1,
        x=point,
        phi=value.digits(12),
    )


@claim(
    "scaling-signed",
    source=CS("Remark 4.4"),
    scope="the spline scaling function for every r >= 1",
    method="Poisson summation, and the decay of the weights",
    falsified={"total": 2},
)
def scaling_function_lacks_only_the_sign(total: int = 1) -> Proof:
    """A spline scaling function meets every condition of Φ but the sign: it is continuous, |φ| obeys (φ1) for
    every α, and (φ2) holds.

    φ is a sum of shifts of the continuous, compactly supported h_r, whose weights decay geometrically.
    """
    return follows("φ has (φ1) and (φ2)", spline_regularity(), _scaling_functions_add_up(total))
