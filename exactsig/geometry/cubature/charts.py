"""Maps from the unit cube into a cell."""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from exactsig.formulas import Formula, substitute, variable
from exactsig.geometry.expansions import is_zero
from exactsig.geometry.moments import coordinates
from exactsig.geometry.polytopes import Point

S, T = variable("t0"), variable("t1")


@dataclass(frozen=True)
class Chart:
    """The point `place` as formulas in the axes, and the integrand there, times the Jacobian."""

    axes: tuple[str, ...]
    place: tuple[Formula, ...]
    integrand: Formula

    @classmethod
    def of(cls, root: Formula, place: Sequence[Formula], jacobian: Formula, size: int) -> "Chart":
        moved = substitute(root, dict(zip(coordinates(len(place)), place, strict=True)))
        return cls(tuple(f"t{i}" for i in range(size)), tuple(place), moved * jacobian)

    def moved(self, name: str, start: int, step: fmpq) -> "Chart":
        mapping = {name: start + variable(name) * step}
        place = tuple(substitute(entry, mapping) for entry in self.place)
        return Chart(self.axes, place, substitute(self.integrand, mapping) * abs(step))


def vanishes(factor: Formula, point: Point) -> bool:
    return is_zero(substitute(factor, dict(zip(coordinates(len(point)), point, strict=True))))
