"""What the search for a supremum needs to know of a function."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import Grade, Value, rational_ends, working_bits

ExactPiece = tuple[Value, Value, fmpq_poly]
Window = tuple[fmpq, fmpq]


class Tube(NamedTuple):
    """The function is within `error` of polynomial(x - center) between the two ends.

    Ends that can't be told apart may hold no point at all.
    """

    left: arb
    right: arb
    center: arb
    polynomial: arb_poly
    error: arb


class Curve(ABC):
    """A piecewise continuous function on [start, stop]. A window is a pair of rationals, lower < upper."""

    start: Value
    stop: Value
    grade: Grade = Grade.CERTIFIED
    guard_bits: int = 20
    """The bits that `tubes` is expected to lose."""
    isolated: Sequence[tuple[Value, Value]] = ()
    """Pairs (x, value) that the tubes may miss: values at jumps, and limits at singular points."""

    resolution: fmpq = fmpq(0)
    """The margin that a window needs for its ends to be told from an irrational breakpoint inside it."""

    def hull(self) -> Window:
        """A window that holds the domain, at the working precision."""
        lower, upper = self.start.rational, self.stop.rational
        return (
            rational_ends(self.start.ball().lower())[0] if lower is None else lower,
            rational_ends(self.stop.ball().upper())[1] if upper is None else upper,
        )

    @abstractmethod
    def tubes(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> Iterable[Tube]:
        """Tubes at the working precision that cover just the window's part of the domain, in any order.

        They are for integrals if `in_mean`, and otherwise for the supremum.
        """

    def is_short(self, lower: fmpq, upper: fmpq, in_mean: bool = False) -> bool:
        """Whether the window is better covered by tubes than halved."""
        return True

    def gathered(self, windows: list[Window]) -> list[Window]:
        """Ascending windows that hold the given ones, joined where they are cheaper to cover together."""
        return windows

    def bound(self, lower: fmpq, upper: fmpq) -> arb:
        """A cheap upper bound of the absolute value on a window. It may be infinite."""
        return arb.pos_inf()

    def exact_pieces(self, lower: fmpq, upper: fmpq) -> list[ExactPiece] | None:
        """Rational polynomials in x that cover the window's part of the domain, if the function has them."""
        return None

    def corner(self, lower: fmpq, upper: fmpq) -> Value | None:
        """A point of the window such that the function is proved strictly monotone on either side of it."""
        return None


class Recentred:
    """Expands one tube about other centres, to no more terms than a short stretch needs."""

    def __init__(self, tube: Tube) -> None:
        self.tube = tube
        self._span = (tube.left - tube.center).union(tube.right - tube.center)
        self._derivatives = [(tube.polynomial, tube.polynomial(self._span).abs_upper())]
        self._tolerance = tube.error.max(self._derivatives[0][1] * arb((1, -working_bits()))).upper()

    def about(self, center: arb, radius: arb) -> tuple[arb_poly, arb]:
        """The polynomial in x - center and its error, for the x of the tube within `radius` of `center`."""
        if center is self.tube.center:
            return self.tube.polynomial, self.tube.error
        derivatives, offset = self._derivatives, center - self.tube.center
        if not self._span.contains(offset):
            return self.tube.polynomial(arb_poly([offset, 1])), self.tube.error
        coefficients: list[arb] = []
        power = arb(1)
        while True:
            order = len(coefficients)
            if order == len(derivatives):
                following = derivatives[-1][0].derivative() * (arb(1) / order)
                derivatives.append((following, following(self._span).abs_upper()))
            polynomial, height = derivatives[order]
            rest = height * power  # Lagrange's remainder
            if not rest > self._tolerance:
                return arb_poly(coefficients), self.tube.error + rest
            coefficients.append(polynomial(offset))
            power *= radius
