"""Claims of your own. Check them with `exactsig prove examples/my_claims.py`, or with pytest."""

import sympy

from exactsig.relu import Network
from exactsig.relu.risk import risk
from proofs import Proof, claim, compare, decide, induction, on_instances


@claim("softplus-gap", scope="-30 <= x <= 30", falsified={"gap": "0.693"})
def softplus_is_close_to_relu(gap: str = "log(2)") -> Proof:
    """Softplus lies above ReLU, by log 2 at most."""
    softplus = "log(1 + exp(x))"
    return decide(f"{softplus} > relu(x)", x=(-30, 30)) & decide(
        f"{softplus} <= relu(x) + {gap}", x=(-30, 30)
    )


@claim("sum-of-cubes", scope="every n >= 0", falsified={"power": 2})
def cubes_sum_to_a_square(power: int = 3) -> Proof:
    """The first n cubes add up to the square of 1 + ... + n."""
    k, n = sympy.symbols("k n", integer=True)
    return induction(k**power, (k, 1, n), (n * (n + 1) / 2) ** 2)


@claim("sine-below-identity", source="folklore", corrected_by="sine-below-identity-for-positive-x")
def sine_is_below_the_identity() -> Proof:
    """sin(x) <= x for all x. This is an erratum, so it succeeds by being refuted."""
    return decide("sin(x) <= x", x=("-oo", "oo"))


@claim("sine-below-identity-for-positive-x", source="folklore", scope="every x >= 0")
def sine_is_below_the_identity_on_the_right() -> Proof:
    """sin(x) <= x for all x >= 0."""
    return decide("sin(x) <= x", x=(0, "oo"))


@claim("interpolation-risk", scope="m = 2, 3, 10", falsified={"constant": 31})
def interpolating_a_parabola(constant: int = 30) -> Proof:
    """The network that interpolates x^2 at m + 1 evenly spaced points of [0, 1] has risk 1/(30 m^4)."""

    def at(m: int) -> Proof:
        network = Network(
            [1] * (m - 1), [f"-{j}/{m}" for j in range(1, m)], [f"2/{m}"] * (m - 1), skip=f"1/{m}"
        )
        return compare(risk(network, target="x**2", domain=(0, 1)), "==", f"1/{constant * m**4}")

    return on_instances({f"m = {m}": at(m) for m in (2, 3, 10)})
