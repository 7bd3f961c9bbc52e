"""A formula on one side of a point, as a finite sum of t**power * log(t)**logs * (analytic in t).

Here x = point + side * t**ramification. This covers removable, algebraic and logarithmic singularities.
"""

import math
from functools import reduce
from typing import NamedTuple

from flint import fmpq

from exactsig.calculus.leading_terms import LeadingTerms
from exactsig.calculus.points import vanishes_by_definition
from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    as_polynomial,
    call,
    constant,
    deflate,
    from_polynomial,
    is_natural,
    nodes,
    variable,
)
from exactsig.numbers import PI, Value

_T = variable("t")
_MAX_RAMIFICATION = 60
_MAX_TERMS = 64


class Term(NamedTuple):
    power: Value
    logs: int
    factor: Formula


class _OutOfClass(Exception):
    """The formula has no such expansion, or it could not be found."""


class _Ramify(Exception):
    """Start again with t replaced by t**args[0], to clear a fractional power."""


class Germ:
    """The expansion. No two terms have the same power and logs, and if power <= 0 the factor is nonzero at 0."""

    def __init__(self, formula: Formula, point: Value, side: int, ramification: int) -> None:
        self.point, self.side, self.ramification = point, side, ramification
        self._leading = LeadingTerms()
        expansions: dict[Formula, list[Term]] = {}
        for node in nodes(formula):
            terms = expansions[node] = self._expand(node, [expansions[arg] for arg in node.args])
            if vanishes_by_definition(node, point) and len(terms) == 1:
                self._leading.declare_zero(terms[0].factor)
        deflated = [self._deflated(term) for term in expansions[formula]]
        if any(sign is None and term.power <= 0 for term, sign in deflated):
            raise _OutOfClass
        self.terms = [term for term, _ in deflated if term.factor is not ZERO]

    @staticmethod
    def of(formula: Formula, point: Value, side: int) -> "Germ | None":
        ramification = 1
        while ramification <= _MAX_RAMIFICATION:
            try:
                return Germ(formula, point, side, ramification)
            except _Ramify as request:
                ramification *= request.args[0]
            except (_OutOfClass, RecursionError):
                break
        return None

    def limit(self) -> Value | None:
        """The limit at the point, or None if the formula is unbounded there."""
        lasting = [term for term in self.terms if term.power <= 0]
        if any(term.power < 0 or term.logs for term in lasting):
            return None
        return self._leading.coefficient(lasting[0].factor, 0) if lasting else Value(0)

    def _expand(self, node: Formula, args: list[list[Term]]) -> list[Term]:
        match node.op:
            case "constant":
                return _analytic(node)
            case "variable":
                return _analytic(constant(self.point) + self.side * _T**self.ramification)
            case "add":
                return _collected([term for terms in args for term in terms])
            case "mul":
                return reduce(_product, args)
            case "pow" if node.args[1].value is not None:
                return self._power(args[0], node.args[1])
            case "pow":
                return self._function("exp", _product(args[1], self._logarithm(args[0])))
            case "log":
                return self._logarithm(args[0])
            case "tan":
                return _product(
                    self._function("sin", args[0]), self._power(self._function("cos", args[0]), -ONE)
                )
            case "sinc":
                return _product(self._function("sin", args[0]), self._power(args[0], -ONE))
            case "select" | "floor" | "opaque" | "undefined":
                raise _OutOfClass
        return self._function(node.op, args[0])

    def _deflated(self, term: Term) -> tuple[Term, int | None]:
        """The term with its factor's zero at 0 divided out, and the new factor's sign if that is known."""
        order, sign = self._leading.order_and_sign(term.factor)
        polynomial = as_polynomial(term.factor) if order else None
        if polynomial is not None and polynomial.degree() <= _MAX_TERMS:
            factor = from_polynomial(polynomial.right_shift(order), "t")
        else:
            factor = deflate(term.factor, order)
        return Term(term.power + order, term.logs, factor), sign

    def _normalised(self, term: Term) -> tuple[Term, int]:
        term, sign = self._deflated(term)
        if sign is None:
            raise _OutOfClass
        return term, sign

    def _monomial(self, terms: list[Term]) -> tuple[Term, int]:
        if len(terms) != 1 or terms[0].logs:
            raise _obstacle(terms)
        return self._normalised(terms[0])

    def _power(self, terms: list[Term], exponent: Formula) -> list[Term]:
        value: Value = exponent.payload
        if is_natural(exponent) and len(terms) == 1:
            (term,) = terms
            return [Term(term.power * value, term.logs * value.floor(), term.factor**exponent)]
        if is_natural(exponent) and value <= _MAX_TERMS:
            return reduce(_product, [terms] * value.floor(), _analytic(ONE))
        term, sign = self._monomial(terms)
        if sign < 0 and (value.rational is None or value.rational.q != 1):
            raise _OutOfClass
        factor = term.factor
        if factor.op == "pow" and factor.args[1].rational is not None and factor.args[1].rational.q > 1:
            # Its base is positive, and one power has a cheaper series than a power of a power.
            factor, exponent = factor.args[0], factor.args[1] * exponent
        return [Term(term.power * value, 0, factor**exponent)]

    def _logarithm(self, terms: list[Term]) -> list[Term]:
        term, sign = self._monomial(terms)
        if sign < 0:
            raise _OutOfClass
        return _collected(
            [Term(Value(0), 1, constant(term.power)), Term(Value(0), 0, call("log", term.factor))]
        )

    def _function(self, name: str, terms: list[Term]) -> list[Term]:
        if not terms:
            return _analytic(call(name, ZERO))
        if len(terms) != 1 or terms[0].logs:
            raise _obstacle(terms)
        (term,) = terms
        if term.power.compare(0) not in (0, 1):
            term, sign = self._normalised(term)
            if term.power < 0 and name == "atan":
                reciprocal = self._function(name, self._power([term], -ONE))
                return _collected(
                    _analytic(constant(PI * fmpq(sign, 2))) + _product(_analytic(-ONE), reciprocal)
                )
        power = term.power.rational
        if power is None or power < 0 or power.q != 1:
            raise _obstacle([term])
        return _analytic(call(name, _T**power * term.factor))


def _analytic(factor: Formula) -> list[Term]:
    return [] if factor is ZERO else [Term(Value(0), 0, factor)]


def _obstacle(terms: list[Term]) -> Exception:
    powers = [term.power.rational for term in terms if not term.logs]
    denominators = [int(power.q) for power in powers if power is not None]
    if len(denominators) == len(terms) and math.lcm(*denominators) > 1:
        return _Ramify(math.lcm(*denominators))
    return _OutOfClass()


def _product(first: list[Term], second: list[Term]) -> list[Term]:
    return _collected(
        [Term(a.power + b.power, a.logs + b.logs, a.factor * b.factor) for a in first for b in second]
    )


def _collected(terms: list[Term]) -> list[Term]:
    """The sum, with terms merged where their powers differ by an integer. What remains can't cancel."""
    merged: list[Term] = []
    for term in terms:
        for place, other in enumerate(merged):
            shift = _integer_difference(term.power, other.power) if term.logs == other.logs else None
            if shift is not None:
                low, high = (other, term) if shift >= 0 else (term, other)
                merged[place] = low._replace(factor=low.factor + _T ** abs(shift) * high.factor)
                break
        else:
            merged.append(term)
    if len(merged) > _MAX_TERMS:
        raise _OutOfClass
    return [term for term in merged if term.factor is not ZERO]


def _integer_difference(first: Value, second: Value) -> int | None:
    difference = first - second
    nearest = int((difference.bounds(20)[0] + fmpq(1, 2)).floor())
    order = difference.compare(nearest)
    if order is None:
        raise _OutOfClass
    return nearest if order == 0 else None
