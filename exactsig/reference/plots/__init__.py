"""Pictures on a matplotlib axis. Curves join sampled values; figures in a legend or a title are certified."""

from exactsig.reference.plots.canvas import encode_picture, offscreen_axis
from exactsig.reference.plots.problems import plot, plot_convergence
from exactsig.reference.plots.ulps import plot_ulps

__all__ = ["encode_picture", "offscreen_axis", "plot", "plot_convergence", "plot_ulps"]
