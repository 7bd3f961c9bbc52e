"""The fields `domain` and `density`, which several kinds of problem share."""

from exactsig.geometry import Measure, measure
from exactsig.reference.fields import Fields

MEASURE_FIELDS = ("domain", "density")


def read_measure(problem: Fields) -> Measure:
    uniform = problem.read("domain", measure)
    # The density of a disc may use r, so it needs the domain as it was written.
    return problem.read("density", lambda density: measure(problem.raw("domain"), density), uniform)
