"""Every claim about the papers gets its verdict, and none has a check that cannot fail."""

import functools
import sys
from pathlib import Path

import pytest
import z3

from proofs import Verdict, decide, for_all, ledger, unhurried
from proofs.report import markdown
from proofs.results import run, survives

CLAIMS = {claim.id: claim for claim in ledger()}
VARIANTS = [
    pytest.param(claim, variant, id=f"{claim.id}-{place}")
    for claim in CLAIMS.values()
    for place, variant in enumerate(claim.falsified)
]


@functools.cache
def results():
    return dict(zip(CLAIMS, run(list(CLAIMS.values())), strict=True))


def with_verdict(verdict):
    return {id for id, result in results().items() if result.proof.verdict == verdict}


def test_the_errata_and_the_theorems_on_instances_are_these():
    assert with_verdict("refuted") == {
        *("bspline-continuous", "fejer-decay", "fejer-rate", "fourier-criterion", "kernel-convergence"),
        *("neuron-count", "psi-logistic-closed-form", "scaling-nonnegative", "spline-regularity"),
        *("strict-decrease", "strict-infimum", "three-discs-density", "hat-printed-steps"),
        *("hat-step-117", "hat-step-117-conclusion", "hat-step-121", "hat-step-125"),
    }
    assert with_verdict("instances") == {
        *("uniform-convergence", "lipschitz-rate", "minimizer-exists", "jump-is-suboptimal-other-losses"),
        *("strict-decrease-with-density", "strict-infimum-corrected"),
    }


def test_no_claim_decides_against_the_usual_clock():
    modules = [module for name, module in sys.modules.items() if name.startswith(("proofs.cs", "proofs.djk"))]
    used = [value for module in modules for value in vars(module).values()]
    assert any(value is unhurried.for_all for value in used)
    assert not any(value is decide or value is for_all for value in used)


@pytest.mark.parametrize("id", ["three-discs-density-corrected", "strict-decrease-with-density"])
def test_verdict_survives_when_the_timed_searches_of_the_library_give_up(monkeypatch, id):
    solve = z3.Solver.check

    def only_for_proofs(solver, *assumptions):
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("proofs.")
        return solve(solver, *assumptions) if is_ours else z3.unknown

    monkeypatch.setattr(z3.Solver, "check", only_for_proofs)
    monkeypatch.setattr("exactsig.relu.landscape.report.SEARCH_SECONDS", 0)
    assert CLAIMS[id]().verdict.holds


@pytest.mark.parametrize("id", CLAIMS)
def test_claim_holds_or_is_duly_refuted(id):
    result = results()[id]
    assert result.exit_code == 0, result.complaint
    assert (result.proof.verdict is Verdict.REFUTED) == bool(result.proof.witness)
    assert not any("automatic evaluation" in fact for fact in result.trusts)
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
    current = markdown(list(results().values()))
    assert page.read_text(encoding="utf-8") == current, "run: exactsig prove --markdown > docs/ledger.md"
