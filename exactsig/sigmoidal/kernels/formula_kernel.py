"""A kernel given by a formula that is not a rational piecewise polynomial."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from math import factorial
from typing import NamedTuple

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.calculus import Function, Model, growth_bound, is_regular, taylor_polynomial
from exactsig.errors import Unsupported
from exactsig.formulas import Formula, call, constant, derivative, enclose, evaluate, nodes, taylor, variable
from exactsig.numbers import Grade, Value, precision, rational_ends, working_bits
from exactsig.sigmoidal.kernels.base import Kernel, Transform, from_balls, frozen
from exactsig.sigmoidal.kernels.conditions import Condition, Finding, require
from exactsig.sigmoidal.kernels.decay import Decay
from exactsig.sigmoidal.kernels.formula_checks import Checks
from exactsig.sigmoidal.symmetry import Parity, parity

# Where slow decay meets oscillation, integrals stop here and count the rest as error.
_FARTHEST = 2**10
_CORE = 64
_CUTS = 4
# A moment may vanish, and no precision can show that.
_REACH = 512
# Below this, a tail is integrated, since a formula for σ may give it as a difference of large terms.
_SMALL_TAIL = fmpq(1, 2**20)
_X = variable("x")


class _Table(NamedTuple):
    model: Model
    # The integral of φ before each panel, with room for all that lies outside the model.
    before: list[arb]


class FormulaKernel(Kernel):
    """Made by `custom_kernel`. Its balls for σ have absolute accuracy only; its Values have all their digits."""

    def __init__(
        self,
        name: str,
        density: Formula,
        sigmoid: Formula | None,
        inside: Function | None,
        decay: Decay,
        assumed: tuple[str, ...],
    ) -> None:
        self.name, self.decay = name, decay
        self._density, self._sigmoid = density, sigmoid
        if inside is not None:
            self.support = inside.left.bounds(15)[0], inside.right.bounds(15)[1]
        self._is_even = parity(density, Value(0)) is Parity.EVEN
        if inside is not None and len(inside.pieces) == 1 and inside.left.compare(-inside.right) == 0:
            self._is_even = parity(inside.pieces[0].formula, Value(0)) is Parity.EVEN
        self.center = fmpq(0) if self._is_even else None
        self._table: _Table | None = None
        self._checks = Checks(self, decay_is_proved=not assumed)
        self.assumptions = (*assumed, *self._checks.assumptions())

    @property
    def phi_formula(self) -> Formula:
        return self._density

    @property
    def sigma_formula(self) -> Formula | None:
        return self._sigmoid

    def check(self, condition: Condition) -> Finding:
        return self._checks.finding(condition)

    def require(self, operator: str, truncated: bool = False) -> None:
        require(self.name, self._checks.usable, operator, truncated)

    @cached_property
    def core(self) -> Function:
        """φ on the support, or on an interval around the bulk of its mass."""
        if self.support is not None:
            return Function(self._density, self.support[0] - 1, self.support[1] + 1)
        return Function(self._density, -_CORE, _CORE)

    def window(self, integrand: Formula, growth: int = 0) -> tuple[int, int]:
        """Where to integrate φ times a weight of size at most (1 + |x|)**growth, for the working precision."""
        if self.support is not None:
            return self.reach(0)
        farthest, small, end = _FARTHEST if self._is_slow(integrand) else None, arb((1, -working_bits())), 1
        while end != farthest and self.decay.tail(arb(end), growth) > small:
            end = end + 1 + end // 4 if self.decay.exponential else 2 * end
        return -end, end

    def _is_slow(self, integrand: Formula) -> bool:
        oscillates = any(node.op in ("sin", "cos", "sinc", "tan", "floor") for node in nodes(integrand))
        return oscillates and not self.decay.exponential

    def tail_mass(self, t: arb, side: int) -> arb:
        if self.support is not None and (t - self.support[side > 0]) * side >= 0:
            return arb(0)
        return self.decay.tail(t * side) + (0 if t * side >= 0 else self.decay.tail(arb(0)))

    # Balls

    def _integral_up_to(self, t: arb) -> arb:
        if self._table is None or self._table.model.bits < working_bits():
            left, right = self.window(self._density)
            model = Function(self._density, left, right).model()
            outside = arb(0, (self.tail_mass(arb(left), -1) + self.tail_mass(arb(right), 1)).upper())
            masses = (panel.integrals(None, None, [arb_poly([1])], arb(0))[0] for panel in model.panels)
            self._table = _Table(model, list(accumulate(masses, initial=outside)))
        model, before = self._table
        index = bisect_right(model.panels, t.lower(), key=lambda panel: panel.left.upper()) - 1
        if index < 1 or not model.panels[index].left <= t:
            return before[0] + model.integral(None, t)
        return before[index] + model.integral(model.panels[index].left, t)

    def sigma_ball(self, t: arb, derivative: int = 0) -> arb:
        if derivative == 1:
            return enclose(self._density, {"x": t})
        if derivative:
            return taylor(self._density, {"x": arb_series([t, 1])}, derivative)[derivative - 1] * factorial(
                derivative - 1
            )
        if self._sigmoid is not None:
            return enclose(self._sigmoid, {"x": t})
        return self._integral_up_to(t)

    def complement_ball(self, t: arb) -> arb:
        return 1 - self.sigma_ball(t)

    def sigma_taylor(self, t: arb, terms: int) -> arb_poly:
        slope = taylor(self._density, {"x": arb_series([t, 1])}, terms - 1) if terms > 1 else arb_poly()
        return slope.integral() + self.sigma_ball(t)

    @cached_property
    def cuts(self) -> list[fmpq]:
        """Points from 0 to 1 whose integer shifts hold φ's rational breakpoints, and lie close together."""
        breakpoints = [x.rational for x in self.core.breakpoints if x.rational is not None]
        return sorted({*(fmpq(j, _CUTS) for j in range(_CUTS + 1)), *(x - x.floor() for x in breakpoints)})

    def sigma_local(self, t: fmpq, radius: fmpq) -> tuple[arb_poly, arb]:
        """A polynomial in s, and its distance from σ(t + s) for |s| <= radius, between two cuts."""
        piece, *others = Function(self._density, t - radius, t + radius).pieces
        fitted = taylor_polynomial(piece.formula, arb(t), arb(radius).upper(), arb((1, -working_bits())))
        if others or fitted is None:
            raise Unsupported(
                f"errors need a kernel that is analytic up to rational breakpoints: see x = {float(t):.3g}"
            )
        return fitted[0].integral() + self.sigma_ball(arb(t)), (fitted[1] * radius).upper()

    def moment_balls(self, count: int) -> list[arb]:
        return [self._weighted(_X**order, order) if order else arb(1) for order in range(count)]

    def _weighted(self, weight: Formula, growth: int) -> arb:
        """The integral of φ times a weight of size at most (1 + |x|)**growth."""
        left, right = self.window(self._density * weight, growth)
        total = Function(self._density * weight, left, right).model().integral()
        if self.support is not None:
            return total
        return total + arb(
            0, (self.decay.tail(arb(-left), growth) + self.decay.tail(arb(right), growth)).upper()
        )

    # Values

    def _sigma(self, x: Value, order: int) -> Value:
        if order == 0:
            return self._mass(x, -1)
        if is_regular(self._density, x):
            if order == 1:
                return evaluate(self._density, {"x": x})
            return from_balls(lambda t: self.sigma_ball(t, order), x)
        piece = Function(self._density, x, x + 1).pieces[0]
        slope = piece.formula
        for _ in range(order - 1):
            slope = derivative(slope)
        return Function(slope, x, piece.right).limit(x, 1)

    def _complement(self, x: Value) -> Value:
        return self._mass(x, 1)

    def _psi(self, x: Value, order: int) -> Value:
        if order or (self._sigmoid is not None and not self.decay.exponential):
            return self._sigma(x + 1, order) - self._sigma(x, order)
        return Function(self._density, x, x + 1).integral()

    def _mass(self, x: Value, side: int) -> Value:
        """The integral of φ on one side of x, taken from the side where it is small."""
        with precision(64):
            estimate = self.sigma_ball(x.ball())
            is_tiny = self.decay.exponential and not estimate * (1 - estimate) > _SMALL_TAIL
        if self._sigmoid is not None and not is_tiny:
            sigma = Function(self._sigmoid, x - 1, x + 1)(x)
            return sigma if side < 0 else 1 - sigma
        small_side = 1 if estimate.mid() > 0.5 else -1
        return self._tail(x, side) if side == small_side else 1 - self._tail(x, -side)

    def _tail(self, x: Value, side: int) -> Value:
        if self.support is not None:
            end = Value(self.support[side > 0])
            return self._between(x, end, side).integral() if x.compare(end) == -side else Value(0)

        def enclose_mass() -> arb:
            reach = self.window(self._density)[side > 0]
            # A bound that is far above φ needs a longer stretch to become negligible.
            for stretch in (1, 4, 16, 64, 256):
                end = x + reach * stretch
                total = self._between(x, end, side).model().integral()
                rest = self._far_mass(end.ball(), side)
                if self._is_slow(self._density) or rest < abs(total) * arb((1, 8 - working_bits())):
                    break
            return total + arb(0, rest)

        return self._value(self._density, enclose_mass, x.grade)

    def _between(self, x: Value, end: Value, side: int) -> Function:
        return Function(self._density, x, end) if side > 0 else Function(self._density, end, x)

    def _far_mass(self, t: arb, side: int) -> arb:
        """As `tail_mass`, but using a bound derived from t on, which is sharper where φ falls ever faster."""
        start = (t * side).lower()
        growth = growth_bound(self._density, rational_ends(start)[0], side) if start >= 1 else None
        if growth is None or not (fall := -growth.rate - max(growth.power, fmpq(0)) / start) > 0:
            return self.tail_mass(t, side)
        # The bound's logarithm falls at least at the rate `fall`.
        local = growth.scale * start ** arb(growth.power) * (growth.rate * start).exp() / fall
        return min(self.tail_mass(t, side).upper(), local.upper())

    def _moment(self, order: int) -> Value:
        if not (self.decay.exponential or self.decay.power > order + 1):
            raise Unsupported(f"the kernel's decay bound is too weak for a moment of order {order}")
        if self._is_even and order % 2:
            return Value(0)
        return self._value(self._density, lambda: self._weighted(_X**order, order), Grade.CERTIFIED)

    def _fourier(self, v: Value) -> Transform:
        cosine, sine = (call(name, _X * constant(v)) for name in ("cos", "sin"))
        return Transform(
            self._value(cosine, lambda: self._weighted(cosine, 0), v.grade),
            Value(0) if self._is_even else self._value(sine, lambda: -self._weighted(sine, 0), v.grade),
        )

    def _value(self, integrand: Formula, enclose_value: Callable[[], arb], grade: Grade) -> Value:
        value = Value.computed(enclose_value, grade, _REACH)
        return frozen(value) if self._is_slow(integrand) else value
