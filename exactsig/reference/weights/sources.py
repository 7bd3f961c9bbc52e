"""Which reader a file or an object needs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactsig.errors import InputError
from exactsig.reference.arrays import read_numpy
from exactsig.reference.fields import Fields
from exactsig.reference.files import reading, suffix_of
from exactsig.reference.weights.onnx_graphs import read_onnx
from exactsig.reference.weights.signals import INPUT, dense, finite, refusal
from exactsig.reference.weights.state_dicts import from_state_dict, read_safetensors

if TYPE_CHECKING:
    from exactsig.relu import Network

_PICKLES = (".pt", ".pth", ".bin", ".ckpt", ".pkl", ".pickle", ".joblib")


def load_network(source: Any) -> "Network":
    """The network in an NPZ, safetensors or ONNX file, a PyTorch module or state dict, or an MLPRegressor.

    Every weight keeps its exact binary value.
    """
    from exactsig.relu import Network

    return Network(**read_weights(source))


def read_weights(source: Any) -> dict[str, Any]:
    """The same as the fields of a problem's `network`."""
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source))
    if isinstance(source, Mapping):
        return _from_arrays(source)
    ancestors = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}
    if ("torch", "Module") in ancestors:
        from exactsig.reference.weights.torch_modules import from_module

        return from_module(source)
    if ("sklearn", "MLPRegressor") in ancestors:
        return _from_regressor(source)
    raise InputError(
        f"expected a table, a file, a torch.nn.Module or an MLPRegressor, not {type(source).__name__}"
    )


def _from_file(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{path}: a pickle can run code, so it is never loaded; save as .safetensors or .onnx"
        )
    suffix = suffix_of(path, (".npz", ".safetensors", ".onnx"))
    with reading(path):
        if suffix == ".onnx":
            return read_onnx(path)
        return _from_arrays(read_numpy(path) if suffix == ".npz" else read_safetensors(path))


def _from_arrays(arrays: Mapping[str, Any]) -> dict[str, Any]:
    if any("." in str(name) for name in arrays) or "weight" in arrays:
        return from_state_dict(arrays)
    fields = Fields(arrays, ("weights", "biases", "outputs", "skip", "offset"))
    names = dict.fromkeys(["weights", "biases", "outputs", *arrays])
    parameters = {name: finite(fields.raw(name), repr(name)) for name in names}
    if "offset" in parameters and parameters["offset"].size == 1:
        parameters["offset"] = parameters["offset"].reshape(())
    return {name: array.tolist() for name, array in parameters.items()}


def _from_regressor(model: Any) -> dict[str, Any]:
    if not hasattr(model, "coefs_"):
        raise InputError("the MLPRegressor has not been fitted")
    if len(model.coefs_) != 2:
        raise refusal("'coefs_[1]'", f"belongs to a model with {len(model.coefs_) - 1} hidden layers")
    if model.activation != "relu":
        raise refusal("'coefs_[0]'", f"has the activation {model.activation!r}")
    if model.out_activation_ != "identity":
        raise refusal("'coefs_[1]'", f"has the activation {model.out_activation_!r}")
    hidden = dense(INPUT, model.coefs_[0].T, model.intercepts_[0], "'coefs_[0]'").relu("'coefs_[0]'")
    return dense(hidden, model.coefs_[1].T, model.intercepts_[1], "'coefs_[1]'").parameters("'coefs_[1]'")
