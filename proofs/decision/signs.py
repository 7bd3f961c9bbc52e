"""The signs of a formula on an open box, by calculus. This settles boxes on whose boundary it touches 0.

Three rules do most of the work. A product has the product of its factors' signs. A function that rises along
an axis lies between its values on two faces, where there is one variable fewer. A formula with branches takes
the signs of the branches that can be taken. Every answer is a superset of the true signs, and is given only
for a formula that is defined throughout.
"""

from collections.abc import Iterable

from flint import fmpq

from exactsig.formulas import (
    Formula,
    build,
    call,
    enclose,
    nodes,
    rewrite,
    select,
    select_name,
)
from exactsig.numbers import Value
from proofs.decision.boxes import Box, balls, corners, grid
from proofs.decision.convexity import curvature_sign
from proofs.decision.enclosures import ball_signs, breaks, case, partial, resolved, rough_signs, twins
from proofs.decision.expansion import factored
from proofs.decision.points import rough_sign_at, sign_at, substituted, vanishes
from proofs.decision.question import ANY, NEGATIVE, NULL, POSITIVE, Signs

# One attempt gives up after formulas with this many nodes in all, or after this many derivatives in a row.
MAX_WORK = 8000
_MAX_ORDER = 40
# An identity that two derivatives do not expose only swells under more.
_MAX_IDENTITY_ORDER = 2
# Derivatives that may be taken of a formula that vanishes at no corner, where splitting would do instead.
_PATIENCE = 2
_SAMPLES = (fmpq(3, 97), fmpq(95, 101))

_POSITIVE_FUNCTIONS = ("exp", "cosh", "sech")
_ODD_INCREASING_FUNCTIONS = ("sinh", "tanh", "atan", "erf")


class SignAnalysis:
    """One bounded attempt. Its answers are shared among the faces of a box."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Signs | None] = {}
        self._order = 0
        self.work = 0

    def signs(self, formula: Formula, box: Box, patience: int = _PATIENCE) -> Signs | None:
        """The signs that the formula may take in the box's relative interior; None if it may be undefined."""
        fixed = {name: box[name].point for name in formula.variables if box[name].point is not None}
        reduced = substituted(formula, fixed) if fixed else formula
        if reduced is None or reduced.op == "undefined":
            return None
        box = {name: side for name, side in box.items() if name in reduced.variables}
        key = (reduced, *box.values())
        if key not in self._known:
            self.work += len(nodes(reduced))
            if self.work > MAX_WORK:
                return None
            self._known[key] = None
            self._known[key] = self._analyse(reduced, box, patience)
        return self._known[key]

    def _analyse(self, formula: Formula, box: Box, patience: int) -> Signs | None:
        if not box and (sign := sign_at(formula, {})) is not None:
            return frozenset({sign})
        rough = rough_signs(formula, box)
        if not box or (rough is not None and len(rough) == 1):
            return rough
        formula = resolved(rewrite(formula, _without_sinc), box)
        rule = self._by_cases if breaks(formula) else self._unbranched
        found = rule(formula, box, patience)
        return rough if found is None else found & (rough or ANY)

    def _by_cases(self, formula: Formula, box: Box, patience: int) -> Signs | None:
        # The outermost switch comes first, since it guards the branches below it.
        node = breaks(formula)[-1]
        possible = self.signs(node.args[0], box, patience) if node.op == "select" else None
        if possible is None:
            return None
        if all(map(select_name, twins(formula, node.args[0]))) and possible != NULL:
            possible -= NULL  # where abs, max or min switches, both its branches agree
        found: Signs = frozenset()
        for sign in possible:
            signs = self.signs(case(formula, node.args[0], sign), box, patience)
            if signs is None:
                return None
            found |= signs
        return found

    def _unbranched(self, formula: Formula, box: Box, patience: int) -> Signs | None:
        grazing = self._grazing_roots(formula, box)
        if grazing is None:
            return None
        samples = {name: [side.inside(share) for share in _SAMPLES] for name, side in box.items()}
        seen = {rough_sign_at(formula, point) for point in grid(samples, 32)}
        if {-1, 1} <= seen:
            return ANY
        if seen == {0}:
            if vanishes(formula):
                return NULL
            if self._order >= _MAX_IDENTITY_ORDER:
                return ANY
        # abs changes nothing here, but tells ball arithmetic that a radicand is not negative.
        found = ball_signs(enclose(rewrite(formula, _with_safe_radicand), balls(box)))
        if len(found) > 1:
            found &= self._by_structure(formula, box, patience)
        if len(found) > 1 and not grazing:
            found &= self._analytic(rewrite(formula, _without_variable_exponent), box, patience)
        return found

    def _grazing_roots(self, formula: Formula, box: Box) -> bool | None:
        """None if the formula may be undefined; else whether a radicand may be 0. If not, it is analytic."""
        grazing = False
        for node in nodes(formula, lambda node: () if node.is_total else node.args):
            if node.op in ("undefined", "opaque", "deflate"):
                return None
            if node.is_total or node.op not in ("pow", "log", "tan"):
                continue
            exponent = node.args[1].rational if node.op == "pow" else None
            if exponent is not None and exponent.q == 1 and exponent >= 0:
                continue
            signs = self.signs(call("cos", node.args[0]) if node.op == "tan" else node.args[0], box)
            if node.op == "tan" or (exponent is not None and exponent.q == 1):
                allowed = POSITIVE | NEGATIVE
            elif node.op == "pow" and signs != POSITIVE and self.signs(node.args[1], box) == POSITIVE:
                allowed = POSITIVE | NULL
            else:
                allowed = POSITIVE
            if signs is None or not signs <= allowed:
                return None
            grazing |= 0 in signs
        return grazing

    def _by_structure(self, formula: Formula, box: Box, patience: int) -> Signs:
        def of(part: Formula, patience: int = patience) -> Signs:
            return self.signs(part, box, patience) or ANY

        match formula.op:
            case "mul":
                return _product([of(factor) for factor in formula.args])
            case "pow":
                return _power(of(formula.args[0]), formula.args[1].rational)
            case "add":
                return _sum(of(term, 0) for term in formula.args)
            case "log":
                return of(formula.args[0] - 1)
        if formula.op in _POSITIVE_FUNCTIONS:
            return POSITIVE
        return of(formula.args[0]) if formula.op in _ODD_INCREASING_FUNCTIONS else ANY

    def _analytic(self, formula: Formula, box: Box, patience: int) -> Signs:
        common, rest = factored(formula)
        if not common:
            return self._by_calculus(rest, box, patience) if rest.variables else self.signs(rest, box) or ANY
        found = ANY
        if formula.op != "variable":
            factors = [
                _power(self.signs(base, box, patience) or ANY, power) for base, power in common.items()
            ]
            found = _product([*factors, self.signs(rest, box, patience) or ANY])
        return found if len(found) == 1 else found & self._by_calculus(formula, box, patience)

    def _by_calculus(self, formula: Formula, box: Box, patience: int) -> Signs:
        roots = [corner for corner in corners(box) if not rough_sign_at(formula, corner)]
        if not roots and all(side.is_bounded for side in box.values()):
            patience -= 1
        if patience < 0 or self._order >= _MAX_ORDER or self.work > MAX_WORK:
            return ANY
        if len(box) > 1 and (sign := curvature_sign(formula, box, roots)):
            return frozenset({sign})
        found = ANY
        self._order += 1
        for name in box:
            slope = self.signs(partial(formula, name), box, patience) or ANY
            found &= self._between_faces(formula, box, name, slope, patience)
            if len(found) == 1:
                break
        self._order -= 1
        return found

    def _between_faces(self, formula: Formula, box: Box, name: str, slope: Signs, patience: int) -> Signs:
        """A formula without branches that is defined on a face is continuous up to it."""

        def on(value: Value | None) -> Signs:
            face = None if value is None else substituted(formula, {name: value})
            return ANY if face is None else self.signs(face, box, max(patience, 1)) or ANY

        side = box[name]
        if slope == NULL:
            return next((signs for value in [*side.ends, side.middle] if len(signs := on(value)) == 1), ANY)
        if slope >= POSITIVE | NEGATIVE:
            return ANY
        found = _sum([on(side.lower), slope])
        return found if len(found) == 1 else found & _sum([on(side.upper), _product([slope, NEGATIVE])])


def _product(factors: list[Signs]) -> Signs:
    total = POSITIVE
    for signs in factors:
        total = frozenset(a * b for a in total for b in signs)
    return total


def _sum(terms: Iterable[Signs]) -> Signs:
    total = NULL
    for signs in terms:
        if any(a * b < 0 for a in total for b in signs):
            return ANY
        total = frozenset(a or b for a in total for b in signs)
    return total


def _power(base: Signs, exponent: fmpq | None) -> Signs:
    """The signs of a power that is known to be defined."""
    if exponent is None:
        return POSITIVE | NULL if 0 in base else POSITIVE
    if exponent <= 0:
        return POSITIVE if exponent.q > 1 or exponent.p % 2 == 0 else base - NULL
    return base if exponent.q == 1 and exponent.p % 2 else frozenset(map(abs, base))


def _without_sinc(node: Formula) -> Formula:
    if node.op != "sinc":
        return node
    quotient = call("sin", node.args[0]) / node.args[0]
    return select(node.args[0], quotient, 1, quotient)


def _is_real_power(node: Formula) -> bool:
    return node.op == "pow" and (node.args[1].rational is None or node.args[1].rational.q > 1)


def _with_safe_radicand(node: Formula) -> Formula:
    return build("pow", [abs(node.args[0]), node.args[1]]) if _is_real_power(node) else node


def _without_variable_exponent(node: Formula) -> Formula:
    """0**0 is defined, yet a power need not be continuous there."""
    if node.op == "pow" and node.args[1].variables:
        return call("exp", node.args[1] * call("log", node.args[0]))
    return node
