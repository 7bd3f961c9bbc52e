import numpy as np
import pytest

from exactsig.errors import InputError
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.responses import Configuration, EffectiveTuple, GeneralizedResponse, from_vector, to_vector

NETWORKS = [
    Network([[1, 2], [0, 0], [0, 0], [-3, 4]], [1, 2, -2, "1/3"], [2, 3, 5, -1], [7, 8], 9),
    Network([2, -1], ["pi", 0], [1, 1]),
    Network([], [], [], [1, 2, 3], 4),
]


@pytest.mark.parametrize("network", NETWORKS)
def test_every_form_leads_back_to_the_same_function(network):
    copies = [form.of(network).to_network() for form in (Configuration, EffectiveTuple)]
    copies += [
        from_vector(to_vector(network, form), network.inputs, form) for form in ("residual", "feedforward")
    ]
    for copy in copies:
        assert copy.neurons == network.neurons and GeneralizedResponse.of(copy) == network


def test_the_order_of_the_vectors():
    assert to_vector(Network([[3, 4]], [5], [6], [1, 2], 7)) == [1, 2, 3, 4, 5, 6, 7]
    # 9 + 7 (5 + x1 + 2 x2) + 8 relu(6 + 3 x1 + 4 x2)
    assert from_vector(np.arange(1.0, 10.0), 2, "feedforward")(1, 1) == 9 + 7 * 8 + 8 * 13


def test_the_effective_tuple_is_exact():
    normals, offsets, kinks, background = EffectiveTuple.of(NETWORKS[0])
    root = Value(5).apply("sqrt")
    assert (normals[0], offsets[0], kinks[0]) == ((1 / root, 2 / root), -1 / root, 2 * root)
    assert (kinks[1], kinks[3], background) == (0, -5, (7, 8, 15))
    assert all(entry.grade == "exact" for entry in normals[0])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: from_vector([1, 2, 3, 4], 1), "2 entries and 3 more"),
        (lambda: from_vector([1, 2], 1, "flat"), "form"),
        (lambda: from_vector([1, 2], 0), "inputs"),
        (lambda: Configuration([[1], [2]], [0], [1, 1], 0).to_network(), "inner_biases"),
        (lambda: EffectiveTuple([[1, 1]], [0], [1], [0, 0, 0]).to_network(), "length"),
    ],
)
def test_bad_input_names_its_field(make, words):
    with pytest.raises(InputError, match=words):
        make()
