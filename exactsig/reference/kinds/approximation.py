"""The problem kind `approximation`: an operator of [CS] applied to a function."""

from functools import cache, partial
from typing import Any

from exactsig.errors import InputError
from exactsig.numbers import Value
from exactsig.reference.fields import as_integer, as_list
from exactsig.reference.problem import Problem
from exactsig.sigmoidal import OPERATORS, Operator, approximate, dyadic_weight
from exactsig.sigmoidal.kernels import kernel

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
                results[name] = problem.at_points(getattr(operator, name), landmarks=landmarks)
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


def _coefficients(problem: Problem, operator: Operator) -> dict[int, Value]:
    if "indices" not in problem:
        return operator.coefficients.all()
    ends = problem.read("indices", lambda raw: as_list(raw, as_integer))
    if len(ends) != 2:
        raise InputError("indices: expected [first, last]")
    return operator.coefficients.between(*ends)
