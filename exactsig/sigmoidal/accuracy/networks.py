"""Small networks with a proved error: Theorems 3.2(i) and 5.4(i) of [CS], made constructive."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from flint import fmpq

from exactsig.calculus.extrema import Extremum
from exactsig.errors import InputError, LimitError
from exactsig.formulas import FormulaLike, NumberLike, formula, number
from exactsig.numbers import Value, precision, simplest_between
from exactsig.progress import report
from exactsig.sigmoidal import kernels
from exactsig.sigmoidal.accuracy.bounds import jumps
from exactsig.sigmoidal.accuracy.errors import sup_error
from exactsig.sigmoidal.accuracy.study import is_partition
from exactsig.sigmoidal.constructors import approximate
from exactsig.sigmoidal.kernels import Kernel
from exactsig.sigmoidal.operator import Operator

MAX_NEURONS = 10**6
# The error need not fall steadily with w, so this many values below the first that passes are tried too.
_NEIGHBOURS = 8
# A larger w may allow a smaller N. These are the increases tried, in 256ths.
_INCREASES = (0, 1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class CertifiedNetwork:
    """A network whose sup error, `error`, is proved to be below `epsilon`."""

    network: Operator
    error: Extremum
    epsilon: Value

    @property
    def w(self) -> Value:
        return self.network.w

    @property
    def N(self) -> int | None:
        return self.network.N

    @property
    def size(self) -> int:
        """The number of sigmoids."""
        return len(self.network.neurons())

    def __repr__(self) -> str:
        count = "" if self.N is None else f", N = {self.N}"
        return (
            f"<{self.network.name} with w = {self.w}{count}: {self.size} neurons, "
            f"{self.error.grade} sup error {self.error.digits(6)} < {self.epsilon}>"
        )


def certified_network(
    f: FormulaLike, kernel: Kernel | str, epsilon: NumberLike, interval: Sequence[NumberLike]
) -> CertifiedNetwork:
    """G_w, G_{N,w} or N_{N,w}, as the kernel suits, with few neurons and a sup error proved below epsilon.

    The search is a heuristic, so a smaller network may exist. The error is certified either way.
    """
    search = _Search(formula(f), kernels.kernel(kernel), number(epsilon), interval)
    steps = search.least_steps()
    if search.is_finite:
        return search.attempt(steps, None)
    best = steps, search.ample(steps)
    for larger in sorted({steps + math.ceil(steps * increase / 256) for increase in _INCREASES}):
        if best[1] > 1 and search.passes(larger, best[1] - 1):
            best = larger, _least(lambda count, larger=larger: search.passes(larger, count), best[1] - 1)  # type: ignore[misc]
    return search.attempt(*best)


class _Search:
    """w runs over whole multiples, `steps`, of about 1/(b - a)."""

    def __init__(
        self, f: FormulaLike, kernel: Kernel, epsilon: Value, interval: Sequence[NumberLike]
    ) -> None:
        if epsilon.sign() != 1:
            raise InputError("epsilon must be positive")
        self.f, self.kernel, self.epsilon, self.interval = f, kernel, epsilon, interval
        self.name = "G" if is_partition(kernel) else "N"
        self.is_finite = self.name == "G" and kernel.support is not None
        function = approximate(self.name, f, kernel, w=1, interval=interval, N=1).function
        if any(size.sign() for size in jumps(function)):
            raise InputError("f jumps, and sigmoids approach only continuous functions uniformly")
        length = (function.right - function.left).bounds(6)
        self.unit = simplest_between(1 / length[1] * fmpq(15, 16), 1 / length[0])
        self.extent = max(abs(function.left), abs(function.right)).bounds(6)[1]
        self.attempt = cache(self._attempt)

    def _attempt(self, steps: int, count: int | None) -> CertifiedNetwork:
        w = Value(steps * self.unit)
        report(f"trying w = {w}" + ("" if count is None else f" and N = {count}"))
        network = approximate(self.name, self.f, self.kernel, w=w, interval=self.interval, N=count)
        return CertifiedNetwork(network, sup_error(network), self.epsilon)

    def excess(self, steps: int, count: int | None) -> fmpq:
        """An upper bound of the error over epsilon."""
        return self.attempt(steps, count).error.bounds(6)[1] / self.epsilon.bounds(6)[0]

    def passes(self, steps: int, count: int | None) -> bool:
        return bool(self.excess(steps, count) < 1)

    def ample(self, steps: int) -> int:
        """An N that leaves out next to nothing."""
        with precision(64):
            margin = max(map(abs, self.kernel.reach(16 + steps.bit_length())))
        return (
            int((steps * self.unit * self.extent).ceil())
            + 1
            + (margin if self.kernel.decay.exponential else min(margin, steps + 16))
        )

    def least_steps(self) -> int:
        def count(steps: int) -> int | None:
            return None if self.is_finite else self.ample(steps)

        low, high = 0, 4
        while not self.passes(high, count(high)):
            # The error of a Lipschitz function falls like 1/w, and none falls much faster for long.
            excess = self.excess(high, count(high))
            low, high = high, int((high * min(max(excess * fmpq(33, 32), fmpq(9, 8)), fmpq(16))).ceil())
            if (high if self.is_finite else 2 * self.ample(high)) > MAX_NEURONS:
                raise LimitError(f"epsilon is too small: it seems to need more than {MAX_NEURONS:,} neurons")
        while high - low > (1 if self.is_finite else max(1, high // 512)):
            middle = (low + high) // 2
            low, high = (low, middle) if self.passes(middle, count(middle)) else (middle, high)
        below = range(max(high - _NEIGHBOURS, 1), high) if self.is_finite else ()
        return next((steps for steps in below if self.passes(steps, None)), high)


def _least(passes: Callable[[int], bool], high: int) -> int:
    """A small positive n that passes, given that `high` does: strides down, and then bisects."""
    stride = 1
    while high > stride and passes(high - stride):
        high, stride = high - stride, 2 * stride
    low = max(high - stride, 0)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high
