"""Formulas as ratios of polynomials, in lowest terms."""

import math

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from exactsig.formulas.program import integer_exponent
from exactsig.formulas.tree import Formula, nodes

_MAX_NODES = 400
_MAX_TERMS = 20_000
_MAX_EXPONENT = 1000
# Of all the coefficients of one polynomial.
_MAX_BITS = 2**22

_Ratio = tuple[fmpq_mpoly, fmpq_mpoly]


class TooLarge(Exception):
    """The polynomials would have too many terms, or too long ones."""


def as_rational_function(root: Formula) -> tuple[fmpq_poly, fmpq_poly] | None:
    """The numerator and denominator, if the formula is a small rational function of one variable."""
    if len(root.variables) != 1 or not all(map(_is_rational_step, nodes(root))):
        return None
    try:
        ((numerator, denominator),) = as_ratios([root])
    except TooLarge:
        return None
    return _univariate(numerator), _univariate(denominator)


def _is_rational_step(node: Formula) -> bool:
    if node.op == "pow":
        return integer_exponent(node) is not None
    return node.op in ("variable", "add", "mul") or node.rational is not None


def _univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    coefficients = {int(powers[0]): coefficient for powers, coefficient in polynomial.terms()}
    return fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients, default=0) + 1)])


def as_ratios(formulas: list[Formula]) -> list[_Ratio]:
    """Each formula as a ratio of polynomials in the irreducible parts of them all."""
    order = list(dict.fromkeys(node for formula in formulas for node in nodes(formula)))
    if len(order) > _MAX_NODES:
        raise TooLarge
    ring = fmpq_mpoly_ctx.get(("part", len(order)), "lex")
    one = ring.constant(1)
    places: dict[object, int] = {}
    ratios: dict[Formula, _Ratio] = {}

    def part(key: object) -> _Ratio:
        return ring.gen(places.setdefault(key, len(places))), one

    for node in order:
        args = [ratios[arg] for arg in node.args]
        exponent = node.args[1].rational if node.op == "pow" else None
        if node.rational is not None:
            ratio = one * node.rational, one
        elif node.op in ("add", "mul"):
            ratio = args[0]
            for other in args[1:]:
                ratio = _sum(ratio, other) if node.op == "add" else _product(ratio, other)
        elif exponent is not None:
            # A root's derivative is then a multiple of that same root.
            ratio, fraction = _power(args[0], int(exponent.floor())), exponent - exponent.floor()
            ratio = _product(ratio, part((node.args[0], fraction))) if fraction else ratio
        else:
            ratio = part(node)
        ratios[node] = ratio
    return [ratios[formula] for formula in formulas]


def _height(polynomial: fmpq_mpoly) -> int:
    return max((int(coefficient.height_bits()) for coefficient in polynomial.coeffs()), default=0)


def _check_size(terms: int, height: int) -> None:
    if terms > _MAX_TERMS or terms * height > _MAX_BITS:
        raise TooLarge


def _times(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    _check_size(len(first) * len(second), _height(first) + _height(second))
    return first * second


def _product(first: _Ratio, second: _Ratio) -> _Ratio:
    return _lowest(_times(first[0], second[0]), _times(first[1], second[1]))


def _sum(first: _Ratio, second: _Ratio) -> _Ratio:
    return _lowest(_times(first[0], second[1]) + _times(first[1], second[0]), _times(first[1], second[1]))


def _lowest(numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> _Ratio:
    if max(numerator.total_degree(), denominator.total_degree()) > _MAX_EXPONENT:
        raise TooLarge
    common = numerator.gcd(denominator)
    return numerator / common, denominator / common


def _power(base: _Ratio, exponent: int) -> _Ratio:
    size = abs(exponent)
    if size > _MAX_EXPONENT:
        raise TooLarge
    _check_size(math.comb(size + max(map(len, base)) - 1, size), size * max(map(_height, base)))
    numerator, denominator = base if exponent >= 0 else base[::-1]
    return _lowest(numerator**size, denominator**size)
