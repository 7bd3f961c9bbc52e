"""Which hypotheses of [DJK] Theorem 1.3 and Proposition 3.5 a problem meets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from exactsig.errors import LimitError, Undecided
from exactsig.formulas import FormulaLike, formula, substitute
from exactsig.geometry import DomainLike, affine_coefficients, measure
from exactsig.relu import losses
from exactsig.relu.landscape.continuity import continuous_density, continuous_on_support
from exactsig.relu.landscape.convexity import LossShape, Shape
from exactsig.relu.landscape.findings import Finding, fails, holds, undecided
from exactsig.relu.landscape.hyperplanes import hyperplane_condition
from exactsig.relu.landscape.setting import Setting
from exactsig.relu.landscape.smoothness import differentiable, lipschitz, parts_of
from exactsig.relu.landscape.structure import is_continuous
from exactsig.relu.losses import LossLike
from exactsig.relu.minimum import Minimum, checked_neurons, minimum
from exactsig.relu.network import Network, Response

SEARCH_SECONDS = 30


@dataclass(frozen=True)
class Hypotheses:
    theorem: Mapping[str, Finding]
    """Theorem 1.3: for every number of neurons, some network has the least risk."""
    proposition: Mapping[str, Finding]
    """Proposition 3.5: one more neuron lowers the least risk."""

    @property
    def theorem_applies(self) -> bool | None:
        """None if no hypothesis fails but some are undecided."""
        return _all_hold(self.theorem)

    @property
    def proposition_applies(self) -> bool | None:
        return _all_hold(self.proposition)

    def __str__(self) -> str:
        lines = []
        for title, findings in (("Theorem 1.3", self.theorem), ("Proposition 3.5", self.proposition)):
            lines += [title, *(f"  {name} {finding}" for name, finding in findings.items())]
        return "\n".join(lines)


def hypotheses(
    target: FormulaLike | Response,
    domain: DomainLike,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
    neurons: int | None = None,
) -> Hypotheses:
    """Each hypothesis as holding, failing with a witness, or undecided. `neurons` is the d of Proposition 3.5.

    >>> hypotheses("x**3", (-1, 1), density="1 - x**2").theorem_applies
    True
    >>> print(hypotheses("x**3", (-1, 1)).theorem["continuous_density"])
    fails: the density jumps (point: [-1]; limits: [0, 1])
    """
    neurons = None if neurons is None else checked_neurons(neurons)
    setting = Setting(measure(domain, density))
    f = formula(target.to_formula() if isinstance(target, Response) else target, setting.measure.variables)
    shape = LossShape(losses.loss(loss, setting.measure.dimension), f, setting)
    compact = _compact_support(setting)
    continuity = _tried(_continuous_loss, shape, target)
    theorem = {
        "compact_support": compact,
        "continuous_density": _tried(continuous_density, setting),
        "hyperplane_condition": _tried(hyperplane_condition, setting),
        "continuous_loss": continuity,
        "strict_convexity": _tried(shape.convexity, True),
        "loss_has_minimum": _tried(shape.minimum_attained),
    }
    best = None if neurons is None or not shape.loss.is_squared else _least_risk(target, setting, neurons)
    proposition = {
        "compact_support": compact,
        "has_density": _has_density(setting),
        "minimizer_exists": _minimizer_exists(theorem, best),
        "convexity": _tried(shape.convexity, False),
        "lipschitz": _tried(lipschitz, shape, continuity),
        "differentiable": _tried(differentiable, shape),
        "not_representable": _tried(_not_representable, shape, target, neurons, best),
    }
    return Hypotheses(theorem, proposition)


def _all_hold(findings: Mapping[str, Finding]) -> bool | None:
    if any(finding.fails for finding in findings.values()):
        return False
    return all(finding.holds for finding in findings.values()) or None


def _tried(check: Callable[..., Finding], *arguments: Any) -> Finding:
    try:
        return check(*arguments)
    except (Undecided, LimitError) as reason:
        return undecided(str(reason))


def _compact_support(setting: Setting) -> Finding:
    if setting.gaussians:
        return fails(
            "a Gaussian measure has mass at every distance from its mean", mean=setting.gaussians[0].mean
        )
    return holds("the domain is bounded")


def _has_density(setting: Setting) -> Finding:
    """The proof of Proposition 3.5 needs this, though its statement omits it."""
    if setting.atoms:
        return fails("the measure has an atom", point=setting.atoms[0])
    return holds("the measure is given by a density")


def _continuous_loss(shape: LossShape, target: FormulaLike | Response) -> Finding:
    setting = shape.setting
    if shape.is_named or is_continuous(shape.loss.formula, setting.bounds):
        if isinstance(target, Network) or "f" not in shape.loss.formula.variables:
            return holds("the loss is built from continuous operations")
        finding = continuous_on_support(shape.target, "the target", setting)
        # A named loss tells any two values of the target apart.
        if finding.holds or shape.is_named:
            return finding
    for y in (0, 1, -1):
        finding = continuous_on_support(
            substitute(shape.integrand, {"y": y}), f"the loss at y = {y}", setting
        )
        if finding.fails:
            return finding
    return undecided("no jump was found, but the loss was not shown to be continuous for every y")


def _least_risk(target: FormulaLike | Response, setting: Setting, neurons: int) -> Minimum | None:
    try:
        return minimum(target, setting.measure, neurons, seconds=SEARCH_SECONDS)
    except (Undecided, LimitError):
        return None


def _minimizer_exists(theorem: Mapping[str, Finding], best: Minimum | None) -> Finding:
    if _all_hold(theorem):
        return holds("Theorem 1.3 applies")
    if best is None or best.attained is None:
        return undecided("Theorem 1.3 was not shown to apply, and no minimizer was certified")
    if best.attained:
        return holds("a minimizer was certified")
    return fails("only a response with a jump has the least risk", risk=best.value)


def _not_representable(shape: LossShape, target: Any, neurons: int | None, best: Minimum | None) -> Finding:
    """No network with d neurons minimizes the loss at almost every point."""
    ideal = shape.least_output()
    is_unique = shape.is_named or shape.shape is Shape.STRICT
    if ideal is None or not is_unique or shape.loss.name in ("pinball(0)", "pinball(1)"):
        return undecided("the loss is not known to be least at just one output")
    if affine_coefficients(ideal, shape.setting.measure.dimension) is not None:
        return fails("the best output is affine", neurons=0)
    if shape.is_named and isinstance(target, Response):
        if neurons is not None and isinstance(target, Network) and target.neurons <= neurons:
            return fails("the target is a network of that size", neurons=target.neurons)
    elif any(part.is_affine is False and part.place for part in parts_of(ideal, shape.setting)):
        return holds("the best output is curved on a set of positive measure")
    # Whether a network equals the best output can be told by its squared distance.
    best = best or (None if neurons is None else _least_risk(ideal, shape.setting, neurons))
    if best is not None and best.value.rational == 0 and best.attained:
        return fails("the target is a network of that size", knots=[-bias for bias in best.network.biases])
    if best is not None and (best.value.sign() == 1 or best.attained is False):
        return holds("no network of that size equals the target")
    return undecided("the target may be a network" + (", depending on `neurons`" if neurons is None else ""))
