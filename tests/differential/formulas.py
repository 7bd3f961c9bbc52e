"""Formulas against mpmath, and integrals against the primitives from which their integrands were made."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb

from exactsig.calculus import Function, growth_bound
from exactsig.errors import InputError
from exactsig.formulas import enclose, evaluate, formula
from exactsig.numbers import Value, precision, rational_ends

from .checks import NOISE, assert_digits, interval, mp, nonzero, rational, real


class Drawn(NamedTuple):
    """A formula and its derivative as text, and the formula as an mpmath function."""

    text: str
    slope: str
    at: Any


# name: (text, derivative, mpmath function). All are defined on the whole line.
SMOOTH = {
    "exp": ("exp(u/4)", "exp(u/4)/4", lambda u: mp.exp(u / 4)),
    "sin": ("sin(u)", "cos(u)", mp.sin),
    "cos": ("cos(u)", "-sin(u)", mp.cos),
    "atan": ("atan(u)", "1/(1 + u**2)", mp.atan),
    "tanh": ("tanh(u)", "sech(u)**2", mp.tanh),
    "sech": ("sech(u)", "-sech(u)*tanh(u)", mp.sech),
    "erf": ("erf(u/2)", "exp(-u**2/4)/sqrt(pi)", lambda u: mp.erf(u / 2)),
    "log": ("log(1 + u**2)", "2*u/(1 + u**2)", lambda u: mp.log(1 + u * u)),
    "root": ("sqrt(2 + u**2)", "u/sqrt(2 + u**2)", lambda u: mp.sqrt(2 + u * u)),
    "square": ("u**2", "2*u", lambda u: u * u),
    "cube": ("u**3/4", "3*u**2/4", lambda u: u**3 / 4),
}
ROUGH = {
    "abs": ("abs(u)", "", abs),
    "relu": ("relu(u)", "", lambda u: max(u, 0)),
    "min": ("min(u, 1)", "", lambda u: min(u, 1)),
    "power": ("abs(u)**(3/2)", "", lambda u: abs(u) ** 1.5),
    "sinc": ("sinc(u)", "", mp.sinc),
    "cases": ("Piecewise((u**2, u < 0), (sin(u), True))", "", lambda u: u * u if u < 0 else mp.sin(u)),
}
# (h, a primitive of h). The integral of h(g) g' is the primitive's difference, whatever zeros g has.
OUTER = [
    ("u", lambda u: u * u / 2),
    ("abs(u)", lambda u: u * abs(u) / 2),
    ("sqrt(u**2)", lambda u: u * abs(u) / 2),
    ("sign(u)", abs),
    ("Heaviside(u)*cos(u)", lambda u: mp.sin(max(u, 0))),
    ("max(u, 0, -u/2)", lambda u: u * u / 2 if u > 0 else -u * u / 4),
    ("floor(u)", lambda u: (n := mp.floor(u)) * (n - 1) / 2 + n * (u - n)),
    ("sqrt(relu(u))", lambda u: 2 * max(u, 0) ** 1.5 / 3),
    ("1/sqrt(abs(u))", lambda u: 2 * mp.sign(u) * mp.sqrt(abs(u))),
    ("abs(u)**(-2/3)", lambda u: 3 * mp.sign(u) * mp.cbrt(abs(u))),
    ("abs(u)**(pi - 3)", lambda u: mp.sign(u) * abs(u) ** (mp.pi - 2) / (mp.pi - 2)),
    ("log(abs(u))", lambda u: u and u * mp.log(abs(u)) - u),
    ("u*log(u**2)", lambda u: u and u * u * (mp.log(u * u) - 1) / 2),
    ("sin(u)/u", mp.si),
    ("atan(1/u)", lambda u: u and u * mp.atan(1 / u) + mp.log(1 + u * u) / 2),
]


def draw(rng, depth, functions):
    if depth == 0:
        a, b = nonzero(rng, 2), rng.choice([0, rational(rng, 2)])
        return Drawn(f"(({a})*x + ({b}))", f"({a})", lambda x: real(a) * x + real(b))
    f, choice = draw(rng, depth - 1, functions), rng.random()
    if choice < 0.65:
        text, slope, function = functions[rng.choice(list(functions))]
        return Drawn(_put(text, f), f"{_put(slope, f)}*{f.slope}", lambda x: function(f.at(x)))
    g = draw(rng, rng.randrange(depth), functions)
    if choice < 0.85:
        return Drawn(f"({f.text} + {g.text})", f"({f.slope} + {g.slope})", lambda x: f.at(x) + g.at(x))
    slope = f"({f.slope}*{g.text} + {f.text}*{g.slope})"
    return Drawn(f"({f.text}*{g.text})", slope, lambda x: f.at(x) * g.at(x))


def _put(template, inner):
    return "(" + re.sub(r"\bu\b", inner.text, template) + ")"


def rounding(rng):
    """Rationals at and beside ties, in decimal and in binary, as exact values and as computed ones."""
    digits = rng.randint(1, 25)
    tie = Fraction(2 * rng.choice([10**digits - 1, rng.randrange(10**digits)]) + 1, 2) * Fraction(
        10
    ) ** rng.randint(-330, 300 - digits)
    if rng.random() < 0.5:
        tie = Fraction(rng.getrandbits(54) | 1) * Fraction(2) ** rng.randint(-1130, 960)
    number = rng.choice([-1, 1]) * tie * (1 + Fraction(rng.choice([-1, 1]), 10 ** rng.randint(17, 90)))
    for exact in (tie, number):
        assert Value(exact).to_float() == float(exact), exact
    computed = Value.computed(Value(number).ball)
    assert computed.to_float() == float(number), number
    assert_digits(rng, computed, Value(number).rational, scale=0)


def value(rng):
    """A formula at a point, and on a box around the point."""
    f, x = draw(rng, rng.randint(1, 3), SMOOTH | ROUGH), rational(rng)
    expected, parsed = f.at(real(x)), formula(f.text)
    assert_digits(rng, evaluate(parsed, {"x": x}), expected)
    with precision(rng.choice([10, 53, 200])):
        shift = rng.choice([1, 4, 20]) ** -3
        ball = enclose(parsed, {"x": arb(x, shift) + shift * rng.uniform(-1, 1)})
    if ball.is_finite():
        lower, upper = (real(end) for end in rational_ends(ball))
        assert lower - NOISE <= expected <= upper + NOISE, f"{f.text} at {x} is outside {ball}"


def growth(rng):
    f, start, side = draw(rng, rng.randint(1, 2), SMOOTH | ROUGH), rng.choice([1, 2, 10]), rng.choice([-1, 1])
    if (bound := growth_bound(formula(f.text), start, side)) is not None:
        for y in (mp.mpf(start), start + rng.random(), start * rng.uniform(1, 12)):
            most = real(rational_ends(bound.scale)[1]) * y ** real(bound.power) * mp.exp(real(bound.rate) * y)
            assert abs(f.at(side * mp.mpf(y))) <= most * (1 + 1e-14), f"{f.text} passes {bound} at {side * y}"


def _through_a_level(rng):
    """An interval, and a smooth g that vanishes at an end, at a simple point, or wherever it happens to."""
    g, (a, b) = draw(rng, rng.choice([0, 1, 1, 1, 2]), SMOOTH), interval(rng)
    point = rng.choice([a, b, (a + b) / 2, min(max(0 * a, a), b), None])
    if point is None:
        level = rational(rng, 1)
        return Drawn(f"({g.text} - ({level}))", g.slope, lambda x: g.at(x) - real(level)), a, b
    text = re.sub(r"\bx\b", f"({point})", g.text)
    return Drawn(f"({g.text} - {text})", g.slope, lambda x: g.at(x) - g.at(real(point))), a, b


def _at_ends(g, a, b):
    return [mp.chop(g.at(real(end)), NOISE) for end in (a, b)]


def integral(rng):
    (g, a, b), (outer, primitive) = _through_a_level(rng), rng.choice(OUTER)
    if _is_constant(g, a, b) or ("floor" in outer and max(map(abs, _at_ends(g, a, b))) > 10):
        outer, primitive = OUTER[0]
    text = f"{_put(outer, g)}*{g.slope}"
    first, last = map(primitive, _at_ends(g, a, b))
    # An integral that vanishes is chased to the precision cap, which is dear.
    if abs(last - first) < NOISE and rng.random() < 0.98:
        text, last = f"{text} + 1", last + real(b - a)
    try:
        assert_digits(rng, Function(text, a, b).integral(), last - first, 1 + abs(first))
    except Exception as error:
        error.add_note(f"the integral of {text} from {a} to {b}")
        raise


def _is_constant(g, a, b):
    return abs(g.at(real(a)) - g.at(real(a) + real(b - a) / mp.pi)) < NOISE


def singularity(rng):
    """Where g changes sign, 1/g diverges and sqrt(g) is not real. Where it vanishes, sin(g)/g tends to 1."""
    g, a, b = _through_a_level(rng)
    first, last = _at_ends(g, a, b)
    if first * last < 0:
        template, message = rng.choice(
            [("1/u", "diverges"), ("1/abs(u)", "diverges"), ("sqrt(u)", "not real")]
        )
        try:
            outcome = repr(Function(f"{_put(template, g)}*{g.slope}", a, b).integral())
        except InputError as error:
            outcome = str(error)
        assert message in outcome, f"{_put(template, g)} from {a} to {b}: {outcome}"
    elif not _is_constant(g, a, b):
        limit = Function(_put("(exp(u) - 1)/sin(u/1000)", g), a, b).limit(a, 1)
        assert_digits(rng, limit, mp.expm1(first) / mp.sin(first / 1000) if first else 1000)
