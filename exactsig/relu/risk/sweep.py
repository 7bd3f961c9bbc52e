"""One input, and a loss that is piecewise polynomial in the output N: sort the breakpoints and sweep.

Let the integrand be the sum of g_m(x) N^m, and G(m, k) the k-fold primitive of g_m. Where N has slope A,
integration by parts gives it the primitive

    E(x) = the sum over e and i of N^e A^i K(e, i)(x),    K(e, i) = (-1)^i (e + i)!/e! G(e + i, i + 1).

So an integral is E at the ends, less the jump of E at each breakpoint, to which only the terms with i > 0 add.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from math import perm
from operator import add, mul, sub
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus import Function
from exactsig.formulas import Formula, as_polynomial, variable
from exactsig.numbers import Grade, Value, exact_sum, integer_power, polynomial_sum, precision, working_bits
from exactsig.parallel import spread
from exactsig.relu.losses import in_output
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.polyline import Polyline, denominators_exceed
from exactsig.relu.risk.primitives import Primitives
from exactsig.relu.risk.runs import Bands, Run, continuous_runs
from exactsig.relu.risk.task import WHOLE, Moments, Task

# The result's denominator is a multiple of about the breakpoints' common one, and this is 12,000 digits.
EXACT_DENOMINATOR_BITS = 40_000
_GUARD_BITS = 40
_KINKS_PER_JOB = 4096

# Coefficients are all `fmpq_poly` or all formulas, and numbers all `fmpq` or all balls.
Coefficient = Any
Table = dict[tuple[int, int], Callable[[Any], Any]]


class Stretch(NamedTuple):
    """Runs that share an integrand, whose coefficients are smooth from the first run to the last."""

    coefficients: list[Coefficient]
    left: Value
    right: Value


class Sweep:
    def __init__(self, task: Task, polyline: Polyline, interval: tuple[Value, Value, Formula]) -> None:
        self.task, self.polyline = task, polyline
        self.runs: list[Run] = []
        """In order, each with the index of its stretch for a band."""
        self.stretches: list[Stretch] = []
        left, right, density = interval
        profile = task.loss.profile
        given = [task.target] if profile else task.coefficients or []
        self.grade = Grade.weakest(part.grade for part in (left, right, density, *given))
        for low, high, (weight, *pieces) in _common_pieces([density, *given], left, right):
            if weight.rational != 0:
                self._extend(low, high, weight, pieces)

    def _extend(self, left: Value, right: Value, density: Formula, pieces: list[Formula]) -> None:
        runs, profile = list(continuous_runs(self.polyline, left, right)), self.task.loss.profile
        polynomials = list(map(as_polynomial, (density, *pieces)))
        weight, *parts = (density, *pieces) if any(p is None for p in polynomials) else polynomials
        bands: list[list[Coefficient]] = [parts]
        if profile:
            thresholds, losses = profile.bands()
            bands = [in_output(loss, parts[0]) for loss in losses]
            if thresholds:
                finder = Bands(self.polyline, pieces[0], thresholds)
                runs = [part for run in runs for part in finder.split(run)]
        places = {}
        for band, coefficients in enumerate(bands):
            if own := [run for run in runs if run.band == band]:
                places[band] = len(self.stretches)
                self.stretches.append(Stretch([g * weight for g in coefficients], own[0].left, own[-1].right))
        self.runs += [run._replace(band=places[run.band]) for run in runs]

    def risk(self) -> Value:
        return self._integrals(self.stretches, cumulative=False)[0]

    def moments(self) -> Moments:
        if self.task.loss.has_corner and any(run.is_on_threshold for run in self.runs):
            raise NoGradient.at_corner_of_loss()
        columns = []
        for power in (1, 0):
            stretches = [
                stretch._replace(coefficients=_slope(stretch.coefficients, power))
                for stretch in self.stretches
            ]
            columns.append(self._integrals(stretches, cumulative=True))
        *before, whole = map(list, zip(*columns, strict=True))
        places, moments = iter(self.polyline.places), {WHOLE: whole}
        for j, (weight, bias) in enumerate(self.task.residual.activations[: self.task.watched]):
            part = before[next(places)] if weight else [Value(0)] * 2
            moments[j] = [a - b for a, b in zip(whole, part, strict=True)] if (weight or bias) > 0 else part
        return moments

    def _integrals(self, stretches: list[Stretch], cumulative: bool) -> list[Value]:
        """The whole integral; if `cumulative`, it comes after those up to each breakpoint."""
        if all(isinstance(g, fmpq_poly) for stretch in stretches for g in stretch.coefficients) and (
            self.task.exact or not denominators_exceed(self._rational_points(), EXACT_DENOMINATOR_BITS)
        ):
            return self._exact(stretches, cumulative)
        functions = cache(lambda g, index: Function(g, *stretches[index][1:]))

        @cache
        def at(bits: int) -> list[arb]:
            with precision(bits + _GUARD_BITS):
                tables = [
                    _ball_table(stretch, lambda g, i=i: functions(g, i))
                    for i, stretch in enumerate(stretches)
                ]  # type: ignore[misc]
                return self._enclosed(tables, cumulative)

        keys = range(len(self.polyline.points) + 1 if cumulative else 1)
        values = Value.vector(lambda keys: [at(working_bits())[key] for key in keys], keys, self.grade)
        if cumulative and self.runs:
            # Breakpoints outside the domain give exact zeros, and the whole integral itself.
            first, last = self.runs[0].first, self.runs[-1].last
            return [*[Value(0)] * first, *values[first:last], *[values[-1]] * (len(values) - last)]
        return values

    def _rational_points(self) -> list[fmpq]:
        inner = self.polyline.points[self.runs[0].first : self.runs[-1].last] if self.runs else []
        return [*inner, *(end for run in self.runs if (end := run.right.rational) is not None)]

    def _exact(self, stretches: list[Stretch], cumulative: bool) -> list[Value]:
        tables = [_exact_table(stretch.coefficients) for stretch in stretches]

        def end(run: Run, segment: int) -> fmpq_poly:
            line, total = self.polyline.line(segment), fmpq_poly()
            for g in reversed(stretches[run.band].coefficients):
                total = total * line + g
            return total.integral()

        ends = [((-end(run, run.first), run.left), (end(run, run.last), run.right)) for run in self.runs]
        if not cumulative:
            return [
                polynomial_sum(term for pair in ends for term in pair)
                - self._kink_sum(tables, None, exact_sum)
            ]
        total, found = Value(0), list[Value]()
        for run, (start, finish) in zip(self.runs, ends, strict=True):
            found += [total] * (run.first - len(found))
            partial, kinks = self._running(tables[run.band], run, None)
            base = total + polynomial_sum([start])
            found += [base + part for part in partial]
            total = Value.sum([total, polynomial_sum([start, finish]), kinks])
        return found + [total] * (len(self.polyline.points) + 1 - len(found))

    def _enclosed(self, tables: list[Table], cumulative: bool) -> list[arb]:
        def end(run: Run, segment: int, point: Value) -> arb:
            x, slope = point.ball(), arb(self.polyline.slopes[segment])
            output, total = slope * x + self.polyline.levels[segment], arb(0)
            for (e, i), function in tables[run.band].items():
                total += (
                    integer_power(output, e)
                    * slope**i
                    * function(x if isinstance(function, arb_poly) else point)
                )
            return total

        total, found = arb(0), list[arb]()
        for run in self.runs:
            base = total - end(run, run.first, run.left)
            if cumulative:
                partial, kinks = self._running(tables[run.band], run, arb)
                found += [*[total] * (run.first - len(found)), *(base + part for part in partial)]
                base += kinks
            total = base + end(run, run.last, run.right)
        if cumulative:
            return found + [total] * (len(self.polyline.points) + 1 - len(found))
        return [total - self._kink_sum(tables, arb, sum)]

    def _columns(self, first: int, last: int) -> list[list[fmpq]]:
        """Breakpoints, and the slopes, levels and changes of slope around them."""
        line = self.polyline
        return [
            line.points[first:last],
            line.slopes[first : last + 1],
            line.levels[first:last],
            line.changes[first:last],
        ]

    def _kink_sum(self, tables: list[Table], convert: Any, total: Any) -> Any:
        def share(job: list[tuple[int, list[list[fmpq]]]]) -> Any:
            return total(
                [total(_jumps(tables[band], *_converted(columns, convert))) for band, columns in job]
            )

        jobs: list[list[Any]] = []
        for run in self.runs:
            for start in range(run.first, run.last, _KINKS_PER_JOB):
                if len(jobs) <= start // _KINKS_PER_JOB:
                    jobs.append([])
                jobs[-1].append((run.band, self._columns(start, min(start + _KINKS_PER_JOB, run.last))))
        return total(spread(share, jobs, "summing the risk"))

    def _running(self, table: Table, run: Run, convert: Any) -> tuple[list[Any], Any]:
        """Up to a constant, the integrals up to the run's breakpoints; and what those add to the whole."""
        points, slopes, levels, changes = _converted(self._columns(run.first, run.last), convert)
        *before, kinks = accumulate(_jumps(table, points, slopes, levels, changes), sub, initial=fmpq())
        return list(map(add, before, _primitive(table, points, slopes, levels))), kinks


def _converted(columns: list[list[fmpq]], convert: Any) -> list[list[Any]]:
    return [list(map(convert, column)) for column in columns] if convert else columns


def _jumps(
    table: Table, points: list[Any], slopes: list[Any], levels: list[Any], changes: list[Any]
) -> list[Any]:
    """The jump of E at each breakpoint. With slopes A and B, (B^i - A^i)/(B - A) is a polynomial."""
    quotients: list[Any] = [None, None]
    for power in range(1, max((i for _, i in table), default=0)):
        lifted = slopes[1:] if power == 1 else map(mul, quotients[-1], slopes[1:])
        quotients.append(list(map(add, lifted, slopes if power == 1 else (a**power for a in slopes))))
    sloping = {key: function for key, function in table.items() if key[1]}
    return list(map(mul, changes, _combined(sloping, points, slopes, levels, quotients)))


def _primitive(table: Table, points: list[Any], slopes: list[Any], levels: list[Any]) -> list[Any]:
    powers: list[Any] = [None, slopes]
    for _ in range(1, max((i for _, i in table), default=0)):
        powers.append(list(map(mul, powers[-1], slopes)))
    return list(_combined(table, points, slopes, levels, powers))


def _combined(
    table: Table, points: list[Any], slopes: list[Any], levels: list[Any], factors: list[Any]
) -> Iterator[Any]:
    """The sum of N^e factors[i] K(e, i) at each point, by Horner's rule in N. A factor of None is 1."""
    total: Any = None
    degree = max((e for e, _ in table), default=0)
    outputs = list(map(add, map(mul, slopes, points), levels)) if degree else []
    for power in range(degree, -1, -1):
        total = total and map(mul, total, outputs)
        for (e, i), function in table.items():
            if e == power:
                term = (
                    map(function, points)
                    if factors[i] is None
                    else map(mul, factors[i], map(function, points))
                )
                total = map(add, total, term) if total else term
    return total or iter([fmpq()] * len(points))


def _exact_table(coefficients: Sequence[fmpq_poly]) -> Table:
    table: Table = {}
    for m, g in enumerate(coefficients):
        for i in range(m + 1 if g else 0):
            g = g.integral()
            table[m - i, i] = g * ((-1) ** i * perm(m, i))
    return table


def _ball_table(stretch: Stretch, function: Callable[[Formula], Function]) -> Table:
    polynomials = [as_polynomial(g) if isinstance(g, Formula) else g for g in stretch.coefficients]
    exact: dict[Any, Any] = _exact_table([g or fmpq_poly() for g in polynomials])
    table: Table = {key: arb_poly(polynomial) for key, polynomial in exact.items()}
    for m, g in enumerate(stretch.coefficients):
        if polynomials[m] is None:
            primitives = Primitives(function(g).model(), m + 1)
            table |= {(m - i, i): primitives.scaled(i + 1, (-1) ** i * perm(m, i)) for i in range(m + 1)}
    return table


def _slope(coefficients: list[Coefficient], power: int) -> list[Coefficient]:
    """Those of the derivative in N, times x^power."""
    return [
        g * m * (fmpq_poly([0, 1]) if isinstance(g, fmpq_poly) else variable("x")) ** power
        for m, g in enumerate(coefficients)
        if m
    ]


def _common_pieces(
    formulas: list[Formula], left: Value, right: Value
) -> Iterator[tuple[Value, Value, list[Formula]]]:
    """The intervals on which all the formulas are smooth, with what they are there."""
    if not formulas:
        yield left, right, []
        return
    first, *rest = formulas
    is_smooth = as_polynomial(first) is not None
    pieces = (
        [(left, right, first)]
        if is_smooth
        else [(p.left, p.right, p.formula) for p in Function(first, left, right).pieces]
    )
    for low, high, piece in pieces:
        for start, end, others in _common_pieces(rest, low, high):
            yield start, end, [piece, *others]
