import random

import pytest
from flint import arb, fmpq

from exactsig.formulas import enclose, formula
from exactsig.numbers import Value, precision
from exactsig.sigmoidal.symmetry import Parity, parity


@pytest.mark.parametrize(
    ("text", "center", "expected"),
    [
        ("x*cos(x) - erf(x)**3", 0, Parity.ODD),
        ("exp(-abs(x - 1/2))", "1/2", Parity.EVEN),
        ("sqrt(x*(1 - x))", "1/2", Parity.EVEN),
        ("sin(3*pi*x)", "1/3", Parity.ODD),
        ("sin(3*pi*x)", "1/6", Parity.EVEN),
        ("max(1 - x**2, 0)*sign(x)", 0, Parity.ODD),
        ("1 + sin(x)", 0, Parity.RAISED),
        ("sin(x)", 1, None),
        ("x + x**2", 0, None),
        ("relu(x)", 0, None),
        ("floor(x)", 0, None),
    ],
)
def test_parity(text, center, expected):
    assert parity(formula(text), Value(center)) is expected


def test_a_parity_that_is_found_holds():
    rng, found = random.Random(1), 0
    shapes = [
        "({}+{})",
        "({}*{})",
        "max({},{})",
        "sin(pi*{})",
        "cos(pi*{})",
        "abs({})",
        "sign({})",
        "atan({})",
        "exp({})",
        "({})**3",
    ]

    def draw(depth):
        return (
            rng.choice(shapes).format(draw(depth - 1), draw(depth - 1))
            if depth
            else rng.choice(["x", "(x-1/2)", "1", "(1-x)"])
        )

    for _ in range(400):
        f, center = formula(draw(rng.randint(1, 3))), fmpq(rng.randint(0, 2), 2)
        if (kind := parity(f, Value(center))) in (Parity.EVEN, Parity.ODD):
            found += 1
            with precision(100):
                right, left = (enclose(f, {"x": arb(center + side * fmpq(7, 19))}) for side in (1, -1))
                assert right.overlaps(kind.value * left), (f, center)
    assert found > 100
