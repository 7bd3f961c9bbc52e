"""The fields `domain` and `density`, which several kinds of problem share."""

from exactsig.geometry import Measure, measure
from exactsig.reference.fields import Fields

MEASURE_FIELDS = ("domain", "density")


def read_measure(problem: Fields) -> Measure:
    domain, density = problem.raw("domain"), problem.raw("density", 1)
    with problem.naming("domain"):
        return measure(domain, density)
