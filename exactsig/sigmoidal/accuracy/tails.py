"""What distant values of f can add to F or N, which average f(x + d/w) over a random offset d.

Here d = X - Y + θ, where X and Y have the density φ, and 0 <= θ < 1 rounds up to an integer.
"""

from contextlib import suppress
from functools import cached_property

from flint import arb, fmpq

from exactsig.calculus import Function
from exactsig.errors import Unsupported
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import Kernel
from exactsig.sigmoidal.line import Line
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.targets import height


def dropped_weight(kernel: Kernel, count: int, first: arb, last: arb) -> arb:
    """A bound on the sum of ψ(u - k) over |k| > count, for first <= u <= last: (27), which telescopes."""
    return kernel.tail_mass(last - count, -1) + kernel.tail_mass(first + count + 1, 1)


class Size:
    """The size of f(x + d/w), for x in the operator's interval."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    @cached_property
    def _norm(self) -> tuple[arb, fmpq]:
        """A bound on the p-th root of the mean of |f|**p, and 1/p, which is 0 for a bound on |f| itself."""
        operator, support = self._operator, self._operator.kernel.support
        with precision(64), suppress(Unsupported):
            if support is not None:
                margin = (support[1] - support[0] + 1) / operator.w.bounds(6)[0]
                ends = operator.function.left - margin, operator.function.right + margin
                return height(Function(operator.formula, *ends)), fmpq(0)
            if (largest := operator.height()).is_finite():
                return largest, fmpq(0)
            if operator.kernel.decay.exponential:
                return _growing_norm(operator)
        return arb.pos_inf(), fmpq(0)

    def share(self, chance: arb) -> arb:
        """A bound on the part of the mean of |f| that comes from an event of at most that chance: Hölder's."""
        if chance.is_zero():
            return chance
        norm, inverse = self._norm
        return norm * chance.abs_upper() ** arb(1 - inverse)


def _growing_norm(operator: Operator) -> tuple[arb, fmpq]:
    """As `Size._norm`, from |f| <= C exp(γ distance) off the interval."""
    decay, function, line = operator.kernel.decay, operator.function, Line(operator.formula)
    w, rate = operator.w.bounds(9)[0], decay.rate.bounds(9)[0]
    if not w * rate > line.rate:
        return arb.pos_inf(), fmpq(0)
    slack = min((w * rate - line.rate) / 8, (1 / (function.right - function.left)).bounds(3)[0])
    scale, growth = line.envelope(function.left.bounds(9)[0], function.right.bounds(9)[1], slack)
    p = min(fmpq(2), (1 + w * rate / growth) / 2)
    s = p * growth / w
    # The mean of exp(s |X|) is at most 1 + the integral of (exp(s |t|) - 1) times the decay bound.
    moment = 1 + 2 * decay.scale.ball() * (1 / (rate - s) - 1 / rate)
    return scale * (arb(s).exp() * moment * moment) ** arb(1 / p), 1 / p
