"""Signs of formulas that touch zero, which subdivision can't settle, by z3's real arithmetic.

Whatever is not algebraic becomes an unknown of which only bounds are known. So "no solution" is a proof,
while a solution is only a candidate for the caller to check.
"""

from collections.abc import Sequence
from typing import Any

import z3
from flint import fmpq

from exactsig.formulas import Formula, constant, enclose, integer_exponent, nodes, substitute, variable
from exactsig.geometry.intervals import negative_point
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Point
from exactsig.geometry.shapes import affine_formula, squared_distance
from exactsig.geometry.signs import Cell, balls
from exactsig.numbers import FUNCTIONS, PI, Value, precision, rational_ends

_MAX_POWER = 64
_RADIUS_BITS = (1, 2, 4, 7, 12, 20, 40, 100)
_RANGES = {"sin": (-1, 1), "cos": (-1, 1), "tanh": (-1, 1), "erf": (-1, 1), "sinc": (-1, 1), "sech": (0, 1)}
_LOWER_BOUNDS = {"exp": 0, "cosh": 1}
_SIGN_KEEPING = ("atan", "sinh", "tanh", "erf")


def counterexample(root: Formula, cell: Cell, seconds: int) -> Point | None:
    """None if the formula is nowhere positive inside the cell; otherwise a candidate point, or ()."""
    translation = _Translation(cell.polytope.dimension, seconds, cell.polytope.bounds)
    walls = [affine_formula(facet.normal, facet.offset) for facet in cell.polytope.facets]
    if cell.ball is not None:
        walls.append(cell.ball.radius**2 - squared_distance(cell.ball.center))
    solver = translation.solver
    solver.add(*(translation.term(g) > 0 for g in [*walls, root]))
    verdict = solver.check()
    if verdict != z3.sat:
        return None if verdict == z3.unsat else ()
    values = [solver.model().eval(x, model_completion=True) for x in translation.point.values()]
    return tuple(fmpq((v.approx(40) if z3.is_algebraic_value(v) else v).as_string()) for v in values)


def bounding_radius(walls: Sequence[Formula], dimension: int) -> int | None:
    """A bound on the coordinates of all points where the walls are nonnegative, if one is found."""
    for bits in _RADIUS_BITS:
        translation = _Translation(dimension, 2, None)
        translation.solver.add(*(translation.term(wall) >= 0 for wall in walls))
        translation.solver.add(
            z3.Or([sign * x > 2**bits for x in translation.point.values() for sign in (1, -1)])
        )
        verdict = translation.solver.check()
        if verdict != z3.sat:
            return 1 << bits if verdict == z3.unsat else None
    return None


class _Translation:
    def __init__(self, dimension: int, seconds: int, bounds: Sequence[tuple[fmpq, fmpq]] | None) -> None:
        self.context, self.bounds = z3.Context(), bounds
        self.solver = z3.SolverFor("QF_NRA", ctx=self.context)
        self.solver.set(timeout=1000 * seconds)
        self.point = {name: z3.Real(name, self.context) for name in coordinates(dimension)}
        self._terms: dict[Formula, Any] = {}

    def number(self, value: fmpq | int) -> Any:
        return z3.RealVal(str(fmpq(value)), self.context)

    def term(self, root: Formula) -> Any:
        with precision(96):
            for node in nodes(root):
                if node not in self._terms:
                    self._terms[node] = self._term(node, [self._terms[arg] for arg in node.args])
        return self._terms[root]

    def _term(self, node: Formula, args: list[Any]) -> Any:
        if node.rational is not None:
            return self.number(node.rational)
        match node.op:
            case "variable":
                return self.point[node.payload]
            case "add":
                return z3.Sum(args)
            case "mul":
                return z3.Product(args)
            case "select":
                return z3.If(args[0] < 0, args[1], z3.If(args[0] > 0, args[3], args[2]))
            case "pow" if (exponent := integer_exponent(node)) and 0 < exponent <= _MAX_POWER:
                return z3.Product([args[0]] * exponent)
        unknown = z3.FreshReal(ctx=self.context)
        self.solver.add(*self._facts(node, unknown, args))
        return unknown

    def _facts(self, node: Formula, unknown: Any, args: list[Any]) -> list[Any]:
        facts = []
        if node.op in _RANGES:
            facts += [unknown >= _RANGES[node.op][0], unknown <= _RANGES[node.op][1]]
        if node.op in _LOWER_BOUNDS:
            facts.append(unknown >= _LOWER_BOUNDS[node.op])
        if node.op in (*_SIGN_KEEPING, "log", "exp"):
            before, after = args[0] - int(node.op == "log"), unknown - int(node.op == "exp")
            facts += [(before > 0) == (after > 0), (before < 0) == (after < 0)]
        if node.op == "floor":
            facts += [unknown <= args[0], unknown > args[0] - 1, (args[0] >= 0) == (unknown >= 0)]
        if node.op == "pow":
            facts += self._power_facts(node, unknown, args[0])
        if node.op in FUNCTIONS:
            facts += self._curve_facts(node.op, unknown, args[0])
        if self.bounds is None and node.variables:
            return facts
        ball = enclose(node, balls(self.bounds) if self.bounds else {})
        if ball.is_finite() and abs(ball) < 2**1000 and not abs(ball) < fmpq(1, 2**1000):
            low, high = rational_ends(ball)
            facts += [unknown >= self.number(low), unknown <= self.number(high)]
        if len(node.variables) == 1 and node.op in ("sin", "cos", "tan", "sinc"):
            facts += [sign * unknown >= 0 for sign in (1, -1) if self._is_nonnegative(node * sign)]
        return facts

    def _curve_facts(self, name: str, y: Any, x: Any) -> list[Any]:
        """The side of its tangent on which y = name(x) lies, and the first arch of sin and cos."""
        if name == "exp":
            return [y >= 1 + x]
        if name == "log":
            return [y <= x - 1]
        facts = []
        if name in ("sin", "tanh", "atan", "sinh"):
            gap = y - x if name == "sinh" else x - y
            facts += [z3.Implies(sign * x >= 0, sign * gap >= 0) for sign in (1, -1)]
        if name in ("sin", "cos"):
            pi = self.term(constant(PI))
            angle = x if name == "sin" else x + pi / 2
            facts += [
                z3.Implies(z3.And(sign * angle >= 0, sign * angle <= pi), sign * y >= 0) for sign in (1, -1)
            ]
        return facts

    def _power_facts(self, node: Formula, unknown: Any, base: Any) -> list[Any]:
        exponent = node.args[1].rational
        facts = [z3.Implies(base > 0, unknown > 0)]
        if exponent is None or exponent.q != 1 or exponent.p % 2 == 0:
            facts.append(unknown >= 0 if exponent is not None else z3.Implies(base == 0, unknown >= 0))
        if exponent is not None and exponent != 0 and abs(exponent.p) <= 8 and exponent.q <= 4:
            left, right = z3.Product([unknown] * int(exponent.q)), z3.Product([base] * abs(int(exponent.p)))
            if exponent < 0:
                # A pole is a null set. Any value will do there, so long as it is no counterexample.
                facts.append(z3.Implies(base == 0, unknown == 0))
            defined = base >= 0 if exponent > 0 else base != 0 if exponent.q == 1 else base > 0
            facts.append(z3.Implies(defined, left == right if exponent > 0 else left * right == 1))
        return facts

    def _is_nonnegative(self, node: Formula) -> bool:
        (name,) = node.variables
        assert self.bounds is not None
        low, high = self.bounds[list(self.point).index(name)]
        return negative_point(substitute(node, {name: variable("x")}), Value(low), Value(high))[0] is False
