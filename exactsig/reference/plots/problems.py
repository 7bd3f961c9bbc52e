"""The picture of each kind of problem."""

from collections.abc import Iterable
from typing import Any

from exactsig.formulas import NumberLike
from exactsig.reference.plots import operators, responses
from exactsig.reference.plots.canvas import axis_or_new
from exactsig.reference.problem import Problem, ProblemLike

_DRAWINGS = {
    "approximation": operators.draw_approximation,
    "kernel": operators.draw_kernel,
    "integral": responses.draw_integral,
    "risk": responses.draw_risk,
    "minimum": responses.draw_minimum,
}
_DIGITS = 6


def plot(problem: ProblemLike, axis: Any = None) -> Any:
    """Draw a problem, given as a file or a mapping, and return the axis."""
    loaded = Problem(problem, _DIGITS)
    axis = axis_or_new(axis)
    _DRAWINGS[loaded.kind](loaded, axis)
    return axis


def plot_convergence(problem: ProblemLike, ws: Iterable[NumberLike], axis: Any = None) -> Any:
    """Draw the sup error of an approximation problem and its bound at each w, log-log, and return the axis."""
    loaded = Problem(problem, _DIGITS)
    axis = axis_or_new(axis)
    operators.draw_convergence(loaded, list(ws), axis)
    return axis
