"""The conditions of [CS] on a kernel, the classes that they define, and what each operator needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from exactsig.errors import InputError, Undecided


class Condition(StrEnum):
    """One requirement on φ. Every kernel has integral 1."""

    NONNEGATIVE = "φ >= 0"
    CONTINUOUS = "(φ1), continuity"
    DECAY = "(φ1), decay of order α >= 2"
    FAST_DECAY = "(φ1) and (Ψ1), decay of order α > 2"
    PARTITION = "(φ2), the partition of unity"
    COMPACT = "compact support"
    POSITIVE_PSI = "ψ > 0"


@dataclass(frozen=True)
class Finding:
    """Whether something holds (None: not decided), and why."""

    holds: bool | None
    reason: str

    def __bool__(self) -> bool:
        if self.holds is None:
            raise Undecided(self.reason)
        return self.holds


_PHI = (Condition.NONNEGATIVE, Condition.CONTINUOUS, Condition.DECAY, Condition.PARTITION)

CLASSES = {
    "Phi": _PHI,  # Definition 2.1
    "Phi_C": (*_PHI, Condition.COMPACT),  # Section 3
    "T": (Condition.NONNEGATIVE, Condition.CONTINUOUS, Condition.FAST_DECAY, Condition.POSITIVE_PSI),
}

# What the convergence proofs use, which is less than membership: none needs continuity or ψ > 0,
# and Theorem 4.3 does without φ >= 0.
_SERIES = (Condition.PARTITION, Condition.DECAY)
_AVERAGES = (Condition.NONNEGATIVE, Condition.FAST_DECAY)
_NEEDS = {"S": _SERIES, "G": _SERIES, "F": _AVERAGES, "N": _AVERAGES}


def all_of(conditions: Sequence[Condition], check: Callable[[Condition], Finding]) -> Finding:
    """Whether every condition holds. The reason names those that settle the matter."""
    findings = {condition: check(condition) for condition in conditions}
    for outcome, verb in ((False, "fails"), (None, "is not decided"), (True, "holds")):
        reasons = [
            f"{condition} {verb}: {finding.reason}"
            for condition, finding in findings.items()
            if finding.holds is outcome
        ]
        if reasons:
            break
    return Finding(outcome, "; ".join(reasons))


def require(name: str, check: Callable[[Condition], Finding], operator: str, truncated: bool) -> None:
    """Refuse the kernel called `name` unless it meets the operator's conditions."""
    if operator not in _NEEDS:
        raise InputError(f"operator must be S, G, F or N, not {operator!r}")
    # What is neither proved nor refuted stands among the kernel's assumptions.
    finding, advice = all_of(_NEEDS[operator], check), ""
    if finding.holds is not False and operator == "G" and not truncated:
        finding, advice = all_of([Condition.COMPACT], check), ". Give N to get G_{N,w}"
    if finding.holds is False:
        raise InputError(f"kernel {name} does not suit the operator {operator}: {finding.reason}{advice}")
