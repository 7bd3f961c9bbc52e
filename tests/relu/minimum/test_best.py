import pickle
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.numbers import PI, Grade, Value, dumps
from exactsig.progress import showing
from exactsig.relu import Network
from exactsig.relu.minimum import minimum
from exactsig.relu.risk import risk

NODES, WEIGHTS = np.polynomial.legendre.leggauss(24)


def float_risk(f, h, cuts, knots):
    """Least squares on the neurons themselves, with Gauss quadrature: nothing that the search uses."""
    edges = np.unique([*cuts, *np.clip(knots, cuts[0], cuts[-1])])
    radii = np.diff(edges)[:, None] / 2
    x, w = (edges[:-1, None] + radii * (1 + NODES)).ravel(), (radii * WEIGHTS).ravel()
    root = np.sqrt(w * h(x))
    basis = np.column_stack([x**0, x, *(np.maximum(x - t, 0) for t in knots)]) * root[:, None]
    return np.sum((basis @ np.linalg.lstsq(basis, f(x) * root)[0] - f(x) * root) ** 2)


def float_minimum(f, h, cuts, neurons, starts=60):
    draw = np.random.default_rng(0)
    trials = [draw.uniform(cuts[0], cuts[-1], neurons) for _ in range(starts)]
    least = np.inf
    for knots in sorted(trials, key=lambda t: float_risk(f, h, cuts, t))[:3]:
        value, step = float_risk(f, h, cuts, knots), (cuts[-1] - cuts[0]) / 8
        while step > 1e-4:
            moves = [knots + sign * step * row for row in np.eye(neurons) for sign in (1, -1)]
            trial, best = min((float_risk(f, h, cuts, t), tuple(t)) for t in moves)
            value, knots, step = (
                (trial, np.array(best), step) if trial < value - 1e-13 else (value, knots, step / 2)
            )
        least = min(least, value)
    return least


def assert_attains(best, target, domain, density=1):
    assert best.unfinished is None
    parameters = [*best.network.biases, *best.network.outputs, *best.network.skip, best.network.offset]
    assert all(parameter.rational is not None for parameter in parameters)
    assert risk(best.network, target, domain, density).digits(25) == best.value.digits(25)


@pytest.mark.parametrize("neurons", range(6))
def test_square_has_its_closed_form(neurons):
    best = minimum("x**2", (0, 1), neurons)
    assert best.value.to_fraction() == Fraction(1, 180 * (neurons + 1) ** 4)
    assert [-b.to_fraction() for b in best.network.biases] == [
        Fraction(k + 1, neurons + 1) for k in range(neurons)
    ]
    assert best.attained is True


def test_cube_has_two_mirror_minimizers_and_any_number_of_digits():
    best = minimum("x**3", (-1, 1), 1)
    assert best.value.to_fraction() == Fraction(43, 1400)
    assert abs(best.network.biases[0]).digits(25) == Value("1/2").apply("sqrt").digits(25)
    scaled, expected = minimum("x**3 + sin(x)**2 + cos(x)**2", (-1, 1), 1).value, Value("43/1400")
    assert scaled.digits(300) == expected.digits(300)
    assert pickle.loads(dumps(scaled)).digits(400) == expected.digits(400)


@pytest.mark.parametrize(
    ("target", "domain", "neurons", "density", "least", "attained"),
    [
        # The Hessian is singular at the knot 0.
        ("x**4", (-1, 1), 1, 1, "8/225", True),
        ("abs(x)**3", (-1, 1), 1, "1 - abs(x)", "1/175", True),
        # A line costs 2/27 of its length if a unit step lies a third along it, so the minimizers fill a curve.
        ("Heaviside(1/3 - abs(x))", (-1, 1), 3, 1, "2/27", True),
        ("Heaviside(1/2 - abs(x))", (-1, 1), 2, 1, "1/9", True),
        ("Heaviside(1/2 - abs(x))", {"union": [[-1, "-1/4"], ["1/4", 1]]}, 3, 1, "1/18", True),
        ("floor(4*x) - 2*floor(2*x)", (0, 1), 4, 1, "1/32", False),
    ],
)
def test_degenerate_minimizers(target, domain, neurons, density, least, attained):
    best = minimum(target, domain, neurons, density)
    assert (best.value.to_fraction(), best.attained) == (Fraction(least), attained)
    assert_attains(best, target, domain, density)


def test_a_degenerate_minimizer_with_irrational_ends():
    best = minimum("E*x**4", ("-pi", "pi"), 1)
    assert best.value == PI**9 * Value(2).apply("exp") * 8 / 225 and best.attained
    assert_attains(best, "E*x**4", ("-pi", "pi"))


@pytest.mark.parametrize(
    ("domain", "density", "right", "attained"),
    [({"union": [[-1, "-1/4"], ["1/4", 1]]}, 1, ("1/4", 1), True), ((-1, 1), "sin(x)**2", (0, 1), False)],
)
def test_a_jump_from_a_line_that_fits_exactly(domain, density, right, attained):
    best = minimum("Heaviside(x)*exp(x)", domain, 2, density)
    assert best.value.digits(30) == minimum("exp(x)", right, 0, density).value.digits(30)
    assert best.attained is attained


def test_a_jump_where_the_density_vanishes():
    best = minimum("sign(x) + x**2", (-1, 1), 3, "abs(x)")
    halves = (minimum("x**2", (0, 1), neurons, "x").value for neurons in (0, 1))
    assert (best.value.digits(30), best.attained) == (Value.sum(halves).digits(30), False)
    assert_attains(best, "sign(x) + x**2", (-1, 1), "abs(x)")


CASES = [
    ("sin(11*x)", lambda x: np.sin(11 * x), "1", np.ones_like, [0, 0.5, 1], 3),
    ("x**4*sin(x)", lambda x: x**4 * np.sin(x), "1", np.ones_like, [0, 3], 2),
    ("abs(x - 1/3)*exp(x)", lambda x: abs(x - 1 / 3) * np.exp(x), "1", np.ones_like, [0, 1 / 3, 1], 2),
    ("1/(1 + 25*x**2)", lambda x: 1 / (1 + 25 * x**2), "1", np.ones_like, [-1, -0.3, 0, 0.3, 1], 2),
    ("x**3", lambda x: x**3, "1 - x**2", lambda x: 1 - x**2, [-1, 1], 2),
    ("exp(x)", np.exp, "1 + 9*Heaviside(x)", lambda x: 1 + 9 * (x > 0), [-1, 0, 1], 2),
    (
        "x**3",
        lambda x: x**3,
        "max(0, abs(x) - 1/2)",
        lambda x: np.maximum(abs(x) - 0.5, 0),
        [-1, -0.5, 0.5, 1],
        2,
    ),
    ("Heaviside(x - 1/4)", lambda x: 1.0 * (x > 0.25), "1", np.ones_like, [0, 0.25, 1], 1),
]


@pytest.mark.parametrize(("target", "f", "density", "h", "cuts", "neurons"), CASES)
def test_agrees_with_a_search_in_floats(target, f, density, h, cuts, neurons):
    domain = cuts[0], cuts[-1]
    best = minimum(target, domain, neurons, density)
    assert_attains(best, target, domain, density)
    assert float_minimum(f, h, cuts, neurons) == pytest.approx(float(best.value), rel=1e-4)


def random_case(seed):
    draw = random.Random(seed)
    c = [draw.randint(-4, 4) for _ in range(6)]
    rate, corner, step, gap = (
        draw.randint(2, 12),
        draw.randint(-6, 6) / 8,
        draw.randint(-6, 6) / 8,
        seed % 3 == 0,
    )
    target = f"sin({rate}*x + {c[0]}) + {c[1]}*x**3 + {c[2]}*abs(x - {corner})"
    target += f" + {c[3] * (seed % 2)}*Heaviside(x - {step})"
    density = f"(5 + {c[4]}*x)" + ("*Heaviside(abs(x - 1/16) - 1/4)" if gap else "")

    def f(x):
        return np.sin(rate * x + c[0]) + c[1] * x**3 + c[2] * abs(x - corner) + c[3] * (seed % 2) * (x > step)

    def h(x):
        return (5 + c[4] * x) * (abs(x - 1 / 16) > 1 / 4 if gap else 1)

    return target, density, f, h, sorted({-1, 1, corner, step, -3 / 16, 5 / 16}), draw.randint(1, 3)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(s, marks=pytest.mark.slow) for s in range(4, 100))]
)
def test_no_search_in_floats_goes_below_it(seed):
    target, density, f, h, cuts, neurons = random_case(seed)
    best = minimum(target, (-1, 1), neurons, density)
    assert_attains(best, target, (-1, 1), density)
    assert float_minimum(f, h, cuts, neurons) >= float(best.value) * (1 - 1e-9)


@pytest.mark.parametrize(
    ("target", "domain", "needed"),
    [
        ("2*x + 1", (0, 1), 0),
        ("max(0, 1 - abs(x))", (-7, 7), 3),
        ("abs(x - pi/4)", (0, 1), 1),
        ("abs(x - 5)", (0, 1), 0),
        ("abs(x)", {"union": [[-2, -1], [1, 2]]}, 1),
        ("sign(x)", {"union": [[-2, -1], [1, 2]]}, 2),
        (Network([1, -2, 1], [0, 1, 9], [3, 1, 1]), (-1, 1), 2),
    ],
)
def test_representable_targets_give_exactly_zero(target, domain, needed):
    for neurons in (needed, needed + 2):
        best = minimum(target, domain, neurons)
        assert (best.value.rational, best.attained, best.network.neurons) == (0, True, neurons)
        assert risk(best.network, target, domain) < Value("1e-55")
    if needed:
        assert minimum(target, domain, needed - 1).value > 0


def test_a_step_is_reached_only_by_a_jump():
    best = minimum("Heaviside(x - 1/3)", (0, 1), 2)
    assert (best.value.rational, best.attained, best.response.is_simple) == (0, False, False)
    assert risk(best.response, "Heaviside(x - 1/3)", (0, 1)) == 0
    assert 0 < risk(best.network, "Heaviside(x - 1/3)", (0, 1)) < Value("1e-29")


def test_a_jump_beside_ordinary_knots():
    target = "Heaviside(x - 1/3) + x**2"
    best = minimum(target, (0, 1), 3)
    # Three pieces of the parabola, of equal length.
    assert (best.value.to_fraction(), best.attained, best.response.dimension) == (
        Fraction(1, 14580),
        False,
        3,
    )
    assert risk(best.response, target, (0, 1)) == best.value


def test_a_small_step_is_not_worth_a_jump():
    assert minimum("Heaviside(x - 1/3)/100 + x**2", (0, 1), 2).attained is True


def test_two_neurons_cross_a_gap_in_the_measure():
    domain = {"union": [[-2, -1], [1, 2]]}
    best = minimum("1/x", domain, 3)
    parts = minimum("1/x", (1, 2), 0).value + minimum("1/x", (1, 2), 1).value
    assert (best.value.digits(30), best.attained) == (parts.digits(30), True)


@pytest.mark.parametrize(
    ("target", "domain", "factor"),
    [
        ("10**200*x**2", (0, 1), 10**400),
        ("x + x**2/10**30", (0, 1), Fraction(1, 10**60)),
        ("x**2", (10**6, 10**6 + 1), 1),
        ("x**2", (0, "1e-400"), Fraction(1, 10**2000)),
    ],
)
def test_scale_and_cancellation_do_not_matter(target, domain, factor):
    assert minimum(target, domain, 2).value.to_fraction() == Fraction(factor) / 14580


@pytest.mark.parametrize(
    ("target", "domain"), [("sqrt(abs(x))", (-1, 1)), ("x**(-1/4)", (0, 1)), ("sin(x)/x", (-5, "pi"))]
)
def test_singular_targets(target, domain):
    assert_attains(minimum(target, domain, 1), target, domain)


def test_a_hidden_zero_is_a_tight_enclosure():
    best = minimum("sin(x)**2 + cos(x)**2", (0, 1), 2)
    lower, upper = best.value.bounds(10)
    assert lower <= 0 < upper < Value("1e-200").rational
    assert (best.attained, best.unfinished) == (None, None)


def test_a_callable_is_only_estimated():
    best = minimum(mpmath.sin, (0, 3), 1)
    assert best.value.grade is Grade.ESTIMATED
    assert best.value.digits(20) == minimum("sin(x)", (0, 3), 1).value.digits(20)


def test_a_spent_budget_gives_an_honest_enclosure():
    best = minimum("x**2", (0, 1), 4, seconds=0)
    lower, upper = best.value.bounds(20)
    assert "time budget" in best.unfinished and best.attained is None
    assert lower <= Value("1/112500") <= risk(best.network, "x**2", (0, 1)) <= upper


def test_progress_shows_the_gap_closing_around_the_minimum():
    lines = []
    with showing(lambda text, _: lines.append(text)):
        minimum("x**2", (0, 1), 3)
    gaps = [tuple(map(float, line.split()[2::2])) for line in lines if line.startswith("minimum between")]
    assert all(lower <= 1.0000001 / 46080 and upper >= 0.9999999 / 46080 for lower, upper in gaps)
    assert gaps[0][0] == 0 and gaps[-2][0] > 0.999 / 46080


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("x", (0, 1), -1), InputError, "neurons"),
        (("x", (0, 1), 1.5), InputError, "neurons"),
        (("x", (0, 1), 10**6), LimitError, "limited"),
        (("1/x", (0, 1), 1), InputError, "square-integrable"),
        (("x", (0, 1), 1, "0"), InputError, "measure is zero"),
        (("x", (0, 1), 1, "x - 1/2"), InputError, "negative"),
        (("x1", [[0, 1], [0, 1]], 1), Unsupported, "one input"),
        (("x", {"points": [0, 1]}, 1), Unsupported, "density"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        minimum(*arguments)
