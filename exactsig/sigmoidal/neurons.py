"""A finite operator as a network of the form (II) in [CS]."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from exactsig.errors import InputError
from exactsig.numbers import Value

if TYPE_CHECKING:
    from exactsig.sigmoidal.operator import Operator


class Neuron(NamedTuple):
    """The term coefficient σ(weight x - threshold)."""

    weight: Value
    threshold: Value
    coefficient: Value


def lattice_neurons(operator: Operator) -> dict[int, Value]:
    """For each k, the coefficient of σ(wx - k)."""
    if operator.series.indices is None:
        raise InputError(f"the operator {operator.name} with {operator.kernel} is an infinite series; give N")
    coefficients = operator.coefficients.all()
    if operator.name in "SG":
        return coefficients
    # ψ(t - k) = σ(t - (k - 1)) - σ(t - k), so 2N + 1 terms regroup into 2N + 2 sigmoids.
    steps = pairwise([Value(0), *coefficients.values(), Value(0)])
    return {k: after - before for k, (before, after) in enumerate(steps, operator.series.indices.start - 1)}


def neurons(operator: Operator) -> list[Neuron]:
    """See `Operator.neurons`."""
    found = [Neuron(operator.w, Value(k), c) for k, c in lattice_neurons(operator).items()]
    if operator.name not in "SG":
        return found
    kernel, a = operator.kernel, operator.function.left
    if operator.name == "G":
        return [*found, Neuron(operator.w, operator.w * (a - 1), operator.function(a))]
    # The constant f(a) is a neuron of weight 0, at a place where σ is 1, or else where it is about 1/2.
    place = Value(kernel.support[1] if kernel.support else kernel.center or 0)
    return [*found, Neuron(Value(0), -place, operator.function(a) / kernel.sigma(place))]
