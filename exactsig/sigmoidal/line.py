"""f on the whole line, as F_w and N_{N,w} need it: its pieces on any stretch, and a bound beyond."""

from functools import cached_property
from typing import NamedTuple

from flint import arb, fmpq

from exactsig.calculus import Function, Growth, growth_bound
from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import (
    ZERO,
    Formula,
    constant,
    enclose,
    integer_exponent,
    nodes,
    select,
    select_name,
    variable,
)
from exactsig.numbers import Grade, Value, precision
from exactsig.sigmoidal.targets import height, require_bounded
from exactsig.sigmoidal.terms.runs import hull

# Distances from 0 beyond which a proof about f is tried.
_STARTS = (1, 4, 32, 2**10, 2**20, 2**40, 2**160)
# How far f is examined where there is no such proof.
_WINDOW = 64
ADVICE = "give an interval and extend = true to use f on that interval alone"


def extension(function: Function) -> Formula:
    """The f̃ of Theorem 5.4(i): f on [a, b], falling linearly to 0 on [a - 1, a] and on [b, b + 1]."""
    a, b, x = function.left, function.right, variable("x")
    before, after = (
        select(ramp, 0, 0, ramp * function(end)) if function(end).sign() != 0 else ZERO
        for ramp, end in ((x - (a - 1), a), (constant(b + 1) - x, b))
    )
    return select(x - a, before, before, select(x - b, function.formula, after, after))


class _Far(NamedTuple):
    """The growth of f beyond -start and start, wherever it is real, and whether it is proved real there."""

    start: int
    growths: list[Growth]
    is_real: bool

    @property
    def is_bounded(self) -> bool:
        return all(rate < 0 or (rate == 0 and power <= 0) for _, power, rate in self.growths)


def _has_real_roots(formula: Formula, start: int, side: int) -> bool:
    """Whether no negative number is raised to a fractional power beyond side * start."""

    def never(switch: Formula, sign: int) -> bool:
        growth = growth_bound(select(switch, int(sign < 0), 0, int(sign > 0)), start, side)
        return growth is not None and growth.scale.is_zero()

    def used(node: Formula) -> tuple[Formula, ...]:
        if node.is_total or node.op != "select":
            return () if node.is_total else node.args
        return (*node.args[::2], *(node.args[2 + sign] for sign in (-1, 1) if not never(node.args[0], sign)))

    def is_signless(base: Formula) -> bool:
        if base.op == "pow":
            return (integer_exponent(base) or 0) % 2 == 0
        return (base.op == "select" and select_name(base) == "abs") or never(base, -1)

    roots = (node for node in nodes(formula, used) if node.op == "pow" and integer_exponent(node) is None)
    return all(root.is_total or is_signless(root.args[0]) for root in roots)


class Line:
    """A formula on the real line. It vanishes outside `ends`, if those are given."""

    def __init__(self, formula: Formula, ends: tuple[Value, Value] | None = None) -> None:
        self.formula = formula
        self._radius = None if ends is None else max(abs(bound) for end in ends for bound in hull(end)).ceil()
        self._latest: tuple[fmpq, fmpq, Function] | None = None

    def on(self, lower: fmpq, upper: fmpq) -> Function:
        """f on [lower, upper]."""
        if self._latest is None or not self._latest[0] <= lower <= upper <= self._latest[1]:
            try:
                function = Function(self.formula, Value(lower), Value(upper))
                require_bounded(function)
            except LimitError:
                raise
            except InputError as error:
                raise InputError(f"f: {error}; {ADVICE}") from None
            self._latest = lower, upper, function
        return self._latest[2].restricted(Value(lower), Value(upper))

    @cached_property
    def _far(self) -> _Far | None:
        """The nearest start that shows f to be real and bounded, or failing that, real."""
        found = []
        for start in _STARTS:
            growths = [bound for side in (-1, 1) if (bound := growth_bound(self.formula, start, side))]
            if len(growths) == 2:
                is_real = all(_has_real_roots(self.formula, start, side) for side in (-1, 1))
                found.append(_Far(start, growths, is_real))
                if is_real and found[-1].is_bounded:
                    break
        return min(found, key=lambda far: (not far.is_real, not far.is_bounded), default=None)

    def require_defined(self) -> bool:
        """Refuse an f that is shown to fail at some real point. Returns whether it is proved to fail at none."""
        formula = self.formula
        if formula.grade is Grade.ESTIMATED:
            with precision(64):
                for x in range(-_WINDOW, _WINDOW + 1):
                    enclose(formula, {"x": arb(x) + fmpq(1, 7)})
        if formula.grade is Grade.ESTIMATED or formula.is_total:
            return True
        require_bounded(Function(formula, -_STARTS[1], _STARTS[1]))
        if self._far is not None and self._far.is_real:
            if self._far.start > _STARTS[1]:
                require_bounded(Function(formula, -self._far.start, self._far.start))
            return True
        require_bounded(Function(formula, -_WINDOW, _WINDOW))
        for x in (side * start for start in _STARTS for side in (-1, 1)):
            with precision(256):
                if not enclose(formula, {"x": arb(x)}).is_finite():
                    require_bounded(Function(formula, x, x + 1))
        return False

    @cached_property
    def _bounds(self) -> tuple[int, arb, list[Growth]]:
        """A start, a bound of |f| on [-start, start], and its growth beyond on the left and on the right."""
        if self._radius is not None:
            start, growths = int(self._radius), [Growth(arb(0), fmpq(0), fmpq(0))] * 2
        elif self.is_guessed:
            start = _WINDOW
            growths = [Growth(height(Function(self.formula, -start, start)), fmpq(0), fmpq(0))] * 2
        elif self._far is not None:
            start, growths, _ = self._far
        else:
            raise Unsupported(f"f: no bound on its growth towards ±∞ was found; {ADVICE}")
        return start, height(self.on(fmpq(-start), fmpq(start))), growths

    @property
    def radius(self) -> int | None:
        """A distance from 0 beyond which f vanishes, if there is one."""
        start, _, growths = self._bounds
        return start if not self.is_guessed and all(growth.scale.is_zero() for growth in growths) else None

    @property
    def is_guessed(self) -> bool:
        """Whether f is a callable, whose size is only sampled."""
        return self._radius is None and self.formula.grade is Grade.ESTIMATED

    @property
    def rate(self) -> fmpq:
        """The exponential rate at which |f| may grow."""
        return max(fmpq(0), *(growth.rate for growth in self._bounds[2]))

    @property
    def is_bounded(self) -> bool:
        """Whether f is known to be bounded."""
        return self.height().is_finite()

    def height(self) -> arb:
        """An upper bound of |f| on the line, which is not finite if none is known."""
        size, power = self.power_bound()
        return size if power == 0 else arb.pos_inf()

    def power_bound(self) -> tuple[arb, fmpq]:
        """(C, p) with |f(y)| <= C max(1, |y|)**p. C is not finite if f may grow exponentially."""
        _, size, growths = self._bounds
        if self.rate > 0:
            return arb.pos_inf(), fmpq(0)
        for scale, power, rate in growths:
            # y**power exp(rate y) peaks at y = -power/rate.
            size = size.max(
                scale * arb(max(-power / rate, fmpq(1))) ** arb(power) if rate < 0 < power else scale
            )
        return size.upper(), max([fmpq(0), *(power for _, power, rate in growths if rate == 0)])

    def envelope(self, lower: fmpq, upper: fmpq, slack: fmpq) -> tuple[arb, fmpq]:
        """(C, γ) with |f(y)| <= C exp(γ d), d the distance from y to [lower, upper], and γ <= rate + slack."""
        if self.is_guessed:
            return height(Function(self.formula, lower - _WINDOW, upper + _WINDOW)), fmpq(0)
        if self.is_bounded:
            return self.height(), fmpq(0)
        start, size, growths = self._bounds
        for end, (scale, power, rate) in zip((-lower, upper), growths, strict=True):
            # y**p <= Y**p exp(p (y - edge)/Y) for any Y >= edge.
            edge, power = max(end, fmpq(start)), max(power, fmpq(0))
            size = size.max(
                scale * arb(max(edge, power / slack)) ** arb(power) * arb(max(rate, fmpq(0)) * edge).exp()
            )
        return size.upper(), self.rate + slack
