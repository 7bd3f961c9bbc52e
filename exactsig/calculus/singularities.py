"""What happens at a singular end of a piece: the limit, divergence, or a panel that covers the end."""

import math

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.calculus.envelopes import Approach, Envelope, Envelopes, closeness_within
from exactsig.calculus.germs import Germ
from exactsig.calculus.panels import SingularPanel, SingularTerm, taylor_polynomial
from exactsig.calculus.points import gap, shown
from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import Formula, nodes, taylor
from exactsig.numbers import Value, precision, simplest_between, working_bits

# The distance 2**-closeness at which orders of magnitude are read off.
_TYPICAL_CLOSENESS = 256
_MAX_CLOSENESS = 2**15
_UNIT = Envelope(Value(0), Value(0), arb(1))


class SingularEnd:
    """One side of a point at which a smooth piece's formula is not plainly analytic."""

    def __init__(self, formula: Formula, point: Value, side: int) -> None:
        self.formula, self.point, self.side = formula, point, side
        self._approach = Approach(point, side)

    def _envelope(self, closeness: int) -> Envelope | None:
        return self._approach.within(closeness).of(self.formula)

    def is_unbounded(self) -> bool:
        """Whether |formula| is proved to tend to infinity."""
        if (germ := self._approach.germ(self.formula)) is not None:
            return germ.limit() is None
        with precision(2 * _TYPICAL_CLOSENESS):
            envelopes = self._approach.within(_TYPICAL_CLOSENESS)
            if (envelope := envelopes.of(self.formula)) is None:
                return envelopes.outgrows_powers(self.formula)
            return envelope.outgrows(_UNIT) > 0 and envelope.ball != 0

    def limit(self) -> Value:
        if self.is_unbounded():
            raise InputError(f"the formula is unbounded at x = {shown(self.point)}")
        if (germ := self._approach.germ(self.formula)) is not None and (limit := germ.limit()) is not None:
            return limit
        with precision(2 * _TYPICAL_CLOSENESS):
            envelope = self._envelope(_TYPICAL_CLOSENESS)
            trend = None if envelope is None else envelope.outgrows(_UNIT)
            if envelope is None or trend == 1 or (trend == 0 and not envelope.ball.rad() < 2**-16):
                raise Undecided(f"can't find the limit at x = {shown(self.point)}")
        return Value(0) if trend else Value.computed(self._range_at_point)

    def _range_at_point(self) -> arb:
        envelope = self._envelope(4 * working_bits())
        return arb.nan() if envelope is None or envelope.outgrows(_UNIT) else envelope.ball

    def panel(self, room: fmpq, tolerance: arb) -> tuple[SingularPanel, fmpq]:
        """A panel no wider than `room`, and its other end. A mere bound must integrate to within the tolerance."""
        self.check_integrable()
        germ, least = self._approach.germ(self.formula), closeness_within(room)
        if germ is None:
            return self._bounding_panel(least, tolerance)
        closeness = least
        while closeness < least + _MAX_CLOSENESS:
            if (terms := _series_terms(germ, arb((1, -closeness)))) is not None:
                return self._panel(closeness, germ.ramification, terms)
            closeness += max(germ.ramification, (closeness - least) // 4)
        raise self._failure()

    def integral_across(self, width: arb) -> arb | None:
        """The integral over this distance from the point, if the germ's series reach that far."""
        self.check_integrable()
        germ = self._approach.germ(self.formula)
        if germ is None or not width > 0 or (terms := _series_terms(germ, width)) is None:
            return None
        far = width.root(germ.ramification)
        return sum((term.integral_to(far, germ.ramification) for term in terms), arb(0))

    def _panel(
        self, closeness: int, ramification: int, terms: list[SingularTerm]
    ) -> tuple[SingularPanel, fmpq]:
        reach = fmpq(self.side, 2**closeness)
        other = self.point.rational + reach if self.point.rational is not None else None
        if other is None:
            other = simplest_between(
                *gap(*(self.point + reach * fmpq(7, 8), self.point + reach)[:: self.side])
            )
        with precision(working_bits() + closeness + abs(other).ceil().bit_length()):
            left, right = (self.point.ball(), arb(other))[:: self.side]
            return SingularPanel(left, right, self.point, self.side, right - left, ramification, terms), other

    def _bounding_panel(self, least: int, tolerance: arb) -> tuple[SingularPanel, fmpq]:
        """Without an expansion, a panel so narrow that a bound on the formula is enough."""
        closeness = least
        while closeness < least + _MAX_CLOSENESS:
            with precision(closeness + 128):
                envelope = self._envelope(closeness)
            if envelope is not None and envelope.decay > -1:
                logs = max(math.ceil(envelope.power), 0)
                bound = SingularTerm(envelope.decay.ball(), logs, arb_poly(), envelope.ball.abs_upper())
                panel, other = self._panel(closeness, 1, [bound])
                if panel.absolute_integral(None, None) < tolerance:
                    return panel, other
            closeness += 1 + closeness // 8
        raise self._failure()

    def check_integrable(self) -> None:
        if (germ := self._approach.germ(self.formula)) is None:
            with precision(2 * _TYPICAL_CLOSENESS):
                self._check_envelope(self._approach.within(_TYPICAL_CLOSENESS))
        elif any(term.power <= -germ.ramification for term in germ.terms):
            raise self._divergence()

    def _check_envelope(self, envelopes: Envelopes) -> None:
        envelope = envelopes.of(self.formula)
        if envelope is None:
            raise self._divergence() if envelopes.outgrows_powers(self.formula) else self._failure()
        # In u = -log|x - point|, the integrand is exp(-(decay + 1) u) u**power.
        if envelope.decay <= -1:
            diverges = envelope.ball != 0 and (envelope.decay < -1 or envelope.power >= -1)
            raise self._divergence() if diverges else self._failure()
        for node in nodes(self.formula):
            phase = envelopes.of(node.args[0]) if node.op in ("sin", "cos", "sinc") else None
            if phase is not None and phase.decay < 0 and envelope.decay < 32:
                raise Unsupported(f"the integrand oscillates infinitely often near x = {shown(self.point)}")

    def _divergence(self) -> InputError:
        return InputError(f"the integral diverges at x = {shown(self.point)}")

    def _failure(self) -> Undecided:
        return Unsupported(f"can't bound the integral near the singular point x = {shown(self.point)}")


def _series_terms(germ: Germ, width: arb) -> list[SingularTerm] | None:
    radius = width.root(germ.ramification).upper()
    terms = []
    for term in germ.terms:
        size = taylor(term.factor, {"t": arb_series([0, 1])}, 1)[0].abs_upper()
        size = arb(1) if size.is_zero() else size
        fitted = taylor_polynomial(term.factor, arb(0), radius, size * arb((1, -working_bits())))
        if fitted is None:
            return None
        # Near 0 the logarithm is negative.
        terms.append(SingularTerm(term.power.ball(), term.logs, fitted[0] * (-1) ** term.logs, fitted[1]))
    return terms
