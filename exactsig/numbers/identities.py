"""Exact tests of whether a closed form equals a rational, which no enclosure can show."""

from flint import arb, fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly, fmpz
from flint.types._gr import gr_complex_ca_ctx

from exactsig.numbers.context import precision
from exactsig.numbers.formal import is_formally
from exactsig.numbers.node import Node, operands_first

# FLINT can't be interrupted, so larger questions are left undecided.
_MAX_TEXT = 20_000
_MAX_RADICALS = 8
_MAX_DEGREE = 150
_MAX_RESULTANT_BITS = 2**21
_MAX_EXPONENT = 1000
# Calcium expands products of transcendental numbers, and reduces them by Groebner bases.
_MAX_CALCIUM_DEGREE = 24

# The arguments of a root node, or None for a rational, and a polynomial in that root.
_Residue = tuple[tuple[tuple[fmpz, ...], int] | None, fmpq_poly]

_SPELLINGS = {
    "mul": "{0}*{1}",
    "div": "{0}/{1}",
    "pow": "{0}^{1}",
    "abs": "abs({0})",
    "sinh": "(exp({0})-exp(-{0}))/2",
    "cosh": "(exp({0})+exp(-{0}))/2",
    "tanh": "1-2/(exp(2*{0})+1)",
    "sech": "2/(exp({0})+exp(-{0}))",
    "sinc": "sin({0})/{0}",
    **{name: name + "({0})" for name in ("exp", "log", "sin", "cos", "tan", "atan")},
}


def equals_rational(node: Node, rational: fmpq) -> bool | None:
    """Whether an exact number equals `rational`; None if that can't be decided."""
    nodes = operands_first([node])
    if is_formally(nodes, rational):
        return True
    minimal = _minimal_polynomial(nodes)
    if minimal is not None:
        return bool(minimal.degree() == 1 and minimal(rational) == 0)
    text = _calcium_text(nodes)
    if text is None:
        return None
    try:
        verdict: bool | None = gr_complex_ca_ctx.new()(f"{text}-({rational})").is_zero()
    except ValueError:
        return None
    return verdict


def _calcium_text(nodes: list[Node]) -> str | None:
    """The last node in the syntax of FLINT's exact number field, Calcium."""
    texts: dict[int, str] = {}
    degrees: dict[int, int] = {}
    radicals = set()
    for node in nodes:
        operands = [texts[id(operand)] for operand in node.operands]
        if node.rational is not None:
            text = str(node.rational)
        elif node.op == "pi":
            text = "pi"
        elif node.op == "add":
            text = "+".join(operands)
        elif node.op == "root" and len(node.args[0]) == 3:
            (c, b, a), index = node.args
            text = f"(({-b})+({2 * index - 1})*sqrt({b * b - 4 * a * c}))/{2 * a}"
        elif node.op in _SPELLINGS and _is_tame(node):
            text = _SPELLINGS[node.op].format(*operands)
        else:
            return None
        if node.rational is None and (node.op == "root" or (node.op == "pow" and "/" in operands[1])):
            radicals.add(text)
        degrees[id(node)] = degree = _degree(node, [degrees[id(operand)] for operand in node.operands])
        if len(text) > _MAX_TEXT or len(radicals) > _MAX_RADICALS or degree > _MAX_CALCIUM_DEGREE:
            return None
        texts[id(node)] = f"({text})"
    return texts[id(nodes[-1])]


def _degree(node: Node, operands: list[int]) -> int:
    """About the degree of the number as a polynomial in its irrational parts."""
    if node.rational is not None:
        return 0
    if node.op in ("mul", "div"):
        return sum(operands)
    exponent = node.args[1].rational if node.op == "pow" else None
    if exponent is not None:
        return max(operands[0] * int(abs(exponent.p)), int(exponent.q))
    return max([1, *operands])


def _is_tame(node: Node) -> bool:
    exponent = node.args[1].rational if node.op == "pow" else None
    return exponent is None or max(abs(exponent.p), exponent.q) <= _MAX_EXPONENT


def _minimal_polynomial(nodes: list[Node]) -> fmpq_poly | None:
    """That of the last node, if it is algebraic of modest degree: a resultant at each step, then factoring."""
    if any(node.rational is None and not _is_algebraic_step(node) for node in nodes):
        return None
    minimal: dict[int, fmpq_poly] = {}
    residues: dict[int, _Residue] = {}

    def minimal_of(node: Node) -> fmpq_poly:
        if id(node) not in minimal:
            minimal[id(node)] = _residue_minimal(residues[id(node)])
        return minimal[id(node)]

    for node in nodes:
        if (residue := _residue(node, [residues.get(id(operand)) for operand in node.operands])) is not None:
            residues[id(node)] = residue
        elif (found := _step(node, [minimal_of(operand) for operand in node.args])) is not None:
            minimal[id(node)] = found
        else:
            return None
    return minimal_of(nodes[-1])


def _residue(node: Node, operands: list[_Residue | None]) -> _Residue | None:
    """The number as a polynomial in a single root, which needs no resultants."""
    if node.rational is not None:
        return None, fmpq_poly([node.rational])
    if node.op == "root":
        return node.args, fmpq_poly([0, 1])
    known = [operand for operand in operands if operand is not None]
    roots = {root for root, _ in known if root is not None}
    if len(known) < len(operands) or len(roots) != 1:
        return None
    (root,), parts = roots, [part for _, part in known]
    if node.op == "add":
        result = sum(parts, fmpq_poly())
    elif node.op == "mul":
        result = parts[0] * parts[1]
    elif node.op == "pow" and parts[1][0].q == 1 and parts[1][0] >= 0:
        result = parts[0] ** int(parts[1][0].p)
    else:
        return None
    return root, result % fmpq_poly(list(root[0]))


def _residue_minimal(residue: _Residue) -> fmpq_poly:
    root, polynomial = residue
    if root is None or polynomial.degree() < 1:
        return fmpq_poly([-polynomial[0], 1])
    # Multiplying by the number is a linear map of the root's field, with the same minimal polynomial.
    modulus = fmpq_poly(list(root[0]))
    rows = [polynomial.left_shift(k) % modulus for k in range(modulus.degree())]
    return fmpq_mat([[row[k] for k in range(len(rows))] for row in rows]).minpoly()


def _is_algebraic_step(node: Node) -> bool:
    if node.op == "pow":
        return node.args[1].rational is not None and _is_tame(node)
    return node.op in ("root", "add", "mul", "div")


def _step(node: Node, operands: list[fmpq_poly]) -> fmpq_poly | None:
    if node.op == "pow":
        return _eliminate("pow", operands[0], operands[1], [node])
    if node.op != "add":
        return _eliminate(node.op, operands[0], operands[1], [node])
    partial: fmpq_poly | None = operands[0]
    for count in range(2, len(operands) + 1):
        if partial is not None:
            partial = _eliminate("add", partial, operands[count - 1], node.args[:count])
    return partial


def _eliminate(
    op: str, first: fmpq_poly, second: fmpq_poly, summands: tuple[Node, ...] | list[Node]
) -> fmpq_poly | None:
    """The minimal polynomial of z = u op v, from those of u and v. The `summands` add up to z."""
    ring = fmpq_mpoly_ctx.get(("u", "v", "z"), "lex")
    u, v, z = ring.gens()
    if op == "pow":
        p, q = int((-second[0]).p), int((-second[0]).q)
        relation, growth = z**q * u ** max(-p, 0) - u ** max(p, 0), q
    else:
        relation, growth = {"add": z - u - v, "mul": z - u * v, "div": z * v - u}[op], second.degree()
    degree, height = first.degree() * growth, max(part.numer().height_bits() for part in (first, second))
    if degree > _MAX_DEGREE or degree * degree * height > _MAX_RESULTANT_BITS:
        return None
    relation = relation.resultant(ring.from_dict({(k, 0, 0): c for k, c in enumerate(first.coeffs())}), "u")
    if op != "pow":
        relation = relation.resultant(
            ring.from_dict({(0, k, 0): c for k, c in enumerate(second.coeffs())}), "v"
        )
    terms = relation.to_dict()
    annihilator = fmpq_poly([terms.get((0, 0, k), 0) for k in range(relation.degrees()[2] + 1)])
    factors = [factor for factor, _ in annihilator.factor()[1]]
    # Exactly one irreducible factor vanishes at z, so the others drop out as the ball shrinks.
    for bits in (2**k for k in range(7, 17)):
        with precision(bits):
            ball = sum((summand.ball() for summand in summands), arb(0))
            factors = [factor for factor in factors if factor.numer()(ball).contains(0)]
        if len(factors) == 1:
            return factors[0] / factors[0].leading_coefficient()
    return None
