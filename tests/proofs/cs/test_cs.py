"""A fault in the library breaks the claims that rest on it."""

import pytest
from flint import fmpq, fmpq_poly
from sympy import exp

from exactsig.sigmoidal import Operator, neurons
from exactsig.sigmoidal.accuracy import constants
from exactsig.sigmoidal.kernels import (
    BSpline,
    Decay,
    Fejer,
    Gompertz,
    Logistic,
    PiecewiseKernel,
    SplineScaling,
)
from exactsig.sigmoidal.kernels.weights import OrthonormalWeights
from proofs import ledger
from proofs.results import run

CLAIMS = {claim.id: claim for claim in ledger() if claim.source.startswith("[CS]")}


def off(value):
    return value * 1001 / 1000


FAULTS = [
    (Logistic, "_psi", off, ["psi-telescoping", "psi-logistic-corrected", "psi-tanh-closed-form"]),
    (Logistic, "_fourier", lambda pair: pair._replace(real=off(pair.real)), ["logistic-not-partition"]),
    (Logistic, "sympy_form", lambda form: form * exp(1), ["psi-telescoping", "fourier-transforms"]),
    (Gompertz, "_sigma", off, ["psi-telescoping", "class-t-membership"]),
    (Decay, "constant", lambda constant: constant / 100, ["class-t-membership", "tail-bound"]),
    (Fejer, "_sigma", off, ["partition-of-unity", "fejer-decay"]),
    (Fejer, "_bivariate", off, ["fejer-rate"]),
    (BSpline, "_fourier", lambda pair: pair._replace(real=off(pair.real)), ["fourier-criterion"]),
    (PiecewiseKernel, "_bivariate", off, ["kernel-unit-mass"]),
    (
        SplineScaling,
        "rational_moments",
        lambda moments: [*moments[:-1], off(moments[-1])],
        ["scaling-orthonormal"],
    ),
    (
        OrthonormalWeights,
        "between",
        lambda balls: list(map(off, balls)),
        ["scaling-orthonormal", "scaling-nonnegative"],
    ),
    (
        Operator,
        "values",
        lambda values: list(map(off, values)),
        ["sharp-rate-constant", "fejer-log-rate"],
    ),
    (Operator, "error_bound", lambda bound: bound / 10, ["uniform-convergence"]),
    (constants, "polynomial_maximum", off, ["sharp-rate-constant"]),
    (neurons, "neurons", lambda found: found[1:], ["neuron-count"]),
]


@pytest.mark.parametrize(("owner", "name", "spoil", "ids"), FAULTS)
def test_a_fault_in_the_library_breaks_a_proof(monkeypatch, owner, name, spoil, ids):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: spoil(original(*args, **options)))
    for id in ids:
        (result,) = run([CLAIMS[id]])
        assert not result.as_expected
        assert result.proof.steps, result.proof.reason


def test_a_wrong_spline_piece_breaks_the_partition_of_unity(monkeypatch):
    original = PiecewiseKernel.__init__

    def tilted(self, name, knots, pieces):
        # The tilt has integral 0, so the constructor's own check of the mass passes.
        tilt = fmpq_poly([-(knots[0] + knots[1]) / 2, 1]) * fmpq(name == "bspline(29)", 10**40)
        original(self, name, knots, [pieces[0] + tilt, *pieces[1:]])

    monkeypatch.setattr(PiecewiseKernel, "__init__", tilted)
    proof = CLAIMS["partition-of-unity"]()
    assert (proof.verdict, proof.witness["n"]) == ("refuted", 29)
