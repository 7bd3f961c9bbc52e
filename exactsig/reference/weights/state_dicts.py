"""Named tensors, as in a PyTorch state dict. They record no activation, so ReLU is taken on trust."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from exactsig.errors import InputError
from exactsig.reference.extras import require
from exactsig.reference.files import parsing
from exactsig.reference.weights.signals import INPUT, Signal, dense, finite, refusal

_NUMPY_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2"}
_SMALL_TYPES = {
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
}
_SKIP_NAME = re.compile(r"skip|resid|\bres\b|shortcut|bypass|direct|affine", re.IGNORECASE)
_OUTPUT_NAME = re.compile(r"out|head|last|final", re.IGNORECASE)

Layers = dict[str, dict[str, Any]]


def read_safetensors(path: Path) -> dict[str, Any]:
    safetensors = require("safetensors", "weights")
    content = path.read_bytes()
    with parsing("safetensors file"):
        return {name: _tensor(name, **entry) for name, entry in sorted(safetensors.deserialize(content))}


def _tensor(name: str, dtype: str, shape: list[int], data: bytes) -> Any:
    if dtype in _SMALL_TYPES:
        return np.frombuffer(data, getattr(require("ml_dtypes", "weights"), _SMALL_TYPES[dtype])).reshape(
            shape
        )
    if dtype not in _NUMPY_TYPES:
        raise refusal(repr(name), f"holds {dtype}, which is no float type")
    return np.frombuffer(data, _NUMPY_TYPES[dtype]).reshape(shape)


def from_state_dict(tensors: Mapping[str, Any]) -> dict[str, Any]:
    layers = _linear_layers(tensors)
    skip = _skip_layer(layers)
    chain = sorted((name for name in layers if name != skip), key=lambda name: _order(name, layers))
    if len(chain) > 2:
        raise refusal(repr(chain[1]), f"is a second hidden layer, among {', '.join(map(repr, chain[:6]))}")
    if len(chain) < 2:
        raise InputError(
            "expected the tensors of a hidden and an output layer, named LAYER.weight, LAYER.bias"
        )
    hidden, output = chain
    if hidden.isdecimal() and output.isdecimal() and int(output) == int(hidden) + 1:
        raise refusal(repr(output), "follows a linear layer with no ReLU between them")
    if _order(hidden, layers)[:-1] == _order(output, layers)[:-1]:
        raise InputError(f"can't tell which of {hidden!r} and {output!r} comes last; name it 'output'")

    def apply(signal: Signal, name: str) -> Signal:
        return dense(signal, layers[name]["weight"], layers[name].get("bias"), repr(name))

    signal = apply(apply(INPUT, hidden).relu(repr(hidden)), output)
    if skip is not None:
        signal = signal.plus(apply(INPUT, skip), repr(skip))
    return signal.parameters(repr(output))


def _linear_layers(tensors: Mapping[str, Any]) -> Layers:
    layers: Layers = {}
    for key, tensor in tensors.items():
        name, _, role = str(key).rpartition(".")
        if role not in ("weight", "bias"):
            raise refusal(repr(name or key), f"is not linear: it holds {role!r}")
        layers.setdefault(name, {})[role] = finite(tensor, repr(name))
    for name, layer in layers.items():
        if "weight" not in layer or layer["weight"].ndim != 2:
            raise refusal(repr(name), "is not linear: it has no weight matrix")
    return layers


def _skip_layer(layers: Layers) -> str | None:
    """The third layer, if its name says so, or if its shape fits nowhere in a chain of the three."""
    if len(layers) != 3:
        return None
    shapes = {name: layer["weight"].shape for name, layer in layers.items()}
    single = [name for name in layers if shapes[name][0] == 1]
    named = [name for name in single if _SKIP_NAME.search(name)]
    unfed = [name for name in single if all(shapes[o][0] != shapes[name][1] for o in layers if o != name)]
    for candidates in (named, unfed):
        if len(candidates) == 1:
            return candidates[0]
    if len(single) > 1:
        listed = ", ".join(map(repr, layers))
        raise InputError(
            f"the layers {listed} may be two hidden layers, which are not supported; "
            "if one is a skip connection, put 'skip' in its name"
        )
    return None


def _order(name: str, layers: Layers) -> tuple[Any, ...]:
    """Numbers give the order of names that differ in nothing else; otherwise the output has one row."""
    numbers = [int(digits[:18]) for digits in re.findall(r"[0-9]+", name)]
    stems = {re.sub(r"[0-9]+", "", other) for other in layers if not _SKIP_NAME.search(other)}
    if len(stems) == 1:
        return numbers, name
    rows, columns = layers[name]["weight"].shape
    return rows == 1, rows == columns == 1, bool(_OUTPUT_NAME.search(name)), numbers, name
