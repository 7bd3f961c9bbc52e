import warnings
from fractions import Fraction

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from safetensors.numpy import save_file

from exactsig.errors import InputError
from exactsig.reference import load_network
from exactsig.reference.weights import read_weights

RANDOM = np.random.default_rng(7)
W, B, V, C, S = (RANDOM.normal(size=size) for size in [(4, 2), 4, (1, 4), 1, (1, 2)])
X = RANDOM.normal(size=(6, 2))


def responses(source):
    network = load_network(source)
    return np.array([float(network(x)) for x in X])


@pytest.mark.parametrize("scalar", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_state_dicts_are_read_exactly(tmp_path, scalar, suffix):
    state = {
        "fc1.weight": W,
        "fc1.bias": B,
        "fc2.weight": V,
        "fc2.bias": C,
        "skip.weight": S,
        "skip.bias": B[:1],
    }
    state = {name: array.astype(scalar) for name, array in state.items()}
    path = tmp_path / f"net{suffix}"
    np.savez(path, **state) if suffix == ".npz" else save_file(state, path)
    wide = {name: array.astype(float).tolist() for name, array in state.items()}
    assert read_weights(path) == {
        "weights": wide["fc1.weight"],
        "biases": wide["fc1.bias"],
        "outputs": wide["fc2.weight"][0],
        "skip": wide["skip.weight"][0],
        "offset": Fraction(wide["fc2.bias"][0]) + Fraction(wide["skip.bias"][0]),
    }


def test_npz_with_the_names_of_a_problem(tmp_path):
    np.savez(tmp_path / "n.npz", weights=W, biases=B, outputs=V[0], offset=C)
    assert responses(tmp_path / "n.npz") == pytest.approx(np.maximum(X @ W.T + B, 0) @ V[0] + C, rel=1e-12)


@pytest.mark.parametrize(("first", "second"), [("2", "10"), ("hidden", "head"), ("z", "output")])
def test_the_order_of_two_single_neurons(first, second):
    weights = read_weights({f"{second}.weight": [[3.0]], f"{first}.weight": [[2.0]]})
    assert (weights["weights"], weights["outputs"]) == ([[2.0]], [3.0])


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"0.weight": (4, 2), "2.weight": (3, 4), "4.weight": (1, 3)}, "'2' is a second hidden layer"),
        ({"0.weight": (4, 2), "2.weight": (2, 4), "4.weight": (1, 2)}, "'2' is a second hidden layer"),
        ({"0.weight": (4, 1), "2.weight": (1, 4), "4.weight": (1, 1)}, "may be two hidden layers"),
        ({"0.weight": (4, 2), "2.weight": (3, 4)}, "'2' has 3 outputs"),
        ({"0.weight": (1, 3), "2.weight": (3, 1)}, "'2' has 3 outputs"),
        ({"0.weight": (4, 2), "1.weight": (1, 4)}, "no ReLU between"),
        ({"0.weight": (4, 2), "2.weight": (1, 5)}, "don't fit"),
        ({"0.weight": (4, 2), "0.bias": (3,), "2.weight": (1, 4)}, "no layer's bias"),
        ({"0.weight": (4, 2), "norm.weight": (4,), "3.weight": (1, 4)}, "'norm' is not linear"),
        ({"0.weight": (4, 2), "1.running_mean": (4,)}, "'1' is not linear"),
        ({"a.weight": (1, 1), "b.weight": (1, 1)}, "can't tell which"),
    ],
)
def test_other_state_dicts_are_refused(shapes, message):
    with pytest.raises(InputError, match=message):
        read_weights({name: np.ones(shape) for name, shape in shapes.items()})


def test_bad_files(tmp_path):
    with pytest.raises(InputError, match="pickle can run code"):
        read_weights(tmp_path / "model.pt")
    with pytest.raises(InputError, match="'0' holds NaN"):
        read_weights({"0.weight": W * np.nan, "2.weight": V})
    for suffix in (".npz", ".safetensors", ".onnx"):
        (tmp_path / f"cut{suffix}").write_bytes(b"PK\x03\x04 damaged")
        with pytest.raises(InputError, match="not a valid"):
            read_weights(tmp_path / f"cut{suffix}")


def onnx_file(path, nodes):
    tensors = {"W": W, "Wt": W.T, "B": B, "V": V, "Vt": V.T, "C": C, "S": S, "Q": np.eye(4)}
    graph = helper.make_graph(
        [helper.make_node(op, inputs.split(), [out], name=out, **more) for op, inputs, out, more in nodes],
        "net",
        [helper.make_tensor_value_info("x", onnx.TensorProto.DOUBLE, [None, 2])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.DOUBLE, [None, 1])],
        [numpy_helper.from_array(array, name) for name, array in tensors.items()],
    )
    onnx.save(helper.make_model(graph), path)
    return path


HIDDEN = [("Gemm", "x W B", "z", {"transB": 1}), ("Relu", "z", "h", {})]


@pytest.mark.parametrize(
    "nodes",
    [
        [*HIDDEN, ("Gemm", "h Vt C", "y", {"alpha": 0.3, "beta": 1.7})],
        [*HIDDEN, ("Gemm", "x S C", "s", {"transB": 1}), ("Gemm", "h Vt s", "y", {})],
        [
            *[("MatMul", "x Wt", "m", {}), ("Add", "B m", "z", {}), ("Relu", "z", "h", {})],
            *[("MatMul", "h Vt", "o", {}), ("Transpose", "S", "St", {}), ("MatMul", "x St", "s", {})],
            *[("Add", "s o", "t", {}), ("Add", "t C", "y", {})],
        ],
    ],
)
def test_onnx_agrees_with_its_own_evaluator(tmp_path, nodes):
    path = onnx_file(tmp_path / "n.onnx", nodes)
    expected = ReferenceEvaluator(str(path)).run(None, {"x": X})[0]
    assert responses(path) == pytest.approx(expected[:, 0], rel=1e-12)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([HIDDEN[0], ("Tanh", "z", "h", {}), ("MatMul", "h Vt", "y", {})], r"'h' \(Tanh\)"),
        ([*HIDDEN, ("MatMul", "h Q", "g", {}), ("Relu", "g", "y", {})], r"'y' \(Relu\)"),
        ([*HIDDEN, ("MatMul", "h Vt", "o", {}), ("Sigmoid", "o", "y", {})], r"'y' \(Sigmoid\)"),
        ([*HIDDEN, ("Add", "h z", "g", {}), ("MatMul", "g Vt", "y", {})], "joins branches"),
        ([HIDDEN[0], ("MatMul", "z Vt", "y", {})], "no ReLU between"),
    ],
)
def test_other_onnx_graphs_are_refused(tmp_path, nodes, message):
    with pytest.raises(InputError, match=message):
        read_weights(onnx_file(tmp_path / "n.onnx", nodes))


def test_scikit_learn():
    from sklearn.neural_network import MLPRegressor

    def fitted(**options):
        with warnings.catch_warnings(action="ignore"):
            return MLPRegressor(max_iter=3, random_state=0, **options).fit(X, X[:, 0])

    model = fitted(hidden_layer_sizes=(5,))
    assert responses(model) == pytest.approx(model.predict(X), rel=1e-12)
    for refused, message in [
        (fitted(activation="tanh"), "tanh"),
        (fitted(hidden_layer_sizes=(3, 3)), "2 hidden layers"),
        (MLPRegressor(), "not been fitted"),
    ]:
        with pytest.raises(InputError, match=message):
            read_weights(refused)
