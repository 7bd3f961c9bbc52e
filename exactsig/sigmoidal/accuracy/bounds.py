"""The error bounds of [CS], with explicit constants.

Every untruncated operator has error(x) = ∫ D(wx, wy) df(y). The part of f that has a bounded slope costs
C sup|f'| / w. Its jumps, and what it varies within 1/w of a point where f' is unbounded, cost sup|D| each.
"""

from __future__ import annotations

from dataclasses import replace

from flint import arb

from exactsig.calculus import Function, Piece, integrate, is_regular
from exactsig.calculus.extrema import FunctionCurve, maximize
from exactsig.errors import InputError, Unsupported
from exactsig.formulas import ZERO, NumberLike, number
from exactsig.numbers import Grade, Value, precision
from exactsig.sigmoidal.accuracy.constants import rate_constant, rounded_up
from exactsig.sigmoidal.accuracy.profile import profile
from exactsig.sigmoidal.accuracy.tails import Size, dropped_weight
from exactsig.sigmoidal.kernels import Fejer
from exactsig.sigmoidal.operator import Operator

_BITS = 64
# The kernel's tails are split off where their mass is 2**-bits, for the best of these.
_SPLITS = (4, 6, 8, 12, 16, 24, 32, 48, 64, 128)


def error_bound(operator: Operator, nu: NumberLike = None, constant: NumberLike = None) -> Value:
    """A bound on the sup error from f and the kernel alone: Theorems 2.6, 3.2(ii), 4.3 and 5.4(ii).

    For F and N, `nu` and `constant` state that |f(x) - f(y)| <= constant |x - y|**nu on the whole line. The bound
    then rests on that statement.
    """
    function = operator.function
    if (nu is None) != (constant is None) or (nu is not None and operator.name in "SG"):
        raise InputError("nu and constant go together, and with the operators F and N only")
    if operator.name in "SG":
        return _series_bound(operator, function)
    if nu is None:
        return _average_bound(operator, function) + _dropped_terms(operator, function)
    exponent, scale = number(nu), number(constant)
    if not (0 < exponent <= 1 and scale >= 0):
        raise InputError("nu must lie in (0, 1], and constant must not be negative")
    # Lemma 5.3, by Jensen's inequality.
    rate = (rate_constant(operator.kernel, "F") / operator.w) ** exponent
    return scale * rate + _dropped_terms(operator, function)


def _series_bound(operator: Operator, function: Function) -> Value:
    kernel, w = operator.kernel, operator.w
    slope, rough = _roughness(function, 1 / w)
    rate = (
        _fejer_constant(kernel, w * (function.right - function.left))
        if isinstance(kernel, Fejer)
        else rate_constant(kernel)
    )
    with precision(_BITS):
        mass, shifts = arb(1), arb(1)  # Bounds on ∫|φ|, and on Σ|φ(u - k)|.
        if not kernel.nonnegative:
            mass, shifts = profile(kernel).mass, profile(kernel).shifted_sum()
        rest = rough * mass * shifts
        if operator.N is not None:  # (13)
            first, last = (w * function.left).ball(), (w * function.right).ball()
            dropped = profile(kernel).shifted_tail(last - operator.N - 1, -1)
            dropped += profile(kernel).shifted_tail(first + operator.N + 1, 1)
            rest += mass * function.derivative().model().absolute_integral() * dropped.min(shifts)
        if operator.name == "G":  # (8) and (12)
            rest += abs(function(function.left).ball()) * kernel.tail_mass(w.ball(), 1)
        return rate * slope / w + _graded(rest, operator)


def _fejer_constant(kernel: Fejer, length: Value) -> Value:
    """Twice the integral of 1 - C up to length/2, which is (4/π) log(length) + O(1)."""

    def enclose() -> arb:
        t = length.ball() / 2
        mean = (t.log() + arb.const_euler() - 1 + t.sinc() - t.ci()) * 2 / arb.pi()
        return 2 * (t * kernel.correlation_taylor(-t, 1)[0] + mean)

    return Value.computed(enclose, length.grade)


def _average_bound(operator: Operator, function: Function) -> Value:
    # As in Lemma 5.3, f is followed a little way beyond the interval, and only its size counts farther out.
    kernel, w, size = operator.kernel, operator.w, Size(operator)
    bounds = []
    for bits in _SPLITS if kernel.support is None else _SPLITS[:1]:
        with precision(_BITS):
            left, right = kernel.reach(bits)
            far = 2 * size.share(2 * (kernel.tail_mass(arb(left), -1) + kernel.tail_mass(arb(right), 1)))
        margin = (right - left + 1) / w
        wider = Function(operator.formula, function.left - margin, function.right + margin)
        slope, rough = _roughness(wider, 1 / w)
        bounds.append(rate_constant(kernel, "F") * slope / w + _graded(rough + far, operator))
        if far * 1024 < bounds[-1].bounds(3)[0]:
            break
    return min(bounds, key=lambda bound: bound.bounds(6)[1])


def _dropped_terms(operator: Operator, function: Function) -> Value:
    if operator.N is None:
        return Value(0)
    with precision(_BITS):
        first, last = ((operator.w * end).ball() for end in (function.left, function.right))
        return _graded(
            Size(operator).share(dropped_weight(operator.kernel, operator.N, first, last)), operator
        )


def _graded(bound: arb, operator: Operator) -> Value:
    if not bound.is_finite():
        raise Unsupported("f grows too fast beyond the interval for a bound; extend it from the interval")
    value = rounded_up(bound)
    return Value.computed(value.ball, Grade.ESTIMATED) if operator.grade is Grade.ESTIMATED else value


def _roughness(function: Function, reach: Value) -> tuple[Value, arb]:
    """sup|f'| farther than `reach` from where it is unbounded, and a bound on the rest of f's variation."""
    slopes, pieces, rough = function.derivative(), [], jumps(function)
    for piece in slopes.pieces:
        step = min(reach, (piece.right - piece.left) / 3)
        left, right = (
            end + side * step if _is_unbounded(slopes, piece, end, side) else end
            for end, side in ((piece.left, 1), (piece.right, -1))
        )
        for start, stop in ((piece.left, left), (left, right), (right, piece.right)):
            if start is left and stop is right:
                pieces.append(replace(piece, left=left, right=right))
            elif start is not stop:
                pieces.append(Piece(start, stop, ZERO))
                rough.append(integrate(abs(piece.formula), start, stop))
    # What the derivative's formula gives at single points is of no account.
    curve = (
        FunctionCurve(Function(ZERO, slopes.left, slopes.right, pieces))
        if function.formula.grade is not Grade.ESTIMATED
        else FunctionCurve(slopes)
    )
    slope = maximize(curve, (1, -1))
    with precision(_BITS):
        return Value(slope), Value.sum(rough).ball()


def _is_unbounded(slopes: Function, piece: Piece, end: Value, side: int) -> bool:
    if not piece.is_smooth or is_regular(piece.formula, end):
        return False
    try:
        slopes.limit(end, side)
    except InputError:
        return True
    return False


def jumps(function: Function) -> list[Value]:
    """The sizes of the jumps, and of the steps to values at single points."""
    curve = FunctionCurve(function)
    sizes = [function.limit(x, 1) - function.limit(x, -1) for x in function.breakpoints[1:-1]]
    sizes += [value - function.limit(x, -1 if x > function.left else 1) for x, value in curve.isolated]
    return [abs(size) for size in sizes]
