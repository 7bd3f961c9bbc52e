"""The sup error of S_w with a B-spline of even order on [0, 1], coefficients included."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

from flint import arb, arb_poly, arb_series, fmpq, fmpq_poly

import exactsig
from benchmarks import _operator_loops as loops
from benchmarks.harness import Case, Peer
from exactsig.numbers import Value, precision

DIGITS = 50
_BITS = loops.bits(DIGITS) + 20
# Sollya gets one piece in this many, and the one that holds the maximum.
_SAMPLE = 10

Smooth = Callable[[Any], Any]


def cases() -> Iterator[Case]:
    yield _case(
        4,
        "exp(x)*sin(5*x)",
        1000,
        lambda x: x.exp() * (5 * x).sin(),
        lambda x: x.exp() * ((5 * x).sin() + 5 * (5 * x).cos()),
    )
    yield _case(6, "cos(pi*x)*exp(x^2*(1 - x)^2)", 1000, _bump, _bump_slope)
    yield _case(2, "atan(3*x)", 50, lambda x: (3 * x).atan(), lambda x: 3 / (1 + 9 * x * x))


def _bump(x: Any) -> Any:
    return x.cos_pi() * (x * x * (1 - x) * (1 - x)).exp()


def _bump_slope(x: Any) -> Any:
    return (x * x * (1 - x) * (1 - x)).exp() * (
        2 * x * (1 - x) * (1 - 2 * x) * x.cos_pi() - arb.pi() * x.sin_pi()
    )


def _case(order: int, text: str, w: int, f: Smooth, slope: Smooth) -> Case:
    problem = {"kind": "approximation", "operator": "S", "kernel": f"bspline({order})", "f": text, "w": w}
    problem |= {"interval": [0, 1], "compute": ["sup_error"]}

    def ours() -> Value:
        return exactsig.evaluate(problem, DIGITS).results["sup_error"]

    top = min(int(float(ours().location) * w), w - 1)
    cells = [cell for cell in range(w) if cell % _SAMPLE == top % _SAMPLE]
    script = _sollya_script(text, w, _pieces(order, w, f, slope), cells)
    return Case(
        f"Sup error to {DIGITS} digits, M_{order}, {text}, w = {w:,}",
        ours,
        [
            Peer("Sollya supnorm, given the pieces", partial(_sollya, script), 5.0, _SAMPLE),
            Peer("python-flint by hand", partial(_by_hand, order, w, f, slope), 2.0),
        ],
        _agree,
    )


def _agree(ours: Value, theirs: arb) -> bool:
    with precision(_BITS):
        return bool(abs(ours.ball() / theirs - 1) < arb(10) ** (1 - DIGITS))


def _pieces(order: int, w: int, f: Smooth, slope: Smooth) -> list[arb_poly]:
    """S_w f on each knot interval, in u = wx - cell."""
    half, shapes = order // 2, loops.bspline_pieces(order)
    knots = [fmpq(j - half) for j in range(order + 1)]
    ks = range(1 - half, w + half)
    found = loops.ball_spline(knots, shapes, [(fmpq(0), fmpq(1), slope)], w, ks, DIGITS + 6)
    masses = accumulate((shape.integral()(1) for shape in shapes), initial=fmpq(0))
    ramps: list[fmpq_poly] = [shape.integral() + mass for shape, mass in zip(shapes, masses, strict=False)]
    with precision(_BITS):
        sigmas, pieces, level = [arb_poly(ramp) for ramp in ramps], [], f(arb(0))
        for cell in range(w):
            pieces.append(
                sum((found[cell + half - j] * sigma for j, sigma in enumerate(sigmas)), arb_poly([level]))
            )
            level += found[cell + 1 - half]
    return pieces


def _by_hand(order: int, w: int, f: Smooth, slope: Smooth) -> arb:
    """Taylor forms rule out most pieces. The others are halved until monotone, or ready for Newton's method."""
    pieces = _pieces(order, w, f, slope)

    def error(cell: int, u: arb, terms: int) -> arb_poly:
        return pieces[cell](arb_poly([u, 1])).truncate(terms) - arb_poly(
            f(arb_series([u + cell, 1], prec=terms) / w).coeffs()
        )

    with precision(_BITS):
        best = abs(error(w - 1, arb(1), 1)[0])
        for cell in range(w):
            best = best.max(abs(error(cell, arb(0), 1)[0]))
        work = [(cell, arb(0.5), arb(0.5)) for cell in range(w)]
        while work:
            cell, middle, radius = work.pop()
            box = arb(0, radius)
            top = arb_poly([0] * 6 + [error(cell, middle + box, 7)[6]])
            form = error(cell, middle, 6) + top
            if abs(form(box)) < best or form.derivative()(box) != 0:
                continue
            if form.derivative().derivative()(4 * box) != 0:
                u = middle + box
                while u.rad() > arb(2) ** (-_BITS // 2 - 8):
                    bend = form.derivative().derivative()(u - middle).intersection(2 * error(cell, u, 3)[2])
                    step = u.mid() - error(cell, u.mid(), 2)[1] / bend
                    if not step.overlaps(u):
                        break
                    u = step.intersection(u)
                else:
                    local = error(cell, u.mid(), 3)
                    best = best.max(abs(local[0] + (u - u.mid()) * (local[1] + (u - u.mid()) * bend / 2)))
                continue
            work += [(cell, middle + side * radius / 2, radius / 2) for side in (-1, 1)]
    return best


def _sollya_script(text: str, w: int, pieces: list[arb_poly], cells: list[int]) -> str:
    lines = [f"prec = {_BITS + 100}!; display = dyadic!;"]
    for cell in cells:
        dyadics = ("{}b{}".format(*c.mid().man_exp()) for c in pieces[cell].coeffs())
        polynomial = " + ".join(f"({c})*x^{j}" for j, c in enumerate(dyadics))
        target = text.replace("exp", "EXP").replace("x", f"((x + {cell})/{w})").replace("EXP", "exp")
        lines.append(f"print(sup(supnorm({polynomial}, {target}, [0; 1], absolute, 2^-170)));")
    return "\n".join([*lines, "quit;\n"])


def _sollya(script: str) -> arb:
    output = subprocess.run(
        ["sollya", "--warnonstderr"], input=script, capture_output=True, text=True, check=True
    )
    with precision(2 * _BITS):
        return max(arb(tuple(map(int, line.split("b")))) for line in output.stdout.split())
