"""Where, along a line, the residual passes from one band of a piecewise loss to the next."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import Function, between
from exactsig.errors import Undecided
from exactsig.formulas import Formula, as_polynomial, derivative, enclose, evaluate, from_polynomial, nodes
from exactsig.numbers import Value, precision, real_roots
from exactsig.relu.risk.polyline import Polyline

_SCREENING_BITS = 128


class Run(NamedTuple):
    """An interval on which the response is continuous and the residual stays in one band."""

    left: Value
    right: Value
    first: int
    last: int
    band: int = 0
    is_on_threshold: bool = False


def continuous_runs(polyline: Polyline, left: Value, right: Value) -> Iterator[Run]:
    first, last = polyline.segments(left, right)
    for place in polyline.jumps[bisect_left(polyline.jumps, first) : bisect_left(polyline.jumps, last)]:
        point = Value(polyline.point(place))
        yield Run(left, point, first, place)
        left, first = point, place + 1
    yield Run(left, right, first, last)


class Bands:
    """Most segments are cleared in bulk by a bound on the residual's slope. Only the rest need their roots."""

    def __init__(self, polyline: Polyline, target: Formula, thresholds: Sequence[fmpq]) -> None:
        self.polyline, self.target, self.thresholds = polyline, target, thresholds
        self.polynomial = as_polynomial(target)
        if any(node.op in ("select", "floor", "opaque") for node in nodes(target)):
            raise Undecided("the target's slope has no bound here")

    def split(self, run: Run) -> list[Run]:
        runs: list[Run] = []
        with precision(_SCREENING_BITS):
            for part in self._parts(run):
                if runs and runs[-1][4:] == part[4:]:
                    part = part._replace(left=runs[-1].left, first=runs.pop().first)
                runs.append(part)
        return runs

    def _parts(self, run: Run) -> Iterator[Run]:
        if (band := self._common_band(run)) is not None:
            yield run._replace(band=band)
        elif run.first == run.last:
            yield from self._between_roots(run)
        else:
            middle = (run.first + run.last) // 2
            point = Value(self.polyline.point(middle))
            yield from self._parts(Run(run.left, point, run.first, middle))
            yield from self._parts(Run(point, run.right, middle + 1, run.last))

    @cached_property
    def _derivatives(self) -> list[Formula | arb_poly]:
        if (f := self.polynomial) is not None:
            return list(map(arb_poly, (f, f.derivative(), f.derivative().derivative())))
        return [self.target, slope := derivative(self.target), derivative(slope)]

    def _target(self, order: int, x: arb) -> arb:
        function = self._derivatives[order]
        return enclose(function, {"x": x}) if isinstance(function, Formula) else function(x)  # type: ignore[return-value]

    def _residual(self, x: arb, segment: int) -> arb:
        line = self.polyline
        return (x * line.slopes[segment] + line.levels[segment]) / line.denominator - self._target(0, x)

    def _common_band(self, run: Run) -> int | None:
        low, high = run.left.ball(), run.right.ball()
        span, width = low.union(high), high - low
        start, end = self._residual(low, run.first), self._residual(high, run.last)
        if run.first == run.last:
            # The error of linear interpolation is f''/2 times the product of the distances to the ends.
            reach = start.union(end) + (self._target(2, span) * width * width / 8).union(arb(0))
        else:
            slopes = self.polyline.slopes[run.first : run.last + 1]
            rates = arb(min(slopes)).union(arb(max(slopes))) / self.polyline.denominator - self._target(
                1, span
            )
            change = rates * width / 2
            reach = start.union(start + change).union(end.union(end - change))
        band = sum(reach > threshold for threshold in self.thresholds)
        is_clear = reach.is_finite() and all(reach < threshold for threshold in self.thresholds[band:])
        return band if is_clear else None

    def _between_roots(self, run: Run) -> Iterator[Run]:
        line = self.polyline.line(run.first)
        roots = [root for threshold in self.thresholds for root in self._roots(line - threshold, run)]
        for left, right in pairwise([run.left, *sorted(roots), run.right]):
            low, high = left.rational, right.rational
            x = between(left, right) if low is None or high is None else (low + high) / 2
            target = evaluate(self.target, {"x": x}) if self.polynomial is None else self.polynomial(x)
            residual: Any = line(x) - target
            band = bisect_left(self.thresholds, residual)
            yield Run(left, right, run.first, run.last, band, band != bisect_right(self.thresholds, residual))

    def _roots(self, line: fmpq_poly, run: Run) -> list[Value]:
        if self.polynomial is None:
            found = Function(from_polynomial(line) - self.target, run.left, run.right).zeros()
        else:
            found = real_roots(line - self.polynomial)
        return [root for root in found if run.left < root < run.right]
