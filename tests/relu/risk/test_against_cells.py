"""The tuned methods against the general integrator, which cuts cells out of the formula and shares no code."""

from fractions import Fraction
from random import Random

import pytest

from exactsig.formulas import derivative, formula, select, substitute, variable
from exactsig.geometry import integrate, measure
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.losses import loss
from exactsig.relu.network import affine_formula
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import NoGradient, risk, risk_gradient

DOMAINS = {
    1: [(-1, 1), ("-1/2", 2), {"union": [[-2, -1], [0, 1]]}],
    2: [
        [(-1, 1), (-1, 1)],
        [(0, "3/2"), ("-1/3", 1)],
        {"vertices": [(0, 0), (3, 0), (1, 2)]},
        {"polygon": [(-1, -1), (2, -1), (2, 1), (0, 0), (-1, 1)]},
    ],
    3: [
        [(-1, 1)] * 3,
        {"vertices": [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]},
        {"vertices": [(0, 0, 0), (2, 0, 0), (0, 3, 0), (0, 0, 1)]},
    ],
    4: [
        [(0, 1)] * 4,
        {"inequalities": ["x1 >= 0", "x2 >= 0", "x3 >= 0", "x4 >= 0", "x1 + x2 <= 1", "x3 + x4 + x1 <= 1"]},
    ],
}
TARGETS = ["0", "{a} - 1/2", "abs({a} - {b}/2)", "Heaviside({a})", "{a}*{b}", "{b}**3 - {a}"]
DENSITIES = ["1", "1", "3/2", "3 + {a}", "1 + {a}**2*{b}**2", "abs({b})"]
LOSSES = [
    "squared",
    "squared",
    "absolute",
    "huber(1/2)",
    "pinball(0.9)",
    "power(3)",
    "power(4)",
    "y**3*{a} + (y - f)**2",
]


def draw_problem(seed):
    """Entries from a tiny set make breaklines coincide, oppose, meet in a point, lie on faces or miss the domain."""
    draw = Random(seed)
    inputs = draw.choice([1, 1, 2, 2, 2, 3, 3, 4])
    pool = draw.choice(
        [[-1, 0, 1], [-2, -1, 0, 1, 1, 2, Fraction(1, 2)], [Fraction(k, 7) for k in range(-9, 10)]]
    )

    def entries(count):
        return [draw.choice(pool) for _ in range(count)]

    def network(neurons):
        biases = entries(neurons) if draw.random() < 0.8 else [0] * neurons
        skip = entries(inputs) if draw.random() < 0.5 else [0] * inputs
        return Network(
            [entries(inputs) for _ in range(neurons)], biases, entries(neurons), skip, draw.choice(pool)
        )

    def jumping():
        jumps = [(entries(inputs + 1), entries(inputs + 1)) for _ in range(2)]
        return GeneralizedResponse(entries(inputs + 1), [*network(1).half_space_sum().terms, *jumps])

    names = {"a": "x", "b": "x"} if inputs == 1 else {"a": "x1", "b": f"x{inputs}"}
    chosen = draw.choice(LOSSES).format(**names)
    flat = inputs > 1 and loss(chosen, inputs).profile and loss(chosen, inputs).profile.hinges
    target = draw.choice(
        [*(text.format(**names) for text in TARGETS[: 4 if flat else 6]), network(2), jumping()]
    )
    response = network(draw.randint(0, 7 - inputs)) if draw.random() < 0.85 else jumping()
    return (
        response,
        target,
        measure(draw.choice(DOMAINS[inputs]), draw.choice(DENSITIES).format(**names)),
        chosen,
    )


def by_cells(root, response, target, whole):
    return integrate(
        substitute(root, {"y": response.to_formula(), "f": formula(target, whole.variables)}), whole
    )


def assert_same(ours, theirs):
    assert ours.grade == "exact"
    if ours.rational is not None and theirs.rational is not None:
        assert ours.rational == theirs.rational
    else:
        assert abs(ours.to_mpmath(40) - theirs.to_mpmath(40)) < 1e-32


def check_risk(seed):
    response, target, whole, chosen = draw_problem(seed)
    expected = by_cells(loss(chosen, whole.dimension).formula, response, target, whole)
    assert_same(risk(response, target, whole, loss=chosen), expected)


def check_gradient(seed):
    network, target, whole, chosen = draw_problem(seed)
    if not isinstance(network, Network):
        return
    own = loss(chosen, whole.dimension)
    on_plateau = chosen.startswith(("abs", "pin")) and by_cells(
        select(variable("y") - variable("f"), 0, 1, 0), network, target, whole
    )
    vanishing = any(gain and not any(u) for u, gain in zip(network.activations, network.gains, strict=True))
    if on_plateau or (vanishing and (own.has_corner or risk(network, target, whole, loss=chosen))):
        with pytest.raises(NoGradient):
            risk_gradient(network, target, whole, loss=chosen)
        return
    gradient, slope = risk_gradient(network, target, whole, loss=chosen), derivative(own.formula, "y")
    last = variable(whole.variables[-1])
    assert_same(gradient["offset"], by_cells(slope, network, target, whole))
    assert_same(gradient["skip"][-1], by_cells(slope * last, network, target, whole))
    for j, (activation, gain) in enumerate(zip(network.activations, network.gains, strict=True)):
        u = affine_formula(activation)
        ours, factor = [
            (gradient["outputs"][j], u),
            (gradient["biases"][j], formula(Value(gain))),
            (gradient["weights"][j][-1], last * gain),
        ][(seed + j) % 3]
        assert_same(ours, by_cells(slope * select(u, 0, 0, factor), network, target, whole))


@pytest.mark.parametrize("seed", range(150))
def test_risk(seed):
    check_risk(seed)


@pytest.mark.parametrize("seed", range(150, 200))
def test_gradient(seed):
    check_gradient(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200, 1500))
def test_many_more(seed):
    check_risk(seed)
    check_gradient(seed)
