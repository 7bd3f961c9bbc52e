"""Asking z3. It decides every question that is algebraic, and proves some that are not."""

from typing import Any

import z3
from flint import arb, fmpq, fmpq_poly

from exactsig.numbers import Value, precision, rational_ends, real_roots, simplest_between
from proofs.decision.boxes import Point
from proofs.decision.points import is_undefined_at, rough_sign_at, sign_at
from proofs.decision.question import Fails, Finding, Holds, Question, Undefined
from proofs.decision.translation import Translation

# z3 is told this many bits of a transcendental constant; more would slow its root isolation.
_CONSTANT_BITS = 64
_ROUNDINGS = (4, 12, 40)


class Solver:
    def __init__(self, question: Question) -> None:
        self.question = question
        with precision(_CONSTANT_BITS):
            self.translation = Translation(question.box)
            margin, self._defined = self.translation.term(question.margin)
        self._conditions = self.translation.conditions()
        tests = {-1: margin < 0, 1: margin > 0, 0: margin == 0}
        self._violated = z3.Or([test for sign, test in tests.items() if sign not in question.allowed])
        self._is_spent = False
        # The bounds on transcendental functions are mostly linear, so linear reasoning gets the first turn.
        self._is_linearising = not self.is_complete

    @property
    def is_complete(self) -> bool:
        return self.translation.is_exact

    def attempt(self, seconds: float) -> Finding | None:
        if self._is_spent:
            return None
        method = "z3" if self.is_complete else "z3, with polynomial bounds on the other functions"
        outcome, point = self._search(seconds, self._defined, self._violated)
        if outcome == z3.sat:
            return Fails(method, self._simplified(point)) if self._is_witness(point) else None
        if outcome == z3.unsat and not self.question.margin.is_total:
            outcome, point = self._search(seconds, z3.Not(self._defined))
            if outcome == z3.sat and self.is_complete and is_undefined_at(self.question.margin, point):
                return Undefined(point)
        self._is_linearising = False
        return Holds(method) if outcome == z3.unsat else None

    def _search(self, seconds: float, *wanted: Any) -> tuple[Any, Point]:
        context = self.translation.context
        solver = z3.SimpleSolver(ctx=context) if self._is_linearising else z3.SolverFor("QF_NRA", ctx=context)
        solver.set(timeout=max(1, int(1000 * seconds)))
        solver.add(*self._conditions, *wanted)
        outcome = solver.check()
        if outcome != z3.sat:
            return outcome, {}
        self._is_spent = True
        model = solver.model()
        variables = self.translation.variables.items()
        return outcome, {name: _value(model.eval(term, model_completion=True)) for name, term in variables}

    def _simplified(self, point: Point) -> Point:
        """A witness that is easier to read, if one lies close by."""
        for bits in _ROUNDINGS:
            blurred = {name: value.ball() + arb(0, arb(2) ** -bits) for name, value in point.items()}
            near = {name: Value(simplest_between(*rational_ends(ball))) for name, ball in blurred.items()}
            sign = rough_sign_at(self.question.margin, near)
            if sign and sign not in self.question.allowed and self._is_in_range(near):
                return near
        return point

    def _is_in_range(self, point: Point) -> bool:
        return all(self.question.box[name].contains(value) for name, value in point.items())

    def _is_witness(self, point: Point) -> bool:
        """Check z3's point in our own arithmetic. An exact model stands even if that can't tell."""
        sign = sign_at(self.question.margin, point)
        if self.is_complete:
            return sign not in self.question.allowed
        return self._is_in_range(point) and sign is not None and sign not in self.question.allowed


def _value(numeral: Any) -> Value:
    if z3.is_rational_value(numeral):
        return Value(fmpq(numeral.as_string()))
    # z3 counts the real roots from 1, in ascending order.
    polynomial = fmpq_poly([fmpq(coefficient.as_string()) for coefficient in numeral.poly()])
    return real_roots(polynomial)[int(numeral.index()) - 1]
