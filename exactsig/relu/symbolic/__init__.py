"""The risk as an exact function of one symbol, in one and two dimensions."""

from exactsig.relu.symbolic.api import jump_limit, kappa_formula, symbolic_risk
from exactsig.relu.symbolic.results import SymbolicPiece, SymbolicRisk

__all__ = ["SymbolicPiece", "SymbolicRisk", "jump_limit", "kappa_formula", "symbolic_risk"]
