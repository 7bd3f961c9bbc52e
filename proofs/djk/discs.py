"""Example 3.4: three discs on which no network has the least risk."""

import re
from itertools import combinations
from typing import Any

import sympy

from exactsig.geometry import integrate
from exactsig.numbers import Value
from exactsig.relu import Response
from exactsig.relu.landscape import Finding, hypotheses
from exactsig.relu.responses import GeneralizedResponse, ramp
from exactsig.relu.risk import risk
from proofs import DJK, Proof, all_of, check, claim, compare, counterexample, follows, limit, rounds_to
from proofs.djk.networks import NO_COVER, networks_are_the_simple_responses
from proofs.djk.notation import equal, neuron_sum, relu, where_positive
from proofs.unhurried import for_all

CENTRES = ((0, 1), (1, -1), (-1, -1))
STEP = GeneralizedResponse([0, 0, 0], [([0, 1, 0], [0, 0, 1])])

x1, x2, a, b, c, o, r, s = sympy.symbols("x1 x2 a b c o r s", real=True)


def _disc(centre: tuple[Any, Any], density: str = "1 - r") -> dict[str, Any]:
    # abs changes nothing on the disc, but spares the library a timed search for a negative value.
    return {"center": list(centre), "radius": 1, "density": f"abs({density})"}


def _continuity(density: str) -> Finding:
    return hypotheses(0, {"union": [_disc(centre, density) for centre in CENTRES]}).theorem[
        "continuous_density"
    ]


@claim(
    "three-discs-density",
    source=DJK("Example 3.4, (97)"),
    scope="the density (97)",
    corrected_by="three-discs-density-corrected",
    falsified={"profile": "1 - r"},
)
def printed_density_is_continuous(profile: str = "r") -> Proof:
    """The density that is the distance r to the centre on each of three open unit discs, and 0 elsewhere, is
    continuous.

    On the way up through (0, 2), the top of the upper disc, it comes close to 1 and then drops to 0.
    """
    distances = [f"sqrt(({p})**2 + (x2 - ({q}))**2)" for p, q in CENTRES]
    h = " + ".join(f"Piecewise(({profile.replace('r', d)}, {d} < 1), (0, True))" for d in distances)
    return counterexample(
        "h is continuous",
        for_all(f"{h} > 1/2", ["x2 > 3/2", "x2 < 2"], "h(0, x2) > 1/2 for 3/2 < x2 < 2"),
        for_all(f"{h} == 0", "x2 >= 2", "h(0, x2) = 0 from x2 = 2 on"),
        check(_continuity(profile).fails, "the library finds a jump too"),
        x1=0,
        x2=2,
    )


@claim(
    "three-discs-density-corrected",
    source=DJK("Example 3.4, (97), corrected"),
    scope="all of the plane",
    trusts=[
        "the distance to a point is continuous, and so are sums and compositions of continuous functions"
    ],
    falsified=[{"profile": "Piecewise((r, r < 1), (0, True))"}, {"profile": "max(1.01 - r, 0)"}],
)
def mended_density_is_continuous(profile: str = "max(1 - r, 0)") -> Proof:
    """The sum of max(1 - |x - c|, 0) over the three centres c is continuous, is positive exactly on the open
    discs, and vanishes on the line x2 = 0. Its mass is 3.14159265359.
    """
    other = re.sub(r"\br\b", "s", profile)
    return follows(
        "the mended density serves the example",
        for_all(
            f"abs({profile} - {other}) <= abs(r - s)", says="each summand is Lipschitz in the distance r"
        ),
        for_all(f"{profile} > 0", "r < 1"),
        for_all(f"{profile} == 0", "r >= 1"),
        *(
            for_all(f"(x1 - ({p}))**2 + ({q})**2 >= 1", says=f"x2 = 0 misses the open disc at {p, q}")
            for p, q in CENTRES
        ),
        rounds_to(integrate(1, {"union": list(map(_disc, CENTRES))}), "3.14159265359", "the mass"),
        check(_continuity("1 - r").holds, "the library finds it continuous too"),
    )


@claim(
    "three-discs-no-minimizer",
    source=DJK("Example 3.4"),
    scope="every d >= 2, with the mended density",
    trusts=[NO_COVER, "a continuous function that vanishes almost everywhere on an open set vanishes on it"],
    falsified=[{"centres": ((0, 1), (1, -2), (-1, -2))}, {"upper_target": 0}],
)
def no_network_is_best(centres: Any = CENTRES, upper_target: int = 1) -> Proof:
    """With target 1 on the upper disc and 0 on the two lower ones, err_d = 0 for d >= 2, but no network has risk 0.

    The step across x2 = 0 has risk 0. The ramp (92) differs from it by at most 1 on a strip of area 8 / kappa
    within |x1| <= 2, where h <= 1, so its risk is at most 8 / kappa.

    A network of risk 0 is constant on each open disc. Merge its neurons by breakline. Where a breakline meets an
    open disc, look across it at a point on no other: the kink must be 0. A breakline with all discs on one side
    is affine on them. Only x2 = 0 is left, and one kink there can't fit the three discs.

    The paper says "arbitrary d", but the ramp takes two neurons, so nothing is claimed for d = 0 or 1.
    """
    kappa = sympy.Symbol("kappa", positive=True)
    gap = neuron_sum(ramp((x2, 0), 0, 1, kappa)) - where_positive(x2, 1)
    sides = [a * p + b * q - o for p, q in centres]
    (p0, q0), (p1, q1), _ = centres
    half = sympy.Rational(1, 2)
    fits = [(p0, q0, upper_target), (p0, q0 + half, upper_target), (p1, q1, 0), (p1, q1 + half, 0)]
    misfit = sum(abs(a * p + b * q + o + c * relu(q) - f) for p, q, f in [*fits, (p1 + half, q1, 0)])
    return follows(
        "the infimum is 0 and is not attained",
        all_of(
            for_all(
                x2 * sympy.sign(q) > 0,
                (x1 - p) ** 2 + (x2 - q) ** 2 < 1,
                f"the step is constant on the disc at {p, q}",
            )
            for p, q in centres
        ),
        for_all(equal(gap, 0), kappa * abs(x2) >= 1, "the ramp is the step outside the strip"),
        for_all(abs(gap) <= 1, says="and within 1 of it everywhere"),
        check(
            all(abs(p) <= 1 for p, _ in centres)
            and all((p - u) ** 2 + (q - v) ** 2 >= 4 for (p, q), (u, v) in combinations(centres, 2)),
            "the discs lie within |x1| <= 2 and are disjoint, so h <= 1",
        ),
        limit(8 / kappa, kappa, equals=0),
        networks_are_the_simple_responses(),
        for_all(
            equal(c, 0),
            [s > 0, equal(a * s + c * relu(s), 0), equal(-a * s + c * relu(-s), 0)],
            "a kink on a disc is 0",
        ),
        for_all(
            equal(a**2 + o**2, 0),
            [
                equal(a**2 + b**2, 1),
                *(abs(side) >= 1 for side in sides),
                sympy.Max(*sides) > 0,
                sympy.Min(*sides) < 0,
            ],
            "x2 = 0 is the only line between the discs that meets none of them",
        ),
        for_all(misfit > 0, says="no affine map plus a kink on x2 = 0 fits five points of the discs"),
        check(STEP.dimension == 2, "the step has dimension 2"),
        compare(_risk(STEP, centres, upper_target), "==", 0, "the library's risk of the step"),
        compare(
            _risk(STEP.kappa_family(100), centres, upper_target),
            "<=",
            "8/100",
            "and of the ramp at kappa = 100",
        ),
    )


def _risk(response: Response, centres: Any, upper_target: int) -> Value:
    return Value.sum(risk(response, upper_target * (centre[1] > 0), _disc(centre)) for centre in centres)
