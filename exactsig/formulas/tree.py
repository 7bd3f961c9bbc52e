"""`Formula`: an immutable expression tree that is never simplified in a way that changes its domain."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

from flint import fmpq

from exactsig.errors import InputError, LimitError, Undecided
from exactsig.numbers import Grade, Value, check_size

# Merging a long sum into a longer one, term by term, would take quadratic time.
_MAX_MERGED_TERMS = 32
MAX_EXPONENT = 10**18


class Formula:
    """A real function of named variables. Equal trees are the same object.

    | `op` | `args` | `payload` |
    |---|---|---|
    | `constant`, `variable`, `undefined` | | the `Value`, the name, the reason |
    | `add`, `mul` | two or more | |
    | `pow` | base, exponent | |
    | `floor`, or one of `numbers.FUNCTIONS` | the argument | |
    | `select` | g, and the results where g < 0, g = 0, g > 0 | |
    | `opaque` | the arguments | a Python callable |
    | `deflate` | g(t), which vanishes to order k at t = 0; it stands for g(t) / t**k | k |
    """

    __slots__ = ("__weakref__", "args", "cache", "grade", "is_total", "op", "payload", "variables")

    op: str
    args: tuple["Formula", ...]
    payload: Any
    variables: frozenset[str]
    grade: Grade
    # Whether it is known to be defined for all real values of its variables.
    is_total: bool
    # What other modules have derived from this tree.
    cache: dict[object, Any]

    @property
    def value(self) -> Value | None:
        return self.payload if self.op == "constant" else None

    @property
    def rational(self) -> fmpq | None:
        return self.payload.rational if self.op == "constant" else None

    def __add__(self, other: object) -> "Formula":
        return add([self, constant(other)])

    def __sub__(self, other: object) -> "Formula":
        return add([self, -constant(other)])

    def __mul__(self, other: object) -> "Formula":
        return multiply([self, constant(other)])

    def __truediv__(self, other: object) -> "Formula":
        return self * constant(other) ** -1

    def __pow__(self, other: object) -> "Formula":
        return power(self, constant(other))

    def __radd__(self, other: object) -> "Formula":
        return constant(other) + self

    def __rsub__(self, other: object) -> "Formula":
        return constant(other) - self

    def __rmul__(self, other: object) -> "Formula":
        return constant(other) * self

    def __rtruediv__(self, other: object) -> "Formula":
        return constant(other) / self

    def __rpow__(self, other: object) -> "Formula":
        return constant(other) ** self

    def __neg__(self) -> "Formula":
        return add([-term for term in self.args]) if _is_short(self, "add") else self * -1

    def __abs__(self) -> "Formula":
        return select(self, -self, ZERO, self)

    def __str__(self) -> str:
        from exactsig.formulas.symbolic import formula_text

        return formula_text(self)

    def __repr__(self) -> str:
        return f"<formula {self}>"

    def to_sympy(self) -> Any:
        from exactsig.formulas.symbolic import to_sympy

        return to_sympy(self)

    def __reduce__(self) -> tuple[Any, ...]:
        order = nodes(self)
        place = {node: index for index, node in enumerate(order)}
        return _from_steps, ([(node.op, node.payload, [place[arg] for arg in node.args]) for node in order],)


_interned: WeakValueDictionary[object, Formula] = WeakValueDictionary()


def _node(op: str, args: tuple[Formula, ...], payload: Any = None, key: object = None) -> Formula:
    key = (op, args, payload) if key is None else key
    if (known := _interned.get(key)) is not None:
        return known
    node = Formula()
    node.op, node.args, node.payload, node.cache = op, args, payload, {}
    node.variables = frozenset([payload] if op == "variable" else ()).union(*(arg.variables for arg in args))
    if op == "constant":
        node.grade = payload.grade
    else:
        node.grade = Grade.ESTIMATED if op == "opaque" else Grade.weakest(arg.grade for arg in args)
    is_partial = op in ("log", "tan", "undefined", "opaque") or (op == "pow" and not is_natural(args[1]))
    node.is_total = not is_partial and all(arg.is_total for arg in args)
    return _interned.setdefault(key, node)


def is_natural(exponent: Formula) -> bool:
    rational = exponent.rational
    return rational is not None and rational.q == 1 and rational.p >= 0


def _is_short(node: Formula, op: str) -> bool:
    return node.op == op and len(node.args) <= _MAX_MERGED_TERMS


def _may_be_dropped(node: Formula) -> bool:
    # A computed constant is lazy, so it may yet turn out to be undefined.
    return node.is_total and node.grade is Grade.EXACT


def constant(source: object) -> Formula:
    """A number as a formula. A formula is returned as it is."""
    if isinstance(source, Formula):
        return source
    value = source if isinstance(source, Value) else Value(source)
    if value.rational is None:
        return _node("constant", (), value, key=id(value))
    check_size(value.rational.height_bits())
    return _node("constant", (), value, key=(value.rational.p, value.rational.q))


def variable(name: str) -> Formula:
    return _node("variable", (), name)


def undefined(reason: str) -> Formula:
    """What a formula is where it has no real value. It may still sit in a branch that is never taken."""
    return _node("undefined", (), reason)


ZERO, ONE = constant(0), constant(1)


def _apply(op: str, args: tuple[Formula, ...], fold: Callable[..., Value]) -> Formula:
    """The node, or its value if all its arguments are constants."""
    for arg in args:
        if arg.op == "undefined":
            return arg
    if any(arg.op != "constant" for arg in args):
        return _node(op, args)
    try:
        value = fold(*(arg.payload for arg in args))
    except LimitError:
        raise
    except InputError as error:
        return undefined(str(error))
    except Undecided:
        return _node(op, args)
    return constant(value) if value.rational is not None else _node("constant", (), value, key=(op, args))


def split_coefficient(term: Formula) -> tuple[fmpq, Formula]:
    """(c, g) with term = c * g and c rational."""
    if term.rational is not None:
        return term.rational, ONE
    if term.op == "mul" and (coefficient := term.args[0].rational) is not None:
        return coefficient, term.args[1] if len(term.args) == 2 else _node("mul", term.args[1:])
    return fmpq(1), term


def add(terms: Iterable[Formula]) -> Formula:
    coefficients: dict[Formula, fmpq] = {}
    originals: dict[Formula, Formula | None] = {}
    for group in terms:
        for term in group.args if _is_short(group, "add") else (group,):
            coefficient, shape = split_coefficient(term)
            is_repeat = shape in coefficients
            coefficients[shape] = coefficients[shape] + coefficient if is_repeat else coefficient
            originals[shape] = None if is_repeat else term
    merged = (originals[shape] or shape * coefficient for shape, coefficient in coefficients.items())
    args = tuple(term for term in merged if term is not ZERO)
    if len(args) < 2:
        return args[0] if args else ZERO
    return _apply("add", args, lambda *values: Value.sum(values))


def multiply(factors: Iterable[Formula]) -> Formula:
    coefficient, rest = fmpq(1), []
    for group in factors:
        for factor in group.args if _is_short(group, "mul") else (group,):
            if factor.rational is None:
                rest.append(factor)
            else:
                coefficient *= factor.rational
                check_size(coefficient.height_bits())
    if coefficient == 0 and all(map(_may_be_dropped, rest)):
        return ZERO
    args = (*([constant(coefficient)] if coefficient != 1 or not rest else []), *rest)
    return args[0] if len(args) == 1 else _apply("mul", args, lambda *values: reduce(operator.mul, values))


def power(base: Formula, exponent: Formula) -> Formula:
    if exponent is ONE:
        return base
    if exponent is ZERO and _may_be_dropped(base):
        return ONE
    if base is E:
        return call("exp", exponent)
    if base.variables and exponent.value is not None:
        _examine_exponent(exponent.value)
    return _apply("pow", (base, exponent), operator.pow)


def _examine_exponent(exponent: Value) -> None:
    if exponent.rational is None and exponent.grade is Grade.EXACT:
        # This finds out that sqrt(2)**2 is an integer, to which a negative number can be raised.
        with suppress(Undecided):
            exponent.floor()
    if exponent.rational is not None and abs(exponent.rational) > MAX_EXPONENT:
        raise LimitError(f"the exponent of a variable is limited to {MAX_EXPONENT:.0e}")


def call(name: str, argument: object) -> Formula:
    """`sqrt`, `floor` or one of `numbers.FUNCTIONS`."""
    if name == "sqrt":
        return constant(argument) ** fmpq(1, 2)
    if name == "floor":
        return _apply(name, (constant(argument),), lambda value: Value(math.floor(value)))
    return _apply(name, (constant(argument),), lambda value: value.apply(name))


E = call("exp", 1)


def select(switch: object, negative: object, zero: object, positive: object) -> Formula:
    """One of three formulas, by the sign of `switch`."""
    args = tuple(map(constant, (switch, negative, zero, positive)))
    if args[0].op == "undefined":
        return args[0]
    if args[0].value is not None and (sign := args[0].value.sign()) is not None:
        return args[2 + sign]
    return args[1] if args[1] is args[2] is args[3] and _may_be_dropped(args[0]) else _node("select", args)


def maximum(first: object, second: object) -> Formula:
    return select(constant(first) - second, second, first, first)


def minimum(first: object, second: object) -> Formula:
    return select(constant(first) - second, first, first, second)


def select_name(node: Formula) -> str | None:
    """`abs`, `max` or `min`, if the select node is that function of its branches."""
    switch, negative, zero, positive = node.args
    if switch is positive and zero is ZERO and negative is -switch:
        return "abs"
    if zero is positive and switch is positive - negative:
        return "max"
    return "min" if zero is negative and switch is negative - positive else None


def opaque(function: Callable[..., Any], arguments: Sequence[Formula]) -> Formula:
    return _node("opaque", tuple(arguments), function, key=(id(function), tuple(arguments)))


def deflate(vanishing: Formula, order: int) -> Formula:
    return _node("deflate", (vanishing,), order) if order else vanishing


def build(op: str, args: Sequence[Formula], payload: Any = None) -> Formula:
    """The node with this operation, with constants folded."""
    match op:
        case "constant":
            return constant(payload)
        case "variable" | "undefined" | "deflate":
            return _node(op, tuple(args), payload)
        case "add":
            return add(args)
        case "mul":
            return multiply(args)
        case "pow":
            return power(*args)
        case "select":
            return select(*args)
        case "opaque":
            return opaque(payload, args)
    return call(op, *args)


def _from_steps(steps: list[tuple[str, Any, list[int]]]) -> Formula:
    built: list[Formula] = []
    for op, payload, places in steps:
        built.append(build(op, [built[place] for place in places], payload))
    return built[-1]


def nodes(
    root: Formula, children: Callable[[Formula], Sequence[Formula]] = lambda node: node.args
) -> list[Formula]:
    """Each subtree once, children first. There is no recursion, so depth is no limit."""
    order: list[Formula] = []
    seen: set[Formula] = set()
    stack = [(root, False)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((child, False) for child in reversed(children(node)))
    return order


def rewrite(root: Formula, rule: Callable[[Formula], Formula]) -> Formula:
    """The tree with `rule` applied to every node, after it has been applied to that node's children."""
    rewritten: dict[Formula, Formula] = {}
    for node in nodes(root):
        args = tuple(rewritten[arg] for arg in node.args)
        rewritten[node] = rule(node if args == node.args else build(node.op, args, node.payload))
    return rewritten[root]


def replace(root: Formula, replacements: Mapping[Formula, Formula]) -> Formula:
    """The tree with some subtrees replaced, all at once."""
    rewritten = dict(replacements)
    for node in nodes(root, lambda node: () if node in replacements else node.args):
        if node not in replacements:
            args = tuple(rewritten[arg] for arg in node.args)
            rewritten[node] = node if args == node.args else build(node.op, args, node.payload)
    return rewritten[root]


def substitute(root: Formula, values: Mapping[str, object]) -> Formula:
    return replace(root, {variable(name): constant(value) for name, value in values.items()})
