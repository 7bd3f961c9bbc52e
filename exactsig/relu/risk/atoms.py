"""Responses at many points, and the risk on a finite weighted point set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from math import lcm
from operator import mul
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat

from exactsig.formulas import Formula, as_multivariate, evaluate, variable
from exactsig.geometry import PointSet, coordinates
from exactsig.numbers import Value
from exactsig.relu.losses import Profile
from exactsig.relu.network import Response, affine_at, scalar
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.polyline import Polyline
from exactsig.relu.risk.residual import Residual, rational_matrix
from exactsig.relu.risk.task import Moments, Task
from exactsig.relu.risk.work import check_atoms

_ENTRIES_PER_PRODUCT = 100_000

Point = Sequence[Value]


def outputs_at(response: Response, points: Sequence[Point]) -> list[Value]:
    """The same as calling the response at each point, but in bulk where all is rational."""
    residual = response if isinstance(response, Residual) else Residual.of(response)
    rows: list[list[Any]] = [[x.rational for x in point] for point in points]
    if (
        residual.jumps
        or not (residual.size and residual.is_rational)
        or any(x is None for row in rows for x in row)
    ):
        return [response(point) for point in points]
    if residual.inputs == 1:
        line = Polyline(residual)
        segments = ((x, line.segment_at(x)) for (x,) in rows)
        return [Value((x * line.slopes[i] + line.levels[i]) / line.denominator) for x, i in segments]
    gains, denominator = rational_matrix([residual.gains]).numer_denom()
    factors, outputs = gains.entries(), []
    for row, (heights, scale) in zip(rows, _heights(residual, rows), strict=True):
        total = sum([gain * height for gain, height in zip(factors, heights, strict=True) if height > 0])
        outputs.append(Value(fmpq(total, scale * denominator) + affine_at(residual.background, row)))
    return outputs


def _heights(residual: Residual, rows: Sequence[Sequence[fmpq]]) -> Iterator[tuple[list[Any], Any]]:
    """For each point, the activations there as integers over one denominator."""
    forms, denominator = rational_matrix(residual.activations).transpose().numer_denom()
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
        check_atoms(task, len(atoms.points))
        kept = [weight.rational != 0 for weight in atoms.weights]
        self.task, self.points = task, list(compress(atoms.points, kept))
        self.weights = list(compress(atoms.weights, kept))
        self.columns = {"y": outputs_at(task.residual, self.points)}
        if task.teacher is not None:
            self.columns["f"] = outputs_at(task.teacher, self.points)
            self.task = replace(task, target=variable("f"))

    def _values(self, root: Formula) -> list[Value]:
        """A formula in the inputs and the columns, at each atom."""
        names = (*coordinates(self.task.residual.inputs), *self.columns)
        polynomial, values = as_multivariate(root, names), []
        for point, *outputs in zip(self.points, *self.columns.values(), strict=True):
            rationals: list[Any] = [entry.rational for entry in (*point, *outputs)]
            if polynomial is None or any(entry is None for entry in rationals):
                values.append(evaluate(root, dict(zip(names, (*point, *outputs), strict=True))))
            else:
                values.append(Value(polynomial(*rationals)))
        return values

    def _weighted(self, root: Formula, profile: Profile | None) -> list[Value]:
        """A profile of the residual, where there is one, is far quicker than the formula that it equals."""
        if profile is not None and profile.is_piecewise_polynomial:
            residuals: list[Any] = [
                value.rational for value in self._values(variable("y") - self.task.target)
            ]
            if all(residual is not None for residual in residuals):
                return [weight * profile(r) for weight, r in zip(self.weights, residuals, strict=True)]
        return list(map(mul, self.weights, self._values(root)))

    def risk(self) -> Value:
        return Value.sum(self._weighted(self.task.integrand, self.task.loss.profile))

    def moments(self) -> Moments:
        task, profile = self.task, self.task.loss.profile
        task.refuse_corners(lambda root: Value.sum(self._values(root)))
        slopes = self._weighted(task.slope, profile and profile.derivative())
        shares = [
            [*(slope * x for x in point), slope] for slope, point in zip(slopes, self.points, strict=True)
        ]
        activity = []
        for slope, heights in zip(slopes, self._activations(), strict=True):
            for j in range(task.watched):
                if not heights[j] and task.residual.gains[j] and slope:
                    raise NoGradient.at_breakline(j)
            activity.append([*(int(height > 0) for height in heights[: task.watched]), 1])
        rationals: list[Any] = [[share.rational for share in row] for row in shares]
        if rationals and all(entry is not None for row in rationals for entry in row):
            return task.moments(
                list(map(Value, (fmpz_mat(activity).transpose() * fmpq_mat(rationals)).entries()))
            )
        axes, sides = range(task.residual.inputs + 1), range(task.watched + 1)
        pairs = list(zip(shares, activity, strict=True))
        return task.moments([Value.sum(row[i] for row, on in pairs if on[j]) for j in sides for i in axes])

    def _activations(self) -> Iterator[list[Any]]:
        """At each atom, up to a positive factor."""
        residual = self.task.residual
        rows: list[list[Any]] = [list(map(scalar, point)) for point in self.points]
        if residual.gains and residual.is_rational and all(isinstance(x, fmpq) for row in rows for x in row):
            return (heights for heights, _ in _heights(residual, rows))
        return ([affine_at(u, row) for u in residual.activations[: self.task.watched]] for row in rows)
