import pytest

from exactsig.relu import Network
from exactsig.relu.landscape import hypotheses

SQUARE = [[-1, 1], [-1, 1]]
DISC = {"center": [0, 0], "radius": 1}
CENTERS = [0, 1], [1, -1], [-1, -1]
FADE = "(1 - x1**2)*(1 - x2**2)"


def discs(density, centers=CENTERS):
    return {"union": [{"center": center, "radius": 1, "density": density} for center in centers]}


def failing(findings):
    return [name for name, finding in findings.items() if not finding.holds]


@pytest.mark.parametrize(
    ("target", "domain", "density", "loss"),
    [
        ("x**3", (-1, 1), "1 - x**2", "squared"),
        ("sqrt(abs(x))", (-3, 3), "max(0, 1 - abs(x))", "power(1.5)"),
        ("Piecewise((x**2, x < 0), (sin(x), True))", (-1, 1), "cos(pi*x/2)", "log(cosh(y - f))"),
        ("x1*x2", SQUARE, FADE, "power(4)"),
        ("x1*x2", SQUARE, "max(0, 1 - abs(x1) - abs(x2))", "(1 + x1**2)*(y - f)**2"),
        ("x1*x2", SQUARE, "max(0, 1 - x1**2 - x2**2)", "squared"),
        ("x1*x2", SQUARE, f"(x1**2 + x2**2)*{FADE}", "squared"),
        ("exp(x1)", DISC, "r*(1 - r)", "squared"),
    ],
)
def test_everything_holds(target, domain, density, loss):
    report = hypotheses(target, domain, density, loss)
    assert failing(report.theorem) == failing(report.proposition) == []
    assert report.theorem_applies and report.proposition_applies


def test_example_3_4_yields_its_line():
    report = hypotheses("Heaviside(x2)", discs("1 - r"))
    assert failing(report.theorem) == ["hyperplane_condition"] and report.theorem_applies is False
    assert report.theorem["hyperplane_condition"].witness["hyperplane"] == "x2 = 0"


def test_example_3_4_as_printed_also_has_a_density_that_jumps():
    report = hypotheses("Heaviside(x2)", discs("r"))
    assert failing(report.theorem) == ["continuous_density", "hyperplane_condition"]
    assert report.theorem["continuous_density"].witness["limits"] == [1, 0]


def test_example_3_4_as_one_formula():
    density = " + ".join(f"max(0, 1 - sqrt((x1 - {a})**2 + (x2 - {b})**2))" for a, b in CENTERS)
    found = hypotheses("x2", [[-2, 2], [-2, 2]], density).theorem["hyperplane_condition"]
    assert found.witness["hyperplane"] == "x2 = 0"


def test_discs_that_are_a_little_closer_leave_no_line():
    closer = discs("1 - r", [[0, "0.99"], *CENTERS[1:]])
    assert hypotheses("x2", closer).theorem_applies is True


@pytest.mark.parametrize(
    ("target", "loss"), [("max(0, 1 - abs(x))", "absolute"), (0, "abs(y - max(0, 1 - abs(x)))")]
)
def test_example_3_7_yields_its_loss(target, loss):
    report = hypotheses(target, (-14, 14), loss=loss, neurons=2)
    corner, bend = report.proposition["differentiable"], report.theorem["strict_convexity"]
    assert corner.fails and (corner.witness["affine"], corner.witness["interval"]) == ("0", [-14, -1])
    first, middle, last = bend.witness["losses"]
    assert bend.fails and first + last == 2 * middle
    assert report.proposition["convexity"].holds and report.proposition["lipschitz"].holds


@pytest.mark.parametrize(
    ("domain", "density", "hyperplane"),
    [
        ((-1, 1), "x**2", "x = 0"),
        ((0, 2), "abs(x**2 - 2)", "x = sqrt(2)"),
        ({"union": [[0, 1], [3, 4]]}, "1", "x = 2"),
        (SQUARE, f"abs(x1 - x2)*{FADE}", "x1 - x2 = 0"),
        (SQUARE, "4*x2**2 - 4*x2 + 1", "x2 = 1/2"),
        (DISC, "(x1 + x2)**2", "x1 + x2 = 0"),
    ],
)
def test_hyperplanes_without_density(domain, density, hyperplane):
    assert hypotheses(0, domain, density).theorem["hyperplane_condition"].witness["hyperplane"] == hyperplane


def test_separate_boxes_are_separated_and_joined_ones_are_not():
    apart = {"union": [{"box": [[0, 1], [0, 1]]}, {"box": [[2, 3], [0, 1]]}]}
    witness = hypotheses(0, apart).theorem["hyperplane_condition"].witness
    (a, b), level = witness["normal"], witness["level"]
    assert all(a * x + b * y < level < a * (x + 2) + b * y for x in (0, 1) for y in (0, 1))
    ell = {"polygon": [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]}
    assert hypotheses(0, ell).theorem["hyperplane_condition"].holds


@pytest.mark.parametrize(
    ("arguments", "name", "point"),
    [
        (("x", (0, 1)), "continuous_density", [0]),
        (("x1", SQUARE), "continuous_density", [-1, 0]),
        (("x1", SQUARE, f"(1 + Heaviside(x1))*{FADE}"), "continuous_density", [0, 0]),
        (("x", {"points": [3, 4]}), "continuous_density", [3]),
        (("floor(2*x)", (0, 1)), "continuous_loss", [0.5]),
        (("log(x)", (0, 1)), "continuous_loss", [0]),
        (("sign(x1 - x2)", SQUARE), "continuous_loss", [0, 0]),
        ((0, (-1, 1), 1, "(y - sign(x) - 1)**2"), "continuous_loss", [0]),
        (("x", (-1, 1), 1, "huber(1)"), "strict_convexity", [0]),
        (("x", (-1, 1), 1, "exp(y - f)"), "loss_has_minimum", [0]),
    ],
)
def test_witnesses(arguments, name, point):
    finding = hypotheses(*arguments).theorem[name]
    assert finding.fails and finding.witness["point"] == point


def test_a_jump_of_the_target_where_there_is_no_mass_is_harmless():
    assert hypotheses("sign(x)", (-1, 1), "max(0, x - 1/2)*(1 - x)").theorem_applies is True


def test_other_failures():
    assert hypotheses("x1", {"gaussian": 2}).theorem["compact_support"].fails
    report = hypotheses("x", (0, 1), loss="power(1/2)")
    assert report.proposition["convexity"].fails and report.proposition["lipschitz"].fails
    assert hypotheses("x**2", (0, 1), loss="absolute").proposition["differentiable"].holds
    assert hypotheses("Heaviside(x)", (-1, 1), neurons=2).proposition["minimizer_exists"].fails
    assert hypotheses("x**2", (-1, 1), neurons=1).proposition_applies is True


def test_representability_depends_on_the_size():
    found = [hypotheses("abs(x)", (-1, 1), neurons=d).proposition["not_representable"] for d in (0, 1, None)]
    assert [finding.status for finding in found] == ["holds", "fails", "undecided"]
    assert hypotheses(Network([[1, 2]], [0], [1]), SQUARE, neurons=1).proposition["not_representable"].fails


def test_what_is_not_shown_is_undecided():
    report = hypotheses("x", (-1, 1), "1 - x**2", "sqrt(1 + (y - f)**2)")
    assert report.theorem["strict_convexity"].status == "undecided" and report.theorem_applies is None


def test_an_affine_target_is_representable_in_any_dimension():
    assert hypotheses("x1 - 2", [[0, 1], [0, 1]]).proposition["not_representable"].witness == {"neurons": 0}


@pytest.mark.parametrize("density", ["exp(-1/x1**2)", "1/(1 + 1/x1**2)", "x1**2*log(abs(x1))**2 + x1**4"])
@pytest.mark.parametrize("domain", [SQUARE, DISC])
def test_a_density_that_only_tends_to_zero_on_a_line_does_not_pass(domain, density):
    assert not hypotheses("x1", domain, density).theorem["hyperplane_condition"].holds


@pytest.mark.parametrize("density", ["sin(x1)/x1", "sign(x1)**2", "x1 - floor(x1)"])
def test_a_zero_that_is_no_limit_of_the_density_is_no_witness(density):
    assert not hypotheses("x1", DISC, density).theorem["hyperplane_condition"].fails


def test_a_varying_power_is_not_taken_to_be_continuous_at_zero():
    assert not hypotheses("abs(x1)**abs(x2)", SQUARE).theorem["continuous_loss"].holds
    assert not hypotheses("relu(x)**relu(-x - 1/2)", (-1, 1)).theorem["continuous_loss"].holds
    assert hypotheses("(2 + x1)**x2 + abs(x1)**(2 + x2)", SQUARE).theorem["continuous_loss"].holds
