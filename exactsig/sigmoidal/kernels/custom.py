"""A user's own kernel: reading it, and proving a bound on its decay."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from flint import arb, fmpq

from exactsig.calculus import Function, between, growth_bound, shown
from exactsig.calculus.extrema import sup_norm
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import (
    ZERO,
    Formula,
    FormulaLike,
    NumberLike,
    call,
    constant,
    derivative,
    enclose,
    formula,
    number,
    select,
    variable,
)
from exactsig.numbers import Grade, Value, precision, rational_ends
from exactsig.sigmoidal.kernels.base import Kernel
from exactsig.sigmoidal.kernels.decay import Decay
from exactsig.sigmoidal.kernels.formula_kernel import FormulaKernel
from exactsig.sigmoidal.kernels.piecewise import PiecewiseKernel

# The distances from 0 at which a formula's behaviour at infinity is sought.
_STARTS = (4, 32, 256, 4096)
MAX_SUPPORT = 10_000
# A stated decay bound is proved up to this distance, and tried at single points from there to the second.
_VERIFIED, _TRIED = 32, 2**128
_X = variable("x")


def custom_kernel(
    phi: FormulaLike = None,
    sigma: FormulaLike = None,
    *,
    support: Sequence[NumberLike] | None = None,
    decay: Sequence[NumberLike] | Mapping[str, NumberLike] | None = None,
) -> Kernel:
    """The kernel with the given formula for φ, or for σ.

    With `support`, φ is zero outside that interval. `decay` is (C, alpha) for |φ(x)| <= C (1 + |x|)**-alpha,
    or a mapping with `scale`, `power` and `rate` for a further factor exp(-rate |x|). It is needed only
    where no bound can be derived from the formula, and is then listed in the kernel's `assumptions`.

    >>> custom_kernel("max(1 - abs(x), 0)").membership()["Phi_C"].holds
    True
    """
    if (phi is None) == (sigma is None):
        raise InputError("a kernel needs exactly one of phi and sigma")
    given = formula(phi if sigma is None else sigma)
    if given.grade is Grade.ESTIMATED:
        raise InputError("a kernel must be a formula, since nothing can be proved of a callable")
    name = f"phi = {phi}" if sigma is None else f"sigma = {sigma}"
    if support is not None:
        name += " on [{}, {}]".format(*_pair("support", support))
        given = _cut(given, support, after=int(sigma is not None))
    density = given if sigma is None else derivative(given)
    stated = None if decay is None else _stated_decay(decay)
    if stated is not None:
        _check_stated(density, stated)
    inside = _compact_part(density)
    if inside is not None and (piecewise := _as_piecewise(name, inside)) is not None:
        if sigma is not None:
            _check_primitive(given, piecewise)
        return piecewise
    bound, assumptions = _decay(density, inside, stated)
    return FormulaKernel(name, density, None if sigma is None else given, inside, bound, assumptions)


def known_keys(field: str, table: Mapping[str, Any], keys: Sequence[str]) -> Mapping[str, Any]:
    """The table, if it has no other keys."""
    for key in table:
        if key not in keys:
            close = get_close_matches(str(key), keys, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(keys)}."
            raise InputError(f"{field} has no key {key!r}. {hint}")
    return table


def _pair(field: str, source: Any) -> tuple[Value, Value]:
    if isinstance(source, str) or not isinstance(source, Sequence) or len(source) != 2:
        raise InputError(f"{field} must be a pair of numbers")
    return number(source[0]), number(source[1])


def _cut(given: Formula, support: Any, after: int) -> Formula:
    left, right = _pair("support", support)
    if not left < right:
        raise InputError("support must run from a smaller number to a larger one")
    if not max(-left, right) <= MAX_SUPPORT:
        raise LimitError(f"support must lie within {MAX_SUPPORT:,} of 0")
    inner = select(_X - constant(right), given, after, after)
    return select(_X - constant(left), ZERO, inner, inner)


def _stated_decay(source: Any) -> Decay:
    if isinstance(source, Mapping):
        table = known_keys("decay", source, ("scale", "power", "rate"))
        scale, power, rate = (number(table.get(key, 0)) for key in ("scale", "power", "rate"))
    else:
        (scale, power), rate = _pair("decay", source), Value(0)
    if power.rational is None or not (scale > 0 and power >= 0 and rate >= 0 and (rate > 0 or power > 1)):
        raise InputError("decay needs a positive scale, and a positive rate or a rational power above 1")
    return Decay(scale, power.rational, rate if rate > 0 else Value(0))


def _check_stated(density: Formula, stated: Decay) -> None:
    """Refuse a bound that is seen to fail."""
    scaled = density * _reciprocal(stated.power, stated.rate)
    excess = sup_norm(scaled, -_VERIFIED, _VERIFIED)
    if excess.bounds(10)[0] > stated.scale.bounds(20)[1]:
        raise InputError(f"the stated decay bound fails at x = {shown(excess.location)}")
    distance = _VERIFIED
    while distance < _TRIED:
        distance += 1 + (distance // 64 if distance < MAX_SUPPORT else distance)
        for x in (distance, -distance):
            with precision(192):
                if abs(enclose(scaled, {"x": arb(x)})) > stated.scale.ball():
                    raise InputError(f"the stated decay bound fails at x = {x}")


def _compact_part(density: Formula) -> Function | None:
    """φ from its first nonzero piece to its last, if it is proved to vanish far out."""
    for start in (*_STARTS, MAX_SUPPORT + 1):
        tails = [growth_bound(density, start, side) for side in (-1, 1)]
        if all(tail is not None and tail.scale.is_zero() for tail in tails):
            whole = Function(density, -start, start)
            pieces = [piece for piece in whole.pieces if piece.formula is not ZERO]
            if not pieces:
                raise InputError("phi must have integral 1, not 0")
            return whole.restricted(pieces[0].left, pieces[-1].right)
    return None


def _as_piecewise(name: str, inside: Function) -> PiecewiseKernel | None:
    knots = [point.rational for point in inside.breakpoints if point.rational is not None]
    pieces = [piece.polynomial for piece in inside.pieces if piece.polynomial is not None]
    is_rational = len(knots) - 1 == len(pieces) == len(inside.pieces)
    return PiecewiseKernel(name, knots, pieces) if is_rational else None


def _check_primitive(sigma: Formula, kernel: PiecewiseKernel) -> None:
    reach = max(abs(end) for end in kernel.support) + _STARTS[-1]
    for piece in Function(sigma, -reach, reach).pieces:
        expected = kernel.sigma_piece(kernel.piece_index(between(piece.left, piece.right)))
        if piece.polynomial is None or piece.polynomial != expected:
            raise InputError(
                f"sigma must rise continuously from 0 to 1, which fails near x = {shown(piece.right)}"
            )


def _decay(density: Formula, inside: Function | None, stated: Decay | None) -> tuple[Decay, tuple[str, ...]]:
    """The bound to rely on, and the assumption that it is, if it was not proved."""
    if inside is not None:
        return _scaled(density, inside.left, inside.right, arb(0), fmpq(0), fmpq(1)), ()
    derived = _derived_decay(density)
    if derived is not None and (
        stated is None or derived.exponential or (not stated.exponential and derived.power >= stated.power)
    ):
        return derived, ()
    if stated is None:
        raise Undecided("no decay bound for the kernel could be derived; state one, as decay = (C, alpha)")
    bound = constant(stated.scale) / _reciprocal(stated.power, stated.rate)
    return stated, (f"|φ(x)| <= {bound} for all x (verified for |x| <= {_VERIFIED})",)


def _derived_decay(density: Formula) -> Decay | None:
    for start in _STARTS:
        tails = [tail for side in (-1, 1) if (tail := growth_bound(density, start, side)) is not None]
        lasting = [tail for tail in tails if not tail.scale.is_zero()]
        if len(tails) < 2 or not all(
            tail.rate < 0 or (tail.rate == 0 and tail.power < -1) for tail in lasting
        ):
            continue
        powers = [-tail.power for tail in lasting if tail.rate == 0]
        power = min(powers, default=fmpq(0))
        # A rate that is shared with a growing power must give way a little.
        rate = (
            fmpq(0) if powers else min(-tail.rate * (fmpq(7, 8) if tail.power > 0 else 1) for tail in lasting)
        )
        with precision(64):
            rate = rate if rate.q < 2**20 else rational_ends(arb(rate).lower())[0]
            # For y >= start, 1 + y <= y (1 + 1/start).
            spread = arb(1 + fmpq(1, start)) ** arb(power)
            outer = max(
                (t.scale * spread * _peak(t.power + power, t.rate + rate, start)).upper() for t in lasting
            )
        return _scaled(density, Value(-start), Value(start), outer, power, rate)
    return None


def _peak(power: fmpq, rate: fmpq, start: int) -> arb:
    """The maximum of y**power exp(rate y) over y >= start. Either rate < 0, or both are at most 0."""
    y = arb(max(fmpq(start), -power / rate) if rate < 0 else start)
    return y ** arb(power) * (rate * y).exp()


def _scaled(density: Formula, left: Value, right: Value, outer: arb, power: fmpq, rate: fmpq) -> Decay:
    """The bound with this power and rate, given a scale that is enough outside [left, right]."""
    inner = sup_norm(density * _reciprocal(power, Value(rate)), left, right).bounds(6)[1]
    with precision(30):
        scale = rational_ends(max(arb(inner).upper(), outer.upper()))[1]
    return Decay(Value(scale), power, Value(rate))


def _reciprocal(power: fmpq, rate: Value) -> Formula:
    return (1 + abs(_X)) ** power * call("exp", abs(_X) * constant(rate))
