import ast
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from exactsig.numbers import Value
from exactsig.relu import Network
from proofs.djk.hat import checker, duality, printed_steps, setting

CHECKER = Path(checker.__file__)


def test_checker_runs_alone():
    command = [sys.executable, "-I", "-S", CHECKER, CHECKER.with_name("certificate.json")]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == "err_2 = 1 exactly when l >= 6"
    tree = ast.parse(CHECKER.read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(node, "module", node.names[0].name) for node in imports} == {"fractions", "json", "sys"}


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, list | dict):
            yield from places(child)
        elif isinstance(child, str) and child[-1].isdigit():
            yield node, key


def test_changing_any_number_is_caught():
    certificate = json.loads(duality.CERTIFICATE)
    assert len(list(places(certificate))) > 150
    for holder, key in places(certificate):
        original = holder[key]
        for change in (Fraction(1, 100), Fraction(-1, 100)):
            holder[key] = str(Fraction(original) + change)
            with pytest.raises(ValueError):
                checker.check(json.dumps(certificate))
        holder[key] = original


@pytest.mark.parametrize("dropped", "ABD")
def test_both_checkers_object_to_a_dropped_function(dropped, monkeypatch):
    certificate = json.loads(duality.CERTIFICATE)
    certificate["thresholds"][2]["functions"].remove(dropped)
    monkeypatch.setattr(duality, "CERTIFICATE", json.dumps(certificate))
    objections = {step.method for step in duality.least_risk_is_one(2, 6).steps if step.verdict == "refuted"}
    assert "exact arithmetic" in objections
    assert len(objections) == 2, "z3 or subdivision must object too"


def test_a_fault_in_the_risk_breaks_the_proofs(monkeypatch):
    true_risk = setting.risk
    monkeypatch.setattr(
        setting, "risk", lambda *args, **options: true_risk(*args, **options) * Value("1.001")
    )
    assert not duality.two_neurons_gain_nothing().verdict.holds
    assert not duality.risk_is_below_one(2, 6).verdict.holds


def test_known_risks():
    ramp = Network(weights=[1, 1], biases=[1, "99/100"], outputs=["119/200", "-149/250"])
    assert setting.error(ramp, "-6.9", "6.9").to_fraction() == Fraction(92485949, 92500000)
    assert setting.excess(printed_steps.RAMP, 0, 14).to_fraction() == Fraction(-691, 79200)
