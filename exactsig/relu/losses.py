"""Losses: how far an output y is from the target's value f, at the input x."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq, fmpq_poly

from exactsig.errors import InputError, LimitError
from exactsig.formulas import ONE, Formula, FormulaLike, formula, maximum, number, select, variable
from exactsig.geometry import coordinates
from exactsig.numbers import Value

MAX_POWER = 100


class Hinge(NamedTuple):
    """gain * relu(side * (r - threshold))^power. The power 0 gives the indicator of a positive argument."""

    gain: fmpq
    side: int
    threshold: fmpq
    power: fmpq

    def derivative(self) -> "Hinge":
        return self._replace(gain=self.gain * self.side * self.power, power=self.power - 1)


class Profile(NamedTuple):
    """A function of the residual r = y - f: a polynomial plus hinges."""

    polynomial: fmpq_poly
    hinges: tuple[Hinge, ...] = ()

    @property
    def is_piecewise_polynomial(self) -> bool:
        return all(hinge.power.q == 1 for hinge in self.hinges)

    @property
    def degree(self) -> int:
        return max([self.polynomial.degree(), *(int(hinge.power.ceil()) for hinge in self.hinges)])

    def __call__(self, residual: fmpq) -> fmpq:
        """For whole powers only."""
        total = self.polynomial(residual)
        for gain, side, threshold, power in self.hinges:
            if (excess := (residual - threshold) * side).p > 0:
                total += gain * excess ** int(power)
        return total

    def derivative(self) -> "Profile":
        return Profile(self.polynomial.derivative(), tuple(hinge.derivative() for hinge in self.hinges))

    def bands(self) -> tuple[list[fmpq], list[fmpq_poly]]:
        """The thresholds in order, and the polynomials below, between and above them."""
        thresholds = sorted(dict.fromkeys(hinge.threshold for hinge in self.hinges))
        polynomials = [self.polynomial] * (len(thresholds) + 1)
        for gain, side, at, power in self.hinges:
            for band in range(len(polynomials)):
                if (band > thresholds.index(at)) == (side > 0):
                    polynomials[band] += gain * fmpq_poly([-side * at, side]) ** int(power)
        return thresholds, polynomials


def in_output(polynomial: fmpq_poly, target: Any) -> list[Any]:
    """The coefficients in y of polynomial(y - target), for a target that is a formula or a polynomial."""
    coefficients, one = [], ONE if isinstance(target, Formula) else target * 0 + 1
    for m in range(polynomial.degree() + 1):
        first, *rest = [(-target) ** k * c if k else one * c for k, c in enumerate(polynomial.coeffs()) if c]
        coefficients.append(sum(rest, first))
        polynomial = polynomial.derivative() / (m + 1)
    return coefficients


@dataclass(frozen=True, eq=False)
class Loss:
    """`formula` is in y, f and the inputs. A named loss with a rational parameter also has a `profile`."""

    name: str
    formula: Formula
    profile: Profile | None = None
    has_corner: bool = True
    """False if the loss is known to be differentiable in y."""
    steepness: Value | None = None
    """For a named loss without a cusp, an exponent p >= 1 such that L^(1/p) changes by no more than y does."""
    cusp: Value | None = None
    """For a named loss with one, the exponent p < 1 such that L changes by at most the p-th power of that."""

    @property
    def is_named(self) -> bool:
        """Then the loss is not negative, and depends on y - f alone."""
        return self.steepness is not None or self.cusp is not None

    def drift(self, risk: arb, mass: arb, error: arb) -> arb:
        """How far a named loss's risk can move when the output moves by at most `error`."""
        if self.steepness is None:
            return (mass * error.abs_upper() ** self.cusp.ball()).abs_upper()  # type: ignore[union-attr]
        # By Minkowski's inequality, the p-th root of the risk moves by at most `step`.
        p = self.steepness.ball()
        step = (error * mass.abs_upper() ** (1 / p)).abs_upper()
        reach = (risk.abs_upper() ** (1 / p) + step).abs_upper()
        return arb(0) if step.is_zero() else (p * step * reach ** (p - 1)).abs_upper()

    @property
    def is_squared(self) -> bool:
        return self.profile is not None and self.profile == _SQUARED_PROFILE


LossLike: TypeAlias = Loss | FormulaLike

_SQUARED_PROFILE = Profile(fmpq_poly([0, 0, 1]))
_ZERO, _ONE, _TWO = fmpq(0), fmpq(1), fmpq(2)
_RESIDUAL = variable("y") - variable("f")


def _power(p: Value) -> Loss:
    if p <= 0:
        raise InputError("power(p) needs p > 0")
    if p > MAX_POWER:
        raise LimitError(f"power(p) is limited to p <= {MAX_POWER}")
    name, base, profile = f"power({p})", abs(_RESIDUAL), None
    if (exact := p.rational) == 1:
        name, profile = "absolute", Profile(fmpq_poly([0, -1]), (Hinge(_TWO, 1, _ZERO, _ONE),))
    elif exact is not None and (exact / 2).q == 1:
        name, base, profile = (
            "squared" if exact == 2 else name,
            _RESIDUAL,
            Profile(fmpq_poly([0, 1]) ** int(exact)),
        )
    elif exact is not None:
        profile = Profile(fmpq_poly(), (Hinge(_ONE, 1, _ZERO, exact), Hinge(_ONE, -1, _ZERO, exact)))
    if p < 1:
        return Loss(name, base**p, profile, cusp=p)
    return Loss(name, base**p, profile, has_corner=p == 1, steepness=p)


def _huber(delta: Value) -> Loss:
    if delta <= 0:
        raise InputError("huber(delta) needs delta > 0")
    r, profile = _RESIDUAL, None
    near, below, above = r**2 / 2, (-r - delta / 2) * delta, (r - delta / 2) * delta
    if (d := delta.rational) is not None:
        hinges = Hinge(fmpq(1, 2), 1, -d, _TWO), Hinge(fmpq(-1, 2), 1, d, _TWO)
        profile = Profile(fmpq_poly([-d * d / 2, -d]), hinges)
    whole = select(r + delta, below, near, select(r - delta, near, near, above))
    return Loss(f"huber({delta})", whole, profile, has_corner=False, steepness=Value(2))


def _pinball(tau: Value) -> Loss:
    if not 0 <= tau <= 1:
        raise InputError("pinball(tau) needs 0 <= tau <= 1")
    t = tau.rational
    profile = None if t is None else Profile(fmpq_poly([0, -t]), (Hinge(_ONE, 1, _ZERO, _ONE),))
    return Loss(f"pinball({tau})", maximum(_RESIDUAL, 0) - _RESIDUAL * tau, profile, steepness=Value(1))


_FAMILIES: dict[str, Callable[[Value], Loss]] = {"power": _power, "huber": _huber, "pinball": _pinball}
_POWERS = {"squared": 2, "absolute": 1}
_NAMED = re.compile(r"\s*([a-z_]{2,})\s*(?:\((.*)\))?\s*", re.IGNORECASE | re.DOTALL)


def loss(source: LossLike, inputs: int = 1) -> Loss:
    """`squared`, `absolute`, `power(p)`, `huber(delta)`, `pinball(tau)`, or a formula in the inputs, y and f.

    >>> loss("Pinball(0.9)").name
    'pinball(9/10)'
    """
    if isinstance(source, Loss):
        return source
    if source is None:
        raise InputError("loss: expected a name such as squared, or a formula in y")
    match = _NAMED.fullmatch(source) if isinstance(source, str) else None
    name, argument = (match[1].lower(), match[2]) if match else ("", None)
    if name in _POWERS and argument is None:
        return _power(Value(_POWERS[name]))
    if name in _FAMILIES:
        if not argument:
            raise InputError(f"{name} needs its parameter, as in {name}(1)")
        return _FAMILIES[name](number(argument))
    try:
        # A Python function is the paper's L(x, y).
        is_function = callable(source) and not hasattr(source, "free_symbols")
        own = formula(source, (*coordinates(inputs), "y", *["f"] * (not is_function)))
    except InputError:
        close = get_close_matches(name[:40], [*_POWERS, *_FAMILIES], n=1)
        if not close and (argument or not name):
            raise
        advice = (
            f"did you mean {close[0]!r}?"
            if close
            else f"expected {', '.join([*_POWERS, *_FAMILIES])} or a formula in y"
        )
        raise InputError(f"{name[:40]!r} is no loss; {advice}") from None
    if "y" not in own.variables:
        raise InputError("a loss formula must use y, the network's output")
    named = (_power(Value(power)) for power in _POWERS.values())
    return next((known for known in named if known.formula is own), Loss("formula", own))
