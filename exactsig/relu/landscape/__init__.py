"""The risk around a given response, in any dimension, and the hypotheses under which it has a minimizer."""

from exactsig.relu.landscape.critical import is_critical
from exactsig.relu.landscape.findings import Finding, Status
from exactsig.relu.landscape.growth import add_neuron
from exactsig.relu.landscape.improvements import Improvement
from exactsig.relu.landscape.output_layer import best_output_layer
from exactsig.relu.landscape.ramps import remove_jumps
from exactsig.relu.landscape.report import Hypotheses, hypotheses

__all__ = [
    "Finding",
    "Hypotheses",
    "Improvement",
    "Status",
    "add_neuron",
    "best_output_layer",
    "hypotheses",
    "is_critical",
    "remove_jumps",
]
