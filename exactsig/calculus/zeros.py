"""All the zeros of a formula that is smooth on an open interval."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import starmap

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.calculus.envelopes import Approach
from exactsig.calculus.exponentials import factoring_at
from exactsig.calculus.guesses import exact_zero, simple_parts
from exactsig.calculus.points import SimpleZero, depth_bits, gap, hull, lost_bits, probes, shown, sign_at
from exactsig.errors import Undecided
from exactsig.formulas import (
    Formula,
    as_polynomial,
    enclose,
    exact_coefficients,
    taylor,
    vanishes_around,
)
from exactsig.numbers import (
    Value,
    precision,
    rational_ends,
    real_roots,
    simplest_between,
)

# Intervals looked at in one search.
MAX_STEPS = 200_000
# FLINT factors, and isolates all the complex roots. Past this degree a search is faster, though not exact.
MAX_ROOT_DEGREE = 200
# With coefficients longer than this, roots may cluster so tightly that isolating them takes minutes.
_LONG_BITS = 1000
_CENTERED_ORDER = 10
# Bisection depths at which a cluster is tested for a multiple zero with a closed form, and at which it is given up.
_GUESS_DEPTHS = (12, 40, 100)
_MAX_DEPTH = 400
_CUTS = (fmpq(1, 2), fmpq(15, 32), fmpq(17, 31), fmpq(3, 7))


@dataclass
class Zeros:
    """Every zero is one of `points`, or lies in one of the tiny `doubts`, where nothing could be decided."""

    points: list[Value] = field(default_factory=list)
    doubts: list[tuple[Value, Value]] = field(default_factory=list)
    # The exception: the formula is zero throughout, and no point is listed.
    is_everywhere: bool = False


def factors(formula: Formula) -> list[Formula]:
    """Simpler formulas whose zeros, together, are those of this one."""
    if formula.op == "mul":
        return [factor for arg in formula.args for factor in factors(arg)]
    if formula.op in ("pow", "tanh", "sinh", "atan", "erf"):
        return factors(formula.args[0])
    return [] if formula.op in ("constant", "exp", "cosh", "sech") else [formula]


def zeros_of(formula: Formula, left: Value, right: Value) -> Zeros:
    """The zeros strictly between left and right. A formula that is identically zero is given none."""
    if (polynomial := as_polynomial(formula)) is not None and polynomial.numer().height_bits() > _LONG_BITS:
        with precision(128):
            if not enclose(formula, {"x": left.ball().union(right.ball())}).contains(0):
                return Zeros([])
    # A root that can't be told from an end is left to the general search, which can live with a doubt.
    with suppress(Undecided):
        if (roots := _polynomial_roots(formula)) is not None:
            return Zeros([root for root in roots if left < root < right])
    # Off centre, since a function is often zero in the middle.
    lower, upper = gap(left, right)
    if vanishes_around(formula, simplest_between((7 * lower + 4 * upper) / 11, (8 * lower + 5 * upper) / 13)):
        return Zeros(is_everywhere=True)
    search = _Search(formula)
    search.open_interval(left, right)
    return search.found


def _polynomial_roots(formula: Formula) -> list[Value] | None:
    if (polynomial := as_polynomial(formula)) is not None:
        if "roots" not in formula.cache:
            formula.cache["roots"] = None if polynomial.degree() > MAX_ROOT_DEGREE else real_roots(polynomial)
        return formula.cache["roots"]  # type: ignore[no-any-return]
    match exact_coefficients(formula):
        case [c, b] if b != 0:
            return [-c / b]
        case [c, b, a] if a != 0:
            discriminant = b * b - 4 * a * c
            if discriminant <= 0:
                return [] if discriminant < 0 else [-b / (2 * a)]
            return [(sign * discriminant.apply("sqrt") - b) / (2 * a) for sign in (-1, 1)]
    return None


def enclose_tightly(formula: Formula, interval: arb, order: int = 0) -> arb:
    """The range of the formula's Taylor coefficient of that order, by Taylor's theorem about the midpoint."""
    terms = _CENTERED_ORDER + order
    middle = taylor(formula, {"x": arb_series([interval.mid(), 1])}, terms)
    last = taylor(formula, {"x": arb_series([interval, 1])}, terms + 1)[terms]
    polynomial = arb_poly([*(middle[k] for k in range(terms)), last])
    for k in range(1, order + 1):
        polynomial = polynomial.derivative() * fmpq(1, k)
    return polynomial(arb(0, interval.rad()))


class _Search:
    def __init__(self, formula: Formula) -> None:
        self.formula, self.found, self.steps = formula, Zeros(), 0
        self.parts = simple_parts(formula)
        # Extra precision for the terms that cancel at the latest cut.
        self.lost = 0

    def open_interval(self, left: Value, right: Value) -> None:
        lower, upper = gap(left, right)
        room = (upper - lower) / 4
        self._closed_interval(*self._step_in(left, 1, room), *self._step_in(right, -1, room))

    def _step_in(self, end: Value, side: int, room: fmpq) -> tuple[fmpq, int]:
        """A rational just inside the end, with the formula's sign there, and no unrecorded zero between them."""
        settled = Approach(end, side).sign(self.formula, room)
        distance = room / 2**64 if settled is None else settled[1]
        near, far = (end + side * distance / 2, end + side * distance)
        inside = simplest_between(*gap(*(near, far)[::side]))
        if settled is not None:
            return inside, settled[0]
        if not (sign := sign_at(self.formula, inside)):
            raise self._failure(inside)
        self.found.doubts.append((end, Value(inside)) if side > 0 else (Value(inside), end))
        return inside, sign

    def _failure(self, near: fmpq) -> Undecided:
        return Undecided(f"can't isolate the zeros of {self.formula!s:.80} near x = {shown(Value(near))}")

    def _closed_interval(self, lower: fmpq, lower_sign: int, upper: fmpq, upper_sign: int) -> None:
        stack = [(lower, lower_sign, upper, upper_sign, 0)]
        while stack:
            lower, lower_sign, upper, upper_sign, depth = stack.pop()
            self.steps += 1
            if self.steps > MAX_STEPS or (self.steps % 512 == 0 and self._is_hopeless(stack)):
                raise Undecided(f"{self.formula!s:.80} varies too fast near x = {shown(Value(lower))}")
            with precision(96 + 4 * depth_bits(lower, upper) + 4 * depth + self.lost):
                if self._settles(lower, upper, lower_sign != upper_sign):
                    continue
            if depth in _GUESS_DEPTHS and self._split_at_closed_form(lower, upper):
                continue
            if depth >= _MAX_DEPTH:
                self.found.doubts.append((Value(lower), Value(upper)))
                continue
            cut, sign = self._cut(lower, upper)
            self.lost = lost_bits(self.formula, cut) if depth % 4 == 3 else self.lost
            stack += [(cut, sign, upper, upper_sign, depth + 1), (lower, lower_sign, cut, sign, depth + 1)]

    def _is_hopeless(self, stack: list[tuple[fmpq, int, fmpq, int, int]]) -> bool:
        """Whether some interval that lies ahead would need more steps than are allowed, to judge by samples."""

        def is_clear(lower: fmpq, upper: fmpq) -> bool:
            with precision(96 + 4 * depth_bits(lower, upper) + lost_bits(self.formula, lower)):
                return self._has_no_zero(hull(lower, upper))

        ahead = stack[:: len(stack) // 4 + 1]
        return any(
            not any(starmap(is_clear, probes(a, b, MAX_STEPS))) for a, _, b, _, depth in ahead if depth < 200
        )

    def _has_no_zero(self, interval: arb) -> bool:
        values = enclose(self.formula, {"x": interval})
        if values != 0:
            return True
        # A ball around a huge range holds zero, even that of 1 + exp(x).
        if not abs(values) < 2**16:
            _, rest = factoring_at(interval.mid()).of(self.formula)
            if enclose(rest, {"x": interval}) != 0:
                return True
        return enclose_tightly(self.formula, interval) != 0

    def _settles(self, lower: fmpq, upper: fmpq, changes_sign: bool) -> bool:
        """Whether the interval holds no zero, or just one, which is then recorded."""
        interval = hull(lower, upper)
        value, slope = (taylor(self.formula, {"x": arb_series([interval, 1])}, 2)[k] for k in (0, 1))
        if not changes_sign:
            return value != 0 or slope != 0 or self._has_no_zero(interval)
        # Newton's method needs a slope that varies little, and that the plain evaluation can see.
        if not 3 * slope.rad() < slope.abs_lower():
            return False
        zero = SimpleZero(self.formula, interval)
        with precision(128):
            exact = exact_zero(self.formula, self.parts, *rational_ends(zero.enclose()), max_bits=40)
        self.found.points.append(exact if exact is not None and lower < exact < upper else zero.value())
        return True

    def _cut(self, lower: fmpq, upper: fmpq) -> tuple[fmpq, int]:
        for fraction in _CUTS:
            cut = lower + (upper - lower) * fraction
            if sign := sign_at(self.formula, cut):
                return cut, sign
        raise self._failure(lower)

    def _split_at_closed_form(self, lower: fmpq, upper: fmpq) -> bool:
        simple = max((1 / (upper - lower)).floor().bit_length() // 2 - 2, 1)
        zero = exact_zero(self.formula, self.parts, lower, upper, max_bits=simple)
        if zero is None or not lower < zero < upper:
            return False
        self.found.points.append(zero)
        self.open_interval(Value(lower), zero)
        self.open_interval(zero, Value(upper))
        return True
