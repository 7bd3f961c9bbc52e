"""The executors behind `--workers` and `--scheduler`."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from exactsig.errors import InputError, LimitError, Undecided
from exactsig.reference.extras import require

MAX_WORKERS = 512
CONNECT_SECONDS = 10


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Local processes, which end with this one however it ends."""
    if count > MAX_WORKERS:
        raise LimitError(f"more workers than the limit of {MAX_WORKERS}")
    executor = ProcessPoolExecutor(count, initializer=_follow_parent)
    try:
        yield executor
    except BrokenExecutor:
        raise Undecided("a worker process died, perhaps for lack of memory; try fewer workers") from None
    finally:
        executor.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler, which hands a lost worker's tasks to the others."""
    distributed = require("distributed", "dask")
    if not address.strip():
        raise InputError("the scheduler's address is empty")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with _without_logs(), client:
        try:
            yield client.get_executor(pure=False)
        except CancelledError:
            raise Undecided(f"the Dask scheduler at {address} went away, or cancelled the work") from None
        except distributed.KilledWorker:
            raise Undecided(
                "a task ended every Dask worker that ran it, perhaps for lack of memory"
            ) from None


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs a traceback for each failure that it also raises."""
    previous = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(previous)
