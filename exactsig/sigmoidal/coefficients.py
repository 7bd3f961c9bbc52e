"""An operator's coefficients, as a mapping from k that computes only what is asked for."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from operator import index

from flint import arb

from exactsig.errors import InputError, LimitError
from exactsig.numbers import Value
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.runs import runs

MAX_COEFFICIENTS = 5 * 10**6


class Coefficients(Mapping[int, Value]):
    """c_k for any k that the operator has. It iterates over `indices`, the k of a finite sum."""

    def __init__(
        self,
        terms: Terms,
        indices: range | None,
        kept: range | None,
        lazily: Callable[[Callable[[list[int]], list[arb]], range], list[Value]],
    ) -> None:
        self.indices, self._terms, self._kept, self._lazily = indices, terms, kept, lazily

    def __getitem__(self, k: int) -> Value:
        if not hasattr(k, "__index__") or (self._kept is not None and index(k) not in self._kept):
            raise KeyError(k)
        return self.between(k, k)[index(k)]

    def between(self, first: int, last: int) -> dict[int, Value]:
        """c_first to c_last, computed together, which is much faster than one by one."""
        ks = range(index(first), index(last) + 1)
        if last < first:
            raise InputError(f"indices: the first, {first}, is above the last, {last}")
        if self._kept is not None and not (first in self._kept and last in self._kept):
            raise InputError(f"indices: the operator has only the terms with |k| <= N = {self._kept[-1]}")
        if last - first >= MAX_COEFFICIENTS:
            raise LimitError(f"indices: at most {MAX_COEFFICIENTS:,} coefficients are listed at once")
        exact = self._terms.exact(ks)
        if exact is None:
            return dict(zip(ks, self._lazily(self._enclose, ks), strict=True))
        return dict(zip(ks, map(Value, exact), strict=True))

    def _enclose(self, ks: list[int]) -> list[arb]:
        if len(ks) <= 2:
            self._terms.read_ahead(max(ks), None if self.indices is None else self.indices.stop)
        found: dict[int, arb] = {}
        for run in runs(set(ks), self._terms.gap):
            found.update(zip(run, self._terms.balls(run), strict=True))
        return list(map(found.__getitem__, ks))

    def _finite(self) -> range:
        if self.indices is None:
            raise InputError("indices: there are infinitely many coefficients; choose some, or give N")
        return self.indices

    def __iter__(self) -> Iterator[int]:
        return iter(self._finite())

    def __len__(self) -> int:
        return len(self._finite())

    def all(self) -> dict[int, Value]:
        """Every coefficient of a finite sum."""
        return self.between(self._finite()[0], self._finite()[-1])

    def items(self) -> ItemsView[int, Value]:
        return self.all().items()

    def values(self) -> ValuesView[Value]:
        return self.all().values()

    def __repr__(self) -> str:
        ks = "all k" if self.indices is None else f"k from {self.indices[0]} to {self.indices[-1]}"
        return f"<coefficients for {ks}>"
