"""Positive kernels that are analytic on a strip and decay exponentially, as in Section 5 of [CS]."""

from __future__ import annotations

from abc import abstractmethod

from flint import arb, fmpq

from exactsig.numbers import PI, Value
from exactsig.sigmoidal.kernels.base import Kernel
from exactsig.sigmoidal.kernels.conditions import Condition, Finding


class AnalyticKernel(Kernel):
    """φ > 0 is analytic and integrable along every line Im z = y with |y| < strip."""

    strip: Value

    @abstractmethod
    def strip_mass(self, height: arb) -> arb:
        """The integral of |φ(t + i height)| over real t. It grows with height, for 0 <= height < strip."""

    @abstractmethod
    def ramp_ball(self, t: arb) -> arb:
        """The integral of σ up to t."""

    def sigma_remainder(self, t: arb, radius: arb, terms: int) -> arb:
        # Cauchy's estimate: σ is an integral of φ along a line, so |σ| <= strip_mass(height) on the strip.
        height = (self.strip.ball() * fmpq(7, 8)).lower()
        ratio = radius.upper() / height
        return (self.strip_mass(height) * ratio**terms / (1 - ratio)).upper() if ratio < 1 else arb.pos_inf()

    def check(self, condition: Condition) -> Finding:
        match condition:
            case Condition.PARTITION:
                real, imag = self.fourier(Value(2) * PI)
                size = (real * real + imag * imag).apply("sqrt").digits(6)
                return Finding(False, f"the Fourier transform has modulus {size} at 2π, not 0")
            case Condition.DECAY | Condition.FAST_DECAY:
                return Finding(True, "φ and ψ decay exponentially")
            case Condition.CONTINUOUS:
                return Finding(True, "φ is analytic")
            case _:
                return Finding(condition is not Condition.COMPACT, "φ is positive everywhere")
