"""Mending a jump lowers the risk: the heart of Proposition 3.3."""

from collections.abc import Sequence
from typing import Any

import sympy

from exactsig.geometry import integrate
from exactsig.relu.responses import GeneralizedResponse, ramp, wedge
from exactsig.relu.risk import risk
from exactsig.relu.symbolic import jump_limit
from proofs import DJK, Proof, claim, compare, follows, for_each, identity, limit, on_instances
from proofs.djk.hat.setting import integral, x
from proofs.djk.notation import equal, neuron_sum, where_positive
from proofs.unhurried import for_all

SQUARE = [[-1, 1], [-1, 1]]
DENSITY = "(1 - x1**2)*(1 - x2**2)"
ON_THE_BREAKLINE = "(1 - x**2)"

# Each jumps across x1 = 0, and has a kink that crosses it.
SLANTED = GeneralizedResponse([0, 0, 0], [([1, 0, 0], [0, 2, 0]), ([1, 2, -1], [1, 2, -1])])
LEVEL = GeneralizedResponse([0, 0, 0], [([1, 0, 0], [1, 0, 2]), ([1, 2, -1], [1, 2, -1])])

alpha, b, g = sympy.symbols("alpha b g", real=True)
kappa, height = sympy.symbols("kappa height", positive=True)


@claim(
    "jump-is-suboptimal",
    source=DJK("(76), (84), (87), (92), (96)"),
    scope="squared loss, any number of inputs, every continuous target and continuous density of compact support",
    trusts=["Fubini's theorem", "the dominated convergence theorem"],
    falsified=[{"share": "1/4"}],
)
def mending_a_jump_gains(share: Any = "1/3") -> Proof:
    """Let a response jump across x1 = 0, in the coordinates of Proposition 3.3. For the wedge (74), kappa times
    the change in risk tends to -1/3 times the integral of |delta'.x'|^3 h over the breakline, and for the ramp
    (92) to -b^2/3 times that of h. Both are negative unless h vanishes there, whatever the target.

    Write x1 = x / kappa, which cancels the factor kappa. The family differs from the jump only for |x| below the
    jump's height, or below 1. Let g be the other terms less the target. It is bounded where h > 0, and continuous
    at almost every point of the breakline, so in the limit g and h take their values there. What is left is the
    integral Q over x, in which g cancels.
    """
    third, target = sympy.Rational(share), "x1*x2 + x2**2"
    pair = ramp((x / kappa, 0), alpha, b, kappa)
    slope, step = (alpha / kappa + b) * (x + 1) / 2, alpha * x / kappa + b
    return follows(
        "the limits (87) and (96)",
        for_each("sign of the jump", (1, -1), lambda sign: _wedge_gains(sign, third)),
        for_all(
            equal(neuron_sum(pair), where_positive(x, step)),
            abs(x) >= 1,
            "(92) is the jump outside its strip",
        ),
        for_all(equal(neuron_sum(pair), slope), abs(x) <= 1, "and a straight ramp inside it"),
        limit(_change(slope, step, 1), kappa, equals=-third * b**2).saying("Q of (96) is -b^2/3"),
        *(
            compare(
                jump_limit(response, target, SQUARE, DENSITY),
                "==",
                -integrate(f"{share}*{size}*{ON_THE_BREAKLINE}", (-1, 1)),
                f"the library's risk, as a function of kappa, has the limit {name}",
            )
            for name, response, size in (("(87)", SLANTED, "abs(2*x)**3"), ("(96)", LEVEL, "4"))
        ),
    )


def _wedge_gains(sign: int, third: Any) -> Proof:
    jump, between = sign * height, sign * (x + height) / 2
    family = neuron_sum(wedge((x / kappa,), (jump,), kappa))
    return (
        for_all(
            equal(family, where_positive(x, jump)),
            abs(x) >= height,
            "(76): (74) is the jump outside its wedge",
        )
        & for_all(equal(family, between), abs(x) <= height, "and interpolates linearly inside it")
        & identity(_change(between, jump, height), -third * height**3, "Q of (84) is -height^3/3")
    )


def _change(mended: Any, piece: Any, width: Any) -> Any:
    before = integral(g**2, -width, 0) + integral((g + piece) ** 2, 0, width)
    return integral((g + mended) ** 2, -width, width) - before


@claim(
    "jump-is-suboptimal-other-losses",
    source=DJK("(84), (87), (88), (96)"),
    scope="strictly convex losses",
    falsified=[{"problems": [("abs(y)", [1, 0, 2])]}],
)
def mending_gains_under_other_losses(problems: Sequence[tuple[str, list[int]]] = ()) -> Proof:
    """Under a strictly convex loss the limits (87) and (96) are the integrals of Q h over the breakline, and are
    negative, so that some network has a lower risk than the response with the jump.

    The jump is across x1 = 0, and the density is (1 - x1^2)(1 - x2^2) on a square. The left side comes from
    the risk as an exact function of kappa, and the right side from integrating (82) and (95).
    """
    cases = {}
    for loss, piece in problems or (
        ("y**4", [0, 1, 1]),
        ("y**4", [1, 0, 2]),
        ("y**2 + abs(y - 1)", [1, 0, 2]),
    ):
        response = GeneralizedResponse([0, 0, 0], [([1, 0, 0], piece)])
        jump = f"({piece[1]}*x2 + {piece[2]})"
        family, width = ("wedge", jump) if piece[1] else ("ramp", "1")
        middle, low, high = (loss.replace("y", y) for y in (f"({jump}*(x1 + 1)/2)", "0", jump))
        gain = integrate(f"{width}*({middle} - ({low} + {high})/2)*(1 - x2**2)", SQUARE)
        before, after = (risk(own, 0, SQUARE, DENSITY, loss) for own in (response, response.kappa_family(20)))
        cases[f"L = {loss}, a {family} of height {jump}"] = (
            compare(jump_limit(response, 0, SQUARE, DENSITY, loss), "==", gain, "the limit")
            & compare(gain, "<", 0, "its sign")
            & compare(after, "<", before, "the risk at kappa = 20")
        )
    return on_instances(cases)
