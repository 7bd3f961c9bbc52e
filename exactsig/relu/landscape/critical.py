"""Whether a network is a critical point of the risk."""

from collections.abc import Iterator
from typing import Any

from exactsig.errors import Undecided
from exactsig.formulas import FormulaLike
from exactsig.geometry import DomainLike
from exactsig.numbers import Value
from exactsig.relu.losses import LossLike
from exactsig.relu.network import Network, Response
from exactsig.relu.risk import risk_gradient


def is_critical(
    network: Network,
    target: FormulaLike | Response,
    domain: DomainLike,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
) -> bool:
    """Whether the gradient is exactly zero. Raises `Undecided` if that can't be told, or there is none.

    >>> is_critical(Network([1], ["-1/2"], [1], skip="1/2", offset="-1/24"), "x**2", (0, 1))
    True
    """
    entries = list(_leaves(list(risk_gradient(network, target, domain, density, loss).values())))
    if any(entry.sign() for entry in entries):
        return False
    if any(entry.sign() is None for entry in entries):
        raise Undecided("the gradient can't be told from zero, but is not known exactly")
    return True


def _leaves(tree: Any) -> Iterator[Value]:
    if isinstance(tree, Value):
        yield tree
    else:
        for branch in tree:
            yield from _leaves(branch)
