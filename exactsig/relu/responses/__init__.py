"""Generalized responses, and the ways in which [DJK] writes a network down."""

from exactsig.relu.responses.generalized import GeneralizedResponse
from exactsig.relu.responses.parametrisations import Configuration, EffectiveTuple, from_vector, to_vector

__all__ = ["Configuration", "EffectiveTuple", "GeneralizedResponse", "from_vector", "to_vector"]
