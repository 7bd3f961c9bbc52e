"""A finite operator as a NumPy function. Importing this module imports NumPy."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from exactsig.numbers import Value, enclose_all, precision
from exactsig.sigmoidal.kernels import Fejer, Gompertz, Kernel, Logistic, PiecewiseKernel, SplineScaling
from exactsig.sigmoidal.neurons import lattice_neurons
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.terms.stencil import shifted

Array = NDArray[np.float64]
Sigmoid = Callable[[Array], Array]
_BITS = 60


def numpy_function(operator: Operator) -> Callable[[Any], Any]:
    """See `Operator.to_numpy`."""
    coefficients, sigma, w = lattice_neurons(operator), _sigmoid(operator.kernel), float(operator.w)
    with precision(_BITS):
        reach = operator.kernel.reach(_BITS)
    series = _shift_sum(sigma, reach, min(coefficients), _floats(list(coefficients.values())))
    start, origin = 0.0, None
    if operator.name in "SG":
        start = _floats([operator.function(operator.function.left)])[0]
        origin = None if operator.extra_neuron is None else float(operator.extra_neuron[0])

    def network(x: Any) -> Any:
        t = w * np.asarray(x, dtype=np.float64)
        with np.errstate(over="ignore", invalid="ignore"):
            return (series(t) + (start if origin is None else start * sigma(t - origin)))[()]

    return network


def _floats(values: list[Value]) -> Array:
    """Near floats, also for a difference that can't be told from zero."""
    with precision(2 * _BITS):
        enclose_all(values)
        return np.array([float(value.ball().mid()) for value in values])


def _shift_sum(sigma: Sigmoid, reach: tuple[int, int], first: int, coefficients: Array) -> Sigmoid:
    """The sum of coefficients[i] σ(t - first - i), where σ is 0 and 1 outside `reach`."""
    count = len(coefficients)
    width = min(reach[1] - reach[0] + 1, count)
    before, extended = np.concatenate([[0], np.cumsum(coefficients)]), np.pad(coefficients, (0, width))

    def total(t: Array) -> Array:
        start = np.clip(np.floor(np.nan_to_num(t)) - float(reach[1] + first - 1), 0, count).astype(np.int64)
        result: Array = before[start]
        for j in range(width):
            result = result + extended[start + j] * sigma(t - (start + (j + first)))
        return result

    return total


def _sigmoid(kernel: Kernel) -> Sigmoid:
    if isinstance(kernel, Logistic):
        return lambda t: 1 / (1 + np.exp(-kernel.slope * t))
    if isinstance(kernel, Gompertz):
        alpha, beta = float(kernel.alpha), float(kernel.beta)
        return lambda t: np.exp(-alpha * np.exp(-beta * t))
    if isinstance(kernel, PiecewiseKernel):
        return _piecewise(kernel)
    if isinstance(kernel, SplineScaling):
        reach, center = kernel.weights.reach(_BITS), float(kernel.center)
        weights = _floats([kernel.weight(m) for m in range(-reach, reach + 1)])
        total = _shift_sum(_piecewise(kernel.spline), kernel.spline.reach(_BITS), -reach, weights)
        return lambda t: total(t - center)
    if isinstance(kernel, Fejer):  # NumPy has no sine integral.
        sine_integral = _through_balls(arb.si)
        return lambda t: 0.5 + (sine_integral(t) - t * np.sinc(t / (2 * np.pi)) ** 2 / 2) / np.pi
    return _through_balls(kernel.sigma_ball)


def _through_balls(function: Callable[[arb], arb]) -> Sigmoid:
    each = np.vectorize(lambda t: float(function(arb(float(t))).mid()), otypes=[np.float64])

    def apply(t: Array) -> Array:
        with precision(_BITS + 4):
            return np.asarray(each(t))

    return apply


def _piecewise(kernel: PiecewiseKernel) -> Sigmoid:
    middles = [(left + right) / 2 for left, right in pairwise(kernel.knots)]
    pieces = [shifted(piece, middle) for piece, middle in zip(kernel.sigma_pieces, middles, strict=True)]
    table = np.array([[float(Value(piece[j])) for piece in pieces] for j in range(kernel.degree + 2)])
    knots, centers = (np.array([float(Value(t)) for t in places]) for places in (kernel.knots, middles))

    def sigma(t: Array) -> Array:
        inside = np.clip(t, knots[0], knots[-1])
        index = np.clip(np.searchsorted(knots, inside, side="right") - 1, 0, len(pieces) - 1)
        values = np.polynomial.polynomial.polyval(inside - centers[index], table[:, index], tensor=False)
        return np.where(t <= knots[0], 0.0, np.where(t >= knots[-1], 1.0, values))

    return sigma
