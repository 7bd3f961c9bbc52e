"""Sigmoidal-series operators and the risk of shallow ReLU networks, exactly or to proved digits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exactsig.calculus import Function
    from exactsig.calculus.extrema import infimum, sup_norm, supremum
    from exactsig.errors import ExactsigError, InputError, LimitError, Undecided, Unsupported
    from exactsig.formulas import Formula, formula, number
    from exactsig.geometry import integrate, measure
    from exactsig.numbers import Grade, Value, refine_all
    from exactsig.reference import Evaluation, check, evaluate, load_network, verify, write_table
    from exactsig.relu import Network, Response
    from exactsig.relu.landscape import add_neuron, best_output_layer, hypotheses, is_critical, remove_jumps
    from exactsig.relu.losses import loss
    from exactsig.relu.minimum import local_minimum, minimum
    from exactsig.relu.responses import (
        Configuration,
        EffectiveTuple,
        GeneralizedResponse,
        from_vector,
        to_vector,
    )
    from exactsig.relu.risk import NoGradient, cells, normal_equations, risk, risk_gradient
    from exactsig.relu.symbolic import jump_limit, symbolic_risk
    from exactsig.sigmoidal import (
        Operator,
        approximate,
        multiresolution_series,
        quasi_interpolant,
        sigmoidal_network,
        sigmoidal_series,
    )
    from exactsig.sigmoidal.accuracy import certified_network, convergence
    from exactsig.sigmoidal.kernels import (
        BSpline,
        Fejer,
        Gompertz,
        Kernel,
        Logistic,
        SplineScaling,
        Tanh,
        custom_kernel,
        kernel,
    )

# Each name is imported on first use, so that a small job starts quickly.
_HOMES = {
    "errors": "ExactsigError InputError LimitError Undecided Unsupported",
    "numbers": "Grade Value refine_all",
    "formulas": "Formula formula number",
    "calculus": "Function",
    "geometry": "integrate measure",
    "sigmoidal.kernels": "BSpline Fejer Gompertz Kernel Logistic SplineScaling Tanh custom_kernel kernel",
    "sigmoidal": "Operator approximate multiresolution_series quasi_interpolant sigmoidal_network sigmoidal_series",
    "sigmoidal.accuracy": "certified_network convergence",
    "relu": "Network Response",
    "relu.risk": "NoGradient cells normal_equations risk risk_gradient",
    "relu.losses": "loss",
    "relu.minimum": "local_minimum minimum",
    "reference": "Evaluation check evaluate load_network verify write_table",
    "calculus.extrema": "infimum sup_norm supremum",
    "relu.landscape": "add_neuron best_output_layer hypotheses is_critical remove_jumps",
    "relu.responses": "Configuration EffectiveTuple GeneralizedResponse from_vector to_vector",
    "relu.symbolic": "jump_limit symbolic_risk",
}
__all__ = [
    "BSpline",
    "Configuration",
    "EffectiveTuple",
    "Evaluation",
    "ExactsigError",
    "Fejer",
    "Formula",
    "Function",
    "GeneralizedResponse",
    "Gompertz",
    "Grade",
    "InputError",
    "Kernel",
    "LimitError",
    "Logistic",
    "Network",
    "NoGradient",
    "Operator",
    "Response",
    "SplineScaling",
    "Tanh",
    "Undecided",
    "Unsupported",
    "Value",
    "add_neuron",
    "approximate",
    "best_output_layer",
    "cells",
    "certified_network",
    "check",
    "convergence",
    "custom_kernel",
    "evaluate",
    "formula",
    "from_vector",
    "hypotheses",
    "infimum",
    "integrate",
    "is_critical",
    "jump_limit",
    "kernel",
    "load_network",
    "local_minimum",
    "loss",
    "measure",
    "minimum",
    "multiresolution_series",
    "normal_equations",
    "number",
    "quasi_interpolant",
    "refine_all",
    "remove_jumps",
    "risk",
    "risk_gradient",
    "sigmoidal_network",
    "sigmoidal_series",
    "sup_norm",
    "supremum",
    "symbolic_risk",
    "to_vector",
    "verify",
    "write_table",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"exactsig.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'exactsig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
