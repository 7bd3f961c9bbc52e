"""Cutting a convex set along the kinks of a formula that lie on hyperplanes."""

from collections.abc import Iterator, Sequence

from flint import arb

from exactsig.errors import LimitError, Unsupported
from exactsig.formulas import Formula, enclose, evaluate, nodes, select_name
from exactsig.geometry.expansions import expand, is_zero
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import HalfSpace, Polytope
from exactsig.geometry.shapes import squared_gap
from exactsig.geometry.signs import Cell, SignSearch, balls, tight_range
from exactsig.geometry.switches import Switches, choose, is_smooth, open_nodes, redirect, staircase
from exactsig.numbers import Value, ball_sign, precision, rational_ends

MAX_CELLS = 100_000
MAX_FLOOR_STEPS = 10_000


def affine_coefficients(root: Formula, dimension: int) -> list[Value] | None:
    """The offset and then the slopes, if the formula is affine in the coordinates."""
    if ("affine", dimension) not in root.cache:
        root.cache["affine", dimension] = _affine_coefficients(root, dimension)
    return root.cache["affine", dimension]  # type: ignore[no-any-return]


def _affine_coefficients(root: Formula, dimension: int) -> list[Value] | None:
    expansion = expand(root, coordinates(dimension))
    if any(atom.op not in ("variable", "constant") for atom in expansion.used):
        return None
    terms: list[list[Value]] = [[] for _ in range(dimension + 1)]
    for powers, coefficient in expansion.polynomial.terms():
        if sum(powers[:dimension]) > 1:
            return None
        term = Value(coefficient)
        for atom, power in zip(expansion.atoms[dimension:], powers[dimension:], strict=True):
            if power:
                term = term * atom.payload ** int(power)
        terms[next((i + 1 for i in range(dimension) if powers[i]), 0)].append(term)
    return [Value.sum(summands) for summands in terms]


def as_halfspace(root: Formula, dimension: int) -> HalfSpace | None:
    """The set where the formula is nonnegative, if that is a half-space with rational data."""
    if ("halfspace", dimension) not in root.cache:
        row = [entry.rational for entry in affine_coefficients(root, dimension) or []]
        is_rational = row and all(entry is not None for entry in row)
        root.cache["halfspace", dimension] = HalfSpace(row[1:], row[0]) if is_rational else None
    return root.cache["halfspace", dimension]  # type: ignore[no-any-return]


def arrangement(cell: Cell, planes: Sequence[HalfSpace]) -> Iterator[tuple[Cell, tuple[int, ...]]]:
    """The parts into which the planes cut the cell, each with the side of every plane that it is on."""
    stack: list[tuple[Polytope, tuple[int, ...]]] = [(cell.polytope, ())]
    while stack:
        polytope, signs = stack.pop()
        if len(signs) == len(planes):
            yield Cell(polytope, cell.ball), signs
        elif cell.ball is not None and (side := cell.ball.side(planes[len(signs)])):
            stack.append((polytope, (*signs, side)))
        else:
            parts = zip((-1, 1), polytope.split(planes[len(signs)]), strict=True)
            stack += [(part, (*signs, side)) for side, part in parts if part and _meets_ball(part, cell)]


def _meets_ball(part: Polytope, cell: Cell) -> bool:
    if cell.ball is None or part.dimension != 2:
        return True
    return squared_gap(part, cell.ball.center)[0] < cell.ball.radius**2


def cells(root: Formula, whole: Cell) -> Iterator[tuple[Cell, Formula]]:
    """Cells that tile the set, each with a formula that equals `root` almost everywhere on it.

    No `floor` is left in these, and a `select` only where its switch is curved or has irrational data.
    """
    switches, count = Switches(), 0
    stack = [(whole, root)] if whole.polytope else []
    while stack:
        cell, piece = stack.pop()
        piece = switches.canonical(piece)
        if planes := _planes(piece, cell.polytope.dimension):
            for part, signs in arrangement(cell, list(planes.values())):
                count += 1
                if count > MAX_CELLS:
                    raise LimitError(f"the kinks cut the domain into more than {MAX_CELLS:,} cells")
                stack.append((part, choose(piece, dict(zip(planes, signs, strict=True)))))
        elif (simpler := _without_floors(piece, cell) or _without_idle_switches(piece, cell)) is not None:
            stack.append((cell, simpler))
        else:
            yield cell, piece


def split_at_kinks(root: Formula, polytope: Polytope) -> Iterator[tuple[Polytope, Formula]]:
    """`cells`, for a polytope."""
    return ((cell.polytope, piece) for cell, piece in cells(root, Cell(polytope)))


def _planes(root: Formula, dimension: int) -> dict[Formula, HalfSpace]:
    def among(selects: list[Formula]) -> dict[Formula, HalfSpace]:
        found = (node.args[0] for node in selects if node.op == "select" and is_smooth(node.args[0]))
        return {switch: plane for switch in found if (plane := as_halfspace(switch, dimension)) is not None}

    def outside_branches(node: Formula) -> Sequence[Formula]:
        return () if is_smooth(node) else node.args[:1] if node.op == "select" else node.args

    # A kink within a branch matters only where that branch is taken, so it waits.
    return among(nodes(root, outside_branches)) or among(open_nodes(root))


def _without_floors(root: Formula, cell: Cell) -> Formula | None:
    targets = {}
    for node in nodes(root, lambda node: () if is_smooth(node) else node.args):
        if node.op == "floor":
            with precision(128):
                ball = enclose(node.args[0], balls(cell.polytope.bounds))
            if not ball.is_finite():
                raise Unsupported(f"the argument of {node!s:.60} could not be bounded on the domain")
            if not (ball.rad() < MAX_FLOOR_STEPS // 2 and abs(ball) < 2**1000):
                raise LimitError(f"{node!s:.60} may take more than {MAX_FLOOR_STEPS:,} values")
            low, high = (int(end.floor()) for end in rational_ends(ball))
            targets[node] = staircase(node, low, high)
    return redirect(root, targets) if targets else None


def _without_idle_switches(root: Formula, cell: Cell) -> Formula | None:
    """The formula less the switches that keep their sign on the cell or make no difference, if any do."""
    signs = {}
    for switch in dict.fromkeys(node.args[0] for node in open_nodes(root)):
        is_idle = is_zero(choose(root, {switch: 1}) - choose(root, {switch: -1}))
        sign = 1 if is_idle else _constant_sign(switch, cell)
        if sign is not None and _zeros_are_harmless(root, switch, sign, cell):
            if is_idle:
                return choose(root, {switch: sign})
            signs[switch] = sign
    return choose(root, signs) if signs else None


def _zeros_are_harmless(root: Formula, switch: Formula, sign: int, cell: Cell) -> bool:
    """An analytic switch that is not zero vanishes on a null set, but sqrt(x1**2) - x1 does on half the plane."""
    users = (node for node in open_nodes(root) if node.args[0] is switch)
    if all(node.args[2] is node.args[2 + sign] or select_name(node) for node in users):
        return True
    with precision(96):
        anywhere = {name: arb(k).sin() for k, name in enumerate(sorted(switch.variables), 1)}
        return bool(
            ball_sign(tight_range(switch, anywhere if switch.is_total else balls(cell.polytope.bounds)))
        )


def _constant_sign(switch: Formula, cell: Cell) -> int | None:
    dimension = cell.polytope.dimension
    if cell.ball is not None or affine_coefficients(switch, dimension) is None:
        return SignSearch(switch, cell).constant_sign()
    points = (dict(zip(coordinates(dimension), vertex, strict=True)) for vertex in cell.polytope.vertices)
    signs = {evaluate(switch, point).sign() for point in points}
    return (signs - {0} or {0}).pop() if len(signs - {0}) <= 1 else None
