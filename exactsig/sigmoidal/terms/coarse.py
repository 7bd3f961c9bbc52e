"""The trapezoid rule's sums from few samples of g, where g is far smoother than φ.

Between coarse nodes, g is replaced by its interpolant at the nearest 2n of them. The fine samples of φ then combine
with the Lagrange weights into one coarse filter, which serves every k.
"""

import math
from operator import mul
from typing import NamedTuple

from flint import acb, arb, fmpq

from exactsig.formulas import Formula, samples
from exactsig.numbers import magnitude_bits, precision
from exactsig.sigmoidal.terms.cover import tiled_peak
from exactsig.sigmoidal.terms.products import fixed_product, nodal, slide
from exactsig.sigmoidal.terms.profiles import Sampler
from exactsig.sigmoidal.terms.runs import BOUND_BITS, blocks, widened, within

# The heights of the strips on which g is tried.
_HEIGHTS = (64, 32, 16, 8, 4, 2)
# Making the filter pays only if it saves this factor in samples.
_LEAST_GAIN = 3


class Grid(NamedTuple):
    """`rate` nodes for each unit of t. The interpolant at 2 `half` of them is within `error` of g."""

    rate: int
    half: int
    error: arb


def coarse_grid(formula: Formula, w: arb, cells: range, fine_rate: int, size: arb, bits: int) -> Grid | None:
    """A grid that holds g to that many bits of `size` on the cells, if one is much coarser than `fine_rate`.

    If |g| <= M within d of m nodes a step h apart, then in their middle step the error is at most M m! (h/2d)**m.
    That is least, about exp(-m), at m = 2d/h, and the nodes then reach d beyond the cells.
    """
    tolerance = size * arb((1, -bits))
    for height in (height for height in _HEIGHTS if _LEAST_GAIN * _rate(bits, height) <= fine_rate):
        if not (peak := _peak(formula, w, widened(cells, height + 1, height + 1), height)).is_finite():
            continue
        rate = _rate(magnitude_bits(peak) - magnitude_bits(tolerance), height)
        if _LEAST_GAIN * rate > fine_rate:
            return None
        with precision(BOUND_BITS):
            for count in range(1, height * rate + 1):
                if (
                    error := peak * arb.fac_ui(2 * count) / arb(2 * height * rate) ** (2 * count)
                ) < tolerance:
                    return Grid(rate, count, error)
    return None


def _rate(bits: int, height: int) -> int:
    # A little above the least that will do, so that fewer nodes are needed.
    return int(0.6 * max(bits, 1) * math.log(2) / height) + 1


def _peak(formula: Formula, w: arb, cells: range, height: int) -> arb:
    """A bound of |g| within `height` of the cells, which is finite only if g is analytic there."""
    peak = arb(0)
    with precision(BOUND_BITS + max(abs(cells.start), abs(cells.stop)).bit_length()):
        for part in blocks(widened(cells, height, height), 2 * height):
            box = acb(arb(fmpq(part.start + part.stop, 2), fmpq(len(part), 2)), arb(0, height))
            if not (peak := peak.max(tiled_peak(formula, box / w, 3))).is_finite():
                break
    return peak


def coarse_sums(
    formula: Formula, w: arb, grid: Grid, fine_rate: int, sample: Sampler, ks: range, near: range, width: int
) -> list[arb]:
    """The trapezoid sums of φ(t - k) g(t/w) over the cells `near` each k, at `fine_rate` or a little above."""
    rate, count, error = grid
    split = -(-fine_rate // rate)
    phases = [sample(near, arb(fmpq(i, rate * split))) for i in range(rate * split)]
    # Part p holds the samples of φ that lie p/split of a step past a coarse node.
    parts = [[value for row in zip(*phases[p::split], strict=True) for value in row] for p in range(split)]
    pairs = [(part, _lagrange(count, fmpq(p, split))) for p, part in enumerate(parts)]
    margin = -(-count // rate)
    offsets, before = widened(near, margin, margin), margin * rate - count + 1
    taps = [arb(0)] * before + fixed_product(pairs, range(len(offsets) * rate - before), width)
    cells, step = widened(ks, -offsets[0], offsets[-1]), 1 / (rate * w)
    values = samples(formula, list(map(step.__mul__, range(cells.start * rate, cells.stop * rate))))
    sums = slide([(values[i::rate], taps[i::rate]) for i in range(rate)], cells, offsets, ks, width)
    miss = within(error * sum((sum(map(abs, part), arb(0)) for part in parts), arb(0)))
    return [(total + miss) / (rate * split) for total in sums]


def _lagrange(count: int, past: fmpq) -> list[arb]:
    """The weights of the nodes 1 - count, ..., count in the value at `past`, which lies in [0, 1)."""
    if past == 0:
        return [arb(0)] * (count - 1) + [arb(1)]
    (omega, roots, slopes), x = nodal(count), past - fmpq(1, 2)
    product = arb(omega(x))
    return list(map(mul, (product / (x - root) for root in roots), slopes))
