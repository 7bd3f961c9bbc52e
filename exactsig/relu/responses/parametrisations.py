"""The structured form, the two flat vectors and the effective tuple of [DJK], to and from a `Network`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from exactsig.errors import InputError
from exactsig.formulas import NumberLike
from exactsig.numbers import Value
from exactsig.relu.columns import Column, listed, named_scalar
from exactsig.relu.network import Network
from exactsig.relu.responses.affine import Map, scaled
from exactsig.relu.responses.generalized import length

Form: TypeAlias = Literal["residual", "feedforward"]


class Configuration(NamedTuple):
    """(W1, b1, W2, b2) of (5). Neuron 0 is linear, and the others are ReLU neurons.

    >>> Configuration([[1], [2]], [0, -1], [3, 1], 0).to_network()(1)
    <exact 4>
    """

    inner_weights: Sequence[Sequence[Any]]
    inner_biases: Sequence[Any]
    outer_weights: Sequence[Any]
    outer_bias: Any

    @classmethod
    def of(cls, network: Network) -> Configuration:
        """With the linear neuron of (15)."""
        return cls(
            (network.skip, *network.weights),
            (network.offset, *network.biases),
            (Value(1), *network.outputs),
            Value(0),
        )

    def arguments(self) -> dict[str, Any]:
        """Those of `Network`, by (6) and (11). The entries may be symbols."""
        (line, *weights), (shift, *biases), (gain, *outputs), bias = self
        linear = {"skip": list(scaled(gain, tuple(line))), "offset": gain * shift + bias}
        return {"weights": weights, "biases": biases, "outputs": outputs, **linear}

    def to_network(self) -> Network:
        rows = listed(self.inner_weights, "inner_weights")
        if not rows:
            raise InputError("inner_weights: the row of the linear neuron is missing")
        width = len(listed(rows[0], "inner_weights[0]"))
        numbers = Configuration(
            [_numbers(row, f"inner_weights[{j}]", width, "input") for j, row in enumerate(rows)],
            _numbers(self.inner_biases, "inner_biases", len(rows), "neuron"),
            _numbers(self.outer_weights, "outer_weights", len(rows), "neuron"),
            named_scalar(self.outer_bias, "outer_bias"),
        )
        return Network(**numbers.arguments())


def unflattened(theta: Sequence[Any], inputs: int, form: Form) -> Configuration:
    """The entries of a flat vector in their places. (3) lacks the bias and the gain of the linear neuron."""
    if not isinstance(inputs, int) or inputs < 1:
        raise InputError("inputs: expected a positive whole number")
    missing = _missing(form)
    rows, remainder = divmod(len(theta) - 1 + missing, inputs + 2)
    if remainder or rows < 1:
        first = inputs + 3 - missing
        raise InputError(
            f"theta: expected {first} entries and {inputs + 2} more for each neuron, but got {len(theta)}"
        )
    weights, rest = [theta[j * inputs : (j + 1) * inputs] for j in range(rows)], theta[rows * inputs : -1]
    biases, gains = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    return (
        Configuration(weights, [0, *biases], [1, *gains], theta[-1])
        if missing
        else Configuration(weights, biases, gains, theta[-1])
    )


def from_vector(theta: Iterable[NumberLike], inputs: int, form: Form = "residual") -> Network:
    """The network of a flat vector: (3) in the form `residual`, and (4) in the form `feedforward`.

    >>> from_vector([0, 2, -1, 3, 5], inputs=1)(1)
    <exact 8>
    """
    return Network(**unflattened(_numbers(theta, "theta"), inputs, form).arguments())


def to_vector(network: Network, form: Form = "residual") -> list[Value]:
    """A vector from which `from_vector` gives the network back."""
    rows, biases, gains, bias = Configuration.of(network)
    rest = [*biases[1:], *gains[1:], biases[0]] if _missing(form) else [*biases, *gains, bias]
    return [*(entry for row in rows for entry in row), *rest]


class EffectiveTuple(NamedTuple):
    """background(x) + sum_j kinks[j] * relu(normals[j] . x - offsets[j]) with unit normals, as in (13).

    >>> EffectiveTuple.of(Network([[1, 1]], [2], [1])).kinks
    (<exact sqrt(2)>,)
    """

    normals: Sequence[Sequence[Any]]
    offsets: Sequence[Any]
    kinks: Sequence[Any]
    background: Sequence[Any]
    """The slopes, and then the constant."""

    @classmethod
    def of(cls, network: Network) -> EffectiveTuple:
        """A neuron with zero weights gets the first unit vector and no kink; its constant joins the background."""
        neurons, constants = [], [network.offset]
        for activation, gain in zip(network.activations, network.outputs, strict=True):
            if any(activation[:-1]):
                neurons.append(effective_neuron(activation, gain, length(activation)))
            else:
                neurons.append((tuple(Value(int(i == 0)) for i in range(network.inputs)), Value(0), Value(0)))
                bias = Value(activation[-1])
                constants.append(gain * (bias + abs(bias)) / 2)
        normals, offsets, kinks = zip(*neurons, strict=True) if neurons else ((), (), ())
        return cls(normals, offsets, kinks, (*network.skip, Value.sum(constants)))

    def to_network(self) -> Network:
        """By (14) and (15)."""
        if len(background := listed(self.background, "background")) < 2:
            raise InputError("background: expected a slope for each input, and then a constant")
        biases = scaled(-1, _numbers(self.offsets, "offsets"))
        network = Network(self.normals, biases, self.kinks, background[:-1], background[-1])
        for j, activation in enumerate(network.activations):
            if length(activation).compare(1):
                raise InputError(f"normals[{j}]: the length must be 1; for other weights, use Network")
        return network


def effective_neuron(activation: Map, gain: Any, norm: Any) -> tuple[Map, Any, Any]:
    """The normal, offset and kink of (12), given the norm of the weights."""
    return tuple(entry / norm for entry in activation[:-1]), -activation[-1] / norm, norm * gain


def _missing(form: Form) -> int:
    if form not in ("residual", "feedforward"):
        raise InputError(f"form: expected 'residual' or 'feedforward', not {form!r:.40}")
    return 2 if form == "residual" else 0


def _numbers(source: Any, field: str, count: int | None = None, unit: str = "") -> Map:
    return Column.read(listed(source, field, count, unit), field).scalars
