"""A function's model, arranged for many quick questions about its primitives and its ranges."""

from bisect import bisect_left, bisect_right
from functools import reduce
from itertools import accumulate

from flint import arb, arb_poly

from exactsig.calculus import Function, Panel, SingularPanel, TaylorPanel
from exactsig.numbers import Value, precision, working_bits


class Table:
    """Good up to the precision at which it was made. `count` is the number of primitives, of f, f x, f x^2, ..."""

    def __init__(self, function: Function, count: int = 0) -> None:
        self.function, self.model, self.bits = function, function.model(), working_bits()
        panels = self.panels = self.model.panels
        self._weights = [arb_poly([0] * k + [1]) for k in range(count)]
        self._starts = list(accumulate((panel.left.lower() for panel in reversed(panels)), min))[::-1]
        self._ends = list(accumulate((panel.right.upper() for panel in panels), max))
        self._before = [[arb(0)] * count]
        for panel in panels:
            parts = panel.integrals(None, None, self._weights, arb(0))
            self._before.append([total + part for total, part in zip(self._before[-1], parts, strict=True)])
        self._primitives: dict[int, list[arb_poly]] = {}

    def primitives(self, point: arb | Value) -> list[arb]:
        """The integrals from the left end to the point."""
        if point is self.function.left or point is self.function.right:
            return self._before[0 if point is self.function.left else -1]
        x = point.ball() if isinstance(point, Value) else point
        index = min(bisect_left(self._ends, x.mid()), len(self.panels) - 1)
        panel = self.panels[index]
        if not panel.left <= x <= panel.right:
            return self.model.integrals(None, point, self._weights)
        if isinstance(panel, SingularPanel):
            parts = panel.integrals(None, point, self._weights, arb(0))
            return [total + part for total, part in zip(self._before[index], parts, strict=True)]
        if index not in self._primitives:
            with precision(self.bits):
                self._primitives[index] = _local_primitives(panel, self._before[index])
        offset = x - panel.center
        return [primitive(offset) for primitive in self._primitives[index]]

    def range(self, x: arb, slope: arb | int = 0) -> arb:
        """Of f(y) - slope (y - x.mid()) on the part of the ball that is in the interval, single points aside."""
        panels = self.panels[bisect_left(self._ends, x.lower()) : bisect_right(self._starts, x.upper())]
        values = [_range(panel, x.max(panel.left).min(panel.right), arb(slope), x.mid()) for panel in panels]
        return reduce(arb.union, values) if values and all(v.is_finite() for v in values) else arb.nan()


def _local_primitives(panel: TaylorPanel, before: list[arb]) -> list[arb_poly]:
    """Polynomials in x - center. Their constant terms hold the panel's whole error."""
    x, reach = arb_poly([panel.center, 1]), panel.left.union(panel.right).abs_upper()
    integrand, error = panel.polynomial, panel.error * (panel.right - panel.left)
    primitives = []
    for total in before:
        primitive = integrand.integral()
        primitives.append(
            primitive + (total - primitive(panel.left - panel.center) + arb(0, error.abs_upper()))
        )
        integrand, error = integrand * x, error * reach
    return primitives


def _range(panel: Panel, x: arb, slope: arb, origin: arb) -> arb:
    if isinstance(panel, TaylorPanel):
        # By the mean value theorem. Horner's rule on the ball would lose what cancels between the terms.
        middle = x.mid()
        level = panel.polynomial(middle - panel.center) - slope * (middle - origin) + arb(0, panel.error)
        if x.is_exact():
            return level
        return level + (panel.polynomial.derivative()(x - panel.center) - slope) * arb(0, x.rad())
    distance, root = (x - panel.point.ball()) * panel.side, 1 / arb(panel.ramification)
    t = _power(distance, root, 0)
    factors = [_power(distance, root * term.power, term.logs) * root**term.logs for term in panel.terms]
    values = [term.polynomial(t) + arb(0, term.error) for term in panel.terms]
    return sum((factor * value for factor, value in zip(factors, values, strict=True)), slope * (origin - x))


def _power(s: arb, power: arb, logs: int) -> arb:
    """s^power |log s|^logs, over the positive numbers in a ball below 1."""
    if power.is_zero() and not logs:
        return arb(1)
    if s > 0:
        return s**power * abs(s.log()) ** logs
    if not power > 0:
        return arb.nan()
    # s^(p/2) |log s|^m is at most (2m/p)^m on (0, 1).
    bound = s.abs_upper() ** (power / 2) * (2 * logs / power) ** logs if logs else s.abs_upper() ** power
    return arb(0).union(bound)
