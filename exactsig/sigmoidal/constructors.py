"""Building the operators of [CS] from a user's input."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from exactsig.calculus import Function
from exactsig.errors import InputError, LimitError
from exactsig.formulas import Formula, FormulaLike, NumberLike, formula, number
from exactsig.numbers import Value
from exactsig.sigmoidal import kernels
from exactsig.sigmoidal.kernels import Kernel
from exactsig.sigmoidal.kernels.base import whole
from exactsig.sigmoidal.line import ADVICE, Line, extension
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.series import average_series, slope_series
from exactsig.sigmoidal.targets import require_bounded

MAX_W_BITS = 1000
MAX_N = 10**18
OPERATORS = ("S", "G", "F", "N")

Interval = Sequence[NumberLike]


def sigmoidal_series(
    f: FormulaLike, kernel: Kernel | str, w: NumberLike, interval: Interval, N: int | None = None
) -> Operator:
    """S_w f of Definition 2.5, or with N only its terms with |k| <= N.

    >>> s = sigmoidal_series("x**3", "bspline(4)", w=10, interval=(0, 1))
    >>> s.coefficients[3]
    <exact 7/250>
    """
    return approximate("S", f, kernel, w, interval, N)


def sigmoidal_network(
    f: FormulaLike, kernel: Kernel | str, w: NumberLike, interval: Interval, N: int | None = None
) -> Operator:
    """G_w f of Section 3, or with N the G_{N,w} f of (10): a neuron takes the place of the constant f(a)."""
    return approximate("G", f, kernel, w, interval, N)


def multiresolution_series(
    f: FormulaLike, kernel: Kernel | str, j: int, interval: Interval, N: int | None = None
) -> Operator:
    """S_j f of Theorem 4.3, which is S_w f at w = 2**j, or with N the S_{N,j} f."""
    return approximate("S", f, kernel, dyadic_weight(j), interval, N)


def quasi_interpolant(
    f: FormulaLike,
    kernel: Kernel | str,
    w: NumberLike,
    interval: Interval | None = None,
    N: int | None = None,
    extend: bool | None = None,
) -> Operator:
    """F_w f of Section 5, or with N the network N_{N,w} f of Theorem 5.4.

    They use f on the whole line. With `extend`, or if f is undefined or unbounded at some point outside the
    interval, they use the continuous extension of f from the interval.
    """
    return approximate("F" if N is None else "N", f, kernel, w, interval, N, extend)


def dyadic_weight(j: int) -> int:
    return 1 << whole("j", j, 0, MAX_W_BITS - 1)


def approximate(
    operator: str,
    f: FormulaLike,
    kernel: Kernel | str,
    w: NumberLike,
    interval: Interval | None = None,
    N: int | None = None,
    extend: bool | None = None,
) -> Operator:
    """The operator with the letter S, G, F or N. F with N given is N."""
    with _naming("kernel"):
        phi = kernels.kernel(kernel)
    phi.require(operator, truncated=N is not None)
    weight = _weight(w)
    if N is None and operator == "N":
        raise InputError("N: the operator N needs it, to keep the terms with |k| <= N")
    N = None if N is None else whole("N", N, 0, MAX_N)
    kept, ends = None if N is None else range(-N, N + 1), None if interval is None else _ends(interval)
    if ends is None and (operator in "SG" or extend):
        raise InputError(f"interval: {'extend' if extend else 'the operator ' + operator} needs one")
    if extend is not None and operator in "SG":
        raise InputError("extend: S and G use f on the interval alone, so there is nothing to extend")
    with _naming("f"):
        target = formula(f)
        function = None if ends is None else Function(target, *ends)
        if function is not None and operator in "SG":
            return Operator(
                operator, phi, weight, N, slope_series(function, phi, weight, kept), function, None
            )
        line, notes = _on_the_line(target, function, extend, phi)
    series = average_series(line, phi, weight, kept)
    if phi.support is None and not line.is_bounded:
        notes.append(
            "f may be unbounded, which the theorems on F and N exclude, but every integral converges"
        )
    return Operator("F" if N is None else "N", phi, weight, N, series, function, line, notes)


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{field}: {error}") from None


def _weight(w: NumberLike) -> Value:
    with _naming("w"):
        weight = number(w)
        if weight.sign() != 1:
            raise InputError(f"must be positive, not {weight!s:.40}")
        if not Value(2) ** -MAX_W_BITS < weight < Value(2) ** MAX_W_BITS:
            raise LimitError(f"must lie between 2**-{MAX_W_BITS} and 2**{MAX_W_BITS}")
    return weight


def _ends(interval: Interval) -> tuple[Value, Value]:
    with _naming("interval"):
        if isinstance(interval, str) or not hasattr(interval, "__len__") or len(interval) != 2:
            raise InputError("expected two ends (a, b)")
        a, b = map(number, interval)
        if not a < b:
            raise InputError(f"it is reversed or empty: {a!s:.40} is not below {b!s:.40}")
    return a, b


def _on_the_line(
    target: Formula, function: Function | None, extend: bool | None, phi: Kernel
) -> tuple[Line, list[str]]:
    reason = ""
    if function is not None:
        require_bounded(function)
    if not extend:
        line = Line(target)
        try:
            is_proved = line.require_defined()
        except LimitError:
            raise
        except InputError as error:
            if function is None or extend is False:
                raise InputError(f"{error}; {ADVICE}") from None
            reason = f", since {error}"
        else:
            # A kernel of compact support meets only the stretches of f that are examined as they are used.
            return line, [] if is_proved or phi.support else ["assumed: f is real on the whole line"]
    assert function is not None
    line = Line(extension(function), (function.left - 1, function.right + 1))
    return line, [f"f is extended from the interval, falling linearly to 0 within 1 of each end{reason}"]
