"""Spreading chunks of work over a `concurrent.futures`-style executor."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from exactsig.numbers import dumps, loads, precision, suspended, working_bits
from exactsig.progress import track

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Result = TypeVar("Result")

_executor: ContextVar["Executor | None"] = ContextVar("executor", default=None)


@contextmanager
def using(executor: "Executor | None") -> Iterator[None]:
    """A block whose large computations run on `executor`, or in this process if that is None."""
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)


def spread(
    function: Callable[[Item], Result], items: Iterable[Item], description: str = "working"
) -> list[Result]:
    """[function(item) for item in items], each at the caller's working precision."""
    executor, chunks = _executor.get(), list(items)
    if executor is None or len(chunks) < 2:
        return [function(chunk) for chunk in track(chunks, description)]
    task, bits = dumps(function), working_bits()
    payloads = [dumps(chunk) for chunk in chunks]
    with suspended():
        futures = [executor.submit(_run, task, payload, bits) for payload in payloads]
        try:
            return [loads(future.result()) for future in track(futures, description)]
        finally:
            for future in futures:
                future.cancel()


def _run(task: bytes, payload: bytes, bits: int) -> bytes:
    # A forked worker inherits the executor, which it must not use.
    with using(None), precision(bits):
        return dumps(loads(task)(loads(payload)))
