"""Arrays of the backends' float types, all held as float64, to which each converts without error."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactsig.numbers import FLOAT_FORMATS

Floats = NDArray[np.float64]


class FloatType(NamedTuple):
    bits: int
    min_exponent: int
    max_exponent: int
    storage: str

    @property
    def largest(self) -> float:
        return float(np.ldexp(2 - 2.0 ** (1 - self.bits), self.max_exponent))

    @property
    def smallest_normal(self) -> float:
        return 2.0**self.min_exponent

    def ulp(self, x: Floats) -> Floats:
        """The gap between floats in the binade of x."""
        spacing: Floats = np.ldexp(1.0, self._exponent(x) - (self.bits - 1))
        return spacing

    def round(self, x: Floats) -> Floats:
        """To nearest, ties to even."""
        if self.storage == "float64":
            return x
        ulp = self.ulp(x)
        with np.errstate(all="ignore"):
            rounded = np.rint(x / ulp) * ulp
        return np.where(np.abs(rounded) > self.largest, np.copysign(np.inf, x), rounded)

    def is_tie(self, x: Floats) -> NDArray[np.bool_]:
        """Where x lies halfway between two floats: only there can rounding through float64 go wrong."""
        if self.storage == "float64":
            return np.zeros(x.shape, dtype=bool)
        with np.errstate(all="ignore"):
            ties: NDArray[np.bool_] = np.abs(x / self.ulp(x)) % 1 == 0.5
        return ties

    def next_after(self, x: Floats, direction: int) -> Floats:
        """The adjacent float above (+1) or below (-1) each finite x."""
        with np.errstate(over="ignore"):
            nudged = np.nextafter(x, direction * np.inf)
            step = self.ulp(np.where(np.abs(nudged) < np.abs(x), nudged, x))
            return self.round(x + direction * step)

    def steps(self, x: Floats, y: Floats) -> Floats:
        """How many floats apart x and y are; infinite if either is NaN, or only one is infinite."""
        finite = np.isfinite(x) & np.isfinite(y)
        i, j = (self._rank(np.where(finite, np.abs(z), 0.0)) for z in (x, y))
        apart = np.where(np.signbit(x) == np.signbit(y), np.abs(i - j), i.astype(float) + j)
        return np.where(finite, apart, np.where(x == y, 0.0, np.inf))

    def _exponent(self, x: Floats) -> Any:
        return np.frexp(np.maximum(np.abs(np.nan_to_num(x)), self.smallest_normal))[1] - 1

    def _rank(self, magnitude: Floats) -> Any:
        binade = (self._exponent(magnitude) - self.min_exponent).astype(np.int64)
        return (binade << (self.bits - 1)) + (magnitude / self.ulp(magnitude)).astype(np.int64)


# NumPy has no bfloat16, but every bfloat16 is a float32.
FLOAT_TYPES = {
    name: FloatType(*form, storage="float32" if name == "bfloat16" else name)
    for name, form in FLOAT_FORMATS.items()
}
