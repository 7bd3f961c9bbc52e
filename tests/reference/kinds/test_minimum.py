import json

import pytest

from exactsig import InputError, Unsupported, evaluate, write_table

CUBE = {"kind": "minimum", "target": "x**3", "domain": [-1, 1], "neurons": 2}


@pytest.mark.parametrize(
    ("target", "neurons", "keys"),
    [
        ("x**3", 2, ["network"]),
        ("exp(x)", 0, ["network"]),
        ("Heaviside(x - pi/4)*exp(x)", 2, ["network", "response"]),
    ],
)
def test_a_result_pastes_into_a_risk_problem(tmp_path, target, neurons, keys):
    write_table(CUBE | {"target": target, "neurons": neurons}, tmp_path / "table.json")
    table = json.loads((tmp_path / "table.json").read_text())["results"]
    assert table["attained"] is ("response" not in keys)
    for key in keys:
        found = evaluate({"kind": "risk", "target": target, "domain": [-1, 1], "network": table[key]})
        assert found.results["risk"].digits(30) == table["minimum"]["decimal"]


def test_a_jump_is_reported():
    found = evaluate(CUBE | {"target": "2*Heaviside(x - 1/4)"})
    assert (found.results["minimum"], found.results["attained"]) == (0, False)
    assert found.results["response"] == {"background": [0, 0], "terms": [[[1, -0.25], [0, 2]]]}
    assert "jump" in found.notes[0]


def test_exact_finds_a_closed_form_that_takes_work():
    plain, exact = (evaluate(CUBE | {"neurons": 3}, exact=flag).results["minimum"] for flag in (False, True))
    assert (plain.grade, exact.grade, exact.digits(60)) == ("certified", "exact", plain.digits(60))


def test_a_spent_budget_is_unfinished():
    assert "time budget" in evaluate(CUBE | {"time_budget": 0}).unfinished


def test_hypotheses_in_any_dimension():
    problem = {"kind": "minimum", "target": "x1", "domain": [[0, 1], [0, 1]], "loss": "absolute"}
    found = evaluate(problem | {"compute": ["hypotheses"]}).results["hypotheses"]["theorem"]
    assert found["compact_support"]["status"] == "holds"
    assert found["strict_convexity"]["witness"]["loss"] == "absolute"


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"neurons": -1}, InputError, "neurons"),
        ({"loss": "absolute"}, Unsupported, "squared"),
        ({"time_budget": -1}, InputError, "budget"),
    ],
)
def test_refusals(change, error, message):
    with pytest.raises(error, match=message):
        evaluate(CUBE | change)
