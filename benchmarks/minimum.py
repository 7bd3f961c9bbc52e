"""The certified global minimum, beside SciPy's global searches, which prove nothing.

The peers search the breakpoints alone. They solve for the output layer by least squares on Gauss nodes between
the breakpoints, and the local searches are given the exact gradient.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution, minimize

import exactsig
from benchmarks.harness import Case, Peer

DIGITS = 20
STARTS = 100
SEEDS = 4
ABOVE = 1 + 1e-6
"""A search has missed the minimum if it stops above this multiple of it."""

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)

Target = Callable[[Any], Any]

# Each with the ends of its domain, and between them the points at which the quadrature is cut.
_TARGETS: list[tuple[str, Target, list[float]]] = [
    ("x**5 - x**3", lambda x: x**5 - x**3, [-1, 1]),
    ("sin(11*x)", lambda x: np.sin(11 * x), [-1, 0, 1]),
    ("x**4*sin(x)", lambda x: x**4 * np.sin(x), [0, 6]),
    ("abs(x - 1/3)*exp(x)", lambda x: np.abs(x - 1 / 3) * np.exp(x), [-1, 1 / 3, 1]),
    ("1/(1 + 25*x**2)", lambda x: 1 / (1 + 25 * x**2), [-1, -0.3, 0, 0.3, 1]),
]


def _risk(f: Target, cuts: list[float], knots: Any) -> tuple[float, Any]:
    """The least risk for these breakpoints, and its gradient in them."""
    edges = np.sort(np.concatenate([cuts, knots]))
    radii = np.diff(edges)[:, None] / 2
    x, root = (edges[:-1, None] + radii * (1 + _NODES)).ravel(), np.sqrt(radii * _WEIGHTS).ravel()
    arms = x[:, None] - knots
    basis, y = np.column_stack([np.maximum(arms, 0), x, np.ones_like(x)]) * root[:, None], f(x) * root
    outputs = np.linalg.lstsq(basis, y)[0]
    residual = basis @ outputs - y
    return residual @ residual, -2 * outputs[:-2] * ((residual * root) @ (arms > 0))


def _multistart(f: Target, cuts: list[float], neurons: int) -> list[float]:
    starts = np.random.default_rng(0).uniform(cuts[0], cuts[-1], (STARTS, neurons))
    bounds, options = [(cuts[0], cuts[-1])] * neurons, {"ftol": 1e-13, "gtol": 1e-10}
    return [
        minimize(partial(_risk, f, cuts), start, jac=True, bounds=bounds, options=options).fun
        for start in starts
    ]


def _evolution(f: Target, cuts: list[float], neurons: int) -> list[float]:
    bounds = [(cuts[0], cuts[-1])] * neurons
    return [
        differential_evolution(lambda knots: _risk(f, cuts, knots)[0], bounds, tol=1e-6, rng=seed).fun
        for seed in range(SEEDS)
    ]


def _case(text: str, f: Target, cuts: list[float], neurons: int) -> Case:
    problem = {"kind": "minimum", "target": text, "domain": [cuts[0], cuts[-1]], "neurons": neurons}
    stops: dict[str, list[float]] = {}

    def peer(name: str, search: Callable[..., list[float]], scale: float = 1.0) -> Peer:
        def run() -> list[float]:
            stops[name] = search(f, cuts, neurons)
            return stops[name]

        return Peer(f"SciPy {name}, unproved", run, scale=scale)

    def remark(least: float) -> str:
        misses = (
            f"{name} {sum(s > least * ABOVE for s in ends)} of {len(ends)}" for name, ends in stops.items()
        )
        return "stopped above the minimum: " + ", ".join(misses)

    return Case(
        work=f"Global minimum to {DIGITS} digits, {text} on [{cuts[0]}, {cuts[-1]}], {neurons} neurons",
        ours=lambda: float(exactsig.evaluate(problem, digits=DIGITS).results["minimum"]),
        peers=[peer("multistart", _multistart), peer("differential evolution", _evolution, 1 / SEEDS)],
        agree=lambda least, ends: min(ends) >= least / ABOVE,
        remark=remark,
    )


def cases() -> Iterator[Case]:
    for neurons in (3, 5):
        for text, f, cuts in _TARGETS:
            yield _case(text, f, cuts, neurons)
