"""Results as a Markdown page, and the pieces that the terminal's views share with it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from proofs.lemma import PAPERS
from proofs.proof import Proof, Verdict, describe
from proofs.results import Result

_OTHERS = "Your claims"


def by_paper(results: Sequence[Result]) -> dict[str, list[Result]]:
    """The results under the title of the paper that their source cites."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        cited = (key for key in PAPERS if result.claim.source.startswith(f"[{key}]"))
        groups.setdefault(next((f"[{key}] {PAPERS[key]}" for key in cited), _OTHERS), []).append(result)
    return groups


def place(result: Result) -> str:
    """The source without the key of its paper."""
    return re.sub(rf"^\[({'|'.join(PAPERS)})\] ", "", result.claim.source)


def summary(results: Sequence[Result]) -> str:
    counts = Counter(result.proof.verdict for result in results)
    names = {Verdict.INSTANCES: "checked on instances"}
    tally = ", ".join(f"{counts[v]} {names.get(v, v)}" for v in Verdict if counts[v])
    return f"{len(results)} claim{'s' * (len(results) != 1)}: {tally}."


def details(result: Result) -> Iterator[tuple[str, str]]:
    """The labelled facts about one claim, leaving out those that it lacks."""
    facts = {
        "Source": result.claim.source,
        "Verdict": result.proof.verdict.value,
        "Scope": result.claim.scope,
        "Method": result.method,
        "Trusts": "; ".join(result.trusts) or "nothing further",
        "Instances": "; ".join(result.instances),
        "Witness": describe(result.proof.witness or {}),
        "Corrected by": result.claim.corrected_by or "",
        "Problem": result.complaint if result.exit_code else "",
    }
    return ((label, text) for label, text in facts.items() if text)


def outline(proof: Proof, depth: int = 0) -> Iterator[tuple[int, Proof]]:
    """Every step below `proof` with its depth."""
    for step in proof.steps:
        yield depth, step
        yield from outline(step, depth + 1)


def markdown(results: Sequence[Result]) -> str:
    """A page with the errata, a table for each paper, and an entry for each claim."""
    blocks = [
        "# Ledger and errata",
        f"{summary(results)} `exactsig prove --markdown` writes this page, and `exactsig prove ID` shows"
        " every step of one claim.",
    ]
    if errata := [result for result in results if result.claim.corrected_by]:
        rows = [
            (
                _link(r.claim.id),
                _escape(r.claim.source),
                _escape(r.claim.statement),
                _link(r.claim.corrected_by),
            )
            for r in errata
        ]
        blocks += ["## Errata", _table(("Claim", "Source", "False as printed", "Corrected by"), rows)]
    for title, group in by_paper(results).items():
        verdicts = [(_link(r.claim.id), _escape(place(r)), r.proof.verdict.value) for r in group]
        blocks += [f"## {title}", _table(("Claim", "Where", "Verdict"), verdicts)]
        for result in group:
            facts = "\n".join(f"- **{label}:** {_escape(text)}" for label, text in details(result))
            blocks += [f"### {result.claim.id}", _escape(result.claim.statement), facts]
            blocks += map(_escape, result.claim.argument.split("\n\n"))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _link(id: str | None) -> str:
    return f"[{id}](#{id})"


def _escape(text: str) -> str:
    """One line in which the signs of a formula are not taken for markup."""
    return re.sub(r"[\\*|~$]|<(?=[a-zA-Z/])|(?<!\w)_|_(?!\w)|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
