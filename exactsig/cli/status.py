"""One line of progress on the terminal. It needs no thread and hides no cursor, so Ctrl-C leaves no trace."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from exactsig.progress import showing

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_ERASE = "\r\x1b[K"


@contextmanager
def status_line() -> Iterator[None]:
    process, start = os.getpid(), time.monotonic()
    due, is_drawn = start + _QUIET_SECONDS, False

    def draw(text: str, fraction: float | None) -> None:
        nonlocal due, is_drawn
        # A forked worker inherits this function.
        if (now := time.monotonic()) < due or os.getpid() != process:
            return
        due, is_drawn = now + _REDRAW_SECONDS, True
        line = f"[{now - start:.0f} s] {text}" + ("" if fraction is None else f" {fraction:.0%}")
        print(_ERASE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)

    try:
        with showing(draw):
            yield
    finally:
        if is_drawn:
            print(_ERASE, end="", file=sys.stderr, flush=True)
