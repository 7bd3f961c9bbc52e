"""Reference tables of kernels and of an operator, beside the loops that one would write for them."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
from flint import arb, fmpq, fmpq_poly

from benchmarks.harness import Case, Peer
from exactsig.numbers import precision
from exactsig.reference import write_table
from exactsig.sigmoidal import sigmoidal_series

WAVE, WEIGHT = "exp(x)*sin(5*x)", 20


def logistic(x: arb) -> arb:
    root = (x / 2).sech()
    return root * root / 4


def fejer(x: arb) -> arb:
    root = (x / 2).sinc()
    return root * root / (2 * arb.pi())


def gompertz(x: arb) -> arb:
    hazard = 2 * (-3 * x).exp()
    return 3 * hazard * (-hazard).exp()


def grid(count: int) -> list[float]:
    return [(5 * i - (count - 1)) / (count - 1) for i in range(count)]


def our_table(kernel: str, count: int, path: Path) -> Path:
    points = {"linspace": [-1, 4, count], "dtype": "float64"}
    write_table({"kind": "kernel", "kernel": kernel, "points": points}, path)
    return path


def saved(points: list[float], floats: list[float], path: Path) -> Path:
    np.savez(path, points=points, phi=floats)
    return path


def arb_floats(phi: Callable[[arb], arb], count: int, path: Path) -> Path:
    points, floats = grid(count), []
    with precision(96):
        for x in points:
            ball = phi(arb(x))
            floats.append(float(ball.lower()))
            assert floats[-1] == float(ball.upper())
    return saved(points, floats, path)


def mpmath_floats(count: int, path: Path) -> Path:
    points = grid(count)
    with mpmath.workprec(96):
        return saved(points, [float(mpmath.sech(mpmath.mpf(x) / 2) ** 2 / 4) for x in points], path)


def rational_floats(order: int, count: int, path: Path) -> Path:
    pieces = [fmpq_poly()]
    for j in range(order):
        power = fmpq_poly([order // 2 - j, 1]) ** (order - 1)
        pieces.append(pieces[-1] + power * fmpq((-1) ** j * math.comb(order, j), math.factorial(order - 1)))
    points, floats = grid(count), []
    for x in points:
        index = math.floor(x) + order // 2 + 1
        value = pieces[index if 0 < index <= order else 0](fmpq(*x.as_integer_ratio()))
        floats.append(int(value.p) / int(value.q))
    return saved(points, floats, path)


def our_series(count: int, path: Path) -> Path:
    fields = {"operator": "S", "kernel": "bspline(4)", "f": WAVE, "interval": [-1, 4], "w": WEIGHT}
    write_table({"kind": "approximation", "points": {"linspace": [-1, 4, count]}} | fields, path)
    return path


def series_floats(count: int, path: Path) -> Path:
    """The loop over the points. It is given the polynomial of each knot interval."""
    points, floats = grid(count), []
    with precision(96):
        series = sigmoidal_series(WAVE, "bspline(4)", w=WEIGHT, interval=(-1, 4))
        patches = [(patch.polynomial, patch.center) for patch in series.patches()]
        for x in points:
            polynomial, centre = patches[min(math.floor((x + 1) * WEIGHT), len(patches) - 1)]
            ball = polynomial(arb(x) - centre)
            floats.append(float(ball.lower()))
            assert floats[-1] == float(ball.upper())
    np.savez(path, points=points, values=floats)
    return path


def arb_digits(count: int, path: Path) -> Path:
    nearest, down, up = (Context(30, rounding) for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING))
    points, entries = grid(count), []
    with precision(160):
        for x in points:
            middle, radius, exponent = logistic(arb(x)).mid_rad_10exp(40)
            lower, upper = Decimal(f"{middle - radius}e{exponent}"), Decimal(f"{middle + radius}e{exponent}")
            decimal = nearest.plus(lower)
            assert decimal == nearest.plus(upper)
            ends = {"lower": str(down.plus(lower)), "upper": str(up.plus(upper))}
            entries.append({"grade": "certified", "decimal": str(decimal), **ends})
    path.write_text(json.dumps({"points": points, "results": {"phi": entries}}))
    return path


def same_floats(ours: Path, theirs: Path) -> bool:
    with np.load(ours) as first, np.load(theirs) as second:
        return all(np.array_equal(first[name], second[name]) for name in second)


def same_digits(ours: Path, theirs: Path) -> bool:
    def decimals(path: Path) -> list[Decimal]:
        return [Decimal(entry["decimal"]) for entry in json.loads(path.read_text())["results"]["phi"]]

    return decimals(ours) == decimals(theirs)


def cases() -> Iterator[Case]:
    by_hand = "python-flint by hand"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        theirs = folder / "theirs.npz"

        def floats(kernel: str, count: int, run: Callable[[], Any], *others: Peer) -> Case:
            return Case(
                work=f"{count:,} correctly rounded float64 values of {kernel}, as NPZ",
                ours=lambda: our_table(kernel, count, folder / "ours.npz"),
                peers=[Peer(by_hand, run, target=2.0), *others],
                agree=same_floats,
            )

        unproved = Peer("mpmath, unproved", lambda: mpmath_floats(10**4, theirs))
        yield floats("logistic", 10**4, lambda: arb_floats(logistic, 10**4, theirs), unproved)
        yield floats("logistic", 10**6, lambda: arb_floats(logistic, 10**6, theirs))
        yield floats("fejer", 10**5, lambda: arb_floats(fejer, 10**5, theirs))
        yield floats("gompertz(2, 3)", 10**5, lambda: arb_floats(gompertz, 10**5, theirs))
        yield floats("bspline(6)", 10**5, lambda: rational_floats(6, 10**5, theirs))
        yield Case(
            work=f"100,000 correctly rounded float64 values of S_{WEIGHT} f, M_4, f = {WAVE}, as NPZ",
            ours=lambda: our_series(10**5, folder / "ours.npz"),
            peers=[Peer(by_hand, lambda: series_floats(10**5, theirs), target=2.0)],
            agree=same_floats,
        )
        yield Case(
            work="10,000 values of logistic to 30 digits with bounds, as JSON",
            ours=lambda: our_table("logistic", 10**4, folder / "ours.json"),
            peers=[Peer(by_hand, lambda: arb_digits(10**4, folder / "theirs.json"), target=2.0)],
            agree=same_digits,
        )
