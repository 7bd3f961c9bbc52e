"""From the command line to a command, and from its errors to an exit code."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from exactsig.cli import check, plot, prove, solve
from exactsig.errors import ExactsigError, InputError, LimitError

COMMANDS = {
    "prove": (prove.add_arguments, prove.prove),
    "eval": (solve.add_eval_arguments, solve.evaluate),
    "integrate": (solve.add_integrate_arguments, solve.integrate),
    "check": (check.add_check_arguments, check.check),
    "verify": (check.add_verify_arguments, check.verify),
    "plot": (plot.add_arguments, plot.plot),
}

INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit code."""
    words = sys.argv[1:] if argv is None else argv
    # Claims and notes are written with Greek letters, which a locale's own encoding may lack.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        arguments = _parser().parse_args([_shielded(word) for word in words])
        code: int = arguments.run(arguments)
        sys.stdout.flush()
        return code
    except ExactsigError as error:
        return _fail(error)
    except MemoryError:
        return _fail(LimitError("out of memory"))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="exactsig",
        description="Sigmoidal-series operators and shallow ReLU network risk, exactly or to proved digits.",
        epilog="Exit codes: 0 success; 1 a check or claim failed; 2 bad input; 3 undecided or unsupported.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (add_arguments, run) in COMMANDS.items():
        summary = (run.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary)
        add_arguments(command)
        command.set_defaults(run=run)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("exactsig", version("exactsig"))
        parser.exit()


def _shielded(word: str) -> str:
    """Keep argparse from taking `-pi/2` or `-x**2` for an option. No formula starts with h or o."""
    is_formula = word.startswith("-") and word[1:2] not in ("", "-", "h", "o")
    return " " + word if is_formula else word


def _fail(error: ExactsigError) -> int:
    print(f"exactsig: {error}", file=sys.stderr)
    return error.exit_code
