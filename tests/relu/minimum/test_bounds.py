"""The bounds on which the search discards places, each against exact values inside those places."""

import random
from itertools import product

import numpy as np
import pytest
from flint import arb

from exactsig.geometry import measure
from exactsig.numbers import precision
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.fits import best_line, between
from exactsig.relu.minimum.grid import Grid
from exactsig.relu.minimum.jumps import pinned
from exactsig.relu.minimum.regression import Regression
from exactsig.relu.minimum.roots import is_strict_minimum, isolate
from exactsig.relu.minimum.search import Search
from exactsig.relu.minimum.segments import Cells, Ends, bound_segments

PROBLEMS = [
    ("sin(11*x)", "1"),
    ("abs(x - 1/3)*exp(x)", "x*(1 - x)"),
    ("sqrt(x) + Heaviside(x - 0.6)", "1 + floor(3*x)"),
]


@pytest.fixture(autouse=True)
def _arithmetic():
    with precision(128), np.errstate(all="ignore"):
        yield


def regression(target, density="1", domain=(0, 1)):
    return Regression(target, measure(domain, density))


@pytest.mark.parametrize(("target", "density"), PROBLEMS)
def test_the_line_between_any_knots_in_two_cells_is_enclosed(target, density):
    problem, draw, edges = regression(target, density), random.Random(1), np.arange(65) / 64
    cells = Cells(problem, edges[:-1], edges[1:])
    left, right = np.array([sorted(draw.sample(range(64), 2)) for _ in range(150)]).T
    segments, used = bound_segments(cells, left, right), []
    for k, pair in enumerate(zip(left, right, strict=True)):
        knots = [(c + draw.choice([0.001, 0.999, draw.random()])) / 64 for c in pair]
        fit = best_line(between(*map(problem.moments_to, knots)))
        for cell, knot, rows in zip(pair, knots, (segments.left, segments.right), strict=True):
            end, offset = Ends(*rows[:, k]), arb(knot) - cells.middle[cell]
            height = fit.at(arb(knot)) - cells.height[cell] - cells.slope[cell] * offset
            used.append(abs(float(height - end.height - end.slope * offset)) / end.height_play)
            assert abs(float(fit.slope - cells.slope[cell]) - end.slope) <= end.slope_play
        first, last = (Ends(*rows[:, k]).shortfall for rows in (segments.left, segments.right))
        starts = (float(cells.middle[pair[0]]), 0), (edges[pair[0] + 1], first)
        stops = (float(cells.middle[pair[1]]), 0), (edges[pair[1]], last)
        for (start, early), (stop, late) in product(starts, stops):
            error = best_line(between(problem.moments_to(start), problem.moments_to(stop))).error
            assert segments.cost[k] - early - late <= (error if start < stop else 0)
    assert 0.5 < max(used) <= 1


@pytest.mark.parametrize(("target", "density"), PROBLEMS)
def test_every_critical_point_survives_a_ceiling_at_its_own_risk(target, density):
    problem, draw, found = regression(target, density), random.Random(2), {}
    for _ in range(40):
        start = [arb(t, 1e-9) for t in sorted(draw.random() for _ in range(2))]
        for _ in range(12):
            chain = Chain(problem, problem.start, [t.mid() for t in start], problem.end)
            start = chain.moved(chain.newton_step()).knots if chain.is_ordered() else start
        chain = chain.at([t + arb(0, 1e-9) for t in start])
        if chain.is_ordered() and (root := isolate(chain)):
            found[round(float(root.knots[0]), 6), round(float(root.knots[1]), 6)] = root
    assert found
    for root in list(found.values())[:3]:
        ceiling, grid = float(root.free_error() / problem.risk_unit) * (1 + 1e-12), Grid.whole(problem, 2)
        for _ in range(7):
            grid, bound = grid.refined(ceiling).pruned(ceiling)
            middle = grid.stages[1]
            holds = [
                (grid.lower[side] <= float(t)) & (float(t) <= grid.upper[side])
                for side, t in zip((grid.left[middle], grid.right[middle]), root.knots, strict=True)
            ]
            assert bound <= ceiling and np.any(holds[0] & holds[1])


@pytest.mark.parametrize(("target", "density"), PROBLEMS)
def test_the_jacobian_on_a_box_holds_the_difference_quotients(target, density):
    problem, step = regression(target, density), arb(2) ** -40
    box = Chain(problem, problem.start, [arb(t, 0.002) for t in (0.333, 0.599, 0.8)], problem.end)
    for shift in (-0.0019, 0.0019):
        point = box.at([(t.mid() + shift).mid() for t in box.knots])
        for j in range(3):
            moved = point.moved([step * (i == j) for i in range(3)])
            for i in range(3):
                quotient = (moved.mismatch[i, 0] - point.mismatch[i, 0]) / step
                assert box.jacobian[i, j].overlaps(quotient) and box.jacobian[i, j].is_finite()
                assert abs(point.jacobian[i, j] - quotient) < 1e-8


def test_a_box_with_two_critical_points_is_not_isolated():
    problem = regression("x**3", domain=(-1, 1))
    assert isolate(Chain(problem, problem.start, [arb(0.1, 0.85)], problem.end)) is None


def test_a_maximum_is_not_taken_for_a_minimum():
    problems = [regression(target, domain=(-1, 1)) for target in ("x**20", "x**2")]
    roots = [isolate(Chain(problem, problem.start, [arb(0, 1e-3)], problem.end)) for problem in problems]
    assert list(map(is_strict_minimum, roots)) == [False, True]
    assert roots[0].at([arb(0.01)]).risk() < roots[0].centre().risk()


@pytest.mark.parametrize(("height", "is_pinned"), [("1", True), ("1/100", False)])
def test_a_jump_is_pinned_only_if_no_ramp_is_better(height, is_pinned):
    # The parabola leans 1/24 above the left line, which is more than a third of the smaller jump.
    window = 0.5 - 2.0**-20, 0.5 + 2.0**-20
    found = pinned(regression(f"x**2 + {height}*Heaviside(x - 1/2)"), [window, window])
    assert (found is not None) == is_pinned


def test_both_mirror_images_are_found():
    search = Search(regression("x**3", domain=(-1, 1)), 1)
    search.run()
    assert sorted(round(float(root.chains[0].knots[0]), 5) for root in search.roots) == [-0.70711, 0.70711]


@pytest.mark.parametrize(
    ("target", "density", "neurons"),
    [
        ("Heaviside(x) + sin(x)/1000", "1", 5),
        ("abs(x) + x**2/10**6", "1", 4),
        ("tanh(16*(x + 1/4))", "Heaviside(x*(x + 99/100))", 2),
    ],
)
def test_a_target_near_a_response_needs_few_cells(target, density, neurons, monkeypatch):
    monkeypatch.setattr("exactsig.relu.minimum.grid.MAX_CELLS", 1000)
    search = Search(regression(target, density, (-1, 1)), neurons)
    search.run()
    assert search.unfinished is None and search.roots
