"""Reading and writing whole files, with errors that name the file."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from exactsig.errors import ExactsigError, InputError, LimitError

PathLike = str | os.PathLike[str]

MAX_PROBLEM_BYTES = 64 * 2**20
MAX_DATA_BYTES = 2**30
# A key a.b.c... of over 100 parts, on which tomllib takes quadratic time and memory.
_DEEP_KEY = r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}"""


@contextmanager
def reading(path: Path, limit: int = MAX_DATA_BYTES) -> Iterator[None]:
    """Check the file's size, and put its name before any error met while it is read."""
    try:
        if path.stat().st_size > limit:
            raise LimitError(f"the file is past the limit of {limit // 2**20} MiB")
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except RecursionError:
        raise LimitError(f"{path}: the nesting is too deep") from None


@contextmanager
def parsing(expected: str) -> Iterator[None]:
    """Around another library's reader, which may raise anything on a damaged file."""
    try:
        yield
    except ExactsigError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0].partition(". ")[0][:120]
        raise InputError(f"not a valid {expected}: {reason}") from None


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as UTF-8") from None
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def suffix_of(path: Path, allowed: tuple[str, ...]) -> str:
    suffix = path.suffix.lower()
    if suffix not in allowed:
        raise InputError(f"{path}: the name must end in {', '.join(allowed[:-1])} or {allowed[-1]}")
    return suffix


def parse_json(text: str) -> Any:
    """JSON whose numbers keep their decimal value."""
    try:
        return json.loads(text, parse_float=_decimal, parse_int=_integer, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"invalid JSON: {error}{_excerpt(text, error)}") from None


def parse_toml(text: str) -> dict[str, Any]:
    """TOML whose numbers keep their decimal value."""
    import tomllib

    if text.count(".") >= 100 and re.search(_DEEP_KEY, text):
        raise LimitError("the nesting is too deep")
    try:
        return tomllib.loads(text, parse_float=_decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"invalid TOML: {error}{_excerpt(text, error)}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("an integer is too long for TOML; put it in quotes") from None


def _excerpt(text: str, error: Exception) -> str:
    """The place that a parser names, escaped, so that curly quotes and odd spaces show."""
    place = re.search(r"line (\d+),? column (\d+)", str(error))
    if place is None:
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
    return f", near {line[max(column - 30, 0) : column + 30]!a}"


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except InvalidOperation:
        raise LimitError(f"the exponent of {text[:40]} is too large") from None


def _integer(text: str) -> int | Decimal:
    # int() refuses long text, and takes quadratic time on it.
    return int(text) if len(text) < 600 else Decimal(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise InputError(f"the key {key[:40]!r} appears twice")
            seen.add(key)
    return table


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a draft beside `path`, which takes its place once it is whole, and is removed otherwise."""
    target = path.resolve()
    draft = target.with_name(f".exactsig-{os.urandom(6).hex()}.part")
    try:
        try:
            with draft.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
