"""The risk of a network or a generalized response: the integral of its loss against a target."""

from exactsig.relu.risk.affine_cells import Cell, cells
from exactsig.relu.risk.api import risk, risk_gradient
from exactsig.relu.risk.atoms import outputs_at
from exactsig.relu.risk.gram import NormalEquations, normal_equations
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.work import DEFAULT_WORK_LIMIT

__all__ = [
    "DEFAULT_WORK_LIMIT",
    "Cell",
    "NoGradient",
    "NormalEquations",
    "cells",
    "normal_equations",
    "outputs_at",
    "risk",
    "risk_gradient",
]
