"""A formula as a sum of products of powers, with like terms collected and common factors taken out.

The result equals the formula wherever every base of a negative power is nonzero and every base of a
fractional power is positive. Collecting keeps repeated derivatives small, and lets terms cancel.
"""

from functools import lru_cache

from flint import fmpq

from exactsig.formulas import Formula, add, constant, is_natural, multiply, nodes
from proofs.decision.points import sign_at

# A product that would expand to more terms than this is left as it is.
_MAX_TERMS = 300
_MAX_EXPANDED_POWER = 16

# Powers of distinct bases. Dicts keep their order, so that results do not depend on addresses.
Powers = dict[Formula, fmpq]
Sum = dict[frozenset[tuple[Formula, fmpq]], tuple[fmpq, Powers]]


@lru_cache(maxsize=4096)
def factored(formula: Formula) -> tuple[Powers, Formula]:
    """(common, rest), where the formula is rest times the product of the powers in common."""
    terms = list(_expand(formula).values())
    bases = dict.fromkeys(base for _, powers in terms for base in powers)
    common = {base: min(powers.get(base, fmpq(0)) for _, powers in terms) for base in bases}
    common = {base: exponent for base, exponent in common.items() if exponent != 0}
    inverse = {base: -exponent for base, exponent in common.items()}
    rest = _formula([(coefficient, _times(powers, inverse)) for coefficient, powers in terms])
    # Clearing a denominator leaves sums as factors, which are expanded in turn.
    return common, _formula(list(_expand(rest).values())) if common else rest


def _expand(root: Formula) -> Sum:
    done: dict[Formula, Sum] = {}
    for node in nodes(root, lambda node: node.args if node.op in ("add", "mul", "pow") else ()):
        done[node] = _expand_node(node, [done[arg] for arg in node.args if arg in done])
    return done[root]


def _expand_node(node: Formula, parts: list[Sum]) -> Sum:
    if node.value is not None:
        sign_at(node, {})  # a closed form that is rational is recognised as one here
    if node.rational is not None:
        return _collect([(node.rational, {})])
    if node.op == "add":
        return _collect([term for part in parts for term in part.values()])
    if node.op == "mul":
        return _product(node, parts)
    if node.op == "pow" and (exponent := node.args[1].rational) is not None:
        return _power(node, parts[0], exponent)
    return _atom(node)


def _power(node: Formula, base: Sum, exponent: fmpq) -> Sum:
    if len(base) == 1 and exponent.q == 1 and abs(exponent.p) <= _MAX_TERMS:
        ((coefficient, powers),) = base.values()
        return _collect(
            [(coefficient ** int(exponent.p), _times({}, {b: e * exponent for b, e in powers.items()}))]
        )
    if is_natural(node.args[1]) and 0 < exponent <= _MAX_EXPANDED_POWER:
        return _product(node, [base] * int(exponent.p))
    return _collect([(fmpq(1), _times({}, {node.args[0]: exponent}))])


def _product(node: Formula, parts: list[Sum]) -> Sum:
    total = _collect([(fmpq(1), {})])
    for part in parts:
        if len(total) * len(part) > _MAX_TERMS:
            return _atom(node)
        total = _collect([(c * d, _times(p, q)) for c, p in total.values() for d, q in part.values()])
    return total


def _atom(node: Formula) -> Sum:
    return _collect([(fmpq(1), {node: fmpq(1)})])


def _times(first: Powers, second: Powers) -> Powers:
    merged = {base: first.get(base, fmpq(0)) + second.get(base, 0) for base in first | second}
    return {base: exponent for base, exponent in merged.items() if exponent != 0}


def _collect(terms: list[tuple[fmpq, Powers]]) -> Sum:
    total: Sum = {}
    for coefficient, powers in terms:
        key = frozenset(powers.items())
        total[key] = (coefficient + total[key][0], powers) if key in total else (coefficient, powers)
    return {key: term for key, term in total.items() if term[0] != 0}


def _formula(terms: list[tuple[fmpq, Powers]]) -> Formula:
    return add(
        multiply([constant(c), *(base**exponent for base, exponent in powers.items())]) for c, powers in terms
    )
