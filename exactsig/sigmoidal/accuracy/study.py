"""A convergence study: the error, its bound and the observed order, over a list of w."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactsig.errors import InputError, Undecided
from exactsig.formulas import FormulaLike, NumberLike
from exactsig.numbers import Value
from exactsig.progress import track
from exactsig.sigmoidal import kernels
from exactsig.sigmoidal.accuracy.bounds import error_bound
from exactsig.sigmoidal.accuracy.errors import l1_error, l2_error, sup_error
from exactsig.sigmoidal.constructors import approximate
from exactsig.sigmoidal.kernels import Condition, Kernel
from exactsig.sigmoidal.operator import Operator

_NORMS: dict[str, Callable[[Operator], Value]] = {"sup": sup_error, "l1": l1_error, "l2": l2_error}


class Row(NamedTuple):
    """`order` is the p for which the error fell like w**-p since the row before."""

    w: Value
    error: Value
    bound: Value | None
    order: Value | None


@dataclass(frozen=True)
class Study:
    rows: list[Row]

    def table(self, digits: int = 6) -> str:
        cells = [("w", "error", "bound", "order")]
        for w, *rest in self.rows:
            error, bound, order = ("-" if value is None else value.digits(digits) for value in rest)
            cells.append((str(w), error, bound, order))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)

    def __repr__(self) -> str:
        return self.table()


def convergence(
    f: FormulaLike,
    kernel: Kernel | str,
    w: Iterable[NumberLike],
    interval: Sequence[NumberLike],
    *,
    operator: str | None = None,
    N: int | Callable[[Any], int] | None = None,
    extend: bool | None = None,
    norm: str = "sup",
) -> Study:
    """The error in the norm "sup", "l1" or "l2" for each w. `N` may be a function of w.

    The operator is S by default, or F for a kernel that is no partition of unity.

    >>> convergence("x**2", "bspline(2)", [10, 20], (0, 1))
    w   error      bound      order
    10  0.0483333  0.100000   -
    20  0.0245833  0.0500000  0.975338
    """
    if norm not in _NORMS:
        raise InputError(f"norm must be one of {', '.join(_NORMS)}, not {norm!r}")
    if isinstance(w, str) or not isinstance(w, Iterable):
        raise InputError("w must be a list of numbers")
    found = kernels.kernel(kernel)
    name = operator or ("S" if is_partition(found) else "F" if N is None else "N")
    rows: list[Row] = []
    for given in track(list(w), "convergence study"):
        built = approximate(name, f, found, given, interval, N(given) if callable(N) else N, extend)
        weight, error = built.w, _NORMS[norm](built)
        rows.append(
            Row(weight, error, _bound(built, norm), _order(rows[-1], weight, error) if rows else None)
        )
    return Study(rows)


def is_partition(kernel: Kernel) -> bool:
    """Whether the kernel is one for S and G, and not for F and N alone."""
    return kernel.check(Condition.PARTITION).holds is not False


def _bound(operator: Operator, norm: str) -> Value | None:
    try:
        bound = error_bound(operator)
    except Undecided:
        return None
    length = operator.function.right - operator.function.left
    return bound * {"sup": Value(1), "l1": length, "l2": length.apply("sqrt")}[norm]


def _order(before: Row, w: Value, error: Value) -> Value | None:
    if not (before.error.sign() and error.sign() and w.compare(before.w)):
        return None
    return (before.error / error).apply("log") / (w / before.w).apply("log")
