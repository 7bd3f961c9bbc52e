"""Kernels and operators against recurrences and closed forms that the library does not use."""

from math import comb, factorial

from flint import fmpq, fmpq_poly

from exactsig.sigmoidal import approximate
from exactsig.sigmoidal.kernels import kernel

from .checks import assert_digits, assert_exact, interval, mp, nonzero, rational, real


def _fejer_sigmoid(t):
    return 0.5 + (t and mp.si(t) - (1 - mp.cos(t)) / t) / mp.pi


# name: (φ, σ)
ANALYTIC = {
    "logistic": (lambda t: mp.sech(t / 2) ** 2 / 4, lambda t: 1 / (1 + mp.exp(-t))),
    "tanh": (lambda t: mp.sech(t) ** 2 / 2, lambda t: 1 / (1 + mp.exp(-2 * t))),
    "gompertz(2, 1/8)": (
        lambda t: mp.exp(-t / 8 - 2 * mp.exp(-t / 8)) / 4,
        lambda t: mp.exp(-2 * mp.exp(-t / 8)),
    ),
    "fejer": (lambda t: mp.sinc(t / 2) ** 2 / (2 * mp.pi), _fejer_sigmoid),
}


def spline(n, t):
    """M_n(t), by the recurrence of Cox and de Boor."""
    t += fmpq(n, 2)
    row = [fmpq(int(j <= t < j + 1)) for j in range(n)]
    for m in range(1, n):
        row = [((t - j) * row[j] + (j + m + 1 - t) * row[j + 1]) / m for j in range(n - m)]
    return row[0]


def spline_sigmoid(n, t):
    terms = ((-1) ** i * comb(n, i) * max(t + fmpq(n, 2) - i, fmpq(0)) ** n for i in range(n + 1))
    return sum(terms) / factorial(n)


def kernel_value(rng):
    if rng.random() < 0.5:
        n = rng.randint(1, 9)
        t, phi = rational(rng, n // 2 + 1), kernel(f"bspline({n})")
        assert_exact(phi.phi(t), spline(n, t))
        assert_exact(phi.sigma(t), spline_sigmoid(n, t))
        assert_exact(phi.psi(t), spline(n + 1, t + fmpq(1, 2)))
        return
    name, t = rng.choice(list(ANALYTIC)), rational(rng, rng.choice([1, 5, 40])) / rng.choice([1, 1, 10**9])
    (density, sigmoid), phi, x = ANALYTIC[name], kernel(name), real(t)
    method, expected, scale = rng.choice(
        [
            (phi.phi, lambda: density(x), 0),
            (phi.sigma, lambda: sigmoid(x), 0),
            (phi.psi, lambda: sigmoid(x + 1) - sigmoid(x), sigmoid(x)),
            (phi.complement, lambda: 1 - sigmoid(x), 1),
        ]
    )
    assert_digits(rng, method(t), expected(), scale)


def _weight(rng):
    return rng.choice([fmpq(1, 3), fmpq(1), fmpq(2), fmpq(5, 2), fmpq(22, 7), fmpq(8)])


def _spline_coefficient(n, w, k, left, right, primitive):
    """The integral of M_n(wy - k) g(y). `primitive(p)` is a primitive of g times the polynomial p."""
    total = 0
    for i in range(n + 1):
        if (start := max(left, (k - fmpq(n, 2) + i) / w)) < right:
            at = primitive((-1) ** i * comb(n, i) * fmpq_poly([fmpq(n, 2) - i - k, w]) ** (n - 1))
            total += (at(right) - at(start)) / factorial(n - 1)
    return total


def spline_series(rng):
    """S_w of a piecewise polynomial, whose kink may be at a knot or an end."""
    n, w, (a, b) = rng.randint(1, 5), _weight(rng), interval(rng)
    kink = rng.choice([a, b, (a + b) / 2, min(max((w * (a + b) / 2).floor() / w, a), b)])
    p, q = (fmpq_poly([rational(rng) for _ in range(rng.randint(1, 3))]) for _ in range(2))
    bend = q * fmpq_poly([-kink, 1])
    series = approximate("S", f"{p} + ({q})*abs(x - ({kink}))", f"bspline({n})", w, (a, b))
    pieces = [(a, kink, (p - bend).derivative()), (kink, b, (p + bend).derivative())]
    x, total = rng.choice([a, b, kink, rational(rng)]), (p - bend)(a)
    for k, coefficient in series.coefficients.items():
        expected = fmpq(0) + sum(
            _spline_coefficient(n, w, k, left, right, lambda part, g=g: (g * part).integral())
            for left, right, g in pieces
        )
        assert_exact(coefficient, expected)
        total += expected * spline_sigmoid(n, w * x - k)
    assert_exact(series(x), total)


def exponential_series(rng):
    """A coefficient of S_w of exp(cx), by parts."""
    n, w, (a, b), c = rng.randint(1, 6), _weight(rng), interval(rng), nonzero(rng, rng.choice([1, 20]))

    def primitive(part):
        total = fmpq_poly()
        while part != 0:
            total, part = total + part, -part.derivative() / c
        return lambda y: real(total(y)) * mp.exp(real(c * y))

    coefficients = approximate("S", f"exp(({c})*x)", f"bspline({n})", w, (a, b)).coefficients.all()
    k = rng.choice(list(coefficients))
    scale = 1e20 * mp.exp(real(max(c * a, c * b)))
    assert_digits(rng, coefficients[k], _spline_coefficient(n, w, k, a, b, primitive), scale)


def logistic_network(rng):
    """N_{N,w} of a step, a corner or a wave, whose averages against the kernel have closed forms."""
    (name, rate), w, N = rng.choice([("logistic", 1), ("tanh", 2)]), _weight(rng), rng.randint(0, 3)
    r, c, sigmoid = rational(rng), nonzero(rng), ANALYTIC[name][1]
    v, width = mp.pi * real(c / (rate * w)), real(rate * w)
    f, average = rng.choice(
        [
            (f"Heaviside(x - ({r}))", lambda y: sigmoid(real(w * (y - r)))),
            (f"relu(x - ({r}))", lambda y: mp.log(1 + mp.exp(width * real(y - r))) / width),
            (f"cos(({c})*x + ({r}))", lambda y: mp.cos(real(c * y + r)) * v / mp.sinh(v)),
        ]
    )
    network, x = approximate("N", f, name, w, N=N), rational(rng)
    expected = {k: average(k / w) for k in range(-N, N + 1)}
    k, t = rng.randint(-N, N), real(w * x)
    if rng.random() < 0.5:
        assert_digits(rng, network.coefficients[k], expected[k])
    else:
        assert_digits(
            rng, network(x), sum(c * (sigmoid(t - k + 1) - sigmoid(t - k)) for k, c in expected.items())
        )
