"""The problem kind `approximation`: an operator of [CS] applied to a function."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from flint import fmpq

from exactsig.errors import InputError
from exactsig.numbers import Grade, Value
from exactsig.reference.fields import as_integer, as_list
from exactsig.reference.points import crowded_cells
from exactsig.reference.problem import Expansion, Piece, Problem
from exactsig.sigmoidal import OPERATORS, Operator, approximate, dyadic_weight
from exactsig.sigmoidal.kernels import PiecewiseKernel, kernel
from exactsig.sigmoidal.terms.runs import runs

FIELDS = ("operator", "kernel", "f", "interval", "w", "j", "N", "extend", "indices", "points", "compute")
QUANTITIES = (
    "coefficients",
    "values",
    "derivatives",
    "neurons",
    "sup_error",
    "sup_error_at",
    "l1_error",
    "l2_error",
    "error_bound",
)
# With fewer points between two multiples of 1/w, a polynomial costs more than it saves.
_LEAST_POINTS = 8


def read_operator(problem: Problem) -> Operator:
    if "w" in problem and "j" in problem:
        raise InputError("give w or j, not both: j stands for w = 2**j")
    return approximate(
        problem.choice("operator", OPERATORS),
        problem.formula("f"),
        problem.read("kernel", kernel),
        dyadic_weight(problem.integer("j")) if "j" in problem else problem.number("w"),
        problem.interval("interval", None),
        problem.integer("N", None, minimum=0),
        problem.flag("extend") if "extend" in problem else None,
    )


def solve(problem: Problem) -> dict[str, Any]:
    operator = read_operator(problem)
    problem.notes.extend(operator.notes)
    landmarks = (
        None if operator.interval is None else lambda: operator.knots() + operator.function.breakpoints
    )
    sup_error = cache(partial(operator.sup_error, problem.exact))
    results: dict[str, Any] = {}
    for name in problem.choices("compute", QUANTITIES, ["values" if "points" in problem else "coefficients"]):
        match name:
            case "coefficients":
                results[name] = _coefficients(problem, operator)
            case "values" | "derivatives":
                results[name] = problem.at_points(
                    getattr(operator, name), landmarks=landmarks, expansions=_expansions(operator, name)
                )
            case "neurons":
                columns = zip(*operator.neurons(), strict=True)
                results[name] = dict(
                    zip(("weights", "thresholds", "coefficients"), map(list, columns), strict=True)
                )
            case "sup_error":
                results[name] = sup_error()
                if problem.dtype is None:  # A place that is near 0, or a whole stretch, has no nearest float.
                    results.setdefault("sup_error_at", sup_error().rough_location(problem.digits))
            case "sup_error_at":
                results[name] = sup_error().locations(max(problem.digits, 30), most=1)[0]
            case "error_bound":
                results[name] = operator.error_bound()
            case _:
                results[name] = getattr(operator, name)(problem.exact)
    return results


def _expansions(operator: Operator, name: str) -> list[Expansion]:
    """A patch bounds the error of values alone, so only a spline's patch, which has none, gives derivatives."""
    w, is_derivative = operator.w.rational, name == "derivatives"
    if w is None or not fmpq(1, 10**100) < w < 10**100 or operator.grade is Grade.ESTIMATED:
        return []
    if is_derivative and not isinstance(operator.kernel, PiecewiseKernel):
        return []

    def pieces(points: Any) -> Iterator[Piece]:
        for run in runs(crowded_cells(points, float(1 / w), _LEAST_POINTS), 1):
            for patch in operator.patches(Value(run.start / w), Value(run.stop / w)):
                if not is_derivative or patch.error.is_zero():
                    polynomial = patch.polynomial.derivative() if is_derivative else patch.polynomial
                    yield Piece(patch.left.ball(), patch.right.ball(), patch.center, polynomial, patch.error)

    return [pieces]


def _coefficients(problem: Problem, operator: Operator) -> dict[int, Value]:
    if "indices" not in problem:
        return operator.coefficients.all()
    ends = problem.read("indices", lambda raw: as_list(raw, as_integer))
    if len(ends) != 2:
        raise InputError("indices: expected [first, last]")
    return operator.coefficients.between(*ends)
