"""The `minimum` problem: the least risk over all networks of a size, and whether theory promises a minimizer."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from exactsig.errors import Unsupported
from exactsig.geometry import Measure
from exactsig.numbers import Value
from exactsig.reference.kinds.domains import MEASURE_FIELDS, read_measure
from exactsig.reference.kinds.risk import read_target
from exactsig.reference.problem import Problem
from exactsig.relu import Response
from exactsig.relu.losses import Loss, loss
from exactsig.relu.minimum import DEFAULT_SECONDS, Minimum, checked_neurons, minimum
from exactsig.relu.network import as_value

FIELDS = ("target", *MEASURE_FIELDS, "loss", "neurons", "compute", "time_budget")

QUANTITIES = ("minimum", "hypotheses")


def solve(problem: Problem) -> dict[str, Any]:
    wanted = problem.choices("compute", QUANTITIES, ["minimum"])
    results = _minimum(problem, read_minimum(problem)) if "minimum" in wanted else {}
    if "hypotheses" in wanted:
        results["hypotheses"] = _hypotheses(problem, read_measure(problem))
    return results


def read_minimum(problem: Problem) -> Minimum:
    measure = read_measure(problem)
    target, neurons = read_target(problem, measure.dimension), _read_neurons(problem)
    seconds = problem.number("time_budget", Value(DEFAULT_SECONDS))
    if not _read_loss(problem, measure).is_squared:
        raise Unsupported(
            "the global minimum is certified for squared loss only; a risk is an upper bound on it"
        )
    return minimum(target, measure, neurons, digits=problem.digits, seconds=seconds, exact=problem.exact)


def _read_neurons(problem: Problem) -> int:
    return checked_neurons(problem.integer("neurons", minimum=0))


def _read_loss(problem: Problem, measure: Measure) -> Loss:
    return problem.read("loss", partial(loss, inputs=measure.dimension), None) or loss("squared")


def _minimum(problem: Problem, best: Minimum) -> dict[str, Any]:
    results = {"minimum": best.value, "network": best.network.parameters(), "attained": best.attained}
    if best.unfinished is not None:
        problem.unfinished = (
            f"{best.unfinished}; the minimum is enclosed, and the network is the best one seen"
        )
    if best.response is not best.network:
        results["response"] = _described(best.response)
    if best.attained is False:
        problem.notes.append(
            "no network attains the minimum: only the response with a jump does, and the network approaches it"
        )
    return results


def _described(response: Response) -> dict[str, Any]:
    """As a `risk` problem reads it."""
    background, terms = response.half_space_sum()
    return {
        "background": list(map(as_value, background)),
        "terms": [[list(map(as_value, affine)) for affine in term] for term in terms],
    }


def _hypotheses(problem: Problem, measure: Measure) -> dict[str, Any]:
    from exactsig.relu.landscape import Finding, hypotheses

    def described(findings: Mapping[str, Finding]) -> dict[str, Any]:
        return {
            name: {"status": str(finding.status), "reason": finding.reason}
            | ({"witness": dict(finding.witness)} if finding.witness else {})
            for name, finding in findings.items()
        }

    chosen = _read_loss(problem, measure)
    target = read_target(problem, measure.dimension, None if "f" in chosen.formula.variables else 0)
    report = hypotheses(
        target, measure, loss=chosen, neurons=_read_neurons(problem) if "neurons" in problem else None
    )
    return {"theorem": described(report.theorem), "proposition": described(report.proposition)}
