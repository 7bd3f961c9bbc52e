"""Squared loss under a Gaussian measure, in any dimension.

By Stein's identity, E[x g] = mean E[g] + covariance E[grad g]. So every moment over two half-spaces reduces to
their probability, and to densities on their boundaries, which depend on two thresholds and a correlation.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from operator import mul
from typing import Any, NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mat, fmpq_mpoly

from exactsig.formulas import Formula, as_multivariate, nodes, replace, variable
from exactsig.geometry import Gaussian, Measure, cleared, coordinates, integrate, polynomial_ring
from exactsig.numbers import Grade, Value
from exactsig.parallel import spread
from exactsig.relu.network import Affine, Scalar, affine_at, affine_formula, as_value
from exactsig.relu.risk.orthants import Threshold, bell, upper_tail
from exactsig.relu.risk.residual import ball, rational_matrix
from exactsig.relu.risk.sums import Enclosures
from exactsig.relu.risk.task import Moments, Task
from exactsig.relu.risk.work import check_gaussian

_GUARD_BITS = 32
# With more neurons than this, an entry that seems to be zero is not chased so far.
_FEW_NEURONS = 30
_ROWS_PER_JOB = 16

# A sum of constants times rational polynomials; and one of coefficients times the variables on some axes.
_Polynomial = list[tuple[Value, fmpq_mpoly]]
_Monomials = list[tuple[arb, list[int]]]


class _Wedge(NamedTuple):
    """For the half-spaces A = {U > h} and B = {V > k}, in this order:"""

    share: arb
    """With that of (B, A), the probability of both."""
    face: arb
    """E[delta(U - h); B]"""
    corner: arb
    """E[delta(U - h) delta(V - k)]"""
    correlation: arb


class GaussianIntegrals:
    """The residual is `background - target` plus pieces on half-spaces, each turned away from the mean."""

    @classmethod
    def of(cls, task: Task, gaussian: Gaussian) -> "GaussianIntegrals | None":
        """None unless the loss is squared and the target a polynomial."""
        target = _rational_parts(task.target, gaussian.dimension) if task.loss.is_squared else None
        return None if target is None else cls(task, target, gaussian)

    def __init__(self, task: Task, target: _Polynomial, gaussian: Gaussian) -> None:
        check_gaussian(task)
        self.task, self.gaussian, self.target, residual = task, gaussian, target, task.residual
        background, terms = residual.half_space_sum()
        merged: dict[object, list[Affine]] = defaultdict(list)
        self.places: list[tuple[object, bool]] = []
        for index, (boundary, piece) in enumerate(terms):
            is_flat = not any(boundary[:-1])
            covers = (
                boundary[-1] > 0 if is_flat else (affine_at(boundary, gaussian.mean) or _lead(boundary)) > 0
            )
            if covers:
                background = tuple(a + b for a, b in zip(background, piece, strict=True))
                boundary, piece = tuple(-a for a in boundary), tuple(-a for a in piece)
            key = None if is_flat else cleared(boundary) if residual.is_rational else index  # type: ignore[arg-type]
            self.places += [(key, bool(covers))] * (index < task.watched)
            if not is_flat:
                boundary, earlier = merged.get(key) or (boundary, (fmpq(),) * len(piece))
                merged[key] = [boundary, tuple(a + b for a, b in zip(earlier, piece, strict=True))]
        needed = {key for key, _ in self.places}
        self.keys = [
            key for key, (_, piece) in merged.items() if key in needed or any(map(_may_count, piece))
        ]
        self.boundaries, self.pieces = ([merged[key][i] for key in self.keys] for i in (0, 1))
        self.background, self.is_rational = background, residual.is_rational

    def risk(self) -> Value:
        if not self.keys:
            return self._square(affine_formula(self.background) - self.task.target)
        return self._certified(1, lambda at: [at.risk()])[0] + self._square(self.task.target)

    def _square(self, root: Formula) -> Value:
        return integrate(root * root, Measure(self.gaussian.dimension, (self.gaussian,)))

    def moments(self) -> Moments:
        width, rows = self.gaussian.dimension + 1, {key: row for row, key in enumerate(self.keys)}

        def flat(at: _Evaluation) -> list[arb]:
            *sides, whole = (2 * at.moments()).table()
            entries = []
            for key, covers in self.places:
                side = [arb(0)] * width if key is None else sides[rows[key]]
                entries += [a - b for a, b in zip(whole, side, strict=True)] if covers else side
            return entries + whole

        return self.task.moments(self._certified(width * (len(self.places) + 1), flat))

    def _certified(self, count: int, compute: Callable[["_Evaluation"], list[arb]]) -> list[Value]:
        reach = None if len(self.keys) <= _FEW_NEURONS else 256
        return Enclosures(lambda: compute(_Evaluation(self)), _GUARD_BITS).values(
            count, Grade.weakest([self.task.residual.grade, self.task.target.grade]), reach
        )

    @cached_property
    def covariances(self) -> list[list[Any]]:
        """Those of the boundaries' affine maps, exactly."""
        normals = [list(boundary[:-1]) for boundary in self.boundaries]
        if self.is_rational and normals:
            matrix = rational_matrix(normals)
            return (matrix * fmpq_mat(self.gaussian.covariance) * matrix.transpose()).table()
        images = [[sum(map(mul, row, normal)) for row in self.gaussian.covariance] for normal in normals]
        return [[sum(map(mul, image, normal)) for normal in normals] for image in images]

    @cached_property
    def depths(self) -> list[Any]:
        return [-affine_at(boundary, self.gaussian.mean) for boundary in self.boundaries]

    def wedges(self, j: int) -> list[_Wedge]:
        covariances, depths = self.covariances, self.depths
        spreads = [ball(row[k]).sqrt() for k, row in enumerate(covariances)]
        threshold = Threshold(ball(depths[j]) / spreads[j])
        height, zero, found = bell(threshold.h), arb(0), []
        for k, (product, spread_k) in enumerate(zip(covariances[j], spreads, strict=True)):
            scale = spreads[j] * spread_k
            rho, area = ball(product) / scale, covariances[j][j] * covariances[k][k] - product * product
            # c sqrt(area) spreads[j]
            lead = depths[k] * covariances[j][j] - depths[j] * product
            if area:
                root = ball(area).sqrt()
                c = ball(lead) / (root * spreads[j])
                beyond = upper_tail(c)
                share = (
                    threshold.share(c, beyond)
                    if depths[j]
                    else zero
                    if depths[k]
                    else (-rho).acos() / (4 * arb.pi())
                )
                found.append(_Wedge(share, height * beyond, height * bell(c) * scale / root, rho))
            else:
                inside = 0 if product < 0 or lead > 0 else 1 if lead else 0.5
                found.append(_Wedge(threshold.tail * inside, height * inside, zero, rho))
        return found


def _lead(boundary: Affine) -> Scalar:
    return next(entry for entry in boundary if entry)


def _may_count(entry: Scalar) -> bool:
    return as_value(entry).sign() != 0


class _Evaluation:
    """For g = R times the indicator of each half-space, and for g = R last: E[g] and E[grad g]."""

    def __init__(self, integrals: GaussianIntegrals) -> None:
        self.integrals, self.gaussian = integrals, integrals.gaussian
        self.size, dimension = len(integrals.keys), self.gaussian.dimension
        self.covariance = arb_mat(fmpq_mat(self.gaussian.covariance))
        affines = [*integrals.pieces, integrals.background]
        self.slopes = arb_mat([list(map(ball, affine[:-1])) for affine in affines])
        self.levels = [ball(affine_at(affine, self.gaussian.mean)) for affine in affines]
        spreads = [ball(row[k]).sqrt() for k, row in enumerate(integrals.covariances)]
        self.thresholds = [ball(depth) / size for depth, size in zip(integrals.depths, spreads, strict=True)]
        units = [
            [ball(a) / size for a in row[:-1]]
            for row, size in zip(integrals.boundaries, spreads, strict=True)
        ]
        self.normals = arb_mat([*units, [0] * dimension])
        self.means, self.gradients = self._of_pieces()
        self.target_means, self.target_gradients = self._of_target()

    def _wedge_table(self) -> list[list[_Wedge]]:
        """The whole space is one more half-space, without a boundary."""
        size, wedges, zero = self.size, self.integrals.wedges, arb(0)
        chunks = [range(start, min(start + _ROWS_PER_JOB, size)) for start in range(0, size, _ROWS_PER_JOB)]
        parts = spread(lambda rows: list(map(wedges, rows)), chunks, "summing the risk")
        table = [row for part in parts for row in part]
        for row, h in zip(table, self.thresholds, strict=True):
            row.append(_Wedge(upper_tail(h), bell(h), zero, zero))
        return [*table, [*[_Wedge(zero, zero, zero, zero)] * size, _Wedge(arb(0.5), zero, zero, zero)]]

    def _of_pieces(self) -> tuple[list[arb], arb_mat]:
        table, thresholds = self._wedge_table(), [*self.thresholds, arb(0)]
        rates = (self.slopes * self.covariance * self.normals.transpose()).table()
        means, probabilities, boundaries = [], [], []
        for j, h in enumerate(thresholds):
            mean, own, both, faces = arb(0), arb(0), [], []
            for k, (level, (share, face, corner, rho)) in enumerate(zip(self.levels, table[j], strict=True)):
                across, along, other = rates[k][j], rates[k][k], table[k][j]
                both.append(share + other.share)
                mean += level * both[-1] + across * face + along * other.face
                own += (level + h * across) * face + (along - rho * across) * corner
                faces.append((level + thresholds[k] * along) * other.face + (across - rho * along) * corner)
            faces[j] += own
            means.append(mean)
            probabilities.append(both)
            boundaries.append(faces)
        return means, arb_mat(probabilities) * self.slopes + arb_mat(boundaries) * self.normals

    def _of_target(self) -> tuple[list[arb], arb_mat]:
        """The same for the target f. With F(y) = E f(x + y), E[f | U] is the sum of F_r(direction) He_r(U)."""
        smoothed = [(factor, self.gaussian.smoothed(part)) for factor, part in self.integrals.target]
        partials = [
            [(factor, part.derivative(i)) for factor, part in smoothed]
            for i in range(self.gaussian.dimension)
        ]
        polynomials = list(map(_sparse, [*partials, smoothed]))
        degrees = range(max((len(axes) for _, axes in polynomials[-1]), default=0) + 1)
        means, gradients, directions = [], [], (self.normals * self.covariance).table()
        for j, (normal, direction) in enumerate(zip(self.normals.table(), directions, strict=True)):
            h = self.thresholds[j] if j < self.size else None
            on_boundary = [arb(0) if h is None else bell(h) * _hermite(r, h) for r in degrees]
            inside = [arb(1) if h is None else upper_tail(h), *on_boundary]
            *slopes, mean = (_paired(terms, direction, inside) for terms in polynomials)
            face = _paired(polynomials[-1], direction, on_boundary)
            means.append(mean)
            gradients.append([slope + entry * face for slope, entry in zip(slopes, normal, strict=True)])
        return means, arb_mat(gradients)

    def risk(self) -> arb:
        """E[(S - 2 f) S], where S is a sum of affine maps times indicators."""
        spread_gradients = (self.gradients - 2 * self.target_gradients) * self.covariance
        means = [mean - 2 * other for mean, other in zip(self.means, self.target_means, strict=True)]
        return sum(map(mul, self.levels + self.slopes.entries(), means + spread_gradients.entries()), arb(0))

    def moments(self) -> arb_mat:
        rows = ((self.gradients - self.target_gradients) * self.covariance).table()
        means = [mean - other for mean, other in zip(self.means, self.target_means, strict=True)]
        return arb_mat(
            [
                [
                    *(entry + mean * centre for entry, centre in zip(row, self.gaussian.mean, strict=True)),
                    mean,
                ]
                for row, mean in zip(rows, means, strict=True)
            ]
        )


def _rational_parts(root: Formula, dimension: int) -> _Polynomial | None:
    constants = [node for node in nodes(root) if node.op == "constant" and node.rational is None]
    names = {node: f"c{i}" for i, node in enumerate(constants)}
    unknowns = replace(root, {node: variable(name) for node, name in names.items()})
    if (whole := as_multivariate(unknowns, (*coordinates(dimension), *names.values()))) is None:
        return None
    groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = defaultdict(dict)
    for powers, c in whole.terms():
        groups[powers[dimension:]][powers[:dimension]] = c
    ring, values = polynomial_ring(dimension), [node.payload for node in constants]
    return [
        (prod(map(pow, values, map(int, powers)), start=Value(1)), ring.from_dict(terms))
        for powers, terms in groups.items()
    ]


def _sparse(polynomial: _Polynomial) -> _Monomials:
    return [
        (factor.ball() * c, [i for i, k in enumerate(powers) for _ in range(k)])
        for factor, part in polynomial
        for powers, c in part.terms()
    ]


def _paired(terms: _Monomials, point: Sequence[arb], weights: Sequence[arb]) -> arb:
    """The homogeneous parts at a point, each times the weight of its degree."""
    return sum((prod((point[i] for i in axes), start=weights[len(axes)] * c) for c, axes in terms), arb(0))


def _hermite(degree: int, h: arb) -> arb:
    root = arb(2).sqrt()
    return (h / root).hermite_h(degree) / root**degree
