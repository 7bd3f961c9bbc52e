"""The loops that an expert would write on python-flint for the risk on [-1, 1]^n. They use nothing of exactsig.

A neuron is (weights, bias, output), in `fmpq`. With more than one input, the target is zero.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, product
from math import factorial, gcd, lcm, prod
from operator import mul
from typing import Any

from flint import acb, arb, fmpq, fmpq_poly, fmpz_mat

Neuron = tuple[Sequence[fmpq], fmpq, fmpq]
Row = tuple[int, ...]
# A vertex (q x, q), and a bit for each constraint that is tight there.
Vertex = tuple[Row, int]


def tree_sum(terms: list[Any]) -> Any:
    while len(terms) > 1:
        terms = [a + b for a, b in zip(terms[::2], terms[1::2], strict=False)] + terms[len(terms) & -2 :]
    return terms[0] if terms else fmpq()


def segments(neurons: Sequence[Neuron]) -> Iterator[tuple[fmpq, fmpq, fmpq_poly]]:
    """Sort the breakpoints and sweep."""
    line, events = fmpq_poly(), []
    for (w,), b, c in neurons:
        change = fmpq_poly([c * b, c * w])
        if b > w or (b == w and w > 0):
            line += change
        if abs(b) < abs(w):
            events.append((-b / w, change if w > 0 else -change))
    events.sort(key=lambda event: (float(event[0]), event[0]))
    left = fmpq(-1)
    for right, change in events:
        yield left, right, line
        left, line = right, line + change
    yield left, fmpq(1), line


def squared_sweep(
    neurons: Sequence[Neuron], target: fmpq_poly, convert: Callable[[fmpq], Any] | None = None
) -> Any:
    terms = []
    for left, right, line in segments(neurons):
        residual = line - target
        primitive = (residual * residual).integral()
        terms.append(primitive(right) - primitive(left))
    return sum(map(convert, terms)) if convert else tree_sum(terms)


def absolute_sweep(neurons: Sequence[Neuron], target: fmpq_poly) -> fmpq:
    """For a target of degree at most 1."""
    terms = []
    for left, right, line in segments(neurons):
        residual = line - target
        low, high = residual(left), residual(right)
        mean = (low * low + high * high) / abs(low - high) if low * high < 0 else abs(low + high)
        terms.append(mean * (right - left))
    return tree_sum(terms) / 2


def squared_quadrature(neurons: Sequence[Neuron], target: Callable[[acb], acb]) -> arb:
    total = acb(0)
    for left, right, line in segments(neurons):
        a, b = acb(line[1]), acb(line[0])
        total += acb.integral(lambda x, _, a=a, b=b: (a * x + b - target(x)) ** 2, left, right)
    return total.real


def integer_rows(neurons: Sequence[Neuron]) -> list[tuple[Row, fmpq]]:
    rows = []
    for weights, bias, output in neurons:
        scale = lcm(*(int(entry.q) for entry in (*weights, bias)))
        rows.append((tuple(int(entry * scale) for entry in (*weights, bias)), output / scale))
    return rows


def _on_edge(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    """The integral of relu(a t + b) relu(c t + d) over [-1, 1], as a fraction."""
    p, q, r, s = -1, 1, 1, 1
    for slope, level in ((a, b), (c, d)):
        if slope > 0 and -level * q > p * slope:
            p, q = -level, slope
        elif slope < 0 and level * s < r * -slope:
            r, s = level, -slope
        elif not slope and level <= 0:
            return 0, 1
    low, high, scale = p * s, r * q, q * s
    if low >= high:
        return 0, 1
    cubic = 2 * a * c * (low * low + low * high + high * high)
    return (high - low) * (
        cubic + 3 * scale * ((a * d + b * c) * (low + high) + 2 * b * d * scale)
    ), 6 * scale**3


def _on_parallel(u: Sequence[int], b: int, v: Sequence[int], d: int) -> fmpq:
    """Both depend on s = u.x alone, so the integral is a divided difference of a primitive in s."""
    if not any(u):
        u, b, v, d = v, d, u, b
    steps = [a for a in u if a]
    if not steps:
        return fmpq(max(b, 0) * max(d, 0) * 2 ** len(u))
    ratio = next(fmpq(c, a) for a, c in zip(u, v, strict=True) if a)
    if not ratio and d <= 0:
        return fmpq()
    start = max(fmpq(-b), -d / ratio) if ratio > 0 else fmpq(-b)
    ends = [(start, 1), (max(start, -d / ratio), -1)] if ratio < 0 else [(start, 1)]
    total = fmpq()
    for end, sign in ends:
        primitive = fmpq_poly([end + b, 1]) * fmpq_poly([ratio * end + d, ratio])
        for _ in steps:
            primitive = primitive.integral()
        for corner in product((-1, 1), repeat=len(steps)):
            if (s := sum(map(mul, corner, steps)) - end) > 0:
                total += sign * prod(corner) * primitive(s)
    return total * 2 ** (len(u) - len(steps)) / prod(steps)


def pair_integral(u: Row, v: Row) -> fmpq:
    """Put the origin on both breaklines and on as many lower faces as possible, and apply Euler's formula."""

    @cache
    def face(free: tuple[int, ...], b: int, d: int) -> fmpq:
        if len(free) == 1:
            return fmpq(*_on_edge(u[free[0]], b, v[free[0]], d))
        if b + sum(abs(u[i]) for i in free) <= 0 or d + sum(abs(v[i]) for i in free) <= 0:
            return fmpq()
        for p, q in combinations(free, 2):
            if determinant := u[p] * v[q] - u[q] * v[p]:
                break
        else:
            return _on_parallel([u[i] for i in free], b, [v[i] for i in free], d)
        others = [i for i in free if i != p and i != q]
        e, f = b - sum(u[i] for i in others), d - sum(v[i] for i in others)
        origin = {p: f * u[q] - e * v[q], q: e * v[p] - f * u[p]}
        total = fmpq()
        for place, i in enumerate(free):
            rest, z = free[:place] + free[place + 1 :], origin.get(i, -determinant)
            total += (determinant - z) * face(rest, b + u[i], d + v[i])
            if z != -determinant:
                total += (determinant + z) * face(rest, b - u[i], d - v[i])
        return total / (determinant * (len(free) + 2))

    return face(tuple(range(len(u) - 1)), u[-1], v[-1])


def _plane_pair_integral(u: Row, v: Row) -> fmpq:
    """The same for two inputs, unrolled and in integers."""
    (a, b, c), (d, e, f) = u, v
    determinant = a * e - b * d
    if not determinant:
        return _on_parallel((a, b), c, (d, e), f)
    x, y = f * b - c * e, c * d - f * a
    top, bottom = 0, 1
    for distance, (p, q) in (
        (determinant - x, _on_edge(b, c + a, e, f + d)),
        (determinant + x, _on_edge(b, c - a, e, f - d)),
        (determinant - y, _on_edge(a, c + b, d, f + e)),
        (determinant + y, _on_edge(a, c - b, d, f - e)),
    ):
        if p:
            top, bottom = top * q + distance * p * bottom, bottom * q
    return fmpq(top, 4 * bottom * determinant)


def squared_by_pairs(neurons: Sequence[Neuron], convert: Callable[[fmpq], Any] | None = None) -> Any:
    rows = integer_rows(neurons)
    pair = _plane_pair_integral if len(rows[0][0]) == 3 else pair_integral
    sums = []
    for j, (u, c) in enumerate(rows):
        terms = [pair(u, v) * gain for v, gain in rows[:j]]
        sums.append(
            (2 * (sum(map(convert, terms), arb()) if convert else tree_sum(terms)) + pair(u, u) * c) * c
        )
    return tree_sum(sums)


def unit_box(n: int) -> list[Vertex]:
    return [((*x, 1), sum(1 << 2 * i + (a > 0) for i, a in enumerate(x))) for x in product((-1, 1), repeat=n)]


def split_cell(cell: list[Vertex], row: Sequence[int], bit: int) -> tuple[list[Vertex], list[Vertex]]:
    """One step of the double description method."""
    heights = [sum(map(mul, row, point)) for point, _ in cell]
    if max(heights) <= 0 or min(heights) >= 0:
        return (cell, []) if max(heights) <= 0 else ([], cell)
    below = [(vertex, h) for vertex, h in zip(cell, heights, strict=True) if h < 0]
    above = [(vertex, h) for vertex, h in zip(cell, heights, strict=True) if h > 0]
    shared = [(point, mask | bit) for (point, mask), h in zip(cell, heights, strict=True) if not h]
    needed = len(row) - 2
    for (low, low_mask), depth in below:
        simple = low_mask.bit_count() == needed + 1
        for (high, high_mask), height in above:
            common = low_mask & high_mask
            if common.bit_count() >= needed and (simple or sum(m & common == common for _, m in cell) == 2):
                point = [height * a - depth * b for a, b in zip(low, high, strict=True)]
                divisor = gcd(*point)
                shared.append((tuple([a // divisor for a in point]), common | bit))
    return [vertex for vertex, _ in below] + shared, [vertex for vertex, _ in above] + shared


def signed_cells(neurons: Sequence[Neuron]) -> Iterator[tuple[list[Vertex], list[int], list[Row], int]]:
    """Each cell on which the network has one sign: vertices, |N| times a denominator, cuts, that denominator."""
    rows, n = integer_rows(neurons), len(neurons[0][0])
    denominator = lcm(*(int(gain.q) for _, gain in rows))
    gains = [int(gain * denominator) for _, gain in rows]
    stack: list[tuple[list[Vertex], list[int], list[Row], int]] = [(unit_box(n), [0] * (n + 1), [], 0)]
    while stack:
        cell, piece, cuts, j = stack.pop()
        row = rows[j][0] if j < len(rows) else tuple(piece)
        below, above = split_cell(cell, row, 1 << 2 * n + j)
        lower, upper = ([*cuts, tuple(-a for a in row)], [*cuts, row]) if below and above else (cuts, cuts)
        if j == len(rows):
            yield from [(below, [-a for a in piece], lower, denominator)] * bool(below)
            yield from [(above, piece, upper, denominator)] * bool(above)
            continue
        if below:
            stack.append((below, piece, lower, j + 1))
        if above:
            stack.append((above, [a + gains[j] * b for a, b in zip(piece, row, strict=True)], upper, j + 1))


def _simplices(cell: list[Vertex]) -> list[list[int]]:
    """The pulling triangulation, with faces as sets of vertices."""
    facets: dict[int, int] = {}
    for index, (_, mask) in enumerate(cell):
        while mask:
            bit = mask & -mask
            facets[bit], mask = facets.get(bit, 0) | 1 << index, mask ^ bit

    @cache
    def pull(face: int, dimension: int) -> list[list[int]]:
        if face.bit_count() == dimension + 1:
            return [[i for i in range(face.bit_length()) if face >> i & 1]]
        lowest, kept = face & -face, list[int]()
        for part in sorted({face & m for m in facets.values()} - {face}, key=int.bit_count, reverse=True):
            if part.bit_count() >= dimension and all(part & other != part for other in kept):
                kept.append(part)
        apex = lowest.bit_length() - 1
        return [[apex, *rest] for part in kept if not part & lowest for rest in pull(part, dimension - 1)]

    return pull((1 << len(cell)) - 1, len(cell[0][0]) - 1)


def absolute_by_cells(neurons: Sequence[Neuron]) -> fmpq:
    terms, denominator = [], 1
    for cell, piece, _, denominator in signed_cells(neurons):  # noqa: B007
        points = [point for point, _ in cell]
        values = [fmpq(sum(map(mul, piece, point)), point[-1]) for point in points]
        parts = [
            sum([values[i] for i in simplex])
            * fmpq(abs(fmpz_mat([points[i] for i in simplex]).det()), prod([points[i][-1] for i in simplex]))
            for simplex in _simplices(cell)
        ]
        terms.append(tree_sum(parts))
    return tree_sum(terms) / (denominator * factorial(len(neurons[0][0]) + 1))


def gaussian_by_quadrature(neurons: Sequence[Neuron]) -> arb:
    """Given one neuron's input, the other's mean is a closed form, which leaves one integral for each pair."""
    sizes = [arb(sum(a * a for a in weights)).sqrt() for weights, _, _ in neurons]
    root, norm, total = arb(2).sqrt(), (2 * arb.pi()).sqrt(), arb(0)
    for j, (w, b, c) in enumerate(neurons):
        h = -b / sizes[j]
        total += (c * sizes[j]) ** 2 * ((1 + h * h) * (h / root).erfc() / 2 - h * (-h * h / 2).exp() / norm)
        for (v, d, e), size in zip(neurons[:j], sizes, strict=False):
            rho = sum(map(mul, w, v)) / (sizes[j] * size)
            s = (1 - rho * rho).sqrt()

            def integrand(x: acb, _: bool, h: arb = h, rho: arb = rho, s: arb = s, k: arb = -d / size) -> acb:
                z = (rho * x - k) / s
                return (x - h) * (-x * x / 2).exp() * (z * (-z / root).erfc() / 2 + (-z * z / 2).exp() / norm)

            # Past 13 standard deviations the integrand is below 1e-35.
            part = acb.integral(integrand, h, 13).real + arb(0, 1e-35)
            total += 2 * c * e * sizes[j] * size * s * part / norm
    return total
