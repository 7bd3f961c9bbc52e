"""Every claim about the papers gets its verdict, and none has a check that cannot fail."""

import functools
from pathlib import Path

import pytest

from proofs import Verdict, ledger
from proofs.report import markdown
from proofs.results import run, survives

CLAIMS = {claim.id: claim for claim in ledger()}
VARIANTS = [
    pytest.param(claim, variant, id=f"{claim.id}-{place}")
    for claim in CLAIMS.values()
    for place, variant in enumerate(claim.falsified)
]


@functools.cache
def checked(id):
    (result,) = run([CLAIMS[id]])
    return result


@pytest.mark.parametrize("id", CLAIMS)
def test_claim_holds_or_is_duly_refuted(id):
    result = checked(id)
    assert result.exit_code == 0, result.complaint
    assert (result.proof.verdict is Verdict.REFUTED) == bool(result.proof.witness)
    assert result.proof.verdict is not Verdict.INSTANCES or result.instances


@pytest.mark.parametrize("id", CLAIMS)
def test_claim_is_described_and_can_be_falsified(id):
    claim = CLAIMS[id]
    assert claim.source.startswith(("[CS] ", "[DJK] "))
    assert claim.statement != id
    assert claim.scope != "as stated"
    assert claim.falsified
    assert claim.corrected_by is None or CLAIMS[claim.corrected_by].corrected_by is None


@pytest.mark.parametrize(("claim", "variant"), VARIANTS)
def test_falsified_variant_fails(claim, variant):
    assert not survives(claim, variant)


def test_ledger_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "ledger.md"
    current = markdown([checked(id) for id in CLAIMS])
    assert page.read_text(encoding="utf-8") == current, "run: exactsig prove --markdown > docs/ledger.md"
