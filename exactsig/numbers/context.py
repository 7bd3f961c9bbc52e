"""The only code that sets a library's precision.

FLINT's and mpmath's settings are global to the process. One re-entrant lock therefore covers every block that
changes them, and each block puts back what it found.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_lock = threading.RLock()
# The (prec, cap) that each open block will restore. Only the lock's holder touches it.
_outer: list[tuple[int, int]] = []


class _Settings:
    __slots__ = ("bits", "terms")

    def __init__(self, bits: int | None, terms: int | None) -> None:
        self.bits, self.terms = bits, terms

    def __enter__(self) -> None:
        _lock.acquire()
        _outer.append((ctx.prec, ctx.cap))
        if self.bits is not None:
            ctx.prec = self.bits
        if self.terms is not None:
            ctx.cap = self.terms

    def __exit__(self, *_: object) -> None:
        ctx.prec, ctx.cap = _outer.pop()
        _lock.release()


def precision(bits: int) -> _Settings:
    """A block in which ball arithmetic runs at `bits` bits."""
    return _Settings(max(bits, 2), None)


def series_terms(terms: int) -> _Settings:
    """A block in which power series keep `terms` terms. FLINT otherwise cuts them at ten."""
    return _Settings(None, terms)


def working_bits() -> int:
    """The precision of the innermost `precision` block."""
    return int(ctx.prec)


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """A block in which mpmath runs at `bits` bits. SymPy changes that setting too, so its calls go in one."""
    import mpmath

    with _lock, mpmath.workprec(bits):
        yield


@contextmanager
def suspended() -> Iterator[None]:
    """Leave this thread's open blocks for a while, so that threads it waits for can compute."""
    with _lock:
        blocks, inner = _outer[:], (ctx.prec, ctx.cap)
        _outer.clear()
        if blocks:
            ctx.prec, ctx.cap = blocks[0]
        for _ in blocks:
            _lock.release()
    try:
        yield
    finally:
        for _ in blocks:
            _lock.acquire()
        if blocks:
            _outer.extend(blocks)
            ctx.prec, ctx.cap = inner
