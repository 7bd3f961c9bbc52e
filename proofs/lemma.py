"""The `@claim` decorator: a statement, where it comes from, and the function that checks it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any

from exactsig.errors import InputError, Undecided
from proofs.proof import Proof, all_of, undecided

PAPERS = {
    "CS": "Costarelli and Spigler, Approximation by series of sigmoidal functions"
    " with applications to neural networks",
    "DJK": "Dereich, Jentzen and Kassing, On the existence of minimizers in shallow residual"
    " ReLU neural network optimization landscapes",
}
_REGISTRY = "__claims__"

Variant = Mapping[str, Any]


def CS(where: str) -> str:
    return f"[CS] {where}"


def DJK(where: str) -> str:
    return f"[DJK] {where}"


@dataclass(frozen=True, eq=False)
class Claim:
    """A checkable statement. Calling it gives its `Proof`, so one claim can be a step of another."""

    id: str
    function: Callable[..., Proof]
    statement: str
    argument: str
    source: str
    scope: str
    method: str
    trusts: tuple[str, ...]
    corrected_by: str | None
    falsified: tuple[Variant, ...]

    @property
    def code(self) -> CodeType:
        code: CodeType = inspect.unwrap(self.function).__code__
        return code

    def __call__(self, **variant: Any) -> Proof:
        try:
            proof = self.function(**variant)
        except Undecided as error:
            return undecided(self.id, str(error))
        if not isinstance(proof, Proof):
            return undecided(self.id, f"the function returned {type(proof).__name__}, not a Proof")
        return replace(all_of([proof], self.id), trusts=self.trusts)


def claim(
    id: str,
    *,
    source: str = "",
    scope: str = "as stated",
    method: str = "",
    trusts: Iterable[str] | str = (),
    corrected_by: str | None = None,
    falsified: Variant | Iterable[Variant] = (),
) -> Callable[[Callable[..., Proof]], Claim]:
    """Turn a function that returns a `Proof` into a claim.

    The docstring's first paragraph is the statement, and the rest is the argument in words. `trusts` names
    the textbook facts used. `corrected_by` marks an erratum, which succeeds by being refuted, and gives the
    id of the claim that mends it. `falsified` gives other values for the function's keyword parameters,
    under which the check must fail: a true claim must stop holding, and an erratum must stop being refuted.
    """
    if not isinstance(id, str) or not id:
        raise InputError('a claim needs an id, as in @claim("my-lemma")')

    def decorate(function: Callable[..., Proof]) -> Claim:
        statement, _, argument = (inspect.getdoc(function) or id).partition("\n\n")
        made = Claim(
            id=id,
            function=function,
            statement=" ".join(statement.split()),
            argument=argument,
            source=source,
            scope=scope,
            method=method,
            trusts=(trusts,) if isinstance(trusts, str) else tuple(trusts),
            corrected_by=corrected_by,
            falsified=(falsified,) if isinstance(falsified, Mapping) else tuple(falsified),
        )
        # A list in the defining module also keeps claims that are made in a loop or share a function name.
        inspect.unwrap(function).__globals__.setdefault(_REGISTRY, []).append(made)
        return made

    return decorate


def defined_in(namespace: Mapping[str, Any]) -> list[Claim]:
    """The claims that a module with these globals defines, in order; not those it imports."""
    return list(namespace.get(_REGISTRY, ()))
