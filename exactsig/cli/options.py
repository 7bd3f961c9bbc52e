"""Options that several commands share, and the setting in which commands compute."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from exactsig.errors import InputError


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_workers(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--workers", type=int, metavar="N", help="share the work among N processes")
    group.add_argument("--scheduler", metavar="ADDRESS", help="share the work on this Dask cluster")


def writable_path(text: str) -> Path:
    """A path that is checked now, not after a long computation."""
    path = Path(text)
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise argparse.ArgumentTypeError(f"{path} is not a file in an existing folder")
    return path


@contextmanager
def working(arguments: argparse.Namespace) -> Iterator[None]:
    """Compute with progress and the requested workers. Write no file in here: Ctrl-C ends the process."""
    workers, scheduler = getattr(arguments, "workers", None), getattr(arguments, "scheduler", None)
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    with ExitStack() as stack:
        stack.enter_context(_ending_on_interrupt())
        if sys.stderr.isatty():
            from exactsig.cli.status import status_line

            stack.enter_context(status_line())
        if scheduler is not None or (workers or 1) > 1:
            from exactsig.parallel import using
            from exactsig.reference.executors import cluster, processes

            executor = processes(workers or 1) if scheduler is None else cluster(scheduler)
            stack.enter_context(using(stack.enter_context(executor)))
        yield


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    # Python's own handler would wait for a call into FLINT to return, which can take minutes.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
