"""The sigmoidal-series operators of [CS]."""

from exactsig.sigmoidal.coefficients import Coefficients
from exactsig.sigmoidal.constructors import (
    OPERATORS,
    approximate,
    dyadic_weight,
    multiresolution_series,
    quasi_interpolant,
    sigmoidal_network,
    sigmoidal_series,
)
from exactsig.sigmoidal.neurons import Neuron
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.patches import Patch

__all__ = [
    "OPERATORS",
    "Coefficients",
    "Neuron",
    "Operator",
    "Patch",
    "approximate",
    "dyadic_weight",
    "multiresolution_series",
    "quasi_interpolant",
    "sigmoidal_network",
    "sigmoidal_series",
]
