"""How far an operator is from its function: errors, explicit bounds, convergence, and small networks."""

from exactsig.sigmoidal.accuracy.constants import rate_constant

__all__ = ["rate_constant"]
