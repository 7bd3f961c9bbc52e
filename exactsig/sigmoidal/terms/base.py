"""`Terms`: a sequence over all integers k, exact where it can be and in balls otherwise."""

from abc import ABC, abstractmethod

from flint import arb, fmpq

from exactsig.numbers import Value, precision, working_bits
from exactsig.sigmoidal.terms.runs import guard_bits, overlap, padded, runs

Exact = fmpq | Value


class Terms(ABC):
    """Remembers its balls, since coefficients, values and errors ask for the same ones."""

    def __init__(self) -> None:
        self._bits = 0
        self._known: dict[int, arb] = {}

    def exact(self, ks: range) -> list[Exact] | None:
        """The terms in closed form, if all of them have one."""
        return None

    @abstractmethod
    def _enclose(self, ks: range) -> list[arb]:
        """The terms of a run that is not empty, at the working precision, which includes guard bits."""

    def balls(self, ks: range) -> list[arb]:
        """The terms at the working precision."""
        bits = working_bits()
        if not bits <= self._bits <= bits + 32:
            self._bits, self._known = bits, {}
        known = self._known
        with precision(self._bits):
            for run in runs([k for k in ks if k not in known], gap=16):
                with precision(guard_bits(run)):
                    known.update(zip(run, self._enclose(run), strict=True))
        return list(map(known.__getitem__, ks))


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
