"""Suprema and norms in one variable, certified or exact."""

from exactsig.calculus.extrema.curve import Curve, ExactPiece, Recentred, Tube, Window
from exactsig.calculus.extrema.exact import polynomial_maximum
from exactsig.calculus.extrema.extremum import Extremum, maximize
from exactsig.calculus.extrema.functions import FunctionCurve, infimum, sup_norm, supremum
from exactsig.calculus.extrema.norms import lp_norm

__all__ = [
    "Curve",
    "ExactPiece",
    "Extremum",
    "FunctionCurve",
    "Recentred",
    "Tube",
    "Window",
    "infimum",
    "lp_norm",
    "maximize",
    "polynomial_maximum",
    "sup_norm",
    "supremum",
]
