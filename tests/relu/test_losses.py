import pytest
from flint import fmpq

from exactsig.errors import InputError
from exactsig.formulas import evaluate
from exactsig.relu.losses import loss

DEFINITIONS = {
    "squared": lambda r: r * r,
    " Absolute ": abs,
    "power(3)": lambda r: abs(r) ** 3,
    "power(4)": lambda r: r**4,
    "huber(1/2)": lambda r: r * r / 2 if abs(r) <= fmpq(1, 2) else abs(r) / 2 - fmpq(1, 8),
    "pinball(0.9)": lambda r: r / 10 if r > 0 else -9 * r / 10,
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_formula_profile_and_bands_are_the_definition(name):
    chosen = loss(name)
    thresholds, polynomials = chosen.profile.bands()
    for r in (fmpq(k, 4) for k in range(-9, 10)):
        expected = DEFINITIONS[name](r)
        assert evaluate(chosen.formula, {"y": r + 1, "f": 1}).rational == expected
        assert chosen.profile(r) == polynomials[sum(r > threshold for threshold in thresholds)](r) == expected


def test_power_two_is_squared():
    assert loss("power(2)").is_squared
    assert not loss("power(4)").is_squared


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sqared", "did you mean 'squared'"),
        ("hubber(1)", "did you mean 'huber'"),
        ("mse", "expected squared"),
        ("huber", "needs its parameter"),
        ("huber(0)", "delta > 0"),
        ("power(-1)", "p > 0"),
        ("power(1e9)", "limited"),
        ("pinball(2)", "tau"),
        ("x**2", "must use y"),
        ("abs(y - z)", "z"),
    ],
)
def test_bad_losses(text, message):
    with pytest.raises(InputError, match=message):
        loss(text)
