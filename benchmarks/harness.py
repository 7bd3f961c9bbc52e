"""Times a piece of work beside its peers, and checks that they give the same answer."""

import gc
import operator
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# Quick work is repeated for about this long, and its best time counts.
_REPEAT_SECONDS = 1.0
_MAX_REPEATS = 7


@dataclass(frozen=True)
class Peer:
    """Another way to do the work. A slow one may do a sample, whose time is multiplied by `scale`."""

    name: str
    run: Callable[[], Any]
    target: float | None = None
    scale: float = 1.0


@dataclass(frozen=True)
class Case:
    """`agree(ours, theirs)` compares answers. `remark(ours)` adds a measured fact to the row."""

    work: str
    ours: Callable[[], Any]
    peers: Sequence[Peer] = ()
    agree: Callable[[Any, Any], bool] = operator.eq
    remark: Callable[[Any], str] | None = None
    wall_clock: bool = False


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: Peer | None
    peer_seconds: float
    remark: str

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(run: Callable[[], Any], clock: Callable[[], float] = _cpu_seconds) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < _REPEAT_SECONDS and len(times) < _MAX_REPEATS:
        answer = None
        gc.collect()
        start = clock()
        answer = run()
        times.append(clock() - start)
    return min(times), answer


def measure(case: Case) -> list[Row]:
    clock = time.perf_counter if case.wall_clock else _cpu_seconds
    seconds, ours = timed(case.ours, clock)
    measured = []
    for peer in case.peers:
        peer_seconds, theirs = timed(peer.run, clock)
        if not case.agree(ours, theirs):
            raise SystemExit(f"{case.work}: {peer.name} gives another answer")
        measured.append((peer, peer_seconds * peer.scale))
    remark = case.remark(ours) if case.remark else ""
    return [Row(case.work, seconds, peer, spent, remark) for peer, spent in measured or [(None, 0.0)]]
