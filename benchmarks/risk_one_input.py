"""The risk of networks with one input, on [-1, 1]."""

from collections.abc import Iterator
from functools import partial

import mpmath
from flint import arb, fmpq_poly

from benchmarks import _risk_loops as loops
from benchmarks import _risk_peers as peers
from benchmarks.harness import Case
from benchmarks.risk import KINDS, agree, by_hand, draw_problem, ours, peak_memory, sampled


def cases() -> Iterator[Case]:
    cubic = partial(loops.squared_sweep, target=fmpq_poly([0, -1, 0, 1]))
    for kind in KINDS:
        problem = draw_problem(1, 1000, kind, target="x**3 - x")
        sympy = sampled("SymPy", partial(peers.sympy_line, target="x**3 - x"), problem, 20, len)
        yield Case(
            f"Exact squared risk, (1, 1000), {kind}",
            ours(problem),
            [by_hand(cubic, problem, 1.0), sympy],
            agree,
        )
        problem = draw_problem(1, 1000, kind, target="x", loss="absolute")
        sweep = by_hand(partial(loops.absolute_sweep, target=fmpq_poly([0, 1])), problem, 1.0)
        yield Case(f"Exact absolute risk, (1, 1000), {kind}", ours(problem), [sweep], agree)
    problem = draw_problem(1, 1000, "float64", target="exp(x)*sin(5*x)")
    arb_loop = partial(loops.squared_quadrature, target=lambda x: x.exp() * (5 * x).sin())
    mpmath_loop = partial(peers.mpmath_line, target=lambda x: mpmath.exp(x) * mpmath.sin(5 * x))
    others = [by_hand(arb_loop, problem), by_hand(mpmath_loop, problem, None, "mpmath")]
    yield Case("Squared risk to 30 digits, (1, 1000), exp(x) sin(5x)", ours(problem, False), others, agree)
    for neurons in (10**4, 10**5):
        problem = draw_problem(1, neurons, "float64", target="x**3 - x")
        sweep = by_hand(partial(cubic, convert=arb), problem, 1.0)
        yield Case(
            f"Squared risk to 30 digits, (1, {neurons}), float64",
            ours(problem, False),
            [sweep],
            agree,
            peak_memory,
        )
