"""The displayed steps (114) to (126) of Example 3.7, each under the hypotheses in force where it stands."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Rational

from exactsig.numbers import Value
from exactsig.relu import Network
from proofs import DJK, Claim, Proof, all_of, claim, compare, counterexample
from proofs.djk.hat.duality import least_risk_is_one
from proofs.djk.hat.setting import excess, x
from proofs.djk.hat.weighting import (
    FIRST_PIECE,
    LAST_PIECE,
    at_least,
    d1,
    d2,
    d3,
    l,
    n0,
    o,
    v,
    with_last_piece,
    with_one_more_kink,
)
from proofs.unhurried import for_all

HALF, QUARTER, THREE_FIFTHS = Rational(1, 2), Rational(1, 4), Rational(3, 5)
WEIGHTING = "a piecewise constant weight under the absolute value, then z3"
# The last breakpoint lies under the hat, where N is not negative.
UNDER_THE_HAT = [o >= 0, o <= 1, v >= 0]
UP_TO_ONE = [(o, 1, LAST_PIECE, -1)]
UP_TO_O1 = [(0, o, FIRST_PIECE, -1)]

RAMP = Network(weights=[-1], biases=["3/2"], outputs=["1/100"])
RAMP_TEXT = "relu(3/2 - x)/100"
END = 14  # l + 1, at the paper's least l


def step(name: str, scope: str, corrected_by: str | None = None, **falsified: Any) -> Callable[..., Claim]:
    return claim(
        f"hat-step-{name}",
        source=DJK(f"Example 3.7, ({name[:3]})"),
        scope=f"{scope}; E as in (112)",
        method="the exact risk of a witness" if corrected_by else WEIGHTING,
        corrected_by=corrected_by,
        falsified=falsified,
    )


@claim(
    "hat-printed-steps",
    source=DJK("Example 3.7, (114) to (126)"),
    scope="l = 13",
    method="one sub-claim for each displayed step",
    corrected_by="hat-corrected-steps",
    falsified={"mended": True},
)
def printed_steps(mended: bool = False) -> Proof:
    """Every displayed step in the proof of Example 3.7 holds.

    Write E(I) for the integral over I of |N - f| - f, and o1 <= o2 for the breakpoints of N, whose slopes are
    d1, d2 and d3. Three displays are false, (117), (121) and (125), and so is the conclusion drawn from (117).
    Each display has a claim, from hat-step-114 to hat-step-126.
    The example's statement survives: see hat-counterexample.
    """
    errata = (step_117, step_117_conclusion, step_121, step_125)
    return all_of(erratum(**(erratum.falsified[0] if mended else {})) for erratum in errata)


@claim(
    "hat-corrected-steps",
    source=DJK("Example 3.7, (114) to (126)"),
    scope="every l >= 7 and every network that meets the hypotheses of the step",
    method=WEIGHTING,
    falsified={"factor": HALF},
)
def corrected_steps(factor: Any = THREE_FIFTHS) -> Proof:
    """The false steps of Example 3.7 hold as amended: (117) with a square, its conclusion and (121) with 3/5
    for 1/2, and (125) with N(-1) for N(1). The other displays hold as printed, and have claims of their own."""
    return step_117_corrected() & step_121_corrected(factor=factor) & step_125_corrected()


@step("114", "every l >= 1", factor=Rational(49, 100))
def step_114(factor: Any = HALF) -> Proof:
    """If N falls linearly from N(o2) > 0 through 0 at a, with 0 <= o2 < a <= 1, then E([o2, a]) >= -T and
    E([a, l+1]) >= T, where T = N(o2)(a - o2)/2."""
    a = sympy.Symbol("a", real=True)
    given = [l >= 1, o >= 0, o < a, a <= 1, v > 0, sympy.Eq(LAST_PIECE.subs(x, a), 0)]
    triangle = factor * v * (a - o)
    return at_least(-triangle, [(o, a, LAST_PIECE, -1)], given) & at_least(
        triangle, [(a, l + 1, LAST_PIECE, -1)], given
    )


@step("115", "every l >= 1", factor=Rational(26, 100))
def step_115(factor: Any = QUARTER) -> Proof:
    """If 0 <= o2 <= 1, N(o2) >= 0 and N(l+1) <= 0, then E([1, l+1]) >= |d3| l^2/4 >= N(o2)(l - 1)/4."""
    given = [l >= 1, *UNDER_THE_HAT, LAST_PIECE.subs(x, l + 1) <= 0]
    middle = factor * abs(d3) * l**2
    turning = [(1, 1 + l / 2, LAST_PIECE, 1), (1 + l / 2, l + 1, LAST_PIECE, -1)]
    return at_least(middle, turning, given) & for_all(middle >= v * (l - 1) / 4, given)


@step("116", "every l >= 5", least_l=4)
def step_116(least_l: int = 5) -> Proof:
    """If o1 <= 0 <= o2 <= 1 and N(0) >= -d2 > 0, then E([o2, l+1]) >= N(o2)(l - 5)/4 >= (N(0) + d2)(l - 5)/4."""
    middle = v * (l - 5) / 4
    falling = [l >= least_l, o >= 0, o <= 1, d2 < 0, n0 >= -d2, sympy.Eq(v, n0 + d2 * o)]
    return with_last_piece(middle, [l >= least_l, *UNDER_THE_HAT], UP_TO_ONE) & for_all(
        sympy.And(v >= 0, middle >= (n0 + d2) * (l - 5) / 4), falling
    )


@step("117", "l = 13", "hat-step-117-corrected", factor=QUARTER)
def step_117(factor: Any = HALF) -> Proof:
    """If N falls with slope d2 from N(0) to 0 at a point of [1, l+1] and stays there, then
    E([1, l+1]) >= (N(0) + d2)/2."""
    broken = compare(excess(RAMP, 1, END), "<", Value(factor) * RAMP(1), "E([1, 14]) is below the bound")
    return counterexample("the second half of (117)", broken, l=END - 1, N=RAMP_TEXT)


@step("117-corrected", "every l >= 1", factor=Rational(51, 100))
def step_117_corrected(factor: Any = HALF) -> Proof:
    """If N falls with slope d2 from N(0) to 0 at a point of [1, l+1] and stays there, then
    E([0, 1]) >= -(N(0) + d2/2) and E([1, l+1]) >= (N(0) + d2)^2/(2|d2|)."""
    line = n0 + d2 * x
    given = [d2 < 0, o >= 1, o <= l + 1, sympy.Eq(line.subs(x, o), 0)]
    return at_least(-(n0 + d2 / 2), [(0, 1, line, -1)], given) & at_least(
        -factor * (n0 + d2) ** 2 / d2, [(1, o, line, 1), (o, l + 1, 0, 0)], given
    )


@step("117-conclusion", "l = 13", "hat-step-121-corrected", factor=THREE_FIFTHS)
def step_117_conclusion(factor: Any = HALF) -> Proof:
    """If o1 <= 0 <= o2, N(0) >= 0, d2 < 0 and l >= 7, then E([0, l+1]) >= -N(0)/2."""
    broken = compare(excess(RAMP, 0, END), "<", -Value(factor) * RAMP(0), "E([0, 14]) is below the bound")
    return counterexample("the bound that follows (117)", broken, l=END - 1, N=RAMP_TEXT)


@step("118", "every l >= 1", factor=Rational(26, 100))
def step_118(factor: Any = QUARTER) -> Proof:
    """If 0 <= o2 <= 1 and N(o2) >= 0, then E([1, l+1]) >= N(o2)(l - 1)/4."""
    return with_last_piece(factor * (l - 1) * v, [l >= 1, *UNDER_THE_HAT])


@step("119", "every l >= 7", least_l=3)
def step_119(least_l: int = 7) -> Proof:
    """If o1 <= 0 <= o2 <= 1, N(0) >= 0, d2 >= 0 and d3 < 0, then E([0, l+1]) >= N(o2)/2 >= N(0)/2."""
    given = [l >= least_l, o >= 0, o <= 1, n0 >= 0, d2 >= 0, d3 < 0, sympy.Eq(v, n0 + d2 * o)]
    rising = [(0, o, n0 + d2 * x, -1), *UP_TO_ONE]
    return with_last_piece(v / 2, given, rising) & for_all(v / 2 >= n0 / 2, given)


@claim(
    "hat-step-120",
    source=DJK("Example 3.7, (120)"),
    scope="every l >= 7",
    method="dual certificate",
    falsified={"least_l": 2},
)
def step_120(least_l: int = 7) -> Proof:
    """If o1 <= 0 <= o2, the risk of N is at least that of the zero function.

    The printed route to it goes through (117); the certificates of hat-counterexample do not.
    """
    return least_risk_is_one(2, Rational(least_l))


@step("121", "l = 13", "hat-step-121-corrected", factor=THREE_FIFTHS)
def step_121(factor: Any = HALF) -> Proof:
    """If 0 < o1 <= 1, o1 <= o2 and N(0) >= 0, then E([o1, l+1]) >= min(0, -N(o1)/2)."""
    first = Rational(1, 20)
    network = Network(weights=[-1, -1], biases=["3/2", first], outputs=["1/100", "-1/100"])
    bound = min(Value(0), -Value(factor) * network(first))
    return counterexample(
        "(121)",
        compare(network(0), ">=", 0, "N(0) is not negative"),
        compare(excess(network, first, END), "<", bound, "E([1/20, 14]) is below the bound"),
        l=END - 1,
        N="(relu(3/2 - x) - relu(1/20 - x))/100",
    )


@step("121-corrected", "every l >= 3", factor=HALF)
def step_121_corrected(factor: Any = THREE_FIFTHS) -> Proof:
    """If 0 <= o <= 1 and N has at most one breakpoint after o, then E([o, l+1]) >= min(0, -3(1 - o)N(o)/5).
    At o = 0 this also mends the bound that follows (117)."""
    return with_one_more_kink(sympy.Min(0, -factor * (1 - o) * v), v, [l >= 3])


@step("122", "every l >= 3", factor=HALF)
def step_122(factor: Any = 3 * HALF) -> Proof:
    """If 0 < o1 <= 1, N(0) >= 0 and d1 < 0, then E([0, l+1]) >= -3N(0)/2."""
    return with_one_more_kink(-factor * n0, n0 + d1 * o, [l >= 3, n0 >= 0, d1 < 0], UP_TO_O1)


@step("123", "every l >= 3", slope_factor=0)
def step_123(slope_factor: int = 1) -> Proof:
    """If 0 < o1 <= 1, N(0) >= 0 and d1 >= 0, then E([0, l+1]) >= -3N(0)/2 - d1."""
    return with_one_more_kink(
        -3 * n0 / 2 - slope_factor * d1, n0 + d1 * o, [l >= 3, n0 >= 0, d1 >= 0], UP_TO_O1
    )


@step("124", "every l >= 3", factor=1)
def step_124(factor: Any = 5 * HALF) -> Proof:
    """If 0 < o1 <= 1 and 0 <= d1 <= N(0), then E([-1, l+1]) >= -5N(0)/2 - d1/2."""
    given = [l >= 3, d1 >= 0, d1 <= n0]
    return with_one_more_kink(-factor * n0 - d1 / 2, n0 + d1 * o, given, [(-1, o, FIRST_PIECE, -1)])


@step("125", "l = 13", "hat-step-125-corrected", point=-1)
def step_125(point: int = 1) -> Proof:
    """If o1 > 0 and 0 <= d1 <= N(0)/(l + 1), then E([-l-1, -1]) >= l N(1)/2."""
    network = Network(weights=[1], biases=[-1], outputs=["-1/100"], skip="1/100", offset="14/100")
    return counterexample(
        "the first half of (125)",
        compare(network(0) - network(-1), "==", network(0) / END, "d1 = N(0)/(l + 1)"),
        compare(
            excess(network, -END, -1), "<", (END - 1) * network(point) / 2, "E([-14, -1]) is below the bound"
        ),
        l=END - 1,
        N="(14 + x - relu(x - 1))/100",
    )


@step("125-corrected", "every l >= 1", point=0)
def step_125_corrected(point: int = -1) -> Proof:
    """If o1 > 0 and 0 <= d1 <= N(0)/(l + 1), then E([-l-1, -1]) >= l N(-1)/2 >= (l - 1)N(0)/2."""
    given = [l >= 1, d1 >= 0, d1 * (l + 1) <= n0]
    middle = l * FIRST_PIECE.subs(x, point) / 2
    return at_least(middle, [(-l - 1, -1, FIRST_PIECE, 1)], given) & for_all(
        middle >= (l - 1) * n0 / 2, given
    )


@step("126", "every l >= 1", factor=Rational(26, 100))
def step_126(factor: Any = QUARTER) -> Proof:
    """If o1 > 0 and N(0)/(l + 1) <= d1 <= N(0), then E([-l-1, -1]) >= |d1| l^2/4 >= (l - 1)N(0)/4."""
    given = [l >= 1, d1 * (l + 1) >= n0, d1 <= n0]
    middle = factor * abs(d1) * l**2
    turning = [(-l - 1, -1 - l / 2, FIRST_PIECE, -1), (-1 - l / 2, -1, FIRST_PIECE, 1)]
    return at_least(middle, turning, given) & for_all(middle >= (l - 1) * n0 / 4, given)
