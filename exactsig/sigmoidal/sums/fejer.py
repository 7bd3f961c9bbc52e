"""The infinite series S_w f for Fejér's kernel, which converges like 1/N and so is never summed.

K_φ(x, y) = k(x - y), and with C the primitive of k, an integration by parts gives
S_w f = f(a) (1 - C(t - wa)) + f(b) C(t - wb) + the integral of k(t - s) f(s/w) ds over [wa, wb].
That is a mean of f, and band-limited, so by Bernstein's inequality no derivative exceeds sup |f|.
"""

from collections.abc import Callable
from functools import cached_property

from flint import arb, arb_poly, arb_series, fmpq

from exactsig.numbers import Value, magnitude_bits, series_terms, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import Fejer
from exactsig.sigmoidal.sums.base import Local, Segment, Sum, grouped
from exactsig.sigmoidal.targets import height
from exactsig.sigmoidal.terms.band import NEAR, BandIntegrals
from exactsig.sigmoidal.terms.products import nodal, slide
from exactsig.sigmoidal.terms.runs import hull, widened, within
from exactsig.sigmoidal.terms.scaled import Scaled

_RADIUS = fmpq(33, 64)


class FejerSum(Sum):
    def __init__(self, kernel: Fejer, scaled: Scaled) -> None:
        self._kernel, self._scaled, self.cuts = kernel, scaled, [fmpq(0), fmpq(1)]
        self._integrals = BandIntegrals(scaled, 2)
        function = scaled.function
        self._ends = [(scaled.w * x, function(x)) for x in (function.left, function.right)]

    @cached_property
    def _height(self) -> arb:
        return height(self._scaled.function)

    def _taylor(self, cells: range, phase: arb, orders: range) -> list[arb_poly]:
        """Some Taylor coefficients at cell + phase. Only those of the given orders are right."""
        columns = self._integrals.taylor(cells, phase, orders)
        (start, first), (end, last) = ((t.ball(), height.ball()) for t, height in self._ends)
        polynomials, mirror = [], arb_poly([0, -1])
        for cell, *row in zip(cells, *columns, strict=True):
            # k is even, and 1 - C(u) = C(-u), which keeps its relative accuracy.
            backward = arb_poly(row).left_shift(orders.start)
            if not first.is_zero():
                backward += self._kernel.correlation_taylor(start - cell - phase, orders.stop) * first
            after = self._kernel.correlation_taylor(cell - end + phase, orders.stop)
            polynomials.append(backward(mirror) + after * last)
        return polynomials

    def locals(self, cells: range, start: fmpq, end: fmpq) -> list[Local]:
        terms, error = _truncation((end - start) * _RADIUS)
        if end - start < NEAR:
            polynomials = self._taylor(cells, arb((start + end) / 2), range(terms))
            return [Local(polynomial, (error * self._height).upper()) for polynomial in polynomials]

        def at_integers(ns: range) -> list[arb]:
            return [polynomial[0] for polynomial in self._taylor(ns, arb(0), range(1))]

        return interpolated(at_integers, self._height, cells, start, end)

    def enclose(self, ts: list[Value], derivative: bool) -> list[arb]:
        cells, order = [int(hull(t)[0].floor()) for t in ts], int(derivative)
        phases = [(t - cell).ball() for t, cell in zip(ts, cells, strict=True)]
        groups = grouped([Segment(cell, *self.cuts) for cell in cells], gap=8)
        # The costs of the two ways, in values of k at one point.
        width, bits = self._scaled.cells.stop - self._scaled.cells.start + 64, working_bits()
        shared = sum(3 * width + bits * (len(run) + bits) // 4 for run, *_ in groups)
        if len(ts) * width < shared or not all(phase < fmpq(65, 64) for phase in phases):
            places = track(list(zip(cells, phases, strict=True)), "values")
            orders = range(order, order + 1)
            return [self._taylor(range(cell, cell + 1), phase, orders)[0][order] for cell, phase in places]
        found: dict[int, arb_poly] = {}
        terms = _truncation(_RADIUS)[0]
        for run, start, end in groups:
            for cell, (polynomial, error) in zip(run, self.locals(run, start, end), strict=True):
                found[cell] = (
                    polynomial.derivative() + within(2 * terms * error)
                    if derivative
                    else polynomial + within(error)
                )
        return [found[cell](phase - 0.5) for cell, phase in zip(cells, phases, strict=True)]


def _truncation(radius: fmpq) -> tuple[int, arb]:
    """A number of Taylor terms and their error, for a function none of whose derivatives exceeds 1."""
    terms, error = 1, arb(radius)
    while magnitude_bits(error) > -working_bits():
        terms += 1
        error *= radius / terms
    return terms, error


def interpolated(
    at_integers: Callable[[range], list[arb]], bound: arb, cells: range, start: fmpq, end: fmpq
) -> list[Local]:
    """Local polynomials of a function none of whose derivatives exceeds `bound`, from its values at the integers.

    About the middle of a cell, it differs from its interpolant at 2n nodes by ω(s) times a divided difference. That
    has the majorant bound 4**-n cosh(πs)/(2 - s), so the Taylor terms change by under 2 bound 4**-n in all.
    """
    count, (terms, error) = working_bits() // 2 + 1, _truncation(_RADIUS)
    (omega, roots, slopes), held = nodal(count), widened(cells, count - 1, count)
    with series_terms(terms):
        series = arb_series(arb_poly(omega.truncate(terms)).coeffs(), prec=terms)
        quotients = (series / arb_series([-x, 1], prec=terms) for x in roots)
        basis = [
            arb_poly(quotient.coeffs()) * arb(slope)
            for quotient, slope in zip(quotients, slopes, strict=True)
        ]
    values, offsets = at_integers(held), range(1 - count, count + 1)
    columns = [
        slide([(values, [polynomial[j] for polynomial in basis])], held, offsets, cells, working_bits())
        for j in track(range(terms), "local polynomials")
    ]
    polynomials = [arb_poly(list(row)) for row in zip(*columns, strict=True)]
    if start + end != 1:
        polynomials = [polynomial(arb_poly([(start + end - 1) / 2, 1])) for polynomial in polynomials]
    error = ((error + arb((2, -2 * count))) * bound).upper()
    return [Local(polynomial, error) for polynomial in polynomials]
