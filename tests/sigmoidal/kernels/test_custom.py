"""Users' own kernels."""

import mpmath
import pytest
from flint import arb, fmpq

from exactsig.errors import InputError, Undecided
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import BSpline, Logistic, PiecewiseKernel, custom_kernel, kernel


def test_a_piecewise_polynomial_is_exact():
    hat = custom_kernel("max(1 - abs(x), 0)")
    assert isinstance(hat, PiecewiseKernel)
    assert (hat.knots, hat.phi_pieces, hat.assumptions) == (BSpline(2).knots, BSpline(2).phi_pieces, ())
    smoothstep = kernel({"sigma": "3*x**2 - 2*x**3", "support": [0, 1]})
    assert smoothstep.moment(2).rational == fmpq(3, 10)
    with pytest.raises(InputError, match="partition of unity"):
        smoothstep.require("S")


def test_a_sign_change_is_found():
    k = custom_kernel("3/8*(3 - 5*x**2)", support=(-1, 1))
    assert "negative near" in k.membership()["Phi"].reason
    with pytest.raises(InputError, match="φ >= 0"):
        custom_kernel("(3/2 - x**2)*exp(-x**2)/sqrt(pi)").require("N")


@pytest.mark.parametrize("given", [{"sigma": "1/(1 + exp(-x))"}, {"phi": "exp(-x)/(1 + exp(-x))**2"}])
def test_a_formula_agrees_with_the_built_in_kernel(given):
    ours, known = kernel(given), Logistic()
    assert ours.membership()["T"].holds
    assert len(ours.assumptions) == 1
    for ask in (
        lambda k: k.sigma("1/3"),
        lambda k: k.complement(900),
        lambda k: k.psi(-40),
        lambda k: k.phi(2, 3),
        lambda k: k.moment(2),
        lambda k: k.fourier(1).real,
        lambda k: k.k_phi_psi(0, "1/2"),
    ):
        assert ask(ours).digits(15) == ask(known).digits(15)
    with precision(100):
        for t in (arb(-500), arb(-3), arb(0.5), arb(7), arb(500)):
            assert abs(ours.sigma_ball(t) - known.sigma_ball(t)) < 1e-25
            assert not ours.phi_ball(t) > ours.decay.at(abs(t))


def test_a_gaussian_tail_keeps_its_digits():
    with mpmath.workdps(40):
        found = custom_kernel("exp(-x**2)/sqrt(pi)").complement(100).to_mpmath(30)
        assert abs(found / (mpmath.erfc(100) / 2) - 1) < 1e-29


def test_a_kink_takes_the_derivative_from_the_right():
    assert custom_kernel("exp(-abs(x))/2").phi(0, 1).rational == fmpq(-1, 2)


def test_what_is_not_proved_is_listed():
    fejer = custom_kernel("(1 - cos(x))/(pi*x**2)")
    fejer.require("S")
    assert [fejer.membership()[name].holds for name in ("Phi", "Phi_C", "T")] == [None, False, None]
    assert any("partition" in assumption for assumption in fejer.assumptions)
    with pytest.raises(InputError, match="best bound known"):
        fejer.require("F")
    algebraic = custom_kernel(sigma="1/2 + x/(2*sqrt(1 + x**2))", decay=(2, 3))
    assert "|φ(x)| <=" in algebraic.assumptions[0]


def test_a_raised_cosine_is_proved_to_be_a_partition():
    window = custom_kernel("cos(pi*x/2)**2", support=(-1, 1))
    assert (window.membership()["Phi_C"].holds, window.assumptions) == (True, ())


def test_a_wide_gaussian_is_no_partition_though_it_misses_by_1e_77():
    with pytest.raises(InputError, match=r"differs from 1 by .*e-78"):
        custom_kernel("exp(-x**2/18)/sqrt(18*pi)").require("S")


def test_the_decay_of_jacksons_kernel_is_derived():
    assert custom_kernel("3*sinc(x/2)**4/(4*pi)").decay.power == 4


def test_a_wide_support():
    assert custom_kernel("1/10000", support=(-5000, 5000)).sigma(4500).rational == fmpq(19, 20)


@pytest.mark.parametrize(
    ("given", "x", "expected"),
    [
        ({"sigma": "(1 + erf(x))/2"}, -300, lambda: mpmath.erfc(300) / 2),
        ({"sigma": "(1 + tanh(x))/2"}, -(10**6), lambda: mpmath.exp(-2 * 10**6)),
        ({"phi": "exp(-(x - 100)**2)/sqrt(pi)"}, 50, lambda: mpmath.erfc(50) / 2),
        ({"phi": "exp(-x)*Heaviside(x)"}, "1e-300", lambda: mpmath.mpf("1e-300")),
    ],
)
def test_the_small_side_of_sigma_keeps_its_digits(given, x, expected):
    with mpmath.workdps(30):
        assert abs(mpmath.mpf(kernel(given).sigma(x).digits(25)) / expected() - 1) < 1e-23


def test_a_kernel_far_below_its_decay_bound():
    gauss = custom_kernel("exp(-x**2)/sqrt(pi)")
    with mpmath.workdps(30):
        expected = mpmath.fsum(mpmath.exp(-(k**2) - (60 - k) ** 2) for k in range(60)) / mpmath.pi
        assert abs(mpmath.mpf(gauss.k_phi(0, 60).digits(25)) / expected - 1) < 1e-23
    assert gauss.moment(3).rational == gauss.fourier(2).imag.rational == 0


def test_a_decay_bound_that_can_be_proved_is_no_assumption():
    cauchy = custom_kernel(sigma="1/2 + atan(x)/pi", decay=(1, 2))
    assert not any("|φ(x)|" in assumption for assumption in cauchy.assumptions)
    assert cauchy.membership()["Phi"].holds is False


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({}, InputError, "exactly one"),
        ({"ph": "x"}, InputError, "Did you mean phi"),
        ({"phi": "exp(-x**2)"}, InputError, "integral 1, not 1.77"),
        ({"phi": "1", "support": [0, 2]}, InputError, "integral 1, not 2"),
        ({"phi": "1", "support": [1, 0]}, InputError, "support"),
        ({"sigma": "erf(x)"}, InputError, "from 0 to 1"),
        ({"sigma": "1/4 + x", "support": [0, 1]}, InputError, "continuously"),
        ({"phi": "exp(-abs(x))/2", "decay": [1, 5]}, InputError, "decay bound fails"),
        ({"phi": "1/(pi*(1 + x**2))", "decay": [100, 3]}, InputError, "decay bound fails at x = 313"),
        ({"phi": "exp(-(x - 100)**2)/sqrt(pi)", "decay": [1, 3]}, InputError, "decay bound fails at x = 98"),
        ({"phi": "1", "support": [0, 1], "decay": [1, 2]}, InputError, "decay bound fails"),
        ({"phi": "(1 + 1e-20)*sech(x)/pi"}, InputError, r"not 1 \+ 1.00e-20"),
        ({"phi": "1e-9", "support": [0, 10**9]}, InputError, "within 10,000"),
        ({"phi": "exp(-abs(x))/2", "decay": [1, 1]}, InputError, "power above 1"),
        ({"phi": "1/(1 + abs(x))"}, Undecided, "no decay bound"),
        ({"phi": mpmath.exp}, InputError, "callable"),
    ],
)
def test_bad_kernels_are_refused(given, error, message):
    with pytest.raises(error, match=message):
        kernel(given)
