"""Tubes next to a point where a bounded function is not analytic, as sqrt(x) is not at 0."""

from collections.abc import Iterator
from contextlib import suppress

from flint import arb, arb_poly

from exactsig.calculus.envelopes import Approach
from exactsig.calculus.extrema.curve import Tube
from exactsig.calculus.points import shown
from exactsig.calculus.singularities import SingularEnd
from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import ZERO, Formula, constant, derivative, enclose, variable
from exactsig.numbers import Value, working_bits

# A function that needs more halvings than this for each bit is too slow to settle on its limit.
_HALVINGS_PER_BIT = 64


class Cusp:
    """One side of a singular point."""

    def __init__(self, formula: Formula, point: Value, side: int) -> None:
        self.formula, self.point, self.side = formula, point, side
        self.approach = Approach(point, side)
        self.limit = SingularEnd(formula, point, side).limit()
        germ = self.approach.germ(formula)
        self.is_removable = (
            germ is not None
            and germ.ramification == 1
            and all(not term.logs and term.power == term.power.floor() for term in germ.terms)
        )
        self.slope = Value(0)
        with suppress(InputError, Undecided):
            self.slope = SingularEnd(derivative(formula), point, side).limit()
        self.rest = formula - constant(self.limit) - (variable("x") - constant(point)) * constant(self.slope)

    def shells(self, closeness: int) -> Iterator[Tube]:
        """Tubes for the distances up to 2**-closeness, each half as far out as the one before.

        They follow the tangent, and know only the size and sign of the rest. That is enough to rule them out.
        """
        envelope = self.approach.within(closeness).of(self.rest)
        if envelope is None:
            raise self._failure()
        decay, power, deepest = envelope.decay.ball(), envelope.power.ball(), self._deepest(closeness)
        for k in range(closeness, deepest):
            near, far = arb((1, -k - 1)), arb((1, -k))
            depth = arb.const_log2() * arb(k + 0.5, 0.5)
            rest = envelope.ball * (-decay * depth.lower()).exp().union((-decay * depth.upper()).exp())
            rest *= depth**power
            if envelope.ball.contains(0):
                direct = enclose(self.rest, {"x": self.point.ball() + near.union(far) * self.side})
                rest = direct if direct.rad() < rest.rad() else rest
            yield self._tube(near, far, rest)
        yield self.core(deepest)

    def core(self, closeness: int) -> Tube:
        """One tube for all the distances up to 2**-closeness."""
        return self._tube(arb(0), arb((1, -closeness)), self._range(closeness))

    def is_steeper_than(self, tilt: arb, closeness: int) -> bool:
        """Whether the slope differs from all of `tilt` up to the distance 2**-closeness."""
        envelopes = self.approach.within(closeness)
        slope = envelopes.of(derivative(self.formula))
        if slope is None:
            return False
        level = slope._replace(decay=Value(0), power=Value(0), ball=-tilt)
        return envelopes.sum([slope, level]).ball != 0

    def _tube(self, near: arb, far: arb, rest: arb) -> Tube:
        point = self.point.ball()
        left, right = (point + near * self.side, point + far * self.side)[:: self.side]
        center, slope = ((left + right) / 2).mid(), self.slope.ball()
        line = arb_poly([self.limit.ball() + slope * (center - point) + rest.mid(), slope])
        return Tube(left, right, center, line, rest.rad())

    def _range(self, closeness: int) -> arb:
        if self.rest is ZERO:
            return arb(0)
        envelopes = self.approach.within(closeness)
        envelope = envelopes.of(self.rest)
        values = None if envelope is None else envelopes.range(envelope)
        if values is None:
            raise self._failure()
        return values

    def _deepest(self, closeness: int) -> int:
        bits = working_bits()
        small = (1 + abs(self.limit.ball())) * arb((1, 2 - bits))
        while closeness < _HALVINGS_PER_BIT * bits and not self._range(closeness).rad() <= small:
            closeness += 1 + closeness // 4
        return closeness

    def _failure(self) -> Unsupported:
        return Unsupported(f"can't bound the function near the singular point x = {shown(self.point)}")
