"""For each operator and each family of kernels: how to compute the coefficients, and how to sum the series."""

from typing import NamedTuple

from flint import fmpq

from exactsig.calculus import Function
from exactsig.errors import Unsupported
from exactsig.formulas import as_polynomial
from exactsig.numbers import Grade, Value
from exactsig.sigmoidal.kernels import Fejer, Gompertz, Kernel, PiecewiseKernel, SplineScaling
from exactsig.sigmoidal.line import Line
from exactsig.sigmoidal.sums.base import Sum
from exactsig.sigmoidal.sums.fejer import FejerSum
from exactsig.sigmoidal.sums.smooth import AverageSum, SigmoidSum
from exactsig.sigmoidal.sums.spline import SplineSum
from exactsig.sigmoidal.targets import absolutely_continuous_slope, height
from exactsig.sigmoidal.terms.averages import Averages, PolynomialAverages, Tails, most_bits
from exactsig.sigmoidal.terms.base import Terms, Truncated
from exactsig.sigmoidal.terms.compact import StencilTerms
from exactsig.sigmoidal.terms.filtered import Filtered
from exactsig.sigmoidal.terms.levels import Clamped, Levels
from exactsig.sigmoidal.terms.profiles import BAND, profile_of
from exactsig.sigmoidal.terms.runs import hull, overlap
from exactsig.sigmoidal.terms.scaled import Scaled
from exactsig.sigmoidal.terms.slopes import Differences, FejerByParts, FejerSlopes, formula_slopes
from exactsig.sigmoidal.terms.steep import Steep
from exactsig.sigmoidal.terms.stencil import Stencil, shifted


class Series(NamedTuple):
    """`indices` are the k of a finite sum. Past the given bits, a slow tail of the kernel hides any gain."""

    coefficients: Terms
    sum: Sum
    indices: range | None
    value_bits: int | None = None
    coefficient_bits: int | None = None


def slope_series(function: Function, kernel: Kernel, w: Value, kept: range | None) -> Series:
    """S_w, or its terms `kept`."""
    derivative, scaled = absolutely_continuous_slope(function), Scaled(function, w)
    slope = None if derivative is None else Scaled(derivative, w)
    indices = kept or (None if kernel.support is None else _finite_sum(kernel.support, scaled))
    if isinstance(kernel, SplineScaling):
        return Series(*_scaling_series(kernel, scaled, slope, kept), indices)
    if isinstance(kernel, PiecewiseKernel):
        coefficients, levels = _spline_terms(kernel, scaled, slope)
        every = _finite_sum(kernel.support, scaled)
        if kept is None or overlap(kept, every) == every:
            return Series(coefficients, SplineSum(kernel, levels, coefficients), indices)
        clamped = Clamped(levels, kept, function(function.left))
        return Series(coefficients, SplineSum(kernel, clamped, Truncated(coefficients, kept)), indices)
    start = function(function.left)
    if isinstance(kernel, Fejer):
        coefficients = FejerByParts(kernel, scaled) if slope is None else FejerSlopes(slope)
        if kept is None:
            return Series(coefficients, FejerSum(kernel, scaled), None)
        return Series(coefficients, SigmoidSum(kernel, BAND, coefficients, slope, start, kept), kept)
    if slope is None:
        raise Unsupported(f"f: its derivative has a singular point that can't be integrated against {kernel}")
    profile = profile_of(kernel)
    coefficients = formula_slopes(kernel, profile, slope)
    total = SigmoidSum(kernel, profile, coefficients, slope, start, indices)
    return Series(coefficients, total, indices, None if indices else most_bits(kernel.decay))


def _finite_sum(support: tuple[fmpq, fmpq], scaled: Scaled) -> range:
    """The indices of (7)."""
    function, w = scaled.function, scaled.w
    return range((w * function.left - support[1]).floor(), 1 - (support[0] - w * function.right).floor())


def _spline_terms(kernel: PiecewiseKernel, scaled: Scaled, slope: Scaled | None) -> tuple[Terms, Terms]:
    """The coefficients, and their partial sums."""
    levels = Levels(kernel, scaled, (scaled.function.left, scaled.function.right))
    if slope is None or scaled.function.grade is Grade.ESTIMATED:
        # The outermost shifts of (7) only touch the interval.
        return Truncated(Differences(levels), _finite_sum(kernel.support, scaled)[1:-1]), levels
    return StencilTerms(Stencil(kernel.knots, kernel.phi_pieces), lambda *_: slope, 1 / scaled.w), levels


def _scaling_series(
    kernel: SplineScaling, scaled: Scaled, slope: Scaled | None, kept: range | None
) -> tuple[Terms, Sum]:
    """The weights α_m enter twice: once in the integrals against φ, and once in the σ or ψ of the sum."""
    function, spline = scaled.function, kernel.spline
    pieces = [shifted(piece, -kernel.center) for piece in spline.phi_pieces]
    h = PiecewiseKernel(f"h_{kernel.r}", [knot + kernel.center for knot in spline.knots], pieces)  # (25)
    inner_coefficients, inner_levels = _spline_terms(h, scaled, slope)
    # A B-spline's level is a mean of f, and its coefficient a difference of two levels.
    size = height(function)
    coefficients = Filtered(kernel, inner_coefficients, 2 * size, _finite_sum(h.support, scaled))
    levels = Filtered(kernel, inner_levels, size)
    if kept is None:
        outer = Filtered(kernel, levels, levels.bound), Filtered(kernel, coefficients, coefficients.bound)
    else:
        clamped = Clamped(levels, kept, function(function.left))
        outer = (
            Filtered(kernel, clamped, 3 * levels.bound),
            Filtered(kernel, coefficients, coefficients.bound, kept),
        )
    return coefficients, SplineSum(h, *outer)


def average_series(line: Line, kernel: Kernel, w: Value, kept: range | None) -> Series:
    """F_w, or its terms `kept`."""
    coefficients: Terms
    if isinstance(kernel, PiecewiseKernel):

        def window(lower: fmpq, upper: fmpq) -> Scaled:
            return Scaled(line.on(hull(Value(lower) / w)[0], hull(Value(upper) / w)[1]), w)

        coefficients = StencilTerms(Stencil(kernel.knots, kernel.phi_pieces), window, Value(1))
        return Series(
            coefficients, SplineSum(kernel, Truncated(coefficients, kept) if kept else coefficients), kept
        )
    tails, profile, polynomial = Tails(kernel, line, w), profile_of(kernel), as_polynomial(line.formula)
    coefficients = (
        Averages(tails, profile) if polynomial is None else PolynomialAverages(kernel, polynomial, w)
    )
    bits = None if kernel.decay.exponential else most_bits(tails.around(range(1))[1])
    is_whole = bits is None or polynomial is not None or line.radius is not None
    total = AverageSum(tails, profile, coefficients, kept)
    if isinstance(kernel, Gompertz):
        coefficients = Steep(kernel, tails, coefficients)
    return Series(coefficients, total, kept, None if is_whole and kept else bits, None if is_whole else bits)
