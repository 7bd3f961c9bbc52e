"""Integrals in one to three variables, beside Arb's integrator, mpmath, PARI and LattE.

Only Arb's results are proved. The peers are told where the kinks are, and are given any substitution that
they need; exactsig gets the formula alone.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath
from flint import acb, arb, fmpq

import exactsig
from benchmarks import _risk_peers
from benchmarks.harness import Case, Peer
from exactsig.numbers import bits_for, precision, rational_ends, to_rational

UNIT = [0, 1]
# PARI repeats its work, so that starting it does not count.
_PARI_REPEATS = 10


def _ours(integrand: str, domain: Any, digits: int) -> Any:
    problem = {"kind": "integral", "integrand": integrand, "domain": domain}
    return exactsig.evaluate(problem, digits=digits).results["integral"]


def _arb(integral: Callable[[], acb], digits: int) -> fmpq:
    with precision(bits_for(digits) + 10):
        return rational_ends(integral().real)[0]


def _mpmath(function: Callable[..., Any], ranges: list[list[Any]], digits: int) -> str:
    with mpmath.workdps(digits + 3):
        return str(mpmath.quad(function, *ranges))


def _pari(expression: str, digits: int, repeats: int) -> str:
    script = f"default(realprecision, {digits + 3}); for(i = 1, {repeats}, v = {expression}); print(v)"
    done = subprocess.run(["gp", "-q", "-s", "64M"], input=script, capture_output=True, text=True, check=True)
    return done.stdout.replace(" ", "").strip()


def _case(
    integrand: str,
    domain: Any,
    digits: int,
    by_arb: Callable[[], acb],
    by_mpmath: tuple[Callable[..., Any], list[list[Any]]] | None = None,
    by_pari: str | None = None,
) -> Case:
    peers = [Peer("acb.integral", partial(_arb, by_arb, digits), target=2.0)]
    if by_mpmath is not None:
        peers.append(Peer("mpmath, unproved", partial(_mpmath, *by_mpmath, digits)))
    if by_pari is not None and shutil.which("gp"):
        repeats = _PARI_REPEATS if digits < 100 else 1
        peers.append(Peer("PARI, unproved", partial(_pari, by_pari, digits, repeats), scale=1 / repeats))
    return Case(
        f"`{integrand}` on {'a triangle' if isinstance(domain, dict) else domain}, {digits} digits",
        partial(_ours, integrand, domain, digits),
        peers,
        lambda ours, theirs: abs(ours.bounds(digits)[0] / to_rational(theirs) - 1) < fmpq(10) ** (3 - digits),
    )


def _over(function: Callable[[acb], acb], low: Any = 0, high: Any = 1) -> acb:
    """For meromorphic functions, which need not look at the `analytic` flag."""
    return acb.integral(lambda x, _: function(x), low, high)


def _inner(function: Callable[[acb], acb]) -> acb:
    """An inner integral over [0, 1]. When the outer rule only wants a bound, Arb would refine it in vain."""
    probe = function(acb(0.75))
    return _over(function) if probe.rel_accuracy_bits() > 50 else function(acb(arb(0.5, 0.5)))


def _one_variable() -> Iterator[Case]:
    for digits in (30, 300, 1000):
        yield _case(
            "exp(x)*sin(5*x)",
            UNIT,
            digits,
            lambda: _over(lambda x: x.exp() * (5 * x).sin()),
            (lambda x: mpmath.exp(x) * mpmath.sin(5 * x), [UNIT]),
            "intnum(x = 0, 1, exp(x)*sin(5*x))",
        )
    yield _case(
        "1/(1 + 25*x**2)",
        [-1, 1],
        100,
        lambda: _over(lambda x: 1 / (1 + 25 * x * x), -1),
        (lambda x: 1 / (1 + 25 * x * x), [[-1, 0, 1]]),
        "2*intnum(x = 0, 1, 1/(1 + 25*x^2), 1)",
    )
    yield _case("sin(x + exp(x))", [0, 8], 30, lambda: _over(lambda x: (x + x.exp()).sin(), 0, 8))
    yield _case(
        "sech(10*(x-0.2))**2 + sech(100*(x-0.4))**4 + sech(1000*(x-0.6))**6",
        UNIT,
        30,
        lambda: _over(
            lambda x: sum(((10**k * (x - arb(k) / 5)).sech() ** (2 * k) for k in (1, 2, 3)), acb(0))
        ),
    )
    yield _case(
        "abs(cos(3*x))*exp(x)",
        [-2, 1],
        30,
        lambda: acb.integral(lambda x, analytic: (3 * x).cos().real_abs(analytic) * x.exp(), -2, 1),
    )
    yield _case(
        "sqrt(x)*cos(x)",
        UNIT,
        50,
        lambda: _over(lambda u: 2 * u * u * (u * u).cos()),
        (lambda x: mpmath.sqrt(x) * mpmath.cos(x), [UNIT]),
        "intnum(x = 0, 1, sqrt(x)*cos(x))",
    )


def _logarithmic_end() -> acb:
    """By parts, the integral of log(x) cos(x) is that of -sinc(x)."""
    return -_over(acb.sinc)


def _many_digits() -> Iterator[Case]:
    for digits in (300, 1000):
        yield _case("1/(1 + 25*x**2)", [-1, 1], digits, lambda: _over(lambda x: 1 / (1 + 25 * x * x), -1))
        yield _case("sin(x + exp(x))", [0, 4], digits, lambda: _over(lambda x: (x + x.exp()).sin(), 0, 4))
        yield _case("x**(1/3)*exp(x)", UNIT, digits, lambda: _over(lambda u: 3 * u**3 * (u**3).exp()))
        yield _case("log(x)*cos(x)", UNIT, digits, _logarithmic_end)
        yield _case(
            "exp(x)/sqrt(1 - x**2)", [-1, 1], digits, lambda: _over(lambda t: t.cos().exp(), 0, arb.pi())
        )


def _hyperbola() -> acb:
    def column(x: acb, low: acb, high: acb) -> acb:
        # The limits may be complex balls, so the column is mapped to [0, 1].
        def height(t: acb) -> acb:
            y = low + (high - low) * t
            return (x * y - 0.5) * (x + y).exp()

        return (high - low) * _inner(height)

    left = _over(lambda x: -column(x, acb(0), acb(1)), 0, 0.5)
    return left + _over(lambda x: column(x, 0.5 / x, acb(1)) - column(x, acb(0), 0.5 / x), 0.5, 1)


def _plane(x: acb) -> acb:
    if x.rel_accuracy_bits() < 50:
        return (x * arb(0.5, 0.5)).sin()
    return _over(lambda y: _inner(lambda z: (x * y * z).sin()))


def _several_variables() -> Iterator[Case]:
    for digits in (30, 100, 300):
        yield _case(
            "exp(x1*x2)",
            [UNIT] * 2,
            digits,
            lambda: _over(lambda x: _inner(lambda y: (x * y).exp())),
            (lambda x, y: mpmath.exp(x * y), [UNIT] * 2) if digits == 30 else None,
            "intnum(x = 0, 1, intnum(y = 0, 1, exp(x*y)))" if digits <= 100 else None,
        )
    yield _case(
        "sin(7*x1 + x2**2)",
        {"vertices": [[0, 0], [1, 0], [1, 1]]},
        30,
        lambda: _over(lambda x: x * _inner(lambda t: (7 * x + (x * t) ** 2).sin())),
        by_pari="intnum(x = 0, 1, intnum(y = 0, x, sin(7*x + y^2)))",
    )
    yield _case(
        "1/(2 + x1**2 + x2**2)",
        [UNIT] * 2,
        30,
        lambda: _over(lambda x: _inner(lambda y: 1 / (2 + x * x + y * y))),
        by_pari="intnum(x = 0, 1, intnum(y = 0, 1, 1/(2 + x^2 + y^2)))",
    )
    yield _case(
        "cos(100*x1*x2 + x1)",
        [UNIT] * 2,
        50,
        lambda: _over(lambda x: _inner(lambda y: (100 * x * y + x).cos())),
    )
    yield _case("abs(x1*x2 - 1/2)*exp(x1 + x2)", [UNIT] * 2, 30, _hyperbola)
    yield _case(
        "sin(x1*x2*x3)",
        [UNIT] * 3,
        30,
        lambda: _over(_plane),
    )


def _polytope(size: int) -> Case:
    """A cube with two oblique cuts, and a product of four affine functions."""
    cuts = [tuple((3 * i + 5 * k) % 7 - 3 for i in range(size + 1)) for k in (1, 2)]
    factors = [tuple((2 * i + k) % 5 - 2 for i in range(size + 1)) for k in range(4)]

    def text(row: tuple[int, ...]) -> str:
        return "(" + " + ".join([*(f"{a}*x{i + 1}" for i, a in enumerate(row[:-1])), str(row[-1])]) + ")"

    walls = [*(f"{text(cut)} >= 0" for cut in cuts), *(f"-1 <= x{i + 1} <= 1" for i in range(size))]
    return Case(
        f"A quartic on a twice-cut cube in {size} dimensions, exactly",
        partial(_ours, "*".join(map(text, factors)), {"inequalities": walls}, 30),
        [Peer("LattE", partial(_risk_peers.latte, cuts, factors), target=2.0)] if _risk_peers.LATTE else [],
        lambda ours, theirs: bool(ours.rational == theirs),
    )


def cases() -> Iterator[Case]:
    yield from _one_variable()
    yield from _many_digits()
    yield from _several_variables()
    yield from map(_polytope, (3, 6))
