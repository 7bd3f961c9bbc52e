"""The substitution x = middle - half cos t, which smooths a square root that vanishes at both ends of a piece."""

from flint import arb, fmpq_poly

from exactsig.calculus.pieces import Piece
from exactsig.errors import LimitError
from exactsig.formulas import (
    Formula,
    add,
    as_polynomial,
    call,
    derivative,
    enclose,
    from_polynomial,
    multiply,
    nodes,
    substitute,
    variable,
)
from exactsig.numbers import PI, Value, precision

# The cosine of a wide ball is good to about 30 bits, and a steep function magnifies that error.
_MAX_STEEPNESS = 2**24


def without_arch(piece: Piece) -> Piece:
    """A piece with the same integral and no singular ends, or else the piece itself."""
    try:
        return _substituted(piece)
    except LimitError:
        return piece


def _substituted(piece: Piece) -> Piece:
    left, right = piece.left.rational, piece.right.rational
    if left is None or right is None or piece.formula.is_total or not piece.is_smooth:
        return piece
    arch = fmpq_poly([-left, 1]) * fmpq_poly([right, -1])
    terms = [
        _factored(term, arch)
        for term in (piece.formula.args if piece.formula.op == "add" else [piece.formula])
    ]
    if not any(power for power, _ in terms):
        return piece
    half, angle = (right - left) / 2, variable("x")
    # This is both sqrt(arch) and dx/dt.
    height, place = call("sin", angle) * half, left + half - call("cos", angle) * half
    integrand = add(height ** (power + 1) * substitute(rest, {"x": place}) for power, rest in terms)
    # Beside any other singularity, the cosine costs more than it saves.
    if not integrand.is_total or any(map(_is_steep, nodes(integrand))):
        return piece
    return Piece(Value(0), PI, integrand, place=place)


def _is_steep(node: Formula) -> bool:
    """Whether the node may have a layer too thin for the cosine's bounds. A fast wave has none."""
    if node.op in ("constant", "variable", "add", "mul", "sin", "cos"):
        return False
    rate = node.args[1] if node.op == "pow" else derivative(node.args[0])
    with precision(64):
        return not abs(enclose(rate, {"x": arb(2, 2)})) < _MAX_STEEPNESS


def _factored(node: Formula, arch: fmpq_poly) -> tuple[int, Formula]:
    """(k, rest) with node = sqrt(arch)**k * rest, where the arch is positive."""
    if node.op == "mul":
        powers, rests = zip(*(_factored(factor, arch) for factor in node.args), strict=True)
        return sum(powers), multiply(rests)
    if node.op == "pow" and (exponent := node.args[1].rational) is not None:
        if exponent.q == 1:
            power, rest = _factored(node.args[0], arch)
            return power * int(exponent.p), rest**exponent
        if (
            exponent.q == 2
            and (radicand := as_polynomial(node.args[0])) is not None
            and (radicand % arch).is_zero()
        ):
            return int(exponent.p), from_polynomial(radicand // arch) ** exponent
    return 0, node
