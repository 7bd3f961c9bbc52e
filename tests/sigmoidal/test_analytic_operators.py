"""The logistic, tanh, Gompertz and Fejér kernels, against one quadrature each and against closed forms."""

from itertools import pairwise

import mpmath
import pytest
from flint import acb, arb, fmpq

from exactsig.errors import InputError, LimitError
from exactsig.formulas import formula, number
from exactsig.numbers import PI, Grade, Value, enclose_all, precision, refine_all
from exactsig.sigmoidal import approximate, quasi_interpolant, sigmoidal_network, sigmoidal_series
from exactsig.sigmoidal.kernels import custom_kernel
from exactsig.sigmoidal.line import Line

DENSITIES = {
    "logistic": lambda t: (t / 2).sech() ** 2 / 4,
    "tanh": lambda t: t.sech() ** 2 / 2,
    "gompertz(2, 3)": lambda t: 6 * (-3 * t - 2 * (-3 * t).exp()).exp(),
    "gompertz(1/2, 1/3)": lambda t: (-t / 3 - (-t / 3).exp() / 2).exp() / 6,
    "fejer": lambda t: (t / 2).sinc() ** 2 / (2 * arb.pi()),
}


def quadrature(kernel, pieces, cuts, w, k):
    """The integral of φ(t - k) g(t/w) dt, where g is pieces[i] between cuts[i] and cuts[i + 1]."""
    weight, total = number(w).ball(), acb(0)
    for g, ends in zip(pieces, pairwise(cuts), strict=True):
        lower, upper = (number(end).ball() * weight - k for end in ends)
        if kernel != "fejer":
            lower, upper = lower.max(arb(-20 if "gompertz" in kernel else -300)), upper.min(arb(300))
        if lower < upper:
            total += acb.integral(lambda t, _, g=g: DENSITIES[kernel](t) * g((t + k) / weight), lower, upper)
    return total.real


def assert_tight(values, expected, tolerance=1e-25):
    enclose_all(values)
    for value, ball in zip(values, expected, strict=True):
        assert abs(value.ball() - ball) < tolerance
        assert value.ball().overlaps(ball + arb(0, 1e-36))


LINE = ["-10**6", "10**6"]


@pytest.mark.parametrize("kernel", [name for name in DENSITIES if name != "fejer"])
@pytest.mark.parametrize(
    ("f", "pieces", "cuts", "w"),
    [
        ("1/(1 + 25*x**2)", [lambda y: 1 / (1 + 25 * y * y)], LINE, "3"),
        (
            "abs(x - 1/3)",
            [lambda y: fmpq(1, 3) - y, lambda y: y - fmpq(1, 3)],
            [LINE[0], "1/3", LINE[1]],
            "pi",
        ),
        ("Heaviside(x - sqrt(2))*cos(x)", [lambda y: y.cos()], ["sqrt(2)", LINE[1]], "5/2"),
        ("sin(x)/x", [lambda y: y.sinc()], LINE, "10"),
        ("max(1 - x**2, 0)", [lambda y: 1 - y * y], ["-1", "1"], "1/50"),
    ],
)
def test_averages_match_one_quadrature_each(kernel, f, pieces, cuts, w):
    coefficients, ks = quasi_interpolant(f, kernel, w, N=9).coefficients.all(), (-9, 1, 4)
    with precision(130):
        expected = [quadrature(kernel, pieces, cuts, w, k) for k in ks]
    with precision(96):
        enclose_all(list(coefficients.values()))
        assert_tight([coefficients[k] for k in ks], expected)


def test_known_values():
    network = quasi_interpolant("1/(1 + 25*x**2)", "logistic", w=100, N=100)
    assert network.coefficients[0].digits(50) == "0.99203985973958814134115863962915976033981436162459"
    assert (
        sigmoidal_series("x**2", "fejer", 50, (0, 1))("3/10").digits(34)
        == "0.1211378796569361059296796918449563"
    )


@pytest.mark.parametrize(("frequency", "w", "k"), [(3, 100, 7), (50, 1, 1), (1, 10**12, 10**11)])
def test_a_sine_is_scaled_by_the_transform(frequency, w, k):
    v = Value(fmpq(frequency, w))
    expected = (v * k).apply("sin") * PI * v / (PI * v).apply("sinh")
    assert quasi_interpolant(f"sin({frequency}*x)", "logistic", w).coefficients[k].digits(
        30
    ) == expected.digits(30)


def test_unbounded_functions_whose_integrals_converge():
    square = quasi_interpolant("x**2", "logistic", 2)
    assert square.coefficients[3].grade is Grade.EXACT and square.coefficients[3] == (9 + PI**2 / 3) / 4
    assert "unbounded" in square.notes[0]
    expected = Value(-150).apply("exp") * PI / 2
    assert quasi_interpolant("exp(x)", "logistic", 2).coefficients[-300].digits(30) == expected.digits(30)
    assert quasi_interpolant("1", "gompertz(2, 3)", "pi")(1).digits(25) == "1.000000000000000000000000"


def test_tiny_results_keep_their_digits():
    step = quasi_interpolant("Heaviside(1 - abs(x))", "logistic", 10, N=20_000)
    for k in (300, 20_000):
        assert step.coefficients[k].digits(30) == (
            step.kernel.sigma(10 - k) - step.kernel.sigma(-10 - k)
        ).digits(30)
    # Far out, φ(t - k) is exp(t - k), against which the Gaussian has a closed form.
    bell = quasi_interpolant("exp(-x**2)", "logistic", 10)
    assert bell.coefficients[1000].digits(30) == (10 * PI.apply("sqrt") * Value(-975).apply("exp")).digits(30)
    network = quasi_interpolant("cos(x)", "tanh", 10, N=5)
    total = Value.sum(c * network.kernel.psi(4000 - k) for k, c in network.coefficients.items())
    assert network(400).digits(30) == total.digits(30)


def test_a_function_on_an_interval_is_extended():
    network = quasi_interpolant("sqrt(x)", "logistic", 4, (0, 1), N=6)
    assert "extended" in network.notes[0]
    with mpmath.workdps(30):
        for k in (-6, 0, 5):
            expected = mpmath.quad(
                lambda y, k=k: min(y**0.5, 2 - y) * mpmath.sech(2 * y - k / 2) ** 2, [0, 1, 2]
            )
            assert abs(network.coefficients[k].to_mpmath() / expected - 1) < 1e-25


def test_an_interval_alone_changes_no_coefficient():
    plain, placed = (quasi_interpolant("cos(x)", "tanh", 2, interval) for interval in (None, (0, 1)))
    extended = quasi_interpolant("cos(x)", "tanh", 2, (0, 1), extend=True)
    assert (
        plain.coefficients[3].digits(20)
        == placed.coefficients[3].digits(20)
        != extended.coefficients[3].digits(20)
    )


def test_a_holder_function():
    coefficient = quasi_interpolant("sqrt(abs(x))/(1 + abs(x))", "tanh", 3).coefficients[1]
    with mpmath.workdps(30):
        cuts = [-30, -3, 0, 3, 30]
        expected = mpmath.quad(
            lambda y: abs(y) ** 0.5 / (1 + abs(y)) * mpmath.sech(3 * y - 1) ** 2 * 1.5, cuts
        )
        assert abs(coefficient.to_mpmath() - expected) < 1e-25


@pytest.mark.parametrize(
    "result",
    [
        lambda: quasi_interpolant("atan(x)", "logistic", 10, N=30).coefficients[0],
        lambda: quasi_interpolant("sign(x)", "tanh", "pi").coefficients[0],
        lambda: quasi_interpolant("cos(pi*x)", "logistic", 10).coefficients[15],
        lambda: quasi_interpolant("sin(x)", "logistic", 10, N=30)("-1/20"),
        lambda: sigmoidal_series("x**2", "fejer", 10, (-1, 1)).coefficients[0],
        lambda: sigmoidal_series("sin(x)", "fejer", 10, (-1, 1))(0),
    ],
)
def test_zeros_by_symmetry_are_found(result):
    assert result().bounds(30) == (0, 0)


def test_a_zero_that_no_symmetry_shows_comes_back_as_a_tight_enclosure():
    lower, upper = quasi_interpolant("1/(1 + exp(x)) - 1/2", "logistic", 10).coefficients[0].bounds(20)
    assert -fmpq(1, 10**100) < lower <= 0 <= upper < fmpq(1, 10**100)


@pytest.mark.parametrize(
    ("name", "kernel", "N"),
    [
        ("N", "logistic", 12),
        ("N", "gompertz(2, 3)", 7),
        pytest.param("F", "tanh", None, marks=pytest.mark.slow),
        ("G", "fejer", 9),
    ],
)
def test_values_match_the_plain_sum_one_by_one_and_in_bulk(name, kernel, N):
    s = approximate(name, "2 + abs(sin(x))", kernel, "7/2", (-1, 2), N)
    points = [Value(fmpq(i, 61) - 2) for i in range(300)] + [PI / 4]
    chosen, coefficients = (0, 122, 200, 300), s.coefficients.between(-(N or 60), N or 60)
    basis = s.kernel.sigma if name == "G" else s.kernel.psi
    for derivative, method in enumerate((s.values, s.derivatives)):
        bulk = method(points)
        with precision(96):
            enclose_all(bulk)
        for i in chosen:
            terms = [c * basis(s.w * points[i] - k, derivative) for k, c in coefficients.items()]
            if name == "G":
                terms.append(s.function(-1) * basis(s.w * (points[i] + 2), derivative))
            with precision(130):
                expected = (Value.sum(terms) * s.w**derivative).ball()
            with precision(96):
                assert_tight([bulk[i], *method([points[i]])], [expected] * 2, 1e-22)


@pytest.mark.parametrize("w", ["1/100", "sqrt(5)", "40"])
def test_fejer_coefficients_match_one_quadrature_each(w):
    s, ks = sigmoidal_network("abs(x - 1/3)*exp(x)", "fejer", w, (0, 1), N=10**6), (-3, 0, 14, 50, 10**6)
    slopes = [lambda y: -(y + fmpq(2, 3)) * y.exp(), lambda y: (y + fmpq(2, 3)) * y.exp()]
    with precision(150):
        expected = [quadrature("fejer", slopes, ["0", "1/3", "1"], w, k) / s.w.ball() for k in ks]
    with precision(96):
        together = s.coefficients.between(-3, 50)
        enclose_all(list(together.values()))
        assert_tight([s.coefficients[k] for k in ks], expected)
        assert_tight([together[k] for k in ks[:-1]], expected[:-1])


def test_the_fejer_series_of_a_square_root():
    s = sigmoidal_series("sqrt(x)", "fejer", 12, (0, 1))
    points = [fmpq(i, 150) for i in range(151)]
    values, slopes = s.values(points), s.derivatives(points)
    refine_all(values + slopes, 20)

    def k(t):
        return (
            mpmath.quad(lambda v: (1 - v) ** 2 * mpmath.cos(t * v), [0, 1]) / mpmath.pi
            if abs(t) < 0.01
            else 2 * (t - mpmath.sin(t)) / (mpmath.pi * t**3)
        )

    def primitive(t):
        return 0.5 + (mpmath.si(t) + (mpmath.cos(t) + mpmath.sinc(t) - 2) / t) / mpmath.pi

    with mpmath.workdps(30):
        # With y = u**2, f'(y) dy is du.
        value, slope, coefficient = (
            mpmath.quad(lambda u, g=g: g(4 - 12 * u * u), [0, 0.5, 1], method="gauss-legendre")
            for g in (primitive, k, lambda t: mpmath.sinc(t / 2) ** 2 / (2 * mpmath.pi))
        )
        for found, expected in [
            (values[50], value),
            (s("1/3"), value),
            (slopes[50], 12 * slope),
            (s.derivative("1/3"), 12 * slope),
            (s.coefficients[4], coefficient),
        ]:
            assert abs(found.to_mpmath(20) - expected) < 1e-19


@pytest.mark.parametrize(
    ("phi", "transform"), [("exp(-x**2)/sqrt(pi)", "exp(-1/16)"), ("exp(-abs(x))/2", "4/5")]
)
def test_a_users_kernel(phi, transform):
    s = quasi_interpolant("cos(x)", custom_kernel(phi), 2, N=2)
    assert s.coefficients[2].digits(20) == number(f"cos(1)*{transform}").digits(20)
    assert s(0).digits(15) == Value.sum(c * s.kernel.psi(-k) for k, c in s.coefficients.items()).digits(15)
    with precision(64):
        patch = s.patches(Value("0.01"), Value("0.02"))[0]
        local = patch.polynomial(patch.left.ball() - patch.center) + arb(0, patch.error)
        assert local.overlaps(s("0.01").ball()) and local.rad() < 1e-15


@pytest.mark.slow
def test_a_callable_is_estimated():
    estimate, proved = (quasi_interpolant(f, "tanh", 5).coefficients[2] for f in (mpmath.cos, "cos(x)"))
    assert estimate.grade is Grade.ESTIMATED and estimate.digits(12) == proved.digits(12)


@pytest.mark.parametrize("f", ["1/(x - 200)", "1/(x + 2000)", "sqrt(10**10 - x)", "sqrt(abs(x - 200) - 1)"])
def test_a_failure_far_from_the_interval_is_found(f):
    assert "extended" in quasi_interpolant(f, "logistic", 10, (0, 1)).notes[0]
    with pytest.raises(InputError, match=r"^f: "):
        quasi_interpolant(f, "logistic", 10)


@pytest.mark.parametrize(
    ("f", "notes"),
    [
        ("min(abs(x), 1)", ()),
        ("min(sqrt(relu(x)), 50)", ()),
        ("Piecewise((1/sqrt(x), x > 1), (1, True))", ()),
        ("(1 + x**2)**(-1/2)", ()),
        ("sqrt(1 + cos(x/100))", ("assumed: f is real on the whole line",)),
    ],
)
def test_only_what_is_unproved_about_the_line_is_noted(f, notes):
    line = Line(formula(f))
    assert line.require_defined() == (not notes) and line.is_bounded
    assert quasi_interpolant(f, "logistic", 10).notes == notes


def test_fejer_coefficients_need_no_model_of_the_derivative():
    coefficient = sigmoidal_series("x**x", "fejer", 3, (0, "3/2")).coefficients[2]
    with mpmath.workdps(20):
        expected = mpmath.quad(
            lambda y: mpmath.sinc(1.5 * y - 1) ** 2 / (2 * mpmath.pi) * y**y * (mpmath.log(y) + 1), [0, 1.5]
        )
        assert abs(coefficient.to_mpmath(15) - expected) < 1e-15


def test_a_sum_of_too_many_terms_is_refused():
    with pytest.raises(LimitError, match="lower N"):
        sigmoidal_network("x**2", "fejer", 10, (0, 1), N=10**9)("1/2").digits(10)


def test_coefficients_that_fall_steeply_match_one_quadrature_each():
    coefficients = quasi_interpolant("exp(-x**2)", "logistic", 2, N=60).coefficients.all()
    refine_all(coefficients.values(), 20)
    with precision(200):
        for k in (0, 7, -60):
            expected = quadrature("logistic", [lambda y: (-y * y).exp()], ["-30", "30"], "2", k)
            assert abs(coefficients[k].to_mpmath(20) / mpmath.mpf(expected.mid()) - 1) < 1e-15


@pytest.mark.parametrize("k", [6, 7, 8, 9, 40])
def test_gompertz_coefficients_beyond_the_support_keep_their_digits(k):
    coefficient = quasi_interpolant("max(1 - x**2, 0)**2*exp(x)", "gompertz(2, 1)", 3).coefficients[k]
    with mpmath.workdps(60):
        u = 2 * mpmath.exp(k - 3)
        found = coefficient.to_mpmath(20) * mpmath.exp(u) * u**2

    def integrand(s):
        gap = mpmath.log1p(s / u) / 3
        return (u * gap * (2 - gap)) ** 2 * mpmath.exp(1 - gap - s)

    with mpmath.workdps(25):
        assert abs(found / mpmath.quad(integrand, [0, 10, 100]) - 1) < 1e-19


@pytest.mark.parametrize(("k", "peak"), [(5, (-2, 4)), (10, (2, 6))])
def test_gompertz_coefficients_of_a_narrow_gaussian_keep_their_digits(k, peak):
    found = quasi_interpolant("exp(-100*x**2)", "gompertz(2, 1)", 1).coefficients[k].refine(25)

    def integrand(t, _):
        return 2 * (k - t - 2 * (k - t).exp() - 100 * t * t).exp()

    with precision(128):
        expected = acb.integral(integrand, *peak, abs_tol=found.ball().abs_upper() / 2**100).real
        assert abs(found.ball() / expected - 1) < 1e-22


def test_f_may_grow_towards_the_steep_side_of_a_gompertz_kernel():
    found = quasi_interpolant("exp(-3*x)", "gompertz(2, 1)", 4).coefficients[0].refine(30)
    with precision(128):  # The moment generating function at -3/4.
        assert abs(found.ball() - arb(1.75).gamma() / 2 ** arb(0.75)) < 1e-29


def test_a_power_of_x_that_a_slow_kernel_outweighs():
    kernel = custom_kernel("2/(pi*(1 + x**2)**2)")
    found = quasi_interpolant("abs(x)", kernel, 10).coefficients.between(0, 2)
    with precision(64):
        for k, value in found.items():
            assert value.ball().overlaps((1 + k * arb(k).atan()) / (5 * arb.pi()))
            assert value.ball().rad() < 1e-4
    with pytest.raises(InputError, match="grow too fast"):
        quasi_interpolant("abs(x)**3", kernel, 10)


def test_a_callable_is_sampled_where_it_is_used():
    assert quasi_interpolant(lambda x: max(x - 100, 0), "logistic", 10)(200).digits(5) == "100.05"


def test_a_wave_to_many_digits():
    found = quasi_interpolant("cos(2*x)", "tanh", 30).coefficients[7].refine(1000)
    with precision(3400):
        angle = arb.pi() / 30
        assert abs(found.ball() - arb(fmpq(7, 15)).cos() * angle / angle.sinh()) < arb(10) ** -1000


@pytest.mark.parametrize("bits", [8, 20, 100])
@pytest.mark.parametrize(("lower", "upper"), [("1/3", "2/3"), ("0.5", "0.501"), ("-1/100", "-1/200")])
def test_patches_of_the_fejer_series_hold_its_integral(lower, upper, bits):
    with precision(bits):
        patches = sigmoidal_series("sin(9*x)", "fejer", 7, (0, 1)).patches(number(lower), number(upper))

    def primitive(t):
        return (t.si() + (t.cos() + t.sinc() - 2) / t) / arb.pi() + 0.5

    with precision(160):
        for patch in patches:
            x = patch.right.ball()
            # C is entire, so the path may go round the point where its formula cancels.
            legs = pairwise([acb(0), acb(0.5, 0.5), acb(1)])
            parts = (
                acb.integral(lambda y, _, x=x: 9 * (9 * y).cos() * primitive(7 * (x - y)), *leg)
                for leg in legs
            )
            miss = patch.polynomial(x - patch.center) + arb(0, patch.error) - sum(parts).real
            assert miss.contains(0) and miss.rad() < 2.0**-bits


def test_a_users_kernel_of_compact_support_needs_f_nearby_only():
    kernel = custom_kernel("cos(pi*x/2)**2", support=(-1, 1))
    s = quasi_interpolant("exp(x**2)", kernel, 4)
    with precision(128):
        expected = [
            acb.integral(lambda t, _, k=k: (t / 2).cos_pi() ** 2 * ((t + k) ** 2 / 16).exp(), -1, 1).real
            for k in range(-1, 3)
        ]
        assert_tight(list(s.coefficients.between(-1, 2).values()), expected)
        terms = (c * kernel.psi(fmpq(1, 4) - k).ball() for k, c in enumerate(expected, -1))
        assert_tight([s("1/16")], [sum(terms)])


def test_the_symmetry_of_a_users_kernel_shows_a_zero():
    kernel = custom_kernel(sigma="(1 + erf(x))/2")
    assert quasi_interpolant("atan(x)", kernel, 3).coefficients[0].bounds(10) == (0, 0)


def test_a_steep_sigmoid_as_f_in_two_spellings():
    spellings = ("1/(1 + exp(-50*x))", "(1 + tanh(25*x))/2")
    assert len({quasi_interpolant(f, "logistic", 4)("1/3").digits(25) for f in spellings}) == 1


@pytest.mark.parametrize("bits", [24, 50, 100])
@pytest.mark.parametrize(
    ("f", "g", "w"),
    [
        ("1/(1 + 25*x**2)", lambda y: 1 / (1 + 25 * y * y), "40"),
        ("2 + sin(x)", lambda y: 2 + y.sin(), "pi/2"),
    ],
)
def test_a_long_run_of_an_f_that_is_far_smoother_than_the_kernel(f, g, w, bits):
    found = quasi_interpolant(f, "gompertz(2, 3)", w).coefficients.between(-150, 150)
    with precision(bits):
        enclose_all(list(found.values()))
    with precision(128):
        for k in (-150, -1, 0, 77, 150):
            ball, expected = found[k].enclosure, quadrature("gompertz(2, 3)", [g], LINE, w, k)
            assert ball.overlaps(expected) and ball.rel_accuracy_bits() > bits - 10


@pytest.mark.parametrize("gap", ["exp(-200)", "pi/10**40"])
@pytest.mark.parametrize("kernel", ["logistic", "tanh", "gompertz(2, 1)"])
def test_two_jumps_that_almost_meet_at_a_sample(kernel, gap):
    operator = quasi_interpolant(f"Piecewise((1, x < 1), (5, x < 1 + {gap}), (2, True))", kernel, w=2)
    assert operator.coefficients[1].digits(20) == (2 - operator.kernel.sigma(1)).digits(20)


def test_a_kink_just_inside_an_end_of_the_interval():
    kinked, plain = (
        sigmoidal_series(f, "fejer", w=2, interval=(1, 2))
        for f in ("abs(x - 1 - exp(-200)) + 3*x", "4*x - 1")
    )
    assert kinked(1).digits(20) == plain(1).digits(20)


def test_a_coefficient_far_out_at_a_huge_irrational_w():
    operator = quasi_interpolant("abs(x - 1/pi)", "logistic", w="pi*10**25")
    assert operator.coefficients[10**25].digits(20) == number("2*log(2)/(pi*10**25)").digits(20)


@pytest.mark.parametrize("bits", [100, 180, 250])
def test_a_jump_whose_place_cancels(bits):
    operator = quasi_interpolant(
        f"Piecewise((1, x < (exp(2**-{bits}) - 1)*2**{bits}), (2, True))", "logistic", w=2**40
    )
    assert operator.coefficients[2**40].digits(12) == "1.50000000000"
