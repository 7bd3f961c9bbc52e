import decimal
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from exactsig.errors import Undecided
from exactsig.numbers import Value


def certified(fraction):
    return Value.computed(lambda: Value(fraction).ball() * arb.pi() / arb.pi())


def test_decimals_agree_with_the_decimal_module():
    generator = random.Random(1)
    modes = {"decimal": decimal.ROUND_HALF_EVEN, "lower": decimal.ROUND_FLOOR, "upper": decimal.ROUND_CEILING}
    for _ in range(3000):
        numerator = generator.choice([9995, -9995, 125, 135, 10**8 - 1, generator.randrange(-(10**9), 10**9)])
        denominator = generator.choice([1, 3, 8, 1000, 7**30, 10**12])
        digits = generator.randrange(1, 12)
        fields = Value(Fraction(numerator, denominator)).to_json(digits)
        for key, mode in modes.items():
            assert decimal.Decimal(fields[key]) == decimal.Context(digits, mode).divide(
                numerator, denominator
            )
        assert len(decimal.Decimal(fields["decimal"]).as_tuple().digits) == digits


def test_the_result_format():
    assert Value("7/12").to_json(5) == {
        "grade": "exact",
        "exact": "7/12",
        "decimal": "0.58333",
        "lower": "0.58333",
        "upper": "0.58334",
    }


def test_a_near_tie_is_resolved():
    assert certified(Fraction(125, 1000) + Fraction(1, 10**200)).digits(2) == "0.13"
    assert certified(Fraction(135, 1000) - Fraction(1, 10**200)).digits(2) == "0.13"


def test_a_tie_shows_only_proved_digits():
    fields = certified(Fraction(1, 8)).to_json(2)
    assert fields == {"grade": "certified", "decimal": "0.125", "lower": "0.12", "upper": "0.13"}
    assert Value.between("0.0301", "0.0309").digits(10) == "0.03"


def test_what_cannot_be_told_from_zero_shows_no_digit():
    fields = (certified(1) - 1).to_json(30)
    assert fields["decimal"].startswith("0e-")
    assert (
        -Fraction(1, 10**600)
        < Fraction(fields["lower"])
        <= 0
        <= Fraction(fields["upper"])
        < Fraction(1, 10**600)
    )


def test_digits_are_significant_however_small_the_value():
    assert Value(-(10**9)).apply("exp").digits(10) == "1.249534272e-434294482"


def test_floats_are_rounded_once():
    number = 1 + Fraction(1, 2**24) + Fraction(1, 2**60)
    assert Value(number).to_float("float32") == certified(number).to_float(np.float32) == 1 + 2**-23
    assert Value(1 + Fraction(1, 2**8) + Fraction(1, 2**60)).to_float("bfloat16") == 1 + 2**-7


def test_subnormals_and_overflow():
    tiny = Fraction(1, 2**1075)
    assert [float(Value(tiny * k)) for k in (1, 3, Fraction(101, 100))] == [0.0, 1e-323, 5e-324]
    assert [Value(k).to_float("float16") for k in (65519, 65520, -(10**400))] == [65504, math.inf, -math.inf]
    assert float(Value(10**9).apply("exp")) == math.inf
    assert math.copysign(1, float(-Value(-(10**9)).apply("exp"))) == -1


def test_floats_agree_with_python_and_numpy():
    generator = random.Random(2)
    for _ in range(2000):
        number = Fraction(generator.randrange(1, 10**25), generator.randrange(1, 10**25))
        scaled = number * Fraction(2) ** generator.randrange(-1100, 900)
        assert float(Value(scaled)) == float(scaled)
        near = float(number) * 2.0 ** generator.randrange(-30, 5)
        with np.errstate(over="ignore"):
            assert Value(near).to_float("float16") == float(np.float16(near))


def test_a_float_tie_is_not_guessed():
    with pytest.raises(Undecided):
        certified(1 + Fraction(1, 2**24)).to_float("float32")
