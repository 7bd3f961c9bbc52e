"""The constants C in error <= C sup|f'| / w.

Both kinds of operator have error(x) = ∫ D(wx, wy) df(y), and C bounds the integral of |D(u, s)| over s.
For S, D(u, s) = Σ φ(s - k) (σ(u - k) - [s < u]). For F, it is a tail of the density K_{φ,ψ}(u, ·).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.calculus.extrema import Curve, ExactPiece, Tube, maximize, polynomial_maximum
from exactsig.errors import InputError
from exactsig.numbers import Value, precision, rational_ends, working_bits
from exactsig.sigmoidal import kernels
from exactsig.sigmoidal.accuracy.profile import profile
from exactsig.sigmoidal.kernels import AnalyticKernel, Fejer, Kernel, PiecewiseKernel


def rate_constant(kernel: Kernel | str, operator: str = "S") -> Value:
    """A constant C such that the untruncated operator's error is at most C sup|f'| / w: Theorem 2.6, Lemma 5.3.

    It is the least such constant for a nonnegative piecewise polynomial, and for logistic, tanh and Gompertz.

    >>> rate_constant("bspline(4)")
    <exact 95/144>
    >>> rate_constant("logistic", "F").digits(6)
    '2.05501'
    """
    found = kernels.kernel(kernel)
    found.require(operator, truncated=True)
    compute = _series_constant if operator in "SG" else _average_constant
    if compute.__name__ not in found.derived:
        found.derived[compute.__name__] = Value(compute(found))
    constant: Value = found.derived[compute.__name__]
    return constant


def rounded_up(ball: arb) -> Value:
    """A rational above the ball, for bounds that are valid without being sharp."""
    with precision(30):
        return Value(rational_ends(ball.upper())[1])


def _series_constant(kernel: Kernel) -> Value:
    if isinstance(kernel, Fejer):
        raise InputError("Fejér's kernel has no such constant: its error is of the order of log(w)/w")
    if isinstance(kernel, PiecewiseKernel) and kernel.nonnegative:
        sigma = kernel.sigma_piece
        return polynomial_maximum(
            _periodic_sum(
                kernel, lambda t: 2 * sigma(kernel.piece_index(t)) * (1 - sigma(kernel.piece_index(t)))
            )
        )
    with precision(64):
        return rounded_up(profile(kernel).series_constant())


def _average_constant(kernel: Kernel) -> Value:
    # C is the maximum over u of Σ ψ(u - k) A(u - k), where A(t) = ∫ |s - t| φ(s) ds = mean - t + 2 ∫^t σ.
    if isinstance(kernel, AnalyticKernel):
        return maximize(_MeanDistance(kernel))
    if isinstance(kernel, PiecewiseKernel):
        distances = _distances(kernel)

        def term(t: fmpq) -> fmpq_poly:
            ahead = kernel.sigma_piece(kernel.piece_index(t + 1))(fmpq_poly([1, 1]))
            return (ahead - kernel.sigma_piece(kernel.piece_index(t))) * distances[kernel.piece_index(t) + 1]

        return polynomial_maximum(_periodic_sum(kernel, term))
    with precision(64):
        return rounded_up(profile(kernel).average_constant())


def _periodic_sum(kernel: PiecewiseKernel, term: Callable[[fmpq], fmpq_poly]) -> Iterator[ExactPiece]:
    """Σ g(u + k) on [0, 1], where term(t) is the polynomial that g equals just after t."""
    shifts = range(int(kernel.support[0].floor()) - 1, int(kernel.support[1].ceil()))
    offsets = sorted({fmpq(0), fmpq(1), *(knot - knot.floor() for knot in kernel.knots)})
    for left, right in pairwise(offsets):
        total = sum((term(left + k)(fmpq_poly([k, 1])) for k in shifts), fmpq_poly())
        yield Value(left), Value(right), total


def _distances(kernel: PiecewiseKernel) -> list[fmpq_poly]:
    """The pieces of A, from the half line before the support on."""
    pieces = [fmpq_poly([kernel.rational_moments(2)[1], -1])]
    for index, knot in enumerate(kernel.knots):
        primitive = (2 * kernel.sigma_piece(index) - 1).integral()
        pieces.append(primitive + (pieces[-1](knot) - primitive(knot)))
    return pieces


class _MeanDistance(Curve):
    """Σ ψ(u + k) A(u + k) on one period. The period starts off any centre of symmetry."""

    start, stop = Value(fmpq(1, 8)), Value(fmpq(9, 8))

    def __init__(self, kernel: AnalyticKernel) -> None:
        self.kernel = kernel

    def is_short(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> bool:
        return bool(2 * (upper - lower) < self.kernel.strip.ball())

    def tubes(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> list[Tube]:
        kernel, bits = self.kernel, working_bits()
        left, right = arb(lower).max(self.start.ball()), arb(upper).min(self.stop.ball())
        center = ((left + right) / 2).mid()
        radius = (right - center).max(center - left).abs_upper()
        terms = 2
        while (rest := kernel.sigma_remainder(center, radius, terms)) > arb((1, -bits)):
            terms += 1 + terms // 8
        first, last = kernel.reach(bits)
        shifts = range(first - 3, last + 1)
        mean, box = kernel.moment(1).ball(), arb(0, radius)
        total, error = arb_poly(), arb(0)
        sigmas = [kernel.sigma_taylor(center + k, terms) for k in range(shifts.start, shifts.stop + 1)]
        for k, (sigma, ahead) in zip(shifts, pairwise(sigmas), strict=True):
            distance = (2 * sigma - 1).integral() + (mean - center - k + 2 * kernel.ramp_ball(center + k))
            total += (ahead - sigma) * distance
            # ψ <= 1 is off by at most 2 rest, and A by at most 2 rest radius.
            error += 2 * rest * (distance(box).abs_upper() + radius)
        # Beyond the shifts, ψ(t) A(t) is at most the integral of (1 + E|X| + |s|) φ(s) over [t, t + 1].
        spread = 1 + 2 * kernel.ramp_ball(arb(0)) + mean
        error += (spread - first) * kernel.sigma_ball(arb(first)) + kernel.ramp_ball(arb(first))
        error += (
            (spread + last) * kernel.complement_ball(arb(last)) + kernel.ramp_ball(arb(last)) + mean - last
        )
        return [Tube(left, right, center, total, error.upper())]
