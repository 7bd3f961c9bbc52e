"""`exactsig prove`: check claims and print their verdicts."""

import argparse
import contextlib
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactsig.cli.options import add_workers, working

if TYPE_CHECKING:
    from rich.console import Console

    from proofs.results import Result

_COLOURS = {"proved": "green", "instances": "cyan", "refuted": "magenta", "undecided": "yellow"}
_WIDTH_IN_A_PIPE = 180
_WIDTH_FOR_NOTES = 110


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="ID or FILE.py", help="claims to check; by default those of both papers"
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--markdown", action="store_true", help="print a Markdown report")
    add_workers(parser)


def prove(arguments: argparse.Namespace) -> int:
    """Check the claims of both papers, those named, or your own."""
    from proofs.discovery import select
    from proofs.report import markdown
    from proofs.results import exit_code, run

    # What a user's file prints must not land in the report.
    with contextlib.redirect_stdout(sys.stderr), working(arguments):
        results = run(select(arguments.targets))
    if arguments.json:
        print(json.dumps({"claims": [result.to_json() for result in results]}, indent=2))
    elif arguments.markdown:
        print(markdown(results), end="")
    else:
        _print_text(results, in_full=arguments.targets)
    for result in results:
        if result.exit_code:
            print(f"{result.claim.id}: {result.proof.verdict}: {result.complaint}", file=sys.stderr)
    return exit_code(results)


def _print_text(results: Sequence["Result"], in_full: Sequence[str]) -> None:
    from rich.console import Console

    from proofs.report import by_paper, summary

    width = None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    in_brief = [result for result in results if result.claim.id not in in_full]
    for title, group in by_paper(in_brief).items():
        _print_table(console, title, group)
    for result in results:
        if result.claim.id in in_full:
            _print_argument(console, result)
    console.print(summary(results))
    if in_brief and any(result.claim.corrected_by for result in in_brief):
        console.print("An erratum succeeds by being refuted. `exactsig prove ID` shows a whole argument.")


def _print_table(console: "Console", title: str, results: Sequence["Result"]) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    from proofs.proof import describe
    from proofs.report import place

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Claim", no_wrap=True)
    table.add_column("Verdict", no_wrap=True)
    is_wide = console.width >= _WIDTH_FOR_NOTES
    table.add_column("Where", max_width=36, overflow="fold")
    if is_wide:
        table.add_column("Note", overflow="fold")
    for result in results:
        verdict = Text(
            result.proof.verdict, "bold red" if result.exit_code else _COLOURS[result.proof.verdict]
        )
        if result.claim.corrected_by and not result.exit_code:
            note = f"erratum; corrected by {result.claim.corrected_by}"
        else:
            note = describe(result.proof.witness or {}) or result.proof.reason or result.claim.scope
        table.add_row(result.claim.id, verdict, place(result), *[note] * is_wide)
    console.print(title, style="bold")
    console.print(table)
    console.print()


def _print_argument(console: "Console", result: "Result") -> None:
    from rich.padding import Padding
    from rich.text import Text

    from proofs.report import details, outline

    console.print(result.claim.id, style="bold")
    console.print(result.claim.statement, end="\n\n")
    for label, text in details(result):
        console.print(Text.assemble((f"{label}: ", "bold"), text))
    if result.claim.argument:
        console.print(f"\n{result.claim.argument}")
    console.print("\nSteps", style="bold")
    for depth, step in outline(result.proof):
        method = f" ({step.method})" if step.method else ""
        line = Text.assemble((f"[{step.verdict}] ", _COLOURS[step.verdict]), step.says, (method, "dim"))
        console.print(Padding(line, (0, 0, 0, 2 * depth + 2), expand=False))
    console.print()
