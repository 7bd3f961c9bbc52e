"""Runs of consecutive indices, and arithmetic on lists of balls indexed by them."""

from collections.abc import Iterable, Iterator

from flint import arb, fmpq

from exactsig.numbers import Value, magnitude_bits, precision, rational_ends, working_bits

GUARD_BITS = 8
# Bounds on errors need no more.
BOUND_BITS = 40


def runs(indices: Iterable[int], gap: int = 1, longest: int | None = None) -> list[range]:
    """Ascending ranges that cover the indices, and bridge steps of at most `gap`."""
    ordered = sorted(indices)
    if not ordered:
        return []
    if ordered[-1] - ordered[0] < len(ordered):
        found = [range(ordered[0], ordered[-1] + 1)]
    else:
        cuts = [i for i in range(1, len(ordered)) if ordered[i] - ordered[i - 1] > gap]
        found = [range(ordered[i], ordered[j - 1] + 1) for i, j in zip([0, *cuts], [*cuts, 0], strict=True)]
    return found if longest is None else [block for run in found for block in blocks(run, longest)]


def blocks(run: range, longest: int) -> Iterator[range]:
    """The run in parts of nearly equal length."""
    count = -(-len(run) // longest)
    for i in range(count):
        yield run[i * len(run) // count : (i + 1) * len(run) // count]


def overlap(first: range, second: range) -> range:
    start = max(first.start, second.start)
    return range(start, max(start, min(first.stop, second.stop)))


def widened(run: range, before: int, after: int) -> range:
    return range(run.start - before, run.stop + after)


def padded(entries: list[arb], held: range, wanted: range) -> list[arb]:
    """The entries at `held`, which lies within `wanted`, with zeros at the other indices."""
    if not held:
        return [arb(0)] * len(wanted)
    return [arb(0)] * (held.start - wanted.start) + entries + [arb(0)] * (wanted.stop - held.stop)


def guard_bits(run: range) -> int:
    """A precision at which positions near the run still have the working precision after the point."""
    return working_bits() + GUARD_BITS + max(abs(run.start), abs(run.stop)).bit_length()


def hull(value: Value) -> tuple[fmpq, fmpq]:
    """Rationals below and above a number, from the working precision, and 64 bits or more after the point."""
    if value.rational is not None:
        return value.rational, value.rational
    size = magnitude_bits(value.ball())
    with precision(max(working_bits(), 64 + size)):
        return rational_ends(value.ball())


def within(radius: arb) -> arb:
    """The ball around zero that reaches at least as far as `radius` does."""
    return arb(0, radius.abs_upper())
