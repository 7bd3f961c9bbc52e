"""Estimates without proof: Gauss rules of growing order, until two agree or the points run out."""

from collections.abc import Sequence

from flint import arb, fmpq

from exactsig.errors import Undecided, Unsupported
from exactsig.formulas import Formula, add, call, multiply, select, variable
from exactsig.geometry.cubature.charts import Chart
from exactsig.geometry.cubature.coverings import charts
from exactsig.geometry.cubature.grids import GridSum, gauss_rule
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.polytopes import Polytope
from exactsig.geometry.shapes import affine_formula
from exactsig.geometry.signs import Cell
from exactsig.numbers import PI, Grade, Value, precision, working_bits

MAX_ESTIMATE_POINTS = 200_000
_MAX_NODES = 1000
_LEAST_NODES = 4


def estimated_integral(pieces: Sequence[tuple[Cell, Formula]]) -> Value:
    covering: list[Chart] = []
    for cell, root in pieces:
        if cell.ball is not None and cell.ball.dimension > 2:
            # The chart covers the whole ball.
            for facet in cell.polytope.facets:
                if cell.ball.side(facet) == 0:
                    root = select(affine_formula(facet.normal, facet.offset), 0, root, root)
            cell = Cell(Polytope.box(cell.ball.bounds), cell.ball)
        covering += charts(root, cell)
    return _estimate(covering)


def gaussian_estimate(root: Formula, gaussian: Gaussian) -> Value:
    """Each standard normal coordinate is y = 3 u / sqrt(1 - u**2), for u = 2 t - 1."""
    size, normals, weights = gaussian.dimension, [], []
    for axis in range(size):
        u = 2 * variable(f"t{axis}") - 1
        normals.append(3 * u * (1 - u**2) ** fmpq(-1, 2))
        weights.append(
            call("exp", normals[-1] ** 2 / -2) * (1 - u**2) ** fmpq(-3, 2) * 6 / (2 * PI).apply("sqrt")
        )
    rows = zip(gaussian.mean, gaussian.cholesky_factor(), strict=True)
    place = [add(y * entry for y, entry in zip(normals, row, strict=False)) + mean for mean, row in rows]
    return _estimate([Chart.of(root, place, multiply(weights), size)])


def _estimate(covering: list[Chart]) -> Value:
    if not covering:
        return Value(0)
    size = max(len(chart.axes) for chart in covering)
    most = min(int((MAX_ESTIMATE_POINTS / len(covering)) ** (1 / size)), _MAX_NODES)
    if most < _LEAST_NODES:
        raise Unsupported(f"even an estimate would need more than {MAX_ESTIMATE_POINTS:,} points")
    counts = sorted({max(1, int(most * 0.7**k)) for k in range(20)})
    final: list[arb] = []

    def enclosure() -> arb:
        if final:
            return final[0]
        bits, sums = working_bits(), list[arb]()
        with precision(bits + 32):
            for count in counts:
                sums.append(sum((_gauss_sum(chart, count) for chart in covering), arb(0)))
                if not sums[-1].is_finite() and count > _LEAST_NODES:
                    raise Undecided("the integrand is not finite at some point of the domain")
                # Rough integrands converge erratically, so one difference alone may be small by chance.
                ball = sums[-1] + sum(arb(0, abs(sums[-1] - other).upper()) for other in sums[-3:-1])
                if count > 2 * _LEAST_NODES and ball.rel_accuracy_bits() >= bits - 8:
                    return ball
        final.append(ball)
        return ball

    return Value.computed(enclosure, Grade.ESTIMATED, reach=0)


def _gauss_sum(chart: Chart, count: int) -> arb:
    # Different counts keep the nodes off the diagonals, where jumps tend to lie.
    size = len(chart.axes)
    rules = [gauss_rule(count + (axis == 0), (arb(0), arb(1)), axis, size) for axis in range(size)]
    point = {name: points for name, (points, _) in zip(chart.axes, rules, strict=True)}
    return GridSum(point, [weights for _, weights in rules]).total(chart.integrand)
