"""The kinds of case. A case's name, such as `integral:7:123`, is its kind and its seed."""

from random import Random

from . import formulas, operators, regions

# Each kind, with its share of a hundred cases.
SHARES = {
    formulas.rounding: 10,
    formulas.value: 22,
    formulas.growth: 8,
    formulas.integral: 10,
    formulas.singularity: 3,
    operators.kernel_value: 14,
    operators.spline_series: 4,
    operators.exponential_series: 3,
    operators.logistic_network: 2,
    regions.polygon: 6,
    regions.polytope: 4,
    regions.plane_network: 4,
    regions.line_network: 10,
}
KINDS = {kind.__name__: kind for kind in SHARES}
_CYCLE = [kind.__name__ for kind, share in SHARES.items() for _ in range(share)]


def names(seed, count):
    return (f"{_CYCLE[index % len(_CYCLE)]}:{seed}:{index}" for index in range(count))


def run(name):
    KINDS[name.partition(":")[0]](Random(name))
