"""Bounds on a formula towards infinity."""

from typing import NamedTuple

from flint import arb, fmpq

from exactsig.calculus.envelopes import Envelope, Envelopes, linear
from exactsig.formulas import Formula, exact_coefficients, substitute, variable
from exactsig.numbers import Value, precision


class Growth(NamedTuple):
    """The bound scale * y**power * exp(rate * y)."""

    scale: arb
    power: fmpq
    rate: fmpq


def growth_bound(formula: Formula, start: fmpq | int, side: int) -> Growth | None:
    """A bound on |formula| at x = side * y that holds for all y >= start >= 1, wherever the formula is real."""

    def known(_: Envelopes, node: Formula) -> Envelope | None:
        if node.op == "variable":
            return linear()
        line = exact_coefficients(node.args[0]) if node.op == "exp" else None
        if line is not None and len(line) == 2:
            return Envelope(-line[1], Value(0), line[0].ball().exp())
        return None

    with precision(128):
        envelope = Envelopes(arb(start).lower(), known).of(substitute(formula, {"x": side * variable("x")}))
        if envelope is None:
            return None
        return Growth(envelope.ball.abs_upper(), envelope.power.bounds(15)[1], -envelope.decay.bounds(15)[0])
