"""The commands `check` and `verify`."""

import argparse
from pathlib import Path

from exactsig.cli.options import add_json, add_workers, working


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="REFERENCE", help="a table from 'exactsig eval -o'")
    parser.add_argument("outputs", type=Path, metavar="OUTPUTS", help="a .npz, .npy, .csv or .json file")
    parser.add_argument(
        "--ulps", type=float, default=4, metavar="N", help="allowed error in ULPs (default 4)"
    )
    parser.add_argument(
        "--atol", type=float, default=0, metavar="X", help="or this absolute error (default 0)"
    )
    parser.add_argument(
        "--dtype", metavar="TYPE", help="the backend's float type, if OUTPUTS doesn't hold it"
    )
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="grade just this quantity; repeatable"
    )
    add_json(parser)


def check(arguments: argparse.Namespace) -> int:
    """Grade another backend's floats against a reference table."""
    import json

    from exactsig import reference

    with working(arguments):
        report = reference.check(
            arguments.reference,
            arguments.outputs,
            ulps=arguments.ulps,
            atol=arguments.atol,
            dtype=arguments.dtype,
            only=arguments.only,
        )
    print(json.dumps(report.to_json(), indent=1) if arguments.json else report)
    return 0 if report.passed else 1


def add_verify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="a table from 'exactsig eval -o'")
    add_json(parser)
    add_workers(parser)


def verify(arguments: argparse.Namespace) -> int:
    """Solve the problem that a table holds again, and compare every number."""
    import json

    from exactsig import reference

    with working(arguments):
        faults = reference.verify(arguments.table)
    if arguments.json:
        print(json.dumps({"passed": not faults, "faults": faults}, indent=1))
    else:
        print("\n".join(faults) or f"{arguments.table}: every number is confirmed")
    return 1 if faults else 0
