import pytest

from exactsig.errors import InputError, Undecided
from exactsig.numbers import Grade
from exactsig.relu import Network
from exactsig.relu.landscape import add_neuron, best_output_layer, is_critical, remove_jumps
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk, risk_gradient

SQUARE = [[-1, 1], [-1, 1]]
# The last three neurons repeat the first one's breakline, are always active, and are never active.
PLANE = Network([[1, -1], [1, 2], [-2, 2], [1, 0], [0, 1]], [0, "1/3", 0, 5, -5], [1, 2, 3, 4, 5])
LINE = Network([1, -1, -2, 1], ["-1/4", "1/2", "1/2", 7], [1, 2, 3, 4])


def linear_slopes(network, *problem):
    gradient = risk_gradient(network, *problem)
    return [*gradient["outputs"], *gradient["skip"], gradient["offset"]]


@pytest.mark.parametrize(
    "domain", [SQUARE, {"vertices": [[0, 0], [2, 0], [0, 1]]}, {"points": [[0, 1], [1, 0]]}]
)
def test_the_best_output_layer_is_exact(domain):
    found = best_output_layer(PLANE, "x1*x2 + x1**3", domain)
    assert found.risk.grade is Grade.EXACT and found.network.biases == PLANE.biases
    assert all(slope == 0 for slope in linear_slopes(found.network, "x1*x2 + x1**3", domain))
    assert risk(found.network, "x1*x2 + x1**3", domain) == found.risk < found.previous_risk


@pytest.mark.parametrize("problem", [("sin(3*x)", (0, 1), "1"), ("x**2", (0, "pi"), "exp(x)")])
def test_the_best_output_layer_is_certified_otherwise(problem):
    found = best_output_layer(LINE, *problem)
    assert [output.rational for output in found.network.outputs[2:]] == [0, 0]
    outputs, skip = ([v.digits(40) for v in part] for part in (found.network.outputs[:2], found.network.skip))
    rounded = Network(LINE.weights, LINE.biases, [*outputs, 0, 0], skip, found.network.offset.digits(40))
    assert all(abs(slope) < 1e-35 for slope in linear_slopes(rounded, *problem))
    assert risk(rounded, *problem).digits(30) == found.risk.digits(30)


def test_critical_points():
    fitted = [
        best_output_layer(Network([1], [bias], [1]), "x**2", (0, 1)).network for bias in ("-1/2", "-1/3")
    ]
    assert [is_critical(network, "x**2", (0, 1)) for network in fitted] == [True, False]
    assert is_critical(Network([[1, 0]], [-2], [1]), "x1*x2", SQUARE, loss="power(4)")
    with pytest.raises(Undecided, match="told from zero"):
        is_critical(Network([], [], []), "sin(x)**2 + cos(x)**2 - 1", (0, 1))


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber(1)", "power(4)"])
def test_a_neuron_is_added(loss):
    found = add_neuron(PLANE, "x1 + x2", SQUARE, loss=loss)
    assert found.network.outputs[:-1] == PLANE.outputs and "upper bound on err_6" in str(found)
    assert risk(found.network, "x1 + x2", SQUARE, loss=loss) == found.risk < found.previous_risk


def test_a_neuron_is_added_at_a_global_minimum():
    best = Network([1], ["-1/2"], [1], skip="1/2", offset="-1/24")
    assert add_neuron(best, "x**2", (0, 1)).risk < risk(best, "x**2", (0, 1))


def test_a_neuron_is_added_where_the_loss_has_a_corner():
    assert add_neuron(Network([], [], []), "relu(x)", (-1, 1), loss="absolute").risk < 0.5


def test_no_neuron_helps_in_example_3_7():
    with pytest.raises(Undecided, match="no neuron"):
        add_neuron(Network([], [], []), "max(0, 1 - abs(x))", (-14, 14), loss="absolute")


@pytest.mark.parametrize("loss", ["squared", "power(4)"])
def test_jumps_of_both_kinds_are_removed(loss):
    response = GeneralizedResponse(
        [0, 0, 0], [([1, 1, 0], [1, 2, 0]), ([0, 1, "1/3"], [0, 1, 5]), ([1, 0, 0], [1, 0, 0])]
    )
    found = remove_jumps(response, "x1*x2", SQUARE, loss=loss)
    assert found.network.neurons == response.dimension == 5
    assert risk(found.network, "x1*x2", SQUARE, loss=loss) == found.risk
    assert found.risk < found.previous_risk == risk(response, "x1*x2", SQUARE, loss=loss)


def test_a_steep_target_needs_a_steep_ramp():
    step = GeneralizedResponse([0, -1], [([1, 0], [0, 2])])
    found = remove_jumps(step, "max(-1, min(1, 1000*x))", (-1, 1))
    assert found.risk < found.previous_risk and abs(found.network.biases[0]) < 0.01


def test_a_jump_that_is_best_stays():
    with pytest.raises(Undecided, match="no ramp"):
        remove_jumps(GeneralizedResponse([0, 0], [([1, 0], [0, 1])]), "Heaviside(x)", (-1, 1))
    with pytest.raises(InputError, match="no jump"):
        remove_jumps(LINE, "x", (0, 1))


def test_a_jump_is_removed_on_a_tiny_domain():
    found = remove_jumps(GeneralizedResponse([0, 0], [([1, 0], [0, 1])]), "1e30*x", ("-1e-30", "1e-30"))
    assert found.risk < found.previous_risk and found.network.neurons == 2


def test_a_redundancy_that_irrational_data_hide_is_named_at_once():
    in_gap = Network([1, 1, 1], ["-1.2", "-1.5", "-1.7"], [1, 1, 1])
    with pytest.raises(Undecided, match="combination of the others"):
        best_output_layer(in_gap, "x**2", {"union": [[0, 1], [2, 3]]}, "exp(x)")
