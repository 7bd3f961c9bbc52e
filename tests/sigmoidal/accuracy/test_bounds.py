"""The explicit bounds, the convergence study, and the search for small networks."""

import numpy as np
import pytest
from flint import fmpq

from exactsig.errors import InputError, LimitError
from exactsig.numbers import Grade
from exactsig.sigmoidal import approximate
from exactsig.sigmoidal.accuracy import certified_network, convergence


def test_the_sharp_bound_is_nearly_attained():
    operator = approximate("S", "abs(x - 1/2)", "bspline(4)", 20, (0, 1))
    assert operator.error_bound() == operator.sup_error() == fmpq(95, 144 * 20)


def test_fejer_has_a_logarithmic_bound():
    scaled = [w * float(approximate("S", "x", "fejer", w, (0, 1)).error_bound()) for w in (10**3, 10**6)]
    assert scaled[1] - scaled[0] == pytest.approx(4 / np.pi * np.log(1000), rel=1e-4)
    operator = approximate("S", "abs(x)", "fejer", 5, (-1, 1))
    assert operator.error_bound().digits(20) == operator.sup_error().digits(20)


@pytest.mark.parametrize("count", [0, 3, 8, 30])
@pytest.mark.parametrize(
    ("name", "kernel"), [("G", "bspline(3)"), ("S", "spline_scaling(1)"), ("N", "bspline(2)")]
)
def test_truncation_is_accounted_for(name, kernel, count):
    operator = approximate(name, "2 + sin(3*x)", kernel, 8, (0, 1), count)
    assert operator.sup_error() < operator.error_bound() < 200 * operator.sup_error()


@pytest.mark.parametrize(
    "case",
    [("N", "exp(x**2)", "bspline(3)", 2, (0, 1), 2), ("N", "exp(x)", "logistic", "3/2", (0, 1), 4)],
    ids=str,
)
def test_a_function_that_grows_fast_has_a_bound(case):
    operator = approximate(*case)
    assert operator.sup_error() < operator.error_bound()


def test_a_stated_holder_condition():
    operator = approximate("F", "sqrt(abs(x))", "bspline(2)", 9, (-1, 1))
    assert operator.sup_error() < operator.error_bound("1/2", 1) < 2 * operator.sup_error()
    with pytest.raises(InputError, match="go together"):
        operator.error_bound("1/2")


@pytest.mark.parametrize(
    ("f", "kernel", "norm", "order"),
    [
        ("exp(x)", "bspline(3)", "sup", 1),
        ("sqrt(x)", "bspline(2)", "sup", 0.5),
        ("exp(x)", "bspline(3)", "l2", 1.5),
    ],
)
def test_the_study_finds_the_order(f, kernel, norm, order):
    study = convergence(f, kernel, [50, 100], (0, 1), norm=norm)
    assert all(row.error < row.bound for row in study.rows)
    assert float(study.rows[1].order) == pytest.approx(order, abs=0.03)
    assert study.table().split()[:5] == ["w", "error", "bound", "order", "50"]


def test_the_study_copes_with_zero_error():
    assert convergence("1", "logistic", [1, 2], (0, 1)).rows[1].order is None


@pytest.mark.parametrize(
    ("f", "kernel", "epsilon"),
    [("sin(3*x)", "bspline(2)", 0.01), ("sqrt(x)", "bspline(3)", 0.05), ("x*(1 - x)", "tanh", 0.05)],
)
def test_the_network_is_accurate_and_no_larger_than_it_must_be(f, kernel, epsilon):
    found = certified_network(f, kernel, epsilon, (0, 1))
    assert found.error.grade is not Grade.ESTIMATED
    assert epsilon / 2 < found.error < epsilon
    grid = np.linspace(0, 1, 101)
    exact = [float(found.network.function(x)) for x in grid]
    assert abs(found.network.to_numpy()(grid) - exact).max() < epsilon
    smaller = (found.w - 1, (0, 1)) if found.N is None else (found.w, (0, 1), found.N - 1)
    assert approximate(found.network.name, f, kernel, *smaller).sup_error() >= epsilon


def test_hopeless_searches_are_refused():
    with pytest.raises(InputError, match="jumps"):
        certified_network("sign(x)", "logistic", "0.1", (-1, 1))
    with pytest.raises(InputError, match="positive"):
        certified_network("x", "logistic", 0, (-1, 1))
    with pytest.raises(LimitError, match="neurons"):
        certified_network("x", "bspline(2)", "1e-30", (-1, 1))


def test_a_network_for_a_function_that_outgrows_the_kernel():
    found = certified_network("exp(x)", "logistic", "0.3", (0, 1))
    xs = np.linspace(0, 1, 401)
    assert abs(found.network.to_numpy()(xs) - np.exp(xs)).max() == pytest.approx(float(found.error), rel=1e-3)
    assert found.error < fmpq(3, 10)


def test_the_study_gives_each_w_to_n_as_it_was_written():
    study = convergence("x**2", "bspline(2)", [10, 20], (0, 1), N=lambda w: 2 * w)
    assert study.rows[0].error == fmpq(29, 600)
