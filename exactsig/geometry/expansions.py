"""Formulas as polynomials in their variables and their other subtrees, so that FLINT can factor them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb, prod

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactsig.formulas import (
    ONE,
    ZERO,
    Formula,
    add,
    constant,
    is_natural,
    multiply,
    nodes,
    rewrite,
    split_coefficient,
    variable,
)
from exactsig.numbers import Grade

# A power or product that could expand past this many terms is left as it is.
MAX_TERMS = 200_000
MAX_DEGREE = 2000
_MAX_FACTORED_TERMS = 500
_MAX_FACTORED_DEGREE = 60


@dataclass(frozen=True)
class Expansion:
    """A polynomial whose generators stand for `atoms`."""

    polynomial: fmpq_mpoly
    atoms: tuple[Formula, ...]

    def formula(self, polynomial: fmpq_mpoly) -> Formula:
        """Another polynomial in the same atoms, as a formula in Horner's form."""
        return _horner([(tuple(map(int, powers)), c) for powers, c in polynomial.terms()], self.atoms)

    @property
    def used(self) -> list[Formula]:
        return [atom for atom, k in zip(self.atoms, self.polynomial.degrees(), strict=True) if k > 0]

    def grouped(self, count: int) -> list[tuple[tuple[int, ...], fmpq_mpoly]]:
        """For each monomial in the later atoms, its coefficient as a polynomial in the first `count`."""
        ring = fmpq_mpoly_ctx.get(("v", count))
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for powers, coefficient in self.polynomial.terms():
            groups.setdefault(tuple(map(int, powers[count:])), {})[powers[:count]] = coefficient
        return [(powers, ring.from_dict(terms)) for powers, terms in groups.items()]


def _horner(terms: list[tuple[tuple[int, ...], fmpq]], atoms: Sequence[Formula]) -> Formula:
    axis = next((i for i in range(len(atoms)) if any(powers[i] for powers, _ in terms)), None)
    if axis is None:
        return constant(terms[0][1]) if terms else ZERO
    groups: dict[int, list[tuple[tuple[int, ...], fmpq]]] = {}
    for powers, coefficient in terms:
        groups.setdefault(powers[axis], []).append(((*powers[:axis], 0, *powers[axis + 1 :]), coefficient))
    degrees = sorted(groups, reverse=True)
    total = ZERO
    for degree, lower in zip(degrees, [*degrees[1:], 0], strict=True):
        total = add([total, _horner(groups[degree], atoms)])
        if degree > lower:
            total = total * atoms[axis] ** (degree - lower)
    return total


def _operation(node: Formula) -> str:
    if node.op != "constant":
        return node.op
    return "mul" if node.payload.op == "mul" and node.grade is Grade.EXACT else "add"


def _operands(node: Formula) -> Sequence[Formula]:
    if node.op == "constant" and node.rational is None:
        # Formulas fold c and -c into unrelated constants. Taking closed forms apart lets them cancel again.
        if node.payload.op in ("add", "mul") and node.grade is Grade.EXACT:
            return list(map(constant, node.payload.args))
        return [plain] if (plain := constant(node.payload)) is not node else []
    if node.op == "pow":
        return node.args[:1] if is_natural(node.args[1]) else ()
    return node.args if node.op in ("add", "mul") else ()


def _oversized(order: list[Formula]) -> set[Formula]:
    """The products and powers that are too large to expand, by bounds on (degree, terms, atoms)."""
    sizes: dict[Formula, tuple[int, int, frozenset[Formula]]] = {}
    large = set()
    for node in order:
        parts = [sizes[arg] for arg in _operands(node)]
        if parts:
            degrees, counts, leaves = zip(*parts, strict=True)
            atoms = frozenset().union(*leaves)
            if _operation(node) == "add":
                degree, count = max(degrees), sum(counts)
            elif _operation(node) == "mul":
                degree, count = sum(degrees), prod(counts)
            else:
                power = min(int(node.args[1].payload.rational.p), MAX_DEGREE + 1)
                degree, count = max(degrees[0], 1) * power, comb(counts[0] + power - 1, power)
            count = min(count, comb(degree + len(atoms), len(atoms)))
            if _operation(node) == "add" or (degree <= MAX_DEGREE and count <= MAX_TERMS):
                sizes[node] = degree, count, atoms
                continue
            large.add(node)
        sizes[node] = (1, 1, frozenset([node])) if node.rational is None else (0, 1, frozenset())
    return large


def expand(root: Formula, names: Sequence[str] = ()) -> Expansion:
    """The first atoms are the variables in `names`, whether they occur or not."""
    order = nodes(root, _operands)
    if large := _oversized(order):
        order = nodes(root, lambda node: () if node in large else _operands(node))
    leaves = (node for node in order if node.rational is None and (node in large or not _operands(node)))
    atoms = tuple(dict.fromkeys([*map(variable, names), *leaves]))
    ring = fmpq_mpoly_ctx.get(("v", max(len(atoms), 1)))
    values = dict(zip(atoms, ring.gens(), strict=False))
    for node in order:
        if node in values:
            continue
        args = [values[arg] for arg in _operands(node)]
        if not args:
            values[node] = ring.constant(node.payload.rational)
        elif node.op == "pow":
            values[node] = args[0] ** int(node.args[1].payload.rational.p)
        else:
            values[node] = (
                sum(args[1:], args[0]) if _operation(node) == "add" else prod(args[1:], start=args[0])
            )
    polynomial = values[root]
    for atom in atoms:
        if (square := _rational_square(atom)) is not None:
            polynomial %= values[atom] ** 2 - square
    return Expansion(polynomial, atoms or (ONE,))


def _rational_square(atom: Formula) -> fmpq | None:
    """q, if the atom is the constant sqrt(q)."""
    value = atom.value
    is_root = value is not None and value.op == "pow" and value.args[1].rational == fmpq(1, 2)
    return atom.payload.args[0].rational if is_root else None


def condensed(root: Formula, names: Sequence[str], degree: int) -> Formula:
    """The formula with the polynomial terms of each sum collected, up to a degree. The first name is outermost."""
    degrees: dict[Formula, int] = {}

    def degree_of(node: Formula) -> int:
        for inner in nodes(node, lambda inner: () if inner in degrees else _operands(inner)):
            if inner not in degrees:
                degrees[inner] = _total_degree(inner, [degrees[arg] for arg in _operands(inner)], degree + 1)
        return degrees[node]

    def rule(node: Formula) -> Formula:
        terms = [term for term in node.args if degree_of(term) <= degree] if node.op == "add" else []
        if len(terms) < 2:
            return node
        expansion = expand(add(terms), names)
        return add([expansion.formula(expansion.polynomial), *(t for t in node.args if degrees[t] > degree)])

    return rewrite(root, rule)


def _total_degree(node: Formula, parts: list[int], otherwise: int) -> int:
    if not parts:
        return 1 if node.op == "variable" else 0 if node.rational is not None else otherwise
    if node.op == "pow":
        return (
            min(parts[0] * int(node.args[1].payload.rational.p), otherwise)
            if parts[0] < otherwise
            else otherwise
        )
    return max(parts) if node.op == "add" else sum(parts)


def is_zero(root: Formula) -> bool:
    """Whether the formula vanishes identically by algebra alone."""
    if root.value is not None:
        return root.value.sign() == 0
    expansion = expand(root)
    zeros: dict[str | int, int] = {
        i: 0 for i, atom in enumerate(expansion.atoms) if atom.value is not None and atom.value.sign() == 0
    }
    return bool((expansion.polynomial.subs(zeros) if zeros else expansion.polynomial).is_zero())


@dataclass(frozen=True)
class Factor:
    """`formula` is `scale` times a polynomial that `key` identifies."""

    formula: Formula
    scale: fmpq
    key: frozenset[object]
    multiplicity: int


def _factor(formula: Formula, polynomial: fmpq_mpoly, atoms: Sequence[Formula], multiplicity: int) -> Factor:
    terms = {
        frozenset((atom, int(k)) for atom, k in zip(atoms, powers, strict=True) if k): coefficient
        for powers, coefficient in polynomial.terms()
    }
    # Any choice of term will do that does not depend on the order of the atoms.
    scale = terms[max(terms, key=lambda monomial: sorted((id(atom), k) for atom, k in monomial))]
    key = frozenset((monomial, (c / scale).p, (c / scale).q) for monomial, c in terms.items())
    return Factor(formula, scale, key, multiplicity)


def factors(root: Formula) -> tuple[fmpq, list[Factor]]:
    """(c, irreducible factors) whose product is the formula. One that is irreducible keeps its form."""
    if "factors" not in root.cache:
        scale, bare = split_coefficient(root)
        expansion = expand(bare)
        polynomial, atoms = expansion.polynomial, expansion.atoms
        if polynomial.is_constant():
            root.cache["factors"] = (scale * polynomial.leading_coefficient(), [])
            return factors(root)
        degree = polynomial.total_degree()
        worthwhile = 1 < degree <= _MAX_FACTORED_DEGREE and len(polynomial) <= _MAX_FACTORED_TERMS
        content, found = polynomial.factor() if worthwhile else (fmpq(1), [(polynomial, 1)])
        if len(found) == 1 and found[0][1] == 1:
            root.cache["factors"] = (scale, [_factor(bare, polynomial, atoms, 1)])
        else:
            root.cache["factors"] = (
                scale * content,
                [_factor(expansion.formula(p), p, atoms, int(k)) for p, k in found],
            )
    return root.cache["factors"]  # type: ignore[no-any-return]


def product(coefficient: fmpq, powers: Iterable[tuple[Formula, int]]) -> Formula:
    return multiply([constant(coefficient), *(base**k for base, k in powers)])
