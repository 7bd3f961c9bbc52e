import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq, fmpq_poly

from exactsig.errors import InputError, LimitError, Undecided
from exactsig.numbers import PI, Grade, Value, polynomial_sum, precision, real_roots, refine_all, working_bits


def certified_zero():
    return Value.computed(lambda: arb.pi().sin())


def certified_e():
    return Value.computed(lambda: arb(1).exp())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("0.1", Fraction(1, 10)),
        (" -2/6 ", Fraction(-1, 3)),
        ("1.5E+3", 1500),
        ("007", 7),
        ("0x1.8p-1", Fraction(3, 4)),
        (0.1, Fraction(0.1)),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.int64(7), 7),
        (Fraction(1, 3), Fraction(1, 3)),
        (mpmath.mpf(-3) / 4, Fraction(-3, 4)),
        (sympy.Rational(2, 7), Fraction(2, 7)),
    ],
)
def test_numbers_are_read_exactly(source, expected):
    assert Value(source).to_fraction() == expected
    assert Value(source) == expected
    assert hash(Value(source)) == hash(expected)


@pytest.mark.parametrize("source", [math.nan, math.inf, "nan", "", ".", "1/0", True, None, 1j, mpmath.inf])
def test_what_is_not_a_finite_real_is_refused(source):
    with pytest.raises(InputError):
        Value(source)


def test_huge_numbers_are_refused_before_flint_sees_them():
    with pytest.raises(LimitError):
        Value("1e999999999")
    with pytest.raises(LimitError):
        Value(2) ** 2**36
    with pytest.raises(LimitError):
        (Value(2**40) * PI).apply("exp").bounds()


def test_numbers_of_many_digits_print_and_pickle():
    value = Value(fmpq(7) ** 120_000 / 3)
    assert Value(value.to_json()["exact"]) == pickle.loads(pickle.dumps(value)) == value
    assert len(str(value * PI)) > 100_000


def test_arithmetic_takes_the_weakest_grade():
    estimate = Value.computed(lambda: arb(2), Grade.ESTIMATED)
    assert (PI * 2 + 1).grade is Grade.EXACT
    assert (PI * certified_e()).grade is Grade.CERTIFIED
    assert (0 * estimate + certified_e()).grade is Grade.ESTIMATED


def test_values_refine_to_any_number_of_digits():
    value = (certified_e() / PI - Fraction(1, 3)) ** 3
    with mpmath.workdps(1100):
        assert value.digits(1000) == mpmath.nstr(
            (mpmath.e / mpmath.pi - mpmath.mpf(1) / 3) ** 3, 1000, strip_zeros=False
        )


def test_cancellation_costs_no_digits():
    assert ((certified_e() + Value("1e-500")) - certified_e()).digits(5) == "1.0000e-500"


def test_comparison_has_three_answers():
    assert (certified_e().compare(3), certified_e().compare(2), certified_e().compare(certified_e())) == (
        -1,
        1,
        None,
    )
    with pytest.raises(Undecided):
        assert certified_zero() == 0
    with pytest.raises(Undecided):
        bool(certified_zero())


def test_closed_forms_are_compared_exactly():
    root = Value(2).apply("sqrt")
    assert root * root == 2
    assert PI.apply("sin") == 0
    assert (Value(3).apply("log") * 2).apply("exp").to_fraction() == 9
    assert sum(real_roots(fmpq_poly([1, -3, 0, 1]))) == 0
    assert root * root + Value("1e-900") > 2
    assert math.floor(root * root) == math.ceil(root * root) == 2


def test_a_high_power_of_pi_stays_out_of_the_exact_test():
    value = polynomial_sum([(fmpq_poly([-25, 1]) ** 50 + 1, 25 - PI / 1000)]) - 1
    assert value.digits(20) == ((PI / 1000) ** 50).digits(20)


@pytest.mark.parametrize(
    "operation",
    [
        lambda: 1 / PI.apply("sin"),
        lambda: Value(-2).apply("sqrt"),
        lambda: Value(0).apply("log"),
        lambda: (PI / 2).apply("tan"),
        lambda: Value(0) ** -1,
    ],
)
def test_undefined_operations_are_refused(operation):
    with pytest.raises(InputError):
        operation()


def test_a_ball_centred_on_zero_has_powers():
    assert (Value.between(-1, 1) ** 2).bounds(5)[1] < fmpq(101, 100)


def test_like_surds_are_collected():
    low, high = real_roots(fmpq_poly([-1, -2, 1]))
    square = fmpq_poly([0, 0, 1])
    assert polynomial_sum([(square, low), (square, high)]).rational == 6
    assert polynomial_sum([(square, high)]).to_sympy() == 3 + 2 * sympy.sqrt(2)


def test_real_roots_agree_with_sympy():
    x = sympy.Symbol("x")
    roots = real_roots(fmpq_poly([1, -3, 0, 1]) * fmpq_poly([-1, 3]) ** 2 * fmpq_poly([-5, 0, 1]))
    expected = sympy.real_roots((x**3 - 3 * x + 1) * (3 * x - 1) * (x**2 - 5))
    assert [root.to_sympy() for root in roots] == expected
    assert [float(root) for root in roots] == pytest.approx([float(root) for root in expected], rel=1e-15)


def test_conversions_to_mpmath_keep_their_digits():
    number, interval = certified_e().to_mpmath(200), certified_e().to_interval(200)
    with mpmath.workdps(300):
        assert abs(number - mpmath.e) < mpmath.mpf(10) ** -200
        lower, upper = (mpmath.mp.make_mpf(end) for end in interval._mpi_)
        assert lower < mpmath.e < upper < lower + mpmath.mpf(10) ** -200
    with pytest.raises(Undecided):
        Value.between(1, 2).to_mpmath(5)


def test_a_pickled_value_still_refines():
    polynomial = fmpq_poly([1, 1])
    first, second = Value.vector(lambda keys: [arb(polynomial(key)).log() for key in keys], [1, 2])
    restored = pickle.loads(pickle.dumps(sum([first.refine(10)] * 3000) / second))
    assert restored.grade is Grade.CERTIFIED
    assert restored.digits(60) == (3000 * Value(2).apply("log") / Value(3).apply("log")).digits(60)


def test_a_vector_is_computed_in_one_call_and_retried_only_where_needed():
    calls = []

    def enclose(keys):
        calls.append(keys)
        return [arb(1).exp() + arb(10) ** -key - arb(1).exp() for key in keys]

    refine_all(Value.vector(enclose, [0, 1, 100]), 30)
    assert calls[0] == [0, 1, 100]
    assert {tuple(keys) for keys in calls[1:]} == {(100,)}


def test_settings_are_left_as_found():
    before = ctx.prec, ctx.cap, mpmath.mp.prec

    def fail():
        raise KeyboardInterrupt

    (certified_e() + PI).to_sympy(100)
    with pytest.raises(KeyboardInterrupt):
        Value.computed(fail).digits(100)
    assert (ctx.prec, ctx.cap, mpmath.mp.prec) == before


def test_threads_keep_their_own_precision():
    def work(bits):
        with precision(bits):
            seen = {(working_bits(), arb(2).sqrt().rel_accuracy_bits() >= bits - 2) for _ in range(3000)}
        return seen == {(bits, True)} and certified_e().digits(bits).startswith("2.718281828459045")

    before = ctx.prec
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(20, 1000, 60)))
    assert ctx.prec == before


def test_a_polynomial_in_one_root_is_compared_within_its_field():
    modulus = fmpq_poly([10**30 + 7, -(10**31), 3, 0, 0, 0, 0, 10**29 + 1])
    root = real_roots(modulus)[0]
    assert Value.sum(c * root**k for k, c in enumerate(modulus.coeffs())) == 0
    assert (root + 1) ** 7 * (root - 1) ** 7 == (root * root - 1) ** 7


def test_bounds_are_no_longer_than_asked():
    lower, upper = certified_e().refine(1000).bounds(10)
    assert upper.height_bits() < 80
    assert lower < certified_e() < upper < lower + fmpq(1, 10**10)
