"""`Operator`: one of the operators of [CS], applied to one function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from flint import arb, fmpq, fmpq_poly

from exactsig.calculus import Function
from exactsig.errors import InputError
from exactsig.formulas import Formula, NumberLike, number
from exactsig.numbers import Grade, Value, enclose_all, magnitude_bits, precision, working_bits
from exactsig.sigmoidal import patches, zeros
from exactsig.sigmoidal.coefficients import Coefficients
from exactsig.sigmoidal.kernels import Kernel, PiecewiseKernel
from exactsig.sigmoidal.line import Line
from exactsig.sigmoidal.series import Series
from exactsig.sigmoidal.terms.runs import GUARD_BITS, hull

if TYPE_CHECKING:
    from exactsig.calculus.extrema import Extremum
    from exactsig.sigmoidal.neurons import Neuron

Key = TypeVar("Key")
# The bits of cancellation that are chased in a sum without end, whose cost grows with the square of the bits.
_DEAR_REACH = 400


class Operator:
    """S_w f, G_w f, F_w f or a truncation of one. `approximate` and the other constructors build it.

    `formula` is f, after any extension. `notes` are remarks and assumptions that its results carry.
    """

    def __init__(
        self,
        name: str,
        kernel: Kernel,
        w: Value,
        N: int | None,
        series: Series,
        function: Function | None,
        line: Line | None,
        notes: Sequence[str] = (),
    ) -> None:
        self.name, self.kernel, self.w, self.N, self.series = name, kernel, w, N, series
        self._function, self._line = function, line
        self.formula: Formula = (line or self.function).formula
        self.interval = None if function is None else (function.left, function.right)
        self.notes = (*notes, *(f"assumed: {text}" for text in kernel.assumptions))
        self.grade = Grade.weakest([self.formula.grade, w.grade, *([function.grade] if function else [])])

    @property
    def function(self) -> Function:
        """f on the interval."""
        if self._function is None:
            raise InputError("interval: this needs one, and none was given")
        return self._function

    def __repr__(self) -> str:
        truncation = "" if self.N is None else f", N = {self.N}"
        return f"<operator {self.name} of {self.formula!s:.200} with {self.kernel}, w = {self.w}{truncation}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from exactsig.numbers import dumps, loads

        return _restored, (loads, dumps({**vars(self), "coefficients": None}))

    # Coefficients and values

    @cached_property
    def coefficients(self) -> Coefficients:
        """k ↦ the integral in square brackets in the operator's definition, with the factor w of F and N."""
        kept = None if self.N is None else range(-self.N, self.N + 1)
        lazily = partial(
            self._lazily,
            is_zero=partial(zeros.coefficient_vanishes, self),
            most_bits=self.series.coefficient_bits,
        )
        return Coefficients(self.series.coefficients, self.series.indices, kept, lazily)

    def _lazily(
        self,
        enclose: Callable[[list[Key]], list[arb]],
        keys: Iterable[Key],
        is_zero: Callable[[Key], bool],
        most_bits: int | None,
    ) -> list[Value]:
        def checked(some: list[Key]) -> list[arb]:
            with _precision_up_to(most_bits):
                balls, zero = enclose(some), arb(0)
            for i in [i for i, ball in enumerate(balls) if zero in ball]:
                if not balls[i].is_zero() and is_zero(some[i]):
                    balls[i] = zero
            return balls

        if most_bits is not None:
            return Value.vector(checked, keys, self.grade, reach=0)
        is_cheap = isinstance(self.kernel, PiecewiseKernel) or self.grade is Grade.ESTIMATED
        return Value.vector(checked, keys, self.grade, None if is_cheap else _DEAR_REACH)

    def __call__(self, x: NumberLike) -> Value:
        return self.values([x])[0]

    def derivative(self, x: NumberLike) -> Value:
        """The derivative at x, from the right where the approximant has a corner."""
        return self.derivatives([x])[0]

    def values(self, points: Iterable[NumberLike]) -> list[Value]:
        """The values at many points, computed together."""
        return self._at(points, derivative=False)

    def derivatives(self, points: Iterable[NumberLike]) -> list[Value]:
        """The derivatives at many points, computed together."""
        return self._at(points, derivative=True)

    def _at(self, points: Iterable[NumberLike], derivative: bool) -> list[Value]:
        ts = [self.w * (x if isinstance(x, Value) else number(x)) for x in points]

        def enclose(positions: list[int]) -> list[arb]:
            chosen = [ts[i] for i in positions]
            with precision(working_bits() + GUARD_BITS + max(0, *(magnitude_bits(t.ball()) for t in chosen))):
                enclose_all([t for t in chosen if t.rational is None])
                balls = self.series.sum.enclose(chosen, derivative)
                return [ball * self.w.ball() for ball in balls] if derivative else balls

        def is_zero(position: int) -> bool:
            return zeros.value_vanishes(self, ts[position], derivative)

        exact = [None] * len(ts) if self.w.rational is None else self.series.sum.exact(ts, derivative)
        computed = (
            self._lazily(enclose, range(len(ts)), is_zero, self.series.value_bits)
            if any(v is None for v in exact)
            else exact
        )
        results: list[Value] = []
        for t, known, other in zip(ts, exact, computed, strict=True):
            value: Any = other if known is None else known * self.w if derivative else known
            # A point that is only estimated makes its value so.
            results.append(value + t * 0 if t.grade is Grade.ESTIMATED else value)
        if self.extra_neuron is None:
            return results
        origin, height = self.extra_neuron
        if derivative:
            return [
                value + height * self.w * self.kernel.phi(t - origin)
                for t, value in zip(ts, results, strict=True)
            ]
        return [
            value - height * self.kernel.complement(t - origin) for t, value in zip(ts, results, strict=True)
        ]

    @cached_property
    def extra_neuron(self) -> tuple[Value, Value] | None:
        """For G, the θ and f(a) of its neuron f(a) σ(wx - θ), which stands for the constant of S."""
        if self.name != "G":
            return None
        start = self.function(self.function.left)
        return None if start.rational == 0 else (self.w * (self.function.left - 1), start)

    def knots(self, most: int = 2000) -> list[Value]:
        """Up to `most` evenly spread points of the interval where a spline's pieces meet, or else wx is whole."""
        lower, upper = (hull(self.w * end)[0] for end in (self.function.left, self.function.right))
        phases = sorted({knot - knot.floor() for knot in getattr(self.kernel, "knots", [fmpq(0)])})
        first, last = int(lower.floor()), int(upper.ceil())
        cells = range(first, last + 1, (last - first) * len(phases) // most + 1)
        return [
            Value(t) / self.w for cell in cells for phase in phases if lower <= (t := cell + phase) <= upper
        ]

    # Other forms

    def neurons(self) -> list[Neuron]:
        """A finite operator as the sum of coefficient σ(weight x - threshold)."""
        from exactsig.sigmoidal.neurons import neurons

        return neurons(self)

    def to_numpy(self) -> Callable[[Any], Any]:
        """A finite operator as a function on arrays, in plain float64 arithmetic, so with no proved digits."""
        from exactsig.sigmoidal.arrays import numpy_function

        return numpy_function(self)

    def to_sympy(self, digits: int = 30) -> Any:
        """The operator as an expression in the symbol x. A coefficient that is not exact shows `digits` digits."""
        from exactsig.sigmoidal.symbolic import expression

        return expression(self, digits)

    def interior_coefficient(self) -> Any:
        """For a polynomial f: c_k in the symbols k and w, for the k whose shift of φ lies within [a, b]."""
        from exactsig.sigmoidal.symbolic import interior_coefficient

        return interior_coefficient(self)

    def _repr_latex_(self) -> str:
        from exactsig.sigmoidal.symbolic import definition_latex

        return definition_latex(self)

    # Errors on the interval

    def sup_error(self, exact: bool = False) -> Extremum:
        """The supremum of the distance to f, with its `location`."""
        from exactsig.sigmoidal.accuracy import sup_error

        return sup_error(self, exact)

    def l1_error(self, exact: bool = False) -> Value:
        from exactsig.sigmoidal.accuracy import l1_error

        return l1_error(self, exact)

    def l2_error(self, exact: bool = False) -> Value:
        from exactsig.sigmoidal.accuracy import l2_error

        return l2_error(self, exact)

    def error_bound(self, nu: NumberLike | None = None, constant: NumberLike | None = None) -> Value:
        """The bound of [CS] on the sup error, with explicit constants."""
        from exactsig.sigmoidal.accuracy import error_bound

        return error_bound(self, nu, constant)

    # Balls, at the working precision

    def patches(self, lower: Value | None = None, upper: Value | None = None) -> list[patches.Patch]:
        """The approximant from lower to upper, by default on the interval, as polynomials with error bounds."""
        with _precision_up_to(self.series.value_bits):
            return patches.patches(self, *self._window(lower, upper))

    def exact_pieces(
        self, lower: Value | None = None, upper: Value | None = None
    ) -> list[tuple[Value, Value, fmpq_poly]] | None:
        """The approximant as (left, right, polynomial in x), if it is made of rational polynomials there."""
        return patches.exact_pieces(self, *self._window(lower, upper))

    def _window(self, lower: Value | None, upper: Value | None) -> tuple[Value, Value]:
        return self.function.left if lower is None else lower, self.function.right if upper is None else upper

    def height(self) -> arb:
        """An upper bound of |f| wherever the operator uses it, which is not finite if none is known."""
        from exactsig.sigmoidal.targets import height

        return height(self.function) if self._line is None else self._line.height()


def _precision_up_to(bits: int | None) -> AbstractContextManager[None]:
    return precision(min(working_bits(), bits or working_bits()))


def _restored(loads: Callable[[bytes], dict[str, Any]], state: bytes) -> Operator:
    operator = object.__new__(Operator)
    vars(operator).update({name: value for name, value in loads(state).items() if name != "coefficients"})
    return operator
