"""The spline scaling functions and their weights."""

import mpmath
import pytest
from flint import arb, arb_poly, fmpq

from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import BSpline, SplineScaling


@pytest.mark.parametrize("r", [1, 2, 5, 12])
def test_shifts_are_orthonormal_and_add_up_to_one(r):
    k = SplineScaling(r)
    assert k.weights.symbol.coeffs() == [BSpline(2 * r + 2).phi(j).rational for j in range(-r, r + 1)]
    with precision(150):
        reach = k.weights.reach(140)
        alphas = arb_poly(k.weights.between(-reach, reach))
        gram = alphas * alphas * arb_poly(k.weights.symbol)
        assert all(abs(gram[2 * reach + r + j] - int(j == 0)) < 1e-35 for j in range(8))
        assert abs(alphas(arb(1)) - 1) < 1e-35


@pytest.mark.parametrize("r", [1, 4])
def test_far_weights_are_tight_and_under_the_envelope(r):
    k = SplineScaling(r)
    with precision(100):
        scale, ratio = k.weights.envelope()
        for index in (0, 1, 7, 300, 5000, 10**9):
            (weight,) = k.weights.between(index, index)
            assert weight.rel_accuracy_bits() > 90
            assert 0 < weight * (-1) ** index < scale * ratio**index
        far = k.weights.between(2999, 3000)[1]
    with precision(1500):
        assert far.overlaps(SplineScaling(r).weights.between(0, 3000)[-1])


def test_weights_match_quadrature():
    with mpmath.workdps(40):
        energy = lambda v: (66 + 52 * mpmath.cos(v) + 2 * mpmath.cos(2 * v)) / 120  # noqa: E731
        expected = mpmath.quad(lambda v: mpmath.cos(5 * v) / mpmath.sqrt(energy(v)), [0, 2, mpmath.pi])
        assert abs(SplineScaling(2).weight(-5).to_mpmath(35) - expected / mpmath.pi) < 1e-33


def test_the_published_filter():
    published = [0.541736, 0.30683, -0.035498, -0.0778079, 0.0226846, 0.0297468]
    assert [float(SplineScaling(3).filter(k)) for k in range(6)] == pytest.approx(published, abs=4e-7)


@pytest.mark.parametrize("r", [1, 2])
def test_the_filter_refines_phi(r):
    k, x = SplineScaling(r), fmpq(7, 3)
    shift = int(k.center.floor())
    total = sum(float(k.filter(j)) * float(k.phi(x - j - shift)) for j in range(-18, 19))
    assert total == pytest.approx(float(k.phi(x / 2)) / 2, abs=1e-9)


@pytest.mark.parametrize("x", [-5, -2000, 10**6])
def test_psi_is_the_integral_of_phi_far_out(x):
    k = SplineScaling(1)
    assert k.psi(x).digits(30) == ((k.phi(x) + k.phi(x + 1)) / 2).digits(30)
    with precision(100):
        assert k.psi_ball(arb(x)).rel_accuracy_bits() > 80
