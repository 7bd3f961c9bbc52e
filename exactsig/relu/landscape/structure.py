"""What can be read off the tree of a formula."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

from flint import arb, fmpq, fmpq_poly

from exactsig.errors import InputError
from exactsig.formulas import (
    Formula,
    as_multivariate,
    derivative,
    enclose,
    evaluate,
    from_polynomial,
    is_natural,
    nodes,
    replace,
    select_name,
)
from exactsig.geometry import Measure, Point, coordinates, squared_distance
from exactsig.numbers import Value, precision

Bounds = Sequence[tuple[Value | fmpq, Value | fmpq]]


def span(root: Formula, bounds: Bounds | None) -> arb:
    """The range on a box, or on all of space. Any other variable, such as y, is unbounded."""
    with precision(128):
        box = dict.fromkeys(root.variables, arb.nan())
        for name, (low, high) in zip(coordinates(len(bounds)), bounds, strict=True) if bounds else ():
            box[name] = Value(low).ball().union(Value(high).ball())
        return enclose(root, box)


def is_continuous(root: Formula, bounds: Bounds | None) -> bool:
    """Whether the formula is built from operations that are continuous wherever it is defined in the box."""
    return all(_is_continuous(node, bounds) for node in nodes(root))


def _is_continuous(node: Formula, bounds: Bounds | None) -> bool:
    match node.op:
        case "select":
            return select_name(node) is not None
        case "floor" | "opaque" | "undefined":
            return False
        case "pow" if (exponent := node.args[1].value) is not None and exponent > 0:
            return True
        case "pow" if is_natural(node.args[1]):
            return True
        case "pow" if node.args[1].variables:
            # 0**0 is bounded, but has no limit.
            return any(span(arg, bounds) > 0 for arg in node.args)
        case "log" if node.args[0].op == "cosh":
            return True
        case "pow" | "log" | "tan":
            return span(node, bounds).is_finite()
    return True


def value_at(root: Formula, point: Sequence[Value | fmpq], **others: Value) -> Value | None:
    """None where the formula is undefined."""
    place: Mapping[str, object] = dict(zip(coordinates(len(point)), point, strict=True)) | others
    try:
        return evaluate(root, place)
    except InputError:
        return None


def sign_at(root: Formula, point: Sequence[Value | fmpq]) -> int | None:
    value = value_at(root, point)
    return None if value is None else value.sign()


def is_curved_at(root: Formula, point: Sequence[Value | fmpq]) -> bool:
    pairs = combinations_with_replacement(sorted(root.variables), 2)
    return any(sign_at(derivative(derivative(root, first), second), point) for first, second in pairs)


def radial_profile(root: Formula, center: Point) -> Formula | None:
    """The formula as one in x, the distance to the centre, if each polynomial in it depends on that alone."""
    names = coordinates(len(center))
    sphere = as_multivariate(squared_distance(center), names)
    assert sphere is not None
    profiles = {}
    for node in nodes(root, lambda node: node.args if as_multivariate(node, names) is None else ()):
        if node.variables and (polynomial := as_multivariate(node, names)) is not None:
            coefficients: list[fmpq] = []
            while not polynomial.is_zero():
                polynomial, rest = divmod(polynomial, sphere)
                if not rest.is_constant():
                    return None
                coefficients += [fmpq(0) if rest.is_zero() else rest.leading_coefficient(), fmpq(0)]
            profiles[node] = from_polynomial(fmpq_poly(coefficients))
    return replace(root, profiles)


def radial_centers(root: Formula, measure: Measure) -> list[Point]:
    """The points about which a quadratic in the formula might be symmetric."""
    centers = []
    for node in nodes(root):
        polynomial = as_multivariate(node, measure.variables)
        if polynomial is not None and polynomial.total_degree() == 2:
            terms = polynomial.to_dict()
            units = [tuple(int(i == k) for k in range(measure.dimension)) for i in range(measure.dimension)]
            squares = [terms.get(tuple(2 * k for k in unit), 0) for unit in units]
            if all(squares):
                centers.append(
                    tuple(-terms.get(u, fmpq(0)) / (2 * s) for u, s in zip(units, squares, strict=True))
                )
    return centers
