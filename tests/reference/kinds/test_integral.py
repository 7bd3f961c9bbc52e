from fractions import Fraction

import pytest

import exactsig
from exactsig.errors import InputError, Unsupported


def solve(exact=False, **fields):
    return exactsig.evaluate({"kind": "integral", **fields}, digits=20, exact=exact).results["integral"]


def test_one_and_two_variables():
    assert solve(integrand="abs(x)", domain=[-1, 2]).to_fraction() == Fraction(5, 2)
    assert solve(integrand="sin(x)", domain=[0, "pi/2"]).digits(20) == "1.0000000000000000000"
    assert solve(integrand="abs(x1 - x2)", domain=[[0, 1], [0, 1]], density="2").to_fraction() == Fraction(
        2, 3
    )


def test_a_radial_density():
    value = solve(integrand="3/(2*pi)", domain={"center": [0, 1], "radius": 1}, density="r", exact=True)
    assert value == 1


@pytest.mark.parametrize(
    ("field", "value"), [("domain", [1, 0]), ("density", "x - 1"), ("density", "y"), ("integrand", "x2")]
)
def test_errors_name_their_field(field, value):
    with pytest.raises(InputError, match=f"^{field}: "):
        solve(**{"integrand": "x", "domain": [0, 1], field: value})


def test_an_estimate_must_be_asked_for():
    fields = {"integrand": "exp(x)", "domain": {"gaussian": 1}}
    with pytest.raises(Unsupported):
        solve(**fields)
    assert solve(**fields, estimate=True).grade == "estimated"
