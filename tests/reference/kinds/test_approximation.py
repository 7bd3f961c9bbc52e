from fractions import Fraction

import pytest

from exactsig.errors import InputError, Unsupported
from exactsig.reference import evaluate

BASE = {
    "kind": "approximation",
    "operator": "S",
    "kernel": "bspline(4)",
    "f": "x**3",
    "interval": [0, 1],
    "w": 10,
}


def solved(digits=30, exact=False, **fields):
    return evaluate({**BASE, **fields}, digits, exact)


def test_coefficients_values_and_derivatives():
    results = solved(
        points=["1/2"], compute=["coefficients", "values", "derivatives", "neurons"], exact=True
    ).results
    assert results["coefficients"][3].to_fraction() == Fraction(7, 250)
    assert results["values"][0].to_fraction() == Fraction(27, 200)
    assert results["derivatives"][0].to_fraction() == Fraction(77, 100)
    assert len(results["neurons"]["weights"]) == len(results["coefficients"]) + 1


def test_errors():
    results = solved(
        50, f="exp(x)*sin(5*x)", w=20, compute=["sup_error", "l1_error", "l2_error", "error_bound"]
    ).results
    assert results["sup_error"].digits(50) == "0.085586361725505348041736076943388463880662967255740"
    assert results["l1_error"] < results["l2_error"] < results["sup_error"] < results["error_bound"]
    assert 0 <= results["sup_error_at"] <= 1


def test_indices_and_j():
    results = solved(kernel="spline_scaling(1)", w=None, j=3, indices=[-2, 2]).results
    assert list(results["coefficients"]) == [-2, -1, 0, 1, 2]


def test_an_extension_is_noted():
    assert "extended" in solved(10, operator="N", kernel="tanh", f="sqrt(x)", N=1).notes[0]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kernel": "fejer"}, "indices: there are infinitely many"),
        ({"indices": [1]}, "indices: expected"),
        ({"indices": [3, 1]}, "indices: the first"),
        ({"j": 2}, "w or j"),
        ({"w": -1}, "w: must be positive"),
        ({"compute": ["values"]}, "points"),
        ({"operator": "F", "interval": None, "compute": ["sup_error"]}, "interval"),
    ],
)
def test_bad_fields_are_named(fields, message):
    with pytest.raises(InputError, match=message):
        solved(**fields)


def test_exact_fails_where_no_exact_form_is_known():
    with pytest.raises(Unsupported):
        solved(f="exp(x)", exact=True)
