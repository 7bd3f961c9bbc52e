"""Operators as SymPy expressions. Importing this module imports SymPy."""

from typing import Any

import sympy
from flint import arb

from exactsig.errors import InputError, LimitError
from exactsig.formulas import as_polynomial, derivative, exact_coefficients
from exactsig.numbers import Value, bits_for, mpmath_precision, refine_all
from exactsig.sigmoidal.kernels import Fejer, Kernel, SplineScaling
from exactsig.sigmoidal.operator import Operator
from exactsig.sigmoidal.sums.spline import SplineSum
from exactsig.sigmoidal.terms.runs import hull

MAX_TERMS = 20_000

_x, _y, _k = sympy.Symbol("x"), sympy.Symbol("y"), sympy.Symbol("k", integer=True)


def expression(operator: Operator, digits: int) -> Any:
    """See `Operator.to_sympy`."""
    kernel, w, indices = operator.kernel, operator.w.to_sympy(digits), operator.series.indices
    with mpmath_precision(53):
        if isinstance(kernel, SplineScaling):
            return _scaling_sum(operator, kernel, digits)
        if indices is None:
            return _infinite(operator, w, digits)
        _check_length(indices)
        sigma = kernel.sympy_form("sigma", _x)
        basis = sigma if operator.name in "SG" else sigma.xreplace({_x: _x + 1}) - sigma
        series = _weighted(operator.coefficients.all(), basis, w, digits)
        if operator.name not in "SG":
            return series
        a = operator.function.left
        constant = operator.function(a).to_sympy(digits)
        if operator.name == "G":
            constant *= sigma.xreplace({_x: w * (_x - a.to_sympy(digits) + 1)})
        return series + constant


def _check_length(indices: range) -> None:
    if indices.stop - indices.start > MAX_TERMS:
        raise LimitError(f"a SymPy expression is limited to {MAX_TERMS:,} terms")


def _weighted(coefficients: dict[int, Value], basis: Any, w: Any, digits: int) -> Any:
    refine_all(coefficients.values(), digits)
    numbers = {k: c.to_sympy(digits) for k, c in coefficients.items()}
    return sympy.Add(*(c * basis.xreplace({_x: w * _x - k}) for k, c in numbers.items() if not c.is_zero))


def _infinite(operator: Operator, w: Any, digits: int) -> Any:
    """The definition, with its integrals unevaluated."""
    kernel: Kernel = operator.kernel
    phi = kernel.sympy_form("phi", _y).xreplace({_y: w * _y - _k})
    if operator.name == "F":
        mean = w * sympy.Integral(
            phi * operator.formula.to_sympy().xreplace({_x: _y}), (_y, -sympy.oo, sympy.oo)
        )
        return sympy.Sum(mean * kernel.to_sympy("psi").xreplace({_x: w * _x - _k}), (_k, -sympy.oo, sympy.oo))
    function = operator.function
    slope = derivative(operator.formula).to_sympy().xreplace({_x: _y})
    limits = (_y, function.left.to_sympy(digits), function.right.to_sympy(digits))
    start = function(function.left).to_sympy(digits)
    if isinstance(kernel, Fejer):
        return start + sympy.Integral(
            slope * kernel.sympy_form("C", _x).xreplace({_x: w * (_x - _y)}), limits
        )
    term = sympy.Integral(phi * slope, limits) * kernel.sympy_form("sigma", _x).xreplace({_x: w * _x - _k})
    return start + sympy.Sum(term, (_k, -sympy.oo, sympy.oo))


def _scaling_sum(operator: Operator, kernel: SplineScaling, digits: int) -> Any:
    """σ has no closed form, so this is a sum of B-spline sigmoids, without those too small for `digits`."""
    series, function, w = operator.series.sum, operator.function, operator.w.to_sympy(digits)
    assert isinstance(series, SplineSum) and series.slopes is not None
    reach, slopes = 2 * kernel.weights.reach(bits_for(digits)) + kernel.r + 2, series.slopes
    first, last = (int(hull(operator.w * end)[0].floor()) for end in (function.left, function.right))
    ks = range(first - reach, last + reach + 1)
    _check_length(ks)

    def enclose(some: list[int]) -> list[arb]:
        balls = slopes.balls(ks)
        return [balls[k - ks.start] for k in some]

    values = Value.vector(enclose, ks, operator.grade, reach=0)
    sigma = series.kernel.sympy_form("sigma", _x)
    total = _weighted(dict(zip(ks, values, strict=True)), sigma, w, digits)
    start = function(function.left).to_sympy(digits)
    if operator.extra_neuron is None:
        return total + start
    shifted = sigma.xreplace({_x: _x - operator.extra_neuron[0].to_sympy(digits)})
    return total + start * _weighted(
        {m: kernel.weight(m) for m in range(-reach // 2, reach // 2)}, shifted, w, digits
    )


def interior_coefficient(operator: Operator) -> Any:
    """See `Operator.interior_coefficient`."""
    integrand = derivative(operator.formula) if operator.name in "SG" else operator.formula
    polynomial = as_polynomial(integrand)
    coefficients = (
        exact_coefficients(integrand) if polynomial is None else list(map(Value, polynomial.coeffs()))
    )
    if coefficients is None:
        raise InputError("f: a closed form in k and w needs a polynomial")
    if operator.name in "SG" and operator.kernel.support is None:
        raise InputError(f"kernel: {operator.kernel} has no compact support, so no coefficient is interior")
    k, w = sympy.symbols("k w")
    moments = [operator.kernel.moment(j).to_sympy() for j in range(len(coefficients))]
    # The integral of φ(u) g((k + u)/w) du, by the binomial theorem.
    terms = (
        c.to_sympy() * sympy.binomial(n, j) * moments[j] * k ** (n - j) / w ** (n + (operator.name in "SG"))
        for n, c in enumerate(coefficients)
        for j in range(n + 1)
    )
    return sympy.Add(*terms)


def definition_latex(operator: Operator) -> str:
    """The operator's definition, with its data filled in."""
    w, indices = sympy.latex(operator.w.to_sympy(6)), operator.series.indices
    over = r"\sum_{k \in \mathbb{Z}}" if indices is None else rf"\sum_{{k={indices[0]}}}^{{{indices[-1]}}}"
    if operator.name in "SG":
        a, b = (sympy.latex(end.to_sympy(6)) for end in (operator.function.left, operator.function.right))
        start = rf"f({a})" + (rf"\,\sigma(w(x - ({a}) + 1))" if operator.name == "G" else "")
        body = rf"{start} + {over} \Big[\int_{{{a}}}^{{{b}}} \phi(wy - k) f'(y)\,dy\Big] \sigma(wx - k)"
    else:
        body = rf"{over} w \Big[\int_{{\mathbb{{R}}}} \phi(wy - k) f(y)\,dy\Big] \psi(wx - k)"
    name = operator.kernel.name[:80].replace("_", " ")
    return rf"${body},\quad f(x) = {sympy.latex(operator.formula.to_sympy())},\ w = {w},\ \phi = \text{{{name}}}$"
