"""Losses, targets and measures for which there is no tuned method: these go to the general integrators."""

from collections.abc import Callable, Iterator
from functools import partial

from exactsig import calculus, geometry
from exactsig.formulas import ONE, Formula, select, substitute, variable
from exactsig.geometry import Measure, Polytope
from exactsig.numbers import Value
from exactsig.relu.network import affine_formula
from exactsig.relu.risk.affine_cells import interval_cells, polytope_cells, side_of
from exactsig.relu.risk.task import WHOLE, Method, Moments, Task
from exactsig.relu.risk.work import by_cells, check_polytope

Integral = Callable[[Formula], Value]


def _coordinates(task: Task) -> list[Formula]:
    return [*map(variable, geometry.coordinates(task.residual.inputs)), ONE]


class Cellwise:
    """The integrand on each cell of the response."""

    def __init__(self, task: Task, measure: Measure) -> None:
        self.task, self.measure = task, measure
        bounds = measure.bounds() if measure.dimension > 1 else None
        self.box = bounds and Polytope.box([(low.bounds(5)[0], high.bounds(5)[1]) for low, high in bounds])
        if self.box:
            check_polytope(task, self.box, by_cells)

    def _over(self, measure: Measure, output: Formula, root: Formula) -> Value:
        integrand = substitute(root, {"y": output})
        return geometry.integrate(integrand, measure, exact=self.task.exact, estimate=self.task.estimate)

    def _cells(self) -> Iterator[tuple[Integral, Callable[[], list[int]]]]:
        residual = self.task.residual
        for low, high, density in self.measure.intervals() or []:
            for cell in interval_cells(residual, low, high):
                (left,), (right,) = cell.vertices
                yield partial(_on_interval, cell.to_formula(), density, left, right), lambda c=cell: c.active  # type: ignore[misc]
        for cell in polytope_cells(residual, self.box) if self.box else ():
            part = self.measure.restricted(*cell.shape.facets)  # type: ignore[union-attr]
            yield partial(self._over, part, cell.to_formula()), lambda c=cell: c.active  # type: ignore[misc]

    def _whole(self, root: Formula) -> Value:
        if self.measure.intervals() is None:
            return self._over(self.measure, self.task.residual.to_formula(), root)
        return Value.sum(integral(root) for integral, _ in self._cells())

    def risk(self) -> Value:
        return self._whole(self.task.integrand)

    def moments(self) -> Moments:
        task = self.task
        weighted = [task.slope * x for x in _coordinates(task)]
        if self.measure.intervals() is None and not (self.box and task.residual.is_rational):
            task.refuse_corners(self._whole)
            sides = [select(affine_formula(u), 0, 0, 1) for u in task.residual.activations[: task.watched]]
            return task.moments([self._whole(root * side) for side in (*sides, ONE) for root in weighted])
        cells = list(self._cells())
        task.refuse_corners(lambda root: Value.sum(integral(root) for integral, _ in cells))
        shares: dict[int, list[list[Value]]] = {key: [] for key in task.keys}
        for integral, active in cells:
            share = list(map(integral, weighted))
            for key in (WHOLE, *(j for j in active() if j < task.watched)):
                shares[key].append(share)
        return {
            key: [Value.sum(row[i] for row in rows) for i in range(len(weighted))]
            for key, rows in shares.items()
        }


def _on_interval(output: Formula, density: Formula, left: Value, right: Value, root: Formula) -> Value:
    return calculus.integrate(substitute(root, {"y": output}) * density, left, right)


class Expanded:
    """Squared loss against a target that is no polynomial: one integral of the target for each half-space.

    `alone` is the method for the same response against the target 0.
    """

    def __init__(self, task: Task, measure: Measure, alone: Method) -> None:
        self.task, self.measure, self.alone = task, measure, alone

    def _against_target(self, factor: Formula, part: Measure) -> Value:
        task = self.task
        return geometry.integrate(task.target * factor, part, exact=task.exact, estimate=task.estimate)

    def risk(self) -> Value:
        background, terms = self.task.residual.half_space_sum()
        parts = [self._against_target(self.task.target - 2 * affine_formula(background), self.measure)]
        for boundary, piece in terms:
            parts.append(
                self._against_target(-2 * affine_formula(piece), self.measure.restricted(side_of(boundary)))
            )
        return Value.sum([self.alone.risk(), *parts])

    def moments(self) -> Moments:
        moments, activations = self.alone.moments(), self.task.residual.activations
        for key, row in moments.items():
            part = self.measure if key == WHOLE else self.measure.restricted(side_of(activations[key]))
            row[:] = [
                own - 2 * self._against_target(x, part)
                for own, x in zip(row, _coordinates(self.task), strict=True)
            ]
        return moments
