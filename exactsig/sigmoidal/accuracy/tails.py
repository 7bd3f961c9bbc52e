"""What distant values of f can add to F or N, which average f(x + d/w) over a random offset d.

Here d = X - Y + θ, where X and Y have the density φ, and 0 <= θ < 1 rounds up to an integer.
"""

from contextlib import suppress
from functools import cached_property

from flint import arb

from exactsig.errors import Unsupported
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import Kernel
from exactsig.sigmoidal.line import Line
from exactsig.sigmoidal.operator import Operator


def dropped_weight(kernel: Kernel, count: int, first: arb, last: arb) -> arb:
    """A bound on the sum of ψ(u - k) over |k| > count, for first <= u <= last: (27), which telescopes."""
    return kernel.tail_mass(last - count, -1) + kernel.tail_mass(first + count + 1, 1)


class Size:
    """The size of f(x + d/w), for x in the operator's interval."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    @cached_property
    def _bounds(self) -> tuple[arb, arb]:
        """Bounds on |f| and, if that is infinite, on the mean of f**2."""
        with precision(64), suppress(Unsupported):
            height = self._operator.height()
            return height, height if height.is_finite() else _mean_square(self._operator)
        return arb.pos_inf(), arb.pos_inf()

    def share(self, chance: arb) -> arb:
        """A bound on the part of the mean of |f| that comes from an event of at most that chance."""
        if chance.is_zero():
            return chance
        height, mean_square = self._bounds
        # The second bound is Cauchy and Schwarz's.
        return height * chance if height.is_finite() else (mean_square * chance).abs_upper().sqrt()


def _mean_square(operator: Operator) -> arb:
    """A bound on the mean of f(x + d/w)**2, from |f| <= C exp(γ distance) off the interval."""
    kernel, w, function = operator.kernel, operator.w, operator.function
    if not kernel.decay.exponential:
        return arb.pos_inf()
    slack = min((w * kernel.decay.rate / 8).bounds(3)[0], (1 / (function.right - function.left)).bounds(3)[0])
    scale, growth = Line(operator.formula).envelope(
        function.left.bounds(9)[0], function.right.bounds(9)[1], slack
    )
    s = 2 * growth / w.ball()
    spare = kernel.decay.rate.ball() - s
    # The mean of exp(s |X|) is at most 1 + the integral of (exp(s |t|) - 1) times the decay bound.
    moment = 1 + 2 * kernel.decay.scale.ball() * (1 / spare - 1 / kernel.decay.rate.ball())
    return scale * scale * s.exp() * moment * moment if spare > 0 else arb.pos_inf()
