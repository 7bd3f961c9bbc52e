"""What z3 is told about the transcendental functions must be true of them."""

import itertools
from fractions import Fraction

import mpmath
import pytest
import z3

from proofs.decision.axioms import FACTS

FUNCTIONS = {
    "exp": [mpmath.exp],
    "tanh": [mpmath.tanh],
    "atan": [mpmath.atan],
    "erf": [mpmath.erf],
    "circle": [mpmath.cos, mpmath.sin],
}
ARGUMENTS = [Fraction(n) for n in ("-7", "-1", "-1/1000", "0", "1/999", "1/2", "22/7", "8")]


def on_graph(name, argument):
    with mpmath.workdps(60):
        values = [Fraction(str(function(mpmath.mpmathify(argument)))) for function in FUNCTIONS[name]]
    if name == "circle":  # a rational point of the circle, as close as 60 digits allow
        slope = values[1] / (1 + values[0])
        values = [(1 - slope**2) / (1 + slope**2), 2 * slope / (1 + slope**2)]
    return tuple(z3.RealVal(str(value)) for value in (argument, *values))


@pytest.mark.parametrize("name", FACTS)
def test_facts_hold_on_the_graph(name):
    points = [on_graph(name, argument) for argument in [*ARGUMENTS, ARGUMENTS[1]]]
    facts = list(FACTS[name](points))
    assert len(facts) > len(list(itertools.combinations(points, 2)))
    assert z3.is_true(z3.simplify(z3.And(facts)))
