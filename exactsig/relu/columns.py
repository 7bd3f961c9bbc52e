"""Lists of parameters. Reading them is much of the work on a network with one input, so it is done in bulk."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from math import frexp, gcd, ldexp
from sys import float_info
from typing import Any, TypeAlias

from flint import fmpq

from exactsig.errors import InputError
from exactsig.formulas import NumberLike, number
from exactsig.numbers import Value

Scalar: TypeAlias = fmpq | Value
"""A number that is a bare `fmpq` whenever it is rational, which is what inner loops need."""

Ratios: TypeAlias = tuple[Sequence[int], Sequence[int]]
"""Numerators and positive denominators, which need not be in lowest terms."""

# Up to this length, one denominator for a whole column saves more than the longer numerators cost.
SHARED_BITS = 160


def scalar(source: NumberLike) -> Scalar:
    """Any spelling of a number, as a `Scalar`."""
    if isinstance(source, fmpq):
        return source
    value = number(source)
    return value if value.rational is None else value.rational


class Column:
    """Numbers, as scalars or as ratios of integers. The other form is made when it is first needed."""

    def __init__(self, scalars: Iterable[Scalar] = (), ratios: Ratios | None = None) -> None:
        if ratios is None:
            self.scalars = tuple(scalars)
        else:
            self.ratios = ratios

    @classmethod
    def read(cls, entries: list[Any], field: str, width: int | None = None) -> "Column":
        """`width` is that of the rows which the entries come from, for messages."""
        with suppress(ValueError, OverflowError):
            return cls(ratios=_plain_ratios(entries))
        names = (
            f"{field}[{i // width}][{i % width}]" if width else f"{field}[{i}]" for i in range(len(entries))
        )
        return cls(map(named_scalar, entries, names))

    @cached_property
    def scalars(self) -> tuple[Scalar, ...]:
        return tuple(map(fmpq, *self.ratios or ((), ())))

    @cached_property
    def ratios(self) -> Ratios | None:
        """None if some entry is irrational."""
        rationals = [entry for entry in self.scalars if isinstance(entry, fmpq)]
        if len(rationals) < len(self.scalars):
            return None
        return [int(entry.p) for entry in rationals], [int(entry.q) for entry in rationals]

    def __len__(self) -> int:
        return len(self.scalars if self.ratios is None else self.ratios[0])

    def __neg__(self) -> "Column":
        if self.ratios is None:
            return Column(-entry for entry in self.scalars)
        return Column(ratios=([-top for top in self.ratios[0]], self.ratios[1]))

    def joined(self, other: "Column") -> "Column":
        if self.ratios is None or other.ratios is None:
            return Column(self.scalars + other.scalars)
        return Column(ratios=([*self.ratios[0], *other.ratios[0]], [*self.ratios[1], *other.ratios[1]]))


def _plain_ratios(entries: list[Any]) -> Ratios:
    """The commonest spellings. Any other raises ValueError, and is left to `scalar`."""
    kinds = set(map(type, entries))
    if kinds == {float} and (shared := _dyadic_ratios(entries)) is not None:
        return shared
    if kinds <= {int, float, Fraction}:
        pairs = [entry.as_integer_ratio() for entry in entries]
    elif kinds <= {int, str}:
        pairs = list(map({entry: _plain_ratio(entry) for entry in set(entries)}.__getitem__, entries))
    elif kinds <= {int, float, Fraction, Decimal, str}:
        pairs = list(map(_plain_ratio, entries))
    else:
        raise ValueError
    return [top for top, _ in pairs], [bottom for _, bottom in pairs]


def _dyadic_ratios(entries: list[float]) -> Ratios | None:
    """Floats over one power of two, unless their sizes differ too much. Scaling a float by it is exact."""
    sizes = list(filter(None, map(abs, entries))) or [1.0]
    shift = max(float_info.mant_dig - frexp(min(sizes))[1], 0)
    if shift + max(frexp(max(sizes))[1], 0) > SHARED_BITS:
        return None
    tops = list(map(float.__trunc__, map(ldexp(1, shift).__mul__, entries)))
    if (spare := gcd(1 << shift, *tops)) > 1:
        tops = [top // spare for top in tops]
    return tops, [(1 << shift) // spare] * len(tops)


def _plain_ratio(entry: Any) -> tuple[int, int]:
    if type(entry) is str:
        top, slash, bottom = entry.partition("/")
        if slash and (divisor := int(bottom)) > 0:
            return int(top), divisor
        whole, _, fraction = entry.partition(".")
        if fraction and not fraction.isdigit():
            raise ValueError
        return int(whole + fraction), 10 ** len(fraction)
    if type(entry) is Decimal and not -1000 < entry.adjusted() < 1000:
        raise ValueError
    return entry.as_integer_ratio()  # type: ignore[no-any-return]


def named_scalar(source: Any, field: str) -> Scalar:
    try:
        return scalar(source)
    except InputError as error:
        raise type(error)(f"{field}: {error}") from None


def is_list(source: Any) -> bool:
    if isinstance(source, str | bytes | Mapping | set | frozenset):
        return False
    return isinstance(source, Iterable) and getattr(source, "ndim", 1) > 0


def listed(source: Any, field: str, length: int | None = None, unit: str = "") -> list[Any]:
    if not is_list(source):
        raise InputError(f"{field}: expected a list, not {source!r:.40}")
    # tolist() turns every NumPy float into a Python float without rounding.
    entries: list[Any] = source.tolist() if hasattr(source, "tolist") else list(source)
    if length not in (None, len(entries)):
        raise InputError(f"{field}: expected {length} entries, one for each {unit}, but got {len(entries)}")
    return entries
