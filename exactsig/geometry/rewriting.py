"""Changes of an integrand that keep its integral and make it easier."""

from collections.abc import Iterator

from exactsig.formulas import (
    Formula,
    add,
    call,
    enclose,
    integer_exponent,
    multiply,
    rewrite,
    select,
    substitute,
    variable,
)
from exactsig.geometry.expansions import expand
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Polytope
from exactsig.geometry.shapes import Image, Shape, bounding_box
from exactsig.geometry.signs import Cell
from exactsig.geometry.switches import is_polynomial, is_smooth
from exactsig.numbers import PI, ball_sign, precision


def separate_terms(root: Formula) -> Iterator[Formula]:
    """The terms of a sum with many kinks: d of them make 2 d cells one by one, but d**n together."""
    kinked = [term for term in root.args if not is_smooth(term)] if root.op == "add" and root.is_total else []
    if len(kinked) < 3:
        yield root
    else:
        yield from [*kinked, add(term for term in root.args if is_smooth(term))]


def on_source(root: Formula, image: Image) -> Formula:
    """The formula in the source's coordinates. Where the irrational data cancels from a sum, it is gone."""

    def rule(node: Formula) -> Formula:
        if node.op != "add" or not is_polynomial(node):
            return node
        expansion = expand(node)
        had, has = (
            any(atom.op == "constant" for atom in atoms) for atoms in (expansion.atoms, expansion.used)
        )
        return expansion.formula(expansion.polynomial) if had and not has else node

    return rewrite(substitute(root, image.substitution()), rule)


def pulled_back(root: Formula, shape: Shape) -> Formula:
    return on_source(root, shape) * shape.stretch if isinstance(shape, Image) else root


def without_idle_axes(root: Formula, cell: Cell) -> tuple[Formula, Cell]:
    """The same integral over fewer sides of a box, so that an oblique kink has fewer corners to cut."""
    box = cell.polytope
    if cell.ball is not None or not root.is_total or is_smooth(root) or not box.is_box:
        return root, cell
    names = coordinates(box.dimension)
    kept = sorted(range(box.dimension), key=lambda i: names[i] not in root.variables)[
        : max(len(root.variables), 2)
    ]
    if len(kept) == box.dimension:
        return root, cell
    smaller = Polytope.box(box.bounds[i] for i in kept)
    renamed = substitute(
        root, {names[i]: variable(x) for i, x in zip(kept, coordinates(len(kept)), strict=True)}
    )
    return renamed * (box.volume / smaller.volume), Cell(smaller)


def without_pole_angles(root: Formula, shape: Shape) -> Formula:
    """atan(p/q), for affine p and q, as +-pi/2 - atan(q/p) where |p| > |q|. Its argument then has no pole."""

    def rule(node: Formula) -> Formula:
        if node.op != "atan" or node.is_total:
            return node
        parts = node.args[0].args if node.args[0].op == "mul" else node.args
        poles = [part for part in parts if part.op == "pow" and integer_exponent(part) == -1]
        p, q = multiply(part for part in parts if part not in poles), multiply(part.args[0] for part in poles)
        if not poles or not all(
            is_polynomial(g) and expand(g).polynomial.total_degree() <= 1 for g in (p, q)
        ):
            return node
        with precision(64):
            sides = zip(coordinates(shape.dimension), bounding_box(shape), strict=True)
            if ball_sign(enclose(q, {x: low.ball().union(high.ball()) for x, (low, high) in sides})):
                return node
        return select(p * p - q * q, node, node, select(p * q, -1, 0, 1) * (PI / 2) - call("atan", q / p))

    return root if root.is_total else rewrite(root, rule)
