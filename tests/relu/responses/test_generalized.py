import itertools
import random
from fractions import Fraction

import pytest
import sympy

from exactsig.errors import InputError
from exactsig.numbers import Value
from exactsig.relu import Network
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.risk import risk

SQUARE = [[-1, 1], [-1, 1]]
# The lines below have slopes 0, 1 and infinity, so this grid has several points on each and in each cell.
GRID = list(itertools.product([Fraction(k, 2) for k in range(-5, 6)], repeat=2))
LINES = [(1, 0, 0), (0, 1, -1), (1, 1, 0), (0, 0, 1), (0, 0, 0)]


def random_response(rng, size=4):
    terms = []
    for _ in range(size):
        factor, gain = rng.choice([1, -1, 2, -3]), rng.randint(-2, 2)
        boundary = [factor * entry for entry in rng.choice(LINES)]
        is_kink = rng.random() < 0.7
        terms.append((boundary, [gain * entry if is_kink else rng.randint(-1, 1) for entry in boundary]))
    return GeneralizedResponse([rng.randint(-1, 1) for _ in range(3)], terms)


@pytest.mark.parametrize("seed", range(40))
def test_canonical_form_and_equality_match_the_values(seed):
    response = random_response(random.Random(seed))
    form = response.canonical()
    assert response.equals(form, almost_everywhere=True) and risk(response, form, SQUARE) == 0
    assert (response == form) == all(response(point) == form(point) for point in GRID)
    assert form.canonical().half_space_sum() == form.half_space_sum()
    assert GeneralizedResponse(response.background, response.terms[::-1]).canonical().terms == form.terms
    assert response.approximant(9).neurons == response.dimension == response.kappa_family(9).dimension
    if response.is_simple:
        assert response.to_network().neurons == response.dimension and form == response.to_network()


def test_a_boundary_belongs_to_neither_open_half_space():
    up, down = ([1, 0], [0, 1]), ([-1, 0], [0, -1])
    step, other = GeneralizedResponse([0, 0], [up]), GeneralizedResponse([0, 1], [down])
    assert (step(0), other(0), other.canonical()(0)) == (0, 1, 1)
    assert step != other and step.equals(other, almost_everywhere=True)
    sign = GeneralizedResponse([0, 0], [up, down])
    assert (sign(0), sign.canonical()(0), sign.dimension) == (0, -1, 2)


def test_dimension_simple_and_strict():
    absolute = GeneralizedResponse.of(Network([1, -1, 0], [0, 0, 5], [1, 1, 1]))
    assert absolute.multiplicities == (1,) and absolute.to_network()(-2) == 7
    assert [absolute.is_strict(d) for d in range(4)] == [False, False, True, True]
    step = GeneralizedResponse([0, 0], [([1, 0], [0, 1])])
    assert [step.is_strict(d) for d in range(4)] == [False, False, True, True]
    with pytest.raises(InputError, match="jumps"):
        step.to_network()


def test_irrational_boundaries_merge():
    network = Network([["sqrt(2)", "sqrt(8)"], [-1, -2]], ["sqrt(18)", -3], ["sqrt(2)", -2])
    assert GeneralizedResponse.of(network) == Network([], [], [], [2, 4], 6)


@pytest.mark.parametrize("matrix", [[[1, 2], [3, 4]], [[1, 1], [0, 0]], [[1], [-1]], [[1, 0, 2], [0, 1, 1]]])
def test_composition(matrix):
    response = random_response(random.Random(3), 6)
    moved = response.composed(matrix, [0, 1])
    for point in itertools.product([-1, 0, 1], repeat=len(matrix[0])):
        image = [sum(a * x for a, x in zip(row, point, strict=True)) + k for k, row in enumerate(matrix)]
        assert moved(point) == response(image)


def test_the_families_are_the_printed_ones():
    x1, x2 = sympy.symbols("x1 x2")
    wedge = GeneralizedResponse([0, 0, 0], [([3, 0, 0], [0, 2, 0])])
    printed = Network([[5, 2], [5, -2]], [0, 0], ["1/2", "-1/2"])
    assert wedge.kappa_family(5) == printed and GeneralizedResponse.of(wedge.approximant(5)) == printed
    level = GeneralizedResponse([0, 0, 0], [([3, 0, 0], [1, 0, 2])])
    assert level.kappa_family(5) == Network([[1, 0], [1, 0]], ["1/5", "-1/5"], ["11/2", "-9/2"])
    assert level.to_sympy().subs({x1: 2, x2: 0}) == 4


def test_an_oblique_ramp_has_its_width_along_the_unit_normal():
    step = GeneralizedResponse([0, 0, 0], [([-1, -1, 0], [0, 0, 1]), ([0, 1, -5], [0, 0, 1])])
    ramp = step.kappa_family(1, term=1)
    assert ramp("-1/2", "-1/2") == Value("1/2") + Value(2).apply("sqrt") / 4
    assert sorted(ramp.multiplicities) == [1, 1, 2]
    assert step.kappa_family(1, unit_normals=False)("-1/2", "-1/2") == 1


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: GeneralizedResponse([1]), "background"),
        (lambda: GeneralizedResponse([0, 0], [([1, 0], [1])]), r"terms\[0\].piece"),
        (lambda: GeneralizedResponse([0, 0], [([float("nan"), 0], [1, 0])]), r"terms\[0\].boundary"),
        (lambda: GeneralizedResponse([0, 0]).kappa_family(0), "kappa"),
        (lambda: GeneralizedResponse([0, 0]).kappa_family(1, term=0), "term"),
        (lambda: GeneralizedResponse([0, 0, 0]).composed([[1, 2], [3]]), r"matrix\[1\]"),
    ],
)
def test_bad_input_names_its_field(make, words):
    with pytest.raises(InputError, match=words):
        make()
