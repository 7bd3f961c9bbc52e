"""Polytopes and networks against clipped polygons, triangulations and plain sweeps."""

from itertools import pairwise, product
from math import factorial, prod

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly

from exactsig import Network, integrate, risk

from .checks import assert_digits, assert_exact, interval, mp, nonzero, rational, real


def _ring(dimension):
    return fmpq_mpoly_ctx.get(tuple(f"x{k + 1}" for k in range(dimension)), "lex")


def _polynomial(rng, dimension, degree):
    ring = _ring(dimension)
    terms = (prod(rng.choices(ring.gens(), k=rng.randint(0, degree))) * rational(rng) for _ in range(3))
    return sum(terms, ring.constant(0))


def _over_image(polynomial, origin, edges, monomial):
    """The integral over an affine image of a shape on which `monomial(exponents)` integrates monomials."""
    ring = polynomial.context()
    images = [
        x + sum(t * edge[k] for t, edge in zip(ring.gens(), edges, strict=True)) for k, x in enumerate(origin)
    ]
    total = sum(
        (c * monomial(list(map(int, powers))) for powers, c in polynomial.compose(*images).terms()), fmpq(0)
    )
    return total * abs(fmpq_mat(edges).det())


def _on_simplex(powers):
    return fmpq(prod(map(factorial, powers)), factorial(sum(powers) + len(powers)))


def _on_cube(powers):
    return fmpq(1, prod(power + 1 for power in powers))


def _over_polygon(polynomial, corners):
    total = fmpq(0)
    for pair in pairwise(corners[1:]):
        edges = [[x - corners[0][0], y - corners[0][1]] for x, y in pair]
        total += _over_image(polynomial, corners[0], edges, _on_simplex)
    return total


def _clipped(corners, line):
    """The part of a convex polygon where line >= 0."""
    kept = []
    for p, q in pairwise(corners + corners[:1]):
        u, v = line(*p), line(*q)
        kept += [p] if u >= 0 else []
        kept += [tuple((u * y - v * x) / (u - v) for x, y in zip(p, q, strict=True))] if u * v < 0 else []
    return kept


def _sides(corners, line):
    """(polygon, whether the line is positive there) for the parts that may have an area."""
    parts = [(_clipped(corners, -line), False)] + [(_clipped(corners, line), True)] * (line != 0)
    return [(part, is_positive) for part, is_positive in parts if len(part) > 2]


def _line(rng):
    x, y = _ring(2).gens()
    return rng.randint(-2, 2) * x + rng.randint(-2, 2) * y + rng.choice([0, 0, 1, -1, rational(rng)])


def _polygon(rng):
    """A clipped square, which may be flat or empty, as its corners and as a domain."""
    corners = [(fmpq(x), fmpq(y)) for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]
    walls = [line for line in (_line(rng) for _ in range(rng.randint(0, 3))) if not line.is_constant()]
    for wall in walls:
        corners = _clipped(corners, wall)
    if corners and rng.random() < 0.5:
        middles = [
            ((p[0] + q[0]) / 2, (p[1] + q[1]) / 2) for p, q in [rng.choices(corners, k=2) for _ in range(2)]
        ]
        return corners, {"vertices": rng.sample(corners + middles, len(corners) + 2)}
    return corners, {"inequalities": ["-1 <= x1 <= 1", "abs(x2) <= 1", *(f"{wall} >= 0" for wall in walls)]}


def polygon(rng):
    (corners, domain), line, p = _polygon(rng), _line(rng), _polynomial(rng, 2, 2)
    parts = (
        _over_polygon(p * (line if positive else -line), part) for part, positive in _sides(corners, line)
    )
    assert_exact(integrate(f"({p})*abs({line})", domain), sum(parts, fmpq(0)))


def polytope(rng):
    """An affine image of a simplex or a cube, which may be flat, with redundant points."""
    n, is_cube = rng.choice([3, 3, 4]), rng.random() < 0.4
    origin = [rational(rng) for _ in range(n)]
    edges = [[fmpq(rng.randint(-2, 2), rng.choice([1, 1, 3])) for _ in range(n)] for _ in range(n)]
    steps = [t for t in product([0, 1], repeat=n) if is_cube or sum(t) <= 1]
    steps += [[fmpq(a + b, 2) for a, b in zip(*rng.choices(steps, k=2), strict=True)] for _ in range(2)]
    points = (
        fmpq_mat([[1, *t] for t in rng.sample(steps, len(steps))]) * fmpq_mat([origin, *edges])
    ).tolist()
    p = _polynomial(rng, n, 2)
    expected = _over_image(p, origin, edges, _on_cube if is_cube else _on_simplex)
    assert_exact(integrate(str(p), {"vertices": points}), expected)


def plane_network(rng):
    """Breaklines often coincide, oppose, meet in a point, lie on a wall or vanish."""
    (corners, domain), loss = _polygon(rng), rng.choice(["squared", "absolute"])
    lines = [_line(rng) for _ in range(rng.randint(1, 3))]
    lines += [rng.choice([-1, 2]) * lines[0]] * rng.randint(0, 1)
    outputs, target = [rational(rng) for _ in lines], _polynomial(rng, 2, 2 if loss == "squared" else 1)
    cells = [(corners, -target)]
    for line, output in zip(lines, outputs, strict=True):
        cells = [(part, r + output * line * int(on)) for cell, r in cells for part, on in _sides(cell, line)]
    if loss == "absolute":
        cells = [(part, r if positive else -r) for cell, r in cells for part, positive in _sides(cell, r)]
    expected = sum((_over_polygon(r * r if loss == "squared" else r, cell) for cell, r in cells), fmpq(0))
    biases = [line(0, 0) for line in lines]
    network = Network([[line(1, 0) - line(0, 0), line(0, 1) - line(0, 0)] for line in lines], biases, outputs)
    assert_exact(risk(network, str(target), domain, loss=loss), expected)


def line_network(rng):
    """One input: a polynomial target under squared or absolute loss, or an exponential one."""
    a, b = interval(rng)
    neurons = [
        [rng.choice([0, 1, -1, rational(rng)]), rational(rng), rational(rng)]
        for _ in range(rng.randint(1, 6))
    ]
    skip, offset, mode = rational(rng), rational(rng), rng.choice(["squared", "absolute", "exponential"])
    target = fmpq_poly([rational(rng) for _ in range(rng.randint(1, 3))])
    segments = []
    for left, right in pairwise(sorted({a, b} | {-c / w for w, c, _ in neurons if w and a < -c / w < b})):
        active = (v * fmpq_poly([c, w]) for w, c, v in neurons if w * (left + right) / 2 + c > 0)
        segments.append((left, right, sum(active, fmpq_poly([offset, skip])) - target))
    network = Network(*map(list, zip(*neurons, strict=True)), skip=[skip], offset=offset)
    if mode == "absolute":
        expected = sum(_absolute_integral(*segment) for segment in segments)
        assert_digits(rng, risk(network, str(target), (a, b), loss=mode), expected)
        return
    squares = sum(
        ((r * r).integral()(right) - (r * r).integral()(left) for left, right, r in segments), fmpq(0)
    )
    if mode == "squared":
        assert_exact(risk(network, str(target), (a, b)), squares)
        return
    c = nonzero(rng)
    expected = real(squares) + (mp.exp(real(2 * c * b)) - mp.exp(real(2 * c * a))) / real(2 * c)
    for left, right, r in segments:
        by_parts = r / c - r.derivative() / c**2 + r.derivative().derivative() / c**3
        expected -= 2 * sum(s * real(by_parts(y)) * mp.exp(real(c * y)) for s, y in ((1, right), (-1, left)))
    assert_digits(rng, risk(network, f"{target} + exp(({c})*x)", (a, b)), expected, 1e12)


def _absolute_integral(left, right, r):
    c, b, a = (real(r[k]) for k in range(3))
    if a:
        roots = [(-b + sign * mp.sqrt(max(b * b - 4 * a * c, 0))) / (2 * a) for sign in (-1, 1)]
    else:
        roots = [-c / b] if b else []
    cuts = sorted([real(left), real(right), *(x for x in roots if real(left) < x < real(right))])
    return sum(abs(v - u) for u, v in pairwise(x * (c + x * (b / 2 + x * a / 3)) for x in cuts))
