"""What flows along a model's graph. Every format builds its network through these few operations."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactsig.errors import InputError
from exactsig.reference.arrays import as_floats

SUPPORTED = "only one hidden ReLU layer, one output and an optional skip connection are supported"


def refusal(layer: str, reason: str = "is not supported") -> InputError:
    return InputError(f"the layer {layer} {reason}; {SUPPORTED}")


def finite(source: Any, layer: str) -> Any:
    """The source as a float64 array, which holds every narrower float exactly."""
    try:
        array = as_floats(source)[0]
    except InputError as error:
        raise InputError(f"the layer {layer}: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"the layer {layer} holds NaN or an infinity")
    return array


def fractions(array: Any) -> Any:
    """An array on which sums and products don't round."""
    return np.vectorize(Fraction, otypes=[object])(array)


@dataclass(frozen=True, eq=False)
class Signal:
    """direct @ x + gains @ relu(hidden) + bias. A part may be None, and a matrix IDENTITY."""

    direct: Any = None
    gains: Any = None
    hidden: "Signal | None" = None
    bias: Any = None

    @property
    def width(self) -> int | None:
        """None for the bare input, whose width shows only when a layer meets it."""
        if self.gains is IDENTITY and self.hidden is not None:
            return self.hidden.width
        matrix = self.direct if self.gains is None else self.gains
        return None if matrix is IDENTITY else len(matrix)

    def linear(self, matrix: Any, layer: str) -> "Signal":
        if matrix.ndim != 2 or self.width not in (None, matrix.shape[1]):
            raise refusal(layer, f"has weights of shape {matrix.shape}, which don't fit its input")
        if self.bias is None and self.direct is IDENTITY and self.gains is None:
            return Signal(direct=matrix)
        if self.bias is None and self.gains is IDENTITY and self.direct is None:
            return Signal(gains=matrix, hidden=self.hidden)
        raise refusal(layer, "follows a linear layer with no ReLU between them")

    def shifted(self, bias: Any, layer: str) -> "Signal":
        if self.width is None or bias.size not in (1, self.width) or bias.size not in (1, *bias.shape[-1:]):
            raise refusal(layer, f"adds a constant of shape {bias.shape}, which is no layer's bias")
        return self.plus(Signal(bias=np.broadcast_to(bias.ravel(), self.width)), layer)

    def plus(self, other: "Signal", layer: str) -> "Signal":
        def either(mine: Any, theirs: Any) -> Any:
            if mine is not None and theirs is not None:
                raise refusal(layer, "adds two branches of the same depth")
            return theirs if mine is None else mine

        is_constant = other.direct is None and other.gains is None
        if not is_constant and {self.width, other.width} - {None} != {1}:
            raise refusal(layer, "joins branches before the output")
        if self.bias is None or other.bias is None:
            bias = either(self.bias, other.bias)
        else:
            bias = fractions(self.bias) + fractions(other.bias)
        direct, gains = either(self.direct, other.direct), either(self.gains, other.gains)
        return Signal(direct, gains, self.hidden or other.hidden, bias)

    def relu(self, layer: str) -> "Signal":
        if self.gains is not None or self.direct is IDENTITY:
            raise refusal(layer, "is a ReLU after the hidden layer, or before it")
        return Signal(gains=IDENTITY, hidden=self)

    def reshaped(self, layer: str) -> "Signal":
        """A change of shape can't reorder a single number, such as the output."""
        if self.width != 1:
            raise refusal(layer, "changes the shape before the output")
        return self

    def parameters(self, layer: str) -> dict[str, Any]:
        """The fields of `network`, when this is the output of the last layer."""
        if self.hidden is None:
            raise refusal(layer, "ends a model that has no hidden ReLU layer")
        if self.width != 1:
            raise refusal(layer, f"has {self.width} outputs")
        weights, biases = self.hidden.direct, self.hidden.bias
        neurons, inputs = weights.shape
        skip = np.zeros((1, inputs)) if self.direct is None else _matrix(self.direct)
        if skip.shape != (1, inputs):
            raise refusal(layer, "has a skip connection that doesn't fit the input")
        return {
            "weights": weights.tolist(),
            "biases": [0] * neurons if biases is None else biases.tolist(),
            "outputs": _matrix(self.gains)[0].tolist(),
            "skip": skip[0].tolist(),
            "offset": 0 if self.bias is None else self.bias.tolist()[0],
        }


IDENTITY = object()
INPUT = Signal(direct=IDENTITY)


def _matrix(part: Any) -> Any:
    return np.ones((1, 1)) if part is IDENTITY else part


def dense(signal: Signal, weight: Any, bias: Any, layer: str) -> Signal:
    """A fully connected layer whose `weight` has one row for each output."""
    signal = signal.linear(finite(weight, layer), layer)
    return signal if bias is None else signal.shifted(finite(bias, layer), layer)
