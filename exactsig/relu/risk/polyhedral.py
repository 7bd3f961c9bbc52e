"""Polynomial targets and densities on polytopes: cutting the problem into jobs for pairs or for vertices."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import comb
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from exactsig.formulas import Formula, as_multivariate
from exactsig.geometry import Measure, Polytope, split_at_kinks
from exactsig.numbers import Value
from exactsig.relu.losses import Hinge, Profile, in_output
from exactsig.relu.risk.affine_cells import side_of
from exactsig.relu.risk.pairs import PairIntegrals
from exactsig.relu.risk.planar import PlanarIntegrals
from exactsig.relu.risk.ramps import Ramps
from exactsig.relu.risk.sums import EXACT_BITS, PARTIAL_BITS, Adder, Job, Total, summed
from exactsig.relu.risk.task import WHOLE, Moments, Task
from exactsig.relu.risk.vertices import Integrand, VertexIntegrals
from exactsig.relu.risk.work import by_pairs, by_vertices, check_polytope

# An arrangement is held in memory whole, so a polytope with more crossings than this is cut in two.
_CROSSINGS_IN_THE_PLANE = 30_000


class Patch(NamedTuple):
    """A polytope on which the data are polynomials: the target, or else the loss's coefficients in y."""

    polytope: Polytope
    density: fmpq_mpoly
    data: list[fmpq_mpoly]


class Polyhedral(NamedTuple):
    task: Task
    patches: list[Patch]

    @classmethod
    def of(cls, task: Task, measure: Measure) -> "Polyhedral | None":
        """None unless the data are polynomials, and the loss changes its formula, along hyperplanes only."""
        profile, parts, patches = task.loss.profile, measure.polynomial_parts(), []
        if parts is None:
            return None
        for polytope, density in parts:
            if polytope.is_box:
                # A box in many dimensions is refused before its corners are listed.
                check_polytope(task, polytope, by_pairs)
            for part, pieces in _common_cells(
                [task.target] if profile else task.coefficients or [], polytope
            ):
                data: list[Any] = [as_multivariate(piece, measure.variables) for piece in pieces]
                if any(entry is None for entry in data) or (
                    profile and profile.hinges and data[0].total_degree() > 1
                ):
                    return None
                patches.append(Patch(part, density, data))
        for patch in patches:
            monomials = comb(int(patch.density.total_degree()) + measure.dimension, measure.dimension)
            cost = by_pairs if task.loss.is_squared else by_vertices
            check_polytope(task, patch.polytope, cost, len(patches) * monomials)
        return cls(task, patches)

    def risk(self) -> Value:
        return summed(self._jobs(moments=False), [WHOLE], 1, self._exact_bits)[0]

    def moments(self) -> Moments:
        width = self.task.residual.inputs + 1
        return self.task.moments(summed(self._jobs(moments=True), self.task.keys, width, self._exact_bits))

    @property
    def _exact_bits(self) -> int | None:
        """Cutting a polytope for the vertex method brings in denominators that cancel only at the end."""
        return None if self.task.exact else EXACT_BITS if self.task.loss.is_squared else PARTIAL_BITS

    def _jobs(self, moments: bool) -> list[Job]:
        task, jobs = self.task, list[Job]()
        kinks: list[Any] = list(zip(task.residual.activations, task.residual.gains, strict=True))
        for polytope, density, data in self.patches:
            for part, background in _between_jumps(task, polytope):
                if task.loss.is_squared:
                    ramps = Ramps.on(part, background, kinks, task.watched)
                    is_planar = part.dimension == 2 and density.total_degree() == 0 and ramps.rows
                    pairs = (PlanarIntegrals if is_planar else PairIntegrals)(ramps)
                    jobs += (pairs.moment_jobs if moments else pairs.risk_jobs)(data[0], density)
                    continue
                shift, integrand = _integrand(task.loss.profile, density, data)
                lowered = [a - b for a, b in zip(background, shift, strict=True)]
                restrict = partial(Ramps.on, background=lowered, kinks=kinks, watched=task.watched)
                jobs += [
                    partial(_by_vertices, ramps, integrand, moments) for ramps in _small_parts(part, restrict)
                ]
        return jobs


def _common_cells(
    formulas: Sequence[Formula], polytope: Polytope
) -> Iterator[tuple[Polytope, list[Formula]]]:
    if not formulas:
        yield polytope, []
        return
    for cell, piece in split_at_kinks(formulas[0], polytope):
        for part, others in _common_cells(formulas[1:], cell):
            yield part, [piece, *others]


def _by_vertices(ramps: Ramps, integrand: Integrand, moments: bool, adder: Adder) -> dict[int, Total]:
    vertices = VertexIntegrals(ramps)
    return vertices.moments(integrand, adder) if moments else vertices.integral(integrand, adder)


def _between_jumps(task: Task, polytope: Polytope) -> list[tuple[Polytope, Any]]:
    """The parts on which the residual is continuous, each with its affine background."""
    parts: list[tuple[Polytope, Any]] = [(polytope, task.residual.background)]
    for boundary, piece in task.residual.jumps:
        side = side_of(boundary)
        halves = [(part.split(side), background) for part, background in parts]
        parts = [(outside, background) for (outside, _), background in halves if outside] + [
            (inside, [a + b for a, b in zip(background, piece, strict=True)])
            for (_, inside), background in halves
            if inside
        ]
    return parts


def _small_parts(polytope: Polytope, restrict: Any) -> Iterator[Ramps]:
    ramps, dimension = restrict(polytope), polytope.dimension
    if dimension == 1 or comb(len(ramps.rows), dimension) <= _CROSSINGS_IN_THE_PLANE << dimension - 2:
        yield ramps
    else:
        for half in ramps.halves():
            yield from _small_parts(half, restrict)


def _integrand(
    profile: Profile | None, density: fmpq_mpoly, data: list[fmpq_mpoly]
) -> tuple[list[fmpq], Integrand]:
    """An affine map to take from the response, and the loss as a function of what is left."""
    size, zero, hinges = density.context().nvars(), density * 0, []
    shift, coefficients = [fmpq()] * (size + 1), data
    if profile is not None:
        target, hinges = data[0], [(density, hinge) for hinge in profile.hinges]
        if target.total_degree() <= 1:
            origin = [fmpq()] * size
            shift, target = [*(target.derivative(i)(*origin) for i in range(size)), target(*origin)], zero
        coefficients = in_output(profile.polynomial, target)
    constant, linear, *higher = (g * density for g in [*coefficients, zero, zero])
    for power, weight in enumerate(higher, 2):
        if not weight.is_zero():
            hinges += [(weight, Hinge(fmpq(side**power), side, fmpq(), fmpq(power))) for side in (1, -1)]
    return shift, Integrand(constant, linear, hinges)
