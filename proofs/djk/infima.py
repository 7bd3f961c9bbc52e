"""When the least risk is attained, and when one more neuron lowers it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sympy

from exactsig.relu import Network
from exactsig.relu.landscape import add_neuron, hypotheses, is_critical
from exactsig.relu.minimum import minimum
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk
from proofs import (
    DJK,
    Proof,
    all_of,
    check,
    claim,
    compare,
    counterexample,
    follows,
    identity,
    limit,
    on_instances,
)
from proofs.djk.hat.setting import HAT, integral, x
from proofs.djk.notation import dot, equal, relu
from proofs.unhurried import SECONDS, for_all

GAUSSIAN = {"gaussian": 1}
ZERO = GeneralizedResponse([0, 0])

a, b, c, t = sympy.symbols("a b c t", real=True)


@claim(
    "strict-infimum",
    source=DJK("Definition 2.1, (26)"),
    scope="every nice measure and d >= 1",
    trusts=["a nonnegative function with integral 0 vanishes almost everywhere"],
    corrected_by="strict-infimum-corrected",
    falsified={"d": 1},
)
def strict_infimum_is_attained(d: int = 2) -> Proof:
    """Among the responses of dimension at most d that jump or have dimension exactly d - 1, one has the least risk.

    Take L = y^2, d = 2 and the Gaussian measure on the line, which is nice since its density is positive. Then
    relu(x) / n is strict, and its risk tends to 0. A response of risk 0 vanishes almost everywhere, so on each
    interval between its boundaries; every piece of (21) is then 0. But the zero function is continuous and has
    dimension 0. The support must be unbounded, or a kink outside it would attain the infimum.
    """
    n = sympy.Symbol("n", positive=True)
    kink = Network([1], [0], [1])
    return counterexample(
        "the infimum (26) is attained",
        check(
            GeneralizedResponse.of(kink).dimension == d - 1, "relu(x) and its multiples have dimension d - 1"
        ),
        compare(risk(kink, 0, GAUSSIAN), "<", 1, "the risk of relu(x)"),
        limit(1 / n**2, n, equals=0).saying("that of relu(x) / n is n^2 times smaller, and tends to 0"),
        for_all(
            equal(a**2 + b**2, 0),
            [x < t, equal(a * x + b, 0), equal(a * t + b, 0)],
            "a piece with two zeros is 0",
        ),
        check(ZERO.is_simple and ZERO.dimension != d - 1, "the zero function is not strict as printed"),
        d=d,
        loss="y**2",
        measure="the standard Gaussian on the line",
        responses="relu(x) / n",
    )


@claim(
    "strict-infimum-corrected",
    source=DJK("Definition 2.1, (26), corrected"),
    scope="every nice measure and d >= 1",
    falsified=[{"least": "1/2879"}, {"d": 0}],
)
def mended_strict_infimum_is_attained(least: str = "1/2880", d: int = 2) -> Proof:
    """Among the responses of dimension at most d that jump or have dimension at most d - 1, one has the least risk.

    On the line, those for d = 2 are two lines that meet or jump at one point t. Against x^2, a line on an interval
    of width w has squared risk at least w^5 / 180, wherever the interval lies, since a shift adds a line to x^2.
    """
    w = sympy.Symbol("w", positive=True)
    step = GeneralizedResponse([0, 0], [([1, 0], [0, 1])])
    kink = GeneralizedResponse.of(Network([1], ["-1/2"], [1], skip="1/2", offset="-1/24"))

    def attains(response: GeneralizedResponse, bound: Any, *problem: Any) -> Proof:
        return check(response.is_strict(d), "the response is strict") & compare(
            risk(response, *problem), "==", bound
        )

    squares = w**5 / 180 + w**3 * a**2 / 12 + w * (w**2 / 12 - b) ** 2
    return on_instances(
        {
            "y^2 under the Gaussian measure, d = 2": attains(ZERO, 0, 0, GAUSSIAN),
            "a step on [-1, 1], d = 2": attains(step, 0, "Heaviside(x)", (-1, 1)),
            "x^2 on [0, 1], d = 2": follows(
                f"no strict response has a risk below {least}, and one has that risk",
                identity(
                    integral((x**2 - a * x - b) ** 2, -w / 2, w / 2),
                    squares,
                    "a line's risk is w^5/180 plus squares",
                ),
                for_all((t**5 + (1 - t) ** 5) / 180 >= sympy.Rational(least), [t >= 0, t <= 1]),
                attains(kink, least, "x**2", (0, 1)),
            ),
        }
    )


@claim(
    "strict-decrease",
    source=DJK("Proposition 3.5"),
    scope="every finite measure of compact support",
    corrected_by="strict-decrease-with-density",
    falsified={"masses": (1, 1, 1, 1, 1)},
)
def one_more_neuron_gains(masses: Sequence[int] = (1, 2, 1, 2, 1)) -> Proof:
    """If the loss is convex, locally Lipschitz and differentiable along each affine map off a Lebesgue null set,
    err_d is attained, and no network with d neurons is best at almost every point, then err_{d+1} < err_d.

    The proof uses a density that the statement never assumes. Take atoms at -2, ..., 2, the hat as target,
    absolute loss and d = 0. Five points are a Lebesgue null set. A network with one neuron is affine on one side
    of 0, so its values y there obey y(0) = 2 y(1) - y(2) or its mirror image, and its risk is at least 1.
    """
    places, y = range(-2, 3), sympy.symbols("y0:5", real=True)
    total = dot(masses, (abs(value - int(place == 0)) for value, place in zip(y, places, strict=True)))
    atoms = {"points": [[place] for place in places], "weights": list(masses)}

    def affine_on(side: int) -> Proof:
        # Up to an affine map, a neuron is active on whichever side of its breakpoint we choose.
        near, middle, far = (a + b * k + c * relu(side * (t - k)) for k in (0, side, 2 * side))
        return for_all(
            equal(near, 2 * middle - far), side * t <= 0, "the network is affine on one side"
        ) & for_all(
            total >= 1, equal(y[2], 2 * y[2 + side] - y[2 + 2 * side]), "and then its risk is at least 1"
        )

    return counterexample(
        "err_1 < err_0",
        for_all(abs((a + b) / 2 - c) <= (abs(a - c) + abs(b - c)) / 2, says="the loss is convex"),
        for_all(abs(abs(a - c) - abs(b - c)) <= abs(a - b), says="and Lipschitz"),
        affine_on(1),
        affine_on(-1),
        compare(
            risk(ZERO, HAT, atoms, loss="absolute"),
            "==",
            1,
            "the zero function attains err_0, which is not 0",
        ),
        atoms=list(places),
        masses=list(masses),
        target=[0, 0, 1, 0, 0],
        err_0=1,
        err_1=1,
    )


@claim(
    "strict-decrease-with-density",
    source=DJK("Proposition 3.5, corrected"),
    scope="every measure with a Lebesgue density and compact support",
    trusts=["a critical point of a convex function is a minimizer"],
    falsified=[{"target": "abs(x - 1/2)"}],
)
def one_more_neuron_gains_with_a_density(target: str = "x**2") -> Proof:
    """Under the hypotheses of Proposition 3.5, and with a Lebesgue density, err_{d+1} < err_d.

    With no neurons the risk is convex in the parameters, so a critical affine map has the risk err_0.
    """
    density = "x*(1 - x)"
    errors = [minimum(target, (0, 1), d, density, seconds=SECONDS).value for d in range(3)]
    cases = {
        f"{target} on [0, 1], h = {density}, squared loss, d = {d}": compare(
            after, "<", before, "the certified minima"
        )
        & check(hypotheses(target, (0, 1), density).proposition_applies, "the hypotheses hold")
        for d, (before, after) in enumerate(pairwise(errors))
    }
    for best, f, domain, loss in (
        (Network([], [], [], [1], "-3/16"), "x**2", [0, 1], "absolute"),
        (Network([], [], [], [0, 0]), "x1*x2", [[-1, 1], [-1, 1]], "squared"),
    ):
        grown = add_neuron(best, f, domain, loss=loss).network
        cases[f"{f} on {domain}, {loss} loss, d = 0"] = check(
            is_critical(best, f, domain, loss=loss), "the affine map is critical"
        ) & compare(
            risk(grown, f, domain, loss=loss), "<", risk(best, f, domain, loss=loss), "one neuron does better"
        )
    return on_instances(cases)


@claim(
    "minimizer-exists",
    source=DJK("Theorems 1.1 to 1.3, Propositions 2.4 and 3.3, Lemma 3.1"),
    scope="every problem that meets the hypotheses of Theorem 1.3",
    falsified=[{"problems": [("x**2", "1", 1)]}, {"problems": [("sign(x)", "1 - x**2", 2)]}],
)
def some_network_is_best(problems: Sequence[tuple[str, str, int]] = ()) -> Proof:
    """If the measure has compact support and a continuous density that is positive somewhere on each hyperplane
    through the interior of its convex hull, and the loss is continuous, strictly convex in the output and has a
    least value, then some network with d neurons has the least risk, even among generalized responses.

    Each instance is under squared loss on [-1, 1]. Its hypotheses are checked, and a search over all generalized
    responses certifies that the best is a network. The uniform measure on a box has no continuous density, so
    the theorem does not cover it.
    """
    cases = {}
    for target, density, d in problems or [
        ("x**3", "1 - x**2", 1),
        ("x**2", "1 - abs(x)", 2),
        ("exp(x)", "1 - x**2", 1),
    ]:
        best = minimum(target, (-1, 1), d, density, seconds=SECONDS)
        excess = risk(best.network, target, (-1, 1), density) - best.value
        cases[f"f = {target}, h = {density}, d = {d}"] = all_of(
            [
                check(hypotheses(target, (-1, 1), density).theorem_applies, "the hypotheses hold"),
                check(best.attained, f"a network attains err_{d} = {best.value.digits(12)}"),
                check(
                    GeneralizedResponse.of(best.response).is_simple, "the best generalized response is simple"
                ),
                compare(abs(excess), "<", "1e-25", "rounded to 30 digits, it has that risk to 1e-25"),
            ]
        )
    uniform = hypotheses("x**2", (-1, 1)).theorem["continuous_density"]
    return on_instances(cases) & check(uniform.fails, "the uniform measure on [-1, 1] is not covered")
