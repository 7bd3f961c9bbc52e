"""A better network, with the proof that it is better."""

from dataclasses import dataclass

from exactsig.numbers import Value
from exactsig.relu.network import Network


@dataclass(frozen=True)
class Improvement:
    """A network made from another response. Its risk is only an upper bound on err_d, for its d neurons."""

    network: Network
    risk: Value
    previous_risk: Value

    def __str__(self) -> str:
        before, after = (value.digits(10) for value in (self.previous_risk, self.risk))
        return f"risk {before} -> {after}, an upper bound on err_{self.network.neurons}"
