"""The constants of the rate bounds."""

import mpmath
import pytest
from flint import fmpq

from exactsig.errors import InputError
from exactsig.numbers import precision
from exactsig.sigmoidal.accuracy import rate_constant
from exactsig.sigmoidal.accuracy.profile import Profile
from exactsig.sigmoidal.kernels import BSpline, kernel


def test_the_sharp_constants():
    known = [fmpq(1, 2), fmpq(335, 576), fmpq(95, 144), fmpq(540863, 737280), fmpq(20783, 25920)]
    assert [rate_constant(BSpline(n)).rational for n in range(2, 7)] == known
    assert [rate_constant(name, "N").digits(6) for name in ("logistic", "tanh")] == ["2.05501", "1.10790"]


@pytest.mark.parametrize("name", ["bspline(2)", "gompertz(2, 3)"])
def test_the_constant_of_f_is_the_greatest_mean_distance(name):
    k = kernel(name)
    grid = [(j + 0.5) / 100 for j in range(-300, 600)]
    density = [float(k.phi(s)) / 100 for s in grid]

    def mean_distance(u):
        distance = lambda t: mpmath.fsum(p * abs(s - t) for s, p in zip(grid, density, strict=True))  # noqa: E731
        return sum(float(k.psi(u + j)) * distance(u + j) for j in range(-3, 6))

    assert max(mean_distance(j / 16) for j in range(16)) == pytest.approx(
        float(rate_constant(k, "F")), abs=2e-3
    )


@pytest.mark.parametrize("order", [2, 5])
def test_the_general_bounds_lie_a_little_above_the_sharp_ones(order):
    k = BSpline(order)
    with precision(64):
        profile = Profile(k)
        assert 1 < profile.series_constant() / rate_constant(k).ball() < 1.5
        assert 1 < profile.average_constant() / rate_constant(k, "F").ball() < 3.5
        assert 1 < profile.shifted_sum() < 1.2


def test_fejer_has_no_constant():
    with pytest.raises(InputError, match="log"):
        rate_constant("fejer")
