"""Names, membership of Φ, Φ_C and T, and the refusal of unsuitable operators."""

import pytest

from exactsig.errors import InputError
from exactsig.sigmoidal.kernels import BSpline, Fejer, Gompertz, SplineScaling, Tanh, kernel


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("bspline(1)", set()),
        ("bspline(4)", {"Phi", "Phi_C"}),
        ("fejer", {"Phi"}),
        ("logistic", {"T"}),
        ("tanh", {"T"}),
        ("gompertz(2, 3)", {"T"}),
        ("spline_scaling(1)", set()),
    ],
)
def test_membership(name, classes):
    assert {label for label, finding in kernel(name).membership().items() if finding} == classes


def test_reasons_name_the_cause():
    assert "jumps at -1/2" in BSpline(1).membership()["Phi"].reason
    assert "1.05616e-7" in kernel("logistic").membership()["Phi"].reason


@pytest.mark.parametrize(
    ("name", "operator", "cause"),
    [
        ("logistic", "S", "partition of unity"),
        ("gompertz(1/100, 1/100)", "G", "partition of unity"),
        ("fejer", "G", "compact support"),
        ("fejer", "N", "α > 2"),
        ("spline_scaling(2)", "F", "φ >= 0"),
    ],
)
def test_unsuitable_operators_are_refused(name, operator, cause):
    with pytest.raises(InputError, match=cause):
        kernel(name).require(operator)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" B-Spline( 4 ) ", BSpline(4)),
        ("FEJÉR", Fejer()),
        ("tanh()", Tanh()),
        ("Gompertz(0.5, pi/2)", Gompertz("1/2", "pi/2")),
        ("Spline Scaling(2)", SplineScaling(2)),
    ],
)
def test_names(text, expected):
    assert kernel(text) == expected == kernel(expected.name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("logistc", "Did you mean logistic"),
        ("bsplin(4)", r"Did you mean bspline\(n\)"),
        ("", "The kernels are"),
        ("bspline", r"written bspline\(n\)"),
        ("bspline(44", "written"),
        ("bspline(2.5)", "whole number"),
        ("bspline(0)", "at least 1"),
        ("bspline(1e9)", "at most"),
        ("gompertz(1)", "alpha, beta"),
        (4, "not int"),
    ],
)
def test_bad_names(text, message):
    with pytest.raises(InputError, match=message):
        kernel(text)
