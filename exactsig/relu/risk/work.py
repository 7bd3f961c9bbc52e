"""How long a risk will take, judged before any of the work is done. The figures are rough seconds on one core."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from math import comb
from typing import Any

from exactsig.errors import LimitError
from exactsig.geometry import Polytope
from exactsig.relu.risk.task import Task

DEFAULT_WORK_LIMIT = 900
_SHORT_BITS = 12
_SAMPLE = 2000

Microseconds = int


def by_pairs(planes: int, dimension: int, vertices: int) -> Microseconds:
    return comb(planes + 1, 2) * vertices * dimension**2 // 4


def by_vertices(planes: int, dimension: int, vertices: int) -> Microseconds:
    """On a box, k breaklines meet on each face of dimension k."""
    crossings = sum(comb(planes, k) * comb(dimension, k) * vertices >> k for k in range(dimension + 1))
    return 5 * dimension * crossings


def _cell_count(planes: int, dimension: int) -> int:
    return sum(comb(planes, k) for k in range(dimension + 1))


def by_cells(planes: int, dimension: int, vertices: int) -> Microseconds:
    return _cell_count(planes, dimension) * vertices * 1000


def _exact_summing(task: Task, planes: int) -> Microseconds:
    """Unless the weights are short, each pair of breaklines brings its own determinant into the denominator."""
    tops, _ = task.residual.layer.weights.ratios or ([], [])
    bits = max(map(int.bit_length, tops), default=0) if task.exact else 0
    return comb(planes, 2) * max(bits - _SHORT_BITS, 0) * task.residual.inputs


def check_polytope(
    task: Task, polytope: Polytope, cost: Callable[[int, int, int], Microseconds], repeats: int = 1
) -> None:
    dimension, bounds = polytope.dimension, polytope.bounds
    vertices = 2**dimension if polytope.is_box else len(polytope.vertices)

    def total(kinks: int, jumps: int) -> Microseconds:
        cutting = _cell_count(jumps, dimension) * vertices * (500 + 20 * kinks)
        terms = cost(kinks, dimension, vertices) * repeats * (4 if task.watched else 1)
        return cutting * repeats + terms + _exact_summing(task, kinks)

    def crosses(boundary: Any) -> bool:
        ends = [(a * low, a * high) for a, (low, high) in zip(boundary, bounds, strict=False)]
        return bool(sum(map(min, ends)) < -boundary[-1] < sum(map(max, ends)))

    def crossing(boundaries: Sequence[Any]) -> int:
        step = len(boundaries) // _SAMPLE + 1
        return step * sum(map(crosses, boundaries[::step]))

    kinks, jumps = task.residual.activations, [term.boundary for term in task.residual.jumps]
    if total(len(kinks), len(jumps)) > task.work_limit * 10**6:
        check(task, total(crossing(kinks), crossing(jumps)))


def check_atoms(task: Task, count: int) -> None:
    if task.residual.inputs > 1 or task.watched:
        check(task, count * task.residual.size * (4 if task.watched else 1))


def check_gaussian(task: Task) -> None:
    planes, dimension = task.residual.size, task.residual.inputs
    check(task, planes**2 * (50 + dimension // 4) + planes * dimension**2)


def check(task: Task, cost: Microseconds) -> None:
    if cost > task.work_limit * 10**6:
        seconds = Decimal(cost).scaleb(-6)
        raise LimitError(
            f"this risk would take an estimated {seconds:.2g} seconds, past the limit of {task.work_limit:g}; "
            f"to run it anyway, set work_limit = {2 * seconds:.1g}"
        )
