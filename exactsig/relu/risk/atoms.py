"""Responses at many points, and the risk on a finite weighted point set."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import lcm
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat

from exactsig.formulas import Formula, as_multivariate, evaluate
from exactsig.geometry import PointSet
from exactsig.numbers import Value
from exactsig.relu.network import Response, affine_at, input_names, scalar
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.polyline import Polyline
from exactsig.relu.risk.residual import Residual
from exactsig.relu.risk.task import WHOLE, Moments, Task

_ENTRIES_PER_PRODUCT = 100_000

Point = Sequence[Value]


def outputs_at(response: Response, points: Sequence[Point]) -> list[Value]:
    """The same as calling the response at each point, but in bulk where all is rational."""
    residual = response if isinstance(response, Residual) else Residual.of(response)
    rows: list[list[Any]] = [[x.rational for x in point] for point in points]
    if residual.jumps or not residual.size or not residual.is_rational or any(None in row for row in rows):
        return [response(point) for point in points]
    if residual.inputs == 1:
        line = Polyline(residual)
        segments = ((x, line.segment_at(x)) for (x,) in rows)
        return [Value((x * line.slopes[i] + line.levels[i]) / line.denominator) for x, i in segments]
    gains, denominator = fmpq_mat([list(residual.gains)]).numer_denom()
    factors, outputs = gains.entries(), []
    for row, (heights, scale) in zip(rows, _heights(residual, rows), strict=True):
        total = sum([gain * height for gain, height in zip(factors, heights, strict=True) if height > 0])
        outputs.append(Value(fmpq(total, scale * denominator) + affine_at(residual.background, row)))
    return outputs


def _heights(residual: Residual, rows: Sequence[Sequence[fmpq]]) -> Iterator[tuple[list[Any], Any]]:
    """For each point, the activations there as integers over one denominator."""
    forms, denominator = fmpq_mat(list(map(list, residual.activations))).transpose().numer_denom()
    size = _ENTRIES_PER_PRODUCT // len(residual.gains) + 1
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        scales = [lcm(*(int(x.q) for x in row)) for row in batch]
        lifted = fmpz_mat(
            [[*((x * scale).p for x in row), scale] for row, scale in zip(batch, scales, strict=True)]
        )
        yield from zip((lifted * forms).table(), (scale * denominator for scale in scales), strict=True)


class Atoms:
    def __init__(self, task: Task, atoms: PointSet) -> None:
        kept = [weight.rational != 0 for weight in atoms.weights]
        self.task, self.points, self.weights = (
            task,
            list(compress(atoms.points, kept)),
            list(compress(atoms.weights, kept)),
        )
        self.outputs = outputs_at(task.residual, self.points)

    def _values(self, root: Formula) -> list[Value]:
        """A formula in the inputs and y, at each atom."""
        names = (*input_names(self.task.residual.inputs), "y")
        polynomial, values = as_multivariate(root, names), []
        for point, output in zip(self.points, self.outputs, strict=True):
            rationals = [entry.rational for entry in (*point, output)]
            if polynomial is None or None in rationals:
                values.append(evaluate(root, dict(zip(names, (*point, output), strict=True))))
            else:
                values.append(Value(polynomial(*rationals)))
        return values

    def risk(self) -> Value:
        return Value.sum(
            weight * loss
            for weight, loss in zip(self.weights, self._values(self.task.integrand), strict=True)
        )

    def moments(self) -> Moments:
        if any(value == 0 for switch in self.task.corners for value in self._values(switch)):
            raise NoGradient.at_corner_of_loss()
        slopes = [
            weight * slope for weight, slope in zip(self.weights, self._values(self.task.slope), strict=True)
        ]
        axes = range(self.task.residual.inputs)
        columns = [
            *([slope * point[i] for slope, point in zip(slopes, self.points, strict=True)] for i in axes),
            slopes,
        ]
        moments, points = (
            {WHOLE: list(map(Value.sum, columns))},
            [list(map(scalar, point)) for point in self.points],
        )
        for j in range(self.task.watched):
            heights = [affine_at(self.task.residual.activations[j], point) for point in points]
            if self.task.residual.gains[j] and any(
                slope for slope, u in zip(slopes, heights, strict=True) if not u
            ):
                raise NoGradient.at_breakline(j)
            active = [height > 0 for height in heights]
            moments[j] = [Value.sum(compress(column, active)) for column in columns]
        return moments
