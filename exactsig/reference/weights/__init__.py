"""One-hidden-layer ReLU networks, read without rounding from other libraries' files and objects."""

from exactsig.reference.weights.sources import load_network, read_weights

__all__ = ["load_network", "read_weights"]
