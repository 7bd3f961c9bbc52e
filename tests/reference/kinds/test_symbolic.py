import pytest

from exactsig import evaluate
from exactsig.errors import InputError, Unsupported
from exactsig.formulas import evaluate as value_at
from exactsig.formulas import formula
from exactsig.numbers import Value

HAT = {
    "kind": "risk",
    "symbol": "l",
    "range": [0, "oo"],
    "target": "max(1 - abs(x), 0)",
    "domain": ["-l - 1", "l + 1"],
    "loss": "absolute",
    "network": {"weights": [1, 1], "biases": [1, "0.99"], "outputs": ["119/200", "-149/250"]},
}


def test_the_printed_formula_reads_back_and_has_the_known_value():
    last = evaluate(HAT).results["risk"][-1]
    assert last["range"] == "99/25 <= l"
    assert value_at(formula(last["formula"], ["l"]), {"l": Value("5.9")}) == Value("92485949/92500000")


def test_a_generalized_response_in_a_problem_with_and_without_a_symbol():
    step = {"background": [0, 0], "terms": [[[1, "-1/4"], [0, 2]]]}
    assert evaluate({"kind": "risk", "network": step, "target": 0, "domain": [0, 1]}).results["risk"] == 3
    problem = {
        "kind": "risk",
        "network": step,
        "target": 0,
        "domain": [0, "κ"],
        "symbol": "κ",
        "range": [1, 2],
    }
    assert evaluate(problem).results["risk"] == [{"range": "1 <= κ <= 2", "formula": "4*κ - 1"}]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"symbol": "x"}, InputError, "symbol"),
        ({"symbol": None}, InputError, "symbol"),
        ({"range": [2, 1]}, InputError, "range"),
        ({"target": None}, InputError, "target"),
        ({"domain": ["-m", "l"]}, InputError, "domain"),
        ({"compute": ["gradient"]}, Unsupported, "only the risk"),
    ],
)
def test_refusals(change, error, words):
    with pytest.raises(error, match=words):
        evaluate(HAT | change)
