"""Singularities on the faces t = 0 of the unit cube: a formula as a product of powers of the axes and a rest."""

from collections.abc import Collection, Sequence
from enum import Enum
from itertools import product
from math import factorial, prod

from flint import arb, fmpq

from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    add,
    build,
    call,
    enclose,
    is_natural,
    maximum,
    multiply,
    nodes,
    select,
    substitute,
    variable,
)
from exactsig.geometry.expansions import expand, is_zero
from exactsig.geometry.signs import slope
from exactsig.geometry.switches import is_smooth

Orders = tuple[fmpq, ...]
Split = tuple[Orders, Formula]

# How the names of the new variables start.
MEAN = "theta"

_MAX_MEAN_VALUE_ORDER = 4
_MEAN_VALUE_PARTS = 2
# On (0, 1], log t = t**(-1/16) * L with -16/e <= L <= 0.
_LOG_ORDER = fmpq(-1, 16)
_LOG_RANGE = -6
_BOUNDED_BY_TWO = ("sin", "cos", "atan", "tanh", "sech", "erf", "sinc")


class Mode(Enum):
    """What the rest is good for."""

    # It has the true values, but may be 0/0 on a face.
    VALUE = 1
    # Its range, with each new variable in [0, 1], holds the true values. There is no 0/0.
    ENVELOPE = 2
    # The same, and logarithms of the axes are gone too.
    BOUNDED = 3


def is_critical(node: Formula) -> bool:
    """Whether the node is singular where its first argument vanishes."""
    return node.op == "log" or (node.op == "pow" and not is_natural(node.args[1]))


def critical_arguments(root: Formula) -> list[Formula]:
    partial = nodes(root, lambda node: () if node.is_total else node.args)
    return list(dict.fromkeys(node.args[0] for node in partial if is_critical(node)))


def unit_range() -> arb:
    return arb(fmpq(1, 2), fmpq(1, 2))


class FaceOrders:
    """Splits a formula as (orders, rest), meaning the product of axis**order over the axes, times the rest.

    The formulas in `vanishing` are known to be zero where the first axis is.
    """

    def __init__(self, axes: Sequence[str], mode: Mode, vanishing: Collection[Formula] = ()) -> None:
        self.axes, self.mode, self.vanishing = axes, mode, vanishing
        self.none = (fmpq(0),) * len(axes)
        self._splits: dict[Formula, Split] = {}
        self._singular: dict[Formula, bool] = {}
        self._fresh = 0

    def monomial(self, orders: Orders) -> Formula:
        return multiply(variable(name) ** k for name, k in zip(self.axes, orders, strict=True) if k)

    def is_singular(self, root: Formula) -> bool:
        """Whether the argument of some root, logarithm or quotient in it vanishes on a face."""
        if root not in self._singular:
            self._singular[root] = any(any(self.split(arg)[0]) for arg in critical_arguments(root))
        return self._singular[root]

    def split(self, node: Formula) -> Split:
        if node not in self._splits:
            self._splits[node] = self._split(node)
        return self._splits[node]

    def _split(self, node: Formula) -> Split:
        if node.variables.isdisjoint(self.axes):
            return self.none, node
        if node in self.vanishing:
            return self._by_mean_value(node, [1, *([0] * (len(self.axes) - 1))])
        if node.op == "variable":
            return tuple(fmpq(int(name == node.payload)) for name in self.axes), ONE
        if node.op == "mul":
            orders, rests = zip(*map(self.split, node.args), strict=True)
            return tuple(sum(column, fmpq(0)) for column in zip(*orders, strict=True)), multiply(rests)
        if node.op == "pow" and (exponent := node.args[1].rational) is not None:
            order, rest = self.split(node.args[0])
            return tuple(k * exponent for k in order), rest**exponent
        if is_smooth(node) and not self.is_singular(node):
            return self._regular(node)
        if node.op == "add":
            order, terms = self._aligned(node.args)
            return order, add(terms)
        if node.op == "select":
            order, branches = self._aligned(node.args[1:])
            return order, select(self.split(node.args[0])[1], *branches)
        if node.op == "log":
            return self._logarithm(*self.split(node.args[0]))
        if self.mode is Mode.BOUNDED and (bound := self._bound(node)) is not None:
            return self.none, bound
        return self.none, build(node.op, [self._joined(arg) for arg in node.args], node.payload)

    def _bound(self, node: Formula) -> Formula | None:
        """A range for what is bounded, but has no enclosure on the face: 0**0, atan(1/0) or exp(-1/0)."""
        if node.op == "pow" and self._is_nonnegative(node.args[1]):
            base, exponent = map(self._joined, node.args)
            return self._new_variable() * maximum(base, ONE) ** exponent
        if min(self.split(node.args[0])[0]) < 0:
            if node.op in _BOUNDED_BY_TWO:
                return self._new_variable() * 4 - 2
            if node.op == "exp" and self._is_nonnegative(-node.args[0]):
                return self._new_variable()
        return None

    def _is_nonnegative(self, node: Formula) -> bool:
        rest = self.split(node)[1]
        is_plain = node.variables and rest.variables.issubset(self.axes)
        eighths = [arb(fmpq(2 * k + 1, 16), fmpq(1, 16)) for k in range(8)]
        boxes = (
            dict(zip(rest.variables, box, strict=True))
            for box in product(eighths, repeat=len(rest.variables))
        )
        return bool(is_plain) and all(enclose(rest, box) > 0 for box in boxes)

    def _joined(self, node: Formula) -> Formula:
        order, rest = self.split(node)
        return self.monomial(order) * rest

    def _aligned(self, terms: Sequence[Formula]) -> tuple[Orders, list[Formula]]:
        """The least orders among the terms, and each term divided by that monomial."""
        splits = list(map(self.split, terms))
        present = [order for order, rest in splits if rest is not ZERO] or [self.none]
        least = tuple(map(min, zip(*present, strict=True)))
        excess = [tuple(k - low for k, low in zip(order, least, strict=True)) for order, _ in splits]
        pairs = zip(excess, splits, strict=True)
        return least, [ZERO if rest is ZERO else self.monomial(order) * rest for order, (_, rest) in pairs]

    def _logarithm(self, order: Orders, rest: Formula) -> Split:
        powers = [(name, k) for name, k in zip(self.axes, order, strict=True) if k]
        if self.mode is not Mode.BOUNDED:
            return self.none, add(
                [*(call("log", variable(name)) * k for name, k in powers), call("log", rest)]
            )
        # Powers of the other axes are at most 1, so they only shrink each L.
        lowered = tuple(_LOG_ORDER if k else fmpq(0) for k in order)
        terms = [self._new_variable() * (k * _LOG_RANGE) for _, k in powers]
        return lowered, add([*terms, self.monomial(tuple(-k for k in lowered)) * call("log", rest)])

    def _new_variable(self) -> Formula:
        self._fresh += 1
        return variable(f"{MEAN}{self._fresh}")

    def _regular(self, node: Formula) -> Split:
        expansion = expand(node, self.axes)
        if expansion.polynomial.is_zero():
            return self.none, ZERO
        content = [min(column) for column in zip(*expansion.polynomial.monoms(), strict=True)][
            : len(self.axes)
        ]
        if any(content):
            divisor = expansion.polynomial.context().term(
                1, content + [0] * (len(expansion.atoms) - len(content))
            )
            order, rest = self.split(expansion.formula(expansion.polynomial / divisor))
            return tuple(k + more for k, more in zip(order, content, strict=True)), rest
        if all(atom.op == "variable" or atom.variables.isdisjoint(self.axes) for atom in expansion.used):
            return self.none, node
        return self._by_mean_value(node, [_order_of_vanishing(node, name) for name in self.axes])

    def _by_mean_value(self, node: Formula, counts: list[int]) -> Split:
        """Taylor's theorem: if g vanishes to order k, g(t) / t**k is a mean of g^(k)(theta t) / k!."""
        orders = tuple(map(fmpq, counts))
        if self.mode is Mode.VALUE:
            return orders, node * self.monomial(tuple(-k for k in orders))
        moved = [name for name, count in zip(self.axes, counts, strict=True) if count]
        for name, count in zip(self.axes, counts, strict=True):
            for _ in range(count):
                node = slope(node, name)
        # A first derivative is averaged evenly, so in parts; it may then vanish where g / t does not.
        parts = _MEAN_VALUE_PARTS if sum(counts) == 1 else 1
        means = (
            substitute(node, {name: (self._new_variable() + k) / parts * variable(name) for name in moved})
            for k in range(parts)
        )
        return orders, add(means) / (parts * prod(map(factorial, counts)))


def _order_of_vanishing(node: Formula, name: str) -> int:
    for count in range(_MAX_MEAN_VALUE_ORDER):
        if name not in node.variables or not is_zero(substitute(node, {name: 0})):
            return count
        node = slope(node, name)
    return _MAX_MEAN_VALUE_ORDER
