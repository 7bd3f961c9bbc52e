"""The command `plot`."""

import argparse
from pathlib import Path

from exactsig.cli.options import working, writable_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problem", type=Path, metavar="PROBLEM", help="a problem file; with --outputs, a table"
    )
    parser.add_argument(
        "-o", "--output", type=writable_path, required=True, metavar="FILE", help="a .png, .svg or .pdf file"
    )
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--convergence", nargs="+", metavar="W", help="draw the error and its bound at these w"
    )
    group.add_argument(
        "--outputs", type=Path, metavar="FILE", help="draw the ULP error of a backend's outputs"
    )


def plot(arguments: argparse.Namespace) -> int:
    """Draw a problem."""
    from exactsig.reference import check, plots
    from exactsig.reference.files import suffix_of, write_file

    suffix = suffix_of(arguments.output, (".png", ".svg", ".pdf"))
    with working(arguments):
        axis = plots.offscreen_axis()
        if arguments.outputs:
            plots.plot_ulps(check(arguments.problem, arguments.outputs), axis)
        elif arguments.convergence:
            plots.plot_convergence(arguments.problem, arguments.convergence, axis)
        else:
            plots.plot(arguments.problem, axis)
        picture = plots.encode_picture(axis, suffix)
    write_file(arguments.output, [picture])
    return 0
