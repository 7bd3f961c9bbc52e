"""Gauss-Legendre sums of a formula over a tensor grid, in ball arithmetic.

Each axis of the grid is an axis of a NumPy array of balls. Broadcasting then evaluates every subtree only on
the axes that it depends on, and keeps the loop over the nodes out of Python.
"""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from flint import arb

from exactsig.calculus import legendre_rule
from exactsig.formulas import Formula, build, enclose, integer_exponent, nodes, variable
from exactsig.numbers import FUNCTIONS, integer_power

# A ball, or an array of balls.
Balls = Any
Span = tuple[arb, arb]

_MAX_POINTS_AT_ONCE = 20_000
_ELEMENTWISE = {name: np.frompyfunc(getattr(arb, name), 1, 1) for name in (*FUNCTIONS, "sqrt", "rsqrt")}
_INTEGER_POWER = np.frompyfunc(integer_power, 2, 1)


def gauss_rule(count: int, span: Span, axis: int, dimension: int) -> tuple[Balls, Balls]:
    """Nodes and weights on an interval, laid along one axis."""
    points, weights = (np.array(balls, dtype=object) for balls in legendre_rule(count))
    half, shape = (span[1] - span[0]) / 2, [count if i == axis else 1 for i in range(dimension)]
    return (points * half + (span[0] + half)).reshape(shape), (weights * half).reshape(shape)


def _size(balls: Balls) -> int:
    return getattr(balls, "size", 0)


def on_grid(root: Formula, known: dict[Formula, Balls]) -> Balls:
    """The values, given those of the variables. `known` collects the values of all subtrees."""
    for node in nodes(root, lambda node: () if node in known else node.args):
        if node not in known:
            known[node] = _values(node, [known[arg] for arg in node.args])
    return known[root]


def _values(node: Formula, args: list[Balls]) -> Balls:
    if node.op == "constant":
        return node.payload.ball()
    if node.op in ("add", "mul"):
        return reduce(operator.add if node.op == "add" else operator.mul, sorted(args, key=_size))
    if node.op in _ELEMENTWISE:
        return _ELEMENTWISE[node.op](args[0])
    if node.op == "pow":
        return _power(node, *args)
    names = [f"a{i}" for i in range(len(args))]
    bare = build(node.op, list(map(variable, names)), node.payload)
    if not args:
        return enclose(bare, {})
    return np.frompyfunc(lambda *balls: enclose(bare, dict(zip(names, balls, strict=True))), len(args), 1)(
        *args
    )


def _power(node: Formula, base: Balls, exponent: Balls) -> Balls:
    whole, rational = integer_exponent(node), node.args[1].rational
    if whole == 2:
        return base * base
    if whole == -1:
        return arb(1) / base
    if whole is not None:
        return _INTEGER_POWER(base, whole)
    if rational is not None and rational.q == 2:
        root = _ELEMENTWISE["sqrt" if rational > 0 else "rsqrt"](base)
        return root if abs(rational.p) == 1 else root ** arb(abs(rational.p))
    return base**exponent


class GridSum:
    """Weighted sums over a grid. A product splits into smaller sums where the axes of its factors allow."""

    def __init__(self, point: Mapping[str, Balls], weights: Sequence[Balls]) -> None:
        self.point, self.weights = point, weights
        self.known: dict[Formula, Balls] = {variable(name): balls for name, balls in point.items()}
        # How many balls were computed, which is the measure of work.
        self.work = 0

    def total(self, root: Formula) -> arb:
        factors = root.args if root.op == "mul" else (root,)
        groups: list[tuple[set[int], list[Formula]]] = [({axis}, []) for axis in range(len(self.weights))]
        result = arb(1)
        for factor in factors:
            axes = self._axes(factor)
            if not axes:
                result *= np.ravel(on_grid(factor, self.known))[0]
                continue
            joined = [group for group in groups if group[0] & axes]
            groups = [group for group in groups if not group[0] & axes]
            groups.append((axes.union(*(g[0] for g in joined)), [factor, *(f for g in joined for f in g[1])]))
        return prod((self._contract(sorted(axes), members) for axes, members in groups), start=result)

    def _axes(self, root: Formula) -> set[int]:
        shapes = (getattr(self.point[name], "shape", ()) for name in root.variables)
        return {axis for shape in shapes for axis, length in enumerate(shape) if length > 1}

    def _contract(self, axes: list[int], factors: list[Formula]) -> arb:
        points = prod(self.weights[axis].size for axis in axes)
        if points > _MAX_POINTS_AT_ONCE:
            return self._in_halves(axes, factors)
        self.work += points
        pending = [on_grid(factor, self.known) for factor in factors]
        for axis in reversed(axes):
            along = [balls for balls in pending if balls.shape[axis] > 1]
            pending = [balls for balls in pending if balls.shape[axis] == 1]
            product = reduce(operator.mul, sorted([self.weights[axis], *along], key=_size))
            pending.append(product.sum(axis=axis, keepdims=True))
        return reduce(operator.mul, pending).item()  # type: ignore[no-any-return]

    def _in_halves(self, axes: list[int], factors: list[Formula]) -> arb:
        axis, total = max(axes, key=lambda i: self.weights[i].size), arb(0)
        for half in (0, 1):

            def cut(balls: Balls, half: int = half) -> Balls:
                return (
                    np.array_split(balls, 2, axis)[half] if _size(balls) and balls.shape[axis] > 1 else balls
                )

            part = GridSum({name: cut(v) for name, v in self.point.items()}, list(map(cut, self.weights)))
            total += part._contract(axes, factors)
            self.work += part.work
        return total
