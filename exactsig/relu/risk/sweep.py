"""One input, and a loss that is piecewise polynomial in the output: sort the breakpoints and sweep.

The integral over a run is a primitive at its two ends, less that primitive's jump at each breakpoint inside.
"""

from collections.abc import Iterator
from itertools import accumulate, chain
from operator import add, sub
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_poly

from exactsig.calculus import Function
from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, as_polynomial, exact_coefficients, variable
from exactsig.numbers import Grade, Value, exact_sum, polynomial_sum
from exactsig.parallel import spread
from exactsig.relu.losses import in_output
from exactsig.relu.risk.by_parts import Breakpoints, Table
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.polyline import Polyline, multiple_exceeds
from exactsig.relu.risk.runs import Bands, Run, continuous_runs
from exactsig.relu.risk.sums import EXACT_BITS, Enclosures
from exactsig.relu.risk.task import WHOLE, Moments, Task

_GUARD_BITS = 32
_KINKS_PER_JOB = 4096


class Stretch(NamedTuple):
    """The integrand's coefficients in the polyline's integer output: all `fmpq_poly`, or all smooth formulas."""

    coefficients: list[Any]
    left: Value
    right: Value

    def slope(self, denominator: int, power: int) -> "Stretch":
        """The derivative in the true output, times x^power."""
        coefficients = [
            g
            * (m * denominator)
            * (fmpq_poly([0, 1]) if isinstance(g, fmpq_poly) else variable("x")) ** power
            for m, g in enumerate(self.coefficients)
        ]
        return self._replace(coefficients=coefficients[1:])

    def check_integrable(self) -> None:
        for g in self.coefficients:
            if isinstance(g, Formula) and not g.is_total:
                try:
                    Function(g, self.left, self.right).integral()
                except InputError as error:
                    # The integrand may still converge, as y/x does where the output vanishes at 0.
                    raise Undecided("a coefficient alone has no integral") from error

    def functions(self) -> list[fmpq_poly | Function]:
        polynomials = [as_polynomial(g) if isinstance(g, Formula) else g for g in self.coefficients]
        pairs = zip(self.coefficients, polynomials, strict=True)
        return [
            Function(g, self.left, self.right) if polynomial is None else polynomial
            for g, polynomial in pairs
        ]


class Sweep:
    def __init__(self, task: Task, polyline: Polyline, interval: tuple[Value, Value, Formula]) -> None:
        self.task, self.polyline = task, polyline
        self.stretches: list[Stretch] = []
        self.runs: list[Run] = []
        """In order, each with the index of its stretch for a band."""
        left, right, density = interval
        given = [task.target] if task.loss.profile else task.coefficients or []
        self.grade = Grade.weakest([left.grade, right.grade, *(part.grade for part in (density, *given))])
        for low, high, (weight, *pieces) in _common_pieces([density, *given], left, right):
            if weight.rational != 0:
                self._extend(low, high, weight, pieces)

    def _extend(self, left: Value, right: Value, density: Formula, pieces: list[Formula]) -> None:
        runs, profile = list(continuous_runs(self.polyline, left, right)), self.task.loss.profile
        data: list[Any] = list(map(as_polynomial, (density, *pieces)))
        weight, *parts = (density, *pieces) if any(polynomial is None for polynomial in data) else data
        bands = [parts]
        if profile:
            thresholds, losses = profile.bands()
            bands = [in_output(loss, parts[0]) for loss in losses]
            if thresholds:
                finder = Bands(self.polyline, pieces[0], thresholds)
                runs = [part for run in runs for part in finder.split(run, self.task.exact)]
        places, unit = {}, fmpq(1, self.polyline.denominator)
        for band, coefficients in enumerate(bands):
            if own := [run for run in runs if run.band == band]:
                places[band] = len(self.stretches)
                scaled = [g * weight * unit**m for m, g in enumerate(coefficients)]
                self.stretches.append(Stretch(scaled, own[0].left, own[-1].right))
                self.stretches[-1].check_integrable()
        self.runs += [run._replace(band=places[run.band]) for run in runs]

    def risk(self) -> Value:
        return self._integrals(self.stretches, cumulative=False)[0]

    def moments(self) -> Moments:
        if self.task.loss.has_corner and any(run.is_on_threshold for run in self.runs):
            raise NoGradient.at_corner_of_loss()
        slopes = (
            [stretch.slope(self.polyline.denominator, power) for stretch in self.stretches]
            for power in (1, 0)
        )
        columns = [self._integrals(stretches, cumulative=True) for stretches in slopes]
        *before, whole = map(list, zip(*columns, strict=True))
        moments = {WHOLE: whole}
        for j, (weight, bias) in enumerate(self.task.residual.activations[: self.task.watched]):
            part = before[self.polyline.place(j)] if weight else [Value(0)] * 2
            rest = [Value(0) if a is b else a - b for a, b in zip(whole, part, strict=True)]
            moments[j] = rest if (weight or bias) > 0 else part
        return moments

    def _integrals(self, stretches: list[Stretch], cumulative: bool) -> list[Value]:
        """The whole integral; if `cumulative`, it comes after those up to each breakpoint."""
        first, last = (self.runs[0].first, self.runs[-1].last) if self.runs else (0, 0)
        if self._can_be_exact(stretches) and (self.task.exact or not self._is_long(first, last, cumulative)):
            return self._exact(stretches, cumulative)
        functions = [stretch.functions() for stretch in stretches]
        balls = Enclosures(
            lambda: self._enclosed(list(map(Table.enclosing, functions)), cumulative), _GUARD_BITS
        )
        values = balls.values(self.polyline.count + 1 if cumulative else 1, self.grade)
        if not cumulative:
            return values
        # Breakpoints outside the domain give exact zeros, and the whole integral itself.
        return [*[Value(0)] * first, *values[first:last], *[values[-1]] * (len(values) - last)]

    @property
    def misses_closed_form(self) -> bool:
        """Whether the data are polynomials, but with irrational coefficients, which the sweep only encloses."""
        formulas = [g for stretch in self.stretches for g in stretch.coefficients if isinstance(g, Formula)]
        return bool(formulas) and all(exact_coefficients(g) is not None for g in formulas)

    def _can_be_exact(self, stretches: list[Stretch]) -> bool:
        polynomial = all(isinstance(g, fmpq_poly) for stretch in stretches for g in stretch.coefficients)
        return polynomial and all(run.right.grade is Grade.EXACT for run in self.runs)

    def _is_long(self, first: int, last: int, cumulative: bool) -> bool:
        """The denominator holds a power of the breakpoints' common one, which grows with the integrand's degree."""
        ends = [int(end.q) for run in self.runs if (end := run.right.rational) is not None]
        degrees = [g.degree() + m for part in self.stretches for m, g in enumerate(part.coefficients) if m]
        bits = EXACT_BITS // max(max(degrees, default=0) - 1, 1 + cumulative)
        return multiple_exceeds(chain(self.polyline.point_denominators(first, last), ends), bits)

    def _exact(self, stretches: list[Stretch], cumulative: bool) -> list[Value]:
        tables = [Table.exact(stretch.coefficients) for stretch in stretches]

        def primitive(run: Run, segment: int) -> fmpq_poly:
            line, total = (
                fmpq_poly([self.polyline.levels[segment], self.polyline.slopes[segment]]),
                fmpq_poly(),
            )
            for g in reversed(stretches[run.band].coefficients):
                total = total * line + g
            return total.integral()

        ends = [
            ((-primitive(run, run.first), run.left), (primitive(run, run.last), run.right))
            for run in self.runs
        ]
        if not cumulative:
            return [polynomial_sum(chain(*ends)) - self._jump_sum(tables, exact_sum)]
        total, found = Value(0), list[Value]()
        for run, (start, finish) in zip(self.runs, ends, strict=True):
            partial, jumps = self._running(tables[run.band], run)
            base = total + polynomial_sum([start])
            found += [*[total] * (run.first - len(found)), *(base + part for part in partial)]
            total = Value.sum([total, polynomial_sum([start, finish]), jumps])
        return found + [total] * (self.polyline.count + 1 - len(found))

    def _enclosed(self, tables: list[Table], cumulative: bool) -> list[arb]:
        total, found, slopes, levels = arb(0), list[arb](), self.polyline.slopes, self.polyline.levels
        for run in self.runs:
            table = tables[run.band]
            base = total - table.at_end(run.left, slopes[run.first], levels[run.first])
            if cumulative:
                partial, jumps = self._running(table, run)
                found += [*[total] * (run.first - len(found)), *(base + part for part in partial)]
                base += jumps
            total = base + table.at_end(run.right, slopes[run.last], levels[run.last])
        if cumulative:
            return found + [total] * (self.polyline.count + 1 - len(found))
        return [total - self._jump_sum(tables, sum)]

    def _breakpoints(self, first: int, last: int) -> Breakpoints:
        line = self.polyline
        return Breakpoints(line.points(first, last), line.slopes[first : last + 1], line.levels[first:last])

    def _jump_sum(self, tables: list[Table], total: Any) -> Any:
        def share(job: list[tuple[int, Breakpoints]]) -> Any:
            return total([total(tables[band].jumps(breakpoints)) for band, breakpoints in job])

        jobs: dict[int, list[tuple[int, Breakpoints]]] = {}
        for run in self.runs:
            for start in range(run.first, run.last, _KINKS_PER_JOB):
                breakpoints = self._breakpoints(start, min(start + _KINKS_PER_JOB, run.last))
                jobs.setdefault(start // _KINKS_PER_JOB, []).append((run.band, breakpoints))
        return total(spread(share, jobs.values(), "summing the risk"))

    def _running(self, table: Table, run: Run) -> tuple[list[Any], Any]:
        """Up to a constant, the integrals up to the run's breakpoints; and what their jumps add to the whole."""
        breakpoints = self._breakpoints(run.first, run.last)
        *before, jumps = accumulate(table.jumps(breakpoints), sub, initial=fmpq())
        return list(map(add, before, table.before(breakpoints))), jumps


def _common_pieces(
    formulas: list[Formula], left: Value, right: Value
) -> Iterator[tuple[Value, Value, list[Formula]]]:
    """The intervals on which all the formulas are smooth, with what they are there."""
    if not formulas:
        yield left, right, []
        return
    first, *rest = formulas
    pieces = [(left, right, first)]
    if as_polynomial(first) is None:
        pieces = [(piece.left, piece.right, piece.formula) for piece in Function(first, left, right).pieces]
    for low, high, piece in pieces:
        for start, end, others in _common_pieces(rest, low, high):
            yield start, end, [piece, *others]
