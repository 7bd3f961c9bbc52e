"""Small networks with a proved error: Theorems 3.2(i) and 5.4(i) of [CS], made constructive."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from flint import fmpq

from exactsig.calculus.extrema import Extremum
from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import Formula, FormulaLike, NumberLike, formula, number
from exactsig.numbers import Grade, Value, enclose_all, precision, rational_ends, simplest_between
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
_FIRST_PROBES = 8
_PROPOSALS = 6

# The error over epsilon, for given steps and N.
Excess = Callable[[int, int | None], fmpq]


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
    f: FormulaLike,
    kernel: Kernel | str,
    epsilon: NumberLike,
    interval: Sequence[NumberLike],
    *,
    extend: bool | None = None,
) -> CertifiedNetwork:
    """G_w, G_{N,w} or N_{N,w}, as the kernel suits, with few neurons and a sup error proved below epsilon.

    The search is a heuristic, so a smaller network may exist. The error is certified either way.
    """
    search = _Search(formula(f), kernels.kernel(kernel), number(epsilon), interval, extend)
    # The error at a few probes steers the search. Each proposal that the sup error rejects adds a probe.
    for _ in range(_PROPOSALS):
        found = search.certificate(*search.smallest(search.probed_excess))
        if search.excess(found.error) < 1:
            return found
        search.add_probe(found)
    return search.certificate(*search.smallest(lambda *size: search.excess(search.certificate(*size).error)))


class _Search:
    """w runs over whole multiples, `steps`, of about 1/(b - a)."""

    def __init__(
        self, f: Formula, kernel: Kernel, epsilon: Value, interval: Sequence[NumberLike], extend: bool | None
    ) -> None:
        if epsilon.sign() != 1:
            raise InputError("epsilon must be positive")
        self.kernel, self.epsilon = kernel, epsilon
        name = "G" if is_partition(kernel) else "N"
        self.is_finite = name == "G" and kernel.support is not None
        self.function = function = approximate(name, f, kernel, 1, interval, 1, name == "N" or None).function
        if any(size.sign() for size in jumps(function)):
            raise InputError("f jumps, and sigmoids approach only continuous functions uniformly")
        length = (function.right - function.left).bounds(6)
        self.unit = simplest_between(fmpq(15, 16) / length[1], 1 / length[0])
        if name == "N" and extend is None:
            try:
                approximate(name, f, kernel, self.unit, interval, 1)
            except (InputError, Unsupported):  # f outgrows the kernel, but only the interval matters here.
                extend = True
        self.extent = max(abs(function.left), abs(function.right)).bounds(6)[1]
        self.probes = [function.left, function.right, *function.breakpoints[1:-1][:_FIRST_PROBES]]
        self.ripples: list[tuple[fmpq, fmpq]] = []
        self.network = cache(
            lambda steps, count: approximate(name, f, kernel, steps * self.unit, interval, count, extend)
        )
        self.certificate = cache(self._certificate)

    def _certificate(self, steps: int, count: int | None) -> CertifiedNetwork:
        network = self.network(steps, count)
        return CertifiedNetwork(network, sup_error(network), self.epsilon)

    def add_probe(self, rejected: CertifiedNetwork) -> None:
        place = rejected.error.locations(4, most=1)[0]
        if place.grade is Grade.EXACT:
            self.probes.append(place)
            return
        # The error ripples with the period 1/w, so a peak keeps its phase as w changes.
        x = simplest_between(*place.bounds(6))
        t = x * rejected.w.bounds(9)[0]
        self.ripples.append((x, t - t.floor()))

    def excess(self, error: Value) -> fmpq:
        """An upper bound of the error over epsilon."""
        return error.bounds(4)[1] / self.epsilon.bounds(9)[0]

    def probed_excess(self, steps: int, count: int | None) -> fmpq:
        w = steps * self.unit
        moved = (Value(((w * x).floor() + j + phase) / w) for x, phase in self.ripples for j in (-1, 0, 1))
        points = self.probes + [x for x in moved if self.function.left < x < self.function.right]
        pairs = zip(points, self.network(steps, count).values(points), strict=True)
        errors = [value - self.function(x) for x, value in pairs]
        with precision(48 + steps.bit_length()):
            enclose_all(errors)
            return rational_ends(max((error.ball() / self.epsilon.ball()).abs_upper() for error in errors))[1]

    def smallest(self, excess: Excess) -> tuple[int, int | None]:
        """The steps and the N of a small network whose excess is below 1."""

        @cache
        def passes(steps: int, count: int | None) -> bool:
            report(f"trying w = {steps * self.unit}" + ("" if count is None else f" and N = {count}"))
            return bool(excess(steps, count) < 1)

        low, high = self._bracket(excess)
        while high - low > (1 if self.is_finite else max(1, high // 512)):
            middle = (low + high) // 2
            low, high = (low, middle) if passes(middle, self._ample(middle)) else (middle, high)
        best = self._ample(high)
        if best is None:
            return next(
                steps for steps in range(max(high - _NEIGHBOURS, 1), high + 1) if passes(steps, None)
            ), None
        chosen = high
        for steps in sorted({high + math.ceil(high * increase / 256) for increase in _INCREASES}):
            if best > 1 and passes(steps, best - 1):
                chosen, best = steps, _least(partial(passes, steps), best - 1)
        return chosen, best

    def _bracket(self, excess: Excess) -> tuple[int, int]:
        low, high = 0, 4
        while (ratio := excess(high, self._ample(high))) >= 1:
            # The error of a Lipschitz function falls like 1/w.
            low, high = high, int((high * min(max(ratio * fmpq(33, 32), fmpq(9, 8)), fmpq(16))).ceil())
            count = self._ample(high)
            if (high if count is None else 2 * count) > MAX_NEURONS:
                raise LimitError(f"epsilon is too small: it seems to need more than {MAX_NEURONS:,} neurons")
        return low, high

    def _ample(self, steps: int) -> int | None:
        """An N that leaves out next to nothing, or None where the sum is finite anyway."""
        if self.is_finite:
            return None
        with precision(64):
            margin = max(map(abs, self.kernel.reach(16 + steps.bit_length())))
        margin = margin if self.kernel.decay.exponential else min(margin, steps + 16)
        return int((steps * self.unit * self.extent).ceil()) + 1 + margin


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
