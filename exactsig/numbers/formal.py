"""Closed forms as polynomials in their irreducible parts, which shows the zeros that need no theorem."""

from flint import fmpq

from exactsig.numbers.node import Node

# A monomial is the sorted numbers of its parts, with repeats.
_Form = dict[tuple[int, ...], fmpq]

_MAX_TERMS = 2000
_MAX_TOTAL_TERMS = 50_000
_MAX_POWER = 8
_ODD = ("sin", "tan", "atan", "sinh", "tanh", "erf")
_EVEN = ("cos", "cosh", "sech", "sinc", "abs")


def is_formally(nodes: list[Node], rational: fmpq) -> bool:
    """Whether the last node expands to the rational, once like parts are identified. False decides nothing."""
    forms: dict[int, _Form] = {}
    parts: dict[object, int] = {}
    work = 0
    for node in nodes:
        operands = [forms[id(operand)] for operand in node.operands]
        form = _expanded(node, operands)
        forms[id(node)] = _as_part(node, operands, parts) if form is None else form
        work += len(forms[id(node)])
        if work > _MAX_TOTAL_TERMS:
            return False
    return forms[id(nodes[-1])] == _sum([((), rational)])


def _expanded(node: Node, operands: list[_Form]) -> _Form | None:
    if node.rational is not None:
        return _sum([((), node.rational)])
    if node.op == "add" and sum(map(len, operands)) <= _MAX_TERMS:
        return _sum([term for form in operands for term in form.items()])
    if node.op == "pow" and node.args[1].rational in range(2, _MAX_POWER + 1):
        operands = operands[:1] * int(node.args[1].rational.p)
    elif node.op != "mul":
        return None
    product, *factors = operands
    for factor in factors:
        if len(product) * len(factor) > _MAX_TERMS:
            return None
        product = _sum([(tuple(sorted(m + n)), a * b) for m, a in product.items() for n, b in factor.items()])
    return product if all(len(monomial) <= _MAX_POWER**2 for monomial in product) else None


def _as_part(node: Node, operands: list[_Form], parts: dict[object, int]) -> _Form:
    sign = fmpq(1)
    if node.op in _ODD + _EVEN and operands[0] and operands[0][min(operands[0])] < 0:
        operands = [{monomial: -c for monomial, c in operands[0].items()}]
        sign = fmpq(-1 if node.op in _ODD else 1)
    key = node.op, tuple(frozenset((m, c.p, c.q) for m, c in form.items()) for form in operands) or node.args
    return {(parts.setdefault(key, len(parts)),): sign}


def _sum(terms: list[tuple[tuple[int, ...], fmpq]]) -> _Form:
    total: _Form = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient != 0}
