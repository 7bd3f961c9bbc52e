"""The probability that two correlated standard normal variables both pass their thresholds."""

from functools import cached_property
from math import lgamma, log

from flint import arb, arb_poly

from exactsig.numbers import working_bits

# Up to this many standard deviations, one series for each threshold serves all its partners.
_SERIES_REACH = 3


def upper_tail(h: arb) -> arb:
    return (h / arb(2).sqrt()).erfc() / 2


def bell(h: arb) -> arb:
    return (-h * h / 2).exp() / (2 * arb.pi()).sqrt()


class Threshold:
    """A number h > 0, with what Owen's function T(h, a) needs of it."""

    def __init__(self, h: arb) -> None:
        self.h, self.tail = h, upper_tail(h)

    def share(self, c: arb, beyond: arb) -> arb:
        """Q(h)/2 - T(h, c/h), given beyond = Q(c).

        With c = (k - rho h)/sqrt(1 - rho^2), this and the same with h and k exchanged add up to P(U > h, V > k).
        """
        size = abs(c)
        if not (size > self.h and size > _SERIES_REACH):
            return self.tail / 2 - self.owen(c / self.h)
        far = beyond if c > 0 else upper_tail(size)
        # T(h, a) + T(a h, 1/a) = (Q(h) + Q(a h))/2 - Q(h) Q(a h)
        excess = far * (self.tail - 0.5) + Threshold(size).owen(self.h / size)
        return excess if c > 0 else self.tail - excess

    def owen(self, a: arb) -> arb:
        if self.h * self.h > 2 * working_bits():
            return self._far_owen(a)
        return (a.atan() - a * self._series(a * a)) / (2 * arb.pi())

    def _far_owen(self, a: arb) -> arb:
        """To the relative accuracy of Q(h), by expanding 1/(1 + t^2) under the integral of exp(-h^2 t^2/2).

        For any a, the first term left out bounds the error.
        """
        square, c = self.h * self.h, a * self.h
        term, edge = (c / arb(2).sqrt()).erf() / (2 * self.h), a * bell(c)
        total, odd, size = arb(0), 1, arb(1)
        while size > arb(2) ** -working_bits() and odd < square:
            total, term = total + term, (edge - odd * term) / square
            edge, size, odd = -edge * a * a, size * odd / square, odd + 2
        return bell(self.h) * (total + arb(0, term.abs_upper()))

    @cached_property
    def _series(self) -> arb_poly:
        """The sum of (-a^2)^j P(j + 1, h^2/2)/(2j + 1), with P the regularized lower gamma function.

        It integrates the Taylor series of exp(-y t^2), so for any a the first term left out bounds the error.
        """
        rate = self.h * self.h / 2
        growth, terms = log(max(float(rate), _SERIES_REACH**2 / 2)), 8
        while terms * growth - lgamma(terms + 1) > -log(2) * working_bits():
            terms += 4
        mass = (-rate).exp() * rate**terms / arb.fac_ui(terms)
        # The later Poisson masses fall at least geometrically, since terms > rate.
        tail = arb(0).union(mass * rate / (terms + 1 - rate))
        coefficients = [arb(0, tail / (2 * terms + 1))]
        for j in range(terms - 1, -1, -1):
            tail += mass
            mass = mass * (j + 1) / rate
            coefficients.append(tail / ((-1) ** j * (2 * j + 1)))
        return arb_poly(coefficients[::-1])
