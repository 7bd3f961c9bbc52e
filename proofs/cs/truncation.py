"""Finite networks: how many terms they keep, and what the dropped ones weigh."""

from typing import Any

import sympy
from sympy import Rational

from exactsig.numbers import Value
from exactsig.sigmoidal import quasi_interpolant, sigmoidal_network, sigmoidal_series
from exactsig.sigmoidal.kernels import BSpline, Fejer, Logistic
from proofs import CS, Proof, all_of, check, claim, compare, counterexample, follows, for_each, induction
from proofs.cs.notation import N, close, k, power_tail, sigma, t
from proofs.unhurried import for_all


@claim(
    "finite-sum",
    source=CS("(7) to (9)"),
    scope="every φ in Φ with support in [-M1, M2], every absolutely continuous f, all intervals and all w > 0",
    method="inequalities by z3; the library's operators exactly",
    falsified=[{"threshold": "M2/2"}, {"first": "w*a"}],
)
def compact_support_gives_a_finite_sum(threshold: str = "M2", first: str = "w*a - M2") -> Proof:
    """For compact support, only the k from floor(wa - M2) to ceil(wb + M1) have a coefficient other than 0, and
    G_w f = S_w f on [a, b] once w > M2.

    For the other k, wy - k misses the support for every y in [a, b]. G differs from S by
    f(a) (σ(w (x - a + 1)) - 1), and σ is 1 right of the support.
    """
    setting = ["w > 0", "M1 > 0", "M2 > 0", "a <= y <= b"]

    def in_the_library(order: int) -> Proof:
        spline, weight = BSpline(order), Rational(2 * order + 1, 4)
        series, network = (
            build("1 + x**2", spline, weight, (-1, 2)) for build in (sigmoidal_series, sigmoidal_network)
        )
        low, high = (
            int(sympy.floor(-weight - Rational(order, 2))),
            int(sympy.ceiling(2 * weight + Rational(order, 2))),
        )
        points, beyond = [-1, "1/3", 2], [series.coefficients[low - 1], series.coefficients[high + 1]]
        return all_of(
            [
                check(
                    list(series.coefficients) == list(range(low, high + 1)), f"k runs from {low} to {high}"
                ),
                check(beyond == [0, 0], "the next coefficient on either side is 0"),
                check(
                    network.values(points) == series.values(points), f"G = S at {points}, for w = {weight}"
                ),
            ]
        )

    return follows(
        "the sum is finite, and G = S",
        for_all("w*y - k > M2", given=[*setting, f"k < {first}"]),
        for_all("w*y - k < -M1", given=[*setting, "k > w*b + M1"]),
        for_all("w*(y - a + 1) > M2", given=[*setting, f"w > {threshold}"]),
        for_each("n", (2, 3, 4), in_the_library, "the library's operators for M_n, with 1 + x² on [-1, 2]"),
    )


@claim(
    "tail-bound",
    source=CS("Lemma 3.1, (12), (27)"),
    scope="g = φ or ψ with |g(t)| <= C (1 + |t|)^-α for some α > 1; all w > 0, [a, b] and N > w max(|a|, |b|)",
    method="each term under an integral, by z3; a primitive checked by differentiation",
    trusts="a negative power decreases",
    falsified=[{"slip": 1}, {"hypothesis": "N > 0"}],
)
def tails_are_small(slip: int = 0, hypothesis: str = "N > w*max(abs(a), abs(b))") -> Proof:
    """For x in [a, b], the sum of |g(wx - k)| over |k| > N is at most
    C/(α - 1) ((N - wb + 1)^(1-α) + (N + wa + 1)^(1-α)). Also 1 - σ(w) <= C/(α - 1) (1 + w)^(1-α).

    For k > N and t in [k - 1, k], term k is at most C (1 + t - wb)^-α and term -k at most C (1 + t + wa)^-α.
    Integrate over t from N on. The same integral from 1 + w on gives (12). As the coefficients of N_{N,w} are
    means of f, g = ψ gives (27).
    """
    setting = ["w > 0", "a <= x <= b", hypothesis, "N <= t <= k"]

    def in_the_library(name: str, g: Any, constant: Value, alpha: int) -> Proof:
        tail = 1 - Value.sum(g(1 - shift) for shift in range(-5, 6))
        bound = constant / (alpha - 1) * (Value(4) ** (1 - alpha) + Value(6) ** (1 - alpha))
        return compare(tail, "<=", bound, f"{name}, at x = 1/2 in [0, 1], with w = 2 and N = 5")

    fejer, logistic = Fejer(), Logistic()
    return follows(
        "the tails obey the bound",
        for_all("1 + abs(w*x - k) >= 1 + t - w*b > 0", given=setting),
        for_all("1 + abs(w*x + k) >= 1 + t + w*a > 0", given=setting),
        power_tail(sympy.Symbol("start", positive=True), slip=slip),
        in_the_library("Fejér's φ", fejer.phi, fejer.decay_constant(2), 2),
        in_the_library("the logistic ψ", logistic.psi, logistic.psi_decay_constant(3), 3),
        compare(fejer.complement(2), "<=", fejer.decay_constant(2) / 3, "(12) for Fejér's φ, at w = 2"),
    )


def _counts(terms: int) -> tuple[int, int]:
    """The sigmoids in the library's G_{N,w} and N_{N,w}."""
    first = sigmoidal_network("1 + x**2", Fejer(), 2, (0, 1), terms)
    return len(first.neurons()), len(quasi_interpolant("1 + x**2", Logistic(), 2, N=terms).neurons())


@claim(
    "neuron-count",
    source=CS("Remark 5.5"),
    scope="every N >= 1",
    corrected_by="neuron-count-corrected",
    falsified={"ratio": 1},
)
def half_the_sigmoids_suffice(ratio: int = 2) -> Proof:
    """N_{N,w} needs twice as many sigmoids as G_{N,w}.

    That counts two for each ψ, but neighbouring terms share one. For N = 3 both networks have 8.
    """
    series, averages = _counts(3)
    return counterexample(
        "N_{N,w} needs twice as many",
        sigmoids_regroup(),
        compare(averages, "<", ratio * series, "the sigmoids in N_{3,w}, and twice those in G_{3,w}"),
        N=3,
        **{"sigmoids in G": series, "sigmoids in N": averages},
    )


@claim(
    "neuron-count-corrected",
    source=CS("Remark 5.5"),
    scope="every sigmoid, all coefficients and every N",
    method="summation by parts, by induction on N",
    falsified={"spare": 1},
)
def sigmoids_regroup(spare: int = 2) -> Proof:
    """N_{N,w} is a sum of 2N + 2 sigmoids, as many as G_{N,w} has.

    With c(N + 1) = 0 and t = wx, the sum of c(k) ψ(t - k) over |k| <= N is c(-N) σ(t + N + 1) plus the sum of
    (c(k + 1) - c(k)) σ(t - k). G_{N,w} has one sigmoid for each k, and one for f(a).
    """
    c, point = sympy.Function("c"), Value("1/3")
    difference = c(k) * (sigma(t - k + 1) - sigma(t - k)) - (c(k + 1) - c(k)) * sigma(t - k)
    network = quasi_interpolant("1 + x**2", Logistic(), 2, N=3)
    regrouped = Value.sum(
        gain * Logistic().sigma(weight * point - threshold) for weight, threshold, gain in network.neurons()
    )
    return follows(
        "both have 2N + 2 sigmoids",
        induction(difference, (k, -N, N), c(-N) * sigma(t + N + 1) - c(N + 1) * sigma(t - N)),
        check(
            _counts(3) == (6 + spare, 6 + spare), f"the library's networks have {6 + spare} neurons for N = 3"
        ),
        close(regrouped, network(point), "its neurons add up to N_{3,2} f at 1/3"),
    )
