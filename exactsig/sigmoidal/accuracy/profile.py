"""Valid, though not sharp, constants for any kernel, from a table of bounds on |φ|."""

from itertools import accumulate

from flint import arb, fmpq

from exactsig.errors import Unsupported
from exactsig.numbers import precision
from exactsig.sigmoidal.kernels import Kernel, integer_hull

_STEPS = 16
_TABULATED_BITS = 24
_WIDEST = 128


class Profile:
    """Bounds on |φ| over short cells between two integers, and on its integrals from either side."""

    def __init__(self, kernel: Kernel) -> None:
        left, right = kernel.reach(_TABULATED_BITS)
        left, right = min(max(left, -_WIDEST), -1), max(min(right, _WIDEST), 1)
        cells = [
            arb(fmpq(2 * index + 1, 2 * _STEPS), fmpq(1, 2 * _STEPS))
            for index in range(left * _STEPS, right * _STEPS)
        ]
        self.kernel, self.left = kernel, left
        self.heights = [min(kernel.decay.at(abs(cell)), kernel.phi_ball(cell).abs_upper()) for cell in cells]
        is_covered = kernel.support is not None and left <= kernel.support[0] and kernel.support[1] <= right
        ends = [] if is_covered else [arb(-left), arb(right)]
        self.outer_height = sum((kernel.decay.at(end) for end in ends), arb(0))
        self.outer_mass = sum((kernel.decay.tail(end) for end in ends), arb(0))
        self.outer_moment = sum((kernel.decay.tail(end, 1) for end in ends), arb(0))
        masses = [height / _STEPS for height in self.heights]
        # The integral of |φ| up to the end of each cell, and from its start on.
        self.before = list(accumulate(masses, initial=self.outer_mass))[1:]
        self.after = list(accumulate(reversed(masses), initial=self.outer_mass))[:0:-1]
        self.mass = self.before[-1]

    def series_constant(self) -> arb:
        """A bound on Σ |1 - σ(t)| ∫^t |φ| + |σ(t)| ∫_t |φ| over t = u - k, which bounds ∫ |D| for S."""
        terms = [
            after.min(1 + before) * before + before.min(1 + after) * after
            for before, after in zip(self.before, self.after, strict=True)
        ]
        return _periodic_maximum(terms) + 2 * self.mass * (self.outer_mass + self._finite_moment())

    def average_constant(self) -> arb:
        """A bound on ∫ |D| for F, which is the mean of |X - Y + θ| for X, Y of density φ, and 0 <= θ < 1."""
        distances = (
            abs(self.left + fmpq(2 * index + 1, 2 * _STEPS)) + fmpq(1, _STEPS)
            for index in range(len(self.heights))
        )
        inner = sum(
            (height * distance for height, distance in zip(self.heights, distances, strict=True)), arb(0)
        )
        return 2 * (inner / _STEPS + self._finite_moment()) + 1

    def shifted_sum(self) -> arb:
        """A bound on Σ |φ(s - k)|."""
        return _periodic_maximum(self.heights) + self.outer_height + self.outer_mass

    def shifted_tail(self, t: arb, side: int) -> arb:
        """A bound on Σ |φ(s + side j)| over j >= 0, for any s beyond t on that side: Lemma 3.1."""
        low, high = integer_hull((t - self.left) * _STEPS)
        beyond = self.heights[max(low, 0) :] if side > 0 else self.heights[: max(high + 1, 0)]
        if beyond or self.outer_mass.is_zero():
            return _periodic_maximum(beyond) + self.outer_height + self.outer_mass
        return self.kernel.decay.at(t * side) + self.kernel.decay.tail(t * side)

    def _finite_moment(self) -> arb:
        if not self.outer_moment.is_finite():
            raise Unsupported(f"a bound of order 1/w needs decay of order above 2, which {self.kernel} lacks")
        return self.outer_moment


def profile(kernel: Kernel) -> Profile:
    """The kernel's profile, which is made once."""
    if "profile" not in kernel.derived:
        with precision(64):
            kernel.derived["profile"] = Profile(kernel)
    found: Profile = kernel.derived["profile"]
    return found


def _periodic_maximum(terms: list[arb]) -> arb:
    return max(sum(terms[offset::_STEPS], arb(0)).upper() for offset in range(_STEPS))
