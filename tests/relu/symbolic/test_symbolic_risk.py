"""Each formula is compared with the numerical risk, which shares no integration code with it."""

import random
import re
from fractions import Fraction

import pytest
import sympy

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk
from exactsig.relu.symbolic import jump_limit, kappa_formula, symbolic_risk

SQUARE = [[-1, 1], [-1, 1]]
ZERO = Network([], [], [])


def placed(source, t):
    if isinstance(source, dict):
        return {key: placed(entry, t) for key, entry in source.items()}
    if isinstance(source, list):
        return [placed(entry, t) for entry in source]
    return re.sub(r"\bt\b", f"({t})", source) if isinstance(source, str) else source


def trial_points(found):
    points = {Fraction(k, 2) for k in range(-4, 5)}
    for piece in found.pieces:
        for end in (piece.lower, piece.upper):
            if end is not None:
                near = end.to_fraction() if end.rational is not None else Fraction(end.digits(8))
                points |= {near, near - Fraction(1, 1000), near + Fraction(1, 1000)}
    return sorted(points)


def assert_agrees(response, target, domain, density="1", loss="squared", most=40):
    found = symbolic_risk(response, target, domain, density, loss, symbol="t")
    points = trial_points(found)
    for t in random.Random(0).sample(points, min(most, len(points))):
        table, *rest = placed([response, target, domain, density], t)
        try:
            expected = risk((GeneralizedResponse if "background" in table else Network)(**table), *rest, loss)
        except InputError:
            assert not any(
                t in piece and t not in (piece.lower or 0, piece.upper or 0) for piece in found.pieces
            )
        else:
            assert found(t).compare(expected) == 0, (t, found.piece_at(t), expected)
    return found


def random_problem(seed):
    rng = random.Random(seed)
    inputs, neurons = rng.choice([1, 2]), rng.randint(1, 3)

    def entry():
        return rng.choice(["t", "1 - t", "t**2", "1/t", "-2*t"]) if rng.random() < 0.2 else rng.randint(-2, 2)

    def row(length):
        return [entry() for _ in range(length)]

    response = {
        "weights": [row(inputs) for _ in range(neurons)],
        "biases": row(neurons),
        "outputs": row(neurons),
    }
    if rng.random() < 0.3:
        terms = [[row(inputs + 1), row(inputs + 1)] for _ in range(neurons)]
        response = {"background": row(inputs + 1), "terms": terms}
    loss = rng.choice(["squared", "absolute", "huber(1)", "pinball(0.9)"])
    if inputs == 1:
        target = rng.choice(["x**2", "abs(x - t)", "t*x", "Heaviside(t*x - 1)", "x**2 - t"])
        domain = rng.choice(
            [[-1, 2], ["-t", "t + 1"], {"vertices": [["t"], [1], [0]]}, {"points": [["t"], [1]]}]
        )
        return response, target, domain, rng.choice(["1", "1 + t*x", "x**2"]), loss
    target = rng.choice(["x1 - t", "abs(x2)", "0"] + ["x1*x2*t"] * 2 * (loss == "squared"))
    corners = [[0, 0], [2, 0], ["t", 1], [2, 2], [0, 2]]
    walls = {"inequalities": ["0 <= x1 <= 2", "x2 >= -1", "t*x1 + x2 <= 1"]}
    domain = rng.choice([SQUARE, [[0, "t"], [-1, 1]], {"vertices": corners}, {"polygon": corners}, walls])
    return response, target, domain, rng.choice(["1", "1 + x1**2", "(t + x2)*(3 - x2)"]), loss


@pytest.mark.parametrize(
    "seed", [*range(16), *(pytest.param(k, marks=pytest.mark.slow) for k in range(16, 200))]
)
def test_random_problems_agree_with_the_numerical_risk(seed):
    assert_agrees(*random_problem(seed), most=12)


def test_the_hat_against_a_constant():
    found = symbolic_risk(
        "1/10", "max(1 - abs(x), 0)", ["-l - 1", "l + 1"], loss="absolute", symbol="l", over=(0, "oo")
    )
    (piece,) = found.pieces
    assert piece.range == "0 <= l"
    assert sympy.expand(piece.formula.to_sympy() - sympy.sympify("l/5 + 41/50")) == 0


def test_a_jump_in_the_symbol_gets_a_piece_of_its_own():
    found = assert_agrees({"background": [0, 0], "terms": [[["t", 0], [0, 1]]]}, "0", [-1, 2])
    assert [piece.range for piece in found.pieces] == ["t < 0", "t == 0", "0 < t"]


def test_a_pole_and_a_reversed_interval_are_left_out():
    assert [piece.range for piece in symbolic_risk("x/t", 0, [-1, "t"], symbol="t").pieces] == [
        "-1 <= t < 0",
        "0 < t",
    ]


def test_a_very_short_range_is_not_missed():
    found = symbolic_risk("relu(1e-40 - abs(t - 1/3))", 0, [0, 1], symbol="t")
    assert found("1/3") == Value("1e-80") and len(found.pieces) == 4


def test_roots_that_move_give_surds_and_fixed_roots_may_have_any_degree():
    found = symbolic_risk("t", "x**2", [0, 1], loss="absolute", symbol="t", over=(0, 1))
    assert found("1/2") == Value(2).apply("sqrt") / 3 - Value("1/6")
    assert_agrees(
        {"weights": [], "biases": [], "outputs": [], "offset": 2}, "x**3", [0, "t"], loss="absolute", most=6
    )


def test_sympy_in_and_out():
    e, x = sympy.symbols("epsilon x")
    found = symbolic_risk(e * sympy.Max(x, 0), 0, (-1, 1), symbol=e)
    assert found.to_sympy() == e**2 / 3


@pytest.mark.parametrize(("piece", "expected"), [([0, 2, 0], "-4/3"), ([5, 0, 3], "-6"), ([1, 1, 1], "-4/3")])
def test_the_limits_87_and_96(piece, expected):
    response = GeneralizedResponse([1, 0, 0], [([0, 1, "1/3"], [0, 3, 1]), ([2, 0, 0], piece)])
    assert jump_limit(response, "x1*x2**2 + abs(x2)", SQUARE) == Value(expected)
    family = symbolic_risk(kappa_formula(response), "x2", SQUARE, symbol="kappa", over=(1, "oo"))
    assert family(7) == risk(response.kappa_family(7), "x2", SQUARE)


def test_an_oblique_jump_has_the_length_of_its_breakline():
    step = GeneralizedResponse([0, 0, 0], [([1, 1, 0], [0, 0, 1])])
    assert jump_limit(step, "x1", SQUARE) == -Value(8).apply("sqrt") / 3


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((ZERO, "exp(t*x)", [0, 1]), Unsupported, "piecewise polynomial"),
        (("t", "x**3 + x", [0, 1], 1, "absolute"), Unsupported, "degree above 2"),
        (("t", "x1*x2", SQUARE, 1, "absolute"), Unsupported, "straight"),
        (("t", 0, [[0, 1]] * 3), Unsupported, "two dimensions"),
        (("1", 0, {"center": [0, 0], "radius": "t"}), Unsupported, "may stand in"),
        (("1", 0, {"inequalities": ["x1 >= t", "x2 >= 0"]}), InputError, "unbounded"),
        (("1", 0, ["t + 1", "t"]), InputError, "reversed"),
        (("1", 0, [0, 1], "-1 - t**2"), InputError, "negative"),
        ((ZERO, 0, SQUARE), InputError, "dimension 2"),
        (({"weights": ["t"], "biases": [], "outputs": [1]}, 0, [0, 1]), InputError, "biases"),
        (({"weights": ["s"], "biases": [0], "outputs": [1]}, 0, [0, 1]), InputError, "network"),
        (("(x + t)**5000", 0, [0, 1]), LimitError, "degree"),
        ((Network([1] * 600, range(600), [1] * 600), "t", [0, 1]), LimitError, "kinks"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=words):
        symbolic_risk(*arguments, symbol="t")


def test_a_kink_in_the_symbol_alone_leaves_no_hole():
    assert symbolic_risk("abs(a**2 - 2) + x", 0, (0, 1), symbol="a")("sqrt(2)").to_fraction() * 3 == 1
    assert symbolic_risk("sign(abs(a)) + abs(a)", 0, (0, 1), symbol="a")(0) == 0
