"""Signs of formulas that touch zero, which subdivision can't settle, by z3's real arithmetic.

Whatever is not algebraic becomes an unknown of which only bounds are known. So "no solution" is a proof,
while a solution is only a candidate for the caller to check.
"""

from typing import Any

import z3
from flint import fmpq

from exactsig.formulas import Formula, enclose, integer_exponent, nodes, substitute, variable
from exactsig.geometry.intervals import negative_point
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Point
from exactsig.geometry.signs import Cell, balls
from exactsig.numbers import Value, rational_ends

_MAX_POWER = 64
_RANGES = {"sin": (-1, 1), "cos": (-1, 1), "tanh": (-1, 1), "erf": (-1, 1), "sinc": (-1, 1), "sech": (0, 1)}
_LOWER_BOUNDS = {"exp": 0, "cosh": 1}
_SIGN_KEEPING = ("atan", "sinh", "tanh", "erf")


def counterexample(root: Formula, cell: Cell, seconds: int) -> Point | None:
    """None if the formula is nowhere positive inside the cell; otherwise a candidate point, or ()."""
    translation = _Translation(cell)
    solver = translation.solver
    solver.set(timeout=1000 * seconds)
    solver.add(translation.term(root) > 0)
    verdict = solver.check()
    if verdict != z3.sat:
        return None if verdict == z3.unsat else ()
    values = [solver.model().eval(x, model_completion=True) for x in translation.point.values()]
    return tuple(fmpq((v.approx(40) if z3.is_algebraic_value(v) else v).as_string()) for v in values)


class _Translation:
    def __init__(self, cell: Cell) -> None:
        self.context = z3.Context()
        self.solver = z3.SolverFor("QF_NRA", ctx=self.context)
        self.bounds = cell.polytope.bounds
        self.point = {name: z3.Real(name, self.context) for name in coordinates(len(self.bounds))}
        xs = self.point.values()
        for facet in cell.polytope.facets:
            height = z3.Sum([self.number(a) * x for a, x in zip(facet.normal, xs, strict=True)])
            self.solver.add(height + self.number(facet.offset) > 0)
        if cell.ball is not None:
            offsets = [x - self.number(c) for x, c in zip(xs, cell.ball.center, strict=True)]
            self.solver.add(z3.Sum([d * d for d in offsets]) < self.number(cell.ball.radius**2))

    def number(self, value: fmpq | int) -> Any:
        return z3.RealVal(str(fmpq(value)), self.context)

    def term(self, root: Formula) -> Any:
        terms: dict[Formula, Any] = {}
        for node in nodes(root):
            terms[node] = self._term(node, [terms[arg] for arg in node.args])
        return terms[root]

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
        ball = enclose(node, balls(self.bounds))
        if ball.is_finite() and abs(ball) < 2**1000 and not abs(ball) < fmpq(1, 2**1000):
            low, high = rational_ends(ball)
            facts += [unknown >= self.number(low), unknown <= self.number(high)]
        if len(node.variables) == 1 and node.op in ("sin", "cos", "tan", "sinc"):
            facts += [sign * unknown >= 0 for sign in (1, -1) if self._is_nonnegative(node * sign)]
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
        low, high = self.bounds[list(self.point).index(name)]
        return negative_point(substitute(node, {name: variable("x")}), Value(low), Value(high))[0] is False
