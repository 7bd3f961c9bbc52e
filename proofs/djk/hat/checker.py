"""Recheck the hat's thresholds in rational arithmetic alone: python checker.py certificate.json

Let f(x) = max(1 - |x|, 0), and let err_d(l) be the infimum of the integral of |f - N| over [-l-1, l+1], for
networks N with d neurons. For each entry (d, t) of the file this shows that err_d(l) = 1 exactly when l >= t.

If l >= t. Call U admissible if it is C^1, vanishes outside [-t-1, t+1], and has |U''| <= 1, with U'' = 1 on
(-1, 1). If U is 0 at the breakpoints of N then int U''N = 0 by parts, so int |f - N| >= int U''f = 1.
Admissible functions form a convex set, and some mixture of the listed ones is 0 at any d points: a set of
vectors that meets every closed orthant has 0 in its hull, and (x - p)(x - q)/2 is bilinear in p and q.

If l < t. The risk of e*G is 1 + e*(int of |G| outside [-1, 1] - int of G inside) + o(e). For the listed
direction G the bracket is at most 0 at l = t and falls with l. A jump of G is a limit of two-neuron ramps.
"""

import json
import sys
from fractions import Fraction

Piece = tuple[Fraction, ...]  # (a, b, c0, c1, c2) is c0 + c1*x + c2*x^2 on [a, b]
ZERO = (Fraction(0),) * 5


def require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(what)


def value(piece: Piece, x: Fraction) -> Fraction:
    return piece[2] + piece[3] * x + piece[4] * x * x


def slope(piece: Piece, x: Fraction) -> Fraction:
    return piece[3] + 2 * piece[4] * x


def region(piece: Piece) -> str:
    require(not piece[0] < -1 < piece[1] and not piece[0] < 1 < piece[1], "a piece straddles -1 or 1")
    return "left" if piece[1] <= -1 else "right" if piece[0] >= 1 else "inside"


def keeps_sign(piece: Piece, sign: int) -> bool:
    a, b, _, c1, c2 = piece
    vertex = min(max(-c1 / (2 * c2), a), b) if c2 else a
    return all(sign * value(piece, x) >= 0 for x in (a, b, vertex))


def neighbours(pieces: list[Piece]) -> list[tuple[Piece, Piece]]:
    return [(pieces[k - 1], pieces[k]) for k in range(1, len(pieces))]


def read(rows: list[list[str]]) -> list[Piece]:
    pieces = [tuple(map(Fraction, row)) for row in rows]
    require(all(len(piece) == 5 and piece[0] < piece[1] for piece in pieces), "a piece is malformed")
    require(all(p[1] == q[0] for p, q in neighbours(pieces)), "pieces do not adjoin")
    require(bool(pieces) and pieces[0][0] <= -1 and pieces[-1][1] >= 1, "the pieces do not cover [-1, 1]")
    return pieces


def check_admissible(u: list[Piece], t: Fraction) -> None:
    require(-t - 1 <= u[0][0] and u[-1][1] <= t + 1, "a function reaches beyond the domain")
    for x, p, q in zip([u[0][0]] + [p[1] for p in u], [ZERO, *u], [*u, ZERO], strict=True):
        require(value(p, x) == value(q, x) and slope(p, x) == slope(q, x), f"a function is not C^1 at {x}")
    require(all(2 * p[4] == 1 if region(p) == "inside" else abs(2 * p[4]) <= 1 for p in u), "U'' is wrong")


def check_hull(functions: list[list[Piece]], d: int) -> None:
    require(d in (0, 1, 2) and bool(functions), "need functions, and at most two neurons")
    demands: list[list[tuple[str, int]]] = [[]]  # for each breakpoint, its region and a sign for U there
    for _ in range(d):
        demands = [[*old, (r, s)] for old in demands for r in ("left", "inside", "right") for s in (-1, 1)]
    for demand in demands:
        if [r for r, _ in demand] == ["inside", "inside"]:
            (_, p), (_, q) = demand  # here the signs name a corner of the square
            corner = tuple(Fraction(twice, 2) for twice in (-2, 2, p * q, -p - q, 1))
            met = any(corner in u for u in functions)
        else:
            met = any(
                all(keeps_sign(p, s) for r, s in demand for p in u if region(p) == r) for u in functions
            )
        require(met, f"no function serves {demand}")


def check_descent(g: list[Piece], d: int, t: Fraction) -> None:
    require(t > 0 and (g[0][0], g[-1][1]) == (-t - 1, t + 1), "the direction does not span the domain")
    require(all(p[4] == 0 and (keeps_sign(p, 1) or keeps_sign(p, -1)) for p in g), "a piece is not simple")
    neurons = sum(2 if value(p, q[0]) != value(q, q[0]) else p[3] != q[3] for p, q in neighbours(g))
    require(neurons <= d, "the direction needs too many neurons")
    areas = [(region(p), (p[1] - p[0]) * value(p, (p[0] + p[1]) / 2)) for p in g]
    require(sum(-a if r == "inside" else abs(a) for r, a in areas) <= 0, "the direction does not descend")
    require(value(g[-1], t + 1) != 0, "a shorter domain gains nothing")


def check(text: str) -> dict[int, Fraction]:
    """The threshold for each number of neurons. Raises ValueError if the certificate is wrong."""
    certificate = json.loads(text, parse_float=Fraction)
    thresholds = {}
    for entry in certificate["thresholds"]:
        d, t = entry["neurons"], Fraction(entry["l"])
        functions = [read(certificate["functions"][name]) for name in entry["functions"]]
        for u in functions:
            check_admissible(u, t)
        check_hull(functions, d)
        check_descent(read(entry["direction"]), d, t)
        thresholds[d] = t
    require(sorted(thresholds) == [0, 1, 2], "need an entry for each of 0, 1 and 2 neurons")
    return thresholds


if __name__ == "__main__":
    try:
        with open(sys.argv[1], encoding="utf-8") as file:
            found = check(file.read())
    except (OSError, ValueError, LookupError, TypeError, ZeroDivisionError) as error:
        sys.exit(f"not accepted: {error!r}\nusage: python checker.py certificate.json")
    for neurons, threshold in found.items():
        print(f"err_{neurons} = 1 exactly when l >= {threshold}")
