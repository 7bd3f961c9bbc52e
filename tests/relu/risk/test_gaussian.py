from fractions import Fraction
from random import Random

import mpmath
import pytest
from flint import acb, arb

from exactsig.errors import Unsupported
from exactsig.formulas import formula
from exactsig.numbers import Value, precision
from exactsig.relu import Network
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk, risk_gradient
from exactsig.relu.risk.orthants import Threshold, bell, upper_tail

PLANE = {"gaussian": 2}


def close(value, expected, tolerance=1e-28):
    with mpmath.workdps(50):
        expected = expected.to_mpmath(45) if isinstance(expected, Value) else expected
        return abs(value.to_mpmath(45) - expected) <= tolerance * (1 + abs(expected))


@pytest.mark.parametrize("h", ["0.001", "0.7", "3", "9"])
@pytest.mark.parametrize("c", ["-20", "-3", "-0.2", "0", "1", "3.5", "12"])
def test_owen_share_against_its_integral(h, c):
    with precision(200):
        h, c = arb(h), arb(c)
        owen = acb.integral(lambda t, _: (-h * h * (1 + t * t) / 2).exp() / (1 + t * t), 0, c / h).real
        share = Threshold(h).share(c, upper_tail(c))
        assert share.overlaps(upper_tail(h) / 2 - owen / (2 * arb.pi()))
        assert share.rad() < 1e-50
        assert owen.rad() < 1e-50


@pytest.mark.parametrize("c", [-60, 2, 101])
def test_far_share_is_as_accurate_as_its_tail(c):
    with precision(8000):
        expected = Threshold(arb(100)).share(arb(c), upper_tail(arb(c)))
    with precision(100):
        share = Threshold(arb(100)).share(arb(c), upper_tail(arb(c)))
        assert share.overlaps(expected)
        assert share.rad() < upper_tail(arb(100)) * 1e-20


def test_neurons_far_in_the_tail():
    # Given x1, the second neuron's mean is a closed form.
    with mpmath.workdps(40):

        def square(h):
            return (1 + h * h) * mpmath.ncdf(-h) - h * mpmath.npdf(h)

        def cross(t):
            z = 10 * (t - mpmath.mpf("0.1"))
            mean = (z * mpmath.ncdf(z) + mpmath.npdf(z)) / 10
            return t * mean * mpmath.exp(-100 * t - t * t / 2)

        size = mpmath.sqrt(mpmath.mpf("1.01"))
        both = mpmath.quad(cross, mpmath.linspace(0, 2, 21)) * mpmath.npdf(100)
        expected = square(mpmath.mpf(100)) + size**2 * square(mpmath.mpf("100.1") / size) + 2 * both
        value = risk(Network([[1, 0], [1, "0.1"]], [-100, "-100.1"], [1, 1]), 0, PLANE)
        assert abs(value.to_mpmath(30) / expected - 1) < 1e-26


def test_arc_cosine_kernel():
    # E relu(x1) relu(x1 + x2) = (1 + 3 pi / 4) / (2 pi)
    value = risk(Network([[1, 0], [1, 1]], [0, 0], [1, 1]), 0, PLANE)
    assert value.grade == "certified"
    assert value.digits(200) == formula("3/2 + (1 + 3*pi/4)/pi").value.digits(200)


def test_far_tail_keeps_its_digits():
    with precision(400):
        h = arb(40)
        expected = Value.computed(lambda: (1 + h * h) * upper_tail(h) - h * bell(h))
    assert risk(Network([1], [-40], [1]), 0, {"gaussian": 1}).digits(30) == expected.digits(30)


def test_equal_networks_and_affine_residuals_are_exact():
    network = Network([[1, 2], [-3, 1]], [1, "1/2"], [2, -1])
    flipped = Network([[-2, -4], [-3, 1]], [-2, "1/2"], [1, -1], skip=[2, 4], offset=2)
    assert risk(network, flipped, PLANE).rational == 0
    assert risk(Network([[1, 0], [-1, 0]], [0, 0], [1, -1]), "x1*x2", PLANE).rational == 2


def test_one_input_against_an_integral_on_a_long_interval():
    network = Network([1, -2, 3, 0, 2], [1, "1/2", -3, 2, 2], [1, -1, 2, 3, "1/2"], "1/3", -1)
    normal, density = {"gaussian": 1, "mean": ["1/2"], "covariance": [[4]]}, "exp(-(x - 1/2)**2/8)/sqrt(8*pi)"
    assert close(risk(network, "x**3 - x", normal), risk(network, "x**3 - x", (-40, 40), density))
    ours, theirs = risk_gradient(network, "x**3", normal), risk_gradient(network, "x**3", (-40, 40), density)
    assert all(
        close(*pair)
        for key in ("weights", "biases", "outputs")
        for pair in zip(ours[key], theirs[key], strict=True)
    )


STEPS = GeneralizedResponse(
    (1, 0, 1),
    [((1, 0, -1), (1, 2, 1)), ((1, 1, 0), (0, -1, 2)), ((-2, 0, 1), (1, 0, 0)), ((-1, 2, 0), (0, 0, 1))],
)


@pytest.mark.parametrize(
    "response",
    [STEPS, Network([[1, 2], [-1, 1], [2, 4], ["sqrt(2)", 0]], [1, 0, -1, "1/2"], [1, -2, 1, 1])],
)
def test_plane_against_floating_point_quadrature(response):
    import numpy as np

    background, terms = response.half_space_sum()
    normal = {"gaussian": 2, "mean": ["1/2", 0], "covariance": [[1, "1/2"], ["1/2", "5/4"]]}
    first, second = np.meshgrid(*[(np.arange(-700, 700) + shift) / 100 for shift in (0.5, 0.3)])
    points = np.stack([first + 0.5, first / 2 + second, first * 0 + 1], axis=-1)

    def at(affine):
        return points @ [Value(entry).to_float("float64") for entry in affine]

    output = at(background) + sum(at(piece) * (at(boundary) > 0) for boundary, piece in terms)
    weights = np.exp(-(first**2 + second**2) / 2) / (2 * np.pi * 100**2)
    expected = ((output - points[..., 0] * points[..., 1]) ** 2 * weights).sum()
    assert close(risk(response, "x1*x2", normal), expected, 2e-3 if response is STEPS else 1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_gradient_against_differences(seed):
    draw, step = Random(seed), Fraction(1, 10**20)
    entries = [Fraction(draw.randint(-2, 2)) for _ in range(24)]
    entries[0:20:5] = [1, 1, -1, 2]
    normal = {"gaussian": 3, "mean": [0, seed % 2, 0], "covariance": [[2, 1, 0], [1, 1, 0], [0, 0, 1]]}
    target = "x1*x2**2 - x3" if seed % 3 else Network([entries[:3], [1, 1, 1]], [entries[3], 0], [1, 2])

    def network(p):
        return Network([p[i : i + 3] for i in range(0, 20, 5)], p[3:20:5], p[4:20:5], p[20:23], p[23])

    gradient = risk_gradient(network(entries), target, normal)
    rows = zip(gradient["weights"], gradient["biases"], gradient["outputs"], strict=True)
    flat = [*(entry for w, b, c in rows for entry in (*w, b, c)), *gradient["skip"], gradient["offset"]]
    for index in range(seed % 2, 24, 2):
        up, down = ([p + sign * step * (i == index) for i, p in enumerate(entries)] for sign in (1, -1))
        difference = risk(network(up), target, normal) - risk(network(down), target, normal)
        assert close(flat[index], difference / (2 * step), 1e-17)


def test_other_losses_are_refused():
    with pytest.raises(Unsupported, match="Gaussian"):
        risk(Network([[1, 1]], [0], [1]), 0, PLANE, loss="absolute")
