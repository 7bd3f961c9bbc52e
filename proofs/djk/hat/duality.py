"""The hat's least risk is 1 exactly from l = 1, 3 and 6 on, for 0, 1 and 2 neurons.

The paper's own argument has false steps, so this one goes by duality; `checker.py` explains it.
"""

import itertools
import json
from fractions import Fraction
from importlib.resources import files
from typing import Any

import sympy
from sympy import Eq, Rational

from exactsig.relu import Network
from proofs import DJK, Proof, all_of, check, claim, compare, follows, for_each, identity
from proofs.djk.hat import checker
from proofs.djk.hat.setting import HAT, ZERO_NETWORK, error, integral, x
from proofs.unhurried import for_all

BY_PARTS = "integration by parts"
SEPARATION = (
    "if the convex hull of finitely many vectors misses 0, some linear form is positive on all of them"
)
TRIANGLE = "the triangle inequality"

CERTIFICATE = (files("proofs.djk.hat") / "certificate.json").read_text(encoding="utf-8")

Pieces = list[tuple[Any, Any, Any]]
p, q, delta = sympy.symbols("p q delta", real=True)


@claim(
    "hat-counterexample",
    source=DJK("Example 3.7, (110), (111)"),
    scope="every l >= 13 and every network with at most two neurons",
    method="dual certificate, checked in rational arithmetic and by z3",
    falsified=[{"least_l": "5.99"}, {"outputs": (1, -2, 2)}],
)
def two_neurons_gain_nothing(least_l: Any = 13, outputs: tuple[int, ...] = (1, -2, 1)) -> Proof:
    """For the hat f(x) = max(1 - |x|, 0) and absolute loss on [-l-1, l+1] with l >= 13, no network with two
    neurons has a risk below 1, which is that of the zero function; three neurons reach risk 0.

    Let U be C^1 and vanish outside the domain, with |U''| <= 1 and U'' = 1 on (-1, 1). If U is 0 at both
    breakpoints of N then the integral of U''N is 0, so the risk is at least the integral of U''f, which is 1.
    Such functions form a convex set, and a mixture of four piecewise quadratics vanishes at any two points.
    """
    hat = Network(weights=[1, 1, 1], biases=[1, 0, -1], outputs=outputs)
    end = Rational(least_l) + 1
    return (
        least_risk_is_one(2, Rational(least_l))
        & for_all(f"{hat.to_formula()} == {HAT}", says="the network (110) is the hat, for all x")
        & compare(error(hat, -end, end), "==", 0, "its risk")
    )


@claim(
    "hat-sharp-threshold",
    source=DJK("Example 3.7, sharpened"),
    scope="every l >= 0 and every network with d = 0, 1 or 2 neurons",
    method="dual certificate above each threshold, a family of witnesses below it; rational arithmetic and z3",
    falsified=[{"thresholds": (1, 3, "5.99")}, {"thresholds": (1, "3.01", 6)}],
)
def thresholds_are_sharp(thresholds: tuple[Any, ...] = (1, 3, 6)) -> Proof:
    """For the hat and absolute loss on [-l-1, l+1], err_d = 1 exactly when l >= 1, 3, 6 for d = 0, 1, 2.

    From the threshold on, the certificates of hat-counterexample fit in the domain. Below it, a small multiple
    of a direction G has risk below 1: G is 1 for d = 0, it is 3 - |x| for d = 1, and for d = 2 it is 5 - x
    after a steep ramp at -1. The file certificate.json holds both halves, and checker.py beside it rechecks
    them with fractions alone.
    """

    def sharp(neurons: int) -> Proof:
        threshold = Rational(thresholds[neurons])
        return least_risk_is_one(neurons, threshold) & risk_is_below_one(neurons, threshold)

    return for_each("d", range(3), sharp)


def least_risk_is_one(neurons: int, least_l: Any) -> Proof:
    entry = _entry(neurons)
    duals = {name: _pieces(json.loads(CERTIFICATE)["functions"][name]) for name in entry["functions"]}
    return follows(
        f"err_{neurons} = 1 for every l >= {least_l}",
        _accepted(neurons, least_l),
        *(_is_admissible(name, pieces, least_l) for name, pieces in duals.items()),
        _some_mixture_vanishes(list(duals.values()), neurons),
        compare(error(ZERO_NETWORK, -1, 1), "==", 1, "the integral of f, which is the zero function's risk"),
        for_all(f"{HAT} == 0", given="abs(x) >= 1", says="f is 0 outside [-1, 1]"),
        by=[BY_PARTS, SEPARATION],
    )


def risk_is_below_one(neurons: int, threshold: Any) -> Proof:
    """At l = threshold - delta, the network eps*G, with any jump made a ramp, has risk 1 - eps*delta/4 at most."""
    entry = _entry(neurons)
    direction = _pieces(entry["direction"])
    peak = max(abs(line.subs(x, end)) for a, b, line in direction if -1 <= a < 1 for end in (a, b))
    eps, end = delta / (8 * peak**2), threshold + 1 - delta
    shape = _with_ramps(direction, end)
    # |f - N| = f - N + 2 (N - f)^+, and (N - f)^+ lies under two triangles with legs eps*peak.
    bound = 1 + 2 * (eps * peak) ** 2
    facts = []
    for a, b, line in shape:
        is_inside = -1 <= a.subs(delta, Rational(1, 2)) < 1
        sign = -1 if is_inside else sympy.sign(line.subs(x, (a + b) / 2).subs(delta, Rational(1, 2)))
        bound += eps * sign * integral(line, a, b)
        ends = [line.subs(x, a), line.subs(x, b)]
        if is_inside:
            facts += [a >= -1, a <= b, b <= 1, *(value <= peak for value in ends)]
        else:
            facts += [(b <= -1) | (a >= 1), a <= b, *(sign * value >= 0 for value in ends)]
    small = [delta > 0, delta <= 1]

    def by_the_product(gap: Any) -> Proof:
        network = _network([[part.subs(delta, gap) for part in (a, b, eps * line)] for a, b, line in shape])
        return compare(
            error(network, -end.subs(delta, gap), end.subs(delta, gap)), "<=", bound.subs(delta, gap)
        )

    joins = [
        (left.subs(x, at), right.subs(x, at)) for (_, at, left), (_, _, right) in itertools.pairwise(shape)
    ]
    kinks = sum(
        not sympy.cancel(left - right).is_zero for (*_, left), (*_, right) in itertools.pairwise(shape)
    )
    return follows(
        f"err_{neurons} < 1 for every l < {threshold}, since a shorter domain only lowers a risk",
        all_of([identity(left, right) for left, right in joins], "the witness is continuous"),
        check(kinks <= neurons, f"it has {kinks} kinks, so {neurons} neurons suffice"),
        for_all(sympy.And(*facts), small, "its pieces are in order and have the signs used in the bound"),
        for_all(
            bound <= 1 - eps * delta / 4,
            small,
            f"at l = {threshold} - delta its risk is at most {sympy.factor(bound)}, below 1",
        ),
        for_each(
            "delta",
            [Rational(1), Rational(1, 100), Rational(1, 10**9)],
            by_the_product,
            "the product's risk obeys that bound",
        ),
        by=TRIANGLE,
    )


def _accepted(neurons: int, least_l: Any) -> Proof:
    says = f"checker.py accepts certificate.json, with a threshold of {least_l} at most"
    try:
        return check(checker.check(CERTIFICATE)[neurons] <= Fraction(str(least_l)), says)
    except ValueError as complaint:
        return check(False, says, complaint=str(complaint))


def _is_admissible(name: str, pieces: Pieces, l: Any) -> Proof:
    padded = [(None, pieces[0][0], sympy.S.Zero), *pieces, (pieces[-1][1], None, sympy.S.Zero)]
    gaps = [(at, start, left - right) for (_, at, left), (start, _, right) in itertools.pairwise(padded)]
    is_smooth = all(
        at == start and gap.subs(x, at) == gap.diff(x).subs(x, at) == 0 for at, start, gap in gaps
    )
    curvature = _piecewise([(a, b, piece.diff(x, 2)) for a, b, piece in pieces], x)
    conditions = sympy.And(
        abs(curvature) <= 1,
        sympy.Implies(abs(x) < 1, Eq(curvature, 1, evaluate=False)),
        sympy.Implies(abs(x) >= l + 1, Eq(_piecewise(pieces, x), 0, evaluate=False)),
    )
    return all_of(
        [
            check(is_smooth, "it is C^1"),
            for_all(conditions, says=f"|U''| <= 1, U'' = 1 on (-1, 1), and U = 0 for |x| >= {l + 1}"),
        ],
        f"U = {name} is admissible",
    )


def _some_mixture_vanishes(duals: list[Pieces], neurons: int) -> Proof:
    """No linear form is positive at the vectors (U(p), U(q)) of all the functions, wherever p and q lie."""
    if neurons == 0:
        return check(bool(duals), "an affine function has no breakpoint, so any admissible U serves")
    points, normals = (p, q)[:neurons], sympy.symbols("a b", real=True)[:neurons]
    forms = [sum(n * _piecewise(u, point) for n, point in zip(normals, points, strict=True)) for u in duals]
    says = f"for all {', '.join(map(str, points))}, a mixture of the functions is 0 there"
    return for_all(sympy.Or(*(form <= 0 for form in forms)), says=says)


def _entry(neurons: int) -> Any:
    return next(entry for entry in json.loads(CERTIFICATE)["thresholds"] if entry["neurons"] == neurons)


def _pieces(rows: list[list[str]]) -> Pieces:
    numbers = [map(Rational, row) for row in rows]
    return [(a, b, c0 + c1 * x + c2 * x**2) for a, b, c0, c1, c2 in numbers]


def _piecewise(pieces: Pieces, at: Any) -> Any:
    return sympy.Piecewise(
        (0, at < pieces[0][0]), *((f.subs(x, at), at < b) for _, b, f in pieces), (0, True)
    )


def _with_ramps(direction: Pieces, end: Any) -> Pieces:
    """The direction on [-end, end], with each jump replaced by a ramp to its right."""
    shape = [(-end, *direction[0][1:])]
    for a, b, line in direction[1:]:
        before, top = shape[-1][2].subs(x, a), a
        if jump := abs(line.subs(x, a) - before):
            top = a + delta / jump
            shape.append((a, top, before + (line.subs(x, top) - before) * (x - a) * jump / delta))
        shape.append((top, b, line))
    return [*shape[:-1], (shape[-1][0], end, shape[-1][2])]


def _network(shape: list[list[Any]]) -> Network:
    slopes = [line.diff(x) for _, _, line in shape]
    return Network(
        weights=[1] * (len(shape) - 1),
        biases=[-start for start, _, _ in shape[1:]],
        outputs=[after - before for before, after in itertools.pairwise(slopes)],
        skip=slopes[0],
        offset=shape[0][2].subs(x, 0),
    )
