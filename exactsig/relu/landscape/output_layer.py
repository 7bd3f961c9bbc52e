"""The best output layer for a network's breaklines, under squared loss."""

from collections.abc import Sequence

from flint import arb, arb_mat, fmpq, fmpq_mat

from exactsig.errors import Undecided, Unsupported
from exactsig.formulas import FormulaLike
from exactsig.geometry import DomainLike, Measure, measure
from exactsig.numbers import Grade, Value, enclose_all, precision, working_bits
from exactsig.relu.landscape.improvements import Improvement
from exactsig.relu.network import Affine, Network, Response
from exactsig.relu.risk import normal_equations, risk

_GUARD_BITS = 64


def best_output_layer(
    network: Network, target: FormulaLike | Response, domain: DomainLike, density: FormulaLike = 1
) -> Improvement:
    """The same neurons with the best `outputs`, `skip` and `offset`. A redundant neuron gets the output 0.

    >>> best_output_layer(Network([1], ["-1/2"], [0]), "x**2", (0, 1)).risk.to_fraction()
    Fraction(1, 2880)
    """
    whole, d = measure(domain, density), network.neurons
    try:
        gram, products, square = normal_equations(network, target, whole, exact=True)
    except Unsupported:
        gram, products, square = normal_equations(network, target, whole)
    # The affine part comes first, so that it is the neurons that are left out.
    order = [*range(d, len(gram)), *range(d)]
    if all(entry.rational is not None for row in gram for entry in row):
        kept = _pivots(gram, order)
    else:
        kept = order[: len(gram) - d] + _bending_neurons(network, whole)
    solution = _solved([[gram[i][j] for j in kept] for i in kept], [products[i] for i in kept])
    found = dict(zip(kept, solution, strict=True))
    *coefficients, offset = (found.get(i, Value(0)) for i in range(len(gram)))
    fitted = Network(network.weights, network.biases, coefficients[:d], coefficients[d:], offset)
    least = square - Value.sum(found[i] * products[i] for i in kept)
    return Improvement(fitted, least, risk(network, target, whole))


def _rational(rows: Sequence[Sequence[Value]]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(rows[0]), [entry.rational or 0 for row in rows for entry in row])


def _pivots(gram: list[list[Value]], order: list[int]) -> list[int]:
    echelon, rank = _rational([[row[j] for j in order] for row in gram]).rref()
    return [next(index for j, index in enumerate(order) if echelon[i, j] != 0) for i in range(rank)]


def _bending_neurons(network: Network, whole: Measure) -> list[int]:
    """One neuron for each breakline that has mass on both sides. The others add only affine functions."""
    kept: list[int] = []
    for j, activation in enumerate(network.activations):
        sides = [[sign * entry for entry in activation] for sign in (1, -1)]
        is_new = not any(_are_parallel(activation, network.activations[k]) for k in kept)
        if is_new and all(risk(Network([u[:-1]], [u[-1]], [1]), 0, whole) != 0 for u in sides):
            kept.append(j)
    return kept


def _are_parallel(first: Affine, second: Affine) -> bool:
    lead = next(i for i, entry in enumerate(second) if entry)
    return all(a * second[lead] == b * first[lead] for a, b in zip(first, second, strict=True))


def _solved(matrix: list[list[Value]], column: list[Value]) -> list[Value]:
    entries, size = [entry for row in matrix for entry in row] + column, len(column)
    if not size:
        return []
    if all(entry.rational is not None for entry in entries):
        return [Value(fmpq(x)) for x in _rational(matrix).solve(_rational([[b] for b in column])).entries()]

    def enclose(wanted: list[int]) -> list[arb]:
        with precision(working_bits() + _GUARD_BITS):
            enclose_all(entries)
            balls = [entry.ball() for entry in entries]
            solution = arb_mat(size, size, balls[:-size]).solve(arb_mat(size, 1, balls[-size:]), nonstop=True)
        return [solution[i, 0] for i in wanted]

    solution = Value.vector(enclose, range(size), Grade.weakest(entry.grade for entry in entries))
    try:
        solution[0].bounds(1)
    except Undecided:
        raise Undecided(
            "a neuron may be a combination of the others on the support, which irrational data hide; leave it out"
        ) from None
    return solution
