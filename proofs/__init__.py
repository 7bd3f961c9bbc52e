"""Machine-checked claims: a ledger of both papers, and the tools to state and check one's own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from proofs.comparisons import compare, rounds_to
    from proofs.decision import decide, for_all
    from proofs.discovery import ledger
    from proofs.identities import identity, induction
    from proofs.lemma import CS, DJK, Claim, claim
    from proofs.limits import limit
    from proofs.proof import Proof, Verdict, all_of, check, counterexample, follows, for_each, on_instances

__all__ = [
    "CS",
    "DJK",
    "Claim",
    "Proof",
    "Verdict",
    "all_of",
    "check",
    "claim",
    "compare",
    "counterexample",
    "decide",
    "follows",
    "for_all",
    "for_each",
    "identity",
    "induction",
    "ledger",
    "limit",
    "on_instances",
    "rounds_to",
]

# pytest imports this package for its plugin in every project, so names load on first use, cheapest first.
_MODULES = ("proof", "lemma", "discovery", "comparisons", "decision", "identities", "limits")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            namespace = vars(import_module(f"proofs.{module}"))
            if name in namespace:
                return namespace[name]
    raise AttributeError(f"module 'proofs' has no attribute {name!r}")
