"""The risk of a response, and its gradient."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from operator import mul
from typing import Any

from flint import fmpq, fmpq_poly

from exactsig.errors import InputError, Unsupported
from exactsig.formulas import ZERO, FormulaLike, formula
from exactsig.geometry import Measure, measure
from exactsig.numbers import Grade, Value
from exactsig.relu import losses
from exactsig.relu.losses import Loss, LossLike
from exactsig.relu.network import Network, Response, Scalar
from exactsig.relu.risk.kinks import NoGradient
from exactsig.relu.risk.methods import methods
from exactsig.relu.risk.residual import Residual
from exactsig.relu.risk.task import WHOLE, Moments, Task, check_inputs
from exactsig.relu.risk.work import DEFAULT_WORK_LIMIT


def risk(
    response: Response,
    target: Response | FormulaLike = 0,
    domain: Any = None,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
    *,
    exact: bool = False,
    estimate: bool = False,
    work_limit: float = DEFAULT_WORK_LIMIT,
) -> Value:
    """The integral of loss(response(x), target(x)) density(x) over the domain, which may be a `Measure`.

    `exact` insists on an exact result however long. `estimate` allows an unproved one where nothing else applies.
    Work estimated at more than `work_limit` seconds is refused.

    >>> hat = Network(weights=[1, 1, 1], biases=[1, 0, -1], outputs=[1, -2, 1])
    >>> risk(hat, target="x**2", domain=(-2, 2), loss="absolute")
    <exact 2 + 5*sqrt(5)/3>
    """
    task, whole = posed(response, target, domain, density, loss, exact, estimate, work_limit)
    return _insisted([total_risk(task, whole)], exact)[0]


def risk_gradient(
    network: Network,
    target: Response | FormulaLike = 0,
    domain: Any = None,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
    *,
    exact: bool = False,
    estimate: bool = False,
    work_limit: float = DEFAULT_WORK_LIMIT,
) -> dict[str, Any]:
    """The derivatives of `risk`, under the keys and shapes of `network.parameters()`. May raise `NoGradient`.

    >>> risk_gradient(Network([1], [0], [1]), target="x**2", domain=(-1, 1))["outputs"]
    [<exact 1/6>]
    """
    if not isinstance(network, Network):
        raise InputError("only a network has parameters to differentiate in")
    task, whole = posed(network, target, domain, density, loss, exact, estimate, work_limit)
    if task.loss.profile and any(hinge.power < 1 for hinge in task.loss.profile.hinges):
        raise Unsupported("the gradient of power(p) needs p >= 1")
    if not task.integrand.is_total:
        # This reports a risk that diverges, though the integrals of its slope may not.
        total_risk(task, whole)
    _refuse_vanishing_neurons(network, task, whole)
    task = replace(task, watched=network.neurons)
    moments = total_moments(task, whole)
    _insisted([moment for row in moments.values() for moment in row], exact)
    inner = [_scaled([gain] * len(moments[j]), moments[j]) for j, gain in enumerate(network.gains)]
    outer = [paired(activation, moments[j]) for j, activation in enumerate(network.activations)]
    *skip, offset = moments[WHOLE]
    return network.shaped([row[:-1] for row in inner], [row[-1] for row in inner], outer, skip, offset)


def paired(factors: Sequence[Scalar], values: Sequence[Value]) -> Value:
    """The inner product. Over a common denominator, rationals need only one long gcd."""
    rows: list[Any] = [list(factors), [value.rational for value in values]]
    if all(isinstance(entry, fmpq) for row in rows for entry in row):
        first, second = map(fmpq_poly, rows)
        total = sum(map(mul, first.numer().coeffs(), second.numer().coeffs()))
        return Value(fmpq(total, first.denom() * second.denom()))
    return Value.sum(_scaled(factors, values))


def _scaled(factors: Sequence[Scalar], values: Sequence[Value]) -> list[Value]:
    return [
        value * factor if isinstance(factor, Value) or factor else Value(0)
        for factor, value in zip(factors, values, strict=True)
    ]


def _refuse_vanishing_neurons(network: Network, task: Task, whole: Measure) -> None:
    """At w = 0 and b = 0 the risk changes with |w . x + b|, unless the loss's slope is 0 almost everywhere."""
    for j, (activation, gain) in enumerate(zip(network.activations, network.gains, strict=True)):
        if not any(activation) and gain:
            # A named loss without a corner is level only where it is 0.
            probe = replace(task, loss=Loss("formula", task.slope**2)) if task.loss.has_corner else task
            is_sloped = task.loss.has_corner and task.loss.profile and all(task.loss.profile.bands()[1])
            if is_sloped or total_risk(probe, whole) != 0:
                raise NoGradient.at_breakline(j)
            return


def posed(
    response: Response,
    target: Any,
    domain: Any,
    density: FormulaLike,
    loss: LossLike,
    exact: bool,
    estimate: bool,
    work_limit: float,
) -> tuple[Task, Measure]:
    if domain is None:
        raise InputError("the domain is missing")
    if not (isinstance(work_limit, Real) and work_limit > 0):
        raise InputError(f"work_limit: expected a positive number of seconds, not {work_limit!r:.40}")
    whole = measure(domain, density)
    check_inputs(response, whole.dimension)
    chosen, residual = losses.loss(loss, whole.dimension), Residual.of(response)
    if isinstance(target, Response):
        check_inputs(target, whole.dimension, "the target")
        if chosen.is_named:
            residual, target = residual - Residual.of(target), ZERO
    teacher = target if isinstance(target, Response) else None
    return Task(
        residual, formula(target, whole.variables), chosen, exact, estimate, float(work_limit), teacher
    ), whole


def total_risk(task: Task, whole: Measure) -> Value:
    return Value.sum(method.risk() for method in methods(task, whole))


def total_moments(task: Task, whole: Measure) -> Moments:
    shares, axes = [method.moments() for method in methods(task, whole)], range(task.residual.inputs + 1)
    if len(shares) == 1:
        return shares[0]
    return {key: [Value.sum(share[key][i] for share in shares) for i in axes] for key in task.keys}


def _insisted(values: list[Value], exact: bool) -> list[Value]:
    if exact and any(value.grade is not Grade.EXACT for value in values):
        raise Unsupported(
            "no exact form of this risk is known; without insisting on one, it has proved digits"
        )
    return values
