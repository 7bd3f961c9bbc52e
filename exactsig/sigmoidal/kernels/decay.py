"""Bounds on how fast a kernel falls off."""

from dataclasses import dataclass

from flint import arb, fmpq

from exactsig.errors import InputError
from exactsig.numbers import Value


@dataclass(frozen=True)
class Decay:
    """The bound |φ(t)| <= scale * (1 + |t|)**-power * exp(-rate * |t|), for all real t.

    Either rate > 0, or power > 1.
    """

    scale: Value
    power: fmpq
    rate: Value

    @property
    def exponential(self) -> bool:
        return self.rate.rational != 0

    def at(self, distance: arb) -> arb:
        """An upper bound of |φ(t)| for |t| >= distance."""
        t = distance.lower().max(arb(0))
        return (self.scale.ball() * (1 + t) ** -arb(self.power) * (-self.rate.ball() * t).exp()).upper()

    def tail(self, distance: arb, moment: int = 0) -> arb:
        """An upper bound of the integral of (1 + t)**moment times the bound, over t >= max(distance, 0)."""
        t = distance.lower().max(arb(0))
        excess = self.power - moment
        if not self.exponential:
            return (
                (self.at(t) * (1 + t) ** (moment + 1) / (excess - 1)).upper() if excess > 1 else arb.pos_inf()
            )
        # Expand (1 + t + s)**moment in s; s**j exp(-rate s) has integral j!/rate**(j + 1).
        rate = self.rate.ball()
        terms = (
            arb(moment - j + 1).rising(j) * (1 + t) ** (moment - j) / rate ** (j + 1)
            for j in range(moment + 1)
        )
        return (self.at(t) * sum(terms, arb(0))).upper()

    def constant(self, alpha: Value) -> Value:
        """The least C for which this bound is at most C (1 + |t|)**-alpha."""
        excess = alpha - Value(self.power)
        if excess <= self.rate:
            return self.scale
        if not self.exponential:
            raise InputError(f"alpha: the kernel is known to decay at order {self.power} and no faster")
        # (1 + t)**excess exp(-rate t) peaks at 1 + t = excess/rate.
        return self.scale * (excess / self.rate) ** excess * (self.rate - excess).apply("exp")
