"""Formulas: reading them without `eval`, and evaluating them exactly, on balls, and as series."""

from exactsig.formulas.analytic import enclose_analytic
from exactsig.formulas.derivatives import derivative, outer_slope
from exactsig.formulas.evaluation import enclose, evaluate
from exactsig.formulas.identities import in_simpler_terms, vanishes_around
from exactsig.formulas.polynomials import as_multivariate, as_polynomial, exact_coefficients, from_polynomial
from exactsig.formulas.program import integer_exponent
from exactsig.formulas.ratios import as_rational_function
from exactsig.formulas.reading import FormulaLike, NumberLike, formula, number, relation
from exactsig.formulas.samples import samples
from exactsig.formulas.series import complex_taylor, taylor
from exactsig.formulas.tree import (
    ONE,
    ZERO,
    Formula,
    add,
    build,
    call,
    constant,
    deflate,
    is_natural,
    maximum,
    minimum,
    multiply,
    nodes,
    replace,
    rewrite,
    select,
    select_name,
    split_coefficient,
    substitute,
    variable,
)

__all__ = [
    "ONE",
    "ZERO",
    "Formula",
    "FormulaLike",
    "NumberLike",
    "add",
    "as_multivariate",
    "as_polynomial",
    "as_rational_function",
    "build",
    "call",
    "complex_taylor",
    "constant",
    "deflate",
    "derivative",
    "enclose",
    "enclose_analytic",
    "evaluate",
    "exact_coefficients",
    "formula",
    "from_polynomial",
    "in_simpler_terms",
    "integer_exponent",
    "is_natural",
    "maximum",
    "minimum",
    "multiply",
    "nodes",
    "number",
    "outer_slope",
    "relation",
    "replace",
    "rewrite",
    "samples",
    "select",
    "select_name",
    "split_coefficient",
    "substitute",
    "taylor",
    "vanishes_around",
    "variable",
]
