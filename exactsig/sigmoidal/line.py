"""f on the whole line, as F_w and N_{N,w} need it: its pieces on any stretch, and a bound beyond."""

from functools import cached_property

from flint import arb, fmpq

from exactsig.calculus import Function, Growth, growth_bound
from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import ZERO, Formula, constant, enclose, select, variable
from exactsig.numbers import Grade, Value, precision
from exactsig.sigmoidal.targets import height, require_bounded
from exactsig.sigmoidal.terms.runs import hull

_STARTS = (1, 4, 32, 1024)
_PROBES = (4, 64)
_FAR_PROBES = (-(10**9), -1000, 1000, 10**9)
ADVICE = "give an interval and extend = true to use f on that interval alone"


def extension(function: Function) -> Formula:
    """The f̃ of Theorem 5.4(i): f on [a, b], falling linearly to 0 on [a - 1, a] and on [b, b + 1]."""
    a, b, x = function.left, function.right, variable("x")
    before, after = (
        select(ramp, 0, 0, ramp * function(end)) if function(end).sign() != 0 else ZERO
        for ramp, end in ((x - (a - 1), a), (constant(b + 1) - x, b))
    )
    return select(x - a, before, before, select(x - b, function.formula, after, after))


def require_defined(formula: Formula) -> None:
    """Refuse a formula that is seen to be undefined or unbounded at some real point."""
    if formula.grade is Grade.ESTIMATED:
        with precision(64):
            for x in range(-_PROBES[-1], _PROBES[-1] + 1):
                enclose(formula, {"x": arb(x) + fmpq(1, 7)})
    elif not formula.is_total:
        for end in _PROBES:
            require_bounded(Function(formula, -end, end))
        for x in _FAR_PROBES:
            with precision(128):
                if not enclose(formula, {"x": arb(x)}).is_finite():
                    require_bounded(Function(formula, x, x + 1))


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
    def _bounds(self) -> tuple[int, arb, list[Growth]]:
        """A start, a bound of |f| on [-start, start], and its growth beyond on the left and on the right."""
        if self._radius is not None:
            start, growths = int(self._radius), [Growth(arb(0), fmpq(0), fmpq(0))] * 2
        elif self.formula.grade is Grade.ESTIMATED:
            start = _PROBES[-1]
            growths = [Growth(height(Function(self.formula, -start, start)), fmpq(0), fmpq(0))] * 2
        else:
            for start in _STARTS:
                growths = [found for side in (-1, 1) if (found := growth_bound(self.formula, start, side))]
                if len(growths) == 2:
                    break
            else:
                raise Unsupported(f"f: no bound on its growth towards ±∞ was found; {ADVICE}")
        return start, height(self.on(fmpq(-start), fmpq(start))), growths

    @property
    def radius(self) -> int | None:
        """A distance from 0 beyond which f vanishes, if there is one."""
        start, _, growths = self._bounds
        return start if all(growth.scale.is_zero() for growth in growths) else None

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
        _, middle, growths = self._bounds
        for scale, power, rate in growths:
            if rate > 0 or (rate == 0 and power > 0):
                return arb.pos_inf()
            # y**power exp(rate y) peaks at y = -power/rate.
            middle = middle.max(
                scale * arb(max(-power / rate, fmpq(1))) ** arb(power) if power > 0 else scale
            )
        return middle.upper()

    def envelope(self, lower: fmpq, upper: fmpq, slack: fmpq) -> tuple[arb, fmpq]:
        """(C, γ) with |f(y)| <= C exp(γ d), d the distance from y to [lower, upper], and γ <= rate + slack."""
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
