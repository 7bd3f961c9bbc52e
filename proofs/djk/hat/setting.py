"""The regression problem of Example 3.7, in the product's terms."""

from typing import Any

import sympy

from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.risk import risk

HAT = "max(1 - abs(x), 0)"
ZERO_NETWORK = Network(weights=[1], biases=[0], outputs=[0])

x = sympy.Symbol("x", real=True)


def error(network: Network, start: Any, end: Any) -> Value:
    """The integral of |N - f| over [start, end]."""
    return risk(network, target=HAT, domain=(start, end), loss="absolute", exact=True)


def excess(network: Network, start: Any, end: Any) -> Value:
    """E of (112): how much more the network errs on [start, end] than the zero function does."""
    return error(network, start, end) - error(ZERO_NETWORK, start, end)


def integral(polynomial: Any, start: Any, end: Any) -> Any:
    """Of a polynomial in x, whose coefficients and ends may hold other symbols."""
    primitive = sympy.Poly(polynomial, x).integrate().as_expr()
    return primitive.subs(x, end) - primitive.subs(x, start)
