"""The symbols, kernels and steps of calculus that the claims about [CS] share."""

from dataclasses import replace
from typing import Any

import sympy
from sympy import oo

from exactsig.formulas import number
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import Kernel
from proofs import Proof, check, follows, identity, limit

CALCULUS = "the fundamental theorem of calculus, and the rules of differentiation"
FUBINI = "the theorems of Fubini and Tonelli"
POISSON = "Poisson's summation formula"
SINE_BOUND = "|sin t| <= min(1, |t|)"

x, y, t, v = sympy.symbols("x y t v", real=True)
s, w = sympy.symbols("s w", positive=True)
j, k = sympy.symbols("j k", integer=True)
N = sympy.Symbol("N", integer=True, nonnegative=True)
nonzero = sympy.Symbol("m", integer=True, nonzero=True)
HALF = sympy.Rational(1, 2)
ALPHA = 1 + sympy.Symbol("excess", positive=True)

sigma = sympy.Function("sigma")
"""An arbitrary sigmoid."""
_ENDS = {sigma: (0, 1), sympy.Si: (-sympy.pi / 2, sympy.pi / 2), sympy.Ci: (None, 0)}
_SPECIAL_LIMITS = "Si tends to π/2 (Dirichlet's integral), and Ci to 0"


def form(kernel: Kernel, what: str, at: Any = x) -> Any:
    """The library's closed form, away from the removable point 0."""
    generic = sympy.Dummy(real=True, nonzero=True)
    return kernel.sympy_form(what, generic).replace(sympy.sinc, lambda z: sympy.sin(z) / z).subs(generic, at)


def tends(expression: Any, variable: Any, equals: Any) -> Proof:
    """A limit at +∞, in which `sigma` is a sigmoid."""
    proof = limit(expression, variable, equals, given=_ENDS)
    is_special = expression.has(sympy.Si, sympy.Ci)
    return replace(proof, trusts=(*proof.trusts, _SPECIAL_LIMITS)) if is_special else proof


def integral(says: str, integrand: Any, over: tuple[Any, Any, Any], primitive: Any, equals: Any) -> Proof:
    """A definite integral, from a primitive that is checked by differentiation."""
    variable, *ends = over
    far = sympy.Dummy("R", positive=True)
    lower, upper = (primitive.subs(variable, {oo: far, -oo: -far}.get(end, end)) for end in ends)
    return follows(
        says,
        identity(primitive.diff(variable).doit(), integrand, f"a primitive is {primitive}"),
        tends(upper - lower, far, equals) if (upper - lower).has(far) else identity(upper - lower, equals),
        by=CALCULUS,
    )


def power_tail(start: Any, alpha: Any = ALPHA, slip: int = 0) -> Proof:
    """The integral of s**-α from a positive `start` on, by default for every α > 1. `slip` falsifies it."""
    says = f"for α = {alpha}, the integral of s^-α from {start} on is ({start})^(1 - α)/(α - 1)"
    total = start ** (1 - alpha) / (alpha - 1 + slip)
    return integral(says, s**-alpha, (s, start, oo), s ** (1 - alpha) / (1 - alpha), total)


def close(first: Any, second: Any, says: str) -> Proof:
    """Two constants differ by less than 2**-60. This ties the library's numbers to a proved formula."""
    with precision(96):
        outcome = bool(abs(number(first).ball() - number(second).ball()) * 2**60 < 1)
    return replace(check(outcome, f"{says}, to within 2^-60"), method="certified enclosures")


def evaluates(function: Any, expression: Any, says: str) -> Proof:
    """The library's `function` follows `expression` in x, at a point on either side of 0."""
    left, right = (
        close(function(point), expression.subs(x, point), f"{says} at {point}")
        for point in (sympy.Rational(-7, 3), sympy.Rational(2, 5))
    )
    return left & right
