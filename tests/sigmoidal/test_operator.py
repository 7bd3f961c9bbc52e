"""What every operator offers: refusals, neurons, other forms, and local polynomials."""

import pickle
from itertools import pairwise

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, fmpq

from exactsig.errors import InputError, LimitError, Undecided
from exactsig.numbers import Value, precision, refine_all
from exactsig.progress import showing
from exactsig.sigmoidal import approximate, quasi_interpolant, sigmoidal_series

FINITE = [
    ("S", "bspline(3)", "7/2", None),
    ("S", "bspline(1)", "pi", None),
    ("G", "bspline(5)", "sqrt(2)", None),
    ("N", "bspline(2)", "3", 2),
    ("N", "logistic", "5/2", 6),
    ("N", "gompertz(2, 3)", "2", 3),
    ("G", "fejer", "3", 5),
    ("S", "fejer", "3", 5),
    ("S", "spline_scaling(1)", "4", 3),
    ("G", "spline_scaling(1)", "5/2", 3),
]
INFINITE = [("S", "fejer", "E", None), ("F", "tanh", "3", None), ("S", "spline_scaling(2)", "2", None)]


def build(name, kernel, w, N):
    return approximate(name, "cos(x) + abs(x - 1/3)", kernel, w, (0, 1), N)


@pytest.mark.parametrize("case", FINITE)
def test_neurons_numpy_and_sympy_give_the_same_function(case):
    s, x = build(*case), fmpq(3, 7)
    total = Value.sum(c * s.kernel.sigma(w * x - theta) for w, theta, c in s.neurons())
    assert total.digits(20) == s(x).digits(20)
    points = np.array([[-50.0, 0.0], [0.4, 1.5]])
    expected = np.reshape([float(value.to_mpmath(20)) for value in s.values(points.ravel())], (2, 2))
    np.testing.assert_allclose(s.to_numpy()(points), expected, rtol=0, atol=1e-14)
    symbolic = s.to_sympy(12).xreplace({sympy.Symbol("x"): sympy.Rational(3, 7)})
    assert abs(symbolic.evalf(15) - s(x).to_sympy(15)) < 1e-11


def test_the_network_regroups_into_2n_plus_2_sigmoids():
    assert len(build("N", "logistic", 2, 6).neurons()) == len(build("G", "fejer", 2, 6).neurons()) == 14


def test_exact_data_gives_an_exact_expression():
    s = sigmoidal_series("x**3", "bspline(4)", 10, (0, 1))
    assert s.to_sympy().subs("x", sympy.Rational(1, 3)) == s("1/3").to_sympy()


def test_infinite_series_are_left_unevaluated():
    assert isinstance(quasi_interpolant("cos(x)", "logistic", 2).to_sympy(), sympy.Sum)
    s = sigmoidal_series("1 + x**2", "fejer", 2, (0, 1))
    start, integral = s.to_sympy().subs("x", 2).as_coeff_Add()
    integrand = sympy.lambdify(integral.variables, integral.function, "mpmath")
    assert abs(start + mpmath.quad(integrand, [0, 1]) - s(2).to_sympy()) < 1e-10
    with pytest.raises(InputError, match="infinite series; give N"):
        s.neurons()
    with pytest.raises(InputError, match="infinitely many"):
        list(s.coefficients)


@pytest.mark.parametrize(("name", "kernel"), [("S", "bspline(5)"), ("F", "bspline(2)"), ("F", "logistic")])
def test_the_interior_coefficient_in_symbols(name, kernel):
    s = approximate(name, "x**5 - x**2/3", kernel, 20, (0, 1))
    assert sympy.expand(s.interior_coefficient().subs({"k": 7, "w": 20}) - s.coefficients[7].to_sympy()) == 0


@pytest.mark.parametrize("case", FINITE + INFINITE)
def test_patches_tile_the_interval_and_hold_the_values(case):
    s = build(*case)
    with precision(80):
        patches = s.patches()
        narrow = s.patches(Value("0.3"), Value("0.3") + fmpq(1, 2**40))
        assert patches[0].left == 0 and patches[-1].right == 1
        assert all(before.right == after.left for before, after in pairwise(patches))
        for patch in (patches[0], patches[len(patches) // 2], patches[-1], *narrow):
            x = (patch.left + 15 * patch.right) / 16
            local = patch.polynomial(x.ball() - patch.center) + arb(0, patch.error)
            assert local.overlaps(s(x).ball()) and local.rad() < 1e-20


@pytest.mark.parametrize("case", [FINITE[0], FINITE[4], *INFINITE])
def test_operators_and_their_results_pickle(case):
    s = build(*case)
    value = s("1/7").refine(10)
    copies = pickle.loads(pickle.dumps(s))("1/7"), pickle.loads(pickle.dumps(value))
    assert {copy.digits(20) for copy in copies} == {value.digits(20)}
    assert "sum" in s._repr_latex_() and case[1] in repr(s)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("S", "x", "logistic", 2, (0, 1)), InputError, "partition of unity"),
        (("S", "x", "bspline(2)", 0, (0, 1)), InputError, "w: must be positive"),
        (("S", "x", "bspline(2)", "10**400", (0, 1)), LimitError, "w: must lie"),
        (("S", "x", "bspline(2)", 2, (1, 0)), InputError, "interval: it is reversed"),
        (("S", "x", "bspline(2)", 2), InputError, "interval: the operator S needs one"),
        (("N", "x", "logistic", 2), InputError, "N: the operator N needs it"),
        (("N", "x", "logistic", 2, None, 1.5), InputError, "N must be a whole number"),
        (("G", "x", "fejer", 2, (0, 1)), InputError, "Give N"),
        (("S", "floor(2*x)", "bspline(2)", 2, (0, "0.9")), InputError, "f: it jumps at x = 1/2"),
        (("S", "abs(x)/x", "bspline(2)", 2, (-1, 1)), InputError, "f: it jumps at x = 0"),
        (("S", "atan(1/x)", "bspline(2)", 2, (-1, 1)), InputError, "f: it jumps at x = 0"),
        (("S", "Heaviside(x)", "bspline(2)", 2, (0, 1)), InputError, "f: it jumps at x = 0"),
        (("S", "log(x)", "bspline(2)", 2, (0, 1)), InputError, "f: .*unbounded at x = 0"),
        (("S", "x*sin(1/x)", "bspline(2)", 2, (0, 1)), Undecided, "near"),
        (("F", "1/x", "logistic", 2), InputError, "f: .*unbounded at x = 0"),
        (("F", "sqrt(x)", "logistic", 2), InputError, "f: .*not real.*extend"),
        (("F", "exp(3*x)", "logistic", 2), InputError, "f: it may grow too fast"),
        (("F", "exp(x**2)", "logistic", 2), Undecided, "f: no bound on its growth"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        approximate(*arguments)


def test_a_loop_over_coefficients_computes_them_in_runs(monkeypatch):
    s, calls = sigmoidal_series("exp(x)", "bspline(2)", 200, (0, 1)), []
    enclose = s.series.coefficients._enclose
    monkeypatch.setattr(s.series.coefficients, "_enclose", lambda ks: calls.append(ks) or enclose(ks))
    assert sum(float(s.coefficients[k]) for k in s.coefficients) == pytest.approx(np.e - 1)
    assert len(calls) < 10


def test_long_work_reports_progress():
    seen = []
    with showing(lambda text, fraction: seen.append(fraction)):
        refine_all(sigmoidal_series("exp(x)", "bspline(2)", 2000, (0, 1)).coefficients.values(), 10)
    assert any(0 < fraction < 1 for fraction in seen if fraction is not None)


def test_coefficients_are_a_mapping():
    coefficients = quasi_interpolant("cos(x)", "logistic", 2, N=3).coefficients
    assert len(coefficients) == 7 and 3 in coefficients and 4 not in coefficients
    with pytest.raises(InputError, match="only the terms"):
        coefficients.between(0, 4)
    with pytest.raises(LimitError, match="at once"):
        sigmoidal_series("x", "bspline(2)", 10**12, (0, 1)).coefficients.all()
