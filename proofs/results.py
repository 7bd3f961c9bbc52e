"""Running claims, and what their verdicts add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from exactsig.errors import InputError
from exactsig.parallel import spread
from proofs.discovery import describe_error, find
from proofs.lemma import Claim, Variant
from proofs.proof import Proof, Verdict, as_text, describe


@dataclass(frozen=True)
class Result:
    """A claim with the proof from one run. For an erratum, `correction` is the result of its mended form."""

    claim: Claim
    proof: Proof
    correction: "Result | None" = None

    @property
    def as_expected(self) -> bool:
        """A claim should hold, and an erratum should be refuted."""
        if self.claim.corrected_by is None:
            return self.proof.verdict.holds
        return self.proof.verdict is Verdict.REFUTED

    @property
    def exit_code(self) -> int:
        if not self.as_expected:
            return 3 if self.proof.verdict is Verdict.UNDECIDED and not self.proof.broken else 1
        if self.correction is None or self.correction.proof.verdict.holds:
            return 0
        return self.correction.exit_code or 1

    @property
    def complaint(self) -> str:
        """Why the exit code is not 0."""
        if self.as_expected and self.correction is not None:
            return f"its correction {self.correction.claim.id} is {self.correction.proof.verdict}"
        if self.proof.verdict is Verdict.REFUTED:
            return f"false, with the witness {describe(self.proof.witness or {})}"
        if self.proof.verdict is Verdict.UNDECIDED:
            return self.proof.reason
        return "it is marked as an erratum, but it holds"

    @property
    def trusts(self) -> list[str]:
        return _unique(fact for step in self.proof.walk() for fact in step.trusts)

    @property
    def instances(self) -> list[str]:
        return _unique(label for step in self.proof.walk() for label in step.instances)

    @property
    def method(self) -> str:
        return self.claim.method or ", ".join(_unique(step.method for step in self.proof.walk())) or "none"

    def to_json(self) -> dict[str, Any]:
        claim = self.claim
        fields = {
            "id": claim.id,
            "source": claim.source,
            "statement": claim.statement,
            "verdict": self.proof.verdict.value,
            "scope": claim.scope,
            "method": self.method,
            "trusts": self.trusts,
            "ok": self.exit_code == 0,
        }
        optional = {
            "witness": as_text(self.proof.witness or {}),
            "corrected_by": claim.corrected_by,
            "instances": self.instances,
            "reason": self.exit_code and self.complaint,
            "argument": claim.argument,
            "steps": [_step_json(step) for step in self.proof.steps],
        }
        return fields | {key: value for key, value in optional.items() if value}


def run(claims: Sequence[Claim], among: Sequence[Claim] = ()) -> list[Result]:
    """Check the claims, and their corrections from `among` or the ledger, on the ambient executor."""
    needed = {claim.id: claim for claim in claims}
    for claim in claims:
        if claim.corrected_by is not None and claim.corrected_by not in needed:
            needed[claim.corrected_by] = find(claim.corrected_by, among)
    checked = spread(_check, needed.values(), "checking claims")
    results = {id: Result(claim, proof) for (id, claim), proof in zip(needed.items(), checked, strict=True)}
    return [replace(results[claim.id], correction=results.get(claim.corrected_by or "")) for claim in claims]


def exit_code(results: Iterable[Result]) -> int:
    """1 if a claim failed, else 3 if one is undecided, else 0."""
    return min((result.exit_code for result in results if result.exit_code), default=0)


def survives(claim: Claim, variant: Variant) -> bool:
    """Whether a falsified variant passes all the same, which would show that the check cannot fail."""
    return Result(claim, claim(**variant)).as_expected


def _check(claim: Claim) -> Proof:
    try:
        return claim()
    except (Exception, SystemExit) as error:
        message = describe_error(error, claim.code.co_filename)
        if isinstance(error, InputError):
            raise InputError(f"{claim.id}: {message}") from error
        # One faulty claim should not hide the verdicts of the others.
        return Proof(says=claim.id, reason=message, broken=True)


def _unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _step_json(step: Proof) -> dict[str, Any]:
    fields = {
        "says": step.says,
        "verdict": step.verdict.value,
        "method": step.method,
        "witness": as_text(step.witness or {}),
        "reason": step.reason,
        "steps": [_step_json(inner) for inner in step.steps],
    }
    return {key: value for key, value in fields.items() if value}
