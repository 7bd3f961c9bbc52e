"""Choosing the method for a task and a measure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from flint import arb

from exactsig import geometry
from exactsig.errors import Undecided
from exactsig.formulas import ONE, ZERO, constant, multiply, substitute
from exactsig.geometry import Gaussian, Image, Measure, PointSet, Region
from exactsig.numbers import Grade, Value, precision, working_bits
from exactsig.relu.risk.atoms import Atoms
from exactsig.relu.risk.gaussian import GaussianIntegrals
from exactsig.relu.risk.general import Cellwise, Expanded
from exactsig.relu.risk.polyline import Polyline, multiple_exceeds
from exactsig.relu.risk.sums import EXACT_BITS
from exactsig.relu.risk.sweep import Sweep
from exactsig.relu.risk.task import Method, Moments, Task

# With one input and this many neurons, irrational data still gets a closed form, cell by cell.
_CLOSED_FORM_NEURONS = 24
# With more inputs and this many, a domain with irrational sides is cut as it stands, which may give one too.
_CLOSED_FORM_PLANES = 2
_LONG_SLOPE_BITS = 4096
# The terms of a sweep grow in number with the square of the degree in y, and cancel ever more.
_SWEPT_DEGREE = 16


def methods(task: Task, measure: Measure) -> Iterator[Method]:
    """One for each part of the measure."""
    regions = []
    for part in measure.parts:
        if isinstance(part, PointSet):
            yield Atoms(task, part)
        elif isinstance(part, Gaussian):
            yield GaussianIntegrals.of(task, part) or Cellwise(task, _only(measure, [part]))
        elif (scaled := _rescaled(task, measure, part)) is not None:
            yield from scaled
        else:
            regions.append(part)
    if regions:
        yield from _on_regions(task, _only(measure, regions))


def _rescaled(task: Task, measure: Measure, region: Region) -> list[Method] | None:
    """An irrational factor of the density, or irrational sides of the domain, would bar the tuned methods."""
    shape, density = region.shape, region.density
    profile = task.loss.profile
    is_simple = task.residual.size <= _CLOSED_FORM_PLANES and (not profile or profile.is_piecewise_polynomial)
    if isinstance(shape, Image) and not is_simple and _can_round(task, measure):
        places = shape.substitution()
        task = replace(task, residual=task.residual.on_source(shape), target=substitute(task.target, places))
        density, shape = substitute(density, places) * shape.stretch, shape.source
    factors = density.args if density.op == "mul" else (density,)
    scale = multiply(factor for factor in factors if not factor.variables).value
    if scale is None or (shape is region.shape and scale.rational is not None) or not (sign := scale.sign()):
        return None
    rest = Region(shape, multiply([*(factor for factor in factors if factor.variables), constant(sign)]))
    return [Scaled(method, scale * sign) for method in _on_regions(task, _only(measure, [rest]))]


def _only(measure: Measure, parts: list[Region] | list[Gaussian]) -> Measure:
    return measure if tuple(parts) == measure.parts else replace(measure, parts=tuple(parts))


def _on_regions(task: Task, measure: Measure) -> Sequence[Method]:
    profile = task.loss.profile
    if not task.residual.is_rational:
        return [
            Rounded(task, measure)
            if _can_round(task, measure) and not _wants_closed_form(task)
            else Cellwise(task, measure)
        ]
    if profile is None and task.coefficients is None:
        return [Cellwise(task, measure)]
    if measure.intervals() is not None and (profile is None or profile.is_piecewise_polynomial):
        degree = profile.degree if profile else len(task.coefficients or []) - 1
        return _on_intervals(task, measure) if degree <= _SWEPT_DEGREE else [Cellwise(task, measure)]
    # This brings in NumPy, which the sweep does without.
    from exactsig.relu.risk.polyhedral import Polyhedral

    if (polyhedral := Polyhedral.of(task, measure)) is not None:
        return [polyhedral]
    if task.loss.is_squared and (alone := Polyhedral.of(replace(task, target=ZERO), measure)) is not None:
        return [Expanded(task, measure, alone)]
    return [Cellwise(task, measure)]


def _on_intervals(task: Task, measure: Measure) -> Sequence[Method]:
    polyline = Polyline(task.residual)
    if _can_round(task, measure) and _has_long_slopes(polyline, measure):
        return [Rounded(task, measure)]
    # Sign changes that can't be isolated are left to the integrator, which can live with a doubt.
    with suppress(Undecided):
        sweeps = [Sweep(task, polyline, interval) for interval in measure.intervals() or []]
        if not (_wants_closed_form(task) and any(sweep.misses_closed_form for sweep in sweeps)):
            return sweeps
    return [Cellwise(task, measure)]


def _wants_closed_form(task: Task) -> bool:
    return task.exact or (task.residual.inputs == 1 and task.residual.size <= _CLOSED_FORM_NEURONS)


def _can_round(task: Task, measure: Measure) -> bool:
    is_plain = not (task.exact or task.watched or task.residual.jumps or task.is_rounded)
    return is_plain and task.loss.is_named and measure.bounds() is not None


def _has_long_slopes(polyline: Polyline, measure: Measure) -> bool:
    """Whether the exact slopes would fill the memory, for a result that is too long to keep anyway."""
    if not multiple_exceeds(polyline.term_denominators, _LONG_SLOPE_BITS):
        return False
    (ends,) = measure.bounds() or []
    return multiple_exceeds(polyline.point_denominators(*polyline.segments(*ends)), EXACT_BITS)


class Scaled(NamedTuple):
    """A method, on a multiple of its measure."""

    method: Method
    factor: Value

    def risk(self) -> Value:
        return self.method.risk() * self.factor

    def moments(self) -> Moments:
        return {key: [entry * self.factor for entry in row] for key, row in self.method.moments().items()}


class Rounded:
    """The risk of a nearby network with dyadic weights, and a bound on the difference."""

    def __init__(self, task: Task, measure: Measure) -> None:
        self.task, self.measure = task, measure

    def risk(self) -> Value:
        task, mass = self.task, geometry.integrate(ONE, self.measure, estimate=self.task.estimate)
        bounds = self.measure.bounds() or []

        def enclose() -> arb:
            with precision(working_bits() + 32):
                residual, error = task.residual.rounded(
                    [low.ball().union(high.ball()).abs_upper() for low, high in bounds]
                )
                if not error.is_finite():
                    return arb("nan")
                nearby = replace(task, residual=residual, is_rounded=True)
                risk = Value.sum(method.risk() for method in _on_regions(nearby, self.measure)).ball()
                return risk + arb(0, task.loss.drift(risk, mass.ball(), error))

        grades = [mass.grade, task.integrand.grade, task.residual.grade]
        return Value.computed(enclose, Grade.ESTIMATED if task.estimate else Grade.weakest(grades))

    def moments(self) -> Moments:
        return Cellwise(self.task, self.measure).moments()
