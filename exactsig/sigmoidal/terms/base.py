"""`Terms`: a sequence over all integers k, exact where it can be and in balls otherwise."""

from abc import ABC, abstractmethod

from flint import arb, fmpq

from exactsig.numbers import Value, precision, working_bits
from exactsig.sigmoidal.terms.runs import guard_bits, overlap, padded, runs

Exact = fmpq | Value
_PRECISIONS_KEPT = 4
_READ_AHEAD = 512


class Terms(ABC):
    """Remembers its balls, since coefficients, values and errors ask for the same ones."""

    gap = 16
    """Between two indices this close, the terms in between cost less than a fresh start."""

    def __init__(self) -> None:
        self._known: dict[int, dict[int, arb]] = {}

    def exact(self, ks: range) -> list[Exact] | None:
        """The terms in closed form, if all of them have one."""
        return None

    @abstractmethod
    def _enclose(self, ks: range) -> list[arb]:
        """The terms of a run that is not empty, at the working precision, which includes guard bits."""

    def _cache(self) -> tuple[int, dict[int, arb]]:
        """A precision at or a little above the working one, and the balls known at it."""
        wanted = working_bits()
        bits = min((bits for bits in self._known if wanted <= bits <= wanted + 32), default=wanted)
        known = self._known[bits] = self._known.pop(bits, {})
        if len(self._known) > _PRECISIONS_KEPT:
            del self._known[next(iter(self._known))]
        return bits, known

    def balls(self, ks: range) -> list[arb]:
        """The terms at the working precision."""
        bits, known = self._cache()
        with precision(bits):
            for run in runs([k for k in ks if k not in known], self.gap):
                with precision(guard_bits(run)):
                    known.update(zip(run, self._enclose(run), strict=True))
        return list(map(known.__getitem__, ks))

    def read_ahead(self, k: int, stop: int | None) -> None:
        """If k follows a known term, a loop is probably asking for one at a time, so compute a run."""
        known = self._cache()[1]
        if k not in known and k - 1 in known:
            self.balls(range(k, k + _READ_AHEAD if stop is None else min(k + _READ_AHEAD, stop)))


class Truncated(Terms):
    """Other terms at the indices `kept`, and zero elsewhere."""

    def __init__(self, inner: Terms, kept: range) -> None:
        super().__init__()
        self._inner, self._kept = inner, kept

    def exact(self, ks: range) -> list[Exact] | None:
        held = overlap(ks, self._kept)
        found = self._inner.exact(held) if held else []
        return None if found is None else [found[k - held.start] if k in held else fmpq(0) for k in ks]

    def _enclose(self, ks: range) -> list[arb]:
        held = overlap(ks, self._kept)
        return padded(self._inner.balls(held), held, ks)


def as_ball(term: Exact) -> arb:
    return term.ball() if isinstance(term, Value) else arb(term)


def plain(value: Value) -> Exact:
    """The rational that a Value is, since that computes faster, or else the Value."""
    return value if value.rational is None else value.rational
