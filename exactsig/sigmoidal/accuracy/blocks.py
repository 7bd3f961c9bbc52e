"""A bound on the error over many unit intervals at once, where f is smooth.

For a B-spline S, and for F, the operator's value at x is a mean of f(x + d/w) over a random offset d. By Taylor's
theorem the error is then at most |E d| sup|f'| / w + E d² sup|f''| / (2w²), plus what the far offsets bring.
"""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass

from flint import arb, arb_series, fmpq

from exactsig.formulas import Formula, taylor
from exactsig.numbers import PI, Grade, Value, precision
from exactsig.sigmoidal.accuracy.tails import Size, dropped_weight
from exactsig.sigmoidal.kernels import AnalyticKernel, BSpline, Kernel, SplineScaling
from exactsig.sigmoidal.operator import Operator

_HARMONICS = 8


@dataclass(frozen=True)
class BlockBound:
    operator: Operator
    mean: arb
    mean_square: arb
    reach: int
    # A bound on the chance that |d| > reach, and what f amounts to there.
    escape: arb
    size: Size | None

    def on(self, lower: fmpq, upper: fmpq) -> arb:
        operator = self.operator
        w, pieces = operator.w.ball(), operator.function.pieces
        margin = self.reach / operator.w.bounds(6)[0]
        piece = pieces[max(bisect_right(pieces, Value(lower), key=lambda piece: piece.left) - 1, 0)]
        if not (
            piece.is_smooth and piece.left.ball() < lower - margin and upper + margin < piece.right.ball()
        ):
            return arb.pos_inf()
        slope = _coefficient_size(piece.formula, 1, lower, upper)
        bend = _coefficient_size(piece.formula, 2, lower - margin, upper + margin)
        drift = self.mean + (self.mean_square * self.escape).sqrt()
        total = drift * slope / w + self.mean_square * bend / (w * w)
        if self.size is None:
            return total.upper()
        if operator.N is not None:
            total += self.size.share(dropped_weight(operator.kernel, operator.N, w * lower, w * upper))
        return (total + 2 * self.size.share(self.escape)).upper()


def _coefficient_size(formula: Formula, order: int, lower: fmpq, upper: fmpq) -> arb:
    """A bound on a Taylor coefficient over an interval. The mean value form is sharp near its extremes."""
    middle, box = arb((lower + upper) / 2), arb(0, arb((upper - lower) / 2).upper())
    thin, wide = (taylor(formula, {"x": arb_series([x, 1])}, order + 2) for x in (middle, middle + box))
    return min(wide[order].abs_upper(), (thin[order] + (order + 1) * wide[order + 1] * box).abs_upper())


def block_bound(operator: Operator) -> BlockBound | None:
    """The bound for this operator, if it has one."""
    kernel = operator.kernel
    if operator.grade is Grade.ESTIMATED:
        return None
    with precision(64):
        if isinstance(kernel, SplineScaling):
            return _scaling_bound(operator, kernel) if operator.N is None else None
        if operator.name in "SG":
            if not (isinstance(kernel, BSpline) and _is_whole_series(operator)):
                return None
            # d is a sum of the offsets of M_{n+1} on the integers and of M_{n-1}. M_1 interpolates linearly.
            mean_square = arb(max(fmpq(kernel.order, 6), fmpq(1, 4)))
            return BlockBound(operator, arb(0), mean_square, kernel.order + 1, arb(0), None)
        if not (kernel.nonnegative and kernel.decay.exponential):
            return None
        bits = 48 + 4 * operator.w.floor().bit_length()
        left, right = kernel.reach(bits)
        _, first, second = kernel.moment_balls(3)
        deviation = (2 * (second - first * first)).abs_upper().sqrt() + 1
        escape = arb(0) if kernel.support is not None else arb((4, -bits))
        return BlockBound(
            operator, _mean_rounding(kernel), deviation * deviation, right - left + 1, escape, Size(operator)
        )


def _scaling_bound(operator: Operator, kernel: SplineScaling) -> BlockBound:
    # d is the B-spline's offset plus two integers with the signed weights α_k. Its mean is 0.
    weights = kernel.weights
    reach = weights.reach(32 + 2 * operator.w.floor().bit_length())
    sizes, tail = [abs(weight) for weight in weights.between(0, reach - 1)], weights.tail(reach)
    mass = 2 * (sum(sizes, tail)) - sizes[0]
    farthest = reach + 2 / (1 - weights.envelope()[1])
    square = 2 * sum((size * k * k for k, size in enumerate(sizes)), tail * farthest * farthest)
    mean_square = mass * (mass * (kernel.r + 1) / 6 + 2 * square)
    return BlockBound(
        operator, arb(0), mean_square, 2 * reach + kernel.r + 2, 4 * tail * mass, Size(operator)
    )


def _is_whole_series(operator: Operator) -> bool:
    """Whether neither N nor the extra neuron of G changes the operator on its interval."""
    assert operator.kernel.support is not None
    reach, function = operator.kernel.support[1], operator.function
    if operator.name == "G" and not operator.w.ball() >= reach:
        return False
    extent = operator.w.ball() * abs(function.left.ball()).max(abs(function.right.ball()))
    return operator.N is None or bool(extent + reach <= operator.N + 1)


def _mean_rounding(kernel: Kernel) -> arb:
    """A bound on E θ, from the sawtooth's Fourier series: 1/2 + Σ |φ^(2πm)| / (πm)."""
    if isinstance(kernel, BSpline):
        return arb(0.5)
    if not isinstance(kernel, AnalyticKernel):
        return arb(1)
    total = arb(0)
    for m in range(1, _HARMONICS):
        real, imag = (part.ball() for part in kernel.fourier(2 * m * PI))
        total += (real * real + imag * imag).abs_upper().sqrt() / m
    # |φ^(v)| <= strip_mass(y) exp(-yv).
    y = (kernel.strip.ball() * fmpq(7, 8)).lower()
    ratio = (-2 * arb.pi() * y).exp()
    total += kernel.strip_mass(y) * ratio**_HARMONICS / (1 - ratio) / _HARMONICS
    return min(arb(1), (0.5 + total / arb.pi()).upper())
