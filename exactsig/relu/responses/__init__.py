"""Generalized responses, and the ways in which [DJK] writes a network down.

`composed`, `effective_neuron`, `ramp`, `unflattened` and `wedge` are the formulas behind the classes. They take
symbols as well as numbers, which is how the ledger checks them for all weights.
"""

from exactsig.relu.responses.affine import composed, ramp, wedge
from exactsig.relu.responses.generalized import GeneralizedResponse
from exactsig.relu.responses.parametrisations import (
    Configuration,
    EffectiveTuple,
    Form,
    effective_neuron,
    from_vector,
    to_vector,
    unflattened,
)

__all__ = [
    "Configuration",
    "EffectiveTuple",
    "Form",
    "GeneralizedResponse",
    "composed",
    "effective_neuron",
    "from_vector",
    "ramp",
    "to_vector",
    "unflattened",
    "wedge",
]
