"""How far an operator is from its function: errors, explicit bounds, convergence, and small networks."""

from exactsig.sigmoidal.accuracy.bounds import error_bound
from exactsig.sigmoidal.accuracy.constants import rate_constant
from exactsig.sigmoidal.accuracy.errors import l1_error, l2_error, sup_error
from exactsig.sigmoidal.accuracy.networks import CertifiedNetwork, certified_network
from exactsig.sigmoidal.accuracy.study import Study, convergence

__all__ = [
    "CertifiedNetwork",
    "Study",
    "certified_network",
    "convergence",
    "error_bound",
    "l1_error",
    "l2_error",
    "rate_constant",
    "sup_error",
]
