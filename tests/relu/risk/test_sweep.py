import math
import pickle
from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest
import sympy

from exactsig.calculus import integrate
from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import derivative, formula, select, substitute, variable
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.losses import loss
from exactsig.relu.risk import outputs_at, polyline, risk, risk_gradient, runs, sweep

HAT = Network([1, 1, 1], [1, 0, -1], [1, -2, 1])
NETWORK = Network([1, -2, "1/3", 0], ["1/2", "1/3", 0, 1], [1, -2, 3, 1], "1/5", -2)


def composed(root, network, target):
    return substitute(root, {"y": network.to_formula(), "f": formula(target)})


def random_network(neurons, entry):
    return Network(*([entry() for _ in range(neurons)] for _ in range(3)))


def interpolant(function, neurons):
    """Lowered a little, so that it crosses a convex function twice on most segments."""
    knots = [-1 + 2 * i / neurons for i in range(neurons + 1)]
    slopes = [0, *((function(b) - function(a)) / (b - a) for a, b in pairwise(knots))]
    outputs = [b - a for a, b in pairwise(slopes)]
    return Network([1] * neurons, [-x for x in knots[:-1]], outputs, offset=function(-1) - 0.3 / neurons**2)


def test_two_neurons_beat_the_zero_function_on_the_short_hat():
    network = Network([1, 1], [1, "0.99"], ["119/200", "-149/250"])
    for target in (HAT, "max(1 - abs(x), 0)"):
        assert risk(network, target, ("-6.9", "6.9"), loss="absolute").to_fraction() == Fraction(
            92485949, 92500000
        )


def test_an_irrational_sign_change_gives_an_algebraic_number():
    x, root = sympy.Symbol("x"), (sympy.sqrt(5) - 1) / 2
    expected = 2 * (
        sympy.integrate(1 - x - x**2, (x, 0, root)) - sympy.integrate(1 - x - x**2, (x, root, 1))
    ) + sympy.Rational(14, 3)
    value = risk(HAT, "x**2", (-2, 2), loss="absolute")
    assert value.grade == "exact"
    assert sympy.expand(value.to_sympy() - expected) == 0


@pytest.mark.parametrize(
    "name", ["squared", "absolute", "huber(1/2)", "power(3)", "(y - f)**2*exp(x) + y**3"]
)
@pytest.mark.parametrize(
    ("target", "density"),
    [
        ("abs(x - 1/3)*exp(x)", "1 + x**2"),
        ("sqrt(x + 1)", "1"),
        ("x**3", "exp(-x)"),
        ("sin(3*x)/x", "1/sqrt(2 - x)"),
    ],
)
def test_smooth_data_against_one_integral(name, target, density):
    own, weight = loss(name).formula, formula(density)
    value = risk(NETWORK, target, (-1, 2), density, name)
    assert value.grade == "certified"
    assert value.digits(40) == integrate(composed(own, NETWORK, target) * weight, -1, 2).digits(40)
    side = select(formula("1/3 - 2*x"), 0, 0, -2 * variable("x"))
    expected = integrate(composed(derivative(own, "y"), NETWORK, target) * weight * side, -1, 2)
    assert risk_gradient(NETWORK, target, (-1, 2), density, name)["weights"][1].digits(30) == expected.digits(
        30
    )


@pytest.mark.parametrize(
    ("network", "target", "domain"),
    [
        (Network(["pi/2", 1], [-1, "1/3"], [1, "sqrt(2)"]), "x**2", (-1, 2)),
        (NETWORK, "pi*x", (-1, 2)),
        (NETWORK, "x**2", (0, "pi")),
    ],
)
@pytest.mark.parametrize("name", ["squared", "absolute"])
def test_irrational_data_keeps_a_closed_form(network, target, domain, name):
    value = risk(network, target, domain, loss=name)
    assert value.grade == "exact"
    assert value.digits(40) == integrate(composed(loss(name).formula, network, target), *domain).digits(40)


def test_many_irrational_neurons_are_rounded_within_a_bound():
    draw = Random(1)
    plain = random_network(30, lambda: draw.randint(1, 9) * draw.choice([-1, 1]))
    pi = formula("pi").value
    scaled = Network(
        [w * pi for (w,) in plain.weights], [b * pi for b in plain.biases], [c / pi for c in plain.outputs]
    )
    for name in ("squared", "absolute"):
        value = risk(scaled, "x**2", (-2, 2), loss=name)
        assert (value.grade, value.digits(60)) == (
            "certified",
            risk(plain, "x**2", (-2, 2), loss=name).digits(60),
        )


@pytest.mark.parametrize("name", ["squared", "absolute"])
@pytest.mark.parametrize("kind", ["floats", "long fractions"])
def test_a_long_result_is_certified_unless_exact_is_asked_for(name, kind, monkeypatch):
    draw = Random(2)
    monkeypatch.setattr(sweep, "_KINKS_PER_JOB", 300)
    if kind == "floats":
        network = random_network(1200, lambda: draw.gauss(0, 1))
    else:
        network = random_network(
            45, lambda: Fraction(draw.randint(-(2**600), 2**600), draw.randint(1, 2**600))
        )
    quick, exact = (risk(network, "x", (-9, 9), loss=name, exact=exact) for exact in (False, True))
    assert (quick.grade, exact.grade) == ("certified", "exact")
    assert pickle.loads(pickle.dumps(quick)).digits(150) == exact.digits(150)


@pytest.mark.parametrize("name", ["absolute", "huber(1/5000)"])
def test_newton_agrees_with_exact_roots(name, monkeypatch):
    network = interpolant(lambda x: x**3, 24)
    exact = risk(network, "x**3", (-1, 1), loss=name)
    monkeypatch.setattr(runs, "MAX_EXACT_ROOTS", 5)
    quick = risk(network, "x**3", (-1, 1), loss=name)
    assert (exact.grade, quick.grade) == ("exact", "certified")
    assert quick.digits(80) == exact.digits(80)


def test_a_good_fit_to_a_smooth_target():
    network = interpolant(math.exp, 12)
    expected = integrate(composed(loss("absolute").formula, network, "exp(x)"), -1, 1)
    assert risk(network, "exp(x)", (-1, 1), loss="absolute").digits(40) == expected.digits(40)


def test_tangent_line():
    value = risk(Network([], [], [], 1, 1), "exp(x)", (-1, 1), loss="absolute")
    assert value.digits(30) == formula("E - 1/E - 2").value.digits(30)


def test_breakpoints_closer_than_floats_can_tell():
    tiny = Fraction(1, 10**400)
    spike = Network([1, 1, 1], [-1 - tiny, -1, -1 + tiny], [1 / tiny, -2 / tiny, 1 / tiny])
    assert risk(spike, 0, (0, 2), loss="absolute").to_fraction() == tiny
    points = [(Value(1 + k * tiny / 2),) for k in range(-3, 4)]
    assert [2 * y for y in outputs_at(spike, points)] == [0, 0, 1, 2, 1, 0, 0]


def test_a_callable_is_only_estimated():
    for value in (
        risk(HAT, lambda x: x * x, (-2, 2)),
        risk(HAT, 0, (-2, 2), loss=lambda x, y: (y - x * x) ** 2),
    ):
        assert value.grade == "estimated"
        assert value.digits(15) == risk(HAT, "x**2", (-2, 2)).digits(15)


def test_slopes_that_would_fill_the_memory_are_refused(monkeypatch):
    monkeypatch.setattr(polyline, "MAX_SLOPE_BITS", 20)
    with pytest.raises(LimitError, match="denominators"):
        risk(Network(["1/101", "1/103"], [0, 0], [1, 1]), 0, (0, 1))


def test_refusals():
    for function in (risk, risk_gradient):
        with pytest.raises(InputError, match="diverges"):
            function(HAT, "1/sqrt(x)", (0, 1))
    with pytest.raises(Unsupported, match="exact"):
        risk(HAT, "sin(x)", (0, 1), exact=True)


@pytest.mark.parametrize("side", [-1, 1])
def test_rounding_ignores_the_digits_that_a_weight_already_has(side):
    end = Value(3).apply("log")
    bias = -side * end
    bias.digits(3000)
    network = Network([side] * 25, [bias] * 25, [1] * 25)
    found = risk(network, 0, (end, end + side)[::side], loss="power(1/2)")
    assert found.digits(20) == "3.3333333333333333333"
