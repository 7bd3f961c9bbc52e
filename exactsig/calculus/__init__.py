"""One variable: smooth pieces, zeros, certified local models and integrals."""

from exactsig.calculus.function import Function, integrate
from exactsig.calculus.growth import Growth, growth_bound
from exactsig.calculus.model import Model
from exactsig.calculus.panels import Panel, SingularPanel, TaylorPanel, cauchy_terms, taylor_polynomial
from exactsig.calculus.pieces import Piece, distinct_in_order
from exactsig.calculus.points import between, is_regular, shown
from exactsig.calculus.quadrature import legendre_rule
from exactsig.calculus.zeros import enclose_tightly

__all__ = [
    "Function",
    "Growth",
    "Model",
    "Panel",
    "Piece",
    "SingularPanel",
    "TaylorPanel",
    "between",
    "cauchy_terms",
    "distinct_in_order",
    "enclose_tightly",
    "growth_bound",
    "integrate",
    "is_regular",
    "legendre_rule",
    "shown",
    "taylor_polynomial",
]
