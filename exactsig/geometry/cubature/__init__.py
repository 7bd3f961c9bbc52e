"""Integrals over cells that have no closed form. Importing this loads NumPy."""

from exactsig.geometry.cubature.adaptive import certified_integral

MAX_DIMENSION = 4

__all__ = ["MAX_DIMENSION", "certified_integral"]
