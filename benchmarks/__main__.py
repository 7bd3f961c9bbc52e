"""`python -m benchmarks [TOPIC ...]` prints a Markdown table for each topic, worst ratio first."""

import argparse
import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.harness import Row, measure

_HEADER = "| Work | exactsig, s | Peer | Peer, s | Ratio | Target | Remark |\n|---|---|---|---|---|---|---|"


def _line(row: Row) -> str:
    cells = ["", "", "", ""]
    if peer := row.peer:
        missed = peer.target is not None and row.ratio < peer.target
        cells = [
            peer.name,
            f"{'~' if peer.scale != 1 else ''}{row.peer_seconds:.3g}",
            f"{row.ratio:,.0f}" if row.ratio >= 100 else f"{row.ratio:.3g}",
            "" if peer.target is None else f"{peer.target:g}{', missed' if missed else ''}",
        ]
    return "| " + " | ".join([row.work, f"{row.seconds:.3g}", *cells, row.remark]) + " |"


def main() -> None:
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help="modules of benchmarks/; all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only work whose name has this text")
    options = parser.parse_args()
    for topic in options.topics or [name for name in modules if not name.startswith("_")]:
        module = importlib.import_module(f"benchmarks.{topic}")
        if not hasattr(module, "cases"):
            continue
        rows: list[Row] = []
        for case in module.cases():
            if options.only in case.work:
                print(case.work, file=sys.stderr)
                rows += measure(case)
        rows.sort(key=lambda row: row.ratio if row.peer else float("inf"))
        print(
            f"## {topic.replace('_', ' ').capitalize()}\n\n{_HEADER}",
            *map(_line, rows),
            "",
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
