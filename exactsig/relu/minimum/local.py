"""`local_minimum`: the local minimum into which a trained network is settling, and how far it is from the best."""

from dataclasses import dataclass

from flint import arb

from exactsig.errors import InputError, Undecided
from exactsig.formulas import FormulaLike, NumberLike
from exactsig.geometry import DomainLike, measure
from exactsig.numbers import Value, precision
from exactsig.relu.minimum.best import DEFAULT_SECONDS, Minimum, Places, checked_neurons, solve
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.polylines import rounded
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.roots import descend, is_strict_minimum, isolate, newton
from exactsig.relu.minimum.rounding import lost_bits
from exactsig.relu.minimum.solutions import Solution
from exactsig.relu.network import Network, Response

DESCENT_STEPS = 400
_BITS = 256
_NUDGE = 2.0**-8
_BOX = 2.0**-48
"""The radius of the box in which the critical point is shown to be alone, as a fraction of the domain."""


@dataclass(frozen=True)
class LocalMinimum:
    network: Network
    """The local minimizer, rounded to rational weights. Its `weights` are those that were given."""
    risk: Value
    idle: tuple[int, ...]
    """The neurons that are affine on the support. The minimum is strict apart from these and from rescaling."""
    best: Minimum
    """The global minimum for as many neurons."""
    gap: Value
    """`risk` less that minimum."""


def local_minimum(
    network: Network,
    target: FormulaLike | Response,
    domain: DomainLike,
    density: FormulaLike = 1,
    *,
    digits: int = 30,
    seconds: NumberLike = DEFAULT_SECONDS,
) -> LocalMinimum:
    """Descends the squared risk from the network's breakpoints, and proves that it ends in a strict minimum.

    >>> found = local_minimum(Network([1], ["-0.4"], [1]), "x**2", (0, 1))
    >>> found.risk.to_fraction(), found.gap.to_fraction()
    (Fraction(1, 2880), Fraction(0, 1))
    """
    problem = Regression(target, measure(domain, density))
    if not isinstance(network, Network) or network.inputs != 1:
        raise InputError("expected a network with one input, as the domain has")
    neurons, places = checked_neurons(network.neurons), Places.of(digits)
    knots = _live_knots(network, problem)
    with precision(_BITS):
        box, root = _nearest_minimum(problem, list(knots.values()))
        lost = lost_bits(root.centre().risk(), _BITS)
    solution, own = Solution(Candidate([root], []), lost + 16), Places.of(digits, lost)
    with precision(own.bits):
        plain = solution.polyline().network(len(knots), own.digits, ramp=Value(0))
        fitted = _oriented(plain, network, list(knots), problem.start, own.digits)
    best, rivals = solve(problem, neurons, places, seconds)
    is_same = len(rivals) == 1 and _lies_in(rivals[0].root, box)
    idle = tuple(j for j in range(neurons) if j not in knots)
    return LocalMinimum(
        fitted, solution.risk, idle, best, Value(0) if is_same else solution.risk - best.value
    )


def _live_knots(network: Network, problem: Regression) -> dict[int, Value]:
    """The breakpoints of the neurons that lie on the support, in order."""
    knots = {}
    for j, ((weight,), bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        if weight != 0 and (weight * problem.start + bias) * (weight * problem.end + bias) <= 0:
            knots[j] = -bias / weight
    return dict(sorted(knots.items(), key=lambda item: item[1]))


def _nearest_minimum(problem: Regression, knots: list[Value]) -> tuple[Chain, Chain]:
    """A box, and the one critical point in it."""
    start = Chain(problem, problem.start, [knot.ball().mid() for knot in knots], problem.end)
    if not start.is_ordered():
        # No minimum is strict where knots meet each other or an end, so descent starts beside that place.
        even = [problem.place((j + 1) / (len(knots) + 1)) for j in range(len(knots))]
        start = start.moved([place - knot for place, knot in zip(even, start.knots, strict=True)], _NUDGE)
    end = descend(start, DESCENT_STEPS)
    end = newton(end, _BITS // 3) or end
    radius = arb(0, ((problem.end - problem.start).ball() * _BOX).upper())
    box = end.at([knot + radius for knot in end.knots])
    root = isolate(box) if box.is_ordered() else None
    if root is None:
        raise Undecided(
            "descent from this network reached no isolated critical point; "
            "its breakpoints may be merging, or the Hessian singular"
        )
    if not is_strict_minimum(root):
        raise Undecided(
            "descent from this network reached a critical point that was not shown to be a minimum"
        )
    return box, root


def _lies_in(candidate: Candidate, box: Chain) -> bool:
    knots = candidate.chains[0].knots
    same_shape = not candidate.sites and len(knots) == len(box.knots)
    return same_shape and all(outer.contains(inner) for outer, inner in zip(box.knots, knots, strict=True))


def _oriented(plain: Network, given: Network, live: list[int], start: Value, places: int) -> Network:
    """A network whose neurons are relu(x - t), rewritten with the given inner weights and idle neurons."""
    biases, outputs = list(given.biases), list(given.outputs)
    (skip,), offset = plain.skip, plain.offset
    for j, ((weight,), bias, output) in enumerate(
        zip(given.weights, given.biases, given.outputs, strict=True)
    ):
        if weight == 0 and bias == 0:
            # The least change could give this neuron a kink anywhere, so it is switched off.
            biases[j] = Value(-1)
        elif j not in live and weight * start + bias > 0:
            skip, offset = skip - output * weight, offset - output * bias
    for j, bias, kink in zip(live, plain.biases, plain.outputs, strict=True):
        (weight,) = given.weights[j]
        biases[j], outputs[j] = rounded(weight * bias, places), rounded(kink / abs(weight), places)
        if weight < 0:
            skip, offset = skip + kink, offset + kink * bias
    return Network(given.weights, biases, outputs, [skip], offset)
