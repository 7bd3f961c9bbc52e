"""`exactsig prove`, and the pytest plugin, on users' files."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from exactsig.cli import main

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "my_claims.py")
HEADER = "from proofs import *\n"
TRUE = '@claim("true")\ndef _():\n    return decide("exp(x) >= 1 + x", x=(-1, 1))\n'
FALSE = '@claim("false")\ndef _():\n    return decide("exp(x - 1/3) > x + 2/3", x=(0, 1))\n'


@pytest.fixture
def prove(tmp_path, capsys):
    def run(source, *options):
        path = tmp_path / "mine.py"
        path.write_text(HEADER + source, encoding="utf-8")
        code = main(["prove", str(path), *options])
        return code, *capsys.readouterr()

    return run


def test_example_file(capsys):
    assert main(["prove", EXAMPLE, "--json"]) == 0
    claims = json.loads(capsys.readouterr().out)["claims"]
    assert [claim["verdict"] for claim in claims] == ["proved", "proved", "refuted", "proved", "instances"]
    assert claims[2]["corrected_by"] == claims[3]["id"]
    assert claims[4]["instances"] == ["m = 2", "m = 3", "m = 10"]
    assert all({"id", "source", "statement", "scope", "method", "trusts"} <= set(claim) for claim in claims)


def test_false_claim_fails_with_its_witness(prove):
    code, out, err = prove(FALSE + TRUE)
    assert code == 1
    assert "x = 1/3" in out
    assert "x = 1/3" in err
    assert "2 claims: 1 proved, 1 refuted." in out


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("return all_of([])", 3, "nothing was checked"),
        ("return True", 3, "not a Proof"),
        ('return follows("so", check(1 > 2, "one is large"))', 1, "a step is false: one is large"),
        ("return 1 / 0", 1, "line 4: ZeroDivisionError"),
        ("raise SystemExit(0)", 1, "SystemExit"),
        ('return decide("x <", x=(0, 1))', 2, "line 4"),
        ("return (", 2, "SyntaxError"),
    ],
)
def test_exit_codes(prove, body, code, message):
    found, _, err = prove(f'@claim("mine")\ndef mine():\n    {body}\n')
    assert found == code
    assert message in err
    assert "Traceback" not in err


def test_erratum_must_be_refuted_and_its_correction_must_hold(prove):
    erratum = '@claim("erratum", corrected_by="{}")\ndef _():\n    return compare(1, "{}", 2)\n'
    assert prove(TRUE + erratum.format("true", ">"))[0] == 0
    assert prove(TRUE + erratum.format("true", "<"))[0] == 1
    assert prove(erratum.format("erratum", ">"))[0] == 1
    assert prove(erratum.format("missing", ">"))[0] == 2


@pytest.mark.parametrize(("source", "message"), [("", "defines no claims"), (TRUE + TRUE, "share the id")])
def test_unusable_file(prove, source, message):
    code, _, err = prove(source)
    assert code == 2
    assert message in err


def test_prints_in_a_file_stay_out_of_the_json(prove):
    _, out, _ = prove('print("hello")\n' + FALSE, "--json")
    assert json.loads(out)["claims"][0]["witness"] == {"x": "1/3"}


def test_workers_give_the_same_report(prove):
    assert prove(TRUE + FALSE, "--json", "--workers", "2")[:2] == prove(TRUE + FALSE, "--json")[:2]


def test_one_claim_is_shown_in_full(capsys):
    assert main(["prove", "hat-step-117"]) == 0
    out = capsys.readouterr().out
    assert "1/800 < 1/400" in out
    assert "Corrected by: hat-step-117-corrected" in out


def test_own_claim_is_shown_in_full(prove):
    code, out, _ = prove(TRUE, "true")
    assert code == 0
    assert "[proved] exp(x) >= 1 + x" in out


def test_report_does_not_depend_on_the_encoding_of_the_locale(prove, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    assert prove('@claim("φ")\ndef _():\n    return compare(1, "<", 2)\n')[0] == 0
    assert "φ" in stream.buffer.getvalue().decode()


def test_unknown_id_gets_a_suggestion(capsys):
    assert main(["prove", "hat-counterexmple"]) == 2
    assert "did you mean hat-counterexample?" in capsys.readouterr().err


def test_pytest_collects_claims(tmp_path):
    unfalsifiable = '@claim("lax", falsified={"n": 5})\ndef test_lax(n=1):\n    return compare(n, ">", 0)\n'
    (tmp_path / "my_claims.py").write_text(HEADER + TRUE + FALSE, encoding="utf-8")
    (tmp_path / "test_more.py").write_text(HEADER + unfalsifiable, encoding="utf-8")
    (tmp_path / "insurance_claims.py").write_text("raise SystemExit", encoding="utf-8")
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 failed, 2 passed" in run.stdout, run.stdout
    assert "with the witness x = 1/3" in run.stdout
    assert "still passes with {'n': 5}" in run.stdout


def test_plugin_imports_nothing_heavy():
    script = (
        "import sys, proofs.pytest_plugin; print({'exactsig', 'flint', 'sympy', 'z3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
