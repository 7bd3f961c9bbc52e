"""Where, along a line, the residual passes from one band of a piecewise loss to the next."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import Function, between
from exactsig.errors import Undecided
from exactsig.formulas import Formula, as_polynomial, derivative, enclose, evaluate, from_polynomial, nodes
from exactsig.numbers import Value, precision, real_roots, working_bits
from exactsig.relu.risk.polyline import Polyline

# A closed form with more irrational roots than this runs past 10,000 digits.
MAX_EXACT_ROOTS = 250
_SCREENING_BITS = 128
_MAX_BISECTIONS = 12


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
        if any(node.op in ("select", "floor", "opaque") for node in nodes(target)):
            raise Undecided("the target's slope has no bound here")
        self.polyline, self.target, self.thresholds = polyline, target, thresholds
        self.polynomial = f = as_polynomial(target)
        slope = derivative(target) if f is None else f.derivative()
        self._derivatives = (
            [f, slope, slope.derivative()]
            if isinstance(slope, fmpq_poly)
            else [target, slope, derivative(slope)]
        )
        self._on_balls: dict[int, list[Any]] = {}

    def split(self, run: Run, exact: bool) -> list[Run]:
        with precision(_SCREENING_BITS):
            screened = list(self._screened(run))
            doubts = sum(not is_clear for _, is_clear in screened)
            if self.polynomial is None or (
                not exact and self.polynomial.degree() > 1 and doubts > MAX_EXACT_ROOTS
            ):
                runs = _joined(
                    [part] if is_clear else self._by_newton(part, 0) for part, is_clear in screened
                )
                if self.polynomial is None or len(runs) > MAX_EXACT_ROOTS:
                    return runs
            return _joined([part] if is_clear else self._between_roots(part) for part, is_clear in screened)

    def _screened(self, run: Run) -> Iterator[tuple[Run, bool]]:
        """Runs within one band, and single segments that are in doubt."""
        band = self._band(self._range(run))
        if band is not None or run.first == run.last:
            yield run._replace(band=band or 0), band is not None
            return
        middle = (run.first + run.last) // 2
        point = Value(self.polyline.point(middle))
        yield from self._screened(Run(run.left, point, run.first, middle))
        yield from self._screened(Run(point, run.right, middle + 1, run.last))

    def _target(self, order: int, x: arb) -> arb:
        if self.polynomial is None:
            return enclose(self._derivatives[order], {"x": x})  # type: ignore[arg-type]
        if (bits := working_bits()) not in self._on_balls:
            self._on_balls[bits] = list(map(arb_poly, self._derivatives))  # type: ignore[arg-type]
        return self._on_balls[bits][order](x)  # type: ignore[no-any-return]

    def _residual(self, x: arb, segment: int) -> arb:
        line = self.polyline
        return (x * line.slopes[segment] + line.levels[segment]) / line.denominator - self._target(0, x)

    def _rate(self, span: arb, first: int, last: int) -> arb:
        slopes = self.polyline.slopes[first : last + 1]
        hull = arb(slopes[0]) if first == last else arb(min(slopes)).union(arb(max(slopes)))
        return hull / self.polyline.denominator - self._target(1, span)

    def _range(self, run: Run) -> arb:
        low, high = run.left.ball(), run.right.ball()
        span, width = low.union(high), high - low
        start, end = self._residual(low, run.first), self._residual(high, run.last)
        if run.first == run.last:
            # The error of linear interpolation is f''/2 times the product of the distances to the ends.
            return start.union(end) + (self._target(2, span) * width * width / 8).union(arb(0))
        change = self._rate(span, run.first, run.last) * width / 2
        return start.union(start + change).union(end.union(end - change))

    def _band(self, residual: arb) -> int | None:
        band = sum([residual > threshold for threshold in self.thresholds])
        is_clear = residual.is_finite() and (band == len(self.thresholds) or residual < self.thresholds[band])
        return band if is_clear else None

    def _by_newton(self, run: Run, depth: int) -> Iterator[Run]:
        """Bisect a segment until the residual is monotone. Its bands at the two ends then tell all its roots."""
        low, high = run.left.ball(), run.right.ball()
        span, segment = low.union(high), run.first
        start, end = self._band(self._residual(low, segment)), self._band(self._residual(high, segment))
        rate = self._rate(span, segment, segment)
        if start is None or end is None or depth == _MAX_BISECTIONS:
            yield from self._between_roots(run)
        elif start == end and (rate > 0 or rate < 0 or self._band(self._range(run)) is not None):
            yield run._replace(band=start)
        elif abs(start - end) == 1 and 2 * rate.rad() < rate.abs_lower():
            root = Value.vector(self._enclose_roots, [[segment, self.thresholds[min(start, end)], span]])[0]
            yield Run(run.left, root, segment, segment, start)
            yield Run(root, run.right, segment, segment, end)
        else:
            middle = Value(_inner_point(run.left, run.right))
            yield from self._by_newton(run._replace(right=middle), depth + 1)
            yield from self._by_newton(run._replace(left=middle), depth + 1)

    def _enclose_roots(self, roots: list[list[Any]]) -> list[arb]:
        """Interval Newton steps, each of which keeps the root, for as long as they gain."""
        floor = arb((1, -8 * working_bits()))
        for root in roots:
            segment, threshold, ball = root
            while ball.rel_accuracy_bits() < working_bits() - 8 and ball.rad() > floor:
                middle = ball.mid()
                step = middle - (self._residual(middle, segment) - threshold) / self._rate(
                    ball, segment, segment
                )
                if not (step.is_finite() and 4 * (step := step.intersection(ball)).rad() < 3 * ball.rad()):
                    break
                ball = step
            root[2] = ball
        return [ball for _, _, ball in roots]

    def _between_roots(self, run: Run) -> Iterator[Run]:
        line = self.polyline.line(run.first)
        roots = [root for threshold in self.thresholds for root in self._roots(line - threshold, run)]
        for left, right in pairwise([run.left, *sorted(roots), run.right]):
            x = _inner_point(left, right)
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


def _inner_point(left: Value, right: Value) -> fmpq:
    low, high = left.rational, right.rational
    return between(left, right) if low is None or high is None else (low + high) / 2


def _joined(groups: Iterable[Iterable[Run]]) -> list[Run]:
    runs: list[Run] = []
    for group in groups:
        for part in group:
            if runs and (runs[-1].band, runs[-1].is_on_threshold) == (part.band, part.is_on_threshold):
                runs[-1] = runs[-1]._replace(right=part.right, last=part.last)
            else:
                runs.append(part)
    return runs
