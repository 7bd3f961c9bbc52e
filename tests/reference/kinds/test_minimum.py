import json

import pytest

from exactsig import InputError, Unsupported, evaluate, write_table

CUBE = {"kind": "minimum", "target": "x**3", "domain": [-1, 1], "neurons": 2}


def test_the_network_in_a_table_has_the_minimum_as_its_risk(tmp_path):
    write_table(CUBE, tmp_path / "table.json")
    table = json.loads((tmp_path / "table.json").read_text())["results"]

    def exact(tree):
        return [exact(entry) for entry in tree] if isinstance(tree, list) else tree["exact"]

    network = {name: exact(entry) for name, entry in table["network"].items()}
    risk = evaluate({"kind": "risk", "target": "x**3", "domain": [-1, 1], "network": network}).results["risk"]
    assert risk.digits(30) == table["minimum"]["decimal"] and table["attained"] is True


def test_a_jump_is_reported():
    found = evaluate(CUBE | {"target": "2*Heaviside(x - 1/3)"})
    response = found.results["response"]
    assert (found.results["minimum"], found.results["attained"]) == (0, False)
    assert (3 * response["breakpoints"][0], response["jumps"], response["kinks"]) == (1, [2], [0])
    assert "jump" in found.notes[0]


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
