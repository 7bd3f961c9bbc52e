"""A problem as its kind's solver sees it."""

import difflib
import importlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from flint import arb, arb_poly

from exactsig.errors import InputError
from exactsig.numbers import Value, bits_for
from exactsig.reference.fields import Fields, shown
from exactsig.reference.files import (
    MAX_PROBLEM_BYTES,
    PathLike,
    parse_json,
    parse_toml,
    read_text,
    reading,
    suffix_of,
)
from exactsig.reference.points import Landmarks, Points, read_points

ProblemLike = PathLike | Mapping[str, Any]


class Piece(NamedTuple):
    """Strictly between left and right, a function is within `error` of polynomial(x - centre)."""

    left: arb
    right: arb
    centre: arb
    polynomial: arb_poly
    error: arb


Expansion = Callable[[Any], Iterable[Piece]]
"""An array of points -> disjoint pieces in ascending order, wherever the points are dense enough to repay them."""

Enclosures = Callable[[list[arb]], list[arb]]
"""Balls around points -> balls around the values there, with NaN for a value whose grade is not certified."""

KINDS = ("integral", "approximation", "kernel", "risk", "minimum")
_SUFFIX = re.compile(r"\.[a-z]{2,}$", re.IGNORECASE)


@dataclass(frozen=True)
class Pointwise:
    """One value for each of the problem's points, still to be computed."""

    function: Callable[[list[Any]], Sequence[Value]]
    points: Points
    expansions: Sequence[Expansion] = ()
    enclosures: Enclosures | None = None


class Problem(Fields):
    """The fields of a problem, what is asked of it, and what its solver has to remark.

    `dtype` is the float type to which generated points are rounded when they name none themselves.
    """

    def __init__(
        self, source: ProblemLike, digits: int = 30, exact: bool = False, dtype: str | None = None
    ) -> None:
        if isinstance(source, str | os.PathLike):
            data, folder = _read_file(Path(source)), Path(source).parent
        else:
            data, folder = source, Path()
        self.kind = _kind_of(data)
        super().__init__(data, ("kind", *self._solver.FIELDS))
        request = Fields({"digits": digits, "dtype": dtype}, ("digits", "dtype"))
        self.digits = request.integer("digits", minimum=1)
        self.dtype = request.dtype_of("dtype")
        bits_for(self.digits)  # Refuses too many digits before any work is done.
        self.exact = exact
        self.points: Points | None = None
        self.notes: list[str] = []
        self.unfinished: str | None = None
        for key, is_given in (("network", _is_weights), ("target", _is_teacher)):
            if is_given(self.data.get(key)):
                self._include_weights(key, folder)
        self._include_points(folder)

    @property
    def _solver(self) -> ModuleType:
        return importlib.import_module(f"exactsig.reference.kinds.{self.kind}")

    def solve(self) -> dict[str, Any]:
        """The results, with nothing refined yet."""
        results: dict[str, Any] = self._solver.solve(self)
        return results

    def at_points(
        self,
        function: Callable[[list[Any]], Sequence[Value]],
        dimension: int = 1,
        landmarks: Landmarks | None = None,
        expansions: Sequence[Expansion] = (),
        enclosures: Enclosures | None = None,
    ) -> Pointwise:
        """The result that is `function` of the field `points`, which is called on batches of them.

        A point is a Value in one dimension and a tuple of Values in more. `landmarks()` gives the points
        around which `hard = true` gathers floats. `expansions` speed up large tables of floats, each on
        the points that those before it left open. `enclosures` speed up tables of digits.
        """
        if self.points is None:
            self.points = read_points(self, dimension, landmarks, self.dtype)
        if self.points.dimension != dimension:
            raise InputError(f"points: expected points of dimension {dimension}")
        return Pointwise(function, self.points, expansions, enclosures)

    def _include_weights(self, key: str, folder: Path) -> None:
        """Put the weights of a file or a model in place of it, so that a table can hold its whole problem."""
        from exactsig.reference.weights import read_weights

        source = self.data[key]
        with self.naming(key):
            is_file = isinstance(source, str | os.PathLike)
            self.data[key] = read_weights(folder / source if is_file else source)

    def _include_points(self, folder: Path) -> None:
        points = self.data.get("points")
        if not isinstance(points, Mapping) or "file" not in points:
            return
        from exactsig.reference.arrays import read_named_array

        with self.naming("points.file"):
            if not isinstance(points["file"], str | os.PathLike) or "list" in points:
                raise InputError("expected a file's name, and no list beside it")
            listed = read_named_array(folder / points["file"], "points")
        self.data["points"] = {key: points[key] for key in points if key != "file"} | {"list": listed}


def _is_weights(source: Any) -> bool:
    return not (source is None or isinstance(source, Mapping) or hasattr(source, "half_space_sum"))


def _is_teacher(source: Any) -> bool:
    """A file or a model, as opposed to a formula, which never ends in a dot and a word."""
    if isinstance(source, str):
        return bool(_SUFFIX.search(source[-20:]))
    return isinstance(source, os.PathLike) or hasattr(source, "state_dict") or hasattr(source, "coefs_")


def _read_file(path: Path) -> Any:
    parse = parse_toml if suffix_of(path, (".toml", ".json")) == ".toml" else parse_json
    with reading(path, MAX_PROBLEM_BYTES):
        return parse(read_text(path))


def _kind_of(data: Any) -> str:
    if not isinstance(data, Mapping):
        raise InputError(f"a problem is a path or a table of fields, not {shown(data)}")
    if "kind" not in data:
        if "results" in data:
            raise InputError("this is a table, not a problem; 'exactsig verify' solves its problem again")
        alike = difflib.get_close_matches("kind", [str(key)[:20] for key in data], n=1, cutoff=0.75)
        hint = f"is {alike[0]!r} meant for it?" if alike else "it is one of " + ", ".join(KINDS)
        raise InputError(f"the field 'kind' is missing; {hint}")
    return Fields(data, data).choice("kind", KINDS)
