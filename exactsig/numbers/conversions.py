"""A number's ways out: decimal text, floats, `Fraction`, SymPy and mpmath."""

import math
from fractions import Fraction
from typing import Any, Self

from flint import arb, fmpq

from exactsig.errors import InputError, Undecided
from exactsig.numbers import rounding
from exactsig.numbers.balls import dyadic_ends, rational_ends
from exactsig.numbers.context import precision
from exactsig.numbers.node import Grade, Node
from exactsig.numbers.rationals import to_fraction
from exactsig.numbers.refinement import bits_for, refine_all, require_finite, settle


class Convertible(Node):
    """The half of `Value` that converts it to other types."""

    __slots__ = ()

    def refine(self, digits: int) -> Self:
        """Compute `digits` significant digits now, or as many as the precision cap allows."""
        refine_all([self], digits)
        return self

    def digits(self, digits: int = 30) -> str:
        """The value, correctly rounded to `digits` significant digits. Only proved digits are shown."""
        return self._decimal(digits)[0]

    def _decimal(self, digits: int) -> tuple[str, str, str]:
        """The nearest decimal, and the bounds."""

        def rounded(number: arb | fmpq) -> tuple[str, str, str] | None:
            texts = rounding.rounded_texts(rounding.bracket(number, digits), digits)
            return texts if texts[0] else None

        if found := settle(self, bits_for(digits), rounded) or rounded(self._best()):
            return found
        ends = rounding.bracket(self.enclosure, digits)
        return rounding.proved_text(ends, digits), *rounding.rounded_texts(ends, digits)[1:]

    def _best(self) -> fmpq | arb:
        return require_finite(self) if self.rational is None else self.rational

    def _ball_to(self, digits: int) -> arb:
        self.refine(digits)
        if self.rational is None:
            return self.enclosure
        with precision(bits_for(digits)):
            return arb(self.rational)

    def bounds(self, digits: int = 30) -> tuple[fmpq, fmpq]:
        """Rational lower and upper bounds that agree to `digits` digits, where the precision cap allows."""
        best = self.refine(digits)._best()
        if isinstance(best, fmpq):
            return best, best
        # Bounds as long as the cached ball would, when compared with this value, drive its precision ever higher.
        with precision(bits_for(digits) + 16):
            return rational_ends(best.lower())[0], rational_ends(best.upper())[1]

    def to_json(self, digits: int = 30) -> dict[str, str]:
        """The grade, the exact form if there is one, the decimal, and bounds rounded outward."""
        decimal, lower, upper = self._decimal(digits)
        if (grade := str(self.grade)) != "exact":
            return {"grade": grade, "decimal": decimal, "lower": lower, "upper": upper}
        return {
            "grade": grade,
            "exact": self._exact_text(),
            "decimal": decimal,
            "lower": lower,
            "upper": upper,
        }

    def _exact_text(self) -> str:
        if self.rational is not None:
            return str(self.rational)
        from exactsig.numbers.symbolic import as_label, closed_form, sympy_text

        return sympy_text(closed_form(self, as_label))

    def to_float(self, dtype: object = "float64") -> float:
        """The nearest float64, float32, float16 or bfloat16, rounded once, as a Python float."""
        form = rounding.float_format(dtype)
        nearest = settle(self, form.precision + 10, lambda ball: rounding.nearest_float(ball, form))
        if nearest is None:
            nearest = rounding.nearest_float(self._best(), form)
        if nearest is None:
            raise Undecided(f"can't tell which {dtype} is nearest to {self}")
        return nearest

    def to_fraction(self) -> Fraction:
        """The value, if it is known to be rational."""
        if self.rational is None and self.grade is Grade.EXACT:
            # Asking for what no ball can give runs the loop's exact test for a rational.
            settle(self, 1000, lambda _: self.bits > 4000 or None)
        if self.rational is None:
            raise InputError(f"{self} is not known to be rational; bounds() gives rationals around it")
        return to_fraction(self.rational)

    def to_sympy(self, digits: int = 30) -> Any:
        """The exact SymPy number, or at the other grades a `Float` of `digits` digits."""
        import sympy

        from exactsig.numbers.symbolic import closed_form, thawed

        return (
            thawed(closed_form(self))
            if self.grade is Grade.EXACT
            else sympy.Float(self.to_mpmath(digits), digits)
        )

    def to_mpmath(self, digits: int = 30) -> Any:
        """An `mpf` that holds `digits` right digits, whatever mpmath's own precision is."""
        import mpmath

        ball, bits = self._ball_to(digits), bits_for(digits)
        if ball.rel_accuracy_bits() < bits - 8:
            if not (ball.contains(0) and ball.rad() < arb((1, -bits))):
                raise Undecided(f"fewer than {digits} digits of {self} are proved; use to_interval()")
            ball = arb(0)
        mantissa, exponent = ball.mid().man_exp()
        return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(int(mantissa), int(exponent), bits, "n"))

    def to_interval(self, digits: int = 30) -> Any:
        """An `mpmath.iv` interval that contains the value."""
        import mpmath

        ends = dyadic_ends(self._ball_to(digits))
        return mpmath.iv.make_mpf(tuple(mpmath.libmp.from_man_exp(int(m), int(e)) for m, e in ends))

    def __float__(self) -> float:
        return self.to_float()

    def _mpmath_(self, bits: int, _rounding: str) -> Any:
        return self.to_mpmath(math.ceil(bits * math.log10(2)))

    def __str__(self) -> str:
        if self.grade is Grade.EXACT:
            return self._exact_text()
        decimal, lower, upper = self._decimal(15)
        is_settled = rounding.rounded_texts(rounding.bracket(self.enclosure, 15), 15)[0] != ""
        return decimal if is_settled else f"[{lower}, {upper}]"

    def __repr__(self) -> str:
        return f"<{self.grade} {self}>"

    def _repr_latex_(self) -> str:
        import sympy

        if self.grade is Grade.EXACT and len(self._exact_text()) <= 400:
            return f"${sympy.latex(self.to_sympy())}$"
        figures, _, exponent = self.digits(15).partition("e")
        scale = rf" \times 10^{{{exponent.lstrip('+')}}}" if exponent else ""
        return rf"$\approx {figures}{scale}\ \text{{({self.grade})}}$"
