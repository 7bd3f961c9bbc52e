"""Certified minimizers of the squared risk, for networks with one input."""

from exactsig.relu.minimum.best import DEFAULT_SECONDS, MAX_NEURONS, Minimum, checked_neurons, minimum
from exactsig.relu.minimum.densities import density_function, support
from exactsig.relu.minimum.local import LocalMinimum, local_minimum

__all__ = [
    "DEFAULT_SECONDS",
    "MAX_NEURONS",
    "LocalMinimum",
    "Minimum",
    "checked_neurons",
    "density_function",
    "local_minimum",
    "minimum",
    "support",
]
