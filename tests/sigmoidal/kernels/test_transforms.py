"""Moments, Fourier transforms, the bivariate kernels and the SymPy forms."""

import mpmath
import pytest
import sympy
from flint import arb, fmpq

from exactsig.errors import InputError, Unsupported
from exactsig.numbers import Value, precision
from exactsig.sigmoidal.kernels import BSpline, Fejer, Logistic, PiecewiseKernel, SplineScaling, Tanh, kernel

DECAYING = ["bspline(1)", "bspline(4)", "logistic", "tanh", "gompertz(2, 3)", "spline_scaling(2)"]


def integral(k, weight):
    """Gauss-Legendre on every half of a unit interval."""
    with precision(80):
        nodes = [arb.legendre_p_root(14, j, weight=True) for j in range(14)]
        left, right = k.reach(70)
        places = [
            ((arb(cell) + (1 + x) / 2) / 2, w / 4) for cell in range(2 * left, 2 * right) for x, w in nodes
        ]
        return float(sum(k.phi_ball(t) * weight(t) * w for t, w in places))


@pytest.mark.parametrize("name", DECAYING)
def test_moments_and_transforms_match_quadrature(name):
    k = kernel(name)
    for order in (0, 1, 4):
        expected = pytest.approx(integral(k, lambda t, order=order: t**order), abs=1e-11)
        assert float(k.moment(order)) == expected
        with precision(64):
            assert float(k.moment_balls(5)[order]) == expected
    real, imag = k.fourier("1.5")
    assert float(real) == pytest.approx(integral(k, lambda t: (1.5 * t).cos()), abs=1e-12)
    assert float(imag) == pytest.approx(-integral(k, lambda t: (1.5 * t).sin()), abs=1e-12)


def test_general_piecewise_formulas_agree_with_the_bspline_ones():
    spline = BSpline(5)
    general = PiecewiseKernel("copy", spline.knots, spline.phi_pieces)
    assert general.rational_moments(9) == spline.rational_moments(9)
    assert general.fourier("0.01").real.digits(40) == spline.fourier("0.01").real.digits(40)
    assert general.membership()["Phi_C"].holds


def test_known_transforms():
    assert BSpline(2).fourier(1).real.digits(6) == "0.919395"
    assert Logistic().fourier("2*pi").real.digits(6) == "1.05616e-7"
    assert float(Tanh().fourier("2*pi").real) == pytest.approx(1.02097e-3, rel=1e-5)
    assert BSpline(3).fourier("2*pi").real == 0
    assert [Fejer().fourier(v).real.rational for v in ("-1/4", 1, 7)] == [fmpq(3, 4), 0, 0]
    with pytest.raises(InputError, match="no moment"):
        Fejer().moment(1)


@pytest.mark.parametrize("name", DECAYING)
def test_bivariate_kernels_match_plain_sums(name):
    k, x, y = kernel(name), fmpq(1, 3), fmpq(-1, 7)
    with precision(150):
        for value, first in ((k.k_phi(x, y), k.phi_ball), (k.k_phi_psi(x, y), k.psi_ball)):
            plain = sum(first(arb(x - j)) * k.phi_ball(arb(y - j)) for j in range(-60, 60))
            assert abs(value.ball() - plain) < 1e-35


def test_bivariate_kernels_keep_their_digits_far_apart():
    with mpmath.workdps(40):
        terms = (mpmath.sech((900 - j) / 2) ** 2 * mpmath.sech(j / 2) ** 2 / 16 for j in range(-50, 950))
        assert abs(Logistic().k_phi(900, 0).to_mpmath(30) / mpmath.fsum(terms) - 1) < 1e-28


@pytest.mark.parametrize("gap", ["0", "0.3", "9"])
def test_fejer_closed_forms_match_the_sums(gap):
    k, y = Fejer(), fmpq(1, 5)
    x = Value(gap).rational + y
    with precision(64):
        for value, first in ((k.k_phi(x, y), k.phi_ball), (k.k_phi_psi(x, y), k.psi_ball)):
            plain = sum(first(arb(x - j)) * k.phi_ball(arb(y - j)) for j in range(-500, 500))
            assert abs(value.ball() - plain) < 1e-8


@pytest.mark.parametrize("name", ["bspline(3)", "fejer", "tanh", "gompertz(2, 3)"])
def test_sympy_forms_agree_with_values(name):
    k = kernel(name)
    x, y, v = sympy.symbols("x y v")
    at = {x: sympy.Rational(2, 5), y: sympy.Rational(-1, 3), v: sympy.Rational(2, 5)}
    for what in ("phi", "sigma", "psi"):
        assert float(k.to_sympy(what).subs(at)) == pytest.approx(float(getattr(k, what)("2/5")))
    assert complex(k.to_sympy("fourier").subs(at)) == pytest.approx(complex(*map(float, k.fourier("2/5"))))
    for what in ("k_phi", "k_phi_psi"):
        form = k.to_sympy(what).subs(at)
        if isinstance(form, sympy.Sum):
            form = sum(form.function.subs(form.variables[0], j).evalf() for j in range(-9, 6))
        assert float(form) == pytest.approx(float(getattr(k, what)("2/5", "-1/3")))


def test_a_scaling_function_has_a_closed_transform_only():
    k = SplineScaling(2)
    found = complex(k.to_sympy("fourier").subs("v", 1))
    assert found == pytest.approx(complex(*map(float, k.fourier(1))))
    with pytest.raises(Unsupported):
        k.to_sympy("phi")
