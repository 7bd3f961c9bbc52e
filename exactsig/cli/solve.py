"""The commands `eval` and `integrate`."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from exactsig.cli.options import add_json, add_workers, working, writable_path
from exactsig.errors import InputError, Undecided

if TYPE_CHECKING:
    from exactsig.reference.problem import Problem


def _add_accuracy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--digits", type=int, default=30, metavar="N", help="significant digits (default 30)")
    parser.add_argument("--exact", action="store_true", help="insist on exact results")
    add_json(parser)


def add_eval_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", type=Path, metavar="PROBLEM", help="a .toml or .json file")
    _add_accuracy(parser)
    parser.add_argument(
        "-o", "--output", type=writable_path, metavar="FILE", help="write a table: .json, .npz or .csv"
    )
    parser.add_argument("--dtype", metavar="TYPE", help="round to float64, float32, float16 or bfloat16")
    add_workers(parser)


def evaluate(arguments: argparse.Namespace) -> int:
    """Solve a problem file, and print the results or write a reference table."""
    from exactsig.cli.listing import listing
    from exactsig.reference.files import write_file
    from exactsig.reference.problem import Problem
    from exactsig.reference.tables.writing import encode_json, table_format

    output = arguments.output
    if output and output.resolve() == arguments.problem.resolve():
        raise InputError(f"{output} is the problem itself; give the table another name")
    encode, dtype = table_format(output, arguments.dtype) if output else (None, arguments.dtype)
    with working(arguments):
        problem = Problem(arguments.problem, arguments.digits, arguments.exact, dtype)
        results = problem.solve()
        table = encode(problem, results) if encode else []
        if arguments.json:
            printed = table if encode is encode_json else encode_json(problem, results)
        else:
            printed = [] if output else listing(problem, results)
    if output:
        write_file(output, table)
    return _finish(problem, printed)


def add_integrate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="in x, or in x1 ... xn")
    parser.add_argument(
        "--over", nargs=2, action="append", required=True, metavar=("A", "B"), help="one for each variable"
    )
    _add_accuracy(parser)


def integrate(arguments: argparse.Namespace) -> int:
    """Integrate a formula over an interval or a box."""
    from exactsig.cli.listing import listing
    from exactsig.reference.problem import Problem
    from exactsig.reference.tables.writing import encode_json

    box = [[end.strip() for end in ends] for ends in arguments.over]
    fields = {
        "kind": "integral",
        "integrand": arguments.formula.strip(),
        "domain": box if box[1:] else box[0],
    }
    with working(arguments):
        problem = Problem(fields, arguments.digits, arguments.exact)
        printed = (encode_json if arguments.json else listing)(problem, problem.solve())
    return _finish(problem, printed)


def _finish(problem: "Problem", printed: Iterable[bytes]) -> int:
    for piece in printed:
        sys.stdout.write(piece.decode())
    for note in problem.notes:
        print(f"note: {note}", file=sys.stderr)
    if problem.unfinished:
        raise Undecided(problem.unfinished)
    return 0
