"""Live PyTorch modules, followed through a trace of `forward`, which shows what a state dict can't."""

import operator
from typing import Any

import torch
import torch.fx

from exactsig.errors import InputError
from exactsig.reference.weights.signals import INPUT, Signal, dense, finite, refusal

_FUNCTIONS = {
    torch.relu: "relu",
    torch.nn.functional.relu: "relu",
    torch.nn.functional.linear: "linear",
    operator.add: "add",
    operator.iadd: "add",
    torch.add: "add",
    torch.squeeze: "squeeze",
}


class _Proxy(torch.fx.Proxy):  # type: ignore[misc]
    """PyTorch's own records `y += z` as `y + z`, which hides the change from other names of y."""

    def __iadd__(self, other: Any) -> Any:
        return self.tracer.create_proxy("call_function", operator.iadd, (self, other), {})


class _Tracer(torch.fx.Tracer):  # type: ignore[misc]
    def proxy(self, node: Any) -> _Proxy:
        return _Proxy(node, self)


def from_module(module: Any) -> dict[str, Any]:
    for name, part in module.named_modules():
        if part._forward_hooks or part._forward_pre_hooks:
            raise refusal(f"{name!r} ({type(part).__name__})", "has a hook, which may change its output")
    try:
        graph = _Tracer().trace(module)
    except Exception as error:
        raise InputError(f"can't follow {type(module).__name__}.forward: {error}") from None
    known: dict[Any, Any] = {}
    layer = "'input'"
    for node in graph.nodes:
        operands = list(torch.fx.node.map_arg(node.args, known.__getitem__))
        if node.op == "output":
            break
        if node.op == "placeholder" and not known:
            known[node] = INPUT
        elif node.op == "get_attr":
            known[node] = operator.attrgetter(node.target)(module)
        else:
            part = module.get_submodule(node.target) if node.op == "call_module" else None
            layer = repr(node.name) if part is None else f"{node.target!r} ({type(part).__name__})"
            result = _call(node, operands, layer) if part is None else _layer(part, operands, layer)
            if getattr(part, "inplace", False) or node.kwargs.get("inplace") or node.target is operator.iadd:
                known = {key: result if held is operands[0] else held for key, held in known.items()}
            known[node] = result
    if not isinstance(operands[0], Signal):
        raise refusal(layer, "ends a model that doesn't return one tensor")
    return operands[0].parameters(layer)


def _layer(part: Any, operands: list[Any], layer: str) -> Signal:
    kind = type(part)
    if len(operands) == 1 and isinstance(signal := operands[0], Signal):
        if kind is torch.nn.Linear:
            return dense(signal, part.weight, part.bias, layer)
        if kind is torch.nn.ReLU:
            return signal.relu(layer)
        if kind in (torch.nn.Identity, torch.nn.Flatten) or (kind is torch.nn.Dropout and not part.training):
            return signal
    raise refusal(layer, "is in training mode" if kind is torch.nn.Dropout else "is not supported")


def _call(node: Any, operands: list[Any], layer: str) -> Signal:
    name = node.target if node.op == "call_method" else _FUNCTIONS.get(node.target)
    if set(node.kwargs) <= {"inplace", "dim"}:
        match name, operands:
            case "relu", [Signal() as signal]:
                return signal.relu(layer)
            case "linear", [Signal() as signal, torch.Tensor() as weight, *bias]:
                return dense(signal, weight, bias[0] if bias else None, layer)
            case "add", [Signal() as signal, Signal() as other]:
                return signal.plus(other, layer)
            case "add", [Signal() as signal, constant] | [constant, Signal() as signal]:
                return signal.shifted(finite(constant, layer), layer)
            case "squeeze" | "flatten" | "view" | "reshape", [Signal() as signal, *_]:
                return signal.reshaped(layer)
    raise refusal(layer)
