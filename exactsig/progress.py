"""Progress of long work. Nothing is shown unless a display is installed, as the command does on a terminal."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
# Takes a description, and the fraction done if that is known.
Display = Callable[[str, float | None], None]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def showing(display: Display) -> Iterator[None]:
    """A block whose progress goes to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def report(text: str, fraction: float | None = None) -> None:
    if (display := _display.get()) is not None:
        display(text, fraction)


def track(items: Collection[Item], description: str) -> Iterator[Item]:
    """The items, reporting about a hundred times on the way."""
    stride = len(items) // 100 + 1
    for done, item in enumerate(items):
        if done % stride == 0:
            report(description, done / len(items))
        yield item
