"""ONNX models, followed node by node."""

from fractions import Fraction
from pathlib import Path
from typing import Any

from exactsig.errors import InputError
from exactsig.reference.extras import require
from exactsig.reference.files import parsing
from exactsig.reference.weights.signals import INPUT, Signal, finite, fractions, refusal

_FLOAT_TYPES = (1, 10, 11, 16)  # FLOAT, FLOAT16, DOUBLE and BFLOAT16 in TensorProto.DataType.


def read_onnx(path: Path) -> dict[str, Any]:
    onnx = require("onnx", "weights")
    with parsing("ONNX model"):
        graph = onnx.load(path, format="protobuf").graph
        known: dict[str, Any] = {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
        inputs = [entry.name for entry in graph.input if entry.name not in known]
        if len(inputs) != 1 or len(graph.output) != 1:
            raise InputError(
                f"the model has {len(inputs)} inputs and {len(graph.output)} outputs, not one each"
            )
        known[inputs[0]] = INPUT
        layer = "'input'"
        for node in graph.node:
            layer = f"{node.name or node.output[0]!r} ({node.op_type})"
            if node.domain not in ("", "ai.onnx"):
                raise refusal(layer)
            attributes = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
            if node.op_type == "Constant" and "value" in attributes:
                known[node.output[0]] = onnx.numpy_helper.to_array(attributes["value"])
            else:
                operands = [known[name] for name in node.input if name]
                known[node.output[0]] = _apply(node.op_type, operands, attributes, layer)
        result: Signal = known[graph.output[0].name]
        return result.parameters(layer)


def _apply(operation: str, operands: list[Any], attributes: dict[str, Any], layer: str) -> Any:
    flows = [isinstance(operand, Signal) for operand in operands]
    match operation, flows:
        case "Identity", _:
            return operands[0]
        case "Transpose", [False]:
            return operands[0].transpose(attributes.get("perm"))
        case "Flatten", [True] if attributes.get("axis", 1) == 1:
            return operands[0]
        case "Cast", [True] if attributes["to"] in _FLOAT_TYPES:
            return operands[0]
        case "Squeeze" | "Unsqueeze" | "Reshape", [True, *_]:
            return operands[0].reshaped(layer)
        case "Relu", [True]:
            return operands[0].relu(layer)
        case "Add", [True, True]:
            return operands[0].plus(operands[1], layer)
        case "Add", [True, False] | [False, True]:
            signal, bias = operands if flows[0] else operands[::-1]
            return signal.shifted(finite(bias, layer), layer)
        case "MatMul", [True, False]:
            matrix = finite(operands[1], layer)
            return operands[0].linear(matrix[None] if matrix.ndim == 1 else matrix.T, layer)
        case "Gemm", [True, False, *_] if not attributes.get("transA"):
            return _gemm(operands, attributes, layer)
    raise refusal(layer)


def _gemm(operands: list[Any], attributes: dict[str, Any], layer: str) -> Signal:
    """alpha * A @ B + beta * C."""

    def scaled(source: Any, name: str) -> Any:
        array, factor = finite(source, layer), attributes.get(name, 1)
        return array if factor == 1 else fractions(array) * Fraction(factor)

    matrix = scaled(operands[1], "alpha")
    signal: Signal = operands[0].linear(matrix if attributes.get("transB") else matrix.T, layer)
    if len(operands) == 2:
        return signal
    if not isinstance(operands[2], Signal):
        return signal.shifted(scaled(operands[2], "beta"), layer)
    if attributes.get("beta", 1) != 1:
        raise refusal(layer, "scales a branch")
    return signal.plus(operands[2], layer)
