"""Taylor coefficients of a formula, about a real or complex centre that may be a wide ball."""

from collections.abc import Mapping
from typing import Any

from flint import acb, acb_poly, acb_series, arb, arb_poly, arb_series

from exactsig.formulas.program import integer_exponent, run
from exactsig.formulas.tree import Formula, nodes
from exactsig.numbers import precision, series_terms, working_bits

_LONG_SERIES = 60


def taylor(root: Formula, point: Mapping[str, arb_series | arb], terms: int) -> arb_poly:
    """The first `terms` coefficients, for every centre in the ball. They are not finite where it is not smooth.

    Give the variable of the expansion as `arb_series([centre, 1])`.
    """
    coefficients = _coefficients(root, point, terms, arb_series)
    return arb_poly([arb.nan()] * terms if coefficients is None else coefficients)


def complex_taylor(root: Formula, point: Mapping[str, acb_series | acb], terms: int) -> acb_poly:
    """As `taylor`, and not finite unless the formula is analytic on the ball."""
    coefficients = _coefficients(root, point, terms, acb_series)
    return acb_poly([acb(arb.nan())] * terms if coefficients is None else coefficients)


def deflated_order(root: Formula) -> int:
    """How many terms of a series the `deflate` nodes use up."""
    if "deflated" not in root.cache:
        orders: dict[Formula, int] = {}
        for node in nodes(root):
            own = node.payload if node.op == "deflate" else 0
            orders[node] = own + max((orders[arg] for arg in node.args), default=0)
        root.cache["deflated"] = orders[root]
    return root.cache["deflated"]  # type: ignore[no-any-return]


def _coefficients(root: Formula, point: Mapping[str, Any], terms: int, kind: Any) -> list[Any] | None:
    length = terms + deflated_order(root)

    def as_series(value: Any) -> Any:
        return kind(value.coeffs() if isinstance(value, kind) else [value], prec=length)

    def rule(node: Formula, args: list[Any]) -> Any:
        first = args[0] if isinstance(args[0], kind) else as_series(args[0])
        return _series_rule(node, first, args[1:]) if is_analytic(node, first[0]) else None

    with series_terms(length):
        result = run(root, {name: as_series(value) for name, value in point.items()}, rule)
    if result is None:
        return None
    coefficients: list[Any] = result.coeffs()[:terms] if isinstance(result, kind) else [result]
    return coefficients if all(coefficient.is_finite() for coefficient in coefficients) else None


def is_analytic(node: Formula, argument: arb | acb) -> bool:
    """Whether the node's own operation has no kink, branch cut or pole of a power on the ball.

    The poles of tan, tanh and sech show as results that are not finite.
    """
    if not argument.is_finite() or node.op == "opaque":
        return False
    real, imaginary = argument.real, argument.imag
    exponent = integer_exponent(node) if node.op == "pow" else None
    if exponent is not None:
        return exponent >= 0 or real != 0 or imaginary != 0
    match node.op:
        case "pow" | "log":
            return real > 0 or imaginary != 0
        case "atan":
            return real != 0 or abs(imaginary) < 1
        case "select":
            return real != 0
        case "floor":
            return not real.contains_integer()
    return True


def _series_rule(node: Formula, first: Any, rest: list[Any]) -> Any:
    kind = type(first)
    match node.op:
        case "select":
            return rest[2] if first[0].real > 0 else rest[0]
        case "floor":
            return first[0].real.floor()
        case "pow":
            exponent = integer_exponent(node)
            return _power(first, rest[0]) if exponent is None else _integer_power(first, exponent)
        case "deflate":
            # With the centre's ball around 0, each coefficient of g / t**k is a mean of the one k places on.
            return kind(first.coeffs()[node.payload :], prec=first.prec - node.payload)
        case "sinh" | "cosh":
            return (first.exp() + (-first).exp() * (1 if node.op == "cosh" else -1)) * arb(0.5)
        case "tanh" | "sech":
            sign = 1 if first[0].real.mid() >= 0 else -1
            decay = (first * -sign).exp()
            square = decay * decay
            return _divide((1 - square) * sign if node.op == "tanh" else decay * 2, 1 + square)
        case "tan":
            return first.tan() if first[0].cos() != 0 else None
        case "sinc":
            return _sinc(first)
    return getattr(first, node.op)()


def _divide(numerator: Any, denominator: Any) -> Any:
    return numerator / denominator if denominator[0] != 0 else None


def _power(base: Any, exponent: Any) -> Any:
    """The principal branch."""
    if not isinstance(exponent, arb) or base.length() > 3 or base.prec < _LONG_SERIES:
        return (base.log() * exponent).exp()
    # For a quadratic g, the equation g y' = exponent g' y gives each coefficient of y from the two before it.
    slope, curvature = base[1] / base[0], base[2] / base[0]
    earlier, coefficients = 0, [(base[0].log() * exponent).exp()]
    for k in range(base.prec - 1):
        following = (
            slope * (exponent - k) * coefficients[k] + curvature * (2 * exponent - (k - 1)) * earlier
        ) / (k + 1)
        earlier = coefficients[k]
        coefficients.append(following)
    return type(base)(coefficients, prec=base.prec)


def _integer_power(base: Any, exponent: int) -> Any:
    if exponent < 0:
        return (
            _divide(1, _integer_power(base, -exponent))
            if base.length() <= 3
            else _integer_power(1 / base, -exponent)
        )
    result = base if exponent else type(base)([1], prec=base.prec)
    for bit in f"{exponent:b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return result


def _sinc(argument: Any) -> Any:
    kind, terms, center = type(argument), argument.prec, argument[0]
    if argument.length() <= 1:
        # FLINT refuses to compose with the zero series.
        return kind([center.sinc()], prec=terms)
    size = abs(center).upper()
    if not size < terms + 2:
        return _divide(argument.sin(), argument)
    # Dividing by a small centre would be unstable, so run sin = (centre + t) sinc backwards. It starts from
    # |c_k| <= exp|Im centre| / k!, far enough out for that uncertainty to have died away.
    bits = working_bits()
    last = 6 * terms + bits
    with precision(bits + 2 * terms), series_terms(last + 1):
        sine = kind([center, 1], prec=last + 1).sin()
        slack = arb(0, (abs(center.imag).exp() / arb.fac_ui(last)).upper())
        backwards = [slack if kind is arb_series else acb(slack, slack)]
        for k in range(last, 0, -1):
            backwards.append(sine[k] - center * backwards[-1])
    return kind(backwards[::-1][:terms], prec=terms)(kind([0, *argument.coeffs()[1:]], prec=terms))
