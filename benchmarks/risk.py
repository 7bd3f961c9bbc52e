"""The risk on [-1, 1]^n. Every side starts from the same weights: text such as "-7/3", or float64 numbers."""

import resource
from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from random import Random
from typing import Any, NamedTuple

from flint import arb, fmpq

from benchmarks import _risk_loops as loops
from benchmarks import _risk_peers as peers
from benchmarks.harness import Case, Peer
from exactsig.numbers import Value, precision
from exactsig.reference import evaluate

KINDS = ("small rational", "float64")
BY_HAND = "python-flint by hand"
Problem = dict[str, Any]


def draw_problem(inputs: int, neurons: int, kind: str, **fields: Any) -> Problem:
    draw = Random(2)

    def entry() -> Any:
        return draw.gauss(0, 1) if kind == "float64" else f"{draw.randint(-20, 20)}/{draw.randint(1, 10)}"

    rows = [[entry() for _ in range(inputs + 2)] for _ in range(neurons)]
    network = {
        "weights": [r[:-2] for r in rows],
        "biases": [r[-2] for r in rows],
        "outputs": [r[-1] for r in rows],
    }
    return {"kind": "risk", "network": network, "target": "0", "domain": [[-1, 1]] * inputs, **fields}


def neurons_of(problem: Problem) -> list[loops.Neuron]:
    network = problem["network"]
    read: Any = fmpq if isinstance(network["biases"][0], str) else lambda x: fmpq(*x.as_integer_ratio())
    columns = network["weights"], map(read, network["biases"]), map(read, network["outputs"])
    return [(list(map(read, row)), bias, output) for row, bias, output in zip(*columns, strict=True)]


class Sample(NamedTuple):
    """A slow peer's answer for the first few neurons."""

    problem: Problem
    answer: Any


def ours(problem: Problem, exact: bool = True) -> Callable[[], Value]:
    return lambda: evaluate(problem, exact=exact).results["risk"]


def by_hand(
    loop: Callable[..., Any], problem: Problem, target: float | None = 2.0, name: str = BY_HAND
) -> Peer:
    def run() -> Any:
        with precision(140):
            return loop(neurons_of(problem))

    return Peer(name, run, target)


def sampled(
    name: str,
    loop: Callable[..., Any],
    problem: Problem,
    count: int,
    work: Callable[..., int],
    target: float | None = None,
) -> Peer:
    """`work` counts the peer's calls, for the neurons that it is given."""
    small = {**problem, "network": {key: entries[:count] for key, entries in problem["network"].items()}}
    scale = work(neurons_of(problem)) / work(neurons_of(small))
    return Peer(name, lambda: Sample(small, by_hand(loop, small).run()), target, scale)


def agree(value: Value, answer: Any) -> bool:
    if isinstance(answer, Sample):
        return agree(ours(answer.problem, exact=False)(), answer.answer)
    if isinstance(answer, fmpq) and value.rational is not None:
        return bool(value.rational == answer)
    with precision(110):
        ball = arb(answer) if isinstance(answer, arb | fmpq) else Value(answer).ball()
        return bool(abs(ball / value.ball() - 1) < 1e-28)


def _pairs(neurons: list[loops.Neuron]) -> int:
    return comb(len(neurons) + 1, 2)


def _cells(neurons: list[loops.Neuron]) -> int:
    return sum(1 for _ in loops.signed_cells(neurons))


def peak_memory(_: Value) -> str:
    return f"the whole run's peak memory so far is {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"


def exact_risks() -> Iterator[Case]:
    plans: list[tuple[str, Any, Any, Any, list[tuple[int, int]]]] = [
        ("squared", loops.squared_by_pairs, peers.squared_with, _pairs, [(2, 150), (3, 80), (5, 16)]),
        ("absolute", loops.absolute_by_cells, peers.absolute_with, _cells, [(2, 100), (3, 25), (5, 10)]),
    ]
    for loss, loop, through, work, sizes in plans:
        for inputs, neurons in sizes:
            for kind in KINDS:
                problem = draw_problem(inputs, neurons, kind, loss=loss)
                others, count = [by_hand(loop, problem)], 6 if inputs < 5 else 4
                if peers.LATTE:
                    others.append(sampled("LattE", partial(through, peers.latte), problem, count, work, 20.0))
                if inputs == 2:
                    others.append(
                        sampled("SymPy", partial(through, peers.sympy_polygon), problem, count, work)
                    )
                yield Case(f"Exact {loss} risk, ({inputs}, {neurons}), {kind}", ours(problem), others, agree)
                yield gradient_case(problem, f"({inputs}, {neurons}), {kind}")


def gradient_case(problem: Problem, size: str) -> Case:
    """Both are asked for in the default way. Euler's identity in the output layer ties them together."""
    # Without an offset, the network may vanish on a whole cell, and the absolute risk then has no gradient.
    problem = {**problem, "network": {**problem["network"], "offset": 1}}
    degree, outputs = (
        2 if problem["loss"] == "squared" else 1,
        [output for _, _, output in neurons_of(problem)],
    )

    def euler(gradient: dict[str, Any], risk: Value) -> bool:
        total = Value.sum(entry * output for entry, output in zip(gradient["outputs"], outputs, strict=True))
        return bool((total + gradient["offset"]).digits(28) == (risk * degree).digits(28))

    risks = [Peer("exactsig's risk alone", ours(problem, exact=False), 0.2)]
    if risks[0].run().rational is None:
        # The gradient's entries are shorter than the risk, and may stay exact where it does not.
        risks.append(Peer("exactsig's exact risk alone", ours(problem), 0.2))
    return Case(
        f"Whole gradient of the {problem['loss']} risk, {size}",
        lambda: evaluate({**problem, "compute": ["gradient"]}).results["gradient"],
        risks,
        euler,
    )


def large_risks() -> Iterator[Case]:
    for inputs, neurons, count in ((2, 1000, 200), (5, 100, 20), (8, 32, 6)):
        problem = draw_problem(inputs, neurons, "float64")
        loop = sampled(BY_HAND, partial(loops.squared_by_pairs, convert=arb), problem, count, _pairs, 2.0)
        work = f"Squared risk to 30 digits, ({inputs}, {neurons}), float64"
        yield Case(work, ours(problem, False), [loop], agree, peak_memory)
    problem = draw_problem(100, 100, "float64", domain={"gaussian": 100})
    loop = sampled(BY_HAND, loops.gaussian_by_quadrature, problem, 10, _pairs, 2.0)
    yield Case(
        "Gaussian squared risk to 30 digits, (100, 100), float64",
        ours(problem, False),
        [loop],
        agree,
        peak_memory,
    )


def cases() -> Iterator[Case]:
    yield from exact_risks()
    yield from large_risks()
