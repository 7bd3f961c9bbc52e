"""Formulas as z3 terms over the reals.

Roots and quotients become fresh variables, with side conditions that some value always meets, so that they
can't make a question vacuous. A transcendental value becomes a fresh variable too, of which less is known.
"""

import operator
from collections import defaultdict
from functools import reduce
from typing import Any

import z3
from flint import fmpq

from exactsig.formulas import Formula, enclose, nodes
from exactsig.numbers import Value, magnitude_bits, rational_ends
from proofs.decision.axioms import FACTS
from proofs.decision.boxes import Box, balls

# Past these a power, or a floor, is treated as an unknown function.
_MAX_POWER = 300
_MAX_ROOT = 60
_MAX_FLOOR_STEPS = 200
_MAX_MAGNITUDE_BITS = 4096


class Translation:
    """`is_exact` says that the side conditions fix every fresh variable, so that a model is a real point."""

    def __init__(self, box: Box) -> None:
        # A context of its own makes the answer independent of earlier questions and of other threads.
        self.context = z3.Context()
        self.box = box
        self.is_exact = True
        self.variables = {name: z3.Real(name, self.context) for name in box}
        self._always = z3.BoolVal(True, self.context)
        self._conditions: list[Any] = []
        self._unknowns: dict[tuple[Any, ...], Any] = {}
        self._graphs: dict[str, dict[int, tuple[Any, ...]]] = defaultdict(dict)
        for name, side in box.items():
            if side.lower is not None:
                self._conditions.append(self._constant(side.lower) <= self.variables[name])
            if side.upper is not None:
                self._conditions.append(self.variables[name] <= self._constant(side.upper))

    def conditions(self) -> list[Any]:
        """The ranges, and all that is known of the fresh variables."""
        facts = [fact for name, graph in self._graphs.items() for fact in FACTS[name](list(graph.values()))]
        return self._conditions + facts

    def term(self, root: Formula) -> tuple[Any, Any]:
        """The value, and a condition under which the formula is defined."""
        terms: dict[Formula, Any] = {}
        defined: dict[Formula, Any] = {}
        for node in nodes(root):
            args, domains = [terms[arg] for arg in node.args], [defined[arg] for arg in node.args]
            if node.op == "select":
                terms[node] = _choose(*args)
                domains = [] if node.is_total else [domains[0], _choose(args[0], *domains[1:])]
            else:
                terms[node], own_domain = self._node(node, args)
                domains.append(own_domain)
            defined[node] = self._always if node.is_total else z3.And(domains)
        return terms[root], defined[root]

    def _node(self, node: Formula, args: list[Any]) -> tuple[Any, Any]:
        match node.op:
            case "variable":
                return self.variables[node.payload], self._always
            case "constant":
                return self._constant(node.payload), self._always
            case "undefined":
                return self._rational(fmpq(0)), z3.Not(self._always)
            case "add" | "mul":
                return reduce(getattr(operator, node.op), args), self._always
            case "floor":
                return self._floor(node.args[0], args[0]), self._always
            case "pow" if _is_algebraic_power(node.args[1].rational):
                return self._power(args[0], node.args[1].payload.rational)
            case "pow":
                base, exponent = args
                power = self._on_graph("exp", exponent * self._log(base))[1]
                at_zero = z3.If(exponent == 0, self._rational(fmpq(1)), 0)
                return z3.If(base == 0, at_zero, power), z3.Or(base > 0, z3.And(base == 0, exponent >= 0))
            case "log":
                return self._log(args[0]), args[0] > 0
            case "tan":
                _, cos, sin = self._on_graph("circle", args[0])
                return sin * self._reciprocal(cos), cos != 0
        return self._entire(node.op, args[0]), self._always

    def _entire(self, name: str, argument: Any) -> Any:
        if name in FACTS:
            return self._on_graph(name, argument)[1]
        if name in ("cos", "sin", "sinc"):
            _, cos, sin = self._on_graph("circle", argument)
            sinc = z3.If(argument == 0, 1, sin * self._reciprocal(argument)) if name == "sinc" else None
            return {"cos": cos, "sin": sin, "sinc": sinc}[name]
        rising, falling = (self._on_graph("exp", side)[1] for side in (argument, -argument))
        self._conditions.append(rising * falling == 1)
        if name == "sech":
            return 2 * self._reciprocal(rising + falling)
        return {"sinh": rising - falling, "cosh": rising + falling}[name] / 2

    def _constant(self, value: Value) -> Any:
        if value.rational is not None:
            return self._rational(value.rational)
        args = [self._constant(operand) for operand in value.operands]  # type: ignore[arg-type]
        match value.op:
            case "add" | "mul":
                return reduce(getattr(operator, value.op), args)
            case "div":
                return args[0] * self._reciprocal(args[1])
            case "pow" if _is_algebraic_power(value.args[1].rational):
                return self._power(args[0], value.args[1].rational)[0]
        names = {"root": f"root {value.args}", "source": f"source {id(value)}"} if not args else {}
        unknown = self._unknown(names.get(value.op, value.op), *args)
        # Unary plus rounds a ball that was refined earlier. Only a root's has to stay as it is.
        ball = value.ball() if value.op == "root" else +value.ball()
        if value.op == "root" or (ball.is_finite() and abs(magnitude_bits(ball)) < _MAX_MAGNITUDE_BITS):
            lower, upper = map(self._rational, rational_ends(ball))
            self._conditions += [lower <= unknown, unknown <= upper]
        if value.op == "root":  # its ball holds no other root
            coefficients = [self._rational(fmpq(c)) for c in reversed(value.args[0])]
            self._conditions.append(reduce(lambda total, c: total * unknown + c, coefficients) == 0)
        else:
            self.is_exact = False
        return unknown

    def _rational(self, rational: fmpq) -> Any:
        return z3.RealVal(str(rational), self.context)

    def _unknown(self, name: str, *arguments: Any) -> Any:
        """The one variable that stands for this function of these arguments."""
        # z3 reuses the id of a term that has been freed, so the arguments are kept.
        key = (name, *(argument.get_id() for argument in arguments))
        if key not in self._unknowns:
            self._unknowns[key] = (z3.FreshReal(ctx=self.context), arguments)
        return self._unknowns[key][0]

    def _reciprocal(self, term: Any) -> Any:
        inverse = self._unknown("reciprocal", term)
        self._conditions.append(z3.Or(term == 0, inverse * term == 1))
        return inverse

    def _power(self, base: Any, exponent: fmpq) -> tuple[Any, Any]:
        domain = self._always
        if exponent.q > 1:
            root, domain = self._unknown(f"root {exponent.q}", base), base >= 0
            self._conditions.append(
                z3.Implies(domain, z3.And(root >= 0, _raise(root, int(exponent.q)) == base))
            )
            base = root
        if exponent.p < 0:
            base, domain = self._reciprocal(base), z3.And(domain, base != 0)
        return (_raise(base, abs(int(exponent.p))) if exponent.p else self._rational(fmpq(1))), domain

    def _floor(self, argument: Formula, term: Any) -> Any:
        step = self._unknown("floor", term)
        self._conditions += [step <= term, term < step + 1]
        span = enclose(argument, balls(self.box))
        if span.is_finite() and 2 * span.rad() < _MAX_FLOOR_STEPS and span.abs_upper() < 2**64:
            first, last = (int(end.floor()) for end in rational_ends(span))
            self._conditions.append(z3.Or([step == k for k in range(first, last + 1)]))
        else:
            self.is_exact = False
        return step

    def _on_graph(self, name: str, argument: Any) -> tuple[Any, ...]:
        self.is_exact = False
        parts = ("cos", "sin") if name == "circle" else (name,)
        point = (argument, *(self._unknown(part, argument) for part in parts))
        return self._graphs[name].setdefault(argument.get_id(), point)

    def _log(self, argument: Any) -> Any:
        logarithm = self._unknown("log", argument)
        self._conditions.append(z3.Implies(argument > 0, self._on_graph("exp", logarithm)[1] == argument))
        return logarithm


def _is_algebraic_power(exponent: fmpq | None) -> bool:
    return exponent is not None and abs(exponent.p) <= _MAX_POWER and exponent.q <= _MAX_ROOT


def _choose(switch: Any, negative: Any, zero: Any, positive: Any) -> Any:
    if zero.eq(negative):
        return z3.If(switch <= 0, negative, positive)
    return z3.If(switch < 0, negative, positive if zero.eq(positive) else z3.If(switch == 0, zero, positive))


def _raise(base: Any, exponent: int) -> Any:
    if exponent == 1:
        return base
    half = _raise(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
