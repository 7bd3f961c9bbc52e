from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from random import Random

import numpy as np
import pytest

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import formula, substitute
from exactsig.geometry import integrate
from exactsig.numbers import PI, Value, refine_all
from exactsig.parallel import using
from exactsig.reference import evaluate
from exactsig.relu import Network
from exactsig.relu.losses import loss
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import (
    NoGradient,
    cells,
    normal_equations,
    outputs_at,
    pairs,
    polyhedral,
    risk,
    risk_gradient,
)

SQUARE = [(-1, 1), (-1, 1)]
PARAMETERS = [
    1,
    -1,
    0,
    2,
    Fraction(1, 2),
    2,
    Fraction(1, 3),
    -1,
    -1,
    Fraction(1, 3),
    Fraction(1, 4),
    1,
    0,
    Fraction(1, 7),
    Fraction(-1, 5),
]
ATOMS = {"points": [[1, 0], ["1/2", "-1/3"], [-1, 2]], "weights": [1, 2, "1/2"]}


def network_of(p):
    return Network([p[i : i + 2] for i in (0, 4, 8)], p[2:12:4], p[3:12:4], p[12:14], p[14])


NETWORK = network_of(PARAMETERS)


def random_network(inputs, neurons, seed=0):
    draw = Random(seed)
    rows = [[draw.gauss(0, 1) for _ in range(inputs + 2)] for _ in range(neurons)]
    return Network([row[2:] for row in rows], [row[0] for row in rows], [row[1] for row in rows], offset=0.25)


def flattened(gradient):
    rows = zip(gradient["weights"], gradient["biases"], gradient["outputs"], strict=True)
    return [*(entry for w, b, c in rows for entry in (*w, b, c)), *gradient["skip"], gradient["offset"]]


CASES = [
    ("x1*x2", SQUARE, "1", "squared"),
    ("x1", SQUARE, "2 + x2", "absolute"),
    ("x1", SQUARE, "1", "power(1.5)"),
    ("0", SQUARE, "1", "power(2.5)"),
    ("sin(x1 + x2)", SQUARE, "1", "squared"),
    ("x1*x2", SQUARE, "exp(x1)", "squared"),
    ("x1", SQUARE, "1", "x2**2*abs(y - f)"),
    ("x1*x2", ATOMS, "1", "huber(1)"),
    ("exp(x1)", ATOMS, "1", "absolute"),
    ("x1*x2", {"union": [ATOMS, SQUARE]}, "1", "squared"),
]


@pytest.mark.parametrize(("target", "domain", "density", "name"), CASES)
def test_risk_against_one_integral_and_gradient_against_differences(target, domain, density, name):
    values = {"y": NETWORK.to_formula(), "f": formula(target, ("x1", "x2"))}
    expected = integrate(substitute(loss(name, 2).formula, values), domain, density)
    assert risk(NETWORK, target, domain, density, name).digits(12) == expected.digits(12)
    draw, step = Random(name), Fraction(1, 10**10)
    direction = [draw.randint(1, 9) for _ in PARAMETERS]
    up, down = (
        network_of([p + sign * step * d for p, d in zip(PARAMETERS, direction, strict=True)])
        for sign in (1, -1)
    )
    difference = (risk(up, target, domain, density, name) - risk(down, target, domain, density, name)) / (
        2 * step
    )
    gradient = flattened(risk_gradient(NETWORK, target, domain, density, name))
    assert Value.sum(g * d for g, d in zip(gradient, direction, strict=True)).digits(12) == difference.digits(
        12
    )


def test_fractional_power_where_the_output_is_constant():
    # The integral of (1 + relu(x1 + x2))^(3/2) over the square.
    expected = 2 + integrate("(1 + x)**1.5*(2 - x)", (0, 2))
    assert risk(Network([[1, 1]], [0], [1], offset=1), 0, SQUARE, loss="power(1.5)").digits(
        50
    ) == expected.digits(50)


def test_curved_sign_change():
    value = risk(Network([[1, 0]], [0], [0], offset="1/2"), "x1*x2", [(0, 1), (0, 1)], loss="absolute")
    assert value.digits(20) == formula("log(2)/4 + 1/8").value.digits(20)


@pytest.mark.parametrize("name", ["squared", "absolute"])
def test_irrational_weights_in_many_dimensions(name):
    plain, box = random_network(4, 3), [(-1, 1)] * 4
    weights = [[w * PI for w in row] for row in plain.weights]
    scaled = Network(weights, [b * PI for b in plain.biases], [c / PI for c in plain.outputs], offset=0.25)
    assert risk(scaled, "x1", box, loss=name).digits(50) == risk(plain, "x1", box, loss=name).digits(50)


@pytest.mark.parametrize("name", ["squared", "absolute"])
def test_long_sums_turn_to_balls_and_cutting_up_the_work_changes_nothing(name, monkeypatch):
    network, box = random_network(3, 9), [(-1, 1)] * 3

    def results(**options):
        return [
            risk(network, "x1", box, loss=name, **options),
            *flattened(risk_gradient(network, "x1", box, loss=name, **options)),
        ]

    whole = results()
    monkeypatch.setattr(pairs, "_CONE_PAIRS_PER_JOB", 100)
    monkeypatch.setattr(polyhedral, "_CROSSINGS_IN_THE_PLANE", 5)
    monkeypatch.setattr(polyhedral, "EXACT_BITS", 100)
    monkeypatch.setattr(polyhedral, "PARTIAL_BITS", 100)
    assert [value.rational for value in results(exact=True)] == [value.rational for value in whole]
    quick = results()
    assert quick[0].grade == "certified"
    assert any(value.grade == "certified" for value in quick[1:])
    assert [value.digits(200) for value in quick] == [value.digits(200) for value in whole]


@pytest.mark.slow
def test_workers_give_identical_results(monkeypatch):
    monkeypatch.setattr(pairs, "_CONE_PAIRS_PER_JOB", 100)
    monkeypatch.setattr(polyhedral, "_CROSSINGS_IN_THE_PLANE", 20)
    problems = [
        (random_network(2, 20), "x1*x2", SQUARE),
        (random_network(2, 14), "x1", SQUARE, 1, "absolute"),
        (random_network(3, 20), "x1", {"gaussian": 3}),
        (random_network(1, 9000), "sin(x)", (-3, 3)),
    ]
    alone = [risk(*problem).to_json(30) for problem in problems]
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as executor, using(executor):
        assert [risk(*problem).to_json(30) for problem in problems] == alone


def test_a_network_against_itself_has_risk_exactly_zero():
    network = random_network(3, 200)
    assert risk(network, network, [(-1, 1)] * 3).rational == 0


@pytest.mark.parametrize(
    ("network", "target", "domain", "name", "message"),
    [
        (Network([1], [0], [1]), 0, (-1, 1), "absolute", "corner"),
        (Network([[1, 1]], [0], [1]), 0, SQUARE, "pinball(0.3)", "corner"),
        (Network([[1, 1]], [0], [1]), 0, SQUARE, "x1**2*abs(y)", "corner"),
        (Network([1, 0], [0, 0], [1, 1]), 1, (-1, 1), "squared", r"weights\[1\]"),
        (Network([1], [0], [1]), 1, {"points": [0, 1]}, "squared", r"weights\[0\]"),
        (Network([1], [0], [1]), 1, {"points": [-1, 1]}, "absolute", "corner"),
    ],
)
def test_where_there_is_no_gradient(network, target, domain, name, message):
    with pytest.raises(NoGradient, match=message):
        risk_gradient(network, target, domain, loss=name)


def test_a_power_below_one_gets_no_gradient_formula():
    with pytest.raises(Unsupported, match="p >= 1"):
        risk_gradient(NETWORK, 0, SQUARE, loss="power(1/2)")


def test_step_on_three_discs():
    discs = {"union": [{"center": c, "radius": 1, "density": "1 - r"} for c in ([0, 1], [1, -1], [-1, -1])]}
    step = GeneralizedResponse([0, 0, 0], [([0, 1, 0], [0, 0, 1])])
    assert risk(step, "Heaviside(x2)", discs).rational == 0
    assert risk(Network([[0, 1]], [0], [0]), step, discs).digits(20) == (PI / 3).digits(20)


def test_a_loss_that_jumps_gets_no_gradient_formula():
    with pytest.raises(Unsupported, match="continuous"):
        risk_gradient(Network([1], [0], [1]), 0, (-1, 1), loss="Heaviside(y - 1/2)")


@pytest.mark.parametrize(
    ("network", "domain", "count"),
    [(NETWORK, SQUARE, 7), (Network([1, -2, 2, 0], [0, 1, -1, 1], [1, 2, 3, 4]), (-1, 1), 3)],
)
def test_cells_tile_the_domain_and_carry_the_network(network, domain, count):
    found = cells(network, domain)
    assert len({tuple(cell.active) for cell in found}) == len(found) == count
    assert Value.sum(integrate(1, {"vertices": cell.vertices}) for cell in found) == integrate(1, domain)
    for cell in found:
        expected = [
            Value.sum([cell.offset, *(a * x for a, x in zip(cell.slope, v, strict=True))])
            for v in cell.vertices
        ]
        assert outputs_at(network, cell.vertices) == [network(v) for v in cell.vertices] == expected


@pytest.mark.parametrize(
    ("target", "domain"), [("x1*x2", SQUARE), ("sin(x1)", SQUARE), (NETWORK, {"gaussian": 2}), ("x2", ATOMS)]
)
def test_normal_equations_give_the_risk(target, domain):
    weights, biases, c = (
        [[1, -1], [-2, 2], [0, 0], [0, 0], [1, 3], [0, 1]],
        [0, 0, 1, 0, "1/2", 0],
        [2, -1, 3, 1, 5, 1, 1, 2, -3],
    )
    network = Network(weights, biases, c[:6], c[6:8], c[8])
    gram, products, square = normal_equations(network, target, domain)
    quadratic = Value.sum(gram[i][j] * c[i] * c[j] for i in range(9) for j in range(9))
    linear = Value.sum(product * entry for product, entry in zip(products, c, strict=True))
    assert (quadratic - 2 * linear + square).digits(20) == risk(network, target, domain).digits(20)


@pytest.mark.parametrize(
    ("inputs", "neurons", "domain", "name"),
    [
        (30, 50, None, "squared"),
        (8, 200, None, "absolute"),
        (2, 6000, {"gaussian": 2}, "squared"),
        (2, 2000, None, "log(cosh(y))"),
    ],
)
def test_too_much_work_is_refused_with_the_estimate(inputs, neurons, domain, name):
    with pytest.raises(LimitError, match=r"estimated .* seconds.*work_limit"):
        risk(random_network(inputs, neurons), 0, domain or [(-1, 1)] * inputs, loss=name)


def test_work_limit_is_the_option_that_lifts_the_limit():
    with pytest.raises(LimitError):
        risk(NETWORK, 0, SQUARE, work_limit=1e-9)
    assert risk(NETWORK, 0, SQUARE, work_limit=1) == risk(NETWORK, 0, SQUARE)


def test_wrong_dimensions():
    with pytest.raises(InputError, match="network takes 2 inputs"):
        risk(NETWORK, 0, (0, 1))
    with pytest.raises(InputError, match="target takes 1 input"):
        risk(NETWORK, Network([1], [0], [1]), SQUARE)


def test_only_the_whole_integrand_must_converge():
    ramp = Network([1], [0], [1])
    assert risk(ramp, domain=(0, 1), loss="y/x").digits(20) == Value(1).digits(20)
    assert risk(ramp, "x**2", (0, 1), "1/x").digits(20) == Value("1/12").digits(20)


def test_divergent_risk_has_no_gradient():
    with pytest.raises(InputError, match="diverges"):
        risk_gradient(NETWORK, "1/sqrt(abs(x1))", SQUARE)


def test_dead_neuron_has_an_exact_zero_gradient():
    gradient = risk_gradient(Network([1, 1], [0, -5], [1, 1]), "exp(x)", (-1, 1))
    assert gradient["biases"][1].rational == 0


@pytest.mark.parametrize("domain", [(-1, 1), {"points": [-1, 1], "weights": [1, "1/3"]}])
def test_resting_on_a_switch_is_no_corner_unless_the_slope_jumps(domain):
    ramp = Network([1], [0], [1])
    assert risk_gradient(ramp, 0, domain, loss="max(y, 0)**2")["outputs"] == [Value("2/3")]
    straight = risk_gradient(ramp, 0, domain, loss="max(y, 0) - max(-y, 0)")
    assert straight["offset"] == integrate(1, domain)
    for kinked in ("max(y, 0)", "sqrt(abs(y))"):
        with pytest.raises(NoGradient):
            risk_gradient(ramp, 0, domain, loss=kinked)


def test_zero_neuron_at_a_perfect_fit_under_a_formula():
    network = Network([1, 0], [0, 0], [1, 1])
    assert risk_gradient(network, "relu(x)", (-1, 1), loss="2*(y - f)**2")["biases"] == [0, 0]
    with pytest.raises(NoGradient):
        risk_gradient(network, "x", (-1, 1), loss="2*(y - f)**2")


def test_high_power_with_one_input():
    hat = Network([1, 1, 1], [1, 0, -1], [1, -2, 1])
    assert risk(hat, 0, (-2, 2), loss="power(99)") == Fraction(1, 50)


@pytest.mark.parametrize("chosen", ["squared", "absolute"])
@pytest.mark.parametrize(
    ("domain", "density"), [([(-1, "pi/2"), ("-sqrt(2)", 1)], "2 + x1"), (SQUARE, "(x1 - 2)/(1 - pi)")]
)
def test_irrational_sides_and_factors(domain, density, chosen):
    integrand = substitute(loss(chosen, 2).formula, {"y": NETWORK.to_formula(), "f": Value("1/3")})
    expected = integrate(integrand, domain, density)
    assert risk(NETWORK, "1/3", domain, density, chosen).digits(25) == expected.digits(25)


def test_a_computed_moment_that_serves_two_entries():
    gradient = risk_gradient(Network([["sqrt(2)", 1]], [0], [1]), 0, SQUARE)
    refine_all([gradient["biases"][0], gradient["weights"][0][1], gradient["outputs"][0]], 25)
    # relu(u)^2 + relu(-u)^2 = u^2, whose integral is 4.
    assert gradient["outputs"][0].digits(25) == Value(4).digits(25)


def test_work_estimate_counts_long_exact_sums():
    with pytest.raises(LimitError, match="work_limit"):
        risk(random_network(2, 400), 0, SQUARE, exact=True, work_limit=2)
    with pytest.raises(InputError, match="work_limit: expected a positive"):
        risk(NETWORK, 0, SQUARE, work_limit=0)


def test_target_from_a_file(tmp_path):
    np.savez(tmp_path / "teacher.npz", weights=[[1.0]], biases=[0.0], outputs=[3.0])
    problem = tmp_path / "problem.toml"
    text = 'kind = "risk"\ndomain = [-1, 1]\nnetwork = {weights = [1], biases = [0], outputs = [1]}\n'
    problem.write_text(text + 'target = "teacher.npz"')
    assert evaluate(problem).results["risk"] == Fraction(4, 3)
    problem.write_text(text + 'target = "missing.safetensors"')
    with pytest.raises(InputError, match=r"target: .*missing"):
        evaluate(problem)


def test_polytope_with_many_facets_at_each_vertex():
    # On the cross-polytope, x1 has the density (1 - |t|)^4 2^4/4!.
    cross = {"vertices": [[side * (i == j) for i in range(5)] for j in range(5) for side in (1, -1)]}
    ramp = Network([[1, 0, 0, 0, 0]], [0], [1])
    assert risk(ramp, 0, cross) == Fraction(2**4 * 2, 5040)
    assert risk(ramp, 0, cross, loss="absolute") == Fraction(2**4, 720)


def test_teacher_under_a_formula_on_points():
    teacher, chosen = random_network(2, 3), "log(cosh(y - f))*x1**2"
    written = substitute(loss(chosen, 2).formula, {"f": teacher.to_formula()})
    ours, theirs = (risk_gradient(NETWORK, teacher, ATOMS, loss=own)["offset"] for own in (chosen, written))
    assert ours.digits(30) == theirs.digits(30)


def test_gaussian_target_with_irrational_coefficients():
    # E relu(x1)^2 = 1/2 and E relu(x1) (x1^2 - 1) = 1/sqrt(2 pi).
    ramp, target = Network([[1, 0]], [0], [1]), "(x1**2 - 1)/sqrt(2) + pi*x2"
    expected = Value("3/2") + PI * PI - 1 / PI.apply("sqrt")
    assert risk(ramp, target, {"gaussian": 2}, loss="(y - f)**2").digits(30) == expected.digits(30)
    assert risk_gradient(ramp, target, {"gaussian": 2})["skip"][1].digits(30) == (-2 * PI).digits(30)


@pytest.mark.parametrize("size", ["1e-900", "1", "1e900"])
@pytest.mark.parametrize("power", ["1/2", "1", "3/2", "2", "4"])
def test_irrational_weights_of_any_size_keep_their_digits(size, power):
    plain, factor = random_network(2, 4), PI * Value(size)
    scaled = Network(
        plain.weights, plain.biases, [c * factor for c in plain.outputs], offset=plain.offset * factor
    )
    expected = risk(plain, 0, SQUARE, loss=f"power({power})") * factor ** Value(power)
    assert risk(scaled, 0, SQUARE, loss=f"power({power})").digits(30) == expected.digits(30)


def test_a_weight_too_small_to_write_as_a_fraction():
    network = Network([[1, "exp(-10**12)"], [0, 1]], [0, 0], ["pi", 0])
    assert risk(network, 0, SQUARE).digits(30) == (2 * PI * PI / 3).digits(30)


def test_fractional_power_on_a_box_with_irrational_sides():
    value = risk(Network([[1, 0]], [0], [1]), 0, [(-1, "pi"), (0, "sqrt(2)")], loss="power(1/2)")
    assert value.digits(30) == ((2 * PI**3).apply("sqrt") * 2 / 3).digits(30)


def test_zero_neuron_where_a_loss_with_a_corner_is_level():
    assert risk_gradient(Network([0], [0], [1]), 5, (0, 1), loss="pinball(0)")["biases"] == [0]
    with pytest.raises(NoGradient):
        risk_gradient(Network([0], [0], [1]), -5, (0, 1), loss="pinball(0)")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cells(3, (0, 1)), "expected a network"),
        (lambda: normal_equations(3, "x", (0, 1)), "expected a network"),
        (lambda: risk(Network([1], [0], [1]), 0, (0, 1), work_limit="long"), "work_limit"),
        (lambda: risk(Network([1], [0], [1]), 0, (0, 1), loss=None), "loss: expected"),
        (lambda: Network({1, 2}, [0, 1], [1, 1]), "weights: expected a list"),
    ],
)
def test_arguments_of_the_wrong_type(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_an_empty_array_of_weights_tells_the_inputs():
    assert Network(np.zeros((0, 3)), [], []).inputs == 3


def test_gradient_at_a_corner_of_the_loss_on_a_box_with_irrational_sides():
    network, box = Network([[1, 0]], [0], [1]), [(-1, "sqrt(2)"), (0, "pi")]
    assert risk_gradient(network, -1, box, loss="absolute")["outputs"][0].digits(30) == PI.digits(30)
    with pytest.raises(NoGradient):
        risk_gradient(network, 0, box, loss="absolute")
