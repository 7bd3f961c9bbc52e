"""The `integral` problem."""

from typing import Any

from exactsig.geometry import integrate
from exactsig.reference.kinds.domains import MEASURE_FIELDS, read_measure
from exactsig.reference.problem import Problem

FIELDS = ("integrand", *MEASURE_FIELDS, "estimate")


def solve(problem: Problem) -> dict[str, Any]:
    measure = read_measure(problem)
    integrand = problem.formula("integrand", measure.variables)
    return {"integral": integrate(integrand, measure, exact=problem.exact, estimate=problem.flag("estimate"))}
