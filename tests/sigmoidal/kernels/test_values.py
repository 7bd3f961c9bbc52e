"""φ, σ, ψ and their derivatives, against mpmath and against each other."""

import pickle
from fractions import Fraction

import mpmath
import pytest
from flint import acb, arb, fmpq

from exactsig.errors import InputError, LimitError
from exactsig.formulas import enclose_analytic
from exactsig.numbers import Grade, Value, dumps, precision
from exactsig.sigmoidal.kernels import BSpline, Fejer, Gompertz, Logistic, SplineScaling, Tanh, kernel

NAMES = ["bspline(3)", "bspline(6)", "fejer", "logistic", "tanh", "gompertz(2, 3)", "spline_scaling(3)"]
SIGMOIDS = {
    "logistic": lambda x: 1 / (1 + mpmath.exp(-x)),
    "tanh": lambda x: (1 + mpmath.tanh(x)) / 2,
    "gompertz(2, 3)": lambda x: mpmath.exp(-2 * mpmath.exp(-3 * x)),
    "fejer": lambda x: 0.5 + (mpmath.si(x) - (1 - mpmath.cos(x)) / x) / mpmath.pi,
}


def assert_close(value, expected, digits=30):
    assert abs(value.to_mpmath(digits + 5) - expected) <= abs(expected) * mpmath.mpf(10) ** -digits


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(200):
        yield


@pytest.mark.parametrize("name", SIGMOIDS)
@pytest.mark.parametrize("x", ["-3.25", "-0.001", "0.7", "41"])
def test_values_and_derivatives_match_mpmath(name, x):
    k, sigma, point = kernel(name), SIGMOIDS[name], mpmath.mpf(x)
    assert_close(k.complement(x), 1 - sigma(point))
    for order in range(4):
        here, next_ = (mpmath.diff(sigma, t, order) for t in (point, point + 1))
        assert_close(k.sigma(x, order), here)
        assert_close(k.psi(x, order), next_ - here)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("t", [fmpq(-7, 3), fmpq(1, 10), fmpq(9, 7), fmpq(101, 3)])
def test_balls_agree_with_values_and_are_tight(name, t):
    k = kernel(name)
    with precision(200):
        ball = arb(t)
        pairs = [(k.complement_ball(ball), k.complement(t))]
        for order in range(3):
            pairs += [
                (k.sigma_ball(ball, order), k.sigma(t, order)),
                (k.psi_ball(ball, order), k.psi(t, order)),
            ]
        pairs.append((k.sigma_taylor(ball, 5)[2] * 2, k.phi(t, 1)))
    for found, value in pairs:
        with precision(400):
            assert found.overlaps(value.ball())
        assert found.is_zero() or found.rel_accuracy_bits() > 160


@pytest.mark.parametrize("name", NAMES)
def test_a_wide_ball_holds_the_whole_range(name):
    k = kernel(name)
    with precision(80):
        for middle in (-2.5, 0, 0.9, 12):
            for order in range(3):
                wide = k.sigma_ball(arb(middle, 0.25), order)
                assert wide.is_finite()
                assert all(wide.contains(k.sigma_ball(arb(middle + s / 17), order)) for s in range(-4, 5))


@pytest.mark.parametrize("name", SIGMOIDS)
def test_taylor_remainder_is_valid_and_small(name):
    k = kernel(name)
    with precision(200):
        for t in (arb(0), arb(-0.75), arb(5)):
            bound = k.sigma_remainder(t, arb(0.125), 20)
            assert abs(k.sigma_taylor(t, 20)(arb(0.125)) - k.sigma_ball(t + 0.125)) < bound < 1e-9


def test_far_tails_keep_their_digits():
    assert Logistic().phi(37.42994775023705).to_float() == 5.551115123125775e-17
    assert_close(Logistic().complement(10**6), mpmath.exp(-(10**6)))
    assert_close(Tanh().psi(5000), (1 - mpmath.exp(-2)) * mpmath.exp(-10000))
    assert_close(Gompertz(2, 3).complement(10**4), 2 * mpmath.exp(-30000))
    assert_close(Gompertz(2, 3).psi(10**4), 2 * mpmath.exp(-30000) * (1 - mpmath.exp(-3)))
    assert_close(Gompertz(2, 3).sigma(-10), mpmath.exp(-2 * mpmath.exp(30)))
    assert_close(Fejer().complement(10**40), 1 / (mpmath.pi * 10**40))


def test_order_fifty_keeps_its_digits_near_the_ends():
    k, gap = BSpline(50), mpmath.pi / 1000
    assert_close(k.phi("25 - pi/1000"), gap**49 / mpmath.factorial(49))
    assert_close(k.complement("25 - pi/1000"), gap**50 / mpmath.factorial(50))
    with precision(100):
        for t in (-24.99, -13.3, 0.2, 17.6, 24.99):
            for ball in (
                k.phi_ball(arb(t)),
                k.sigma_ball(arb(t)),
                k.complement_ball(arb(t)),
                k.psi_ball(arb(t)),
            ):
                assert ball.rel_accuracy_bits() > 80


@pytest.mark.parametrize(("n", "k", "volume"), [(5, 2, "11/24"), (6, 3, "11/20"), (7, 3, "151/360")])
def test_bsplines_give_the_eulerian_numbers(n, k, volume):
    assert BSpline(n).phi(k - Fraction(n, 2)).to_fraction() == Fraction(volume)


def test_jumps_take_the_value_from_the_right():
    assert [BSpline(1).phi(x).rational for x in ("-1/2", "1/2")] == [1, 0]
    assert [BSpline(2).phi(x, 1).rational for x in (-1, 0, 1)] == [1, -1, 0]
    assert SplineScaling(1).phi(1, 1).digits(20) == SplineScaling(1).phi("1.5", 1).digits(20)


def test_symmetry_and_closed_forms_are_exact():
    assert Logistic().sigma(0).rational == Fejer().sigma(0).rational == fmpq(1, 2)
    assert Logistic().phi(0, 1).rational == Tanh().psi("-1/2", 1).rational == Fejer().phi(0, 3).rational == 0
    assert Gompertz(2, 3).phi(1).grade is Logistic().psi(1).grade is Grade.EXACT
    assert BSpline(3).phi("sqrt(2)/4") == Value(fmpq(5, 8))


@pytest.mark.parametrize("k", [Logistic(), Tanh(), Gompertz(2, 3)])
def test_strip_mass_and_ramp_match_quadrature(k):
    with precision(60):
        height = (k.strip.ball() / 2).mid()
        line = (acb(arb(j) / 16, height) for j in range(-640, 641))
        mass = sum(abs(enclose_analytic(k.phi_formula, {"x": z})) for z in line) / 16
        assert abs(mass - k.strip_mass(height)) < 1e-9
        step = arb(2) ** -16
        assert abs((k.ramp_ball(1 + step) - k.ramp_ball(1 - step)) / (2 * step) - k.sigma_ball(arb(1))) < 1e-8
        assert abs(k.ramp_ball(arb(-30))) < 1e-12


@pytest.mark.parametrize("name", NAMES)
def test_decay_bounds_hold(name):
    k = kernel(name)
    with precision(64):
        plain, shifted = k.decay_constant(2).ball(), k.psi_decay_constant(2).ball()
        for t in (arb(j) / 3 for j in range(-12, 90)):
            assert not abs(k.phi_ball(t)) > k.decay.at(abs(t))
            assert not abs(k.phi_ball(t)) * (1 + abs(t)) ** 2 > plain
            assert abs(k.psi_ball(t)) * (1 + abs(t)) ** 2 < shifted
            assert not abs(k.complement_ball(t)) > k.tail_mass(t, 1)
        left, right = k.reach(40)
        assert abs(k.sigma_ball(arb(left))) + abs(k.complement_ball(arb(right))) < 2.0**-38


@pytest.mark.parametrize("name", NAMES)
def test_kernels_and_their_values_pickle(name):
    k = kernel(name)
    value = k.psi("1/3").refine(10)
    assert pickle.loads(dumps(k)) == k
    assert pickle.loads(pickle.dumps(value)).digits(40) == value.digits(40)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="derivative"):
        Logistic().phi(0, -1)
    with pytest.raises(InputError, match="order of a B-spline"):
        BSpline(2.5)
    with pytest.raises(LimitError):
        BSpline(10**9)
    with pytest.raises(InputError, match="positive"):
        Gompertz(1, 0)
    with pytest.raises(InputError, match="no faster"):
        Fejer().decay_constant(3)
