"""Coefficients and values of the sigmoidal-series operators."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath
from flint import acb, acb_poly, arb, fmpq

import exactsig
from benchmarks import _operator_loops as loops
from benchmarks.harness import Case, Peer
from exactsig.formulas import as_polynomial, formula
from exactsig.numbers import Value, precision
from exactsig.sigmoidal import approximate

DIGITS = 50
_FAR = fmpq(10**6)
_THIRD = fmpq(1, 3)
_ZERO, _ONE = fmpq(0), fmpq(1)

# Each f with its derivative on [0, 1], or for F and N with itself on the line.
_SLOPES: dict[str, loops.Pieces] = {
    "exp(x)*sin(5*x)": [(_ZERO, _ONE, lambda y: y.exp() * ((5 * y).sin() + 5 * (5 * y).cos()))],
    "atan(3*x)": [(_ZERO, _ONE, lambda y: 3 / (1 + 9 * y * y))],
    "sin(pi*x)": [(_ZERO, _ONE, lambda y: arb.pi() * y.cos_pi())],
    "abs(x - 1/3)*exp(x)": [
        (_ZERO, _THIRD, lambda y: -(y + 2 * _THIRD) * y.exp()),
        (_THIRD, _ONE, lambda y: (y + 2 * _THIRD) * y.exp()),
    ],
}
_LINES: dict[str, loops.Pieces] = {
    "1/(1 + 25*x**2)": [(-_FAR, _FAR, lambda y: 1 / (1 + 25 * y * y))],
    "sin(3*x)": [(-_FAR, _FAR, lambda y: (3 * y).sin())],
    "tanh(x)": [(-_FAR, _FAR, lambda y: y.tanh())],
    "exp(-x**2)": [(-_FAR, _FAR, lambda y: (-y * y).exp())],
    "min(abs(x), 1)": [
        (-_FAR, -_ONE, lambda _: acb(1)),
        (-_ONE, _ZERO, lambda y: -y),
        (_ZERO, _ONE, lambda y: y),
        (_ONE, _FAR, lambda _: acb(1)),
    ],
    "exp(-abs(x - 1/3))": [
        (-_FAR, _THIRD, lambda y: (y - _THIRD).exp()),
        (_THIRD, _FAR, lambda y: (_THIRD - y).exp()),
    ],
}


def _gompertz(t: acb) -> acb:
    u = 2 * (-3 * t).exp()
    return 3 * u * (-u).exp()


# Each φ, and where its tails fall below 10**-DIGITS.
_KERNELS: dict[str, tuple[loops.Analytic, tuple[int, int]]] = {
    "logistic": (lambda t: (t / 2).sech() ** 2 / 4, (-125, 125)),
    "tanh": (lambda t: t.sech() ** 2 / 2, (-63, 63)),
    "gompertz(2, 3)": (_gompertz, (-2, 42)),
}


def cases() -> Iterator[Case]:
    yield _exact(4, "x**5 - 2*x**2 + x", 10_000, with_sympy=True)
    yield _exact(2, "x**3", 100_000)
    yield _exact(7, "x**9 - x**4/3", 10_000)
    yield _spline(
        4, "exp(x)*sin(5*x)", 1000, lambda y: mpmath.exp(y) * (mpmath.sin(5 * y) + 5 * mpmath.cos(5 * y))
    )
    yield _spline(2, "sin(pi*x)", 1000)
    yield _spline(7, "atan(3*x)", 1000)
    yield _spline(4, "abs(x - 1/3)*exp(x)", 10_000)
    yield _averages("logistic", "1/(1 + 25*x**2)", lambda y: 1 / (1 + 25 * y * y))
    yield _averages("logistic", "sin(3*x)")
    yield _averages("logistic", "exp(-abs(x - 1/3))")
    for f, w in (("tanh(x)", 5), ("min(abs(x), 1)", 5), ("exp(-x**2)", 20), ("exp(-x**2)", 5)):
        yield _averages("logistic", f, w=w)
    for kernel in ("tanh", "gompertz(2, 3)"):
        yield _averages(kernel, "1/(1 + 25*x**2)")
        yield _averages(kernel, "exp(-abs(x - 1/3))")
    for f in ("exp(x)*sin(5*x)", "abs(x - 1/3)*exp(x)"):
        yield _fejer_coefficients(f, 200)
        yield _fejer_coefficients(f, 2000)
        yield _scaling_coefficients(f)
    yield _network_values()
    yield _fejer_value()


def _solved(quantity: str, digits: int = DIGITS, **fields: Any) -> Callable[[], Any]:
    problem = {"kind": "approximation", "compute": [quantity], **fields}
    return lambda: exactsig.evaluate(problem, digits).results[quantity]


def _close(ours: Any, theirs: dict[int, Any], digits: int = DIGITS) -> bool:
    with precision(loops.bits(digits)):
        return all(abs(ours[k].ball() - arb(other)) < arb(10) ** (3 - digits) for k, other in theirs.items())


def _sampled(
    name: str, run: Callable[[range], Any], ks: range, count: int, target: float | None = None
) -> Peer:
    """A peer that does about `count` of the indices, evenly spread."""
    sample = ks[len(ks) // (2 * count) :: len(ks) // count]
    return Peer(name, partial(run, sample), target, len(ks) / len(sample))


def _exact(order: int, f: str, w: int, with_sympy: bool = False) -> Case:
    polynomial = as_polynomial(formula(f))
    assert polynomial is not None
    peers = [Peer("fmpq_poly loop", partial(loops.exact_bspline, order, polynomial, w), 5)]
    if with_sympy:
        peers.append(_sampled("SymPy", partial(loops.sympy_bspline, order, f, w), range(w), 3))
    return Case(
        f"Exact coefficients, M_{order}, {f}, w = {w:,}",
        _solved("coefficients", operator="S", kernel=f"bspline({order})", f=f, interval=[0, 1], w=w),
        peers,
        lambda ours, theirs: all(ours[k].rational == other for k, other in theirs.items()),
    )


def _spline(order: int, f: str, w: int, slope: Callable[[Any], Any] | None = None) -> Case:
    knots = [fmpq(2 * j - order, 2) for j in range(order + 1)]
    by_hand = partial(loops.ball_spline, knots, loops.bspline_pieces(order), _SLOPES[f], w, digits=DIGITS)
    peers = [_sampled("acb.integral per knot interval", by_hand, range(w), 200, 20)]
    if slope:
        peers.append(
            _sampled("mpmath", partial(loops.mpmath_bspline, order, slope, w, digits=DIGITS), range(w), 20)
        )
    return Case(
        f"Coefficients to {DIGITS} digits, M_{order}, {f}, w = {w:,}",
        _solved("coefficients", operator="S", kernel=f"bspline({order})", f=f, interval=[0, 1], w=w),
        peers,
        _close,
    )


def _averages(kernel: str, f: str, in_mpmath: Callable[[Any], Any] | None = None, w: int = 100) -> Case:
    ks, (phi, reach) = range(-200, 201), _KERNELS[kernel]
    by_hand = partial(loops.ball_integrals, phi, _LINES[f], w, reach=reach, digits=DIGITS)
    peers = [_sampled("acb.integral per half line", by_hand, ks, 20, 20)]
    if in_mpmath:
        peers.append(_sampled("mpmath", partial(loops.mpmath_logistic, in_mpmath, w, digits=DIGITS), ks, 4))
    return Case(
        f"{len(ks)} coefficients to {DIGITS} digits, {kernel}, {f}, w = {w}",
        _solved("coefficients", operator="N", kernel=kernel, f=f, w=w, N=ks[-1]),
        peers,
        _close,
    )


def _fejer_coefficients(f: str, w: int) -> Case:
    ks = range(-w, w + 1)

    def by_hand(some: range) -> dict[int, arb]:
        found = loops.ball_integrals(lambda t: (t / 2).sinc() ** 2, _SLOPES[f], w, some, None, DIGITS)
        with precision(loops.bits(DIGITS)):
            return {k: ball / (2 * arb.pi() * w) for k, ball in found.items()}

    return Case(
        f"{len(ks)} coefficients to {DIGITS} digits, Fejér, {f}, w = {w}",
        _solved("coefficients", operator="G", kernel="fejer", f=f, interval=[0, 1], w=w, N=ks[-1]),
        [_sampled("acb.integral each", by_hand, ks, 10, 20)],
        _close,
    )


def _scaling_coefficients(f: str) -> Case:
    j, r, ks = 9, 3, range(513)
    kernel, pieces = exactsig.SplineScaling(r), loops.bspline_pieces(r + 1)
    with precision(loops.bits(DIGITS)):
        reach = kernel.weights.reach(loops.bits(DIGITS))
        weights = dict(enumerate(kernel.weights.between(-reach - r, reach), -reach - r))
        cells = [
            sum((acb_poly(piece) * weights[m - i] for i, piece in enumerate(pieces)), acb_poly())
            for m in range(-reach, reach)
        ]
    knots = [fmpq(m) for m in range(-reach, reach + 1)]
    by_hand = partial(loops.ball_spline, knots, cells, _SLOPES[f], 2**j, digits=DIGITS)
    return Case(
        f"{len(ks)} coefficients to {DIGITS} digits, {kernel}, {f}, j = {j}",
        _solved(
            "coefficients", operator="S", kernel=kernel.name, f=f, interval=[0, 1], j=j, indices=[0, ks[-1]]
        ),
        [_sampled("acb.integral per knot interval", by_hand, ks, 4, 20)],
        _close,
    )


def _network_values() -> Case:
    w, N, f, count, digits = 100, 200, "1/(1 + 25*x**2)", 10_000, 30
    with precision(loops.bits(digits)):
        found = approximate("N", f, "logistic", w, N=N).coefficients.all()
        exactsig.refine_all(found.values(), digits + 5)
        coefficients = {k: value.ball() for k, value in found.items()}

    def by_hand(some: range) -> dict[int, arb]:
        points = [fmpq(4 * i, count - 1) - 2 for i in some]
        return dict(zip(some, loops.logistic_sum(coefficients, w, points, digits), strict=True))

    return Case(
        f"{count:,} values of a logistic network with {2 * N + 1} terms, {digits} digits, coefficients included",
        _solved(
            "values",
            digits,
            operator="N",
            kernel="logistic",
            f=f,
            w=w,
            N=N,
            points={"linspace": [-2, 2, count]},
        ),
        [_sampled("plain Arb sum", by_hand, range(count), 400, 5)],
        partial(_close, digits=digits),
    )


def _fejer_value() -> Case:
    def agree(ours: list[Value], theirs: Any) -> bool:
        return bool(abs(ours[0].to_mpmath() - theirs) < 1e-2)

    return Case(
        "One value of the Fejér series, x**2, w = 50, 30 digits",
        _solved("values", 30, operator="S", kernel="fejer", f="x**2", interval=[0, 1], w=50, points=["3/10"]),
        [
            Peer(
                "mpmath.nsum, which gets a few digits",
                partial(loops.mpmath_fejer_series, 50, fmpq(3, 10), 30),
                20,
            )
        ],
        agree,
    )
