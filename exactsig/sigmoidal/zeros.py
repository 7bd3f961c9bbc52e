"""Coefficients and values that vanish by symmetry. No precision could show these to be zero."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import fmpq

from exactsig.numbers import Value
from exactsig.sigmoidal.kernels import Condition
from exactsig.sigmoidal.symmetry import Parity, parity

if TYPE_CHECKING:
    from exactsig.sigmoidal.operator import Operator


def coefficient_vanishes(operator: Operator, k: int) -> bool:
    """Whether the function that c_k integrates is odd about the centre of a symmetric φ(t - k)."""
    center = operator.kernel.center
    if center is None:
        return False
    return _mirrored(operator, k + center, 1) is (Parity.EVEN if operator.name in "SG" else Parity.ODD)


def value_vanishes(operator: Operator, t: Value, derivative: bool) -> bool:
    """Whether the series is odd about t, or for its derivative, even."""
    if derivative and operator.N is None and not operator.formula.variables:
        return True
    center = operator.kernel.center
    if center is None or t.rational is None:
        return False
    # At a corner, the derivative is one-sided, and symmetry says nothing of it.
    if derivative and not operator.kernel.check(Condition.CONTINUOUS).holds:
        return False
    # σ(t - k) - 1/2 is odd about t = k + center, and ψ(t - k) is even about half a unit before that.
    middle = t.rational + (0 if operator.name in "SG" else fmpq(1, 2))
    doubled = 2 * (middle - center)
    if doubled.q != 1:
        return False
    # A truncated S starts from f(a), and so is not odd even where its derivative is even.
    if operator.N is not None and (doubled != 0 or (operator.name in "SG" and not derivative)):
        return False
    kind = _mirrored(operator, middle, 2)
    return kind is (Parity.EVEN if derivative else Parity.ODD)


def _mirrored(operator: Operator, t: fmpq, widths: int) -> Parity | None:
    """The parity of f about t/w, if the operator sees as much of f on one side as on the other.

    It looks no farther than `widths` half-widths of the kernel's support.
    """
    x, support = Value(t) / operator.w, operator.kernel.support
    if operator.name in "SG":
        a, b = operator.function.left, operator.function.right
        if (a + b).compare(2 * x) != 0:
            if support is None:
                return None
            reach = widths * (support[1] - support[0]) / (2 * operator.w)
            if (x - reach).compare(a) not in (0, 1) or (x + reach).compare(b) not in (0, -1):
                return None
    return parity(operator.formula, x)
