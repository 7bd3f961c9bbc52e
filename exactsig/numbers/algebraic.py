"""Real roots of rational polynomials, and exact sums of polynomials at such points."""

from collections import defaultdict
from collections.abc import Iterable

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from exactsig.numbers.context import precision
from exactsig.numbers.node import Grade, isolate_real_roots
from exactsig.numbers.value import Value, make_node


def real_roots(polynomial: fmpq_poly) -> list[Value]:
    """The distinct real roots, exact and ascending. The zero polynomial is given none.

    >>> real_roots(fmpq_poly([0, -2, 0, 1]))
    [<exact -sqrt(2)>, <exact 0>, <exact sqrt(2)>]
    """
    if polynomial.degree() < 2:
        return [Value(-polynomial[0] / polynomial[1])] if polynomial.degree() == 1 else []
    roots = []
    # The factors are primitive with a positive leading coefficient, so each root has one description.
    for factor, _ in polynomial.numer().factor()[1]:
        coefficients = tuple(factor.coeffs())
        if factor.degree() == 1:
            roots.append(Value(fmpq(-factor[0], factor[1])))
            continue
        with precision(64):
            count = len(isolate_real_roots(coefficients, 64))
        roots.extend(make_node("root", (coefficients, index), Grade.EXACT) for index in range(count))
    return sorted(roots)


def polynomial_sum(terms: Iterable[tuple[fmpq_poly, Value]]) -> Value:
    """The sum of polynomial(point) over the terms, with like surds and like roots collected."""
    summands: list[object] = []
    at_roots: dict[tuple[tuple[fmpz, ...], int], fmpq_poly] = defaultdict(fmpq_poly)
    for polynomial, point in terms:
        if point.rational is not None:
            summands.append(polynomial(point.rational))
        elif point.op == "root":
            at_roots[point.args] += polynomial
        else:
            summands.extend(_monomials(polynomial, point))
    surds: dict[fmpz, fmpq] = defaultdict(fmpq)
    for (coefficients, index), polynomial in at_roots.items():
        remainder = polynomial % fmpq_poly(fmpz_poly(list(coefficients)))
        if len(coefficients) > 3:
            summands.extend(_monomials(remainder, make_node("root", (coefficients, index), Grade.EXACT)))
            continue
        c, b, a = coefficients
        square_root, radicand = _split_square(b * b - 4 * a * c)
        summands.append(remainder(fmpq(-b, 2 * a)))
        surds[radicand] += remainder[1] * (2 * index - 1) * square_root / (2 * a)
    summands.extend(
        Value(radicand).apply("sqrt") * factor for radicand, factor in surds.items() if factor != 0
    )
    return Value.sum(summands)


def _monomials(polynomial: fmpq_poly, point: Value) -> list[object]:
    return [c * point**k if k else c for k, c in enumerate(polynomial.coeffs()) if c != 0]


_SMALL_PRIMES = fmpz.primorial_ui(1000)  # type: ignore[arg-type]


def _split_square(number: fmpz) -> tuple[fmpz, fmpz]:
    """(s, r) with number = s**2 * r, where no small prime's square divides r."""
    root = fmpz(1)
    while True:
        primes = number.gcd(_SMALL_PRIMES)
        repeated = primes.gcd(number // primes)
        if repeated == 1:
            return root, number
        root, number = root * repeated, number // repeated**2
