"""The signs of a formula on a closed box, by ball arithmetic."""

from collections.abc import Iterable
from functools import lru_cache

from flint import arb, arb_series

from exactsig.formulas import Formula, build, constant, derivative, enclose, nodes, replace, select, taylor
from proofs.decision.boxes import Box, balls, centre, free_names, point_balls
from proofs.decision.question import ANY, NEGATIVE, POSITIVE, Signs

_TAYLOR_TERMS = 14


def ball_signs(ball: arb) -> Signs:
    if ball > 0 or ball < 0:
        return POSITIVE if ball > 0 else NEGATIVE
    return ANY - (NEGATIVE if ball >= 0 else frozenset()) - (POSITIVE if ball <= 0 else frozenset())


@lru_cache(maxsize=4096)
def partial(formula: Formula, name: str) -> Formula:
    return derivative(formula, name)


@lru_cache(maxsize=4096)
def breaks(formula: Formula) -> list[Formula]:
    """The nodes at which the formula may have a kink or a jump, innermost first."""
    return [node for node in nodes(formula) if node.op in ("select", "floor")]


def rough_signs(formula: Formula, box: Box) -> Signs | None:
    """The signs that the formula may take, or None if it may be undefined."""
    ball = enclose(formula, balls(box))
    if not ball.is_finite():
        return None
    signs = ball_signs(ball)
    if len(signs) == 1 or breaks(formula):
        return signs
    return signs & ball_signs(_centred_form(formula, box))


def resolved(formula: Formula, box: Box) -> Formula:
    """The same function on the box, without the branches that are not taken there.

    A floor that takes two values becomes a choice between them.
    """
    if not breaks(formula):
        return formula
    done: dict[Formula, Formula] = {}
    for node in nodes(formula):
        args = tuple(done[arg] for arg in node.args)
        if node.op == "select":
            done[node] = _branch(args, rough_signs(args[0], box))
        elif node.op == "floor":
            done[node] = _floor(args[0], box)
        else:
            done[node] = node if args == node.args else build(node.op, args, node.payload)
    return done[formula]


def twins(formula: Formula, switch: Formula) -> list[Formula]:
    """The select nodes that have this switch."""
    return [node for node in breaks(formula) if node.op == "select" and node.args[0] is switch]


def case(formula: Formula, switch: Formula, sign: int) -> Formula:
    """The formula where the switch has this sign."""
    return replace(formula, {node: node.args[2 + sign] for node in twins(formula, switch)})


def _branch(args: tuple[Formula, ...], signs: Signs | None) -> Formula:
    taken = {args[2 + sign] for sign in signs or ()}
    return taken.pop() if len(taken) == 1 else select(*args)


def _floor(argument: Formula, box: Box) -> Formula:
    ball = enclose(argument, balls(box))
    if ball.rad() < 1 and ball.abs_upper() < 2**64:
        step = ball.upper().floor().unique_fmpz()
        if step is not None and ball >= step - 1:
            return constant(step) if ball >= step else select(argument - step, step - 1, step, step)
    return build("floor", [argument])


def _centred_form(formula: Formula, box: Box) -> arb:
    """Taylor's theorem about the centre: to high order in one variable, and to first order in several."""
    names = [name for name in free_names(box) if name in formula.variables]
    whole, middle = balls(box), point_balls(centre(box))
    offsets = {name: whole[name] - middle[name] for name in names}
    if len(names) != 1:
        slopes: Iterable[arb] = (enclose(partial(formula, name), whole) * offsets[name] for name in names)
        return sum(slopes, enclose(formula, middle))
    (name,) = names
    polynomial = taylor(formula, {**middle, name: arb_series([middle[name], 1])}, _TAYLOR_TERMS)
    remainder = taylor(formula, {**whole, name: arb_series([whole[name], 1])}, _TAYLOR_TERMS + 1)
    total = remainder[_TAYLOR_TERMS]
    for k in reversed(range(_TAYLOR_TERMS)):
        total = total * offsets[name] + polynomial[k]
    return total
