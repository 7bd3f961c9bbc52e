"""A formula's range on a box of complex numbers, with a proof that it is analytic there."""

from collections.abc import Mapping

from flint import acb, acb_poly, acb_series, arb

from exactsig.formulas.program import integer_exponent, run
from exactsig.formulas.series import complex_taylor, deflated_order, is_analytic
from exactsig.formulas.tree import Formula
from exactsig.numbers import integer_power

_CENTERED_ORDER = 6


def enclose_analytic(root: Formula, box: Mapping[str, acb]) -> acb:
    """A ball around all the values on the box, which is finite only if the formula is analytic there."""
    if deflated_order(root):
        return complex_taylor(root, {name: acb_series([ball, 1]) for name, ball in box.items()}, 1)[0]

    def rule(node: Formula, args: list[acb]) -> acb | None:
        first = acb(args[0])
        if not is_analytic(node, first):
            # A ball far wider than its midpoint is large suggests that terms cancel.
            if first.is_finite() and first.rad() > 4 * abs(first.mid()):
                first = _centered(node.args[0], box)
            if not is_analytic(node, first):
                return None
        return _complex_rule(node, first, args[1:])

    result = run(root, box, rule)
    return acb(arb.nan() if result is None else result)


def _complex_rule(node: Formula, first: acb, rest: list[acb]) -> acb | None:
    match node.op:
        case "select":
            return rest[2] if first.real > 0 else rest[0]
        case "floor":
            return acb(first.real.floor())
        case "pow":
            exponent = integer_exponent(node)
            return (first.log() * rest[0]).exp() if exponent is None else integer_power(first, exponent)
    return getattr(first, node.op)()  # type: ignore[no-any-return]


def _centered(root: Formula, box: Mapping[str, acb]) -> acb:
    """The range by Taylor's theorem, which is far tighter where terms cancel, as in x - sin(x)."""
    if len(root.variables) != 1 or all(arg.op in ("variable", "constant") for arg in root.args):
        return acb(arb.nan())
    (name,) = root.variables
    ball = acb(box[name])
    center = complex_taylor(root, {name: acb_series([ball.mid(), 1])}, _CENTERED_ORDER)
    if not center[0].is_finite():
        return center[0]
    last = complex_taylor(root, {name: acb_series([ball, 1])}, _CENTERED_ORDER + 1)[_CENTERED_ORDER]
    return acb_poly([*(center[k] for k in range(_CENTERED_ORDER)), last])(ball - ball.mid())
