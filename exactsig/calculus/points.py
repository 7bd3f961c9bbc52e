"""Points on the line: simple zeros of formulas, rationals between numbers, and signs there."""

from collections import Counter
from dataclasses import dataclass

from flint import acb, arb, arb_series, fmpq

from exactsig.errors import Undecided
from exactsig.formulas import (
    ZERO,
    Formula,
    as_polynomial,
    enclose,
    enclose_analytic,
    evaluate,
    nodes,
    replace,
    split_coefficient,
    taylor,
)
from exactsig.numbers import Grade, Value, ball_sign, precision, simplest_between, working_bits

_BITS = (64, 256, 1024, 4096)
_MAX_FACTORS = 64
_EXTRA_BITS = (0, 128, 512, 2048, 8192)


def hull(lower: fmpq, upper: fmpq) -> arb:
    return arb((lower + upper) / 2, (upper - lower) / 2)


def depth_bits(lower: fmpq, upper: fmpq) -> int:
    """The bits spent on telling the ends of the interval apart."""
    return int((max(abs(lower), abs(upper)) / (upper - lower)).floor().bit_length())


def probes(lower: fmpq, upper: fmpq, parts: int) -> list[tuple[fmpq, fmpq]]:
    """A few scattered ones of so many equal parts of the interval."""
    starts = [lower + (upper - lower) * fmpq(k, 29) for k in (3, 10, 16, 23)]
    return [(start, start + (upper - lower) / max(parts, 8)) for start in starts]


def gap(left: Value, right: Value) -> tuple[fmpq, fmpq]:
    """Rationals with left <= lower < upper <= right, each close to its end."""
    if left.rational is not None and right.rational is not None and left.rational < right.rational:
        return left.rational, right.rational
    for bits in _BITS:
        (outer_lower, lower), (upper, outer_upper) = left.bounds(bits // 3), right.bounds(bits // 3)
        if 1024 * max(lower - outer_lower, outer_upper - upper) < upper - lower:
            return lower, upper
    raise Undecided(f"can't separate the points near x = {shown(left)}")


def between(left: Value, right: Value) -> fmpq:
    """A simple rational in the middle third."""
    lower, upper = gap(left, right)
    return simplest_between((2 * lower + upper) / 3, (lower + 2 * upper) / 3)


def shown(point: Value) -> str:
    """A point, for a message."""
    return str(point) if point.rational is not None and len(str(point)) <= 12 else point.digits(10)


def sign_at(formula: Formula, point: fmpq) -> int | None:
    if (polynomial := as_polynomial(formula)) is not None:
        return Value(polynomial(point)).sign()
    for bits in _BITS:
        with precision(bits + point.height_bits()):
            sign = ball_sign(enclose(formula, {"x": arb(point)}))
        if sign is not None:
            return sign
    return None


def lost_bits(formula: Formula, point: fmpq) -> int:
    """About how much precision goes to cancellation in the formula at the point, or 0 if that can't be seen."""
    for extra in _EXTRA_BITS:
        with precision(96 + extra):
            if enclose(formula, {"x": arb(point)}).rel_accuracy_bits() > 32:
                return extra
    return 0


def is_regular(formula: Formula, point: Value) -> bool:
    """Whether the formula is plainly analytic at the point. False decides nothing."""
    # A second look is for terms that cancel, as in 1/(1 - erf(x)) at 30.
    for bits in (128, 2048) if point.grade is Grade.EXACT else (128,):
        with precision(bits):
            if enclose_analytic(formula, {"x": acb(point.ball())}).is_finite():
                return True
    return False


def shape(formula: Formula) -> object:
    """What a formula shares with its nonzero rational multiples. It is good for as long as the formula lives."""
    if "shape" not in formula.cache:
        formula.cache["shape"] = _shape(formula)
    return formula.cache["shape"]


def _shape(formula: Formula) -> object:
    scale, rest = split_coefficient(formula)
    if scale == 0:
        return id(formula)
    terms = [_multiple_of(term) for term in (rest.args if rest.op == "add" else (formula,))]
    unit = min(terms, key=lambda term: (term[0] == 0, term[1]))[0] or fmpq(1)
    return frozenset(Counter((coefficient / unit, core) for coefficient, core in terms).items())


def _multiple_of(term: Formula) -> tuple[fmpq, tuple[int, ...]]:
    """A rational coefficient, and the identities of what it multiplies. A constant may hold one too."""
    coefficient, cores = fmpq(1), []
    parts: list[Formula | Value] = [term]
    while parts:
        part = parts.pop()
        if part.rational is not None:
            coefficient *= part.rational
        elif part.op == "mul":
            parts += part.args
        elif isinstance(part, Formula) and part.value is not None:
            parts.append(part.value)
        else:
            cores.append(id(part))
        if len(parts) + len(cores) > _MAX_FACTORS:
            return fmpq(1), (id(term),)
    return coefficient, tuple(sorted(cores))


@dataclass
class SimpleZero:
    """The one zero of a formula in a ball on which the formula's derivative does not vanish."""

    formula: Formula
    ball: arb

    def enclose(self) -> arb:
        """Interval Newton steps, each of which keeps the zero, with more guard bits whenever they stall."""
        bits, guard = working_bits(), 32
        while self.ball.rel_accuracy_bits() < bits and guard <= 2 * bits + 4096:
            with precision(min(max(2 * self.ball.rel_accuracy_bits(), 32), bits) + guard):
                middle = self.ball.mid()
                slope = taylor(self.formula, {"x": arb_series([self.ball, 1])}, 2)[1]
                step = middle - enclose(self.formula, {"x": middle}) / slope
                narrower = step.intersection(self.ball) if step.is_finite() else self.ball
                # A zero at or very near 0 has no relative accuracy to gain.
                if not 4 * narrower.rad() < 3 * self.ball.rad() or narrower.rad() < arb((1, -8 * bits)):
                    guard *= 2
            if narrower.rad() < self.ball.rad():
                self.ball = narrower
        return self.ball

    def value(self) -> Value:
        return Value.vector(_enclose_zeros, [self])[0]


def _enclose_zeros(zeros: list[SimpleZero]) -> list[arb]:
    return [zero.enclose() for zero in zeros]


def vanishes_by_definition(formula: Formula, point: Value) -> bool:
    """Whether the point was found as a zero of this very formula, which no evaluation could confirm."""
    zero = point.args[1] if point.op == "source" else None
    return isinstance(zero, SimpleZero) and shape(zero.formula) == shape(formula)


def value_at(formula: Formula, point: Value) -> Value:
    """The formula's value, in which the parts that define the point as their zero count as exactly zero."""
    zeros = {node: ZERO for node in nodes(formula) if vanishes_by_definition(node, point)}
    return evaluate(replace(formula, zeros) if zeros else formula, {"x": point})
