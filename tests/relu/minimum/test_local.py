import pytest

from exactsig.errors import Undecided
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.minimum import local_minimum
from exactsig.relu.risk import risk, risk_gradient


def test_a_bad_local_minimum_has_a_positive_gap():
    trained = Network([2, -1, 1], ["-0.2", "0.2", "-0.45"], [1, 1, 1])
    found = local_minimum(trained, "sin(11*x)", (0, 1))
    assert found.gap > 0 and found.idle == ()
    assert (found.best.value + found.gap).digits(25) == risk(found.network, "sin(11*x)", (0, 1)).digits(25)
    assert found.network.weights == trained.weights
    assert all(abs(slope) < 1e-25 for slope in risk_gradient(found.network, "sin(11*x)", (0, 1))["biases"])


def test_the_global_minimum_has_no_gap():
    found = local_minimum(Network([1, 1, -1], ["-0.15", "-0.43", "0.71"], [1, 1, 1]), "sin(11*x)", (0, 1))
    assert found.gap.rational == 0


def test_idle_neurons_are_named_and_kept():
    found = local_minimum(Network([1, 1, -1], [5, "-0.4", -3], [7, 1, 2]), "x**2", (0, 1))
    assert found.idle == (0, 2) and found.network.outputs[0] == 7
    assert found.risk == risk(found.network, "x**2", (0, 1))
    assert found.gap.to_fraction() * 46080 == 15


@pytest.mark.parametrize(
    ("biases", "target", "message"),
    [
        ([0], "x**20", "not shown to be a minimum"),
        (["0.3", "-0.3"], "Heaviside(x)", "merging"),
    ],
)
def test_no_strict_minimum(biases, target, message):
    with pytest.raises(Undecided, match=message):
        local_minimum(Network([1] * len(biases), biases, [1] * len(biases)), target, (-1, 1))


@pytest.mark.parametrize(
    ("weights", "biases", "target", "domain", "least"),
    [
        ([1], ["0.01"], "x**3", (-1, 1), "43/1400"),
        ([1, 1], [0, "-0.6"], "x**2", (0, 1), "1/14580"),
        ([1, 2, 0], ["-0.5", -1, 0], "x**2", (0, 1), "1/14580"),
    ],
)
def test_descent_leaves_a_slight_kink_an_end_or_a_shared_knot(weights, biases, target, domain, least):
    found = local_minimum(Network(weights, biases, [1] * len(biases)), target, domain)
    assert found.risk.digits(25) == risk(found.network, target, domain).digits(25) == Value(least).digits(25)


@pytest.mark.parametrize("target", ["exp(x) + 10**40", "exp(x/10**15)"])
def test_the_weights_have_the_digits_that_cancellation_needs(target):
    found = local_minimum(Network([1], ["-0.4"], [1]), target, (0, 1))
    assert risk(found.network, target, (0, 1)).digits(30) == found.risk.digits(30)


def test_a_neuron_with_no_input_is_switched_off():
    found = local_minimum(Network([1, 0], ["-0.4", 0], [1, 1]), "x**2", (0, 1))
    assert found.idle == (1,) and found.network.biases[1] < 0
    assert risk(found.network, "x**2", (0, 1)) == found.risk
