"""A backend's error in ULPs."""

from typing import Any

import numpy as np

from exactsig.errors import InputError
from exactsig.reference.plots.canvas import axis_or_new, short
from exactsig.reference.report import Report


def plot_ulps(report: Report, axis: Any = None) -> Any:
    """Draw each entry's error in a report from `check`, and return the axis."""
    if not report.errors:
        raise InputError("nothing to draw: " + "; ".join(f"{name} {f}" for name, f in report.faults.items()))
    axis = axis_or_new(axis)
    at_points = all(
        errors.points is not None and errors.points.ndim == 1 for errors in report.errors.values()
    )
    for name, errors in report.errors.items():
        xs = errors.points if at_points and errors.points is not None else np.arange(errors.ulps.size)
        lost = ~np.isfinite(errors.ulps)
        axis.plot(xs[~lost], errors.ulps[~lost], ".", markersize=3, label=f"{short(name)} ({errors.dtype})")
        if lost.any():
            top = axis.get_xaxis_transform()
            axis.plot(
                xs[lost], [0.98] * lost.sum(), "kx", transform=top, label=f"{short(name)}: NaN or infinite"
            )
    axis.axhline(report.ulps, color="C3", linestyle="--", label=f"{report.ulps:g} ULPs allowed")
    axis.set_yscale("symlog", linthresh=1)
    axis.set_ylim(-0.2, 3 * axis.get_ylim()[1])
    if at_points and np.abs(xs).max() > 4 * (bulk := max(np.quantile(np.abs(xs), 0.8), 1)):
        # Hard points reach far into the tails.
        axis.set_xscale("symlog", linthresh=bulk, linscale=3)
    axis.set(xlabel="x" if at_points else "entry", ylabel="error in ULPs")
    axis.set_title("Passed" if report.passed else "Failed")
    axis.legend()
    return axis
