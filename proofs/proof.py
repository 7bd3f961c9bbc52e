"""Checked arguments, and the ways of joining them. A verdict is computed from the steps below it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any, TypeVar

from flint import fmpq

Case = TypeVar("Case")


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    INSTANCES = "instances"
    UNDECIDED = "undecided"

    @property
    def holds(self) -> bool:
        return self in (Verdict.PROVED, Verdict.INSTANCES)


# A conjunction takes the first of these that one of its parts has.
_WEAKEST_FIRST = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.INSTANCES, Verdict.PROVED)


@dataclass(frozen=True, kw_only=True, repr=False)
class Proof:
    """What a check showed about one statement. The helpers make these; `a & b` is their conjunction."""

    verdict: Verdict = Verdict.UNDECIDED
    says: str = ""
    method: str = ""
    reason: str = ""
    witness: Mapping[str, Any] | None = None
    steps: tuple["Proof", ...] = ()
    trusts: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    broken: bool = False  # undecided because a check failed, rather than for want of a method

    def __and__(self, other: "Proof") -> "Proof":
        return all_of([self, other])

    def __bool__(self) -> bool:
        # `a and b` would silently drop a, and `assert proof` would always pass.
        raise TypeError("a Proof has no truth value: join proofs with &, and read .verdict")

    def __repr__(self) -> str:
        details = [self.says, self.reason, describe(self.witness or {})]
        return f"<{self.verdict}: {'; '.join(filter(None, details))}>"

    def saying(self, text: str) -> "Proof":
        """The same check under a description in words."""
        # Steps without a description are a bare conjunction, which `all_of` takes apart.
        return replace(self, says=text or self.says)

    def walk(self) -> Iterator["Proof"]:
        yield self
        for step in self.steps:
            yield from step.walk()


def describe(witness: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in as_text(witness).items())


def as_text(witness: Mapping[str, Any]) -> dict[str, str]:
    # Python refuses to print an integer of more than 4,300 digits, and FLINT does not.
    return {
        name: str(fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value)
        for name, value in witness.items()
    }


def undecided(says: str, reason: str) -> Proof:
    return Proof(says=says, reason=reason)


def check(outcome: bool | None, says: str, /, **witness: Any) -> Proof:
    """The outcome of an exact computation made by the caller, such as `==` on rationals or polynomials.

    None stands for a computation that could not tell.
    """
    if outcome is None:
        return undecided(says, f"it could not be told whether {says}")
    if not isinstance(outcome, bool):
        raise TypeError(f"check needs True, False or None, not {type(outcome).__name__}")
    if outcome:
        return Proof(verdict=Verdict.PROVED, says=says, method="exact arithmetic")
    return Proof(
        verdict=Verdict.REFUTED, says=says, method="exact arithmetic", witness=witness or {"false": says}
    )


def all_of(proofs: Iterable[Proof], says: str = "") -> Proof:
    """The conjunction: false as soon as one part is. An empty one shows nothing."""
    steps: list[Proof] = []
    for proof in proofs:
        if not isinstance(proof, Proof):
            raise TypeError(f"expected a Proof, not {type(proof).__name__}")
        is_bare_conjunction = proof.steps and not proof.says
        steps += proof.steps if is_bare_conjunction else [proof]
    if not steps:
        return undecided(says, "nothing was checked")
    weakest = min(steps, key=lambda step: (_WEAKEST_FIRST.index(step.verdict), not step.broken))
    return replace(weakest, says=says, steps=tuple(steps), method="", trusts=(), instances=())


def for_each(name: str, cases: Iterable[Case], prove: Callable[[Case], Proof], says: str = "") -> Proof:
    """A statement whose whole scope is the finite list `cases`."""
    steps = [_labelled(f"{name} = {case}", prove(case), {name: case}) for case in cases]
    return all_of(steps, says or f"for each {name}")


def on_instances(cases: Mapping[str, Proof], says: str = "") -> Proof:
    """A general statement, checked on the labelled cases and no further."""
    steps = [_labelled(label, proof, {"instance": label}) for label, proof in cases.items()]
    checked = all_of(steps, says or "on instances")
    if not checked.verdict.holds:
        return checked
    return replace(checked, verdict=Verdict.INSTANCES, instances=tuple(cases))


def follows(conclusion: str, *steps: Proof, by: Iterable[str] | str = ()) -> Proof:
    """A conclusion for which `steps` suffice, given the textbook facts `by`.

    A false step breaks the argument without making the conclusion false, so it leaves it undecided.
    """
    joined = replace(all_of(steps, conclusion or "hence"), trusts=(by,) if isinstance(by, str) else tuple(by))
    return _broken(joined) if joined.verdict is Verdict.REFUTED else joined


def counterexample(says: str, *evidence: Proof, **witness: Any) -> Proof:
    """Refute the statement `says`: `evidence` proves that `witness` meets its hypotheses and breaks it."""
    if not witness:
        raise TypeError("a counterexample needs its witness, as keyword arguments")
    joined = all_of(evidence, says or "the statement")
    if joined.verdict is Verdict.PROVED:
        return replace(joined, verdict=Verdict.REFUTED, witness=witness, method="counterexample")
    if joined.verdict is Verdict.INSTANCES:
        return replace(joined, verdict=Verdict.UNDECIDED, reason="the evidence covers instances only")
    return _broken(joined) if joined.verdict is Verdict.REFUTED else joined


def _broken(argument: Proof) -> Proof:
    culprit = argument
    while culprit.method != "counterexample" and culprit.steps:
        culprit = next(step for step in culprit.steps if step.verdict is Verdict.REFUTED)
    reason = f"a step is false: {culprit.says} ({describe(argument.witness or {})})"
    return replace(argument, verdict=Verdict.UNDECIDED, witness=None, reason=reason, broken=True)


def _labelled(label: str, proof: Proof, case: Mapping[str, Any]) -> Proof:
    joined = all_of([proof], label)
    return joined if joined.witness is None else replace(joined, witness={**case, **joined.witness})
