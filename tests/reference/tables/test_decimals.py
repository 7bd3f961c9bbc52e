import json
import random

import pytest
from flint import arb, fmpq

from exactsig.numbers import Value, precision
from exactsig.reference import evaluate, verify, write_table
from exactsig.reference.tables.decimals import decimal_texts


@pytest.mark.parametrize("digits", [1, 2, 7, 30])
def test_balls_are_spelt_as_their_values_are(digits):
    chance = random.Random(digits)
    kept = [10 ** (digits - 1), 10**digits - 1, *(chance.randrange(10**digits) + 1 for _ in range(9))]
    numbers = [
        sign * (whole + half + nudge) * fmpq(10) ** (power - digits)
        for whole in kept
        for half in (0, fmpq(1, 2))
        for nudge in (0, fmpq(1, 3001), fmpq(-1, 3001))
        for power in (-400, -310, -7, -6, -5, 0, 1, digits, digits + 1, 300, 400)
        for sign in (1, -1)
    ]
    with precision(160):
        found = decimal_texts(list(map(arb, numbers)), digits)
    for number, texts in zip(numbers, found, strict=True):
        entry = Value(number).to_json(digits)
        assert texts in (None, (entry["decimal"], entry["lower"], entry["upper"]))
    assert found.count(None) < 0.6 * len(found)


def test_a_ball_that_leaves_a_rounding_open_is_passed_over():
    balls = [arb.nan(), arb("inf"), arb(0), arb(0, 1e-9), arb(0.125), arb(0.375), arb(0.123, 0.003)]
    assert decimal_texts(balls, 2) == [None] * len(balls)


@pytest.mark.parametrize("dtype", [{}, {"dtype": "float32"}])
@pytest.mark.parametrize("kernel", ["logistic", "fejer", "gompertz(2, 3)"])
def test_a_table_holds_what_evaluate_gives(tmp_path, kernel, dtype):
    points = {"linspace": [-3, 3, 61], "list": ["pi", 800]} | dtype
    problem = {"kind": "kernel", "kernel": kernel, "points": points, "compute": ["phi", "sigma", "psi"]}
    write_table(problem, tmp_path / "t.json")
    stored = json.loads((tmp_path / "t.json").read_text())["results"]
    for name, values in evaluate(problem).results.items():
        assert stored[name] == [value.to_json(30) for value in values]
    assert verify(tmp_path / "t.json") == []
