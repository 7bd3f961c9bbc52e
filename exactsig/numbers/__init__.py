"""Graded real numbers, the precision loop, correct rounding and conversions."""

from exactsig.numbers.algebraic import polynomial_sum, real_roots
from exactsig.numbers.balls import ball_sign, integer_power, magnitude_bits, rational_ends
from exactsig.numbers.context import mpmath_precision, precision, series_terms, suspended, working_bits
from exactsig.numbers.node import FUNCTIONS, Grade, enclose_all
from exactsig.numbers.pickling import dumps, loads
from exactsig.numbers.rationals import (
    check_size,
    exact_sum,
    is_number,
    simplest_between,
    to_fraction,
    to_rational,
)
from exactsig.numbers.refinement import bits_for, refine_all
from exactsig.numbers.rounding import FLOAT_FORMATS, FloatFormat, float_format, nearest_float
from exactsig.numbers.value import PI, Value

__all__ = [
    "FLOAT_FORMATS",
    "FUNCTIONS",
    "PI",
    "FloatFormat",
    "Grade",
    "Value",
    "ball_sign",
    "bits_for",
    "check_size",
    "dumps",
    "enclose_all",
    "exact_sum",
    "float_format",
    "integer_power",
    "is_number",
    "loads",
    "magnitude_bits",
    "mpmath_precision",
    "nearest_float",
    "polynomial_sum",
    "precision",
    "rational_ends",
    "real_roots",
    "refine_all",
    "series_terms",
    "simplest_between",
    "suspended",
    "to_fraction",
    "to_rational",
    "working_bits",
]
