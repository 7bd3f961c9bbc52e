"""The `risk` problem: the risk of a network or a generalized response, its gradient, values and cells."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

from exactsig.errors import InputError
from exactsig.formulas import Formula
from exactsig.geometry import Measure, coordinates
from exactsig.numbers import Value
from exactsig.reference.fields import Fields
from exactsig.reference.kinds.domains import MEASURE_FIELDS, read_measure
from exactsig.reference.problem import Problem
from exactsig.relu import Network, Response
from exactsig.relu.losses import loss
from exactsig.relu.network import as_value
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import DEFAULT_WORK_LIMIT, Cell, cells, outputs_at, risk, risk_gradient

FIELDS = (
    "network",
    "target",
    *MEASURE_FIELDS,
    "loss",
    "compute",
    "points",
    "estimate",
    "work_limit",
    "symbol",
    "range",
)

QUANTITIES = ("risk", "gradient", "values", "cells")
_NETWORK_FIELDS = ("weights", "biases", "outputs", "skip", "offset")


def read_network(problem: Fields, key: str = "network", inputs: int = 1) -> Response:
    """`inputs` serves a network that has no neurons and no skip connection to tell their number."""
    if isinstance(problem.raw(key), Response):
        return problem.raw(key)  # type: ignore[no-any-return]
    if isinstance(problem.raw(key), Mapping) and problem.raw(key).keys() & {"background", "terms"}:
        table = problem.table(key, ("background", "terms"))
        background, terms = table.raw("background"), table.raw("terms", ())
        with problem.naming(key):
            return GeneralizedResponse(background, terms)
    table = problem.table(key, _NETWORK_FIELDS)
    given = {
        name: table.raw(name) for name in _NETWORK_FIELDS if name in table or name in _NETWORK_FIELDS[:3]
    }
    if isinstance(given["weights"], list) and not given["weights"]:
        given.setdefault("skip", [0] * inputs)
    try:
        return Network(**given)
    except InputError as error:
        raise type(error)(f"{key}.{error}") from None


def read_target(problem: Fields, inputs: int, default: Any = None) -> Response | Formula:
    if isinstance(problem.raw("target", None), Mapping | Response):
        return read_network(problem, "target", inputs)
    return problem.formula("target", coordinates(inputs), *([] if default is None else [default]))


def solve(problem: Problem) -> dict[str, Any]:
    if "symbol" in problem or "range" in problem:
        from exactsig.reference.kinds.symbolic import solve_symbolic

        return solve_symbolic(problem)
    wanted = problem.choices("compute", QUANTITIES, ["risk"])
    measure = read_measure(problem) if wanted != ["values"] or "domain" in problem else None
    network = read_network(problem, inputs=measure.dimension if measure else 1)
    results: dict[str, Any] = {}
    for quantity in wanted:
        if quantity == "values" or measure is None:
            values, marks = partial(_values, network), partial(_landmarks, network, measure)
            results[quantity] = problem.at_points(values, network.inputs, marks)
        elif quantity == "cells":
            results[quantity] = list(map(_described, cells(network, measure)))
        else:
            function: Any = risk if quantity == "risk" else risk_gradient
            results[quantity] = function(network, domain=measure, **_arguments(problem, measure.dimension))
    return results


def _arguments(problem: Problem, inputs: int) -> dict[str, Any]:
    chosen = problem.read("loss", partial(loss, inputs=inputs), None) or loss("squared")
    return {
        "target": read_target(problem, inputs, None if "f" in chosen.formula.variables else 0),
        "loss": chosen,
        "exact": problem.exact,
        "estimate": problem.flag("estimate"),
        "work_limit": problem.number("work_limit", Value(DEFAULT_WORK_LIMIT)).to_float("float64"),
    }


def _values(network: Response, points: list[Any]) -> list[Value]:
    return outputs_at(network, [(x,) for x in points] if network.inputs == 1 else points)


def _described(cell: Cell) -> dict[str, Any]:
    vertices = [list(vertex) for vertex in cell.vertices]
    return {"vertices": vertices, "slope": cell.slope, "offset": cell.offset, "active": cell.active}


def _landmarks(network: Response, measure: Measure | None) -> Iterator[Any]:
    """Points on each breakline: along its steepest axis, from the domain's middle and from two of its corners."""
    bounds = (measure and measure.bounds()) or [(Value(-1), Value(1))] * network.inputs
    lows, highs = map(list, zip(*bounds, strict=True))
    starts = [[(low + high) / 2 for low, high in bounds], lows, highs][: 1 if network.inputs == 1 else 3]
    for term, start in product(network.half_space_sum().terms, starts):
        *normal, offset = map(as_value, term.boundary)
        axis = max(range(network.inputs), key=lambda i: abs(normal[i].to_float("float64")))
        if normal[axis]:
            height = Value.sum([offset, *(a * x for a, x in zip(normal, start, strict=True))])
            yield [*start[:axis], start[axis] - height / normal[axis], *start[axis + 1 :]]
