"""Every kind of problem at 15, 50 and 1,000 digits, in Python and through the command, start-up included."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import exactsig
from benchmarks.harness import Case, timed

DIGITS = (15, 50, 1000)
TRIANGLE = {"vertices": [[-1, -1], [2, 0], [0, 1.5]]}


def network(inputs: int, neurons: int) -> dict[str, Any]:
    generator = np.random.default_rng(inputs)
    shapes = {"weights": (neurons, inputs), "biases": neurons, "outputs": neurons}
    return {name: generator.standard_normal(shape, np.float32).tolist() for name, shape in shapes.items()}


def operator(letter: str, kernel: str, f: str, compute: str, **fields: Any) -> dict[str, Any]:
    common = {"kind": "approximation", "interval": [0, 2], "w": "10*pi", "points": {"linspace": [0, 2, 21]}}
    return common | {"operator": letter, "kernel": kernel, "f": f, "compute": [compute], **fields}


def risk(inputs: int, neurons: int, target: str, domain: Any, **fields: Any) -> dict[str, Any]:
    return {"kind": "risk", "network": network(inputs, neurons), "target": target, "domain": domain, **fields}


KINKED = "abs(cos(2*x) - x)"
# Each problem, with the most digits at which it is timed.
PROBLEMS: dict[str, tuple[dict[str, Any], int]] = {
    "Kinked integral": ({"kind": "integral", "integrand": KINKED, "domain": [0, 2]}, 1000),
    "Singular integral": ({"kind": "integral", "integrand": "log(x)*cos(x)/sqrt(x)", "domain": [0, 2]}, 1000),
    "Integral on a triangle": ({"kind": "integral", "integrand": "exp(x1*x2)", "domain": TRIANGLE}, 50),
    "Coefficients, M_5, kinked f": (operator("S", "bspline(5)", KINKED, "coefficients"), 1000),
    "Values of G, M_3, sqrt(x)": (operator("G", "bspline(3)", "sqrt(x)", "values"), 1000),
    "Values of N, tanh": (operator("N", "tanh", "cos(2*x)", "values", N=80), 1000),
    "Values of S, Fejér": (operator("S", "fejer", "exp(-x)", "values"), 1000),
    "Values of S, spline scaling": (operator("S", "spline_scaling(2)", "exp(-x)", "values"), 50),
    "Sup error, M_5, kinked f": (operator("S", "bspline(5)", KINKED, "sup_error"), 1000),
    "Risk, 1 input, 200 float32 neurons, kinked target": (risk(1, 200, KINKED, [0, 2]), 1000),
    "Absolute risk, 1 input, 50 neurons": (risk(1, 50, "sin(3*x)", [-2, 2], loss="absolute"), 1000),
    "Huber risk on a triangle, 15 neurons": (risk(2, 15, "x1", TRIANGLE, loss="huber(1)"), 1000),
    "Risk on a triangle, 5 neurons, smooth target": (risk(2, 5, "sin(x1 + x2)", TRIANGLE), 50),
    "Gaussian risk, 8 inputs, 20 neurons": (risk(8, 20, "x1*x2", {"gaussian": 8}), 1000),
    "Minimum, 3 neurons": (
        {"kind": "minimum", "target": "exp(x)*cos(4*x)", "domain": [0, 2], "neurons": 3},
        1000,
    ),
}


def command(*words: str) -> str:
    run = subprocess.run(
        [sys.executable, "-m", "exactsig", *words], capture_output=True, text=True, check=True
    )
    return run.stdout


def decimals(tree: Any, digits: int) -> Any:
    """The numbers of a result from Python or from JSON, in one form."""
    if isinstance(tree, exactsig.Value):
        return tree.digits(digits)
    if isinstance(tree, dict):
        return tree.get("decimal") or [decimals(child, digits) for child in tree.values()]
    return [decimals(child, digits) for child in tree] if isinstance(tree, list | tuple) else tree


def case(name: str, path: Path, digits: int) -> Case:
    def through_the_command(ours: exactsig.Evaluation) -> str:
        seconds, printed = timed(lambda: command("eval", str(path), "--digits", str(digits), "--json"))
        if decimals(json.loads(printed)["results"], digits) != decimals(ours.results, digits):
            raise SystemExit(f"{name}: the command gives another answer")
        return f"the command takes {seconds:.2g} s"

    return Case(
        work=f"{name}, {digits:,} digits",
        ours=lambda: exactsig.evaluate(path, digits),
        remark=through_the_command,
    )


def cases() -> Iterator[Case]:
    for words in (["--help"], ["integrate", "sin(x)", "--over", "0", "1"], ["prove"]):
        yield Case(f"`exactsig {' '.join(words)}`", lambda words=words: command(*words))
    with tempfile.TemporaryDirectory() as folder:
        for name, (problem, most_digits) in PROBLEMS.items():
            path = Path(folder) / "problem.json"
            path.write_text(json.dumps(problem))
            yield from (case(name, path, digits) for digits in DIGITS if digits <= most_digits)
