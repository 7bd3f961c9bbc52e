"""Solving a problem to a number of digits."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from exactsig.errors import Unsupported
from exactsig.numbers import Grade, Value, refine_all
from exactsig.parallel import spread, using
from exactsig.reference.problem import Pointwise, Problem, ProblemLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")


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

    def finished(values: list[Value]) -> list[Value]:
        refine_all(values, digits)
        if exact:
            require_exact(values)
        return values

    with using(executor) if executor else nullcontext():
        results = loaded.solver.solve(loaded)
        for name, result in results.items():
            if isinstance(result, Pointwise) and executor:
                results[name] = [value for batch in in_batches(result, finished) for value in batch]
            elif isinstance(result, Pointwise):
                results[name] = list(result.function(result.points.values()))
        finished(leaves(results))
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


def require_exact(values: list[Value]) -> None:
    for value in values:
        if value.grade is not Grade.EXACT:
            raise Unsupported(f"no exact form is known; without --exact the result is {value.grade}")


def in_batches(result: Pointwise, finish: Callable[[list[Value]], T]) -> Iterator[T]:
    """`finish` of the values on each batch of points. The batches depend on the number of points alone."""
    function, points = result.function, result.points
    size = min(max(len(points) // 16, 64), 8192)
    batches = [points.part(start, start + size) for start in range(0, len(points), size)]
    yield from spread(lambda batch: finish(list(function(batch.values()))), batches)
