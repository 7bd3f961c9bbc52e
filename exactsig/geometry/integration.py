"""`integrate`: cut the domain at the integrand's kinks, and give each cell to the best method for it."""

from collections.abc import Sequence

from flint import arb, fmpq

from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import (
    Formula,
    FormulaLike,
    as_multivariate,
    enclose,
    evaluate,
    formula,
    nodes,
)
from exactsig.geometry.cells import affine_coefficients, cells
from exactsig.geometry.densities import check_real
from exactsig.geometry.domains import DomainLike, measure
from exactsig.geometry.exact import ball_integral, polynomial_integral
from exactsig.geometry.expansions import is_zero
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.measures import PointSet
from exactsig.geometry.polytopes import HalfSpace, Polytope
from exactsig.geometry.rewriting import pulled_back, separate_terms, without_idle_axes, without_pole_angles
from exactsig.geometry.shapes import Image, Interval, Shape
from exactsig.geometry.signs import Cell, balls
from exactsig.geometry.switches import choose, is_smooth, open_nodes
from exactsig.numbers import Grade, Value, rational_ends
from exactsig.progress import track

MAX_CERTIFIED_VARIABLES = 3


def integrate(
    integrand: FormulaLike,
    domain: DomainLike,
    density: FormulaLike = 1,
    *,
    exact: bool = False,
    estimate: bool = False,
) -> Value:
    """The integral of integrand times density over the domain.

    `exact` insists on a closed form. `estimate` accepts an unproved value where no certified method applies.

    >>> integrate("abs(x1 - x2)", [[0, 1], [0, 1]])
    <exact 1/3>
    >>> integrate("abs(x1*x2 - 1/2)", [[0, 1], [0, 1]]).digits(20)
    '0.29828679513998632735'
    """
    weights = measure(domain, density)
    root = formula(integrand, weights.variables)
    total = _Sum(estimate)
    for part in weights.parts:
        if isinstance(part, PointSet):
            total.add_points(root, part, weights.variables)
        elif isinstance(part, Gaussian):
            total.add_gaussian(root, part)
        else:
            total.add_shape(root, part.density, part.shape)
    value = total.value()
    if exact and value.grade is not Grade.EXACT:
        raise Unsupported(
            "no exact form is known for this integral; without `exact` it is computed to any digits"
        )
    return value


class _Sum:
    """The values found so far, and the cells that are left for cubature, which share one tolerance."""

    def __init__(self, estimate: bool) -> None:
        self.estimate = estimate
        self.values: list[Value] = []
        self.left: list[tuple[Cell, Formula]] = []
        self.unproved: list[tuple[Cell, Formula]] = []

    def value(self) -> Value:
        if not self.left and not self.unproved:
            return Value.sum(self.values)
        from exactsig.geometry.cubature import certified_integral, estimated_integral

        values, unproved = [*self.values], self.unproved
        if self.left:
            certified = certified_integral(self.left)
            if self.estimate and not _succeeds(certified):
                unproved = unproved + self.left
            else:
                values.append(certified)
        return Value.sum([*values, *([estimated_integral(unproved)] if unproved else [])])

    def add_points(self, root: Formula, points: PointSet, names: Sequence[str]) -> None:
        polynomial = as_multivariate(root, names)
        for point, weight in zip(points.points, points.weights, strict=True):
            exact = [entry.rational for entry in point if entry.rational is not None]
            if polynomial is not None and len(exact) == len(point):
                self.values.append(weight * Value(polynomial(*exact)))
            else:
                self.values.append(weight * evaluate(root, dict(zip(names, point, strict=True))))

    def add_gaussian(self, root: Formula, gaussian: Gaussian) -> None:
        value = polynomial_integral(root, gaussian.dimension, gaussian.expectation)
        if value is None:
            from exactsig.geometry.cubature import gaussian_estimate

            self._allow_estimate(root, "only polynomials are integrated against a Gaussian measure")
            value = gaussian_estimate(root, gaussian)
        self.values.append(value)

    def add_shape(self, root: Formula, density: Formula, shape: Shape) -> None:
        if isinstance(shape, Interval):
            from exactsig.calculus import integrate as integrate_interval

            self.values.append(integrate_interval(root * density, shape.low, shape.high))
            return
        whole = Cell.around(shape.source if isinstance(shape, Image) else shape)
        try:
            check_real(root * density, shape, "integrand")
        except Undecided as doubt:
            self._allow_estimate(root, str(doubt))
            self.unproved.append((whole, pulled_back(root * density, shape)))
            return
        for term in separate_terms(root):
            weighted = pulled_back(without_pole_angles(term * density, shape), shape)
            self.add_cell(*without_idle_axes(weighted, whole))

    def add_cell(self, root: Formula, whole: Cell) -> None:
        pieces = [(whole, root)] if is_smooth(root) else list(cells(root, whole))
        for cell, piece in track(pieces, "Integrating over cells"):
            if piece.op == "undefined":
                raise InputError(f"the integrand is undefined on part of the domain: {piece.payload}")
            value = _closed_form(piece, cell) if is_smooth(piece) else _across_irrational_plane(piece, cell)
            if value is not None:
                self.values.append(value)
            elif (obstacle := _obstacle(piece, cell)) is None:
                self.left.append((cell, piece))
            else:
                self._allow_estimate(piece, obstacle)
                self.unproved.append((cell, piece))

    def _allow_estimate(self, root: Formula, obstacle: str) -> None:
        if not self.estimate and root.grade is not Grade.ESTIMATED:
            raise Unsupported(f"{obstacle}; set estimate = true for a value without proof")


def _succeeds(value: Value) -> bool:
    try:
        value.refine(10)
    except Undecided:
        return False
    return True


def _is_whole_ball(cell: Cell) -> bool:
    return cell.ball is not None and all(cell.ball.side(facet) > 0 for facet in cell.polytope.facets)


def _closed_form(root: Formula, cell: Cell) -> Value | None:
    if cell.ball is None:
        return polynomial_integral(root, cell.polytope.dimension, cell.polytope.integral)
    if root.is_total and is_zero(root):
        return Value(0)
    return ball_integral(root, cell.ball) if _is_whole_ball(cell) else None


def _obstacle(root: Formula, cell: Cell) -> str | None:
    """Why certified cubature does not apply, if it does not."""
    dimension = cell.polytope.dimension
    if any(node.op == "opaque" for node in nodes(root)):
        return "the integrand is a Python callable"
    if dimension == 2:
        return None
    if not is_smooth(root):
        return "a kink or jump along a curved surface is certified only in one and two dimensions"
    if cell.ball is not None and not _is_whole_ball(cell):
        return "a kink across a ball is certified only in one and two dimensions"
    if (
        len(root.variables) if cell.polytope.is_box and cell.ball is None else dimension
    ) > MAX_CERTIFIED_VARIABLES:
        return f"an integrand that is not a polynomial is certified in at most {MAX_CERTIFIED_VARIABLES} variables"
    return None


def _across_irrational_plane(root: Formula, cell: Cell) -> Value | None:
    """The integral, if all the kinks are flat, by cutting out a thin rational slab around one of them."""
    dimension = cell.polytope.dimension
    switches = [node.args[0] for node in open_nodes(root)]
    rows = [row for switch in switches if (row := affine_coefficients(switch, dimension)) is not None]
    if cell.ball is not None or not root.is_total or len(rows) < len(switches):
        return None

    def enclosure() -> arb:
        below, slab, above = _slab(cell.polytope, rows[0])
        total = _Sum(estimate=False)
        for side, sign in ((below, -1), (above, 1)):
            if side:
                total.add_cell(choose(root, {switches[0]: sign}), Cell(side))
        leftover = enclose(root, balls(slab.bounds)) * slab.volume if slab else 0
        return total.value().ball() + leftover

    return Value.computed(enclosure, reach=128)


def _slab(polytope: Polytope, row: list[Value]) -> tuple[Polytope, Polytope, Polytope]:
    """The parts where offset + slopes . x is certainly negative, of unknown sign, and certainly positive."""
    ends = [
        (entry.rational,) * 2 if entry.rational is not None else rational_ends(entry.ball()) for entry in row
    ]
    reach = [fmpq(1), *(max(abs(low), abs(high)) for low, high in polytope.bounds)]
    error = sum(((high - low) * size for (low, high), size in zip(ends, reach, strict=True)), fmpq(0))
    offset, *normal = (low for low, _ in ends)
    below, rest = polytope.split(HalfSpace(normal, offset + error))
    return (below, *rest.split(HalfSpace(normal, offset - error)))
