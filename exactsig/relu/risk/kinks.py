"""Saying so where the risk has no gradient."""

from exactsig.errors import Undecided


class NoGradient(Undecided):
    """The risk has a kink at these parameters."""

    @classmethod
    def at_corner_of_loss(cls) -> "NoGradient":
        return cls(
            "the risk has no gradient here: on a set of positive measure the output sits at a corner of the loss"
        )

    @classmethod
    def at_breakline(cls, neuron: int) -> "NoGradient":
        return cls(
            f"the risk has no gradient in weights[{neuron}] and biases[{neuron}]: "
            "that neuron's input is exactly 0 on a set of positive measure"
        )
