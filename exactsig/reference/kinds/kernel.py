"""The `kernel` problem: φ, σ, ψ and their derivatives at points."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from flint import arb, arb_poly, fmpq

from exactsig.numbers import FLOAT_FORMATS, PI, Value, precision, to_rational
from exactsig.reference.points import crowded_cells
from exactsig.reference.problem import Piece, Problem
from exactsig.sigmoidal.kernels import Fejer, Gompertz, Kernel, Logistic, PiecewiseKernel, kernel

FIELDS = ("kernel", "points", "compute", "derivative")

FUNCTIONS = ("phi", "sigma", "psi")
QUANTITIES = (*FUNCTIONS, *(f"{function}_derivative" for function in FUNCTIONS))
_EXPANDED_ORDERS = 20
_WIDTHS = (2.0**-2, 2.0**-4, 2.0**-7)
_TERMS = 24
# With fewer points, a cell's polynomial costs more than it saves.
_LEAST_POINTS = 12


def read_kernel(problem: Problem) -> Kernel:
    return problem.read("kernel", kernel)


def solve(problem: Problem) -> dict[str, Any]:
    chosen = read_kernel(problem)
    order = problem.integer("derivative", 1, minimum=1)
    problem.notes += [f"assumed: {assumption}" for assumption in chosen.assumptions]
    has_balls = not (problem.exact or isinstance(chosen, PiecewiseKernel)) and order <= _EXPANDED_ORDERS
    has_pieces = (
        isinstance(chosen, PiecewiseKernel | Logistic | Gompertz | Fejer) and order <= _EXPANDED_ORDERS
    )
    results = {}
    for quantity in problem.choices("compute", QUANTITIES, ["phi"]):
        function, _, is_derivative = quantity.partition("_")
        request = chosen, function, order if is_derivative else 0
        results[quantity] = problem.at_points(
            functools.partial(_values, *request, problem.exact),
            landmarks=lambda: landmarks(chosen),
            expansions=[functools.partial(_pieces, *request, width) for width in _WIDTHS if has_pieces],
            enclosures=functools.partial(_enclosures, *request) if has_balls else None,
        )
    return results


def _values(chosen: Kernel, function: str, order: int, exact: bool, points: list[Value]) -> list[Value]:
    """Exact for a piecewise polynomial. Other closed forms cost more than digits, so need `exact`."""
    one_value, one_ball = getattr(chosen, function), getattr(chosen, f"{function}_ball")
    if exact or isinstance(chosen, PiecewiseKernel) or not points:
        return [one_value(x, order) for x in points]
    one_value(points[0], order)  # Checks the order against the kernel's limit.

    def enclose(xs: list[Value]) -> list[arb]:
        return [one_ball(x.ball(), order) for x in xs]

    centres = _centres(chosen)
    return [
        one_value(x, order) if x.rational is None or x.rational in centres else value
        for x, value in zip(points, Value.vector(enclose, points), strict=True)
    ]


def _centres(chosen: Kernel) -> list[fmpq]:
    """Where symmetry may make a value zero or a tie, which no ball can show."""
    return [] if chosen.center is None else [chosen.center, chosen.center - fmpq(1, 2)]


def _enclosures(chosen: Kernel, function: str, order: int, points: list[arb]) -> list[arb]:
    one_ball = getattr(chosen, f"{function}_ball")
    balls = [one_ball(x, order) if x.is_finite() else x for x in points]
    for centre in map(arb, _centres(chosen)):
        for i in itertools.compress(itertools.count(), map(centre.overlaps, points)):
            balls[i] = arb.nan()
    return balls


def _pieces(chosen: Kernel, function: str, order: int, width: float, points: Any) -> Iterator[Piece]:
    """Taylor's formula with Lagrange's remainder, which needs σ to be smooth inside the cell."""
    signs = {1: 1, 0: -1} if function == "psi" else {0: 1}
    knots = chosen.knots if isinstance(chosen, PiecewiseKernel) else []
    order += function == "phi"

    def taylor(t: arb, count: int) -> arb_poly:
        series = sum(
            (chosen.sigma_taylor(t + shift, count + order) * signs[shift] for shift in signs), arb_poly()
        )
        for _ in range(order):
            series = series.derivative()
        return series

    radius = to_rational(width) / 2
    for cell in crowded_cells(points, width, _LEAST_POINTS):
        centre = (2 * cell + 1) * radius
        if not any(abs(centre + shift - knot) < radius for shift in signs for knot in knots):
            error = abs(taylor(arb(centre, radius), _TERMS + 1)[_TERMS]) * arb(radius) ** _TERMS
            middle = arb(centre)
            yield Piece(middle - radius, middle + radius, middle, taylor(middle, _TERMS), error)


def landmarks(chosen: Kernel) -> list[Value]:
    """The knots of φ and ψ, removable singularities, and where each float type loses the tails."""
    if isinstance(chosen, PiecewiseKernel):
        return [Value(0), *(Value(knot - shift) for knot in chosen.knots for shift in (0, 1))]
    marks = [Value(fmpq(k, 2)) for k in range(-6, 7)]
    if isinstance(chosen, Fejer):
        marks += [2 * k * PI for k in (-100, -2, -1, 1, 2, 100)]
    with precision(64):
        for form in FLOAT_FORMATS.values():
            for bits in (form.precision, -form.min_exponent, form.precision - form.min_exponent):
                marks += map(Value, chosen.reach(bits))
    return marks
