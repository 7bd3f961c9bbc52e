"""Shallow residual ReLU networks, their generalized responses and their risk, after [DJK]."""

from exactsig.relu.network import Affine, HalfSpaceSum, Network, Response, Scalar, Term

__all__ = ["Affine", "HalfSpaceSum", "Network", "Response", "Scalar", "Term"]
