"""The squared risk as a quadratic form in the output layer."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from exactsig.errors import InputError
from exactsig.formulas import ZERO, FormulaLike
from exactsig.geometry import Measure, Polytope, cleared
from exactsig.numbers import Value
from exactsig.relu.network import Layer, Network, Response, Scalar
from exactsig.relu.risk.api import paired, posed, total_moments, total_risk
from exactsig.relu.risk.residual import Residual
from exactsig.relu.risk.sums import EXACT_BITS, Adder, Job, Total, summed
from exactsig.relu.risk.task import WHOLE, Task
from exactsig.relu.risk.work import DEFAULT_WORK_LIMIT, by_pairs, check_polytope


class NormalEquations(NamedTuple):
    """With coefficients c for the neurons, x1, ..., xn and 1, the risk is c.gram c - 2 c.products + target_square."""

    gram: list[list[Value]]
    products: list[Value]
    target_square: Value


def normal_equations(
    network: Network,
    target: Response | FormulaLike,
    domain: Any,
    density: FormulaLike = 1,
    *,
    exact: bool = False,
    work_limit: float = DEFAULT_WORK_LIMIT,
) -> NormalEquations:
    """The inner products of the network's neurons and the affine functions, with each other and the target.

    >>> normal_equations(Network([1], [0], [1]), "x**2", (-1, 1)).products
    [<exact 1/4>, <exact 0>, <exact 2/3>]
    """
    if not isinstance(network, Network):
        raise InputError(f"expected a network, not {network!r:.60}")
    size, zero = network.inputs + 1, fmpq()
    silent = Network(
        [u[:-1] for u in network.activations], network.biases, [0] * network.neurons, [0] * network.inputs
    )
    task, whole = posed(silent, target, domain, density, "squared", exact, False, work_limit)
    bare = replace(task, residual=Residual.of(silent), target=ZERO)

    def against(function: Task, factor: fmpq) -> list[Value]:
        moments = total_moments(replace(function, watched=network.neurons), whole)
        neurons = [paired(activation, moments[j]) for j, activation in enumerate(network.activations)]
        return [moment * factor for moment in (*neurons, *moments[WHOLE])]

    def row(background: tuple[Scalar, ...], *activations: tuple[Scalar, ...]) -> list[Value]:
        gains = (zero,) * network.neurons + (fmpq(1),) * len(activations)
        return against(
            replace(
                bare,
                residual=Residual(background, Layer.of(size - 1, network.activations + activations, gains)),
            ),
            fmpq(1, 2),
        )

    affine = [row(tuple(fmpq(int(i == k)) for k in range(size))) for i in range(size)]
    if (block := _neuron_block(bare, whole)) is None:
        neurons = [row((zero,) * size, activation) for activation in network.activations]
    else:
        neurons = [[*own, *(other[j] for other in affine)] for j, own in enumerate(block)]
    return NormalEquations(neurons + affine, against(task, fmpq(-1, 2)), total_risk(task, whole))


def _neuron_block(task: Task, whole: Measure) -> list[list[Value]] | None:
    """All the pair integrals in one pass, where the measure is polynomial on polytopes."""
    parts, count = whole.polynomial_parts(), task.residual.size
    if parts is None or whole.dimension == 1 or not task.residual.is_rational or not count:
        return None
    jobs = [job for polytope, density in parts for job in _pair_jobs(task, polytope, density)]
    keys = [max(j, k) * count + min(j, k) for j in range(count) for k in range(count)]
    values = summed(jobs, keys, 1, None if task.exact else EXACT_BITS)
    return [values[j * count : (j + 1) * count] for j in range(count)]


def _pair_jobs(task: Task, polytope: Polytope, density: fmpq_mpoly) -> list[Job]:
    # These bring in NumPy, which one input does without.
    from exactsig.relu.risk.pairs import PairIntegrals
    from exactsig.relu.risk.ramps import Ramps, row_scale
    from exactsig.relu.risk.weights import Weights

    check_polytope(task, polytope, by_pairs)
    entries: list[Any] = [(u[-1], *u[:-1]) for u in task.residual.activations]
    rows = list(map(cleared, entries))
    scales, count = list(map(row_scale, entries, rows)), len(rows)
    pairs = PairIntegrals(Ramps(polytope, [], rows, scales, [], [], []))

    def diagonal(adder: Adder) -> dict[int, Total]:
        squares = pairs.singles(Weights(density), 2, [scale * scale for scale in scales], adder)
        return {j * count + j: square for j, square in squares.items()}

    def off_diagonal(block: range, adder: Adder) -> dict[int, Total]:
        products = pairs.products(block, density, adder).items()
        return {block[key % len(block)] * count + key // len(block): product for key, product in products}

    return [diagonal, *(partial(off_diagonal, block) for block in pairs.blocks())]
