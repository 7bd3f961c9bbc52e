"""The ways of writing a network agree, and networks are the simple responses."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import sympy

from exactsig.relu import Network
from exactsig.relu.responses import (
    EffectiveTuple,
    Form,
    GeneralizedResponse,
    composed,
    effective_neuron,
    from_vector,
    to_vector,
    unflattened,
    wedge,
)
from proofs import DJK, Proof, all_of, check, claim, compare, follows, for_each, identity
from proofs.djk.notation import dot, equal, neuron_sum, relu, where_positive
from proofs.unhurried import for_all

NO_COVER = "finitely many other hyperplanes can't cover an open part of a hyperplane"

u, p, a, b, c, s = sympy.symbols("u p a b c s", real=True)

# Neurons that share a breakline, oppose it, cancel, and have no weights.
AWKWARD = Network(
    weights=[[1, 1], [2, 2], [-3, -3], [1, -2], [-1, 2], [0, 0], [0, 0], [0, 1]],
    biases=[1, 2, -3, 0, 0, 2, -2, "1/3"],
    outputs=[1, 2, 1, 5, -5, 3, 7, -1],
    skip=[1, -1],
    offset=4,
)


@claim(
    "parametrisations-agree",
    source=DJK("(3), (4), (6), (12) to (20)"),
    scope="all real weights, with 1 to 4 inputs and 0 to 4 neurons",
    falsified=[{"misplaced": 1}, {"kink_factor": 2}],
)
def parametrisations_agree(misplaced: int = 0, kink_factor: int = 1) -> Proof:
    """The flat vectors (3) and (4), the structured form (6) and the effective tuple (13) describe the same
    functions, also where a neuron has no weights. Their form (19) has the derivative (20) off the breaklines.

    The library's conversions are run on symbols, and compared with the printed formulas. The effective tuple
    changes one neuron at a time, by dividing its activation u by the length r of its weights.
    """
    r = sympy.Symbol("r", positive=True)
    point = ["1/3", -2]
    return all_of(
        [
            for_each(
                "(inputs, neurons)",
                product(range(1, 5), range(5)),
                lambda size: _vectors_agree(*size, misplaced),
            ),
            for_each("inputs", range(1, 5), lambda inputs: _effective_neuron_agrees(inputs, r, kink_factor)),
            for_all(
                equal(r * c * relu(u / r), c * relu(u)), says="(12) and (14): the length r leaves the ReLU"
            ),
            for_all(
                equal(c * relu(b), c * (b + abs(b)) / 2), says="a neuron without weights adds a constant"
            ),
            for_all(
                equal(c * relu(u), where_positive(u, c * u)),
                says="(19): a neuron is affine where it is active",
            ),
            *(
                compare(other(point), "==", AWKWARD(point), f"a degenerate network, through {name}")
                for name, other in (
                    ("(3)", from_vector(to_vector(AWKWARD), 2)),
                    ("(4)", from_vector(to_vector(AWKWARD, "feedforward"), 2, "feedforward")),
                    ("(13)", EffectiveTuple.of(AWKWARD).to_network()),
                )
            ),
        ]
    )


def _vectors_agree(n: int, d: int, misplaced: int) -> Proof:
    x, unknown = sympy.symbols(f"x1:{n + 1}"), sympy.Function("relu")
    theta = sympy.symbols(f"theta0:{(n + 2) * (d + 1) + 2}")  # The paper counts from 1.
    rows, first = [dot(theta[j * n + 1 : j * n + n + 1], x) for j in range(d + 1)], n * (d + 1)
    short, long = first + 2 * d + 1, first + 2 * d + 3
    residual = theta[short] + rows[0]
    feedforward = theta[long] + theta[first + d + 2] * (theta[first + 1] + rows[0])
    for j in range(1, d + 1):
        residual += theta[first + d + j] * unknown(theta[first + j + misplaced] + rows[j])
        feedforward += theta[first + d + j + 2] * unknown(theta[first + j + 1] + rows[j])

    def agrees(printed: Any, length: int, form: Form, name: str) -> Proof:
        ours = _response(unflattened(theta[1 : length + 1], n, form).arguments(), x, unknown)
        return check(sympy.expand(ours - printed) == 0, f"{name} is (6), with the background (11)")

    return agrees(residual, short, "residual", "(3)") & agrees(feedforward, long, "feedforward", "(4)")


def _response(arguments: dict[str, Any], x: Sequence[Any], activation: Callable[[Any], Any]) -> Any:
    neurons = zip(arguments["weights"], arguments["biases"], arguments["outputs"], strict=True)
    bends = sum(gain * activation(dot(weights, x) + bias) for weights, bias, gain in neurons)
    return arguments["offset"] + dot(arguments["skip"], x) + bends


def _effective_neuron_agrees(n: int, r: Any, kink_factor: int) -> Proof:
    w, x = sympy.symbols(f"w1:{n + 1}"), sympy.symbols(f"x1:{n + 1}")
    normal, offset, kink = effective_neuron((*w, b), c, r)
    gradient = [sympy.diff(c * (dot(w, x) + b), coordinate) for coordinate in x]
    return (
        identity(dot(normal, normal), dot(w, w) / r**2, "the normal has length 1")
        & identity(dot(normal, x) - offset, (dot(w, x) + b) / r, "the activation is u / r")
        & identity(kink * kink_factor, r * c, "the kink is r times the output weight")
        & identity(
            dot(gradient, x), kink * dot(normal, x), "(20): an active neuron has the slope kink * normal"
        )
    )


@claim(
    "simple-responses",
    source=DJK("Remark 2.2"),
    scope="any number of inputs, and every d",
    trusts=[NO_COVER],
    falsified=[{"height": 1}, {"turned": 0}],
)
def networks_are_the_simple_responses(height: int = 0, turned: int = 1) -> Proof:
    """The responses of networks with d neurons are the continuous generalized responses of dimension at most d.

    Neurons on one breakline have activations a*u for one affine u. They add up to a multiple of u on u > 0,
    which meets (22), plus an affine map; a neuron without weights adds a constant.

    Conversely, at a point of one boundary and of no other, (21) jumps by the piece p of that term. So a continuous
    response has p = 0 on a dense part of the boundary, hence on all of it. From any point, go a distance s along
    the normal to the boundary: u and p fall at rates a > 0 and b, and both reach 0. So the term is one neuron.
    """
    response = GeneralizedResponse.of(AWKWARD)
    return follows(
        "the two sets agree",
        for_all(equal(c * relu(a * u), where_positive(u, c * a * u)), a > 0, "a neuron on the chosen side"),
        for_all(
            equal(c * relu(a * u), turned * c * a * u + where_positive(u, -c * a * u)),
            a < 0,
            "a neuron on the other side",
        ),
        for_all(
            equal(where_positive(u, p), b / a * relu(u)),
            [a > 0, equal(u - a * s, 0), equal(p - b * s, height)],
            "a term that meets (22) is a neuron",
        ),
        check(response.multiplicities == (1, 1), "the library merges eight such neurons into two kinks"),
        for_all(
            f"{response.to_network().to_formula()} == {AWKWARD.to_formula()}",
            says="which are the same function",
        ),
    )


@claim(
    "two-neuron-limit",
    source=DJK("Remark 2.5, (50)"),
    scope="any number of inputs, every generalized response, and every point off its boundaries",
    trusts=["the Archimedean property"],
    falsified=[{"margin": "0.99"}],
)
def jumps_are_limits_of_two_neurons(margin: Any = 1) -> Proof:
    """Off its boundaries, a generalized response of dimension d is a pointwise limit of networks with d neurons.

    At a point, let u be the signed distance to the boundary of a term, and p the value of its piece. The two
    neurons (50) equal the term as soon as n |u| >= |p|. A term of multiplicity 1 is a neuron already.
    """
    n = sympy.Symbol("n", positive=True)
    ours = neuron_sum(wedge((u,), (p,), n))
    response = GeneralizedResponse([1, 0, 2], [([3, 4, -1], [1, -2, 5]), ([0, 1, 0], [0, 2, 0])])
    network = response.approximant(50)
    return follows(
        "the networks are eventually equal to the response at each such point",
        identity(ours, relu(p + n * u) / 2 - relu(-p + n * u) / 2, "the library's two neurons are (50)"),
        for_all(
            equal(ours, where_positive(u, p)), n * abs(u) >= sympy.Rational(margin) * abs(p), "(52) and (53)"
        ),
        networks_are_the_simple_responses(),
        check(network.neurons == response.dimension == 3, "a jump and a kink take three neurons"),
        *(compare(network(x), "==", response(x), f"they agree at {x}") for x in ([1, 1], [-1, "1/2"])),
    )


@claim(
    "affine-invariance",
    source=DJK("Lemma 3.2"),
    scope="any number of inputs, and every invertible affine map",
    trusts=[
        "products of matrices are associative and distributive",
        "an injective square matrix has an inverse",
    ],
    falsified=[{"matrix": ((1, 2), (2, 4))}, {"back": 1}],
)
def invertible_maps_keep_the_dimension(matrix: Any = ((1, 2), (3, 4)), back: int = -1) -> Proof:
    """Composing with an invertible affine map changes neither the dimension of a response, nor whether it is
    simple or strict.

    The letters below don't commute, so they stand for matrices of any size. Composition turns each boundary and
    each piece of (21) into an affine map. It is linear, keeps constants, and is undone by the inverse map. So a
    boundary stays nonconstant, and two maps are proportional after it exactly when they were before. That keeps
    distinct boundaries distinct, and (22), which says that a piece is a multiple of its boundary.
    """
    A, x, shift, w, v, o, q = sympy.symbols("A x shift w v o q", commutative=False)

    def after(affine: Sequence[Any]) -> Any:
        return composed(tuple(affine), [(A, shift)])

    def same(left: Sequence[Any], right: Sequence[Any], says: str) -> Proof:
        return check(all(sympy.expand(y - z) == 0 for y, z in zip(left, right, strict=True)), says)

    (slope, level), other = after((w, o)), after((v, q))
    response = GeneralizedResponse(
        [1, 0, 2], [([2, -1, 0], [1, 0, 5]), ([0, 1, 0], [0, 2, 0]), ([1, 0, 0], [0, 0, 1])]
    )
    moved = response.composed(matrix, [1, -1])
    image = [dot(row, (2, 3)) + entry for row, entry in zip(matrix, (1, -1), strict=True)]
    return follows(
        "each form (21) becomes one with the same multiplicities, and the inverse map leads back",
        same([slope * x + level], [w * (A * x + shift) + o], "(59) and (60)"),
        same(
            after((w + c * v, o + c * q)),
            (slope + c * other[0], level + c * other[1]),
            "composition is linear",
        ),
        same(after((0, o)), (0, o), "it keeps constants"),
        same(composed((slope, level), [(A**-1, back * A**-1 * shift)]), (w, o), "the inverse map undoes it"),
        compare(moved(2, 3), "==", response(image), "the library's composition, at a point"),
        check(sorted(moved.multiplicities) == sorted(response.multiplicities), "it keeps the multiplicities"),
    )
