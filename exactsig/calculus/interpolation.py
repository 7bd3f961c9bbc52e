"""Estimated local models of opaque callables, by Chebyshev interpolation. Nothing here is proved."""

import math

from flint import acb, arb, arb_poly, fmpq

from exactsig.formulas import Formula, enclose
from exactsig.numbers import magnitude_bits, precision, working_bits

_NOISE_ORDER = 6
_TRIAL_POINTS = 12


def noise_level(formula: Formula, lower: fmpq, upper: fmpq) -> arb:
    """The size of the rounding noise, as when a callable passes through floats, from high differences."""
    step, levels = (upper - lower) / 3**24, []
    for fraction in (fmpq(k, 37) for k in (5, 12, 19, 26, 33)):
        start = lower + (upper - lower) * fraction
        values = [enclose(formula, {"x": arb(start + k * k * step)}) for k in range(_NOISE_ORDER + 1)]
        # The divided difference on the nodes k**2; on an even grid, rounding errors can form a pattern that cancels.
        weights = [
            fmpq(1, math.prod(k * k - j * j for j in range(_NOISE_ORDER + 1) if j != k))
            for k in range(len(values))
        ]
        difference = sum((value * weight for value, weight in zip(values, weights, strict=True)), arb(0))
        levels.append((difference / max(map(abs, weights))).abs_upper())
    level = sorted((level for level in levels if level.is_finite()), reverse=True)[1:2] or [arb(0)]
    size = max((value.abs_upper() for value in values if value.is_finite()), default=arb(0))
    # Below this, the difference comes from the function itself.
    return 64 * level[0] if level[0] > size * arb((1, -100)) else arb(0)


def interpolate(formula: Formula, center: arb, radius: arb, tolerance: arb) -> tuple[arb_poly, arb] | None:
    """A polynomial in x - center, and its likely error within `radius`, if that seems to meet the tolerance."""
    most, count = 16 + working_bits() // 2, _TRIAL_POINTS
    for _ in range(2):
        with precision(working_bits() + 2 * count):
            if (fitted := _chebyshev(formula, center, radius, count)) is None:
                return None
            coefficients, error = fitted
            if error < tolerance:
                while len(coefficients) > 1 and abs(coefficients[-1]) * count < tolerance:
                    error += abs(coefficients.pop())
                return _clenshaw(coefficients, arb_poly([0, 1 / radius])), error.upper()
        # The trial's rate of decay tells how many points the tolerance needs.
        size = max(map(magnitude_bits, coefficients))
        rate = (size - magnitude_bits(error)) / (count - 3)
        if rate < 1 or (count := 6 + math.ceil((size - magnitude_bits(tolerance)) / rate)) > most:
            return None
    return None


def _chebyshev(formula: Formula, center: arb, radius: arb, count: int) -> tuple[list[arb], arb] | None:
    """The interpolant's coefficients, and an error guessed from the last of them."""
    # The points are inside the panel, so a singular end is never evaluated.
    turns = [acb(fmpq(-k, 2 * count)).exp_pi_i() for k in range(2 * count)]
    values = [enclose(formula, {"x": center + radius * turn.real}) for turn in turns[1::2]]
    if not all(value.is_finite() for value in values):
        return None
    spectrum = acb.dft([acb(value.mid()) for value in values + values[::-1]])
    coefficients = [((spectrum[k] * turns[k]).real / count).mid() for k in range(count)]
    return coefficients, 4 * sum((abs(coefficient) for coefficient in coefficients[-3:]), arb(0))


def _clenshaw(coefficients: list[arb], variable: arb_poly) -> arb_poly:
    """c_0 / 2 + the sum of c_k T_k(variable)."""
    current, previous = arb_poly(), arb_poly()
    for coefficient in coefficients[:0:-1]:
        current, previous = 2 * variable * current - previous + coefficient, current
    return variable * current - previous + coefficients[0] / 2
