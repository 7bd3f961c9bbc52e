"""Integrals against Fejér's φ and the k of its series, whose transforms vanish outside [-1, 1].

No derivative of either exceeds 1, so a polynomial through m values a step h apart misses it by about (h/2)**m. The
corrections of the trapezoid rule thus become weights of its own samples, and cost nothing for each shift.
"""

import math
from functools import cached_property
from itertools import repeat
from operator import add, mul, sub, truediv

from flint import arb, arb_poly, fmpq

from exactsig.numbers import magnitude_bits, precision, working_bits
from exactsig.sigmoidal.terms.products import at_both_signs, nodal, powers, slide, trimmed
from exactsig.sigmoidal.terms.profiles import BAND
from exactsig.sigmoidal.terms.rule import Correction, Rule
from exactsig.sigmoidal.terms.runs import BOUND_BITS, overlap, within
from exactsig.sigmoidal.terms.scaled import Scaled
from exactsig.sigmoidal.terms.stencil import factorials

# Nearer to 0, the closed forms cancel too much.
NEAR = fmpq(1, 16)


class _Waves:
    """Taylor coefficients of (1 - cos t)/t² for power 1, or of (t - sin t)/t³ for power 2, at t = n + phase."""

    def __init__(self, power: int, ns: range, terms: int) -> None:
        self._power, self._ns, self._terms = power, ns, terms
        self._whole = list(map(arb, ns))
        self._sines, self._cosines = zip(*map(arb.sin_cos, self._whole), strict=True)

    def at(self, phase: arb) -> list[list[arb]]:
        """One list over n for each order."""
        ts = list(map(add, self._whole, repeat(phase)))
        inverses, columns = list(map(arb(1).__truediv__, ts)), self._numerators(ts, phase)
        for _ in range(self._power + 1):  # Each round divides the series by t + s.
            for j, column in enumerate(columns):
                columns[j] = list(map(mul, map(sub, column, columns[j - 1]) if j else column, inverses))
        zero = -int(phase.mid().floor().unique_fmpz() or 0)
        for n in overlap(self._ns, range(zero - 2, zero + 2)):
            if not abs(t := n + phase) > NEAR:
                for column, coefficient in zip(columns, self._near_zero(t), strict=True):
                    column[n - self._ns.start] = coefficient
        return columns

    def _numerators(self, ts: list[arb], phase: arb) -> list[list[arb]]:
        sine, cosine = phase.sin_cos()
        turns, columns = (cosine, sine, -cosine, -sine), []  # cos(phase - i π/2)
        for j, scale in enumerate(factorials(self._terms)):
            # The j-th derivative of -cos t or -sin t is -cos(t - turn π/2).
            turn = self._power - 1 - j
            along, across = turns[turn % 4] / scale, turns[(turn + 1) % 4] / scale
            waves = map(sub, map(across.__mul__, self._sines), map(along.__mul__, self._cosines))
            line = ts if j < self._power - 1 else repeat(arb(1))
            columns.append(list(map(add, waves, line) if j < self._power else waves))
        return columns

    def _near_zero(self, t: arb) -> list[arb]:
        # Lagrange's remainder, with every derivative at most 1.
        extra, size = 4, t.abs_upper()
        while magnitude_bits(rest := size**extra / arb.fac_ui(extra)) > -working_bits():
            extra += 2 + extra // 8
        scales = factorials(self._terms + extra + self._power + 1)[self._power + 1 :]
        series = arb_poly([0 if n % 2 else arb((-1) ** (n // 2)) / scale for n, scale in enumerate(scales)])
        coefficients = []
        for j in range(self._terms):
            coefficients.append(series(t) + within(rest))
            series = series.derivative() * (arb(1) / (j + 1))
        return coefficients


class _BandRule(Rule):
    """Weights at the points n + i/q, for any function that is at most exp(|y|) with all its derivatives."""

    @cached_property
    def weights(self) -> tuple[range, list[list[arb]], arb]:
        """The n, for each i the weights times q, and the rule's error."""
        with precision(working_bits() + self.growth_bits):
            folds = [self._folded(correction) for correction in self._corrections]
        q, reached = self.q, [node for nodes, *_ in folds for node in (nodes[0], nodes[-1])]
        cells = range(
            min([self.cells.start, *(node // q for node in reached)]),
            max([self.cells.stop, *(node // q + 1 for node in reached)]),
        )
        columns, error = self._sampled(cells), self.error * BAND.bound(arb(0)) * sum(self._masses, arb(0))
        for nodes, shares, miss in folds:
            error += miss
            for node, share in zip(nodes, shares, strict=True):
                columns[node % q][node // q - cells.start] += share * q
        return cells, columns, within(error)

    def _folded(self, correction: Correction) -> tuple[range, list[arb], arb]:
        """Samples and their weights that stand for a combination of derivatives, and the error of that."""
        stride = max(self.q // self._rate(BAND.radius, 0), 1)
        step, size = fmpq(stride, self.q), correction.weights(arb(0, 1)).abs_upper()
        tolerance = size * arb((1, -self._target))
        weights, error = trimmed(correction.weights, arb(1), tolerance)
        place = (correction.phase.ball() + correction.cell) * self.q
        node = int(place.mid().floor().unique_fmpz() or 0)
        offset = (place - node) / stride - 0.5
        # The sums below cancel, so they take midpoints. No derivative exceeds 1, which bounds what that changes.
        error += sum(map(arb.rad, weights.coeffs()), size * offset.rad())
        count = int(self._target / math.log2(2 * self.q / stride)) // 2 + 1
        while (miss := _interpolation_error(weights, count, step)) > tolerance:
            count += 1 + count // 16
        nodes = range(node - (count - 1) * stride, node + count * stride + 1, stride)
        with precision(working_bits() + 2 * count):
            in_steps = arb_poly(list(map(arb.mid, weights.coeffs())))(arb_poly([0, 1 / step]))
            return nodes, _shares(in_steps, offset.mid(), count), error + miss


def _shares(weights: arb_poly, place: arb, count: int) -> list[arb]:
    """What the sum of weights[j] times the j-th derivative at the place gives for each Lagrange polynomial."""
    (omega, roots, slopes), scales = nodal(count), factorials(2 * count)
    series = weights * arb_poly(list(map(truediv, powers(place, 2 * count), scales)))
    moments = [series[j] * scale for j, scale in enumerate(scales)]  # It takes s**j to these,
    quotient = (arb_poly(omega) * arb_poly(moments[::-1])).right_shift(
        2 * count
    )  # and ω(s)/(s - x) to this at x.
    negative, positive = at_both_signs(quotient, list(map(arb, roots[count:])))
    return list(map(mul, negative[::-1] + positive, slopes))


def _interpolation_error(weights: arb_poly, count: int, step: fmpq) -> arb:
    """A bound on what a combination of derivatives, within half a step of the middle of m = 2 count nodes, misses.

    In steps s from there, the function less its interpolant is ω times a divided difference. The first has the
    majorant m! 2**-m exp(π s + π/2)/2, and the second step**m/m! times 1/(1 - s step/m).
    """
    with precision(BOUND_BITS):
        terms, scales = weights.length(), factorials(weights.length())
        growth = arb_poly(list(map(truediv, powers(arb.pi() / step, terms), scales)))
        majorant = growth * arb_poly(powers(arb(1) / (2 * count), terms, 3 * arb(step / 2) ** (2 * count)))
        return sum(
            map(mul, map(abs, weights.coeffs()), map(mul, scales, majorant.coeffs())), arb(0)
        ).abs_upper()


class BandIntegrals:
    """Integrals of g(t/w) against Fejér's φ (power 1) or the k of its series (power 2)."""

    def __init__(self, scaled: Scaled, power: int) -> None:
        self._scaled, self._power = scaled, power
        self._latest: tuple[int, _BandRule] | None = None

    def taylor(self, ks: range, shift: arb, orders: range) -> list[list[arb]]:
        """For each order j and each k, the integral of g(t/w) times the j-th Taylor coefficient at t - k - shift."""
        bits, cells = working_bits(), self._scaled.cells
        if not cells:
            return [[arb(0)] * len(ks) for _ in orders]
        with precision(bits + BAND.growth_bits + max(abs(cells.start), abs(cells.stop)).bit_length()):
            if self._latest is None or not bits <= self._latest[0] <= bits + 32:
                self._latest = bits, _BandRule(self._scaled, BAND, bits)
            cells, columns, error = self._latest[1].weights
            offsets, q = range(cells.start - ks[-1], cells.stop - ks[0]), len(columns)
            waves, scale = _Waves(self._power, offsets, orders.stop), self._power / (q * arb.pi())
            phases = [waves.at(fmpq(i, q) - shift) for i in range(q)]
            pairs = (
                [(column, phase[j]) for column, phase in zip(columns, phases, strict=True)] for j in orders
            )
            sums = (slide(pair, cells, offsets, ks, working_bits()) for pair in pairs)
            return [[total * scale + error for total in totals] for totals in sums]
