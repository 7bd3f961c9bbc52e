"""A polynomial in one variable, decided from its real roots. This serves where the degree is too high for z3."""

import itertools

from exactsig.formulas import as_polynomial
from exactsig.numbers import real_roots
from proofs.decision.boxes import Interval, centre
from proofs.decision.points import sign_at
from proofs.decision.question import Fails, Holds, Question

METHOD = "real root isolation"


def by_roots(question: Question) -> Holds | Fails | None:
    polynomial = as_polynomial(question.margin)
    if polynomial is None or polynomial.degree() < 1:
        return None
    (name,) = question.margin.variables
    side = question.box[name]
    roots = real_roots(polynomial)
    if any(root.compare(end) is None for root in roots for end in side.ends):
        return None
    roots = [root for root in roots if side.contains(root)]
    if roots and 0 not in question.allowed:
        return Fails(METHOD, {**centre(question.box), name: roots[0]})
    # Between neighbouring roots the sign is constant, up to and including an end that is not a root.
    for lower, upper in itertools.pairwise([side.lower, *roots, side.upper]):
        if roots and lower is not None and upper is not None and lower.compare(upper) == 0:
            continue
        point = {**centre(question.box), name: Interval(lower, upper).middle}
        sign = sign_at(question.margin, point)
        if sign not in question.allowed:
            return None if sign is None else Fails(METHOD, point)
    return Holds(METHOD)
