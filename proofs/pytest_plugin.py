"""Collect claims as pytest tests. pytest loads this in every project, so its imports wait until needed."""

import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from proofs.lemma import Claim, Variant


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """Take claims.py and *_claims.py as test modules too, if they use this package."""
    name = file_path.name
    if not (name == "claims.py" or name.endswith("_claims.py")):
        return None
    patterns = parent.config.getini("python_files")
    collected_anyway = parent.session.isinitpath(file_path) or any(map(file_path.match, patterns))
    if collected_anyway or not any(
        line in file_path.read_bytes() for line in (b"import proofs", b"from proofs")
    ):
        return None
    return pytest.Module.from_parent(parent, path=file_path)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Add a test for each claim that a test module defines, and one for each of its falsified variants."""
    report = yield
    if type(collector) is pytest.Module and report.passed and "proofs.lemma" in sys.modules:
        from proofs.lemma import defined_in

        claims = defined_in(vars(collector.obj))
        for claim in claims:
            report.result.append(
                ClaimItem.from_parent(collector, name=claim.id, claim=claim, siblings=claims)
            )
            report.result += [
                FalsifiedItem.from_parent(collector, name=f"{claim.id}[falsified{i}]", claim=claim, variant=v)
                for i, v in enumerate(claim.falsified)
            ]
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(obj: object) -> list[pytest.Item] | None:
    """A claim whose function is named test_* is not also a plain test."""
    lemma = sys.modules.get("proofs.lemma")
    return [] if lemma and isinstance(obj, lemma.Claim) else None


class _Item(pytest.Item):
    def __init__(self, *, claim: "Claim", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.code.co_firstlineno - 1, f"claim {self.name}"


class ClaimItem(_Item):
    def __init__(self, *, siblings: "list[Claim]", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.siblings = siblings

    def runtest(self) -> None:
        from proofs.results import run

        (result,) = run([self.claim], among=self.siblings)
        if result.exit_code:
            message = f"{result.proof.verdict}: {result.complaint}\n{self.claim.statement}"
            pytest.fail(message, pytrace=False)


class FalsifiedItem(_Item):
    def __init__(self, *, variant: "Variant", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.variant = variant

    def runtest(self) -> None:
        from proofs.results import survives

        if survives(self.claim, self.variant):
            pytest.fail(f"the check still passes with {dict(self.variant)}", pytrace=False)
