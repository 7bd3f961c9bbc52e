import pytest
import sympy
from sympy import exp, oo

from exactsig.errors import InputError, Undecided
from exactsig.numbers import Grade, Value
from proofs import (
    Proof,
    all_of,
    check,
    claim,
    compare,
    counterexample,
    follows,
    for_each,
    identity,
    induction,
    limit,
    on_instances,
    rounds_to,
)

TRUE, FALSE, OPEN = check(True, "true"), check(False, "false", at=3), Proof()
SAMPLED = on_instances({"one case": TRUE})
x, y = sympy.symbols("x y", real=True)
k, n = sympy.symbols("k n", integer=True)
sigma = sympy.Function("sigma")


def hidden_zero(angle):
    return sympy.sin(angle) ** 2 + sympy.cos(angle) ** 2 - 1


def test_conjunction_takes_the_weakest_verdict():
    assert (TRUE & TRUE).verdict == "proved"
    assert (TRUE & SAMPLED).verdict == "instances"
    assert (SAMPLED & OPEN & TRUE).verdict == "undecided"
    assert (OPEN & FALSE & TRUE).witness == {"at": 3}


@pytest.mark.parametrize(
    "empty",
    [
        Proof(),
        all_of([]),
        TRUE & all_of([]),
        for_each("n", [], lambda n: TRUE),
        on_instances({}),
        follows("anything", by="a textbook"),
        counterexample("anything", x=1),
    ],
)
def test_empty_proof_shows_nothing(empty):
    assert empty.verdict == "undecided"


def test_proof_has_no_truth_value_and_check_needs_one():
    with pytest.raises(TypeError):
        bool(TRUE)
    with pytest.raises(TypeError):
        check([False], "a list is not an outcome")
    with pytest.raises(TypeError):
        all_of([TRUE, True])


def test_outcome_that_could_not_be_told_is_undecided():
    assert check(None, "it holds").verdict == "undecided"


def test_empty_description_does_not_expose_the_evidence():
    assert (TRUE & counterexample("claim", TRUE, x=2).saying("")).verdict == "refuted"
    assert (TRUE & SAMPLED.saying("")).verdict == "instances"


def test_false_step_breaks_an_argument_without_refuting_it():
    proof = follows("the conclusion", TRUE, FALSE)
    assert (proof.verdict, proof.witness, proof.broken) == ("undecided", None, True)
    assert "false (at = 3)" in proof.reason


def test_counterexample_needs_proved_evidence():
    assert counterexample("claim", TRUE, x=2).witness == {"x": 2}
    for evidence in (FALSE, OPEN, SAMPLED):
        assert counterexample("claim", TRUE, evidence, x=2).verdict == "undecided"


def test_failing_case_is_in_the_witness():
    assert for_each("n", range(5), lambda n: check(n < 3, "small", at=0)).witness == {"n": 3, "at": 0}
    assert on_instances({"good": TRUE, "bad": FALSE}).witness == {"instance": "bad", "at": 3}


@pytest.mark.parametrize("returned", [None, True, "proved", []])
def test_claim_that_returns_no_proof_is_undecided(returned):
    assert claim("hollow")(lambda: returned)().verdict == "undecided"


def test_claim_that_cannot_be_computed_is_undecided():
    def give_up():
        raise Undecided("too hard")

    assert claim("hard")(give_up)().reason == "too hard"


def test_comparisons():
    assert compare("sqrt(2)*sqrt(3)", "==", "sqrt(6)").verdict == "proved"
    assert compare("pi", "<=", "pi - 1e-60").verdict == "refuted"
    assert compare(Value.between(0, 1), "<", "1/2").verdict == "undecided"
    assert compare(Value.computed(Value(1).ball, Grade.ESTIMATED), "<", 2).verdict == "undecided"
    assert rounds_to("exp(-16)", "1.12535e-7").verdict == "proved"
    assert rounds_to("exp(-16)", "1.12536e-7").verdict == "refuted"
    with pytest.raises(InputError):
        compare(1, "=<", 2)


def test_identities():
    assert identity(sympy.tanh(x), 2 / (1 + exp(-2 * x)) - 1).verdict == "proved"
    assert identity((sigma(x) + y) ** 2, sigma(x) ** 2 + y * (2 * sigma(x) + y)).verdict == "proved"
    assert identity(sympy.sqrt(x**2), x).witness["x"] < 0
    assert identity(sigma(x), sigma(y)).verdict == "undecided"
    # They differ only at points where a root is not real.
    assert identity(sympy.sqrt(x * y), sympy.sqrt(x) * sympy.sqrt(y)).verdict == "undecided"
    nothing = (x + 1) ** 2 - x**2 - 2 * x - 1
    assert identity(x / nothing, x / nothing).verdict == "undecided"
    with pytest.raises(InputError, match="float"):
        identity(0.1 * x, x / 10)


def test_induction():
    psi = sigma(x - k + 1) - sigma(x - k)
    assert induction(psi, (k, -n, n), sigma(x + n + 1) - sigma(x - n)).verdict == "proved"
    assert induction(1 / (k * (k + 1)), (k, 1, n), n / (n + 1), start=1).verdict == "proved"
    assert induction(k, (k, 1, n), n * (n + 1) / 2 + 1).verdict == "undecided"
    assert induction(k, (k, 1, n), n**2).verdict == "undecided"
    # The step is a true identity, but the sum passes through a pole.
    assert (
        induction(1 / (k - 5) - 1 / (k - 4), (k, 1, n), -1 / (n - 4) - sympy.S(1) / 4).verdict == "undecided"
    )
    with pytest.raises(InputError):
        induction(k, (k, n, 0), 0)
    # SymPy would simplify the step for negative m alone.
    m = sympy.Symbol("m", integer=True, negative=True)
    with pytest.raises(InputError, match="assumptions"):
        induction(abs(k), (k, -5, m), 15 - m * (m + 1) / 2, start=-5)


@pytest.mark.parametrize(
    ("expression", "value", "verdict"),
    [
        (1 / (1 + exp(-x - n)), 1, "proved"),
        (exp(-2 * exp(3 * n - x)), 0, "proved"),
        ((3 * n**2 + x) / (n**2 + 1) + sympy.sin(n) / n, 3, "proved"),
        (sympy.log(n) - 1 / n, oo, "proved"),
        (2**-n, 0, "proved"),
        (sympy.tanh(x - n), 1, "refuted"),
        (n, 5, "refuted"),
        (sympy.sin(n), 0, "undecided"),
        (exp(x * n), oo, "undecided"),
        (1 / (x * n + 1), 0, "undecided"),
        ((1 + 1 / n) ** n, 1, "undecided"),
        (sigma(1 / n), sigma(0), "undecided"),
        # SymPy finds a sign for these zeros.
        (n * sympy.tanh(hidden_zero(1)), -oo, "undecided"),
        (1 / (n * sympy.erf(hidden_zero(1)) + 1), 0, "undecided"),
        (exp(n) * sympy.tanh(hidden_zero(1 + 1 / n)), -oo, "undecided"),
    ],
)
def test_limits(expression, value, verdict):
    assert limit(expression, n, equals=value).verdict == verdict
