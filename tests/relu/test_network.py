import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

from exactsig.errors import InputError, LimitError
from exactsig.formulas import evaluate, number
from exactsig.relu import Network
from exactsig.relu import network as module

PLANE = Network([[1, -1], [0.5, 2]], [0, "1/3"], [2, -1], skip=[1, 0], offset="0.1")


@pytest.mark.parametrize("point", [(1, 0), (-3, 2), ("1/2", "1/2"), (0, -1)])
def test_value_formula_and_sympy_agree_with_the_definition(point):
    x1, x2 = map(Fraction, point)
    expected = Fraction(1, 10) + x1 + 2 * max(x1 - x2, 0) - max(x1 / 2 + 2 * x2 + Fraction(1, 3), 0)
    assert PLANE(point).to_fraction() == PLANE(*point).to_fraction() == expected
    assert evaluate(PLANE.to_formula(), {"x1": x1, "x2": x2}).to_fraction() == expected
    expression = PLANE.to_sympy()
    assert (
        expression.subs({symbol: {"x1": x1, "x2": x2}[symbol.name] for symbol in expression.free_symbols})
        == expected
    )


@pytest.mark.parametrize(
    "entry",
    [
        "-7/3",
        "7/-3",
        " 3 / 4 ",
        "-.5",
        "5.",
        "-0.25",
        "1e-3",
        "0x1.8p1",
        "1.5/2",
        "+4",
        0.1,
        Decimal("0.1"),
        Decimal("1e-1200"),
        Fraction(1, 3),
        np.float32(0.1),
        sympy.Rational(2, 7),
    ],
)
def test_bulk_reading_agrees_with_number(entry):
    for others in ([], [1], [0.5]):
        count = len(others) + 1
        assert (
            Network([entry, *others], [0] * count, [1] * count).weights[0][0].rational
            == number(entry).rational
        )


def test_irrational_weights():
    network = Network(["pi/2"], [-1], ["sqrt(2)"])
    assert network(2).to_sympy().expand() == (sympy.sqrt(2) * (sympy.pi - 1)).expand()
    assert network("2/pi").sign() == 0


def test_arrays_keep_their_binary_values_and_shapes_are_remembered():
    network = Network(np.array([[0.1], [2]], dtype=np.float32), np.zeros(2), np.array([1, 2]))
    assert network.weights[0][0].to_fraction() == Fraction(13421773, 2**27)
    assert network.parameters()["weights"][1] == [2]
    flat = Network([1, 2], [0, 0], [1, 1], skip=3).parameters()
    assert (flat["weights"], flat["skip"]) == ([1, 2], 3)


def test_no_neurons():
    assert Network([], [], [], skip=[1, 2], offset=3)(1, 1) == 6


def test_pickle_and_latex():
    assert pickle.loads(pickle.dumps(PLANE))(1, 0) == PLANE(1, 0)
    assert r"\max" in PLANE._repr_latex_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2], [3]], [0, 0], [1, 1]), r"weights\[1\]: expected 2 entries"),
        (([[1, 2], [3, float("nan")]], [0, 0], [1, 1]), r"weights\[1\]\[1\]: .*finite"),
        (([1, [2]], [0, 0], [1, 1]), r"weights\[1\]: "),
        (([1, 2], [0], [1, 1]), "biases: expected 2 entries"),
        (([1], [0], ["1/0"]), r"outputs\[0\]: .*zero"),
        (([1], [True], [1]), r"biases\[0\]"),
        (([1], [float("inf")], [1]), r"biases\[0\]"),
        (([1], ["x"], [1]), r"biases\[0\]"),
        (([1], ["1.-2"], [1], [1, 2]), "skip: expected 1 entries"),
        (([1], [Decimal("1e999999999")], [1]), r"biases\[0\]"),
        ((3, [0], [1]), "weights: expected a list"),
        (([[]], [0], [1]), "at least one input"),
        (([1], [0], [1], None, [1]), "offset"),
    ],
)
def test_bad_input_names_its_field(arguments, message):
    with pytest.raises(InputError, match=message):
        Network(*arguments)


def test_size_limit(monkeypatch):
    monkeypatch.setattr(module, "MAX_PARAMETERS", 5)
    with pytest.raises(LimitError):
        Network([1, 1], [0, 0], [1, 1])


@pytest.mark.parametrize(
    "entries",
    [[0.1, -3.0, 0.0], [0.0, -0.0], [0.5, 6.0], [1e30, 2.0**80], [5e-324, 1.0], [1e308, 0.3], [1e-20, 1e9]],
)
def test_floats_of_any_size_are_read_exactly(entries):
    network = Network(entries, entries, entries)
    assert [bias.to_fraction() for bias in network.biases] == list(map(Fraction, entries))


@pytest.mark.parametrize("entry", [float("nan"), float("inf")])
@pytest.mark.parametrize("place", [0, 1])
def test_a_float_that_is_not_finite_is_named(entry, place):
    biases = [0.5, 0.25]
    biases[place] = entry
    with pytest.raises(InputError, match=rf"biases\[{place}\]"):
        Network([1, 1], biases, [1, 1])
