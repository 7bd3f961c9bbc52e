"""Random statements, built to touch equality, against mpmath on a grid that holds the special points."""

import itertools
import random
from fractions import Fraction

import mpmath
import pytest

from exactsig.errors import InputError
from exactsig.formulas import formula
from exactsig.numbers import precision
from proofs import decide
from proofs.decision.boxes import faces
from proofs.decision.question import read_box
from proofs.decision.signs import SignAnalysis

ENDS = [Fraction(n, 2) for n in (-4, -2, -1, 0, 0, 1, 2, 3, 4)]
SMOOTH = ["sin", "cos", "exp", "tanh", "atan", "sinh", "cosh", "erf", "sinc", "sech", "tan", "log", "sqrt"]
ROUGH = ["abs", "abs", "sign", "floor", "relu"]
HOLDS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


def expression(rng, names, depth):
    """The text of a random formula, and the same function on mpmath numbers."""
    roll = rng.random()
    if depth == 0 or roll < 0.1:
        if rng.random() < 0.75:
            name = rng.choice(names)
            return name, lambda point: point[name]
        constant = rng.choice([1, 1, 2, -1, 3])
        return f"({constant})", lambda point: mpmath.mpf(constant)
    text, first = expression(rng, names, depth - 1)
    if roll < 0.45:
        name = rng.choice(SMOOTH + ROUGH)
        function = {"abs": abs, "relu": lambda u: max(u, 0)}.get(name) or getattr(mpmath, name)
        return f"{name}({text})", lambda point: real(function(snapped(first(point))))
    if roll < 0.55:
        power = rng.choice([2, 2, 3, -1, -2, 1.5])
        return f"({text})**({power})", lambda point: real(snapped(first(point)) ** power)
    other, second = expression(rng, names, depth - 1)
    template, operation = rng.choice(
        [
            ("({} + {})", lambda a, b: a + b),
            ("({} - {})", lambda a, b: a - b),
            ("({} - {})", lambda a, b: a - b),
            ("({} * {})", lambda a, b: a * b),
            ("({} / {})", lambda a, b: a / snapped(b)),
            ("max({}, {})", max),
            ("min({}, {})", min),
        ]
    )
    return template.format(text, other), lambda point: operation(first(point), second(point))


def real(value):
    if isinstance(value, mpmath.mpc) or not mpmath.isfinite(value):
        raise ZeroDivisionError
    return mpmath.mpf(value)


def snapped(value):
    """Rounding noise must not move an integer across a jump."""
    if abs(value) > 1e4:
        raise OverflowError
    return mpmath.nint(value) if abs(value - mpmath.nint(value)) < 1e-280 else value


def sign_of(function, point):
    """None where it is undefined, and "unknown" where 300 digits can't be relied on."""
    try:
        value = snapped(function({name: mpmath.mpmathify(x) for name, x in point.items()}))
    except ZeroDivisionError:
        return None
    except OverflowError:
        return "unknown"
    return int(mpmath.sign(value))


def draw(seed):
    rng = random.Random(seed)
    names = rng.choice([["x"], ["x"], ["x", "y"]])
    (left, f), (right, g) = (expression(rng, names, rng.choice([1, 2, 2, 3])) for _ in range(2))
    ranges = {name: tuple(sorted(rng.sample(ENDS, 2))) for name in names}
    return f"{left} - {right}", lambda point: f(point) - g(point), ranges


def points(ranges, shares):
    lines = [[a + (b - a) * share for share in shares] + [0] * (a < 0 < b) for a, b in ranges.values()]
    return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*lines)]


def check_signs(seed):
    text, function, ranges = draw(seed)
    with precision(256):
        for face in faces(read_box(ranges)):
            signs = SignAnalysis().signs(formula(text, list(ranges)), face)
            ends = {name: [end.to_fraction() for end in side.window] for name, side in face.items()}
            for point in points(ends, [Fraction(k, 24) for k in (1, 4, 8, 12, 18, 23)]) if signs else ():
                assert sign_of(function, point) in {*signs, "unknown"}, (text, ends, point)


def check_verdicts(seed):
    text, function, ranges = draw(seed)
    seen = {sign_of(function, point) for point in points(ranges, [Fraction(k, 12) for k in range(13)])}
    for operator, allowed in HOLDS.items():
        proof = decide(f"{text} {operator} 0", seconds=0.3, **ranges)
        if proof.verdict == "proved":
            assert seen <= {*allowed, "unknown"}, proof
        elif proof.verdict == "refuted":
            assert all(a <= proof.witness[name] <= b for name, (a, b) in ranges.items()), proof
            if all(isinstance(value, Fraction) for value in proof.witness.values()):
                assert sign_of(function, proof.witness) not in {*allowed, None}, proof


def run(check, seeds):
    with mpmath.workdps(300):
        for seed in seeds:
            try:
                formula(draw(seed)[0], ["x", "y"])
            except InputError:  # such as log(-1)
                continue
            check(seed)


def test_signs_on_open_faces_include_the_true_ones():
    run(check_signs, range(60))


def test_verdicts_agree_with_sampling():
    run(check_verdicts, range(10))


@pytest.mark.slow
def test_many_more():
    run(check_signs, range(60, 3000))
    run(check_verdicts, range(10, 400))


@pytest.mark.parametrize("statement", ["0*sqrt({}) == 0", "sqrt({})**0 == 1", "log({0}) - log({0}) == 0"])
def test_a_constant_that_may_be_undefined_is_not_dropped(statement):
    barely_negative = "erf(1) - exp(-1e9) - erf(1)"
    assert decide(statement.format(barely_negative)).verdict == "undecided"
