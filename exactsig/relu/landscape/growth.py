"""One more neuron that lowers the risk: [DJK] Proposition 3.5."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from flint import fmpq

from exactsig.errors import InputError, Undecided
from exactsig.formulas import FormulaLike
from exactsig.geometry import DomainLike, Gaussian, Measure, measure
from exactsig.numbers import Value, to_rational
from exactsig.relu.landscape.improvements import Improvement
from exactsig.relu.losses import LossLike
from exactsig.relu.network import Network, Response
from exactsig.relu.risk import NoGradient, risk, risk_gradient

BATCHES = (12, 48, 192)
"""How many breaklines are tried at once, round by round."""
_SHRINKS = 12
_BLIND_TRIES = 60

Neuron = tuple[list[fmpq], fmpq]
Risk = Callable[[Network], Value]


def add_neuron(
    network: Network,
    target: FormulaLike | Response,
    domain: DomainLike,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
) -> Improvement:
    """The network with one more neuron, last in its lists, and a provably lower risk. The rest is unchanged.

    >>> better = add_neuron(Network([], [], [], skip=[1], offset="-1/6"), "x**2", (0, 1))
    >>> better.network.neurons, better.risk < better.previous_risk
    (1, True)
    """
    whole = measure(domain, density)
    arguments: dict[str, Any] = {"target": target, "domain": whole, "loss": loss}
    risk_of: Risk = partial(risk, **arguments)
    if not isinstance(network, Network):
        raise InputError("a neuron can be added only to a network")
    before, pool = risk_of(network), _neurons(whole)
    if before.rational == 0:
        raise Undecided("the risk is already 0")
    for size in BATCHES:
        neurons = list(islice(pool, size))
        try:
            # (105): the derivative in the output of each new neuron, at 0.
            slopes = risk_gradient(_extended(network, neurons, Value(0)), **arguments)["outputs"][
                network.neurons :
            ]
        except NoGradient:
            return _without_gradient(network, neurons + list(islice(pool, _BLIND_TRIES)), before, risk_of)
        neuron, slope = max(zip(neurons, slopes, strict=True), key=lambda pair: _size(pair[1]))
        if slope.sign() and (found := _line_search(network, neuron, slope, before, risk_of)):
            return found
    raise Undecided(f"none of {sum(BATCHES)} neurons lowered the risk; see whether Proposition 3.5 applies")


def _size(value: Value) -> fmpq:
    lower, upper = value.bounds(3)
    return max(lower, -upper)


def _extended(network: Network, neurons: list[Neuron], output: Value) -> Network:
    return Network(
        [*network.weights, *(weights for weights, _ in neurons)],
        [*network.biases, *(bias for _, bias in neurons)],
        [*network.outputs, *[output] * len(neurons)],
        network.skip,
        network.offset,
    )


def _line_search(
    network: Network, neuron: Neuron, slope: Value, before: Value, risk_of: Risk
) -> Improvement | None:
    """Each output is the vertex of a parabola through the last, which under squared loss is the best at once."""
    output, best = Value((-2 * abs(before) / slope).digits(4)), None
    for _ in range(_SHRINKS):
        grown = _extended(network, [neuron], output)
        after = risk_of(grown)
        if after.compare(before if best is None else best.risk) == -1:
            best, is_last = Improvement(grown, after, before), best is not None
            if is_last:
                break
        elif best is not None:
            break
        bend = after - before - slope * output
        share = -slope * output / (2 * bend) if bend.sign() == 1 else Value(fmpq(1, 2))
        if best is not None and abs(_size(share) - 1) < fmpq(1, 16):
            break
        output = Value((output * max(_size(share), fmpq(1, 10**6))).digits(4))
    return best


def _without_gradient(network: Network, neurons: list[Neuron], before: Value, risk_of: Risk) -> Improvement:
    """Where the loss has a corner, small outputs of both signs are simply tried."""
    for neuron in neurons:
        for output in (fmpq(sign, 10**k) for k in (2, 8) for sign in (1, -1)):
            grown = _extended(network, [neuron], Value(output))
            if (after := risk_of(grown)).compare(before) == -1:
                return Improvement(grown, after, before)
    raise Undecided(
        "the risk has no gradient here, and no neuron tried lowered it; Proposition 3.5 may not apply"
    )


def _neurons(whole: Measure) -> Iterator[Neuron]:
    """Breaklines through the measure's box, in a fixed order, scaled to be of about the same size on it."""
    draw, box = random.Random(0), _box(whole)
    while True:
        signs = [draw.randint(-8, 8) for _ in box]
        if any(signs):
            weights = [sign / (high - low) for sign, (low, high) in zip(signs, box, strict=True)]
            point = [low + (high - low) * fmpq(draw.randint(1, 1023), 1024) for low, high in box]
            peak = sum(
                max(w * (low - x), w * (high - x))
                for w, x, (low, high) in zip(weights, point, box, strict=True)
            )
            # A neuron that is active on little of the box has little norm, and so may be taller.
            scale = to_rational(f"{math.sqrt(sum(map(abs, signs))) / float(peak) ** 1.5:.1g}")
            yield (
                [w * scale for w in weights],
                -scale * sum(w * x for w, x in zip(weights, point, strict=True)),
            )


def _box(whole: Measure) -> list[tuple[fmpq, fmpq]]:
    if (bounds := whole.bounds()) is None:
        gaussian = next(part for part in whole.parts if isinstance(part, Gaussian))
        spreads = [2 * Value(row[i]).apply("sqrt") for i, row in enumerate(gaussian.covariance)]
        bounds = [(mean - spread, mean + spread) for mean, spread in zip(gaussian.mean, spreads, strict=True)]
    box = []
    for low, high in bounds:
        half = Value(1) if low == high else (high - low) / 2
        middle, radius = ((low + high) / 2).bounds(15)[0], half.bounds(3)[1]
        box.append((middle - radius, middle + radius))
    return box
