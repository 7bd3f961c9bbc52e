"""Typed readers for the fields of a problem. Every error names its field."""

import difflib
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from numbers import Integral
from typing import Any, TypeVar, cast

from exactsig.errors import InputError
from exactsig.formulas import Formula, formula, number
from exactsig.numbers import FLOAT_FORMATS, Value, float_format

T = TypeVar("T")

REQUIRED: Any = object()
MAX_INTEGER = 10**100


def shown(raw: object) -> str:
    """A user's entry, cut short for a message."""
    if isinstance(raw, int) and abs(raw) > MAX_INTEGER:
        return "a very large integer"
    return str(raw)[:40] if isinstance(raw, Decimal) else reprlib.repr(raw)


def suggestion(word: object, options: Collection[str]) -> str:
    """The end of a message about a `word` that is not among `options`."""
    by_lower_case = {option.lower(): option for option in options}
    close = difflib.get_close_matches(str(word)[:100].lower(), by_lower_case, n=1)
    if close:
        return f"did you mean {by_lower_case[close[0]]!r}?"
    return "expected one of " + ", ".join(options)


def as_number(raw: Any) -> Value:
    if isinstance(raw, Value):
        return raw
    if raw is None or isinstance(raw, bool | list | tuple | dict):
        raise InputError(f"expected a number, not {shown(raw)}")
    return Value(raw) if isinstance(raw, int | float | Decimal) else number(raw)


def as_integer(raw: Any, minimum: int | None = None) -> int:
    if isinstance(raw, Integral) and not isinstance(raw, bool):
        whole = int(raw)
    else:
        rational = as_number(raw).rational
        if rational is None or rational.q != 1:
            raise InputError(f"expected a whole number, not {shown(raw)}")
        whole = int(rational.p)
    if abs(whole) > MAX_INTEGER:
        raise InputError("expected a whole number of at most 100 digits")
    if minimum is not None and whole < minimum:
        raise InputError(f"must be at least {minimum}, not {whole}")
    return whole


def is_list(raw: object) -> bool:
    """Whether `raw` is a list, a tuple, a range or an array with at least one axis."""
    return isinstance(raw, list | tuple | range) or getattr(raw, "ndim", 0) > 0


def as_list(raw: Any, convert: Callable[[Any], T]) -> list[T]:
    if not is_list(raw):
        raise InputError(f"expected a list, not {shown(raw)}")
    items: list[T] = []
    try:
        for entry in raw.tolist() if hasattr(raw, "tolist") else raw:
            items.append(convert(entry))
    except InputError as error:
        raise type(error)(f"entry {len(items) + 1}: {error}") from None
    return items


def as_numbers(raw: Any) -> list[Value]:
    return as_list(raw, as_number)


def as_matrix(raw: Any) -> list[list[Value]]:
    rows = as_list(raw, as_numbers)
    for position, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(f"row {position} has length {len(row)}, but row 1 has length {len(rows[0])}")
    return rows


def as_interval(raw: Any) -> tuple[Value, Value]:
    ends = as_numbers(raw)
    if len(ends) != 2:
        raise InputError(f"expected two ends [a, b], not {shown(raw)}")
    if not ends[0] < ends[1]:
        raise InputError(f"the interval is reversed or empty: {shown(raw[0])} is not below {shown(raw[1])}")
    return ends[0], ends[1]


def as_choice(raw: Any, options: Collection[str]) -> str:
    """The option that `raw` spells, in any letter case."""
    if isinstance(raw, str):
        for option in options:
            if option.lower() == raw.strip().lower():
                return option
    raise InputError(f"{shown(raw)} is unknown; {suggestion(raw if isinstance(raw, str) else '', options)}")


def as_dtype(raw: Any) -> str:
    """The name of a float type, given as text or as a NumPy, JAX or PyTorch type."""
    if isinstance(raw, str):
        return as_choice(raw, FLOAT_FORMATS)
    return next(name for name, form in FLOAT_FORMATS.items() if form == float_format(raw))


def as_flag(raw: Any) -> bool:
    if not isinstance(raw, bool):
        raise InputError(f"expected true or false, not {shown(raw)}")
    return raw


class Fields:
    """A table of a problem. A reader returns its `default`, unconverted, when the key is absent."""

    def __init__(self, data: Any, allowed: Collection[str], prefix: str = "") -> None:
        if not isinstance(data, Mapping):
            raise InputError(f"{prefix.rstrip('.') or 'a problem'} must be a table, not {shown(data)}")
        for key in data:
            if key not in allowed:
                where = f" in {prefix.rstrip('.')}" if prefix else ""
                raise InputError(f"unknown field {shown(key)}{where}; {suggestion(key, allowed)}")
        self.data = dict(data)
        self._allowed, self._prefix = allowed, prefix

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    @contextmanager
    def naming(self, key: str) -> Iterator[None]:
        """Put the field's name before any input error raised inside."""
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self._prefix}{key}: {error}") from None

    def raw(self, key: str, default: Any = REQUIRED) -> Any:
        if key in self:
            return self.data[key]
        if default is REQUIRED:
            raise InputError(f"the field {self._prefix + key!r} is missing")
        return default

    def read(self, key: str, convert: Callable[[Any], T], default: Any = REQUIRED) -> T:
        if key not in self and default is not REQUIRED:
            return cast(T, default)
        raw = self.raw(key)
        with self.naming(key):
            return convert(raw)

    def table(self, key: str, allowed: Collection[str]) -> "Fields":
        inner = self.raw(key)
        for name in inner if isinstance(inner, Mapping) else ():
            if name not in allowed and name in self._allowed:
                raise InputError(
                    f"the field {name!r} is inside {key}; in TOML, put it above the line [{key}]"
                )
        return Fields(inner, allowed, f"{self._prefix}{key}.")

    def number(self, key: str, default: Any = REQUIRED) -> Value:
        return self.read(key, as_number, default)

    def integer(self, key: str, default: Any = REQUIRED, *, minimum: int | None = None) -> int:
        return self.read(key, lambda raw: as_integer(raw, minimum), default)

    def flag(self, key: str, default: bool = False) -> bool:
        return self.read(key, as_flag, default)

    def dtype_of(self, key: str, default: str | None = None) -> str | None:
        return self.read(key, as_dtype, default)

    def numbers(self, key: str, default: Any = REQUIRED) -> list[Value]:
        return self.read(key, as_numbers, default)

    def matrix(self, key: str, default: Any = REQUIRED) -> list[list[Value]]:
        return self.read(key, as_matrix, default)

    def interval(self, key: str, default: Any = REQUIRED) -> tuple[Value, Value]:
        return self.read(key, as_interval, default)

    def formula(self, key: str, variables: Sequence[str] = ("x",), default: Any = REQUIRED) -> Formula:
        """A formula in `variables`. Here a `default`, such as "1", is converted too."""
        raw = self.raw(key, default)
        with self.naming(key):
            if isinstance(raw, bool | list | tuple | dict):
                raise InputError(f"expected a formula, not {shown(raw)}")
            return formula(raw, tuple(variables))

    def choice(self, key: str, options: Collection[str], default: Any = REQUIRED) -> str:
        return self.read(key, lambda raw: as_choice(raw, options), default)

    def choices(self, key: str, options: Collection[str], default: Any = REQUIRED) -> list[str]:
        """One option or a list of them, without repeats."""

        def convert(raw: Any) -> list[str]:
            chosen = [as_choice(entry, options) for entry in (raw if is_list(raw) else [raw])]
            if not chosen:
                raise InputError("is empty; expected some of " + ", ".join(options))
            return list(dict.fromkeys(chosen))

        return self.read(key, convert, default)
