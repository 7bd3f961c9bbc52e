"""What every kernel offers: Values for users, and balls at the working precision for the operators."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from math import factorial
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import arb, arb_poly, fmpq

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import number
from exactsig.numbers import Grade, Value, precision, rational_ends, working_bits
from exactsig.sigmoidal.kernels import conditions
from exactsig.sigmoidal.kernels.conditions import Condition, Finding

if TYPE_CHECKING:
    from exactsig.formulas import Formula, NumberLike
    from exactsig.sigmoidal.kernels.decay import Decay

MAX_DERIVATIVE = 500
MAX_MOMENT = 1000
MAX_KERNEL_TERMS = 100_000
# A sum whose terms decay like a power stops here, and counts the rest as error.
_SLOW_TERMS = 1000


class Transform(NamedTuple):
    """A complex value of the Fourier transform."""

    real: Value
    imag: Value


class Kernel(ABC):
    """A function φ of integral 1, with its sigmoid σ (4) and ψ(t) = σ(t + 1) - σ(t) (Section 5 of [CS]).

    At a jump, a function or derivative takes its value from the right.
    """

    name: str
    """What identifies the kernel. `kernel` reads back the names of the built-in ones."""
    decay: Decay
    support: tuple[fmpq, fmpq] | None = None
    """The ends of the support, if it is compact."""
    center: fmpq | None = None
    """The point about which φ is symmetric, if one is known."""
    assumptions: tuple[str, ...] = ()
    """What a user stated and nothing verified. Every result that uses the kernel rests on these."""

    def __repr__(self) -> str:
        return f"kernel({self.name!r})"

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def derived(self) -> dict[str, Any]:
        """What other modules have worked out for this kernel."""
        return {}

    # Values

    def phi(self, x: NumberLike, derivative: int = 0) -> Value:
        """φ(x), or a derivative of it."""
        return self._sigma(number(x), whole("derivative", derivative, 0, MAX_DERIVATIVE) + 1)

    def sigma(self, x: NumberLike, derivative: int = 0) -> Value:
        """σ(x), the integral of φ up to x, or a derivative of it."""
        return self._sigma(number(x), whole("derivative", derivative, 0, MAX_DERIVATIVE))

    def complement(self, x: NumberLike) -> Value:
        """1 - σ(x), without the cancellation."""
        return self._complement(number(x))

    def psi(self, x: NumberLike, derivative: int = 0) -> Value:
        """ψ(x) = σ(x + 1) - σ(x), or a derivative of it."""
        return self._psi(number(x), whole("derivative", derivative, 0, MAX_DERIVATIVE))

    def moment(self, order: int) -> Value:
        """The integral of t**order φ(t)."""
        return self._moment(order) if whole("order", order, 0, MAX_MOMENT) else Value(1)

    def fourier(self, v: NumberLike) -> Transform:
        """The integral of φ(t) exp(-ivt), as in Remark 2.2."""
        frequency = number(v)
        return Transform(Value(1), Value(0)) if frequency.rational == 0 else self._fourier(frequency)

    def k_phi(self, x: NumberLike, y: NumberLike) -> Value:
        """K_φ(x, y), the sum of φ(x - k) φ(y - k) over all k: (1)."""
        return self._bivariate(number(x), number(y), mixed=False)

    def k_phi_psi(self, x: NumberLike, y: NumberLike) -> Value:
        """K_{φ,ψ}(x, y), the sum of ψ(x - k) φ(y - k) over all k: Section 5."""
        return self._bivariate(number(x), number(y), mixed=True)

    def decay_constant(self, alpha: NumberLike) -> Value:
        """A constant C of (φ1): |φ(t)| <= C (1 + |t|)**-alpha for all t."""
        return self.decay.constant(decay_order(alpha))

    def psi_decay_constant(self, alpha: NumberLike) -> Value:
        """A constant A of (Ψ1): |ψ(t)| <= A (1 + |t|)**-alpha for all t."""
        # 1 + |t| <= 2 (1 + |s|) for s in [t, t + 1].
        return Value(2) ** decay_order(alpha) * self.decay_constant(alpha)

    def to_sympy(self, what: str = "phi") -> Any:
        """In SymPy: "phi", "sigma" or "psi" of x, "fourier" of v, "k_phi" or "k_phi_psi" of x and y."""
        from exactsig.sigmoidal.kernels.symbolic import expression

        return expression(self, what)

    # Classes

    @abstractmethod
    def check(self, condition: Condition) -> Finding:
        """Whether the kernel meets one condition, and why."""

    def membership(self) -> dict[str, Finding]:
        """Whether the kernel is in each of the classes "Phi", "Phi_C" and "T", and why."""
        return {name: conditions.all_of(needs, self.check) for name, needs in conditions.CLASSES.items()}

    def require(self, operator: str, truncated: bool = False) -> None:
        """Refuse the operator "S", "G", "F" or "N" unless the kernel suits it. `truncated`: N is given."""
        conditions.require(self.name, self.check, operator, truncated)

    @property
    def nonnegative(self) -> bool:
        """Whether φ >= 0 is known."""
        return self.check(Condition.NONNEGATIVE).holds is True

    # Formulas in x

    @property
    def phi_formula(self) -> Formula | None:
        """φ, if the formula language can spell it."""
        return None

    @property
    def sigma_formula(self) -> Formula | None:
        """σ, if the formula language can spell it."""
        return None

    # Balls. An argument may be wide, and the result then holds the whole range.

    @abstractmethod
    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        """The first Taylor coefficients of σ at t."""

    @abstractmethod
    def complement_ball(self, t: arb) -> arb:
        """1 - σ(t), with relative accuracy."""

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        return self.sigma_taylor(t, derivative + 1)[derivative] * factorial(derivative)

    def phi_ball(self, t: arb, derivative: int = 0) -> arb:
        return self.sigma_ball(t, derivative + 1)

    def psi_ball(self, t: arb, derivative: int = 0) -> arb:
        if derivative == 0 and t > (self.center or 0):
            return self.complement_ball(t) - self.complement_ball(t + 1)
        return self.sigma_ball(t + 1, derivative) - self.sigma_ball(t, derivative)

    def sigma_remainder(self, t: arb, radius: arb, terms: int) -> arb:
        """A bound on σ minus `sigma_taylor(t, terms)` within `radius` of t, where σ has no knot."""
        top = self.sigma_taylor(t + arb(0, radius.upper()), terms + 1)[terms]
        return (abs(top) * radius.upper() ** terms).upper()

    def moment_balls(self, count: int) -> list[arb]:
        """The moments of orders 0 to count - 1."""
        return [self.moment(order).ball() for order in range(count)]

    def tail_mass(self, t: arb, side: int) -> arb:
        """An upper bound of the integral of |φ| to the right (side 1) or left (side -1) of t."""
        if self.nonnegative:
            return (self.complement_ball(t.lower()) if side > 0 else self.sigma_ball(t.upper())).upper()
        return self.decay.tail(t * side) + (0 if t * side >= 0 else self.decay.tail(arb(0)))

    def reach(self, bits: int) -> tuple[int, int]:
        """Integers left < right such that |φ| has integral at most 2**-bits beyond each."""
        if self.support is not None:
            return int(self.support[0].floor()), int(self.support[1].ceil())
        small = arb(2) ** -bits
        left, right = (
            _least(lambda n, side=side: self.tail_mass(arb(side * n), side) <= small)  # type: ignore[misc]
            for side in (-1, 1)
        )
        return -left, right

    # What subclasses supply, or replace by a closed form

    @abstractmethod
    def _moment(self, order: int) -> Value: ...

    @abstractmethod
    def _fourier(self, v: Value) -> Transform: ...

    def sympy_form(self, what: str, x: Any) -> Any:
        """ "phi", "sigma" or "fourier" at the SymPy symbol x."""
        source = {"phi": self.phi_formula, "sigma": self.sigma_formula}.get(what)
        if source is None:
            raise Unsupported(f"no closed form of {what} is known for the kernel {self.name}")
        expression = source.to_sympy()
        return expression.xreplace(dict.fromkeys(expression.free_symbols, x))

    def _sigma(self, x: Value, derivative: int) -> Value:
        if self._is_center(x) and derivative % 2 == 0:
            return Value(0 if derivative else fmpq(1, 2))
        return from_balls(lambda t: self.sigma_ball(t, derivative), x)

    def _complement(self, x: Value) -> Value:
        if self.center is not None:
            return self._sigma(Value(2 * self.center) - x, 0)
        return from_balls(self.complement_ball, x)

    def _psi(self, x: Value, derivative: int) -> Value:
        if derivative % 2 and self._is_center(x + Value(fmpq(1, 2))):
            return Value(0)
        return from_balls(lambda t: self.psi_ball(t, derivative), x)

    def _is_center(self, x: Value) -> bool:
        return self.center is not None and x.rational == self.center

    def _bivariate(self, x: Value, y: Value, mixed: bool) -> Value:
        if abs(x - y) > Value(MAX_KERNEL_TERMS):
            raise LimitError(f"x and y may differ by at most {MAX_KERNEL_TERMS}")
        value = from_balls(lambda s, t: self._bivariate_ball(s, t, mixed), x, y)
        return value if self.decay.exponential else frozen(value)

    def _bivariate_ball(self, x: arb, y: arb, mixed: bool) -> arb:
        # Both factors decay, so half the reach is enough.
        left, right = self.reach(working_bits() // 2 + 4)
        farthest = MAX_KERNEL_TERMS if self.decay.exponential else _SLOW_TERMS
        margin = min(max(-left, right), farthest) + 2
        lowest, highest = integer_hull(x.union(y))
        first = self.psi_ball if mixed else self.phi_ball
        while True:
            terms = [
                first(x - k) * self.phi_ball(y - k) for k in range(lowest - margin, highest + margin + 1)
            ]
            # Past either end, one argument is beyond `margin` and the other as much farther as x is from y.
            # |ψ(t)| is at most the decay bound at |t| - 1.
            rest = 2 * self.decay.at(margin + abs(x - y) - 1) * self.decay.tail(arb(margin - 1))
            if self.support is not None and margin > max(-left, right):
                rest = arb(0)
            # A kernel may lie far below its decay bound, as a Gaussian does.
            if margin > farthest or not rest > sum(map(abs, terms), arb(0)).upper() * arb(
                (1, 16 - working_bits())
            ):
                return sum(terms, arb(0, rest.upper()))
            margin *= 2


def from_balls(enclose: Callable[..., arb], *inputs: Value) -> Value:
    """The Value that `enclose` computes from the balls of the inputs."""
    estimated = any(value.grade is Grade.ESTIMATED for value in inputs)
    return Value.computed(
        lambda: enclose(*(value.ball() for value in inputs)),
        Grade.ESTIMATED if estimated else Grade.CERTIFIED,
    )


def frozen(value: Value) -> Value:
    """One enclosure of a value whose error no precision would reduce."""
    with precision(128):
        ball = value.ball()
    return Value.computed(lambda: ball, value.grade, reach=0)


def integer_hull(t: arb) -> tuple[int, int]:
    """Integers below and above a finite ball."""
    lower, upper = rational_ends(t)
    return int(lower.floor()), int(upper.ceil())


def whole(field: str, value: int, least: int, most: int) -> int:
    """The value, if it is a whole number in the range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise InputError(f"{field} must be a whole number, at least {least}, not {value!r}")
    if value > most:
        raise LimitError(f"{field} may be at most {most}")
    return int(value)


def decay_order(alpha: NumberLike) -> Value:
    """The exponent of a decay condition, checked."""
    exponent = number(alpha)
    if exponent.sign() == -1:
        raise InputError("alpha must not be negative")
    return exponent


def _least(enough: Callable[[int], bool]) -> int:
    """A small positive n with enough(n), found by doubling and then bisecting to within 1 %."""
    high = 1
    while not enough(high):
        high *= 2
    low = high // 2
    while high - low > max(1, high >> 7):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
