"""Deciding inequalities, beside a hand-written bisection in Arb and a direct call of z3."""

from collections.abc import Callable, Iterator, Sequence

import z3
from flint import arb

from benchmarks.harness import Case, Peer
from exactsig.numbers import precision
from proofs import decide

OnBalls = Callable[..., arb]


def bisection(f: OnBalls, gradient: Sequence[OnBalls], ranges: Sequence[tuple[int, int]]) -> bool:
    """Show f > 0 with the mean value form. A loop of this kind never ends where f touches 0."""
    with precision(128):
        boxes = [[(arb(a), arb(b)) for a, b in ranges]]
        while boxes:
            box = boxes.pop()
            whole, middle = [a.union(b) for a, b in box], [(a + b) / 2 for a, b in box]
            steps = (slope(*whole) * (w - m) for slope, w, m in zip(gradient, whole, middle, strict=True))
            if f(*whole) > 0 or sum(steps, f(*middle)) > 0:
                continue
            if f(*middle) <= 0:
                return False
            k = max(range(len(box)), key=lambda k: float(whole[k].rad()))
            boxes += [
                [*box[:k], half, *box[k + 1 :]] for half in ((box[k][0], middle[k]), (middle[k], box[k][1]))
            ]
    return True


def schur_by_z3() -> bool:
    x, y, z = z3.Reals("x y z")
    solver = z3.SolverFor("QF_NRA")
    solver.add(*(z3.And(v >= 0, v <= 3) for v in (x, y, z)))
    solver.add(x * (x - y) * (x - z) + y * (y - x) * (y - z) + z * (z - x) * (z - y) < 0)
    return bool(solver.check() == z3.unsat)


def case(statement: str, ranges: dict[str, tuple[int, int]], peer: Peer) -> Case:
    return Case(
        work=f"Prove `{statement}`",
        ours=lambda: decide(statement, **ranges).verdict == "proved",
        peers=[peer],
        agree=lambda ours, theirs: ours and theirs,
    )


def cases() -> Iterator[Case]:
    tiny = arb(10) ** -12
    yield case(
        "sin(x) < x - x**3/6 + x**5/120 + 1e-12",
        {"x": (0, 3)},
        Peer(
            "Arb bisection",
            lambda: bisection(
                lambda x: x - x * x * x * (20 - x * x) / 120 + tiny - x.sin(),
                [lambda x: 1 - x * x * (12 - x * x) / 24 - x.cos()],
                [(0, 3)],
            ),
        ),
    )
    yield case(
        "sin(x) + x*sin(y) < 2.9093",
        dict.fromkeys("xy", (0, 2)),
        Peer(
            "Arb bisection",
            lambda: bisection(
                lambda x, y: arb(29093) / 10000 - x.sin() - x * y.sin(),
                [lambda x, y: -x.cos() - y.sin(), lambda x, y: -x * y.cos()],
                [(0, 2), (0, 2)],
            ),
        ),
    )
    yield case(
        "x*(x-y)*(x-z) + y*(y-x)*(y-z) + z*(z-x)*(z-y) >= 0",
        dict.fromkeys("xyz", (0, 3)),
        Peer("z3", schur_by_z3),
    )
