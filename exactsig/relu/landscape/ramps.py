"""A network that does better than a response with a jump: [DJK] Proposition 3.3."""

from flint import fmpq

from exactsig.errors import InputError, Undecided
from exactsig.formulas import FormulaLike
from exactsig.geometry import DomainLike, measure
from exactsig.relu.landscape.improvements import Improvement
from exactsig.relu.losses import LossLike
from exactsig.relu.network import Response
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk

STEEPNESSES = tuple(fmpq(4) ** k for k in (0, 1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 60, 120, 240))


def remove_jumps(
    response: Response,
    target: FormulaLike | Response,
    domain: DomainLike,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
) -> Improvement:
    """A network with at most `response.dimension` neurons and a provably lower risk, by (74) and (92).

    >>> step = GeneralizedResponse(background=[0, 0], terms=[([1, 0], [0, 1])])
    >>> print(remove_jumps(step, "x", (-1, 1)))
    risk ... an upper bound on err_2
    """
    jumping, whole = GeneralizedResponse.of(response), measure(domain, density)
    if jumping.is_simple:
        raise InputError("the response has no jump; to_network() gives it as a network")
    before = risk(jumping, target, whole, loss=loss)
    # By (87) and (96), every kappa that is large enough will do.
    for kappa in STEEPNESSES:
        network = jumping.kappa_family(kappa, unit_normals=False).to_network()
        if (after := risk(network, target, whole, loss=loss)).compare(before) == -1:
            return Improvement(network, after, before)
    raise Undecided(
        "no ramp lowered the risk: the jumps may meet no mass, or a hypothesis of Theorem 1.3 may fail"
    )
