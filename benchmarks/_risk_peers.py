"""The risk on [-1, 1]^n by LattE, SymPy and mpmath. A neuron is (weights, bias, output)."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mpmath
import sympy
from flint import fmpq, fmpq_poly
from sympy.integrals.intpoly import polytope_integrate

from benchmarks._risk_loops import Neuron, Row, integer_rows, segments, signed_cells, split_cell, unit_box

# Where the wheel passagemath-latte-4ti2 puts LattE.
_LATTE_FOLDER = Path(sysconfig.get_path("platlib"), "sage_wheels", "bin")
LATTE = shutil.which("integrate", path=_LATTE_FOLDER)

Integrator = Callable[[Sequence[Row], Sequence[Row]], fmpq]
"""Takes cuts of the box and affine factors, and gives the integral of their product."""


def _part(cuts: Sequence[Row], inputs: int) -> list[Any]:
    cell = unit_box(inputs)
    for i, cut in enumerate(cuts):
        cell = cell and split_cell(cell, cut, 1 << 2 * inputs + i)[1]
    return cell


def latte(cuts: Sequence[Row], factors: Sequence[Row]) -> fmpq:
    inputs = len(factors[0]) - 1
    box = [(*(sign * (i == j) for j in range(inputs)), 1) for i in range(inputs) for sign in (1, -1)]
    rows = [" ".join(map(str, (row[-1], *row[:-1]))) for row in dict.fromkeys((*box, *cuts))]
    terms: dict[tuple[int, ...], int] = {}
    for axes in product(range(inputs + 1), repeat=len(factors)):
        powers, coefficient = tuple(map(axes.count, range(inputs))), 1
        for factor, axis in zip(factors, axes, strict=True):
            coefficient *= factor[axis]
        terms[powers] = terms.get(powers, 0) + coefficient
    if not any(terms.values()):
        return fmpq()
    with TemporaryDirectory() as folder:
        Path(folder, "polytope").write_text("\n".join([f"{len(rows)} {inputs + 1}", *rows, ""]))
        Path(folder, "monomials").write_text(
            str([[c, list(k)] for k, c in terms.items() if c]).replace(" ", "")
        )
        command = [
            str(LATTE),
            "--valuation=integrate",
            "--cone-decompose",
            "--monomials=monomials",
            "polytope",
        ]
        done = subprocess.run(
            command,
            cwd=folder,
            env={"PATH": f"{_LATTE_FOLDER}{os.pathsep}{os.defpath}"},
            capture_output=True,
            text=True,
        )
    return fmpq(done.stdout.partition("Answer:")[2].split()[0])


def sympy_polygon(cuts: Sequence[Row], factors: Sequence[Row]) -> fmpq:
    x, y = sympy.symbols("x y")
    points = [(sympy.Rational(a, q), sympy.Rational(b, q)) for (a, b, q), _ in _part(cuts, 2)]
    clockwise = sympy.Polygon(*sympy.convex_hull(*points).vertices[::-1])
    integrand = sympy.expand(sympy.prod(a * x + b * y + c for a, b, c in factors))
    return fmpq(str(polytope_integrate(clockwise, integrand))) if integrand else fmpq()


def squared_with(integrator: Integrator, neurons: Sequence[Neuron]) -> fmpq:
    total = fmpq()
    for first, second in combinations_with_replacement(integer_rows(neurons), 2):
        (u, c), (v, e) = first, second
        if _part([u, v], len(u) - 1):
            total += (1 if first is second else 2) * c * e * integrator([u, v], [u, v])
    return total


def absolute_with(integrator: Integrator, neurons: Sequence[Neuron]) -> fmpq:
    cells = signed_cells(neurons)
    return sum((integrator(cuts, [tuple(piece)]) / scale for _, piece, cuts, scale in cells), fmpq())


def sympy_line(neurons: Sequence[Neuron], target: str) -> fmpq:
    x, number = sympy.Symbol("x"), lambda q: sympy.Rational(int(q.p), int(q.q))
    goal, total = sympy.sympify(target), sympy.Integer(0)
    for left, right, line in segments(neurons):
        residual = number(line[1]) * x + number(line[0]) - goal
        total += sympy.integrate(residual**2, (x, number(left), number(right)))
    return fmpq(str(total))


def mpmath_line(neurons: Sequence[Neuron], target: Callable[[Any], Any]) -> Any:
    def number(q: fmpq) -> Any:
        return mpmath.mpf(int(q.p)) / int(q.q)

    def part(left: fmpq, right: fmpq, line: fmpq_poly) -> Any:
        a, b = number(line[1]), number(line[0])
        return mpmath.quad(
            lambda x: (a * x + b - target(x)) ** 2, [number(left), number(right)], method="gauss-legendre"
        )

    with mpmath.workdps(33):
        return mpmath.fsum(part(*segment) for segment in segments(neurons))
