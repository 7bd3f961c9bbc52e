"""The fields `domain` and `density`, which several kinds of problem share."""

from collections.abc import Mapping

from exactsig.geometry import Measure, measure
from exactsig.reference.fields import Fields

MEASURE_FIELDS = ("domain", "density")


def read_measure(problem: Fields) -> Measure:
    uniform = problem.read("domain", measure)
    written = problem.raw("domain")
    # The density of a disc may use r, so it needs the domain as it was written.
    domain = written if isinstance(written, Mapping) and written.keys() & {"center", "union"} else uniform
    return problem.read("density", lambda density: measure(domain, density), uniform)
