"""The integral of a piecewise-polynomial formula over moving cells, span by span."""

import operator
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, TypeAlias

from exactsig.errors import LimitError, Unsupported
from exactsig.formulas import Formula, select_name
from exactsig.relu.symbolic.cells import Cell, Summands
from exactsig.relu.symbolic.ratios import NOUGHT, UNIT, X1, X2, Ratio, T, has_inputs
from exactsig.relu.symbolic.spans import Span, Undefined

MAX_DEGREE = 200
MAX_COEFFICIENT_BITS = 2**20

Known: TypeAlias = dict[Formula | tuple[Formula], Any]
"""On one cell: the value of each node, and under (switch,) its sign."""

_INPUTS = {"x": Ratio(X1), "x1": Ratio(X1), "x2": Ratio(X2)}


class _Parted(Exception):
    """A switch changes sign on the cell. The arguments are the switch, and the parts with their signs."""


def value_of(root: Formula, span: Span, cell: Cell | None = None, known: Known | None = None) -> Ratio:
    """The formula throughout the cell and the span. Branches that are not taken are never looked at."""
    known, waiting = {} if known is None else known, [root]
    while waiting:
        needed = _needed(node := waiting[-1], span, cell, known)
        if missing := [arg for arg in needed if arg not in known]:
            waiting += missing
        else:
            known[waiting.pop()] = _combined(node, [known[arg] for arg in needed], span)
    found: Ratio = known[root]
    return found


def _needed(node: Formula, span: Span, cell: Cell | None, known: Known) -> tuple[Formula, ...]:
    if node.op != "select":
        return node.args[:1] if node.op == "pow" else node.args
    if (switch := node.args[0]) not in known:
        return (switch,)
    ratio = known[switch]
    if not has_inputs(ratio.top):
        # Only abs, min and max are known to be continuous where the switch vanishes.
        return (node.args[2 + span.sign(ratio.top * ratio.bottom, doubtful=select_name(node) is None)],)
    if (switch,) not in known:
        if cell is None:
            raise Unsupported("an inequality with a symbol can't have kinks; give the vertices instead")
        if len(parts := cell.split(ratio, span)) > 1:
            raise _Parted(switch, parts)
        known[switch,] = parts[0][1]
    return (node.args[2 + known[switch,]],)


def _combined(node: Formula, args: list[Ratio], span: Span) -> Ratio:
    match node.op:
        case "variable":
            return _INPUTS.get(node.payload) or Ratio(T)
        case "constant" if node.rational is not None:
            return Ratio(UNIT * node.rational)
        case "undefined":
            raise Undefined(node.payload)
        case "select" | "add":
            return reduce(operator.add, args)
        case "mul":
            return reduce(operator.mul, args)
        case "pow" if (exponent := node.args[1].rational) is not None and exponent.q == 1:
            if exponent >= 0 or not has_inputs(args[0].top):
                return _power(args[0], int(exponent), span)
    raise Unsupported(
        f"with a symbol, the data must be piecewise polynomial and rational, but it holds {node!s:.60}"
    )


def _power(base: Ratio, exponent: int, span: Span) -> Ratio:
    top, bottom = (base.top, base.bottom) if exponent >= 0 else (base.bottom, base.top)
    if exponent < 0 and not span.sign(bottom, doubtful=True):
        raise Undefined("division by zero")
    bits = max(coefficient.height_bits() for coefficient in (*top.coeffs(), *bottom.coeffs()))
    degree = max(top.total_degree(), bottom.total_degree())
    if abs(exponent) * degree > MAX_DEGREE or abs(exponent) * bits > MAX_COEFFICIENT_BITS:
        raise LimitError(
            f"with a symbol, powers are limited to degree {MAX_DEGREE} and {MAX_COEFFICIENT_BITS:,} bits"
        )
    return Ratio(top ** abs(exponent), bottom ** abs(exponent))


def integrals(integrand: Formula, cell: Cell, span: Span) -> Iterator[tuple[Span, Summands]]:
    """Summands that, added up at any t that ends none of the spans, give the integral over the cell.

    Only the cell whose shape changes has its span cut, so an event costs little more than the cells it touches.
    """
    waiting: list[tuple[Cell, Span, Known]] = [(cell, span, {})]
    while waiting:
        cell, span, known = waiting.pop()
        for part, (summands, parts) in span.each(partial(_advanced, integrand, cell, known)):
            waiting += [(smaller, part, more) for smaller, more in parts]
            if summands:
                yield part, summands


def _advanced(
    integrand: Formula, cell: Cell, given: Known, span: Span
) -> tuple[Summands, list[tuple[Cell, Known]]]:
    """The integral, or the parts into which the next switch cuts the cell."""
    known = dict(given)
    try:
        value = value_of(integrand, span, cell, known)
    except _Parted as parted:
        switch, parts = parted.args
        return [], [(part, {**known, (switch,): sign}) for part, sign in parts]
    return [] if value == NOUGHT else cell.integral(value, span), []
