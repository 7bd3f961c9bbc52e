"""SymPy expressions for a kernel and what derives from it."""

from typing import Any

import sympy

from exactsig.errors import InputError
from exactsig.sigmoidal.kernels.base import Kernel
from exactsig.sigmoidal.kernels.fejer import Fejer


def expression(kernel: Kernel, what: str) -> Any:
    """See `Kernel.to_sympy`."""
    x, y, v = sympy.symbols("x y v")
    match what:
        case "phi" | "sigma":
            return kernel.sympy_form(what, x)
        case "psi":
            return kernel.sympy_form("sigma", x + 1) - kernel.sympy_form("sigma", x)
        case "fourier":
            return kernel.sympy_form(what, v)
        case "k_phi" | "k_phi_psi":
            return _bivariate(kernel, x, y, mixed=what == "k_phi_psi")
    raise InputError(f"what must be phi, sigma, psi, fourier, k_phi or k_phi_psi, not {what!r}")


def _bivariate(kernel: Kernel, x: Any, y: Any, mixed: bool) -> Any:
    if isinstance(kernel, Fejer):
        if mixed:
            return kernel.sympy_form("C", x - y + 1) - kernel.sympy_form("C", x - y)
        return kernel.sympy_form("k", x - y)
    first, second = expression(kernel, "psi" if mixed else "phi"), kernel.sympy_form("phi", y)
    k = sympy.Symbol("k", integer=True)
    term = (first * second).xreplace({x: x - k, y: y - k})
    if kernel.support is None:
        return sympy.Sum(term, (k, -sympy.oo, sympy.oo))
    shifts = range(-int(kernel.support[1].ceil()), 1 - int(kernel.support[0].floor()))
    return sympy.Add(*(term.xreplace({k: sympy.floor(y) + shift}) for shift in shifts))
