"""Integrals in closed form: polynomials with exact coefficients, and powers of r on a whole ball."""

from collections.abc import Callable
from math import factorial, prod

from flint import fmpq, fmpq_mpoly

from exactsig.formulas import Formula
from exactsig.geometry.expansions import Expansion, expand, is_zero
from exactsig.geometry.moments import coordinates
from exactsig.geometry.shapes import Ball, squared_distance
from exactsig.numbers import PI, Value


def polynomial_integral(
    root: Formula, dimension: int, integral: Callable[[fmpq_mpoly], fmpq]
) -> Value | None:
    """Extend the integral of rational polynomials to those with any constants as coefficients."""
    expansion = expand(root, coordinates(dimension))
    if any(atom.op not in ("variable", "constant") for atom in expansion.used):
        return None
    if len(expansion.atoms) == dimension:
        return Value(integral(expansion.polynomial))
    groups = expansion.grouped(dimension)
    return Value.sum(_constants(expansion, dimension, powers) * integral(part) for powers, part in groups)


def _constants(expansion: Expansion, dimension: int, powers: tuple[int, ...]) -> Value:
    pairs = zip(expansion.atoms[dimension:], powers, strict=True)
    return prod((atom.payload**k for atom, k in pairs if k and atom.op == "constant"), start=Value(1))


def ball_integral(root: Formula, ball: Ball) -> Value | None:
    """The integral over the whole ball, if the formula is a polynomial in the coordinates and powers of r."""
    size, square = ball.dimension, squared_distance(ball.center)
    expansion = expand(root, coordinates(size))
    radial = {
        atom: _radial_power(atom, square)
        for atom in expansion.used
        if atom.op not in ("variable", "constant")
    }
    if any(power is None for power in radial.values()):
        return None
    terms = []
    for powers, part in expansion.grouped(size):
        pairs = zip(expansion.atoms[size:], powers, strict=True)
        extra = sum(((radial.get(atom) or 0) * k for atom, k in pairs), fmpq(size))
        centered = part.compose(*(x + c for x, c in zip(part.context().gens(), ball.center, strict=True)))
        for monomial, coefficient in centered.terms():
            if (order := extra + sum(monomial)) <= 0:
                return None
            weight = coefficient * _sphere_mean(tuple(map(int, monomial))) / order
            terms.append(_constants(expansion, size, powers) * Value(ball.radius) ** order * weight)
    return Value.sum(terms) * _sphere_area(size)


def _radial_power(atom: Formula, square: Formula) -> fmpq | None:
    """p, if the atom is r**p."""
    if atom.op != "pow" or (exponent := atom.args[1].rational) is None:
        return None
    if is_zero(atom.args[0] - square):
        return 2 * exponent
    inner = _radial_power(atom.args[0], square)
    return None if inner is None else inner * exponent


def _sphere_mean(powers: tuple[int, ...]) -> fmpq:
    """The mean of a monomial on the unit sphere: prod (k - 1)!! / (n (n + 2) ... (n + degree - 2))."""
    if any(k % 2 for k in powers):
        return fmpq(0)
    size = len(powers)
    return fmpq(prod(prod(range(1, k, 2)) for k in powers), prod(range(size, size + sum(powers), 2)))


def _sphere_area(size: int) -> Value:
    half = size // 2
    rational = (
        fmpq(2 ** (half + 1), prod(range(1, size - 1, 2))) if size % 2 else fmpq(2, factorial(half - 1))
    )
    return PI**half * rational
