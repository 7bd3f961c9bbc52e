"""Piecewise-linear functions on the line, and the networks and responses that they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from exactsig.formulas import exact_coefficients
from exactsig.numbers import Value, to_rational
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.network import Network
from exactsig.relu.responses import GeneralizedResponse


class Line(NamedTuple):
    intercept: Value
    slope: Value

    @classmethod
    def through(cls, start: tuple[Value, Value], end: tuple[Value, Value]) -> Line:
        slope = (end[1] - start[1]) / (end[0] - start[0])
        return cls(start[1] - slope * start[0], slope)

    def at(self, x: Value) -> Value:
        height: Value = self.intercept + self.slope * x
        return height

    def less(self, other: Line) -> Line:
        return Line(self.intercept - other.intercept, self.slope - other.slope)


class Bend(NamedTuple):
    """Adds jump + kink * (x - position) to the right of the position. `jump` is None at a plain knot."""

    position: Value
    kink: Value
    jump: Value | None


@dataclass
class Polyline:
    """Built from left to right."""

    first: Line
    bends: list[Bend] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.last = self.first

    def turn(self, position: Value, line: Line) -> None:
        """Go on along a line that meets the last one at the position."""
        self.bends.append(Bend(position, line.slope - self.last.slope, None))
        self.last = line

    def cross(self, left: Value, right: Value, line: Line) -> None:
        """Go over to any line with two neurons: by a ramp from left to right, or a jump if they are one."""
        if left is right:
            change = line.less(self.last)
            self.bends.append(Bend(left, change.slope, change.at(left)))
            self.last = line
        else:
            self.turn(left, Line.through((left, self.last.at(left)), (right, line.at(right))))
            self.turn(right, line)

    @property
    def neurons(self) -> int:
        return sum(1 if bend.jump is None else 2 for bend in self.bends)

    @property
    def is_continuous(self) -> bool:
        return self.neurons == len(self.bends)

    def network(self, neurons: int, places: int, ramp: Value) -> Network:
        """With irrational weights rounded to so many digits, and a ramp of that width for each jump."""
        knots: list[tuple[Value, Value]] = []
        for bend in self.bends:
            kink = rounded(bend.kink, places)
            if bend.jump is None:
                knots.append((rounded(bend.position, places), kink))
            else:
                is_rational = bend.position.rational is not None
                position = bend.position if is_rational else ramp * (bend.position / ramp).floor()
                steepness = rounded(bend.jump, places) / ramp
                knots += [(position, steepness), (position + ramp, kink - steepness)]
        knots += [(Value(0), Value(0))] * (neurons - len(knots))
        intercept, slope = (rounded(number, places) for number in self.first)
        return Network(
            [[1]] * neurons, [-t for t, _ in knots], [kink for _, kink in knots], [slope], intercept
        )

    def response(self, places: int) -> GeneralizedResponse:
        """Rounded in the same way, except that each jump stays exactly in its place."""
        terms = []
        for position, kink, jump in self.bends:
            place, slope = rounded(position, places) if jump is None else position, rounded(kink, places)
            height = Value(0) if jump is None else rounded(jump, places)
            terms.append(([1, -place], [slope, height - slope * place]))
        return GeneralizedResponse([rounded(number, places) for number in self.first[::-1]], terms)


def rounded(number: Value, places: int) -> Value:
    """A rational itself, or a decimal near the number at the working precision."""
    if number.rational is not None:
        return number
    ball = number.ball()
    return Value(0 if ball.contains(0) else to_rational(ball.mid().str(places, radius=False)))


def joined(pieces: Sequence[tuple[Value, Value, Line]]) -> Polyline:
    """The polyline of fewest neurons that follows each line on its interval."""
    polyline = Polyline(pieces[0][2])
    for (_, left, before), (right, _, line) in pairwise(pieces):
        change = line.less(before)
        if change.slope == 0 and change.intercept == 0:
            continue
        if change.at(left) * change.at(right) <= 0:
            polyline.turn(left if left == right else -change.intercept / change.slope, line)
        else:
            polyline.cross(left, left if left == right else right, line)
    return polyline


def target_polyline(problem: Regression) -> Polyline | None:
    """The target itself, if it is plainly piecewise linear wherever there is mass."""
    pieces = []
    for low, high in problem.support:
        for piece in problem.target.restricted(low, high).pieces:
            coefficients = exact_coefficients(piece.formula)
            if coefficients is None or any(coefficient != 0 for coefficient in coefficients[2:]):
                return None
            pieces.append((piece.left, piece.right, Line(*[*coefficients, Value(0)][:2])))
    return joined(pieces)
