"""The kernels φ of [CS], with their sigmoids, moments, transforms and classes."""

from exactsig.sigmoidal.kernels.analytic import AnalyticKernel
from exactsig.sigmoidal.kernels.base import Kernel, Transform, integer_hull
from exactsig.sigmoidal.kernels.bspline import BSpline
from exactsig.sigmoidal.kernels.conditions import Condition, Finding
from exactsig.sigmoidal.kernels.custom import custom_kernel
from exactsig.sigmoidal.kernels.decay import Decay
from exactsig.sigmoidal.kernels.fejer import Fejer
from exactsig.sigmoidal.kernels.formula_kernel import FormulaKernel
from exactsig.sigmoidal.kernels.gompertz import Gompertz
from exactsig.sigmoidal.kernels.logistic import Logistic, Tanh
from exactsig.sigmoidal.kernels.names import kernel
from exactsig.sigmoidal.kernels.piecewise import PiecewiseKernel
from exactsig.sigmoidal.kernels.scaling import SplineScaling

__all__ = [
    "AnalyticKernel",
    "BSpline",
    "Condition",
    "Decay",
    "Fejer",
    "Finding",
    "FormulaKernel",
    "Gompertz",
    "Kernel",
    "Logistic",
    "PiecewiseKernel",
    "SplineScaling",
    "Tanh",
    "Transform",
    "custom_kernel",
    "integer_hull",
    "kernel",
]
