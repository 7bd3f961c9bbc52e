"""The infinite series S_w f for Fejér's kernel, which converges like 1/N and so is never summed.

K_φ(x, y) = k(x - y), and with C the primitive of k, an integration by parts gives
S_w f = f(a) (1 - C(t - wa)) + f(b) C(t - wb) + the integral of k(t - s) f(s/w) ds over [wa, wb].
"""

from functools import cached_property

from flint import arb, arb_poly, fmpq

from exactsig.numbers import Value, magnitude_bits, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import Fejer
from exactsig.sigmoidal.sums.base import Local, Segment, Sum, grouped
from exactsig.sigmoidal.targets import height
from exactsig.sigmoidal.terms.lattice import Lattices
from exactsig.sigmoidal.terms.profiles import BandLimited
from exactsig.sigmoidal.terms.runs import hull, within
from exactsig.sigmoidal.terms.scaled import Scaled


class FejerSum(Sum):
    def __init__(self, kernel: Fejer, scaled: Scaled) -> None:
        self._kernel, self._scaled, self.cuts = kernel, scaled, [fmpq(0), fmpq(1)]
        self._lattices = Lattices(scaled, BandLimited(2))
        function = scaled.function
        self._ends = [(scaled.w * x, function(x)) for x in (function.left, function.right)]

    @cached_property
    def _height(self) -> arb:
        return height(self._scaled.function)

    def _taylor(self, cells: range, phase: arb, orders: range) -> list[arb_poly]:
        """Some Taylor coefficients at cell + phase, with zeros for the lower ones."""
        columns = []
        for j in track(orders, "local polynomials"):
            # k is even, so its j-th derivative at t - s is (-1)**j times that at s - t.
            scale = (-1) ** j / arb.fac_ui(j)
            columns.append(
                [ball * scale for ball in self._lattices.integrals(cells, phase, BandLimited(2, j))]
            )
        (start, first), (end, last) = ((t.ball(), height.ball()) for t, height in self._ends)
        polynomials = []
        for cell, *row in zip(cells, *columns, strict=True):
            # 1 - C(u) = C(-u), which keeps its relative accuracy.
            before = self._kernel.correlation_taylor(start - cell - phase, orders.stop)(arb_poly([0, -1]))
            after = self._kernel.correlation_taylor(cell - end + phase, orders.stop)
            polynomials.append(arb_poly(row).left_shift(orders.start) + before * first + after * last)
        return polynomials

    def _truncation(self, radius: fmpq) -> tuple[int, arb]:
        """A number of terms and its relative error: by Bernstein's inequality, no derivative exceeds sup |f|."""
        terms, error = 1, arb(radius)
        while magnitude_bits(error) > -working_bits():
            terms += 1
            error *= radius / terms
        return terms, error

    def locals(self, cells: range, start: fmpq, end: fmpq) -> list[Local]:
        terms, error = self._truncation((end - start) * fmpq(33, 64))
        polynomials = self._taylor(cells, arb((start + end) / 2), range(terms))
        return [Local(polynomial, (error * self._height).upper()) for polynomial in polynomials]

    def enclose(self, ts: list[Value], derivative: bool) -> list[arb]:
        cells, order = [int(hull(t)[0].floor()) for t in ts], int(derivative)
        phases = [(t - cell).ball() for t, cell in zip(ts, cells, strict=True)]
        groups = grouped([Segment(cell, *self.cuts) for cell in cells], gap=8)
        terms = self._truncation(fmpq(33, 64))[0]
        if len(ts) < 2 * terms * len(groups) or not all(phase < fmpq(65, 64) for phase in phases):
            places = track(list(zip(cells, phases, strict=True)), "values")
            orders = range(order, order + 1)
            return [self._taylor(range(cell, cell + 1), phase, orders)[0][order] for cell, phase in places]
        found: dict[int, arb_poly] = {}
        for run, start, end in groups:
            for cell, (polynomial, error) in zip(run, self.locals(run, start, end), strict=True):
                found[cell] = (
                    polynomial.derivative() + within(2 * terms * error)
                    if derivative
                    else polynomial + within(error)
                )
        return [found[cell](phase - 0.5) for cell, phase in zip(cells, phases, strict=True)]
