"""Formulas that are polynomials, as FLINT's."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from exactsig.formulas.tree import Formula, add, constant, is_natural, nodes, variable
from exactsig.numbers import Grade, Value

# A polynomial that would expand past these sizes is treated as any other smooth function.
MAX_DEGREE = 2000
_MAX_EXPANDED_BITS = 2**26
_MAX_CLOSED_FORM_DEGREE = 60


def _degree(root: Formula, is_coefficient: Callable[[Formula], bool]) -> int | None:
    """A bound on the degree, if the tree is a polynomial that is small enough to expand."""
    sizes: dict[Formula, tuple[int, int]] = {}
    for node in nodes(root):
        degrees, heights = [sizes[arg][0] for arg in node.args], [sizes[arg][1] for arg in node.args]
        if node.op == "variable":
            size = 1, 1
        elif node.op == "constant" and is_coefficient(node):
            size = 0, 1 if node.rational is None else node.rational.height_bits()
        elif node.op == "add":
            size = max(degrees), max(heights) + len(heights).bit_length()
        elif node.op == "mul":
            size = sum(degrees), sum(heights)
        elif node.op == "pow" and is_natural(node.args[1]):
            exponent = int(node.args[1].payload.rational.p)
            size = max(degrees[0], 1) * exponent, heights[0] * exponent
        else:
            return None
        if size[0] > MAX_DEGREE:
            return None
        sizes[node] = size
    degree, height = sizes[root]
    return (
        degree
        if math.comb(degree + min(len(root.variables), 2), degree) * height <= _MAX_EXPANDED_BITS
        else None
    )


def _expand(root: Formula, leaf: Callable[[Formula], Any]) -> Any:
    expanded: dict[Formula, Any] = {}
    for node in nodes(root):
        args = [expanded[arg] for arg in node.args]
        if node.op == "add":
            expanded[node] = sum(args[1:], args[0])
        elif node.op == "mul":
            expanded[node] = math.prod(args[1:], start=args[0])
        elif node.op == "pow":
            expanded[node] = args[0] ** int(node.args[1].payload.rational.p)
        else:
            expanded[node] = leaf(node)
    return expanded[root]


def _is_rational_polynomial(root: Formula) -> bool:
    return _degree(root, lambda node: node.rational is not None) is not None


def as_polynomial(root: Formula) -> fmpq_poly | None:
    """The formula as a rational polynomial in its one variable, if it is one."""
    if "polynomial" not in root.cache:
        root.cache["polynomial"] = (
            _expand(root, lambda node: fmpq_poly([0, 1] if node.rational is None else [node.rational]))
            if len(root.variables) <= 1 and _is_rational_polynomial(root)
            else None
        )
    return root.cache["polynomial"]  # type: ignore[no-any-return]


def as_multivariate(root: Formula, names: Sequence[str]) -> fmpq_mpoly | None:
    """The formula as a rational polynomial in the named variables, if it is one."""
    if not root.variables.issubset(names) or not _is_rational_polynomial(root):
        return None
    ring = fmpq_mpoly_ctx.get(tuple(names), "lex")
    generators = dict(zip(names, ring.gens(), strict=True))

    def leaf(node: Formula) -> fmpq_mpoly:
        return generators[node.payload] if node.rational is None else ring.constant(node.rational)

    return _expand(root, leaf)  # type: ignore[no-any-return]


def exact_coefficients(root: Formula) -> list[Value] | None:
    """The coefficients, lowest first, of a polynomial in one variable whose numbers may be closed forms."""
    degree = _degree(root, lambda node: node.grade is Grade.EXACT)
    if degree is None or degree > _MAX_CLOSED_FORM_DEGREE or len(root.variables) > 1:
        return None
    # Each irrational constant becomes a variable, so that FLINT does the expanding.
    numbers = [node for node in nodes(root) if node.op == "constant" and node.rational is None]
    ring = fmpq_mpoly_ctx.get(("c", len(numbers) + 1), "lex")
    generators = dict(zip(numbers, ring.gens()[1:], strict=True))
    if math.comb(degree + len(numbers) + 1, degree) > 100_000:
        return None

    def leaf(node: Formula) -> fmpq_mpoly:
        return generators.get(node, ring.gen(0)) if node.rational is None else ring.constant(node.rational)

    terms: list[list[Value]] = [[] for _ in range(degree + 1)]
    for (power, *exponents), coefficient in _expand(root, leaf).terms():
        factors = (node.payload ** int(k) for node, k in zip(numbers, exponents, strict=True) if k)
        terms[power].append(math.prod(factors, start=Value(coefficient)))
    return [Value.sum(summands) for summands in terms]


def from_polynomial(polynomial: fmpq_poly, name: str = "x") -> Formula:
    return add(constant(c) * variable(name) ** k for k, c in enumerate(polynomial.coeffs()) if c != 0)
