"""An integrand on the unit cube, in the forms that the error bounds need."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from math import lcm, prod
from typing import Any

from flint import acb, arb, fmpq

from exactsig.errors import InputError
from exactsig.formulas import (
    ZERO,
    Formula,
    build,
    call,
    enclose,
    enclose_analytic,
    integer_exponent,
    is_natural,
    maximum,
    multiply,
    nodes,
    replace,
    rewrite,
    variable,
)
from exactsig.geometry.cubature.grids import Span
from exactsig.geometry.cubature.orders import (
    MEAN,
    FaceOrders,
    Mode,
    Split,
    critical_arguments,
    is_critical,
    unit_range,
)
from exactsig.geometry.signs import slope
from exactsig.numbers import ball_sign

_MAX_EXACT_STRETCH = 6
_ROUGH_STRETCH = 8
_MAX_STRETCH = 512


class Integrand:
    """A formula whose singularities on the faces `axis = 0` have been weakened or removed.

    With `stretch`, each axis t is replaced by t**q. That makes fractional powers of small denominator
    analytic, and flattens other powers and logarithms so that few tiles reach the face.
    """

    def __init__(
        self, root: Formula, axes: Sequence[str], stretch: bool = True, vanishing: Collection[Formula] = ()
    ) -> None:
        self._root, self.axes, self._vanishing = root, axes, vanishing
        splitter = FaceOrders(axes, Mode.VALUE, vanishing)
        self.is_singular = splitter.is_singular(root)
        self.stretches = [1] * len(axes)
        self.value = root
        if self.is_singular:
            orders, rest = splitter.split(root)
            if stretch:
                self.stretches = [_stretch(name, k, rest) for name, k in zip(axes, orders, strict=True)]
            self.value = self._joined(self._split(Mode.VALUE))

    def _split(self, mode: Mode) -> Split:
        if not self.is_singular:
            return (fmpq(0),) * len(self.axes), self._root
        orders, rest = FaceOrders(self.axes, mode, self._vanishing).split(self._root)
        for name, power in zip(self.axes, self.stretches, strict=True):
            rest = _stretched(rest, variable(name), power) * power
        return tuple(q * (k + 1) - 1 for k, q in zip(orders, self.stretches, strict=True)), rest

    def _joined(self, split: Split) -> Formula:
        return multiply(
            [*(variable(x) ** k for x, k in zip(self.axes, split[0], strict=True) if k), split[1]]
        )

    @cached_property
    def _envelope(self) -> Formula:
        return self._joined(self._split(Mode.ENVELOPE))

    @cached_property
    def _bounded(self) -> Split:
        orders, rest = self._split(Mode.BOUNDED)
        return orders, clamped(rest)

    @cached_property
    def degrees(self) -> dict[str, int | None]:
        """The degree in each variable in which the integrand is a polynomial."""
        return {name: _degree(self.value, name) for name in self.value.variables}

    def analytic_bound(self, box: Mapping[str, arb | acb]) -> arb:
        """A bound on the modulus, finite only if the integrand is analytic on the box."""
        ball = _analytic_range(self.value, box)
        if not ball.is_finite() and self.is_singular and self._envelope is not self.value:
            ball = _analytic_range(self._envelope, _completed(self._envelope, box))
        return ball.abs_upper() if ball.is_finite() else arb.nan()

    def size(self, box: Mapping[str, arb]) -> arb:
        """A bound on the absolute value on a real box."""
        orders, rest = self._bounded
        bound = abs(enclose(rest, _completed(rest, box)))
        for name, order in zip(self.axes, orders, strict=True):
            if order:
                bound *= (box[name].abs_upper() if order > 0 else box[name].abs_lower()) ** order
        return bound.upper() if bound.is_finite() else arb.nan()

    def crude_integral(self, spans: Mapping[str, Span], box: Mapping[str, arb]) -> arb:
        """The integral, from the range of the rest and the exact integral of the powers."""
        orders, rest = self._bounded
        powers = dict(zip(self.axes, orders, strict=True))
        total = enclose(rest, _completed(rest, box))
        for name, (low, high) in spans.items():
            total *= _power_integral(low, high, powers.get(name, fmpq(0)))
        if not self.is_singular:
            return total
        plain = prod((high - low for low, high in spans.values()), start=enclose(self.value, box))
        return plain if plain.is_finite() and not total.rad() < plain.rad() else total

    def divergence(self) -> dict[str, arb] | None:
        """A point of a face near which the integrand is certainly not integrable, if one is found."""
        orders, rest = self._split(Mode.ENVELOPE) if min(self._bounded[0], default=0) <= -1 else ((), ZERO)
        for name, order in zip(self.axes, orders, strict=False):
            point = {x: arb(0) if x == name else arb(fmpq(3 + i, 11)) for i, x in enumerate(self.axes)}
            if order <= -1 and ball_sign(enclose(rest, _completed(rest, point))):
                return point
        return None


def _analytic_range(root: Formula, box: Mapping[str, Any]) -> acb:
    """The range on a complex box. Radicands and denominators that need it get the mean value form."""
    ball = enclose_analytic(root, box)
    if ball.is_finite() or root.is_total:
        return ball
    if "outer" not in root.cache:
        inner = [g for g in critical_arguments(root) if g.is_total and g.op == "add"]
        names = {g: variable(f"inner{i}") for i, g in enumerate(inner)}
        root.cache["outer"] = replace(root, names), names
    outer, names = root.cache["outer"]
    # The variables of an envelope stand for means, not for points, so they keep their whole range.
    moving = [name for name in box if not name.startswith(MEAN)]
    center, ranges = {**box, **{name: box[name].mid() for name in moving}}, {}
    for g, stand_in in names.items():
        terms = (
            enclose_analytic(slope(g, x), box) * (box[x] - center[x]) for x in moving if x in g.variables
        )
        forms = enclose_analytic(g, box), sum(terms, enclose_analytic(g, center))
        ranges[stand_in.payload] = min(forms, key=lambda form: form.rad())
    return enclose_analytic(outer, {**box, **ranges}) if names else ball


def _completed(root: Formula, box: Mapping[str, arb | acb]) -> dict[str, arb]:
    return {name: box[name] if name in box else unit_range() for name in root.variables}  # type: ignore[misc]


def _power_integral(low: arb, high: arb, order: fmpq) -> arb:
    if order == 0:
        return high - low
    if low.is_zero():
        return high ** (order + 1) / (order + 1) if order > -1 else arb.nan()
    return (high / low).log() if order == -1 else (high ** (order + 1) - low ** (order + 1)) / (order + 1)


def _stretch(name: str, order: fmpq, rest: Formula) -> int:
    axis, denominator, is_rough = variable(name), int(order.q), False
    for node in nodes(rest):
        if is_critical(node) and (axis is node.args[0] or _is_rough_power(node, axis)):
            exponent = node.args[1].rational if node.op == "pow" else None
            is_rough = is_rough or exponent is None
            denominator = lcm(denominator, 1 if exponent is None else int(exponent.q))
    if order <= -1 or not (is_rough or denominator > _MAX_EXACT_STRETCH):
        return min(denominator, _MAX_STRETCH)
    return min(int((_ROUGH_STRETCH / (order + 1)).ceil()), _MAX_STRETCH)


def _is_rough_power(node: Formula, axis: Formula) -> bool:
    return node.op == "pow" and node.args[1].rational is None and axis in node.args[0].args


def _stretched(root: Formula, axis: Formula, power: int) -> Formula:
    if power == 1:
        return root
    targets = {axis: axis**power, call("log", axis): call("log", axis) * power}
    for node in nodes(root):
        if node.op == "pow" and node.args[0] is axis and (exponent := node.args[1].rational) is not None:
            targets[node] = axis ** (exponent * power)
    return replace(root, targets)


def clamped(root: Formula) -> Formula:
    """The formula with each radicand raised to zero, since rounding takes a range that ends at zero below it.

    This changes no value on the domain, where `check_real` has proved the radicands nonnegative.
    """

    def rule(node: Formula) -> Formula:
        if node.op == "pow" and integer_exponent(node) is None and node.args[0].variables:
            return build("pow", [maximum(node.args[0], ZERO), node.args[1]])
        return node

    if "clamped" not in root.cache:
        root.cache["clamped"] = root if root.is_total else rewrite(root, rule)
    return root.cache["clamped"]  # type: ignore[no-any-return]


def _degree(root: Formula, name: str) -> int | None:
    degrees: dict[Formula, int] = {}
    for node in nodes(root, lambda node: node.args if name in node.variables else ()):
        if name not in node.variables or node.op == "variable":
            degrees[node] = int(name in node.variables)
        elif node.op in ("add", "mul"):
            parts = [degrees[arg] for arg in node.args]
            degrees[node] = max(parts) if node.op == "add" else sum(parts)
        elif node.op == "pow" and is_natural(node.args[1]):
            degrees[node] = degrees[node.args[0]] * int(node.args[1].payload.rational.p)
        else:
            return None
    return degrees[root]


def check_defined(root: Formula, point: Mapping[str, arb]) -> None:
    """Refuse a formula that certainly takes an undefined branch at the point."""

    def taken(node: Formula) -> Sequence[Formula]:
        if node.op != "select":
            return node.args
        sign = ball_sign(enclose(node.args[0], point))
        return (node.args[0], node.args[2 + sign]) if sign else node.args[:1]

    for node in nodes(root, taken):
        if node.op == "undefined":
            raise InputError(f"the integrand is undefined ({node.payload})")
