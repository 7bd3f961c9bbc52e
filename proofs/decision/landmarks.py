"""Guesses at the exact points where a formula touches 0, jumps or peaks. Nothing rests on their being right."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from flint import arb, fmpq

from exactsig.formulas import Formula, as_polynomial, evaluate, is_natural, nodes
from exactsig.numbers import PI, Value, rational_ends, real_roots, simplest_between
from proofs.decision.boxes import Interval
from proofs.decision.enclosures import partial

_MAX_DEGREE = 40
_MAX_CONSTANTS = 4
_MAX_HEIGHT_BITS = 12
_MAX_MAGNITUDE = 2**64

# A family of points g(r) with r a simple rational, as the inverse of g on balls, and g itself.
Family = tuple[Callable[[arb], arb], Callable[[Value], Value]]
_RATIONALS: Family = (lambda ball: ball, lambda r: r)
_MULTIPLES_OF_PI: Family = (lambda ball: ball / arb.pi(), lambda r: r * PI)
_LOGARITHMS: Family = (arb.exp, lambda r: r.apply("log"))
_EXPONENTIALS: Family = (arb.log, lambda r: r.apply("exp"))
_SQUARE_ROOTS: Family = (lambda ball: ball * abs(ball), lambda r: abs(r).apply("sqrt") * (r.sign() or 0))
_ARCTANGENTS: Family = (arb.tan, lambda r: r.apply("atan"))
# The arguments at which each function has a simple value.
_FAMILIES = {
    **dict.fromkeys(("sin", "cos", "tan", "sinc"), (_MULTIPLES_OF_PI, _ARCTANGENTS)),
    **dict.fromkeys(("exp", "sinh", "cosh", "tanh", "sech"), (_LOGARITHMS,)),
    **dict.fromkeys(("log", "pow"), (_EXPONENTIALS,)),
}


@lru_cache(maxsize=1024)
def watched(formula: Formula) -> list[Formula]:
    """The formula, and the parts of it at whose zeros something happens."""
    parts = [node.args[0] for node in nodes(formula) if node.args and node.op not in ("add", "mul")]
    parts += [factor for factor in formula.args if formula.op == "mul"]
    return [part for part in dict.fromkeys([formula, *parts]) if part.variables]


@lru_cache(maxsize=1024)
def critical(formula: Formula) -> list[Formula]:
    """The formula, and the parts of it at whose zeros it has a kink, a jump or a singularity."""
    rough = [node for node in nodes(formula) if node.op in ("select", "pow", "log")]
    parts = [node.args[0] for node in rough if node.op != "pow" or not is_natural(node.args[1])]
    return [part for part in dict.fromkeys([formula, *parts]) if part.variables]


@lru_cache(maxsize=1024)
def landmarks(formula: Formula, name: str) -> list[Value]:
    """The zeros of the simple parts that depend on this variable alone: kinks, poles, centres of spikes."""
    found = []
    for part in watched(formula):
        if part.variables != {name}:
            continue
        if (polynomial := as_polynomial(part)) is not None and polynomial.degree() <= _MAX_DEGREE:
            found += real_roots(polynomial)
        elif line := _line(part, name):
            found.append(-line[1] / line[0])
    return found


def guesses(formula: Formula, name: str, side: Interval) -> list[Value]:
    """The formula's constants and the simplest point of each likely family, strictly inside the interval."""
    ends = [end.ball() for end in side.window]
    constants = [node.payload for node in nodes(formula) if node.op == "constant" and node.rational is None]
    found: list[Value] = constants[:_MAX_CONSTANTS]
    for family, slope, offset in _families(formula, name):
        for simple in _simplest([family[0](end * slope.ball() + offset.ball()) for end in ends], family):
            found.append((simple - offset) / slope)
    return [value for value in found if side.surrounds(value)]


@lru_cache(maxsize=1024)
def _families(formula: Formula, name: str) -> list[tuple[Family, Value, Value]]:
    """Each family with the line slope*x + offset that takes the variable to its points."""
    calls = [node for node in nodes(formula) if node.op in _FAMILIES and name in node.variables]
    calls = [node for node in calls if node.op != "pow" or node.args[1].variables]
    plain = [_RATIONALS, *(family for node in calls for family in _FAMILIES[node.op]), _SQUARE_ROOTS]
    found = [(family, Value(1), Value(0)) for family in dict.fromkeys(plain)]
    for node in calls:
        if node.args[0].op != "variable" and (line := _line(node.args[0], name)):
            found += [(family, *line) for family in _FAMILIES[node.op]]
    return found


def _simplest(ends: list[arb], family: Family) -> Iterator[Value]:
    if not all(
        end.abs_upper() < _MAX_MAGNITUDE and not 0 < end.abs_upper() < 1 / arb(2) ** 9000 for end in ends
    ):
        return
    low, high = sorted(rational_ends(end.mid())[0] for end in ends)
    margin = (high - low) * fmpq(1, 1024)
    simple = simplest_between(low + margin, high - margin)
    if family is _RATIONALS or (
        simple.height_bits() <= _MAX_HEIGHT_BITS and (simple > 0 or family is not _LOGARITHMS)
    ):
        yield family[1](Value(simple))


def _line(part: Formula, name: str) -> tuple[Value, Value] | None:
    if part.variables != {name} or not part.is_total or any(node.op == "floor" for node in nodes(part)):
        return None
    slope = partial(part, name).value
    return (slope, evaluate(part, {name: 0})) if slope is not None and slope.sign() else None
