"""Kernels, approximants and their convergence."""

from typing import Any

import numpy as np

from exactsig.errors import InputError, Undecided
from exactsig.numbers import Value, precision
from exactsig.reference.fields import as_numbers
from exactsig.reference.kinds.approximation import read_operator
from exactsig.reference.kinds.kernel import FUNCTIONS, read_kernel
from exactsig.reference.plots.canvas import SAMPLES, floats, formula_at, samples, short, span_of_points
from exactsig.reference.problem import Problem

_MOST_SAMPLES = 4000


def draw_kernel(problem: Problem, axis: Any) -> None:
    kernel = read_kernel(problem)
    with precision(64):
        left, right = kernel.reach(8)
    xs = samples(max(left, -20) - 1.5, min(right, 20) + 0.5)
    for function, letter in zip(FUNCTIONS, "φσψ", strict=True):
        axis.plot(xs, floats([getattr(kernel, function)(x) for x in xs]), label=letter)
    axis.set(xlabel="x", title=short(kernel))
    axis.legend()


def draw_approximation(problem: Problem, axis: Any) -> None:
    operator = read_operator(problem)
    low, high = operator.interval or span_of_points(problem, "interval")[0]
    # The error oscillates about once between two knots.
    count = int(min(max(8 * float(operator.w * (high - low)), SAMPLES), _MOST_SAMPLES))
    points = [low + (high - low) * i / count for i in range(count + 1)]
    xs, approximant = floats(points), floats(operator.values(points))
    f = formula_at(problem.formula("f"), ["x"], zip(xs))
    axis.plot(xs, f, color="black", label=f"f = {short(problem.raw('f'))}")
    axis.plot(xs, approximant, "--", color="C0", label=f"{operator.name} f, w = {short(operator.w)}")
    axis.set_title(f"{operator.name} with the kernel {short(operator.kernel)}")
    axis.legend()
    _draw_error(operator, xs, np.subtract(approximant, f), _panel_below(axis))


def _panel_below(axis: Any) -> Any:
    """A second axis, in the lower part of the first one's place, or over it if that is not on a grid."""
    if axis.get_subplotspec() is None:
        return axis.twinx()
    rows = axis.get_subplotspec().subgridspec(2, 1, height_ratios=(3, 2))
    axis.set_subplotspec(rows[0])
    axis.tick_params(labelbottom=False)
    return axis.figure.add_subplot(rows[1], sharex=axis)


def _draw_error(operator: Any, xs: list[float], errors: Any, axis: Any) -> None:
    axis.plot(xs, errors, color="C3", linewidth=1, label=f"{operator.name} f − f")
    axis.set(xlabel="x", ylabel="error")
    if operator.interval is None:
        axis.plot([], [], " ", label="a sup error needs an interval")
    else:
        _draw_supremum(operator, axis)
    axis.legend()


def _draw_supremum(operator: Any, axis: Any) -> None:
    try:
        supremum = operator.sup_error()
        label = f"sup error {supremum.digits(6)} ({supremum.grade})"
    except Undecided:
        axis.plot([], [], " ", label="no sup error could be certified")
    else:
        axis.axhspan(
            -float(supremum.bounds(6)[1]), float(supremum.bounds(6)[1]), color="C3", alpha=0.12, label=label
        )


def draw_convergence(problem: Problem, listed: list[Any], axis: Any) -> None:
    if problem.kind != "approximation":
        raise InputError(f"convergence needs a problem of kind 'approximation', not {problem.kind!r}")
    with problem.naming("convergence"):
        ws = sorted(as_numbers(listed))
    operators = []
    for w in ws:
        problem.data |= {"w": w, "j": None}
        operators.append(read_operator(problem))
    if not operators:
        raise InputError("convergence: give at least one w")
    errors = _upper([operator.sup_error() for operator in operators])
    axis.plot(floats(ws), errors, "o-", label="sup error")
    try:
        bounds = _upper([operator.error_bound() for operator in operators])
    except Undecided:
        axis.plot([], [], " ", label="no bound is known")
    else:
        axis.plot(floats(ws), bounds, "s--", label="bound")
    first = operators[0]
    title = f"{first.name} with the kernel {short(first.kernel)}, f = {short(problem.raw('f'))}"
    axis.set(xscale="log", yscale="log" if all(errors) else "linear", xlabel="w", ylabel="error", title=title)
    axis.set_xticks(floats(ws), [f"{w:g}" for w in floats(ws)])
    axis.set_xticks([], minor=True)
    axis.grid(True, "both", alpha=0.3)
    axis.legend()


def _upper(values: list[Value]) -> list[float]:
    return [float(value.bounds(4)[1]) for value in values]
