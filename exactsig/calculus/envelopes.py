"""Orders of magnitude: a formula lies in exp(-decay * u) * u**power * ball, for all u from some start on.

Towards a finite point, u = -log|x - point|. Towards infinity, u = |x|. This is coarser than a germ, but it covers
every formula that grows no faster than exp(c * u).
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from flint import arb, arb_series, fmpq

from exactsig.calculus.exponentials import Factoring
from exactsig.calculus.germs import Germ
from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    call,
    enclose,
    in_simpler_terms,
    integer_exponent,
    nodes,
    outer_slope,
    select_name,
    split_coefficient,
    taylor,
    variable,
)
from exactsig.numbers import Value, ball_sign, integer_power, precision, rational_ends

_ZERO, _ONE = Value(0), Value(1)
# A function that vanishes faster than every power is recorded with at most this decay.
_FLAT_DECAY = 1024


class Envelope(NamedTuple):
    decay: Value
    power: Value
    ball: arb

    def outgrows(self, other: "Envelope") -> int:
        """1, 0 or -1 as its scale is eventually larger than, equal to or smaller than the other's."""
        if self.decay != other.decay:
            return 1 if self.decay < other.decay else -1
        return (self.power > other.power) - (self.power < other.power)

    def times(self, other: "Envelope") -> "Envelope":
        return Envelope(self.decay + other.decay, self.power + other.power, self.ball * other.ball)


def _bounded(ball: arb) -> Envelope:
    return Envelope(_ZERO, _ZERO, ball)


def _up_to(bound: arb) -> arb:
    return arb(0).union(bound)


def linear() -> Envelope:
    return Envelope(_ZERO, _ONE, arb(1))


class Envelopes:
    """The envelopes of formulas for u >= start >= 1. `known` supplies those that need no rule."""

    def __init__(
        self, start: arb, known: Callable[["Envelopes", Formula], Envelope | None], is_plain: bool = False
    ) -> None:
        self.start, self._known = start, known
        self._found: dict[Formula, Envelope | None] = {}
        self._factoring = Factoring(self._may_be_positive)
        # What has been factored goes to a copy that does not factor, or there would be no end to it.
        self._plain: Envelopes = self if is_plain else Envelopes(start, known, is_plain=True)

    def of(self, node: Formula) -> Envelope | None:
        if node not in self._found:
            found = _bounded(node.payload.ball()) if node.op == "constant" else self._known(self, node)
            if found is None:
                found = self._by_rule(node)
            if found is not None and found.ball.is_zero():
                found = _bounded(found.ball)
            self._found[node] = found if found is not None and found.ball.is_finite() else None
        return self._found[node]

    def widened(self, envelope: Envelope, scale: Envelope) -> arb:
        """The envelope's ball when it is written on a scale that is no smaller than its own."""
        if envelope.outgrows(scale) == 0:
            return envelope.ball
        decay, power = (envelope.decay - scale.decay).ball(), (envelope.power - scale.power).ball()
        # exp(-decay * u) * u**power peaks at u = power / decay, and falls from there on.
        peak = self.start.max(power / decay) if envelope.decay != scale.decay else self.start
        return _up_to(envelope.ball * (power * peak.log() - decay * peak).exp())

    def range(self, envelope: Envelope) -> arb | None:
        unit = _bounded(arb(1))
        return None if envelope.outgrows(unit) > 0 else self.widened(envelope, unit)

    def sum(self, terms: list[Envelope]) -> Envelope:
        terms = [term for term in terms if not term.ball.is_zero()] or [_bounded(arb(0))]
        largest = reduce(lambda a, b: b if b.outgrows(a) > 0 else a, terms)
        return largest._replace(ball=sum((self.widened(term, largest) for term in terms), arb(0)))

    def _by_rule(self, node: Formula) -> Envelope | None:
        if node.op == "select":
            # A long Piecewise is a deep chain, so it is taken from its far end.
            for inner in nodes(node, self._open_selects)[:-1]:
                self.of(inner)
            return self._select(node)
        if (simpler := in_simpler_terms(node)) is not node:
            return self.of(simpler)
        args = [envelope for arg in node.args if (envelope := self.of(arg)) is not None]
        if node.op in ("variable", "undefined", "opaque"):
            return None
        if len(args) < len(node.args):
            return self._through_exponent(node)
        match node.op:
            case "add":
                total = self.sum(args)
                return self._cancelling_sum(node) if total.ball.contains(0) else total
            case "mul":
                return reduce(Envelope.times, args)
            case "pow":
                return _power(args[0], node)
            case "floor":
                return self.sum([args[0], _bounded(_up_to(arb(-1)))])
            case "log":
                if args[0].ball.contains(1) and (small := self._small(node.args[0] - 1)) is not None:
                    return small[0].times(_bounded(1 / (1 + small[1])))
                return self._logarithm(args[0])
            case "exp":
                return self._exponential(args[0])
        return self._bounded_function(node.op, args[0])

    def _through_exponent(self, node: Formula) -> Envelope | None:
        """Parts that are too large for an envelope may make up something small, as in 1/(exp(1/x) - 1)."""
        return None if self._plain is self else self._plain.of(self._factoring.rewritten(node))

    def _may_be_positive(self, node: Formula) -> bool:
        envelope = self._plain.of(node)
        return envelope is None or envelope.ball > 0

    def _small(self, node: Formula) -> tuple[Envelope, arb] | None:
        """The envelope of a node that tends to zero, and its range."""
        envelope, unit = self.of(node), _bounded(arb(1))
        return (
            None
            if envelope is None or envelope.outgrows(unit) >= 0
            else (envelope, self.widened(envelope, unit))
        )

    def _cancelling_sum(self, node: Formula) -> Envelope:
        """A sum whose constant may cancel, as in exp(a) - 1 or 1 - cos(a) for small a, by Taylor's theorem."""
        constant, terms = fmpq(0), []
        for term in node.args:
            coefficient, core = split_coefficient(term)
            core = in_simpler_terms(core)
            if core is ONE:
                constant += coefficient
            elif core.op in ("exp", "cos") and (small := self._small(core.args[0])) is not None:
                a, values = small
                constant += coefficient
                slope = values.exp() if core.op == "exp" else -values.cos() / 2
                terms.append((a if core.op == "exp" else a.times(a)).times(_bounded(slope * coefficient)))
            else:
                terms.append(self.of(term) or _bounded(arb.nan()))
        return self.sum([_bounded(arb(constant)), *terms])

    def sign(self, node: Formula) -> int | None:
        envelope = self.of(node)
        if envelope is None or not ball_sign(envelope.ball):
            exponent, rest = self._factoring.of(node)
            envelope = None if exponent is ZERO else self._plain.of(rest)
        return None if envelope is None else ball_sign(envelope.ball)

    def outgrows_powers(self, node: Formula) -> bool:
        """Whether |node| eventually exceeds every exp(c * u), as exp(1/x) does."""
        exponent, rest = map(self._plain.of, self._factoring.of(node))
        if exponent is None or rest is None:
            return False
        return exponent.outgrows(linear()) > 0 and exponent.ball > 0 and rest.ball != 0

    def _open_selects(self, node: Formula) -> list[Formula]:
        return [arg for arg in node.args if arg.op == "select" and arg not in self._found]

    def _select(self, node: Formula) -> Envelope | None:
        switch = self.of(node.args[0])
        if switch is None:
            return None
        if (sign := ball_sign(switch.ball)) is not None:
            return self.of(node.args[2 + sign])
        if select_name(node) == "abs":
            return switch._replace(ball=abs(switch.ball).nonnegative_part())
        branches = [branch for arg in node.args[1:] if (branch := self.of(arg)) is not None]
        scale = self.sum(branches)
        balls = [branch.ball if branch.ball.is_zero() else self.widened(branch, scale) for branch in branches]
        return scale._replace(ball=reduce(arb.union, balls)) if len(branches) == 3 else None

    def _logarithm(self, argument: Envelope) -> Envelope | None:
        # For u >= 1, log(u) lies between 0 and 4 u**(1/4) / e.
        log_u = Envelope(_ZERO, Value(fmpq(1, 4)), argument.power.ball() * _up_to(arb(1.5)))
        terms = [linear()._replace(ball=-argument.decay.ball()), log_u, _bounded(argument.ball.log())]
        return self.sum(terms) if argument.ball > 0 else None

    def _exponential(self, argument: Envelope) -> Envelope | None:
        if (values := self.range(argument)) is not None:
            return _bounded(values.exp())
        if argument.outgrows(linear()) <= 0:
            slope = rational_ends(self.widened(argument, linear()))[1]
        elif argument.ball < 0:
            # The argument is below -c u, where 1 / c bounds u over its size.
            ratio = self.widened(linear(), argument) / -argument.ball.upper()
            slope = -1 / rational_ends(ratio.max(arb(1) / _FLAT_DECAY))[1]
        else:
            return None
        return Envelope(Value(-slope), _ZERO, _up_to(arb(1)))

    def _bounded_function(self, name: str, argument: Envelope) -> Envelope | None:
        values, function = self.range(argument), call(name, variable("x"))
        if values is None:
            limit = arb.pi() / 2 if name == "atan" else arb(1)
            sign = ball_sign(argument.ball)
            if sign and name == "sinc":
                return Envelope(-argument.decay, -argument.power, arb(0, 1) / argument.ball)
            if sign and name in ("atan", "tanh", "erf"):
                least = argument.ball.abs_lower() / self.widened(_bounded(arb(1)), argument).upper()
                return _bounded(sign * getattr(least, name)().union(limit))
            return _bounded(arb(0, limit))
        if name in ("sin", "atan", "tanh", "erf") and argument.outgrows(_bounded(values)) < 0:
            # An odd function of something small is that thing times a slope, by the mean value theorem.
            return argument.times(_bounded(enclose(outer_slope(function), {"x": _up_to(values)})))
        return _bounded(enclose(function, {"x": values}))


def _power(base: Envelope, node: Formula) -> Envelope | None:
    exponent: Value = node.args[1].payload
    if (whole := integer_exponent(node)) is not None:
        ball = integer_power(base.ball, whole)
    else:
        # The formula is real, so its base is not negative, whatever rounding has done to the ball.
        ball = enclose(variable("x") ** node.args[1], {"x": base.ball.nonnegative_part()})
    return Envelope(base.decay * exponent, base.power * exponent, ball)


def closeness_within(room: fmpq) -> int:
    """A k >= 2 with 2**-k <= room."""
    return max(2, int((1 / room).ceil().bit_length()))


class Approach:
    """Envelopes on one side of a finite point, as sharp as germs can make them."""

    def __init__(self, point: Value, side: int) -> None:
        self.point, self.side = point, side
        self._germs: dict[Formula, Germ | None] = {}

    def germ(self, formula: Formula) -> Germ | None:
        if formula not in self._germs:
            self._germs[formula] = Germ.of(formula, self.point, self.side)
        return self._germs[formula]

    def within(self, closeness: int) -> Envelopes:
        """The envelopes for 0 < |x - point| <= 2**-closeness <= 1/4, at the working precision."""
        return Envelopes((closeness * arb.const_log2()).lower(), self._from_germ)

    def _from_germ(self, envelopes: Envelopes, formula: Formula) -> Envelope | None:
        if (germ := self.germ(formula)) is None:
            return self._varying_power(envelopes, formula) if formula.op == "pow" else None
        q = germ.ramification
        reach = arb_series([_up_to((-envelopes.start / q).exp()), 1])
        balls = [taylor(term.factor, {"t": reach}, 1)[0] * fmpq(-1, q) ** term.logs for term in germ.terms]
        terms = [
            Envelope(term.power / q, Value(term.logs), ball)
            for term, ball in zip(germ.terms, balls, strict=True)
        ]
        return envelopes.sum(terms)

    def _varying_power(self, envelopes: Envelopes, formula: Formula) -> Envelope | None:
        """Taking out the exponent's limit, as in x**(x - 1) = x**-1 x**x, keeps the decay exact."""
        base, exponent = formula.args
        germ = self.germ(exponent) if exponent.variables else None
        limit = None if germ is None else germ.limit()
        if limit is None or not limit.sign():
            return None
        return envelopes.of(base**limit * base ** (exponent - limit))

    def sign(self, formula: Formula, room: fmpq) -> tuple[int, fmpq] | None:
        """The formula's strict sign, and a distance from the point, at most `room`, up to which it holds."""
        least = closeness_within(room)
        for closeness in (least + 2**k - 1 for k in range(13)):
            with precision(closeness + 128):
                sign = self.within(closeness).sign(formula)
            if sign:
                return sign, fmpq(1, 2**closeness)
        return None
