import pickle
import random
from itertools import permutations
from math import factorial, prod

import pytest
from flint import fmpq, fmpq_mat

from exactsig.errors import InputError, LimitError
from exactsig.geometry import HalfSpace, Polytope, polynomial_ring


def simplices(polytope, face):
    lowest = face & -face
    apex = polytope.vertices[lowest.bit_length() - 1]
    bases = (base for base in polytope.subfaces(face) if not base & lowest)
    return [[apex]] if face == lowest else [[apex, *s] for base in bases for s in simplices(polytope, base)]


def by_simplices(polytope, polynomial):
    """Dirichlet's formula on a triangulation: a method that shares nothing with the divergence theorem."""
    size, total = polytope.dimension, fmpq(0)
    axes = polynomial_ring(size).gens()
    for first, *rest in simplices(polytope, (1 << len(polytope.vertices)) - 1) if polytope else ():
        edges = [[a - b for a, b in zip(vertex, first, strict=True)] for vertex in rest]
        place = [
            first[i] + sum(t * edge[i] for t, edge in zip(axes, edges, strict=True)) for i in range(size)
        ]
        for powers, c in polynomial.compose(*place).terms():
            weight = fmpq(prod(factorial(int(k)) for k in powers), factorial(size + int(sum(powers))))
            total += abs(fmpq_mat(edges).det()) * c * weight
    return total


@pytest.mark.parametrize("size", [4, pytest.param(5, marks=pytest.mark.slow)])
def test_a_box_with_one_cut_agrees_with_a_second_method(size):
    rng = random.Random(size)
    for _ in range(8):
        box = Polytope.box([(rng.randint(-2, 0), rng.randint(1, 2)) for _ in range(size)])
        part = box.cut(HalfSpace([rng.randint(-2, 2) for _ in range(size)], rng.randint(-2, 2)))
        polynomial = random_polynomial(rng, size)
        assert part.integral(polynomial) == by_simplices(part, polynomial)


def random_polynomial(rng, size):
    terms = {tuple(rng.randint(0, 2) for _ in range(size)): rng.randint(-5, 5) for _ in range(3)}
    return polynomial_ring(size).from_dict(terms) + 1


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_degenerate_polytopes_agree_with_a_second_method(size):
    rng = random.Random(size)
    for _ in range(25):
        # A coarse lattice makes most of the points coplanar, and most cuts pass through vertices.
        points = [
            [rng.randint(-1, 2) for _ in range(size)] for _ in range(rng.randint(size + 1, 3 * size + 2))
        ]
        polytope, polynomial = Polytope.hull(points), random_polynomial(rng, size)
        total = polytope.integral(polynomial)
        assert total == by_simplices(polytope, polynomial)
        if not polytope:
            continue
        assert all(map(polytope.contains, points))
        redundant = HalfSpace([1] * size, -min(map(sum, points)))
        again = Polytope.from_halfspaces([redundant, *polytope.facets, *polytope.facets])
        assert (set(again.vertices), set(again.facets)) == (set(polytope.vertices), set(polytope.facets))
        parts = [polytope]
        for _ in range(3):
            plane = HalfSpace([rng.randint(-1, 1) for _ in range(size)], rng.randint(-1, 1))
            parts = [part for whole in parts for part in whole.split(plane) if part]
        assert sum(part.integral(polynomial) for part in parts) == total
        assert all(set(Polytope.hull(part.vertices).facets) == set(part.facets) for part in parts)


def test_vertex_order_does_not_matter():
    x, y = polynomial_ring(2).gens()
    for order in permutations([(0, 0), (3, 0), (1, 2)]):
        assert Polytope.hull(order).integral(x**2 * y + 1) == fmpq(33, 5)


def test_half_spaces_are_equal_as_sets():
    assert HalfSpace(["1/2", 1], 0.25) == HalfSpace([2, 4], 1) != -HalfSpace([2, 4], 1)


@pytest.mark.parametrize("rows", [[(1, 0, 0)], [(1, 0, 0), (0, 1, 0)], [(1, 0, 0), (-1, 0, 1)]])
def test_unbounded_sets_are_refused(rows):
    with pytest.raises(InputError, match="unbounded"):
        Polytope.from_halfspaces(HalfSpace(row[:2], row[2]) for row in rows)


def test_contradictory_and_flat_inequalities_give_nothing():
    assert not Polytope.from_halfspaces([HalfSpace([1, 0], -1), HalfSpace([-1, 0], 0)])
    square = Polytope.box([(0, 1), (0, 1)])
    assert not Polytope.from_halfspaces([*square.facets, HalfSpace([1, 1], -2)])


def test_difference_and_intersection_add_up():
    square, triangle = Polytope.box([(0, 2), (0, 2)]), Polytope.hull([(1, 1), (4, 1), (1, 4)])
    assert square.intersection(triangle).volume == 1
    assert sum(part.volume for part in square.without(triangle)) == 3


def test_outline_runs_anticlockwise():
    corners = [(0, 0), (1, -1), (2, 0), (2, 1), (0, 3)]
    assert Polytope.hull(corners[::-1]).outline() == [tuple(map(fmpq, corner)) for corner in corners]


def test_a_large_box_lists_its_corners_only_when_it_must():
    cube = Polytope.box([(0, 2)] * 40)
    assert cube.cut(HalfSpace([1] + [0] * 39, -1)).volume == 2**39
    with pytest.raises(LimitError):
        cube.split(HalfSpace([1] * 40, -3))


def test_pickling():
    triangle = Polytope.hull([(0, 0), (3, 0), (1, 2)])
    assert triangle.volume == pickle.loads(pickle.dumps(triangle)).volume == 3
