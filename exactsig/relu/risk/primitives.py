"""Repeated primitives of a function that is no polynomial, each value at the cost of one polynomial's."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from math import factorial
from operator import add

from flint import arb, arb_poly, fmpq

from exactsig.calculus import Model, TaylorPanel
from exactsig.numbers import Value


class Primitives:
    """G_k(x) is the integral of f(y) (x - y)^(k - 1)/(k - 1)! from the model's left end to x, for k <= count."""

    def __init__(self, model: Model, count: int) -> None:
        self._model, self._origin = model, model.panels[0].right.mid()
        self._powers = [arb_poly([0] * j + [1]) for j in range(count)]
        self._starts = [panel.left.mid() for panel in model.panels]
        shares = (panel.integrals(None, None, self._powers, self._origin) for panel in model.panels)
        self._before = list(accumulate(shares, lambda a, b: list(map(add, a, b)), initial=[arb(0)] * count))
        self._local: dict[int, list[arb_poly]] = {}

    def scaled(self, order: int, factor: int) -> Callable[[arb | Value], arb]:
        """factor * G_order. Give a point that may be singular as a `Value`."""
        panels, starts, local = self._model.panels, self._starts, self._local

        def at(point: arb | Value) -> arb:
            x = point.ball() if isinstance(point, Value) else point
            index = max(bisect_right(starts, x) - 1, 0)
            panel = panels[index]
            if isinstance(panel, TaylorPanel) and panel.left <= x <= panel.right:
                return (local.get(index) or self._expand(index, panel))[order - 1](x - panel.center) * factor
            weight = arb_poly([0, -1]) ** (order - 1)
            return self._model.integral(None, point, weight, x) * fmpq(factor, factorial(order - 1))

        return at

    def _expand(self, index: int, panel: TaylorPanel) -> list[arb_poly]:
        moments, shift = self._before[index], arb_poly([panel.left - self._origin, -1])
        # By the mean value theorem, the error integrates like a constant within its bounds.
        polynomial, found = panel.polynomial + arb(0, panel.error), []
        for k in range(len(moments)):
            value = sum(c * moment for c, moment in zip((shift**k).coeffs(), moments, strict=False))
            polynomial = polynomial.integral()
            polynomial += value / factorial(k) - polynomial(panel.left - panel.center)
            found.append(polynomial)
        self._local[index] = found
        return found
