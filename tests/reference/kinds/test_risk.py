from fractions import Fraction

import pytest

from exactsig.errors import InputError, LimitError
from exactsig.reference import evaluate

RAMP = {
    "kind": "risk",
    "network": {"weights": [1], "biases": [0], "outputs": [1]},
    "target": "x**2",
    "domain": [-1, 1],
}
PLANE = {
    "kind": "risk",
    "network": {"weights": [[1, -1]], "biases": [0], "outputs": [2]},
    "target": "0",
    "domain": [[0, 1], [0, 1]],
}


def fractions(tree):
    if isinstance(tree, dict):
        return {key: fractions(entry) for key, entry in tree.items()}
    if isinstance(tree, list):
        return list(map(fractions, tree))
    return tree if isinstance(tree, int) else tree.to_fraction()


def test_every_quantity_by_hand():
    results = evaluate(
        {**RAMP, "compute": ["risk", "gradient", "values", "cells"], "points": [-1, "1/3"]}
    ).results
    sixth = Fraction(1, 6)
    assert fractions(results) == {
        "risk": Fraction(7, 30),
        "gradient": {
            "weights": [sixth],
            "biases": [2 * sixth],
            "outputs": [sixth],
            "skip": [4 * sixth],
            "offset": -2 * sixth,
        },
        "values": [0, Fraction(1, 3)],
        "cells": [
            {"vertices": [[-1], [0]], "slope": [0], "offset": 0, "active": []},
            {"vertices": [[0], [1]], "slope": [1], "offset": 0, "active": [0]},
        ],
    }


def test_gradient_has_the_shapes_of_the_network():
    gradient = fractions(evaluate({**PLANE, "compute": ["gradient"]}).results["gradient"])
    assert gradient["weights"] == [[1, Fraction(1, 3)]]
    assert gradient["outputs"] == [Fraction(1, 3)]


def test_target_may_be_a_network_or_absent_from_a_loss_formula():
    assert evaluate({**PLANE, "target": PLANE["network"]}).results["risk"] == 0
    assert evaluate({**PLANE, "target": None, "loss": "abs(y)"}).results["risk"] == Fraction(1, 3)


def test_no_neurons():
    network = {"weights": [], "biases": [], "outputs": [], "offset": 3}
    assert evaluate({**PLANE, "network": network}).results["risk"] == 9


def test_values_need_no_domain_and_hard_points_lie_on_breaklines():
    problem = {"kind": "risk", "network": PLANE["network"], "compute": ["values"]}
    assert evaluate({**problem, "points": [[3, 1]]}).results["values"] == [4]
    values = evaluate({**problem, "points": {"hard": True}}).results["values"]
    assert any(value == 0 for value in values)
    assert any(0 < value < 1e-15 for value in values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": None}, "'target' is missing"),
        ({"loss": "sqared"}, "loss: .*squared"),
        ({"network": {"weights": [1], "bias": [0], "outputs": [1]}}, "biases"),
        ({"network": {"weights": [1], "biases": [0]}}, "network.outputs"),
        (
            {"network": {"weights": [[1], [1, 2]], "biases": [0, 0], "outputs": [1, 1]}},
            r"network.weights\[1\]",
        ),
        ({"domain": [[0, 1], [0, 1]], "target": "x1"}, "dimension 2"),
        ({"density": "x"}, "negative"),
        ({"compute": ["values"]}, "points"),
    ],
)
def test_bad_problems(change, message):
    with pytest.raises(InputError, match=message):
        evaluate({**RAMP, **change})


def test_work_limit():
    with pytest.raises(LimitError, match="work_limit"):
        evaluate({**PLANE, "work_limit": "1e-9"})
