"""Solving a problem to a number of digits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from exactsig.errors import Unsupported
from exactsig.numbers import Grade, Value, refine_all
from exactsig.parallel import spread, using
from exactsig.reference.points import Points
from exactsig.reference.problem import Pointwise, Problem, ProblemLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")

BATCH_POINTS = 8192


@dataclass(frozen=True)
class Evaluation:
    """The `results` of a problem, with the solver's `notes`. `unfinished` says why it stopped early."""

    results: dict[str, Any]
    digits: int
    notes: list[str]
    unfinished: str | None


def evaluate(
    problem: ProblemLike, digits: int = 30, exact: bool = False, executor: "Executor | None" = None
) -> Evaluation:
    """Solve a problem, given as a TOML or JSON file or as a mapping.

    Each leaf of `.results` is a Value already computed to `digits`. With `exact`, all are exact, or
    `Unsupported` is raised. An `executor` shares out the work and changes no result.
    """
    loaded = Problem(problem, digits, exact)
    digits = loaded.digits
    with using(executor):
        results = loaded.solve()
        for name, result in results.items():
            if isinstance(result, Pointwise) and executor:
                results[name] = [
                    value for batch in in_batches(result, digits, exact, list) for value in batch
                ]
            elif isinstance(result, Pointwise):
                results[name] = list(result.function(result.points.values()))
        finish(leaves(results), digits, exact)
    return Evaluation(results, digits, loaded.notes, loaded.unfinished)


def leaves(tree: Any) -> list[Value]:
    """The Values in nested dicts and lists, in order."""
    if isinstance(tree, Value):
        return [tree]
    if not isinstance(tree, dict | list | tuple):
        return []
    children = list(tree.values() if isinstance(tree, dict) else tree)
    if all(issubclass(kind, Value) for kind in set(map(type, children))):
        return children
    found: list[Value] = []
    for child in children:
        found += leaves(child)
    return found


def finish(values: list[Value], digits: int, exact: bool) -> list[Value]:
    """Refine the values together, once they are known to be exact if that is required."""
    if exact and any(value.grade is not Grade.EXACT for value in values):
        raise Unsupported("no exact form is known for a result; leave out --exact to get its digits")
    refine_all(values, digits)
    return values


def in_batches(result: Pointwise, digits: int, exact: bool, render: Callable[[list[Value]], T]) -> list[T]:
    """`render` of the finished values on each batch of points."""
    function = result.function
    return over_points(
        lambda batch: render(finish(list(function(batch.values())), digits, exact)), result.points
    )


def over_points(compute: Callable[[Points], T], points: Points, least: int = 16) -> list[T]:
    """`compute` of each batch of at least so many points. The batches never depend on the workers."""
    # Each batch may repeat some set-up, so there are few; an even number keeps two workers level.
    count = 2 * math.ceil(math.sqrt(len(points)) / 16)
    size = min(max(math.ceil(len(points) / count), least), BATCH_POINTS)
    batches = [points.part(start, start + size) for start in range(0, len(points), size)]
    return spread(compute, batches, f"{len(points):,} points")
