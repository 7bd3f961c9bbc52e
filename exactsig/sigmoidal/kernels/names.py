"""Kernels by the names that problem files use."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from exactsig.errors import InputError
from exactsig.formulas import number
from exactsig.sigmoidal.kernels.base import Kernel
from exactsig.sigmoidal.kernels.bspline import BSpline
from exactsig.sigmoidal.kernels.custom import custom_kernel, known_keys
from exactsig.sigmoidal.kernels.fejer import Fejer
from exactsig.sigmoidal.kernels.gompertz import Gompertz
from exactsig.sigmoidal.kernels.logistic import Logistic, Tanh
from exactsig.sigmoidal.kernels.scaling import SplineScaling


def _integer(text: str) -> int:
    value = number(text).rational
    if value is None or value.q != 1:
        raise InputError(f"{text.strip()} is not a whole number")
    return int(value.p)


# Each kernel's usual spelling, its number of parameters, and its constructor on their text.
_KERNELS: dict[str, tuple[str, int, Callable[..., Kernel]]] = {
    "bspline": ("bspline(n)", 1, lambda order: BSpline(_integer(order))),
    "fejer": ("fejer", 0, Fejer),
    "logistic": ("logistic", 0, Logistic),
    "tanh": ("tanh", 0, Tanh),
    "gompertz": ("gompertz(alpha, beta)", 2, Gompertz),
    "splinescaling": ("spline_scaling(r)", 1, lambda r: SplineScaling(_integer(r))),
}


def kernel(source: str | Mapping[str, Any] | Kernel) -> Kernel:
    """The kernel that a text names. Letter case, hyphens and underscores in the name don't matter.

    A mapping holds the arguments of `custom_kernel`.

    >>> kernel("B-Spline(4)")
    kernel('bspline(4)')
    """
    if isinstance(source, Kernel):
        return source
    if isinstance(source, Mapping):
        return custom_kernel(**known_keys("kernel", source, ("phi", "sigma", "support", "decay")))
    if not isinstance(source, str):
        raise InputError(
            f"kernel must be a Kernel or a name such as 'bspline(4)', not {type(source).__name__}"
        )
    return _named(source.strip())


@lru_cache(maxsize=64)
def _named(text: str) -> Kernel:
    head, bracket, rest = text.partition("(")
    name = re.sub(r"[\s_-]", "", head).casefold().replace("é", "e")
    if name not in _KERNELS:
        close = get_close_matches(name[:40], _KERNELS, n=1)
        known = ", ".join(spelling for spelling, _, _ in _KERNELS.values())
        hint = f"Did you mean {_KERNELS[close[0]][0]}?" if close else f"The kernels are {known}."
        raise InputError(f"unknown kernel {text[:40]!r}. {hint}")
    spelling, count, build = _KERNELS[name]
    parameters = rest[:-1].split(",") if rest[:-1].strip() else []
    if len(parameters) != count or (bracket and not rest.endswith(")")):
        raise InputError(f"kernel {text[:40]!r} should be written {spelling}")
    return build(*parameters)
