"""A formula as a sum of polynomial(x) exp(rate x), with complex rates."""

from collections.abc import Iterable
from functools import reduce
from operator import add

from flint import acb, acb_poly

from exactsig.formulas import Formula, nodes

_MAX_DEGREE = 60
# Each function of u as a exp(r u) + b exp(-r u): (r, a, b).
_FUNCTIONS: dict[str, tuple[complex, complex, complex]] = {
    "exp": (1, 1, 0),
    "cosh": (1, 0.5, 0.5),
    "sinh": (1, 0.5, -0.5),
    "cos": (1j, 0.5, 0.5),
    "sin": (1j, -0.5j, 0.5j),
}
_OPERATIONS = {"constant", "variable", "add", "mul", "pow", *_FUNCTIONS}

Wave = tuple[acb, acb_poly]
# A rate as multiples of the formula's own rates. Equal keys prove equal rates, which balls can't.
_Key = tuple[int, ...]
_Sum = dict[_Key, Wave]


class _OutOfClass(Exception):
    """The formula is no such sum, or a long one."""


def as_waves(formula: Formula, limit: int) -> list[Wave] | None:
    """At most `limit` pairs (rate, polynomial), at the working precision."""
    order = nodes(formula)
    functions = [node for node in order if node.op in _FUNCTIONS]
    if not formula.is_total or len(functions) > limit or any(node.op not in _OPERATIONS for node in order):
        return None
    expansion = _Expansion(functions, limit)
    found: dict[Formula, _Sum] = {}
    try:
        for node in order:
            found[node] = expansion.of(node, [found[arg] for arg in node.args])
    except _OutOfClass:
        return None
    return list(found[formula].values())


class _Expansion:
    def __init__(self, functions: list[Formula], limit: int) -> None:
        self.functions, self.limit, self.origin = functions, limit, (0,) * len(functions)

    def of(self, node: Formula, args: list[_Sum]) -> _Sum:
        match node.op:
            case "constant":
                return self._polynomial([node.payload.ball()])
            case "variable":
                return self._polynomial([0, 1])
            case "add":
                return self._collected(item for terms in args for item in terms.items())
            case "mul":
                return reduce(self._product, args)
            case "pow":
                if (count := node.args[1].payload.floor()) > _MAX_DEGREE:
                    raise _OutOfClass
                return reduce(self._product, args[:1] * count, self._polynomial([1]))
        return self._function(node, args[0])

    def _polynomial(self, coefficients: list[int]) -> _Sum:
        return {self.origin: (acb(0), acb_poly(coefficients))}

    def _function(self, node: Formula, argument: _Sum) -> _Sum:
        if list(argument) != [self.origin] or (line := argument[self.origin][1]).degree() > 1:
            raise _OutOfClass
        unit, *weights = map(acb, _FUNCTIONS[node.op])
        rate, start = unit * line[1], (unit * line[0]).exp()
        return {
            tuple(sign * (other is node) for other in self.functions): (
                sign * rate,
                acb_poly([weight * start**sign]),
            )
            for sign, weight in zip((1, -1), weights, strict=True)
            if not weight.is_zero()
        }

    def _product(self, first: _Sum, second: _Sum) -> _Sum:
        return self._collected(
            (tuple(map(add, key, other_key)), (rate + other_rate, polynomial * other))
            for key, (rate, polynomial) in first.items()
            for other_key, (other_rate, other) in second.items()
        )

    def _collected(self, items: Iterable[tuple[_Key, Wave]]) -> _Sum:
        total: _Sum = {}
        for key, (rate, polynomial) in items:
            total[key] = rate, total[key][1] + polynomial if key in total else polynomial
            if len(total) > self.limit or polynomial.degree() > _MAX_DEGREE:
                raise _OutOfClass
        return total
