"""Integrals over cells that have no closed form. Importing this loads NumPy."""

from exactsig.geometry.cubature.adaptive import certified_integral
from exactsig.geometry.cubature.estimates import estimated_integral, gaussian_estimate

__all__ = ["certified_integral", "estimated_integral", "gaussian_estimate"]
